//! The gresmap page. All knowledge of Slurm is in the `gresmap` library.
//!
//! Each module uses only those before it: `state`, `browser`, `host`, `components`.

mod browser;
mod components;
mod host;
mod state;

pub use browser::deferred::set_deferred_code_loader;
pub use browser::modules::set_module_loader;
pub use components::App;
pub use host::{EmbeddingError, Host};

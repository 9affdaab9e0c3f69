//! The text editor: a component around the CodeMirror module in web/modules/editor.

mod bindings;
mod component;
mod missing_secrets;
mod properties;

pub use component::Editor;
pub use missing_secrets::mark_missing_secrets;
pub use properties::{Diagnostic, Language};

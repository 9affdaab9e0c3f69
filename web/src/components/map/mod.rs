//! The map of a node with the requests' allocations, and the overview of the cluster.

mod commands;
mod diagram;
mod export;
mod overview;
mod section;
mod tables;
mod toolbar;
mod view_list;
mod viewport;
mod width;

pub use export::render_export_button;
pub use overview::Overview;
pub use section::MapSection;
pub use width::use_width;

//! Maps of nodes and of the cluster, as trees of SVG elements that the page and the export share.
//!
//! A [`MapScene`] has the state to draw, and selects the nodes to show. [`NodeView::draw`] builds
//! the content of one map in `diagram`, and fits it into a width in `layout`. Text is never scaled:
//! what does not fit is wrapped.

mod cluster;
mod diagram;
mod highlight_keys;
mod layout;
mod marks;
mod options;
mod overlay;
mod registered_gpus;
mod scene;
mod steps;
mod svg;
pub mod tables;
mod usage_plot;
mod user_map;
mod view;
mod view_selection;

pub use cluster::{ClusterOverview, Grouping, search_nodes};
pub use highlight_keys::{format_gpu_key, format_line_key};
pub(crate) use marks::format_memory_size;
pub use options::{CoreLabels, DEFAULT_WIDTH, DrawOptions};
pub use overlay::{AllocationOverlay, REQUEST_LABELS, RequestOutcomes, ResourceSet};
pub use scene::MapScene;
pub use steps::{DrawableStep, InvalidStepError, StepChoice, StepId, list_drawable_steps};
pub use svg::document::render_svg_document;
pub use svg::element::SvgElement;
pub use svg::text::elide_middle;
pub use usage_plot::draw_usage_plot;
pub use user_map::UserMap;
pub use view::NodeView;
pub use view_selection::select_default_views;

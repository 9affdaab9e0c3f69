//! Renders results as sentences, JSON, text, Markdown and SVG.

pub mod explain;
pub mod map;
pub mod markdown;
mod mig_commands;
pub mod report;
pub mod resources_per_gpu;
pub mod script_findings;
pub mod text;
pub mod usage;
pub mod user_guide;
mod wrapper_script;

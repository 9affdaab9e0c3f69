//! Formats why a job is pending or was refused.

mod advice;
mod diagnosis;
mod limit;
mod nodes;
mod reason_code;
mod refusal;

pub use advice::{format_correction, format_release_time, list_caveats, list_commands};
pub use diagnosis::{format_headline, list_paragraphs};

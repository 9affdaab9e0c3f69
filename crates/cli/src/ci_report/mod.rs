//! Formats the findings of all clusters as one document for a CI system.

mod gitlab;
mod record;
mod sarif;
mod source_file;

pub use gitlab::build_code_quality_report;
pub use sarif::build_sarif_log;

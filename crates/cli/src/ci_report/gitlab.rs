//! GitLab's Code Quality report.

use gresmap::Severity;
use serde_json::{Value, json};

use super::record::{FindingRecord, build_records};
use super::source_file::Region;
use crate::input::LoadedInput;

pub fn build_code_quality_report(inputs: &[LoadedInput]) -> Value {
    build_records(inputs).iter().map(build_issue).collect()
}

fn build_issue(record: &FindingRecord) -> Value {
    let severity = match record.severity {
        Severity::Error => "major",
        Severity::Warning => "minor",
        Severity::Advice => "info",
    };
    let description = match &record.nodes {
        Some(nodes) => format!("{} (nodes: {nodes})", record.message),
        None => record.message.clone(),
    };
    // GitLab requires a line.
    let line = record.location.region.map_or(1, Region::start_line);
    json!({
        "check_name": record.rule,
        "description": description,
        "severity": severity,
        "fingerprint": record.fingerprint,
        "location": {
            "path": record.location.path.to_string_lossy(),
            "lines": { "begin": line },
        },
    })
}

//! The Static Analysis Results Interchange Format (SARIF), version 2.1.0.

use std::collections::HashSet;
use std::path::{Component, Path};

use gresmap::{Rule, Severity, lint};
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::record::{FileChange, FindingRecord, Location, build_records};
use super::source_file::Region;
use crate::input::LoadedInput;

const SCHEMA_URI: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Every character but the unreserved ones of RFC 3986.
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Builds one run for all clusters, since GitHub rejects several runs of one tool in a log.
pub fn build_sarif_log(inputs: &[LoadedInput]) -> Value {
    let records = build_records(inputs);
    let reported_rules: HashSet<&str> = records.iter().map(|record| record.rule).collect();
    let rules: Vec<Value> = lint::list_categories()
        .iter()
        .flat_map(|category| &category.rule_docs)
        .filter(|(rule, _)| reported_rules.contains(rule.name))
        .map(|(rule, documentation)| build_rule(*rule, documentation))
        .collect();
    let mut run = json!({
        "tool": {
            "driver": { "name": "gresmap", "version": env!("CARGO_PKG_VERSION"), "rules": rules },
        },
        "columnKind": "utf16CodeUnits",
    });
    // `json!` would copy the results.
    run["results"] = records.iter().map(build_result).collect();
    let mut log = json!({ "$schema": SCHEMA_URI, "version": "2.1.0" });
    log["runs"] = Value::Array(vec![run]);
    log
}

/// `documentation` is Markdown whose first paragraph is a summary.
fn build_rule(rule: Rule, documentation: &str) -> Value {
    let paragraphs: Vec<String> = documentation
        .split("\n\n")
        .map(|paragraph| paragraph.lines().join(" "))
        .collect();
    json!({
        "id": rule.name,
        "shortDescription": build_message(&paragraphs[0]),
        "fullDescription": build_message(&paragraphs.join(" ")),
        "help": { "text": escape_braces(documentation), "markdown": escape_braces(documentation) },
        "defaultConfiguration": { "level": get_level(rule.severity) },
    })
}

fn build_result(record: &FindingRecord) -> Value {
    let text = [&record.message]
        .into_iter()
        .chain(&record.notes)
        .join("\n");
    let mut result = json!({
        "ruleId": record.rule,
        "level": get_level(record.severity),
        "message": build_message(&text),
        "locations": [build_location(&record.location)],
        "partialFingerprints": { "gresmap/v1": record.fingerprint },
    });
    if !record.related_locations.is_empty() {
        // The schema requires distinct items, and two spans can have the same region.
        let locations = record.related_locations.iter().map(build_location);
        result["relatedLocations"] = locations.unique().collect();
    }
    if let Some(fix) = &record.safe_fix {
        let changes: Value = fix.changes.iter().map(build_artifact_change).collect();
        result["fixes"] =
            json!([{ "description": build_message(&fix.title), "artifactChanges": changes }]);
    }
    result
}

fn get_level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Advice => "note",
    }
}

/// `text` may quote the input, and a viewer would show `[text](target)` as a link.
fn build_message(text: &str) -> Value {
    json!({ "text": escape_braces(text).replace("](", "] (") })
}

/// In a SARIF message, single braces delimit a placeholder.
fn escape_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

fn build_location(location: &Location) -> Value {
    let mut physical_location =
        json!({ "artifactLocation": { "uri": format_uri(&location.path) } });
    if let Some(region) = location.region {
        physical_location["region"] = build_region(region);
    }
    json!({ "physicalLocation": physical_location })
}

fn build_region(region: Region) -> Value {
    match region {
        Region::Line(line) => json!({ "startLine": line }),
        Region::Range { start, end } => json!({
            "startLine": start.line,
            "startColumn": start.column,
            "endLine": end.line,
            "endColumn": end.column,
        }),
    }
}

fn build_artifact_change(change: &FileChange) -> Value {
    let replacements = change.replacements.iter().map(|(region, text)| {
        json!({ "deletedRegion": build_region(*region), "insertedContent": { "text": text } })
    });
    json!({
        "artifactLocation": { "uri": format_uri(&change.path) },
        "replacements": replacements.collect::<Value>(),
    })
}

/// Returns a relative reference, or a `file` URI if `path` is absolute.
fn format_uri(path: &Path) -> String {
    let segments = path
        .components()
        .filter(|component| *component != Component::RootDir)
        .map(|component| percent_encode(component.as_os_str().as_encoded_bytes(), ESCAPED_IN_URI))
        .join("/");
    if path.is_absolute() {
        format!("file:///{segments}")
    } else {
        segments
    }
}

//! Underlines the lines whose secrets were not stored.

use gresmap::Severity;
use gresmap::secrets::list_masked_lines;

use super::properties::Diagnostic;

const MESSAGE: &str =
    "The value of this secret was not stored. Put it back before you use the file.";

pub fn mark_missing_secrets(text: &str) -> Vec<Diagnostic> {
    let create_diagnostic = |line| Diagnostic {
        line,
        start: 0,
        end: text.len(),
        severity: Severity::Warning.name(),
        message: MESSAGE.to_owned(),
        fix_label: None,
        finding_index: 0,
    };
    let lines = list_masked_lines(text).into_iter();
    lines.map(create_diagnostic).collect()
}

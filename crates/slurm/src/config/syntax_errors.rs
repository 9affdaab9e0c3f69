//! Findings about text that Slurm's parser rejects.

use gresmap_base::{ConfigFinding, Edit, Fix};
use itertools::Itertools;

use super::rules;
use crate::schema::ConfigKind;
use crate::syntax::{Entry, KeyValue, Statement, UnparsedText};

/// Reports any text of `statement` that is not a pair, and returns the pairs before it.
pub(super) fn validate_statement<'a>(
    statement: &'a Statement,
    kind: ConfigKind,
    findings: &mut Vec<ConfigFinding>,
) -> Option<&'a Entry> {
    if let Statement::Line {
        entry,
        unparsed_text: Some(unparsed),
    } = statement
    {
        findings.push(report_unparsed_text(unparsed, entry.as_ref(), kind));
    }
    statement.entry()
}

fn report_unparsed_text(
    unparsed: &UnparsedText,
    entry: Option<&Entry>,
    kind: ConfigKind,
) -> ConfigFinding {
    let message = "This is not a `Key=value` pair, so Slurm will not start. \
                   A value with spaces needs double quotes.";
    let finding = rules::NOT_A_PAIR
        .create_finding(message)
        .with_span(unparsed.span)
        .with_slurm_message(format!(
            "Parse error in file {} line {}: \"{}\"",
            kind.file_name(),
            unparsed.reported_line_number,
            unparsed.text
        ));
    if let Some(last_pair) = entry.map(Entry::last_pair)
        && unparsed.is_after_pair
        && !unparsed.text.contains('"')
        && (last_pair.value.ends_with(',') || unparsed.text.starts_with(','))
    {
        let span = last_pair.span.collapse_to_end().extend_to(unparsed.span);
        let list = unparsed.text.split(',').map(str::trim).join(",");
        let fix = Fix::new_safe("Remove the spaces from the list", [Edit::new(span, list)]);
        return finding.with_fix(fix.mark_line_local());
    }
    finding
}

/// Reports a key that Slurm does not accept, with no fix. `hint` is a sentence, or empty.
pub(super) fn report_rejected_key(pair: &KeyValue, hint: &str) -> ConfigFinding {
    let message = format!(
        "Slurm does not accept `{}` here, and will not start. {hint}",
        pair.key
    );
    rules::UNKNOWN_KEY
        .create_finding(message.trim_end())
        .with_span(pair.span)
        .with_slurm_message(format!("Parsing error at unrecognized key: {}", pair.key))
}

/// Reports a pair that follows a setting on its line.
pub(super) fn report_second_setting(pair: &KeyValue) -> ConfigFinding {
    report_rejected_key(pair, "Each setting has a line of its own.")
}

//! Converts findings about the masked text to the sources' own text.
//!
//! An edit is split around each secret that it covers. So no edit has a secret or a mask, and
//! applying it leaves the secret's bytes in place.

use gresmap_base::{Edit, Finding, Span};
use gresmap_input::Input;
use gresmap_slurm::secrets::{MASK, Syntax, mask_secrets};

/// Stands for a secret in the test of whether an edited line would still have it masked.
const PROBE: &str = "probe\u{1}";

/// Converts the spans of `findings`, and drops each fix that would delete, copy, alter or expose
/// a secret.
pub(crate) fn unmask_findings(findings: Vec<Finding>, input: &Input) -> Vec<Finding> {
    if !input.has_secrets() {
        return findings;
    }
    let mut converted = Vec::with_capacity(findings.len());
    for finding in findings {
        let mut finding = finding.convert_spans(|span| Some(input.unmask_span(span)));
        if let Some(fix) = &mut finding.fix {
            match split_edits(&fix.edits, input) {
                Some(edits) => fix.edits = edits,
                None => finding.fix = None,
            }
        }
        converted.push(finding);
    }
    converted
}

/// Converts `edits` of the masked text to the sources' own. Returns `None` if they would delete,
/// copy, alter or expose a secret.
pub(crate) fn unmask_edits(mut edits: Vec<Edit>, input: &Input) -> Option<Vec<Edit>> {
    for edit in &mut edits {
        edit.span = input.unmask_span(edit.span);
    }
    split_edits(&edits, input)
}

fn split_edits(edits: &[Edit], input: &Input) -> Option<Vec<Edit>> {
    let parts: Option<Vec<_>> = edits.iter().map(|edit| split_edit(edit, input)).collect();
    Some(parts?.concat())
}

/// Returns the edits before and after the secrets that `edit` covers. Returns `None` unless it
/// keeps each of them, and the text between the secrets of its line.
fn split_edit(edit: &Edit, input: &Input) -> Option<Vec<Edit>> {
    let span = edit.span;
    let secrets = input.get_line_secrets(span.source_index, span.line);
    // The next line's secret may be the value of a key on this line.
    if secrets.is_empty()
        && input
            .get_line_secrets(span.source_index, span.line + 1)
            .is_empty()
    {
        return (!edit.text.contains(MASK)).then(|| vec![edit.clone()]);
    }
    let line = input.quote_line(span)?;
    let old_parts: Vec<&str> = line.text[line.highlight.clone()].split(MASK).collect();
    let new_parts: Vec<&str> = edit.text.split(MASK).collect();
    let covered: Vec<_> = secrets
        .iter()
        .filter(|secret| span.start <= secret.range.start && secret.range.end <= span.end)
        .collect();
    if old_parts.len() != new_parts.len() || old_parts.len() != covered.len() + 1 {
        return None;
    }
    let mut edited_line = line.text.clone();
    edited_line.replace_range(line.highlight.clone(), &edit.text);
    if count_exposed_secrets(&edited_line) > count_exposed_secrets(&line.text) {
        return None;
    }

    let mut edits = Vec::new();
    for (index, (old_text, new_text)) in old_parts.into_iter().zip(new_parts).enumerate() {
        if old_text == new_text {
            continue;
        }
        let previous_secret = index.checked_sub(1).map(|index| covered[index]);
        let start = previous_secret.map_or(span.start, |secret| secret.range.end);
        let end = covered
            .get(index)
            .map_or(span.end, |secret| secret.range.start);
        let is_between_secrets = secrets.iter().any(|secret| secret.range.end <= start)
            && secrets.iter().any(|secret| end <= secret.range.start);
        // Such an edit would remove a quote or a separator beside the secret.
        let removes_delimiter = new_text.is_empty() && !covered.is_empty();
        if is_between_secrets || removes_delimiter {
            return None;
        }
        edits.push(Edit {
            span: Span { start, end, ..span },
            text: new_text.to_owned(),
        });
    }
    Some(edits)
}

/// Counts the masks of `masked_line` at which no secret is recognised, and one more if none is
/// recognised on the next line.
fn count_exposed_secrets(masked_line: &str) -> usize {
    let text = format!("{}\n{PROBE}", masked_line.replace(MASK, PROBE));
    mask_secrets(&text, Syntax::Config).matches(PROBE).count()
}

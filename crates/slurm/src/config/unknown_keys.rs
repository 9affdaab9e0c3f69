//! Reports a key that the release does not accept where it stands, with the fix that loses least.

use gresmap_base::{ConfigFinding, Fix, Severity, TokenSpan};

use super::rules;
use super::syntax_errors::report_rejected_key;
use crate::release::ReleaseRange;
use crate::schema::KeyTable;
use crate::schema::lookup::contains_key;
use crate::schema::spelling::{Suggestion, suggest_spelling};
use crate::syntax::KeyValue;
use crate::{ReleaseBasis, ReleaseSelection};

/// Words that people write in place of a key, each with that key.
const SYNONYMS: [(&str, &str); 6] = [
    ("Memory", "RealMemory"),
    ("Mem", "RealMemory"),
    ("Cores", "CoresPerSocket"),
    ("Threads", "ThreadsPerCore"),
    ("TimeLimit", "MaxTime"),
    ("Device", "File"),
];

/// The keys that are valid where an unknown key stands.
pub(super) struct KeyScope<'a> {
    pub known_keys: &'a [&'a str],
    /// Whether the line, or for a setting the file, already has a key.
    pub has_key: &'a dyn Fn(&str) -> bool,
}

/// Reports `pair` unless `table` has its key in the selected release.
pub(super) fn check_key(
    pair: &KeyValue,
    table: KeyTable,
    has_key: &dyn Fn(&str) -> bool,
    selection: ReleaseSelection,
) -> Option<ConfigFinding> {
    let Some(spec) = table.find_spec(&pair.key) else {
        let scope = KeyScope {
            known_keys: &table.list_names(),
            has_key,
        };
        return Some(report_unknown_key(pair, &scope, selection));
    };
    if spec.releases.contains(selection.release) {
        return None;
    }
    let fix = create_removal_fix(pair).mark_release_specific();
    Some(report_unsupported_key(pair, spec.releases, selection).with_fix(fix))
}

/// Reports a key that only `releases` have, with no fix.
pub(super) fn report_unsupported_key(
    pair: &KeyValue,
    releases: ReleaseRange,
    selection: ReleaseSelection,
) -> ConfigFinding {
    let hint = format!("It exists {releases}, and not in {}.", selection.release);
    report_rejected_key(pair, &hint)
}

/// The fix writes the key that was probably meant, or else removes the pair.
pub(super) fn report_unknown_key(
    pair: &KeyValue,
    scope: &KeyScope,
    selection: ReleaseSelection,
) -> ConfigFinding {
    if selection.basis == ReleaseBasis::InputIsNewer {
        let message = format!(
            "Slurm {} does not have `{}`. The input comes from a later release, which may.",
            selection.release, pair.key
        );
        let finding = rules::UNKNOWN_KEY.create_finding(message);
        return finding
            .with_severity(Severity::Warning)
            .with_span(pair.span);
    }
    let fix = match suggest_key(scope.known_keys, &pair.key) {
        Some(suggestion) => create_spelling_fix(pair, &suggestion, scope),
        None => create_removal_fix(pair).mark_release_specific(),
    };
    report_rejected_key(pair, "").with_fix(fix)
}

pub(super) fn suggest_key<'a>(known_keys: &[&'a str], key: &str) -> Option<Suggestion<'a>> {
    for (synonym, word) in SYNONYMS {
        if synonym.eq_ignore_ascii_case(key) && contains_key(known_keys, word) {
            let is_certain = false;
            return Some(Suggestion { word, is_certain });
        }
    }
    suggest_spelling(known_keys, key)
}

pub(super) fn create_removal_fix(pair: &KeyValue) -> Fix<TokenSpan> {
    let key = &pair.key;
    let fix = Fix::new_unsafe(
        format!("Remove `{key}`"),
        [pair.create_removal_edit()],
        format!(
            "The value of `{key}` is lost, and nothing sets or restricts what it was meant to."
        ),
    );
    fix.mark_line_local()
}

fn create_spelling_fix(
    pair: &KeyValue,
    suggestion: &Suggestion,
    scope: &KeyScope,
) -> Fix<TokenSpan> {
    let key = suggestion.word;
    let mut fix = Fix::new_safe(format!("Write `{key}`"), [pair.create_key_edit(key)]);
    if (scope.has_key)(key) {
        fix.consequence = Some(format!(
            "`{key}` is then set twice, and Slurm uses only the last value."
        ));
    } else if !suggestion.is_certain {
        fix.consequence = Some(format!("It is a guess that `{}` means `{key}`.", pair.key));
    }
    // A key that is more than a typo away from a known one may belong to another release.
    fix.is_release_specific = !suggestion.is_certain;
    fix.mark_line_local()
}

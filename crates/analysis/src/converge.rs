//! Applies fixes and analyses the result again, until no fix is left.

use std::sync::Arc;

use gresmap_base::{Edit, Finding, Fix, Severity};
use gresmap_input::Source;
use rustc_hash::FxHashSet;

use crate::fix::apply::apply_edits;
use crate::model::Settings;
use crate::session::{DEFAULT_MAX_FIX_COUNT, Session};

/// One fix can reveal another, so several rounds are needed. This bounds their number.
pub const MAX_ROUNDS: usize = 40;

/// A round builds up to this many fixes for each one that the previous round applied. So independent
/// fixes need few rounds, and few are built in vain where they all edit one line.
const FIX_COUNT_GROWTH: usize = 32;

/// Which fixes to apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixScope {
    SafeOnly,
    IncludeUnsafe,
}

/// The result of [`apply_fixes`].
#[derive(Clone, Debug, Default)]
pub struct AppliedFixes {
    /// In the order of application. The spans of each refer to the sources of its round.
    pub fixes: Vec<Fix>,
    /// Fixes were still being applied in the last of [`MAX_ROUNDS`] rounds.
    pub has_reached_round_limit: bool,
}

/// Applies the safe fixes of errors and warnings until none is left, and returns their titles.
pub fn converge(sources: &mut [Source], settings: &Settings) -> Vec<String> {
    let mut shared_sources: Vec<Arc<Source>> = sources
        .iter_mut()
        .map(|source| Arc::new(std::mem::take(source)))
        .collect();
    let applied = apply_fixes(&mut shared_sources, settings, FixScope::SafeOnly);
    for (source, fixed) in sources.iter_mut().zip(shared_sources) {
        *source = Arc::unwrap_or_clone(fixed);
    }
    applied.fixes.into_iter().map(|fix| fix.title).collect()
}

/// Applies the fixes of errors and warnings in `scope` until none is left. A source that no fix
/// changes keeps its allocation.
pub fn apply_fixes(
    sources: &mut [Arc<Source>],
    settings: &Settings,
    scope: FixScope,
) -> AppliedFixes {
    let mut session = Session::default();
    let mut applied = AppliedFixes::default();
    let mut max_fix_count = DEFAULT_MAX_FIX_COUNT;
    for _ in 0..MAX_ROUNDS {
        let analysis = session.update_with_fix_limit(sources, settings, max_fix_count);
        let fixes = select_fixes(&analysis.findings, scope);
        max_fix_count = DEFAULT_MAX_FIX_COUNT.max(fixes.len() * FIX_COUNT_GROWTH);
        let mut has_changed = false;
        for (index, text) in apply_edits(sources, fixes.iter().flat_map(|fix| &fix.edits)) {
            if sources[index].text != text {
                let name = sources[index].name.clone();
                sources[index] = Arc::new(Source { name, text });
                has_changed = true;
            }
        }
        if !has_changed {
            return applied;
        }
        applied.fixes.extend(fixes.into_iter().cloned());
    }
    applied.has_reached_round_limit = true;
    applied
}

/// The fixes for one round: those of the highest severity that has any, with at most one fix for
/// each line. While a daemon refuses the files, findings of lower severity may be mere
/// consequences.
fn select_fixes(findings: &[Finding], scope: FixScope) -> Vec<&Fix> {
    let is_in_scope = |fix: &Fix| fix.is_safe() || scope == FixScope::IncludeUnsafe;
    let fixable = findings.iter().filter(|finding| {
        finding.fix.as_ref().is_some_and(is_in_scope) && finding.severity != Severity::Advice
    });
    let highest_severity = fixable.clone().map(|finding| finding.severity).min();

    let get_line = |edit: &Edit| (edit.span.source_index, edit.span.line);
    let mut edited_lines = FxHashSet::default();
    let mut fixes = Vec::new();
    for finding in fixable {
        if Some(finding.severity) == highest_severity
            && let Some(fix) = &finding.fix
            && !fix
                .edits
                .iter()
                .any(|edit| edited_lines.contains(&get_line(edit)))
        {
            edited_lines.extend(fix.edits.iter().map(get_line));
            fixes.push(fix);
        }
    }
    fixes
}

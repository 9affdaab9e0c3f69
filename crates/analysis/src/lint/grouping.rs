//! Runs the node rules on each class, and reports a violation that several nodes share as one
//! finding, with one fix for the lines of all of them.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use gresmap_base::{ConfigFinding, Edit, Finding, Fix, Severity, TokenSpan};
use gresmap_slurm::NodeClass;

use super::context::NodeContext;
use super::nodes;
use super::suppression::Suppressions;
use super::violation::Violation;
use crate::fix::{ConfigEdit, LineDependents, PlannedFix, build_fix};
use crate::model::Analysis;
use crate::model::equivalence::translate_span;

/// A violation of one node class, and the node groups that it applies to.
struct GroupedViolation<'a> {
    class: &'a NodeClass,
    /// Its locations are in the first group of `class`.
    violation: &'a Violation,
    group_indexes: Vec<usize>,
}

/// Violations with equal keys become one finding.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ViolationKey<'a> {
    severity: Severity,
    /// `None` if there are `edits`, since one fix then serves the lines of all classes.
    span: Option<TokenSpan>,
    message: &'a str,
    steps: &'a [String],
    edits: Option<&'a [ConfigEdit]>,
}

/// Returns the findings of every node class, and appends those that a comment suppresses to
/// `suppressed_findings`. Only the first `max_fix_count` findings get a fix.
pub(super) fn check_node_classes(
    analysis: &Analysis,
    suppressions: &Suppressions,
    suppressed_findings: &mut Vec<Finding>,
    max_fix_count: usize,
) -> Vec<Finding> {
    let cluster = &analysis.cluster;
    let violations_by_class: Vec<Vec<Violation>> = cluster
        .classes
        .iter()
        .map(|class| nodes::find_violations(&NodeContext::new(analysis, class)))
        .collect();

    let mut violations_by_key: BTreeMap<ViolationKey, Vec<GroupedViolation>> = BTreeMap::new();
    for (class, violations) in cluster.classes.iter().zip(&violations_by_class) {
        for violation in violations {
            let mut grouped = GroupedViolation {
                class,
                violation,
                group_indexes: class.group_indexes.clone(),
            };
            if let Some(suppressed) = grouped.split_suppressed(suppressions, analysis) {
                suppressed_findings.push(merge_violations(&[suppressed], analysis));
            }
            if !grouped.group_indexes.is_empty() {
                violations_by_key
                    .entry(grouped.key())
                    .or_default()
                    .push(grouped);
            }
        }
    }

    let mut violation_lists: Vec<Vec<GroupedViolation>> = violations_by_key.into_values().collect();
    violation_lists.sort_by_key(|violations| {
        let finding = &violations[0].violation.finding;
        (finding.severity, finding.span)
    });
    let mut findings: Vec<Finding> = violation_lists
        .iter()
        .map(|violations| merge_violations(violations, analysis))
        .collect();
    attach_fixes(&mut findings, &violation_lists, max_fix_count, analysis);
    findings
}

/// Builds the fixes of the first `findings`. Each has its violations in `violation_lists`.
fn attach_fixes(
    findings: &mut [Finding],
    violation_lists: &[Vec<GroupedViolation>],
    max_fix_count: usize,
    analysis: &Analysis,
) {
    let mut planned_fixes_by_key: BTreeMap<_, Vec<PlannedFix>> = BTreeMap::new();
    for grouped in violation_lists.iter().flatten() {
        if let Some(plan) = &grouped.violation.fix_plan {
            let planned_fixes = planned_fixes_by_key.entry(grouped.get_fix_key());
            planned_fixes.or_default().push(PlannedFix {
                plan,
                group_indexes: &grouped.group_indexes,
            });
        }
    }

    let dependents = LazyCell::new(|| LineDependents::new(&analysis.cluster));
    let mut fix_by_key: BTreeMap<_, Option<Fix>> = BTreeMap::new();
    let planned_findings = findings
        .iter_mut()
        .zip(violation_lists)
        .filter(|(_, violations)| violations[0].violation.fix_plan.is_some());
    for (finding, violations) in planned_findings.take(max_fix_count) {
        let title = &violations[0].violation.fix_title;
        let key = violations[0].get_fix_key();
        let fix = fix_by_key.entry(key).or_insert_with_key(|key| {
            let fix = build_fix(title, &planned_fixes_by_key[key], &dependents, analysis)?;
            analysis.source_map.resolve_fix(fix)
        });
        finding.fix = fix.clone();
    }
}

impl<'a> GroupedViolation<'a> {
    fn key(&self) -> ViolationKey<'a> {
        let finding = &self.violation.finding;
        let plan = self.violation.fix_plan.as_ref();
        ViolationKey {
            severity: finding.severity,
            span: if plan.is_some() { None } else { finding.span },
            message: &finding.message,
            steps: &finding.steps,
            edits: plan.map(|plan| plan.edits.as_slice()),
        }
    }

    /// Violations with equal keys share one fix. Returns `None` if there is no plan.
    fn get_fix_key(&self) -> Option<Vec<&'a ConfigEdit>> {
        let plan = self.violation.fix_plan.as_ref()?;
        let line_edits = plan.list_line_edits();
        if line_edits.is_empty() {
            return Some(plan.edits.iter().collect());
        }
        Some(line_edits)
    }

    /// Removes the groups for which a comment suppresses the violation, and returns them.
    fn split_suppressed(
        &mut self,
        suppressions: &Suppressions,
        analysis: &Analysis,
    ) -> Option<Self> {
        let suppressions = suppressions.find_for_rule(self.violation.finding.rule)?;
        let (suppressed, remaining): (Vec<usize>, _) =
            self.group_indexes.iter().partition(|&&group_index| {
                let finding = self.translate_finding(group_index, analysis);
                let nodes = &analysis.cluster.groups[group_index].node_indexes;
                suppressions.covers(&analysis.source_map.resolve_finding(finding), nodes)
            });
        if suppressed.is_empty() {
            return None;
        }
        self.group_indexes = remaining;
        Some(Self {
            group_indexes: suppressed,
            ..*self
        })
    }

    /// The finding at the lines of the group, or at those of the first group of the class if one of
    /// its locations has no counterpart there.
    fn translate_finding(&self, group_index: usize, analysis: &Analysis) -> ConfigFinding {
        let finding = &self.violation.finding;
        let translate = |span| self.translate_span(span, group_index, analysis);
        let mut spans = finding
            .spans()
            .chain(self.edits().iter().map(|edit| edit.span));
        if spans.all(|span| translate(span).is_some()) {
            finding.clone().convert_spans(translate)
        } else {
            finding.clone()
        }
    }

    fn translate_span(
        &self,
        span: TokenSpan,
        group_index: usize,
        analysis: &Analysis,
    ) -> Option<TokenSpan> {
        let cluster = &analysis.cluster;
        let first_group = &cluster.groups[self.class.group_indexes[0]];
        let translated = translate_span(cluster, span, first_group, &cluster.groups[group_index])?;
        // In another group, a line continuation may separate the two tokens.
        let is_one_line = translated.first_token() == translated.last_token()
            || analysis
                .source_map
                .is_on_same_line(translated.first_token(), translated.last_token());
        is_one_line.then_some(translated)
    }

    /// The edits of the finding's own fix, as opposed to its fix plan.
    fn edits(&self) -> &'a [Edit<TokenSpan>] {
        match &self.violation.finding.fix {
            Some(fix) => &fix.edits,
            None => &[],
        }
    }

    /// Appends the counterparts of the finding's locations and edits in each of the groups.
    fn collect_counterparts(
        &self,
        analysis: &Analysis,
        spans: &mut Vec<TokenSpan>,
        edits: &mut Vec<Edit<TokenSpan>>,
    ) {
        for &group_index in &self.group_indexes {
            let find_counterpart = |span| {
                let translated = self.translate_span(span, group_index, analysis)?;
                (translated != span).then_some(translated)
            };
            for span in self.violation.finding.spans() {
                spans.extend(self.translate_span(span, group_index, analysis));
            }
            for edit in self.edits() {
                if let Some(span) = find_counterpart(edit.span) {
                    let text = edit.text.clone();
                    edits.push(Edit { span, text });
                }
            }
        }
    }
}

fn collect_groups(violations: &[GroupedViolation]) -> Vec<usize> {
    let group_indexes = violations
        .iter()
        .flat_map(|violation| &violation.group_indexes);
    group_indexes.copied().collect()
}

/// Builds one finding from `violations`, which must not be empty. It is located at the first group,
/// and has the corresponding locations of the other groups as related spans.
fn merge_violations(violations: &[GroupedViolation], analysis: &Analysis) -> Finding {
    let source_map = &analysis.source_map;
    let first = &violations[0];
    let mut finding = first.translate_finding(first.group_indexes[0], analysis);
    let mut related = Vec::new();
    let mut edits = Vec::new();
    for violation in violations {
        violation.collect_counterparts(analysis, &mut related, &mut edits);
    }

    related.sort_by_cached_key(|&span| source_map.resolve(span));
    related.dedup();
    related.retain(|&span| finding.spans().all(|existing| existing != span));
    finding.related.append(&mut related);
    if let Some(fix) = &mut finding.fix
        && !edits.is_empty()
    {
        fix.edits.append(&mut edits);
        fix.edits
            .sort_by_cached_key(|edit| source_map.resolve(edit.span));
        fix.edits.dedup();
    }

    let cluster = &analysis.cluster;
    let is_whole_class =
        violations.len() == 1 && first.group_indexes.len() == first.class.group_indexes.len();
    let hostlist = if is_whole_class {
        first.class.hostlist.clone()
    } else {
        cluster.format_hostlist(cluster.collect_group_nodes(&collect_groups(violations)))
    };
    source_map.resolve_finding(finding.with_nodes(hostlist))
}

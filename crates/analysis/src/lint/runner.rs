//! Runs every rule, and sorts and merges the findings.

use gresmap_base::Finding;

use super::suppression::Suppressions;
use super::{
    capacity, gres_types_trial, grouping, inventory, job_errors, logs, mig_constraint,
    missing_input, prediction, settings, snapshot, unmatched_lines, withholding,
};
use crate::model::Analysis;

pub(crate) struct LintReport {
    /// Sorted by severity, then by location.
    pub findings: Vec<Finding>,
    pub suppressed_findings: Vec<Finding>,
}

/// Runs the rules on `analysis`. The report includes the findings that `analysis` has already.
/// At most `max_fix_count` findings about nodes get a fix.
pub(crate) fn run_rules(analysis: &Analysis, max_fix_count: usize) -> LintReport {
    let suppressions = Suppressions::new(analysis);
    let mut findings = analysis.findings.clone();
    let mut suppressed_findings = Vec::new();
    findings.extend(grouping::check_node_classes(
        analysis,
        &suppressions,
        &mut suppressed_findings,
        max_fix_count,
    ));
    for finding in settings::check_settings(analysis) {
        findings.push(analysis.source_map.resolve_finding(finding));
    }
    if let Some(finding) = mig_constraint::check_mig_constraint(analysis) {
        findings.push(analysis.source_map.resolve_finding(finding));
    }
    let unmatched_finding = unmatched_lines::check_gres_lines(analysis, &findings);
    for finding in capacity::check_capacity(analysis)
        .into_iter()
        .chain(unmatched_finding)
    {
        findings.push(analysis.source_map.resolve_finding(finding));
    }
    findings.extend(inventory::check_hardware_outliers(analysis));
    findings.extend(missing_input::check_cluster_input(analysis));
    for summary in &analysis.node_summaries {
        for mut finding in missing_input::check_node_input(analysis, summary) {
            finding.nodes.clone_from(&summary.hostlist);
            findings.push(finding);
        }
    }
    findings.extend(snapshot::check_snapshot(analysis));
    findings.extend(prediction::check_prediction(analysis));
    withholding::withhold_unfounded_fixes(&mut findings, analysis);
    gres_types_trial::verify_gres_type_fixes(&mut findings, analysis);
    findings.extend(logs::diagnose_log(analysis, &findings));
    let job_errors = analysis.log_summary.job_errors.iter();
    findings.extend(job_errors.map(job_errors::report_job_error));

    suppressed_findings.extend(findings.extract_if(.., |finding| suppressions.covers(finding)));
    findings.extend(suppressions.check_unused(&suppressed_findings));
    findings.sort_by(|left, right| get_sort_key(left).cmp(&get_sort_key(right)));
    findings.dedup_by(merge_duplicate);
    LintReport {
        findings,
        suppressed_findings,
    }
}

/// Within one severity, findings without a location sort last.
fn get_sort_key(finding: &Finding) -> impl Ord {
    (
        finding.severity,
        finding.span.is_none(),
        finding.span,
        &finding.message,
    )
}

/// If `duplicate` has the location, message and fix of `kept`, adds its nodes to `kept` and returns
/// true.
fn merge_duplicate(duplicate: &mut Finding, kept: &mut Finding) -> bool {
    if duplicate.span != kept.span || duplicate.message != kept.message || duplicate.fix != kept.fix
    {
        return false;
    }
    if let Some(nodes) = &mut kept.nodes
        && let Some(more_nodes) = &duplicate.nodes
        && nodes != more_nodes
    {
        nodes.push(',');
        nodes.push_str(more_nodes);
    }
    true
}

//! Combines the effects of a change on findings, settings, nodes and jobs.

use gresmap_analysis::{Analysis, NodeSource};
use gresmap_base::{Finding, Severity};
use gresmap_slurm::config::GresLine;
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::{Cluster, Release};
use rustc_hash::FxHashSet;

use super::addresses::compare_addresses;
use super::assumptions::{
    ChangeAssumption, has_file, list_input_assumptions, list_node_assumptions,
};
use super::installed_files::{list_installed_files, list_removed_files};
use super::jobs::{
    JobLoss, KilledJob, count_nodes_with_unknown_jobs, find_cluster_losses, find_killed_jobs,
};
use super::node_change::{NodeEffect, NodeSetChange};
use super::nodes::{compare_nodes, format_gres_line};
use super::placements::{PlacementChange, compare_placements};
use super::rollout::RolloutPlanner;
use super::settings::{SettingChange, compare_settings, find_critical_changes};
use super::step::RolloutStep;
use crate::timeline::Timeline;

/// The effects of replacing one configuration or Slurm release with another.
#[derive(Clone, Debug, Default)]
pub struct ChangeImpact<'a> {
    /// The errors and warnings that the change introduces.
    pub new_findings: Vec<&'a Finding>,
    /// The changes outside the lines of nodes.
    pub setting_changes: Vec<SettingChange>,
    pub assumptions: Vec<ChangeAssumption>,
    /// slurmctld does not start before the change.
    pub had_fatal_error: bool,
    /// slurmctld would not start after the change. The fields below are then empty.
    pub has_fatal_error: bool,
    /// The files that differ, or that only the new side has.
    pub changed_files: Vec<ConfigKind>,
    /// The nodes that change. Unchanged nodes are omitted.
    pub node_changes: Vec<NodeSetChange<'a>>,
    pub unchecked_inputs: Vec<UncheckedInput>,
    /// The jobs that end unless the rollout's precautions are taken, given or not.
    pub job_losses: Vec<JobLoss>,
    /// The given jobs among those.
    pub killed_jobs: Vec<KilledJob<'a>>,
    pub placement_changes: Vec<PlacementChange<'a>>,
    /// The releases to install on the way to the new one, without that.
    pub intermediate_releases: Vec<Release>,
    /// The steps that deploy the change, in order.
    pub rollout_steps: Vec<RolloutStep>,
}

/// Input that the new configuration needs, and without which it cannot be called safe.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UncheckedInput {
    /// Included files that only the new side lacks.
    Includes { file_count: usize },
    /// A whole slurm.conf is replaced by one that looks like an excerpt, or is truncated.
    Excerpt,
    /// topology/tree is left without a switch, or is selected without one.
    Switches,
}

impl ChangeImpact<'_> {
    /// Whether every daemon starts, and the change is known to cost no node and no job.
    pub fn is_safe(&self) -> bool {
        !self.has_fatal_error
            && self.count_cluster_errors() == 0
            && self.unchecked_inputs.is_empty()
            && self.job_losses.is_empty()
            && self.killed_jobs.is_empty()
            && (self.node_changes.iter()).all(|change| change.effect().is_safe())
    }

    pub fn count_nodes(&self, effect: NodeEffect) -> usize {
        self.node_changes
            .iter()
            .filter(|change| change.effect() == effect)
            .map(|change| change.node_names.len())
            .sum()
    }

    /// Counts the new errors that concern no particular node, such as one in cgroup.conf.
    pub fn count_cluster_errors(&self) -> usize {
        self.new_findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error && finding.nodes.is_none())
            .count()
    }

    /// The nodes that stay drained or down until the rollout resumes them.
    pub fn find_resumed_hostlist(&self) -> Option<&str> {
        self.rollout_steps.iter().find_map(|step| match step {
            RolloutStep::ResumeNodes { hostlist } => Some(hostlist.as_str()),
            _ => None,
        })
    }
}

/// Predicts the impact of changing from `before` to `after`.
///
/// `timeline` holds the jobs that run on `before`. Each of `requests` is predicted on both clusters
/// when they are idle.
pub fn assess_change<'a>(
    before: &'a Analysis,
    after: &'a Analysis,
    timeline: &Timeline,
    requests: &[&'a str],
) -> ChangeImpact<'a> {
    let old_cluster = &*before.cluster;
    let new_cluster = &*after.cluster;
    let mut impact = ChangeImpact {
        new_findings: find_new_findings(before, after),
        setting_changes: compare_settings(before, after),
        assumptions: list_input_assumptions(before, after),
        had_fatal_error: old_cluster.slurm_conf.has_fatal_error,
        has_fatal_error: new_cluster.slurm_conf.has_fatal_error
            || has_lost_every_node(before, after),
        ..ChangeImpact::default()
    };
    let address_changes = compare_addresses(&old_cluster.slurm_conf, &new_cluster.slurm_conf);
    impact.setting_changes.extend(address_changes);
    if impact.has_fatal_error {
        return impact;
    }
    impact.node_changes = compare_nodes(before, after);
    impact.unchecked_inputs = find_unchecked_inputs(before, after);
    impact.changed_files = list_changed_files(before, after, &impact);
    impact.placement_changes = compare_placements(old_cluster, new_cluster, requests);
    impact.intermediate_releases = old_cluster.release.list_upgrade_stages(new_cluster.release);
    impact.intermediate_releases.pop();

    let critical_settings = find_critical_changes(before, after);
    let settings = &impact.setting_changes;
    impact.job_losses = find_cluster_losses(old_cluster, new_cluster, &critical_settings, settings);
    impact.killed_jobs = find_killed_jobs(old_cluster, new_cluster, timeline, &impact.job_losses);
    let node_count = count_nodes_with_unknown_jobs(before, timeline, &impact.node_changes);
    if node_count > 0 {
        impact.job_losses.push(JobLoss::Nodes { node_count });
    }
    let node_assumptions = list_node_assumptions(&impact.node_changes, timeline, node_count > 0);
    impact.assumptions.extend(node_assumptions);

    let planner = RolloutPlanner {
        before,
        after: new_cluster,
        changed_files: &impact.changed_files,
        installed_files: &list_installed_files(before, after, &impact.changed_files),
        removed_files: &list_removed_files(after, &impact.changed_files),
        node_changes: &impact.node_changes,
        setting_changes: &impact.setting_changes,
        critical_settings: &critical_settings,
        job_losses: &impact.job_losses,
    };
    let is_partly_known = impact.unchecked_inputs.iter().any(|input| {
        matches!(
            input,
            UncheckedInput::Includes { .. } | UncheckedInput::Excerpt
        )
    });
    if !is_partly_known && (after.has_node_definitions() || !before.has_node_definitions()) {
        impact.rollout_steps = planner.plan_steps();
    }
    let rollout_assumption = find_rollout_assumption(old_cluster, &impact);
    impact.assumptions.extend(rollout_assumption);
    impact
}

/// Whether the new slurm.conf is empty, or is whole and has neither nodes nor room for dynamic ones.
fn has_lost_every_node(before: &Analysis, after: &Analysis) -> bool {
    let slurm_conf = &after.cluster.slurm_conf;
    before.has_node_definitions()
        && !after.has_node_definitions()
        && after.missing_includes.is_empty()
        && slurm_conf.setting("MaxNodeCount").is_none()
        && (!slurm_conf.is_excerpt || slurm_conf.statements.settings.is_empty())
}

fn find_new_findings<'a>(before: &Analysis, after: &'a Analysis) -> Vec<&'a Finding> {
    let old_problems: FxHashSet<_> = before.findings.iter().map(identify_problem).collect();
    after
        .findings
        .iter()
        .filter(|finding| finding.severity != Severity::Advice)
        .filter(|finding| !old_problems.contains(&identify_problem(finding)))
        .collect()
}

fn identify_problem(finding: &Finding) -> (&str, bool, Option<&str>) {
    let is_error = finding.severity == Severity::Error;
    (finding.rule, is_error, finding.nodes.as_deref())
}

fn find_unchecked_inputs(before: &Analysis, after: &Analysis) -> Vec<UncheckedInput> {
    let mut inputs = Vec::new();
    let file_count = (after.missing_includes.iter())
        .filter(|path| !before.missing_includes.contains(path))
        .count();
    if file_count > 0 {
        inputs.push(UncheckedInput::Includes { file_count });
    }
    if after.node_source == NodeSource::SlurmConf
        && after.cluster.slurm_conf.is_excerpt
        && before.node_source == NodeSource::SlurmConf
        && !before.cluster.slurm_conf.is_excerpt
    {
        inputs.push(UncheckedInput::Excerpt);
    }
    let lacks_switches = |analysis: &Analysis| {
        let slurm_conf = &analysis.cluster.slurm_conf;
        let mut topologies = slurm_conf.topologies.iter();
        !slurm_conf.policy.is_topology_optional
            && topologies.any(|topology| topology.layout.lacks_switches())
    };
    if lacks_switches(after) && !lacks_switches(before) {
        inputs.push(UncheckedInput::Switches);
    }
    inputs
}

fn list_changed_files(
    before: &Analysis,
    after: &Analysis,
    impact: &ChangeImpact,
) -> Vec<ConfigKind> {
    let is_changed = |&file: &ConfigKind| {
        let has_changed_lines = match file {
            ConfigKind::Slurm => {
                let old_paths = &before.cluster.slurm_conf.statements.include_paths;
                let is_edited = |change: &NodeSetChange| {
                    change.edits.node_line
                        || change.state_before.is_none()
                        || change.state_after.is_none()
                };
                impact.node_changes.iter().any(is_edited)
                    || *old_paths != after.cluster.slurm_conf.statements.include_paths
            }
            ConfigKind::Gres => after.has_gres_conf && has_other_gres_lines(before, after),
            ConfigKind::Cgroup | ConfigKind::Topology | ConfigKind::TopologyYaml => false,
        };
        has_changed_lines
            || impact
                .setting_changes
                .iter()
                .any(|change| change.file == file)
            || (has_file(after, file) && !has_file(before, file))
    };
    ConfigKind::ALL.into_iter().filter(is_changed).collect()
}

fn has_other_gres_lines(before: &Analysis, after: &Analysis) -> bool {
    let is_same_line = |(old, new): (&GresLine, &GresLine)| {
        old.hostlist == new.hostlist
            && (old.entry.content_hash() == new.entry.content_hash()
                || format_gres_line(old) == format_gres_line(new))
    };
    let old_lines = before.cluster.gres_lines();
    let new_lines = after.cluster.gres_lines();
    old_lines.len() != new_lines.len() || !old_lines.iter().zip(new_lines).all(is_same_line)
}

fn find_rollout_assumption(before: &Cluster, impact: &ChangeImpact) -> Option<ChangeAssumption> {
    if !impact.intermediate_releases.is_empty() {
        let releases = impact.intermediate_releases.clone();
        return Some(ChangeAssumption::StagesUnchecked(releases));
    }
    let slurm_conf = &before.slurm_conf;
    let is_unknown = slurm_conf.is_excerpt && slurm_conf.setting("SlurmctldParameters").is_none();
    (is_unknown && !impact.changed_files.is_empty()).then_some(ChangeAssumption::NotConfigless)
}

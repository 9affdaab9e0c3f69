//! The report of `gresmap diff` and `gresmap upgrade`.

use gresmap_analysis::Analysis;
use gresmap_simulation::Timeline;
use gresmap_simulation::compare::{
    AlignedSides, ChangeAssumption, NodeEffect, NodeSetChange, RolloutStep, assess_change,
};
use gresmap_slurm::config::NodeState;
use gresmap_slurm::hostlist;
use serde::Serialize;

use crate::explain::change::{
    format_job_failure, format_killed_job, format_new_finding, format_placement_change,
    format_setting_change, list_node_differences,
};
use crate::explain::change_summary::{format_change_assumption, format_impact_summary};
use crate::explain::rollout::{format_rollout_step, list_rollout_commands};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Comparison {
    pub summary: String,
    /// False if a daemon would exit, a node would be removed or go out of service, a job would be
    /// ended, or a missing file prevents the check.
    pub is_safe: bool,
    /// Only those that change.
    pub nodes: Vec<NodeChange>,
    /// The errors and warnings that were not there before.
    pub new_findings: Vec<String>,
    pub killed_job_ids: Vec<u64>,
    /// The same jobs, each with the reason.
    pub killed_jobs: Vec<String>,
    /// How each request that is placed differently differs.
    pub placements: Vec<String>,
    /// What to do, in order: each action of `rollout` as one text, with its commands.
    pub steps: Vec<String>,
    /// The nodes that stay drained or down until they are resumed.
    pub resume: Option<String>,
    /// The Slurm release that runs before the change.
    pub release: &'static str,
    /// The Slurm release that runs after the change.
    pub release_after: &'static str,
    /// Each setting that changes outside the lines of nodes, whether or not gresmap models it.
    pub settings: Vec<String>,
    /// The least disruptive rollout on `release`.
    pub rollout: Vec<RolloutAction>,
    /// What is taken to be true of either side because the input does not say.
    pub assumptions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RolloutAction {
    /// Such as `install-files`, `reconfigure` or `restart-slurmd`.
    pub action: &'static str,
    pub description: String,
    /// The nodes that it acts on.
    pub nodes: Option<String>,
    /// The files that `install-files` installs, or that `remove-files` deletes.
    pub files: Vec<String>,
    /// Shell commands, for root on the controller.
    pub commands: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NodeChange {
    pub nodes: String,
    /// A node's state, or `absent`.
    pub before: &'static str,
    pub after: &'static str,
    /// `before` in Slurm's words, such as `DRAIN+INVALID_REG`.
    pub slurm_state_before: &'static str,
    pub slurm_state_after: &'static str,
    pub differences: Vec<String>,
    pub reason: Option<String>,
    /// Which of their jobs would end, whether or not any was given.
    #[serde(rename = "ends_jobs")]
    pub job_impact: Option<String>,
    pub effect: NodeEffect,
}

/// Reports the impact of changing from `before` to `after`, each with only its own files.
///
/// `timeline` holds the jobs that run on `before`. Each of `requests` is predicted on both clusters
/// when they are idle.
pub fn build_comparison(
    before: &Analysis,
    after: &Analysis,
    timeline: &Timeline,
    requests: &[&str],
) -> Comparison {
    let impact = assess_change(before, after, timeline, requests);
    let placements = impact
        .placement_changes
        .iter()
        .map(|change| format_placement_change(change, &before.cluster, &after.cluster));
    let new_findings = impact.new_findings.iter().copied().map(format_new_finding);
    let rollout: Vec<_> = impact.rollout_steps.iter().map(build_action).collect();
    Comparison {
        summary: format_impact_summary(&impact),
        is_safe: impact.is_safe(),
        nodes: impact.node_changes.iter().map(build_node_change).collect(),
        new_findings: new_findings.collect(),
        killed_job_ids: impact.killed_jobs.iter().map(|job| job.job_id).collect(),
        killed_jobs: impact.killed_jobs.iter().map(format_killed_job).collect(),
        placements: placements.collect(),
        steps: rollout.iter().map(format_action_with_commands).collect(),
        resume: impact.find_resumed_hostlist().map(str::to_owned),
        release: before.cluster.release.as_str(),
        release_after: after.cluster.release.as_str(),
        settings: impact
            .setting_changes
            .iter()
            .map(format_setting_change)
            .collect(),
        rollout,
        assumptions: format_assumptions(&impact.assumptions),
    }
}

/// Like [`build_comparison`], for sides that were completed from each other.
pub fn build_edit_comparison(
    sides: &AlignedSides,
    timeline: &Timeline,
    requests: &[&str],
) -> Comparison {
    let mut comparison = build_comparison(&sides.before, &sides.after, timeline, requests);
    let assumptions = format_assumptions(&sides.assumptions);
    comparison.assumptions.splice(..0, assumptions);
    comparison
}

fn format_assumptions(assumptions: &[ChangeAssumption]) -> Vec<String> {
    assumptions.iter().map(format_change_assumption).collect()
}

fn build_action(step: &RolloutStep) -> RolloutAction {
    let files = match step {
        RolloutStep::InstallFiles { files, .. } | RolloutStep::RemoveFiles { files, .. } => {
            files.as_slice()
        }
        _ => &[],
    };
    RolloutAction {
        action: step.into(),
        description: format_rollout_step(step),
        nodes: step.hostlist().map(str::to_owned),
        files: files.to_vec(),
        commands: list_rollout_commands(step),
    }
}

fn format_action_with_commands(action: &RolloutAction) -> String {
    let mut text = action.description.clone();
    for command in &action.commands {
        text += &format!(" Run `{command}`.");
    }
    text
}

fn build_node_change(change: &NodeSetChange) -> NodeChange {
    NodeChange {
        nodes: hostlist::compress(&change.node_names),
        before: get_state_name(change.state_before),
        after: get_state_name(change.effective_state_after()),
        slurm_state_before: get_slurm_state_name(change.state_before),
        slurm_state_after: get_slurm_state_name(change.effective_state_after()),
        differences: list_node_differences(change),
        reason: change.reason.map(|reason| format!("Reason={reason}")),
        job_impact: change.job_failure.as_ref().map(format_job_failure),
        effect: change.effect(),
    }
}

fn get_slurm_state_name(state: Option<NodeState>) -> &'static str {
    state.map_or("absent", NodeState::slurm_name)
}

fn get_state_name(state: Option<NodeState>) -> &'static str {
    state.map_or("absent", NodeState::name)
}

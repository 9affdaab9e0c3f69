//! Lists the reasons of an outcome with their numbers, the deciding one first.

use gresmap_base::format_count;
use gresmap_slurm::job::{Decision, NodeRejectionReason, PolicyDecision};
use gresmap_slurm::request::SubmitError;
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::state::ClusterState;
use gresmap_slurm::{Cluster, NodeId};
use itertools::Itertools;

use super::decisions::{Capacity, format_decision};
use super::shortage::{
    format_free_shortage, format_needs, format_size_shortage, list_partition_excesses,
};
use super::unknown_name::format_unknown_name;

/// How much a decision says about a job that does not start. The least is listed first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relevance {
    /// It holds the job whatever is free.
    Policy,
    /// It is why the nodes that remained were not enough.
    Selection,
    /// The nodes have their GPUs free, and lack something else.
    NearNodes,
    OtherNodes,
    IneligibleNodes,
    Other,
}

/// Formats why `outcome`, which was predicted on `state`, is as it is, with what Slurm would add.
pub fn format_reasons(
    outcome: &JobOutcome,
    state: &ClusterState,
    cluster: &Cluster,
) -> Vec<String> {
    let mut sentences = format_causes(outcome, state, cluster);
    if let JobStatus::Rejected(error) = &outcome.status {
        sentences.extend(format_detail(error).filter(|detail| !sentences.contains(detail)));
    }
    sentences
}

/// [`format_reasons`], with Slurm's addition to an error only if nothing else explains that.
/// Decisions that have the same text, such as one rule applied to several nodes, give one sentence.
pub fn format_causes(outcome: &JobOutcome, state: &ClusterState, cluster: &Cluster) -> Vec<String> {
    let mut sentences = Vec::from_iter(outcome.unknown_names.iter().map(format_unknown_name));
    sentences.extend(list_partition_excesses(outcome, state, cluster));
    let needs_numbers = sentences.is_empty();
    if let JobStatus::StepFailed(_, error) = &outcome.status {
        sentences.extend(format_detail(error));
    }
    let step_errors = (outcome.steps.iter()).filter_map(|step| step.tasks.as_ref().err());
    sentences.extend(step_errors.filter_map(format_detail).unique());

    let mut decisions = outcome.decisions.iter().collect_vec();
    if matches!(
        outcome.status,
        JobStatus::Pending(_) | JobStatus::Rejected(_)
    ) {
        decisions.sort_by_key(|decision| rank_decision(decision));
    }
    for decision in decisions {
        let mut sentence = format_decision(decision, outcome, cluster);
        if needs_numbers && let Some(numbers) = format_numbers(decision, outcome, state, cluster) {
            sentence = format!("{sentence} {numbers}");
        }
        if !sentence.is_empty() && !sentences.contains(&sentence) {
            sentences.push(sentence);
        }
    }
    if let JobStatus::Rejected(error) = &outcome.status
        && sentences.is_empty()
    {
        sentences.extend(format_detail(error));
    }
    sentences
}

fn rank_decision(decision: &Decision) -> Relevance {
    use NodeRejectionReason::{Gres, Unavailable};
    match decision {
        Decision::Policy(
            PolicyDecision::LimitViolated(_)
            | PolicyDecision::AccessDenied(_)
            | PolicyDecision::DenialUnreported
            | PolicyDecision::NodeCountUnbounded,
        ) => Relevance::Policy,
        Decision::AllocationFailed(_)
        | Decision::NoNodeCombination { .. }
        | Decision::NoSuitableSwitch
        | Decision::NodeChoice(_)
        | Decision::ComponentsNeedOwnNodes
        | Decision::ComponentMissedFirstPartition
        | Decision::OversubscriptionExhausted { .. } => Relevance::Selection,
        Decision::NodesSkipped {
            reason: Gres | Unavailable,
            ..
        }
        | Decision::Policy(
            PolicyDecision::NodesReserved { .. } | PolicyDecision::CoresReserved { .. },
        ) => Relevance::OtherNodes,
        Decision::NodesSkipped { .. } => Relevance::NearNodes,
        Decision::NodesIneligible { .. } => Relevance::IneligibleNodes,
        _ => Relevance::Other,
    }
}

/// The amounts of the first node that `decision` rejects, or those of the whole job.
fn format_numbers(
    decision: &Decision,
    outcome: &JobOutcome,
    state: &ClusterState,
    cluster: &Cluster,
) -> Option<String> {
    let demand = outcome.demand.as_ref()?;
    let (node_id, capacity): (NodeId, _) = match *decision {
        Decision::NodesSkipped {
            reason: NodeRejectionReason::Unavailable,
            ..
        } => return None,
        Decision::NodesSkipped { first_node, .. } => (first_node, Capacity::from_outcome(outcome)),
        Decision::NodesIneligible { first_node, .. } => (first_node, Capacity::Total),
        Decision::NoNodeCombination { .. } => {
            let totals = demand.list_totals(&outcome.gres_requests);
            return Some(format!(
                "It needs {} on at least {}.",
                format_needs(&totals),
                format_count(demand.min_nodes, "node")
            ));
        }
        _ => return None,
    };
    let node = cluster.node(node_id);
    let amounts = demand.measure_node(&outcome.gres_requests, node, state.node_usage(node_id));
    let size_shortage = format_size_shortage(node, &amounts, demand);
    match capacity {
        Capacity::Total => size_shortage,
        Capacity::Free => size_shortage.or_else(|| format_free_shortage(node, &amounts, demand)),
    }
}

fn format_detail(error: &SubmitError) -> Option<String> {
    if *error == SubmitError::ControllerCrash {
        let cause = "`--spread-job` with a total of GPUs for the job crashes this slurmctld.";
        return Some(cause.to_owned());
    }
    Some(format!("Slurm adds: {}", error.detail()?))
}

//! Names the cause of a difference, from the first decision that only one request has.
//!
//! Requests also differ in ways that leave no decision, such as their amounts, `--exclude` or their
//! partitions. Each function therefore reads only the decisions that bear on its difference, and
//! returns `None` unless everything that precedes them is equal.

use gresmap_simulation::warnings::{PlacementWarning, check_gpu_shortfall};
use gresmap_slurm::job::{
    CoreSelectionRule, Decision, GpuSelectionRule, NodeRejectionReason, NodeSelectionStrategy,
    PendingReason, PolicyDecision,
};
use gresmap_slurm::request::{GresScope, SubmitError};
use gresmap_slurm::scheduler::JobStatus;
use gresmap_slurm::{Cluster, NodeId};

use super::holdings::{NodeHoldings, Side};
use crate::explain::decisions::format_decision;

/// A request, and what it holds on the node that is compared.
type SideOnNode<'a> = (&'a Side<'a>, &'a NodeHoldings<'a>);

/// Iterates over the decisions of `side` that `other` does not have, in order.
fn iter_unshared_decisions<'a>(
    side: &'a Side,
    other: &'a Side,
) -> impl Iterator<Item = &'a Decision> {
    let decisions = side.outcome.decisions.iter();
    decisions.filter(|decision| !other.outcome.decisions.contains(decision))
}

fn format_cause(side: &Side, decision: &Decision, cluster: &Cluster) -> String {
    let sentence = format_decision(decision, side.outcome, cluster);
    format!("For {}: {sentence}", side.label)
}

/// The first node and the reason of a decision that rejects nodes.
fn get_rejection(decision: &Decision) -> Option<(NodeId, NodeRejectionReason)> {
    match *decision {
        Decision::NodesIneligible {
            first_node, reason, ..
        }
        | Decision::NodesSkipped {
            first_node, reason, ..
        } => Some((first_node, reason)),
        _ => None,
    }
}

/// Finds the decision by which `side` rejects a node that `other` gets.
fn find_node_rejection<'a>(side: &'a Side, other: &'a Side) -> Option<&'a Decision> {
    iter_unshared_decisions(side, other).find(|decision| {
        get_rejection(decision)
            .is_some_and(|(node, _)| other.has_node(node) && !side.has_node(node))
    })
}

/// Explains why `blocked` is pending or rejected, while `running` starts.
pub(super) fn explain_no_start(
    blocked: &Side,
    running: &Side,
    cluster: &Cluster,
) -> Option<String> {
    let mut decisions = iter_unshared_decisions(blocked, running);
    let decision = match blocked.outcome.status {
        JobStatus::Pending(
            PendingReason::Resources
            | PendingReason::NodesUnavailable
            | PendingReason::ResourcesDrained
            | PendingReason::NeverSchedulable,
        )
        | JobStatus::Rejected(SubmitError::NodeConfigUnavailable(_)) => {
            find_node_rejection(blocked, running).or_else(|| find_only_rejection(blocked))
        }
        _ => decisions.find(|decision| {
            matches!(
                decision,
                Decision::Policy(
                    PolicyDecision::AccessDenied(_) | PolicyDecision::LimitViolated(_)
                )
            )
        }),
    };
    Some(format_cause(blocked, decision?, cluster))
}

/// Returns the only decision of `side` that rejects nodes, if every other one follows from it.
fn find_only_rejection<'a>(side: &'a Side) -> Option<&'a Decision> {
    let mut decisions = side.outcome.decisions.iter().filter(|decision| {
        !matches!(
            decision,
            Decision::Policy(
                PolicyDecision::OwnerResolved { .. } | PolicyDecision::InputMissing(_)
            ) | Decision::NoNodeCombination {
                usable_node_count: 0
            }
        )
    });
    let decision = decisions.next()?;
    (get_rejection(decision).is_some() && decisions.next().is_none()).then_some(decision)
}

/// Explains why two jobs get different numbers of GPUs, unless they simply request them.
pub(super) fn explain_gpu_totals(a: &Side, b: &Side, cluster: &Cluster) -> Option<String> {
    let count_gpus = |side: &Side| side.sum_gres().get_count("gpu");
    let (smaller, larger) = if count_gpus(a) < count_gpus(b) {
        (a, b)
    } else {
        (b, a)
    };
    if count_gpus(smaller) == count_gpus(larger) {
        return None;
    }
    if let Some(PlacementWarning::ShortOfGpus {
        requested_count, ..
    }) = check_gpu_shortfall(smaller.outcome, cluster)
        && requested_count == count_gpus(larger)
    {
        return Some(format!(
            "{} requests as many, and a fault in Slurm starts it with fewer.",
            smaller.label
        ));
    }
    let takes_whole_nodes = |side: &Side| {
        let mut rules = side.iter_node_ids().map(|node| find_gpu_rule(side, node));
        rules.any(|rule| rule == Some(GpuSelectionRule::WholeNode))
    };
    let is_cause = takes_whole_nodes(larger)
        && !takes_whole_nodes(smaller)
        && count_requested_gpus(larger) == Some(count_gpus(smaller))
        && larger.iter_node_ids().eq(smaller.iter_node_ids());
    is_cause.then(|| {
        format!(
            "{} takes whole nodes, with every GPU on them.",
            larger.label
        )
    })
}

/// Returns `None` unless `side` has one request for GPUs, per node or per job.
fn count_requested_gpus(side: &Side) -> Option<u64> {
    let [request] = &*side.outcome.gres_requests else {
        return None;
    };
    match request.effective_scope() {
        _ if !request.is_gpu() => None,
        (GresScope::Node, count) => count.checked_mul(side.nodes.len() as u64),
        (GresScope::Job, count) => Some(count),
        (GresScope::Socket | GresScope::Task, _) => None,
    }
}

/// Explains why two jobs with equal totals get different nodes.
pub(super) fn explain_nodes(a: &Side, b: &Side, cluster: &Cluster) -> Option<String> {
    let get_partition = |side: &Side| Some(side.outcome.grants().first()?.partition_index);
    if get_partition(a) != get_partition(b) || a.nodes.len() != b.nodes.len() {
        return None;
    }
    let has_node_list = |side: &Side| {
        let node_list = Decision::NodesSelected(NodeSelectionStrategy::NodeList);
        side.outcome.decisions.contains(&node_list)
    };
    for (side, other) in [(a, b), (b, a)] {
        if !has_node_list(side)
            && let Some(decision) = find_node_rejection(side, other)
        {
            return Some(format_cause(side, decision, cluster));
        }
    }
    let label = match (has_node_list(a), has_node_list(b)) {
        (true, false) => a.label,
        (false, true) => b.label,
        _ => return None,
    };
    Some(format!("Only {label} names its nodes with `-w`."))
}

/// Explains why two jobs get equally many GPUs on one node, with different indexes.
pub(super) fn explain_gpu_indexes(
    (a, node_a): SideOnNode,
    (b, node_b): SideOnNode,
    cluster: &Cluster,
) -> Option<String> {
    let ([request_a], [request_b]) = (&*a.outcome.gres_requests, &*b.outcome.gres_requests) else {
        return None;
    };
    // A count per socket constrains the choice before any rule applies.
    if request_a.per_socket != request_b.per_socket
        || request_a.gres_type != request_b.gres_type
        || node_a.list_sockets(cluster) != node_b.list_sockets(cluster)
    {
        return None;
    }
    let rule_a = summarize_gpu_rule(find_gpu_rule(a, node_a.node)?)?;
    let rule_b = summarize_gpu_rule(find_gpu_rule(b, node_b.node)?)?;
    (rule_a != rule_b).then(|| format!("Slurm gives A {rule_a}, and B {rule_b}."))
}

/// Explains why two jobs get different cores on one node.
pub(super) fn explain_cores((a, node_a): SideOnNode, (b, node_b): SideOnNode) -> Option<String> {
    let rule_a = find_core_rule(a, node_a.node)?;
    let rule_b = find_core_rule(b, node_b.node)?;
    if rule_a == rule_b {
        return None;
    }
    for (side, rule) in [(a, rule_a), (b, rule_b)] {
        if rule == CoreSelectionRule::WholeNode {
            return Some(format!("{} takes whole nodes.", side.label));
        }
    }
    let selects_sockets = |decision: &Decision| matches!(decision, Decision::SocketsSelected { node, .. } if *node == node_a.node);
    let mut decisions = iter_unshared_decisions(a, b).chain(iter_unshared_decisions(b, a));
    if node_a.cores.len() != node_b.cores.len() || decisions.any(selects_sockets) {
        return None;
    }
    Some(format!(
        "Slurm gives A {}, and B {}.",
        summarize_core_rule(rule_a)?,
        summarize_core_rule(rule_b)?
    ))
}

/// The decisions of a job array or a heterogeneous job are those of its first job only.
fn list_node_decisions<'a>(side: &'a Side) -> &'a [Decision] {
    if side.outcome.array.is_some() || !side.outcome.later_components.is_empty() {
        return &[];
    }
    &side.outcome.decisions
}

fn find_gpu_rule(side: &Side, node_id: NodeId) -> Option<GpuSelectionRule> {
    list_node_decisions(side)
        .iter()
        .find_map(|decision| match *decision {
            Decision::DevicesSelected { node, rule, .. } if node == node_id => Some(rule),
            _ => None,
        })
}

fn find_core_rule(side: &Side, node_id: NodeId) -> Option<CoreSelectionRule> {
    list_node_decisions(side)
        .iter()
        .find_map(|decision| match *decision {
            Decision::CoresSelected { node, rule } if node == node_id => Some(rule),
            _ => None,
        })
}

/// Returns `None` for a rule that involves no choice.
fn summarize_gpu_rule(rule: GpuSelectionRule) -> Option<&'static str> {
    Some(match rule {
        GpuSelectionRule::WholeNode => return None,
        GpuSelectionRule::CountOnly | GpuSelectionRule::LowestLocalIndex => "the lowest free ones",
        GpuSelectionRule::LeastLinked => "the lowest free GPU and those least linked to it",
        GpuSelectionRule::MostLinked | GpuSelectionRule::BestLinked => {
            "the lowest free GPU and those best linked to it"
        }
        GpuSelectionRule::LinkedSet => "a set in which every pair is linked",
        GpuSelectionRule::Chunk => "an aligned chunk",
        GpuSelectionRule::PrunedByLinks => "the best linked of all those near its cores",
        GpuSelectionRule::SharedGres => "shares of one GPU",
        GpuSelectionRule::SpreadShares => "shares of several GPUs",
    })
}

/// Returns `None` for a rule that involves no choice.
fn summarize_core_rule(rule: CoreSelectionRule) -> Option<&'static str> {
    match rule {
        CoreSelectionRule::WholeNode | CoreSelectionRule::Unspecialized => None,
        CoreSelectionRule::Cyclic => Some("cores of each socket in turn"),
        CoreSelectionRule::Packed => Some("cores that fill one socket before the next"),
        CoreSelectionRule::Block => Some("cores of the tightest socket"),
    }
}

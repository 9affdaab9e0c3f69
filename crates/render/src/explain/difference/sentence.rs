//! Compares the states, then the totals, then the resources on each node, and then the tasks.

use gresmap_base::format_count;
use gresmap_slurm::Cluster;
use gresmap_slurm::request::GresScope;
use gresmap_slurm::scheduler::JobOutcome;

use super::cause;
use super::holdings::{NodeHoldings, Side};
use crate::explain::job_state::has_failed_step;
use crate::explain::outcome::iter_tasks;

/// A request's resources are listed for this many runs of equal nodes.
const MAX_NODE_GROUPS: usize = 3;

/// Describes how the outcomes `a` and `b` differ, with the cause if their decisions show it.
pub fn format_outcome_difference(a: &JobOutcome, b: &JobOutcome, cluster: &Cluster) -> String {
    if a.has_unknown_allocation || b.has_unknown_allocation {
        return "They are not compared, because an allocation is withheld.".to_owned();
    }
    let a = &Side::new("A", a, cluster);
    let b = &Side::new("B", b, cluster);
    format_status_difference(a, b, cluster)
        .or_else(|| format_total_difference(a, b, cluster))
        .or_else(|| format_gpu_difference(a, b, cluster))
        .or_else(|| format_core_difference(a, b, cluster))
        .or_else(|| format_memory_difference(a, b, cluster))
        .unwrap_or_else(|| format_equal_allocations(a, b))
}

fn append_cause(sentence: String, cause: Option<String>) -> String {
    match cause {
        Some(cause) => format!("{sentence} {cause}"),
        None => sentence,
    }
}

fn format_status_difference(a: &Side, b: &Side, cluster: &Cluster) -> Option<String> {
    let is_successful = |side: &Side| !side.nodes.is_empty() && !has_failed_step(side.outcome);
    let (successful, failed) = match (is_successful(a), is_successful(b)) {
        (true, true) => return None,
        (false, false) if has_failed_step(a.outcome) || has_failed_step(b.outcome) => {
            return Some("Neither runs without an error.".to_owned());
        }
        (false, false) => return Some("Neither starts.".to_owned()),
        (true, false) => (a, b),
        (false, true) => (b, a),
    };
    if has_failed_step(failed.outcome) {
        return Some(format!("Only {} has a step that fails.", failed.label));
    }
    let sentence = format!("Only {} starts.", successful.label);
    let cause = cause::explain_no_start(failed, successful, cluster);
    Some(append_cause(sentence, cause))
}

/// Returns `None` if both have the same total of each GRES, and the same nodes.
fn format_total_difference(a: &Side, b: &Side, cluster: &Cluster) -> Option<String> {
    let cause = if a.sum_gres() != b.sum_gres() {
        cause::explain_gpu_totals(a, b, cluster)
    } else if a.iter_node_ids().ne(b.iter_node_ids()) {
        cause::explain_nodes(a, b, cluster)
    } else {
        return None;
    };
    let total_a = format_total(a, cluster);
    let total_b = format_total(b, cluster);
    let sentence = format!("A gets {total_a}, and B gets {total_b}.");
    Some(append_cause(sentence, cause))
}

/// Formats the GRES and the nodes: `5 GPUs (4 on gpu1; 1 on gpu2)`, or `4 GPUs on gpu1`.
fn format_total(side: &Side, cluster: &Cluster) -> String {
    let total = side.sum_gres().format_amounts();
    if side.nodes.len() == 1 || side.sum_gres() == Default::default() {
        return format!(
            "{total} on {}",
            cluster.format_hostlist(side.iter_node_ids())
        );
    }
    let per_node = format_per_node(side, cluster, |node| node.gres.format_amounts());
    format!("{total} ({per_node})")
}

/// Formats the value of each node, merging equal neighbours: `0-1 on each of gpu[1-2]; 0 on gpu3`.
fn format_per_node(
    side: &Side,
    cluster: &Cluster,
    format_value: fn(&NodeHoldings) -> String,
) -> String {
    let mut groups = (side.nodes).chunk_by(|left, right| format_value(left) == format_value(right));
    let mut parts = Vec::new();
    for group in groups.by_ref().take(MAX_NODE_GROUPS) {
        let preposition = if group.len() == 1 { "on" } else { "on each of" };
        let hostlist = cluster.format_hostlist(group.iter().map(|item| item.node));
        parts.push(format!(
            "{} {preposition} {hostlist}",
            format_value(&group[0])
        ));
    }
    let omitted_count: usize = groups.map(<[_]>::len).sum();
    if omitted_count > 0 {
        parts.push(format_count(omitted_count, "more node"));
    }
    parts.join("; ")
}

/// Formats a value that differs between two requests on the same nodes.
fn format_values(
    a: &Side,
    b: &Side,
    cluster: &Cluster,
    format_value: fn(&NodeHoldings) -> String,
) -> String {
    let format_side = |side: &Side| match side.nodes.as_slice() {
        [node] => format_value(node),
        _ => format_per_node(side, cluster, format_value),
    };
    format!("A gets {}, and B gets {}", format_side(a), format_side(b))
}

/// Iterates over the holdings of both requests on each of their common nodes.
fn zip_nodes<'a>(
    a: &'a Side,
    b: &'a Side,
) -> impl Iterator<Item = (&'a NodeHoldings<'a>, &'a NodeHoldings<'a>)> {
    a.nodes.iter().zip(&b.nodes)
}

fn format_gpu_difference(a: &Side, b: &Side, cluster: &Cluster) -> Option<String> {
    let total = a.sum_gres().format_amounts();
    if zip_nodes(a, b).any(|(left, right)| left.gres != right.gres) {
        let values = format_values(a, b, cluster, |node| node.gres.format_amounts());
        return Some(format!("Both get {total} in total. {values}."));
    }
    let (node_a, node_b) = zip_nodes(a, b).find(|(left, right)| left.gpus != right.gpus)?;
    let values = format_values(a, b, cluster, |node| format!("IDX {}", node.gpus));
    let sentence = format!("Both get {total}: {values}.");
    let cause = cause::explain_gpu_indexes((a, node_a), (b, node_b), cluster);
    Some(append_cause(sentence, cause))
}

fn format_core_difference(a: &Side, b: &Side, cluster: &Cluster) -> Option<String> {
    let (node_a, node_b) = zip_nodes(a, b).find(|(left, right)| left.cores != right.cores)?;
    let values = if a.count_cores() == b.count_cores() {
        format_values(a, b, cluster, |node| {
            format!("Slurm's cores {}", node.cores)
        })
    } else {
        let cores_a = format_count(a.count_cores(), "core");
        format!("A gets {cores_a}, and B gets {}", b.count_cores())
    };
    let sentence = format!("Both get the same nodes and GPUs, but {values}.");
    let cause = cause::explain_cores((a, node_a), (b, node_b));
    Some(append_cause(sentence, cause))
}

fn format_memory_difference(a: &Side, b: &Side, cluster: &Cluster) -> Option<String> {
    if zip_nodes(a, b).all(|(left, right)| left.memory_mb == right.memory_mb) {
        return None;
    }
    let values = format_values(a, b, cluster, |node| format!("{} MB", node.memory_mb));
    Some(format!("Both get the same GPUs and cores, but {values}."))
}

fn format_equal_allocations(a: &Side, b: &Side) -> String {
    const PREFIX: &str = "Both get the same nodes, cores and GPUs";
    let has_known_tasks = |outcome: &JobOutcome| {
        let mut steps = outcome.steps.iter();
        !steps.any(|step| step.has_unknown_tasks) && iter_tasks(outcome).next().is_some()
    };
    if has_known_tasks(a.outcome) && has_known_tasks(b.outcome) {
        let count_a = iter_tasks(a.outcome).count();
        let count_b = iter_tasks(b.outcome).count();
        if count_a != count_b {
            let tasks_a = format_count(count_a, "task");
            return format!("{PREFIX}, but A runs {tasks_a} and B runs {count_b}.");
        }
        if iter_tasks(a.outcome).ne(iter_tasks(b.outcome)) {
            return format!("{PREFIX}, but their tasks are bound differently.");
        }
    }
    match [a, b].map(|side| find_gpu_scope(side.outcome)) {
        [Some(scope_a), Some(scope_b)] if scope_a != scope_b => format!(
            "{PREFIX} here. A counts GPUs per {} and B per {}, so they can differ on several \
             nodes or a busier cluster.",
            describe_scope(scope_a),
            describe_scope(scope_b)
        ),
        _ => format!("{PREFIX}."),
    }
}

fn find_gpu_scope(outcome: &JobOutcome) -> Option<GresScope> {
    let request = outcome.gres_requests.iter().find(|item| item.is_gpu())?;
    let (scope, _) = request.effective_scope();
    Some(scope)
}

fn describe_scope(scope: GresScope) -> &'static str {
    match scope {
        GresScope::Node => "node",
        GresScope::Job => "job",
        GresScope::Socket => "socket",
        GresScope::Task => "task",
    }
}

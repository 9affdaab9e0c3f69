//! Formats what the nodes of a waiting job lack, and the jobs that hold it.

use gresmap_analysis::Analysis;
use gresmap_base::format_count;
use gresmap_simulation::tickets::{BlockedNode, Holder, NodeObstacle, NodeSurvey};
use gresmap_slurm::config::format_time_limit;
use gresmap_slurm::job::{JobDemand, NodeRejectionReason};
use gresmap_slurm::scontrol::QueuedJob;
use gresmap_slurm::{Cluster, NodeId};
use itertools::Itertools;

use crate::explain::decisions::{Capacity, format_rejection};
use crate::explain::shortage::{
    format_amount, format_free_amount, format_free_shortage, format_needs, format_resource,
    join_with_and,
};

/// The number of jobs that are named for one node.
const MAX_NAMED_HOLDERS: usize = 3;
/// A longer host list is replaced by its first node and a count.
const MAX_HOSTLIST_LENGTH: usize = 60;

/// Names what the nearest nodes lack, such as `CPUs and memory`, or `GPUs on g1 or CPUs on g2`.
pub(super) fn format_lacking_resources(survey: &NodeSurvey, cluster: &Cluster) -> Option<String> {
    let format_lack = |blocked: &BlockedNode| {
        let short_amounts = blocked.amounts.iter().filter(|amount| amount.is_short());
        let names = short_amounts.map(|amount| format_resource(&amount.resource));
        (
            join_with_and(names.unique()),
            cluster.node(blocked.node).name,
        )
    };
    let lacks = survey.nearest_nodes.iter().map(format_lack);
    let mut lacks = lacks.take_while(|(text, _)| !text.is_empty());
    let (first, first_node) = lacks.next()?;
    Some(match lacks.find(|(text, _)| !text.contains(&first)) {
        Some((second, second_node)) => {
            format!("{first} on {first_node}, or {second} on {second_node}")
        }
        None => first,
    })
}

pub(super) fn list_survey_paragraphs(
    survey: &NodeSurvey,
    demand: &JobDemand,
    analysis: &Analysis,
) -> Vec<String> {
    let cluster = &analysis.cluster;
    let mut paragraphs = Vec::from_iter(format_usable_nodes(survey, demand, cluster));
    for blocked in &survey.nearest_nodes {
        paragraphs.push(format_blocked_node(blocked, demand, cluster));
    }
    let is_described = |node: &NodeId| survey.nearest_nodes.iter().any(|item| item.node == *node);
    for (obstacle, nodes) in &survey.nodes_by_obstacle {
        let other_nodes = nodes.iter().copied().filter(|node| !is_described(node));
        let other_nodes = other_nodes.collect_vec();
        if !other_nodes.is_empty() {
            let obstacle = format_obstacle(*obstacle, &other_nodes, analysis);
            paragraphs.push(format!(
                "{}: {obstacle}.",
                format_nodes(&other_nodes, cluster)
            ));
        }
    }
    paragraphs
}

/// For a job that needs several nodes, says how much of it the usable ones could serve.
fn format_usable_nodes(
    survey: &NodeSurvey,
    demand: &JobDemand,
    cluster: &Cluster,
) -> Option<String> {
    let usable_nodes = &survey.usable_nodes;
    let needed_nodes = format_count(demand.min_nodes, "node");
    if usable_nodes.is_empty() {
        let text = format!("The job needs {needed_nodes}, and none can serve it now.");
        return (demand.min_nodes > 1).then_some(text);
    }
    let hostlist = format_nodes(usable_nodes, cluster);
    if (usable_nodes.len() as u64) < demand.min_nodes {
        return Some(format!(
            "The job needs {needed_nodes}, and only {} can serve it now: {hostlist}.",
            usable_nodes.len()
        ));
    }
    let amounts = &survey.usable_amounts;
    let free_amounts = join_with_and(amounts.iter().map(format_free_amount));
    let conclusion = match amounts.iter().any(|amount| amount.is_short()) {
        true => "",
        false => " Its tasks, memory and topology do not fit what each of those nodes has left.",
    };
    Some(format!(
        "The job needs {} in all. The nodes that could serve a part of it ({hostlist}) have \
         {free_amounts} free.{conclusion}",
        format_needs(amounts)
    ))
}

fn format_blocked_node(blocked: &BlockedNode, demand: &JobDemand, cluster: &Cluster) -> String {
    use NodeRejectionReason::{Cpus, Gres, Memory};
    let node = cluster.node(blocked.node);
    let rejection = format_rejection(blocked.reason, Capacity::Free);
    let mut text = match format_free_shortage(node, &blocked.amounts, demand) {
        Some(shortage) if matches!(blocked.reason, Cpus | Gres | Memory) => shortage,
        Some(shortage) => format!("{}: {rejection}. {shortage}", node.name),
        None => format!(
            "{} has {} free, but cannot serve the job: {rejection}.",
            node.name,
            join_with_and(blocked.amounts.iter().map(format_free_amount))
        ),
    };
    for holder in blocked.holders.iter().take(MAX_NAMED_HOLDERS) {
        text += &format_holder(holder, blocked, cluster);
    }
    if let Some(other_count @ 1..) = blocked.holders.len().checked_sub(MAX_NAMED_HOLDERS) {
        text += &format!(
            " The node has {}.",
            format_count(other_count, "more such job")
        );
    }
    text
}

/// Returns a sentence with a leading space.
fn format_holder(holder: &Holder, blocked: &BlockedNode, cluster: &Cluster) -> String {
    let short_amounts = blocked.amounts.iter().filter(|amount| amount.is_short());
    let held_amounts = join_with_and(short_amounts.filter_map(|amount| {
        let count = holder.count_held(&amount.resource, cluster)?;
        (count > 0).then(|| format_amount(count, amount))
    }));
    let end = holder.job.map_or_default(format_end);
    match held_amounts.as_str() {
        "" => format!(" Job {} runs there{end}.", holder.id),
        _ => format!(" Job {} holds {held_amounts}{end}.", holder.id),
    }
}

/// Says with a leading space when the time limit of a running `job` expires, if that is known.
pub(super) fn format_end(job: &QueuedJob) -> String {
    match (&job.end_time, job.remaining_seconds) {
        _ if !job.state.holds_resources() => String::new(),
        (Some(time), _) => format!(" until {time}"),
        (None, Some(seconds)) => {
            format!(
                " for up to {} more",
                format_time_limit(seconds.div_ceil(60))
            )
        }
        (None, None) => String::new(),
    }
}

fn format_obstacle(obstacle: NodeObstacle, nodes: &[NodeId], analysis: &Analysis) -> String {
    match obstacle {
        NodeObstacle::TooSmall => "too small for the job, even when idle".to_owned(),
        NodeObstacle::Reserved => "in a reservation that the job is not in".to_owned(),
        NodeObstacle::Rejected(NodeRejectionReason::Unavailable) => {
            let name = analysis.cluster.node(nodes[0]).name;
            let mut snapshots = analysis.snapshot.nodes.iter();
            match snapshots.find(|node| node.name == name) {
                Some(node) if node.is_only_reserved() => format!(
                    "in a reservation that the input lacks ({name} is {})",
                    node.state
                ),
                Some(node) => format!("out of service ({name} is {})", node.state),
                None => "out of service".to_owned(),
            }
        }
        NodeObstacle::Rejected(reason) => format_rejection(reason, Capacity::Free),
    }
}

/// `nodes` is not empty.
pub(super) fn format_nodes(nodes: &[NodeId], cluster: &Cluster) -> String {
    let hostlist = cluster.format_hostlist(nodes.iter().copied());
    if hostlist.len() <= MAX_HOSTLIST_LENGTH {
        return hostlist;
    }
    crate::explain::decisions::format_nodes(nodes[0], nodes.len(), cluster)
}

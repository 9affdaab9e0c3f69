//! Sets the numbers of a job beside those of a node or of its partition.

use gresmap_base::format_count;
use gresmap_slurm::config::{MemorySpec, Partition, format_memory, format_time_limit};
use gresmap_slurm::job::{
    Decision, JobDemand, PendingReason, PolicyDecision, Resource, ResourceAmount,
};
use gresmap_slurm::request::SubmitError;
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::state::ClusterState;
use gresmap_slurm::{Cluster, Node, NodeId};
use itertools::Itertools;

/// Joins `items` as `a, b and c`.
pub fn join_with_and(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter().collect_vec();
    match items.pop() {
        Some(last) if items.is_empty() => last,
        Some(last) => format!("{} and {last}", items.join(", ")),
        None => String::new(),
    }
}

/// Formats `megabytes` in the largest unit that also divides every number of `amount`, so that the
/// numbers of one sentence can be compared.
fn format_comparable_memory(megabytes: u64, amount: &ResourceAmount) -> String {
    let numbers = [amount.needed, amount.free, amount.total];
    if megabytes == 0 || numbers.iter().all(|number| number.is_multiple_of(1024)) {
        format_memory(megabytes)
    } else {
        format!("{megabytes}M")
    }
}

/// Formats `count` units of the resource of `amount`: `8 CPUs`, `4G of memory` or `2 a100 GPUs`.
pub(super) fn format_amount(count: u64, amount: &ResourceAmount) -> String {
    let resource = &amount.resource;
    match resource {
        Resource::Cpus => format_count(count, "CPU"),
        Resource::Memory => format!("{} of memory", format_comparable_memory(count, amount)),
        Resource::Gres { gres_type, .. } if resource.is_gpu() => match gres_type {
            Some(gres_type) => format_count(count, &format!("{gres_type} GPU")),
            None => format_count(count, "GPU"),
        },
        Resource::Gres { .. } => format!("{count} {}", format_resource(resource)),
    }
}

pub(super) fn format_resource(resource: &Resource) -> String {
    match resource {
        Resource::Cpus => "CPUs".to_owned(),
        Resource::Memory => "memory".to_owned(),
        Resource::Gres { .. } if resource.is_gpu() => "GPUs".to_owned(),
        Resource::Gres {
            name,
            gres_type: None,
        } => format!("`{name}`"),
        Resource::Gres {
            name,
            gres_type: Some(gres_type),
        } => format!("`{name}:{gres_type}`"),
    }
}

/// Formats the free part of `amount`: `0 of 64 CPUs`.
pub(super) fn format_free_amount(amount: &ResourceAmount) -> String {
    let free = match amount.resource {
        Resource::Memory => format_comparable_memory(amount.free, amount),
        _ => amount.free.to_string(),
    };
    format!("{free} of {}", format_amount(amount.total, amount))
}

pub(super) fn format_needs<'a>(amounts: impl IntoIterator<Item = &'a ResourceAmount>) -> String {
    let amounts = amounts.into_iter();
    join_with_and(amounts.map(|amount| format_amount(amount.needed, amount)))
}

/// Says what `node` has too little of free. Returns `None` if it has enough of everything.
pub(super) fn format_free_shortage(
    node: Node,
    amounts: &[ResourceAmount],
    demand: &JobDemand,
) -> Option<String> {
    let short_amounts = amounts.iter().filter(|item| item.is_short()).collect_vec();
    if short_amounts.is_empty() {
        return None;
    }
    let mut gpu_amounts = amounts.iter().filter(|item| item.resource.is_gpu());
    let idle_gpus = match gpu_amounts.next() {
        Some(gpus) if !short_amounts.iter().any(|item| item.resource.is_gpu()) => {
            format!("{} but ", format_count(gpus.free, "idle GPU"))
        }
        _ => String::new(),
    };
    Some(format!(
        "{} has {idle_gpus}{} free; the job needs {}{}.",
        node.name,
        join_with_and(short_amounts.iter().copied().map(format_free_amount)),
        format_needs(short_amounts.iter().copied()),
        describe_idle_threads(node, &short_amounts, demand)
    ))
}

/// Says what `node` has too little of even when it is idle, if anything.
pub(super) fn format_size_shortage(
    node: Node,
    amounts: &[ResourceAmount],
    demand: &JobDemand,
) -> Option<String> {
    let small_amounts = (amounts.iter().filter(|item| item.is_too_small())).collect_vec();
    if small_amounts.is_empty() {
        return None;
    }
    Some(format!(
        "{} has {}; the job needs {}{}.",
        node.name,
        join_with_and(small_amounts.iter().map(|item| format_total(item, node))),
        format_needs(small_amounts.iter().copied()),
        describe_idle_threads(node, &small_amounts, demand)
    ))
}

/// Formats what jobs can be allocated, and the setting that withholds the rest.
fn format_total(amount: &ResourceAmount, node: Node) -> String {
    let total = format_amount(amount.total, amount);
    let definition = node.definition;
    match amount.resource {
        Resource::Cpus if !definition.reserved_cores.is_empty() => {
            let key = match definition.entry.get("CpuSpecList") {
                Some(_) => "CpuSpecList",
                None => "CoreSpecCount",
            };
            let cores = format_count(definition.reserved_cores.len(), "more core");
            format!("{total} for jobs (`{key}` reserves {cores})")
        }
        Resource::Memory if definition.reserved_memory_mb > 0 => {
            let reserved = format_comparable_memory(definition.reserved_memory_mb, amount);
            format!("{total} for jobs (`MemSpecLimit` reserves {reserved} more)")
        }
        _ => total,
    }
}

fn describe_idle_threads(
    node: Node,
    amounts: &[&ResourceAmount],
    demand: &JobDemand,
) -> &'static str {
    let has_cpus = amounts.iter().any(|item| item.resource == Resource::Cpus);
    if has_cpus && demand.leaves_threads_unused(node) {
        ", counting the threads that it leaves idle"
    } else {
        ""
    }
}

/// Says how the job of `outcome` exceeds the limits or the size of its partition.
pub(super) fn list_partition_excesses(
    outcome: &JobOutcome,
    state: &ClusterState,
    cluster: &Cluster,
) -> Vec<String> {
    use PendingReason::{MemoryLimit, NodeLimit, PartitionCpuCount, PartitionSize, TimeLimit};
    let has_unbounded_nodes =
        (outcome.decisions).contains(&Decision::Policy(PolicyDecision::NodeCountUnbounded));
    let Some(demand) = outcome.demand.as_ref().filter(|_| !has_unbounded_nodes) else {
        return Vec::new();
    };
    let partition = &cluster.slurm_conf.partitions[demand.partition_index];
    let excess = match &outcome.status {
        JobStatus::Pending(TimeLimit) | JobStatus::Rejected(SubmitError::InvalidTimeLimit) => {
            format_time_excess(demand, partition)
        }
        JobStatus::Pending(MemoryLimit) | JobStatus::Rejected(SubmitError::MemoryUnavailable) => {
            format_memory_excess(demand, partition)
        }
        JobStatus::Pending(PartitionSize | PartitionCpuCount { .. } | NodeLimit)
        | JobStatus::Rejected(
            SubmitError::InvalidNodeCount
            | SubmitError::TooManyCpus
            | SubmitError::PartitionConfigUnavailable,
        ) => format_node_excess(demand, partition)
            .or_else(|| format_cpu_excess(demand, partition))
            .or_else(|| format_time_excess(demand, partition)),
        JobStatus::Rejected(SubmitError::NodeConfigUnavailable(_))
            if outcome.unknown_names.is_empty() =>
        {
            return list_size_excesses(outcome, demand, state, cluster);
        }
        _ => None,
    };
    Vec::from_iter(excess.map(|text| format!("Partition `{}` {text}.", partition.name)))
}

fn format_time_excess(demand: &JobDemand, partition: &Partition) -> Option<String> {
    let minutes = demand.time_limit_minutes?;
    let max_minutes = partition.max_time_minutes.filter(|&max| minutes > max)?;
    Some(format!(
        "has `MaxTime={}`, and the job's time limit is {}",
        format_time_limit(max_minutes),
        format_time_limit(minutes)
    ))
}

fn format_memory_excess(demand: &JobDemand, partition: &Partition) -> Option<String> {
    let limit = match partition.defaults.max_memory? {
        MemorySpec::PerNode(megabytes) => format!("MaxMemPerNode={megabytes}"),
        MemorySpec::PerCpu(megabytes) => format!("MaxMemPerCPU={megabytes}"),
        MemorySpec::WholeNode => return None,
    };
    let requested = match demand.get_memory()? {
        MemorySpec::PerNode(megabytes) => format!("{megabytes}M per node"),
        MemorySpec::PerCpu(megabytes) => format!("{megabytes}M per CPU"),
        MemorySpec::WholeNode => "all of a node's memory".to_owned(),
    };
    Some(format!("has `{limit}`, and the job requests {requested}"))
}

fn format_node_excess(demand: &JobDemand, partition: &Partition) -> Option<String> {
    let greatest_count = demand.max_nodes.unwrap_or(demand.min_nodes);
    let (limit, requested_count) = match partition.max_nodes.map(u64::from) {
        Some(max) if demand.min_nodes > max => (format!("`MaxNodes={max}`"), demand.min_nodes),
        _ if demand.min_nodes > partition.node_indexes.len() as u64 => {
            let nodes = format_count(partition.node_indexes.len(), "node");
            (nodes, demand.min_nodes)
        }
        _ if demand.min_nodes < partition.min_nodes.into() => (
            format!("`MinNodes={}`", partition.min_nodes),
            demand.min_nodes,
        ),
        Some(max) if greatest_count > max => (format!("`MaxNodes={max}`"), greatest_count),
        _ => return None,
    };
    let nodes = format_count(requested_count, "node");
    Some(format!("has {limit}, and the job requests {nodes}"))
}

fn format_cpu_excess(demand: &JobDemand, partition: &Partition) -> Option<String> {
    let node_count = partition.node_indexes.len() as u64;
    let limit = match partition.max_cpus_per_node {
        _ if demand.cpu_count > partition.cpu_count => format_count(partition.cpu_count, "CPU"),
        Some(max) if demand.cpu_count > u64::from(max) * node_count => {
            let nodes = format_count(node_count, "node");
            format!("`MaxCPUsPerNode={max}` on {nodes}")
        }
        _ => return None,
    };
    Some(format!(
        "has {limit}, and the job needs {}",
        demand.cpu_count
    ))
}

/// Names each resource of which no node of the partition has enough, or else not all together.
fn list_size_excesses(
    outcome: &JobOutcome,
    demand: &JobDemand,
    state: &ClusterState,
    cluster: &Cluster,
) -> Vec<String> {
    let partition = &cluster.slurm_conf.partitions[demand.partition_index];
    let nodes = partition.node_indexes.iter().copied();
    let get_class = |node: &NodeId| cluster.class_indexes()[*node];
    let mut totals = demand.list_totals(&outcome.gres_requests);
    let mut largest_amounts: Vec<(Node, ResourceAmount)> = Vec::new();
    for (node_count, node_id) in nodes.dedup_by_with_count(|a, b| get_class(a) == get_class(b)) {
        let node = cluster.node(node_id);
        let amounts = demand.measure_node(&outcome.gres_requests, node, state.node_usage(node_id));
        for (sum, amount) in totals.iter_mut().zip(&amounts) {
            let added = amount.total.saturating_mul(node_count as u64);
            sum.total = sum.total.saturating_add(added);
        }
        for (index, amount) in amounts.into_iter().enumerate() {
            match largest_amounts.get_mut(index) {
                Some(largest) if amount.total > largest.1.total => *largest = (node, amount),
                Some(_) => {}
                None => largest_amounts.push((node, amount)),
            }
        }
    }
    let name = &partition.name;
    largest_amounts.retain(|(_, amount)| amount.is_too_small());
    if largest_amounts.is_empty() {
        totals.retain(ResourceAmount::is_too_small);
        let format_excess = |amount: &ResourceAmount| {
            let total = format_amount(amount.total, amount);
            format!(
                "Partition `{name}` has {total} in all, and the job needs {}.",
                amount.needed
            )
        };
        return totals.iter().map(format_excess).collect();
    }
    let format_excess = |(node, amount): &(Node, ResourceAmount)| {
        format!(
            "The job needs {} on one node{}, and no node of partition `{name}` has more than {}.",
            format_needs([amount]),
            describe_idle_threads(*node, &[amount], demand),
            format_total(amount, *node)
        )
    };
    largest_amounts.iter().map(format_excess).collect()
}

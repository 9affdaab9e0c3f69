//! The stranded GPUs by partition, and by node with their causes.

use std::collections::HashMap;

use gresmap_analysis::Analysis;
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::state::IsolatedNode;
use gresmap_slurm::{NodeClassId, NodeId, Scheduler};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cause::{Cause, find_cause_index};
use super::probe::{GpuProbe, Stranding};
use crate::timeline::{RunningJob, Timeline};

/// The GPUs of one partition's nodes that accept jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PartitionCount {
    pub partition_index: usize,
    pub idle_gpu_count: u64,
    /// Those that its own one-GPU jobs do not get. Another partition's may get some of them.
    pub stranded_gpu_count: u64,
}

/// A node that has stranded GPUs.
#[derive(Clone, Debug)]
pub struct NodeBreakdown<'a> {
    pub node: NodeId,
    pub stranding: &'a Stranding,
    pub cause: Cause<'a>,
    /// What a one-GPU job of the stranding's partition gets on the node while that is idle.
    pub default_allocation: Option<NodeAllocation>,
}

/// Lists the open partitions that have GPUs, in slurm.conf order.
pub fn count_by_partition(analysis: &Analysis, timeline: &Timeline) -> Vec<PartitionCount> {
    let cluster = &analysis.cluster;
    let survey = timeline.survey_stranded_gpus(analysis);
    let probe = GpuProbe::new(cluster);
    let mut counts: Vec<Option<PartitionCount>> = vec![None; cluster.slurm_conf.partitions.len()];
    for group in &survey.groups {
        let node = cluster.node(group.first_node);
        if node.definition.gres_count("gpu") == 0 {
            continue;
        }
        let usage = timeline.state().node_usage(group.first_node);
        let isolated = IsolatedNode::new(group.first_node, usage, cluster);
        for &partition_index in survey.partition_sets.get_partitions(group.first_node) {
            let count = counts[partition_index].get_or_insert_default();
            count.partition_index = partition_index;
            let idle_count = group.idle_gpu_count.saturating_mul(group.node_count);
            count.idle_gpu_count = count.idle_gpu_count.saturating_add(idle_count);
            if let Some(stranding) = probe.find_stranding(&isolated, &[partition_index]) {
                count.stranded_gpu_count += group.node_count * stranding.gpu_count;
            }
        }
    }
    counts.into_iter().flatten().collect()
}

/// Lists the nodes that have stranded GPUs, in node order.
pub fn list_stranded_nodes<'a>(
    analysis: &Analysis,
    timeline: &'a Timeline,
) -> Vec<NodeBreakdown<'a>> {
    let cluster = &analysis.cluster;
    let survey = timeline.survey_stranded_gpus(analysis);
    let probe = GpuProbe::new(cluster);
    let idle_scheduler = Scheduler::idle(cluster);
    let holdings_by_node = index_holdings(timeline);
    let mut idle_results: FxHashMap<(NodeClassId, usize, usize), _> = FxHashMap::default();
    let mut breakdowns = Vec::new();
    for node in cluster.slurm_conf.node_ids() {
        let Some(stranding) = survey.get_stranding(node) else {
            continue;
        };
        let class = cluster.class_indexes()[node];
        let set_index = survey.partition_sets.get_set_index(node);
        let key = (class, set_index, stranding.partition_index);
        let (idle_gpu_count, default_allocation) = idle_results.entry(key).or_insert_with(|| {
            let idle_node = IsolatedNode::new(node, idle_scheduler.node_usage(node), cluster);
            let partitions = survey.partition_sets.get_partitions(node);
            let idle_stranding = probe.find_stranding(&idle_node, partitions);
            (
                idle_stranding.map_or(0, |stranding| stranding.gpu_count),
                probe.predict_job(&idle_node, stranding.partition_index),
            )
        });
        let holdings = holdings_by_node.get(&node).map_or_default(Vec::as_slice);
        let allocations = holdings.iter().map(|holding| holding.allocation);
        let cause = match find_cause_index(stranding, *idle_gpu_count, allocations, cluster) {
            Some(index) => Cause::Job {
                job: holdings[index].job,
                allocation: holdings[index].allocation,
            },
            None => Cause::Defaults,
        };
        breakdowns.push(NodeBreakdown {
            node,
            stranding,
            cause,
            default_allocation: default_allocation.clone(),
        });
    }
    breakdowns
}

fn index_holdings(timeline: &Timeline) -> HashMap<NodeId, Vec<Holding<'_>>> {
    let holdings = timeline.iter_allocations();
    holdings
        .map(|(job, allocation)| Holding { job, allocation })
        .into_group_map_by(|holding| holding.allocation.node)
}

struct Holding<'a> {
    job: Option<&'a RunningJob>,
    allocation: &'a NodeAllocation,
}

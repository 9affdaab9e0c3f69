//! Keeps jobs out of the blocks and rings that `--exclusive=topo` reserves.

use std::borrow::Cow;

use crate::config::topology::{BlockLayout, NodeUnit, TopologyLayout};
use crate::job::Job;
use crate::state::NodeUsageTable;
use crate::{Cluster, NodeId};

/// `usage`, with every node marked that `job` may not use because it, or a job in the node's block,
/// is exclusive to its blocks.
pub(super) fn exclude_reserved_units<'a>(
    job: &Job,
    cluster: &Cluster,
    usage: &'a NodeUsageTable,
) -> Cow<'a, NodeUsageTable> {
    let slurm_conf = &cluster.slurm_conf;
    let mut excluded_nodes: Vec<NodeId> = Vec::new();
    for (topology_index, topology) in slurm_conf.topologies.iter().enumerate() {
        let units = list_reservable_units(&topology.layout);
        let uses_topology = |partition_index: usize| {
            let partition = slurm_conf.partitions.get(partition_index);
            partition.is_none_or(|partition| partition.topology_index == topology_index)
        };
        let needs_idle_units =
            job.sharing.is_topology_exclusive && uses_topology(job.partition.index);
        if units.is_empty() || !(needs_idle_units || usage.has_topology_exclusive_job()) {
            continue;
        }
        if needs_idle_units {
            // This includes the nodes that are in no block.
            let nodes = job.partition.node_indexes.iter().copied();
            excluded_nodes.extend(nodes.filter(|&node| !usage.node_usage(node).is_idle()));
        }
        for unit in units {
            let is_excluded = unit.node_indexes.iter().any(|&node| {
                let usage = usage.node_usage(node);
                (needs_idle_units && !usage.is_idle())
                    || usage
                        .list_topology_exclusive_partitions()
                        .any(uses_topology)
            });
            if is_excluded {
                excluded_nodes.extend_from_slice(&unit.node_indexes);
            }
        }
    }
    if excluded_nodes.is_empty() {
        return Cow::Borrowed(usage);
    }
    excluded_nodes.sort();
    excluded_nodes.dedup();
    Cow::Owned(usage.exclude_by_topology(cluster, &excluded_nodes))
}

/// Other topologies ignore `--exclusive=topo`.
fn list_reservable_units(layout: &TopologyLayout) -> &[NodeUnit] {
    match layout {
        TopologyLayout::Block(BlockLayout { blocks: units, .. }) | TopologyLayout::Ring(units) => {
            units
        }
        TopologyLayout::Flat | TopologyLayout::Tree(_) | TopologyLayout::Torus(_) => &[],
    }
}

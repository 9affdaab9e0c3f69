//! `--distribution=arbitrary`, with which `--nodelist` names the node of each task.

use std::borrow::Cow;

use itertools::Itertools;

use super::resolved::{ArbitraryHandling, Job, NodeTaskCount};
use crate::config::SlurmConf;
use crate::config::topology::TopologyLayout;
use crate::request::{BindingError, NodeRange, Program, SubmitError};
use crate::{NodeId, ReleaseFeatures, Request, hostlist};

/// Returns `request` with the task and node counts that an arbitrary distribution implies.
pub(super) fn apply_arbitrary_counts<'a>(
    request: &'a Request,
    features: &ReleaseFeatures,
) -> Result<Cow<'a, Request>, SubmitError> {
    if !request.distribution.is_arbitrary {
        return Ok(Cow::Borrowed(request));
    }
    if request.node_range.is_some() && features.allocates_for_arbitrary_tasks {
        return Err(BindingError::ArbitraryWithNodeCount.into());
    }
    let names = expand_names(request);
    if names.is_empty() {
        return Err(BindingError::ArbitraryWithoutNodeList.into());
    }
    let name_count = names.len() as u32;
    let node_count = names.iter().sorted().dedup().count() as u32;
    let mut request = request.clone();
    let implied_count = match request.program {
        Program::Srun => name_count,
        _ => derive_batch_task_count(&request, name_count, node_count, features),
    };
    request.task_count.get_or_insert(implied_count);
    // salloc and sbatch send no maximum, so the job can get nodes that the list lacks.
    if request.program == Program::Srun || !features.allocates_for_arbitrary_tasks {
        request.node_range.get_or_insert(NodeRange {
            min: node_count,
            max: node_count,
        });
    }
    Ok(Cow::Owned(request))
}

/// The task count of salloc and sbatch for a list of `name_count` names, of which `node_count` are
/// distinct. Quirk: sockets, cores and threads take precedence over the list.
fn derive_batch_task_count(
    request: &Request,
    name_count: u32,
    node_count: u32,
    features: &ReleaseFeatures,
) -> u32 {
    if request.tasks_per_node.is_none()
        && let Some(count) = request.derive_topology_task_count(node_count.into())
    {
        count.try_into().unwrap_or(u32::MAX)
    } else if features.allocates_for_arbitrary_tasks {
        name_count
    } else {
        node_count
    }
}

/// Returns the task counts by ascending node, or none unless they determine the allocation.
pub(super) fn count_arbitrary_tasks(
    request: &Request,
    slurm_conf: &SlurmConf,
    features: &ReleaseFeatures,
) -> Vec<NodeTaskCount> {
    if !request.distribution.is_arbitrary || !features.allocates_for_arbitrary_tasks {
        return Vec::new();
    }
    let mut nodes: Vec<NodeId> = expand_names(request)
        .iter()
        .filter_map(|name| slurm_conf.node_index(name))
        .collect();
    nodes.sort();
    nodes
        .chunk_by(PartialEq::eq)
        .map(|chunk| NodeTaskCount {
            node: chunk[0],
            task_count: chunk.len() as u64,
        })
        .collect()
}

fn expand_names(request: &Request) -> Vec<String> {
    hostlist::expand(request.nodelist.as_deref().unwrap_or_default()).unwrap_or_default()
}

impl Job<'_> {
    /// Rejects an arbitrary distribution whose list does not have one name for each task.
    pub fn check_arbitrary_task_count(&self) -> Result<(), SubmitError> {
        let counts = &self.arbitrary_task_counts;
        let name_count = counts.iter().map(|count| count.task_count).sum();
        if self.features.checks_arbitrary_task_count
            && !counts.is_empty()
            && self.task_count != Some(name_count)
        {
            return Err(SubmitError::InvalidTaskCount);
        }
        Ok(())
    }

    pub(super) fn resolve_arbitrary_handling(&self, slurm_conf: &SlurmConf) -> ArbitraryHandling {
        let topology = slurm_conf.get_topology(self.partition);
        let has_own_order = self.policy.prefers_least_loaded_nodes
            || self.partition.prefers_least_loaded_nodes
            || (self.policy.packs_serial_jobs_at_end && self.min_cpus == 1);
        let is_first_fit_enabled = (self.features.one_node_first_fit && !has_own_order)
            || topology.is_some_and(|topology| topology.enables_one_node_select);
        if is_first_fit_enabled && self.max_nodes == Some(1) {
            return ArbitraryHandling::Ignored;
        }
        let has_node_in_blocks = topology.is_some_and(|topology| match &topology.layout {
            TopologyLayout::Block(layout) => {
                layout.count_covered_nodes(&self.partition.node_indexes) > 0
            }
            _ => false,
        });
        if !(has_own_order || has_node_in_blocks || self.node_choice.spreads_job) {
            if self.selects_by_tree(slurm_conf) {
                ArbitraryHandling::Ignored
            } else {
                ArbitraryHandling::Applied
            }
        } else if self.features.restricts_arbitrary_strategies {
            ArbitraryHandling::Rejected
        } else {
            ArbitraryHandling::Ignored
        }
    }

    /// Whether topology/tree selects the job's nodes, unless another strategy takes precedence.
    pub fn selects_by_tree(&self, slurm_conf: &SlurmConf) -> bool {
        let is_exempt = self.node_choice.is_contiguous
            || (self.features.arbitrary_ignores_tree && !self.arbitrary_task_counts.is_empty());
        !is_exempt
            && (!self.policy.is_topology_optional || self.node_choice.switch_limit.is_some())
            && !slurm_conf.list_switches(self.partition).is_empty()
    }

    /// The tasks that an arbitrary distribution puts on `node`.
    pub fn find_arbitrary_task_count(&self, node: NodeId) -> Option<u64> {
        let counts = &self.arbitrary_task_counts;
        let index = counts
            .binary_search_by_key(&node, |count| count.node)
            .ok()?;
        Some(counts[index].task_count)
    }

    /// The CPUs that an arbitrary distribution needs on `node`.
    pub fn count_arbitrary_cpus(&self, node: NodeId) -> Option<u64> {
        if self.arbitrary_handling != ArbitraryHandling::Applied {
            return None;
        }
        let task_cpus = self.find_arbitrary_task_count(node)? * self.cpus_per_task;
        Some(
            task_cpus
                .max(self.min_cpus_per_node)
                .max(self.count_node_cpus_for_gpus()),
        )
    }
}

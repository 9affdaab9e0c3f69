//! A fast check that rejects most nodes of a busy cluster before their resources are examined.

use crate::config::{MemorySpec, SelectType};
use crate::job::{Job, NodeRejectionReason};
use crate::state::FreeResources;

/// The minimum that a job needs on any node.
#[derive(Debug)]
pub struct NodePrefilter {
    is_submit_test: bool,
    requires_idle_node: bool,
    /// `None` if the job needs all of a node's memory.
    min_memory_mb: Option<u64>,
    min_gpu_count: u64,
}

impl NodePrefilter {
    /// `is_submit_test` selects Slurm's test at submission, in which drained nodes count as up and
    /// memory is not checked at this stage.
    pub fn new(job: &Job, is_submit_test: bool) -> Self {
        let checks_memory = job.policy.tracks_memory && !is_submit_test;
        Self {
            is_submit_test,
            requires_idle_node: job.sharing.is_node_exclusive,
            min_memory_mb: if checks_memory {
                compute_min_memory_mb(job)
            } else {
                Some(0)
            },
            min_gpu_count: compute_min_gpu_count(job),
        }
    }

    /// The first requirement that a node with `free` resources fails, if any.
    #[inline]
    pub fn find_rejection_reason(&self, free: FreeResources) -> Option<NodeRejectionReason> {
        if !free.is_up && !self.is_submit_test {
            Some(NodeRejectionReason::Unavailable)
        } else if self.requires_idle_node && !free.is_idle {
            Some(NodeRejectionReason::NotIdle)
        } else if !free.has_free_cores {
            Some(NodeRejectionReason::Cpus)
        } else if !self.has_enough_memory(free) {
            Some(NodeRejectionReason::Memory)
        } else if u64::from(free.gpu_count) < self.min_gpu_count {
            Some(NodeRejectionReason::Gres)
        } else {
            None
        }
    }

    #[inline]
    fn has_enough_memory(&self, free: FreeResources) -> bool {
        match self.min_memory_mb {
            Some(min_memory_mb) => free.memory_mb >= min_memory_mb,
            None => free.is_all_memory_free,
        }
    }
}

fn compute_min_memory_mb(job: &Job) -> Option<u64> {
    match job.required_memory(false) {
        MemorySpec::PerNode(memory_mb) => Some(memory_mb),
        MemorySpec::PerCpu(memory_mb) => {
            Some(memory_mb * job.min_cpus_per_node.max(job.tasks_per_node.unwrap_or(0)))
        }
        MemorySpec::WholeNode => None,
    }
}

fn compute_min_gpu_count(job: &Job) -> u64 {
    // select/linear checks the sockets of the GPUs before their count.
    if job.policy.select_type == SelectType::Linear {
        return 0;
    }
    job.gres_requests
        .iter()
        .filter(|request| request.is_gpu())
        .map(|request| request.per_node.max(request.per_task).max(1))
        .max()
        .unwrap_or(0)
}

//! One node of a step, with the resources that the job has on it.

use gresmap_base::IdSet;
use gresmap_hardware::CpuShape;

use crate::cluster::{Cluster, Node};
use crate::job::{GresAllocation, NodeAllocation};
use crate::request::GresRequest;
use crate::{CoreIndex, GpuIndex};

pub(super) struct StepNode<'a> {
    pub node: Node<'a>,
    /// The job's allocation on this node.
    pub allocation: &'a NodeAllocation,
    /// The ranks of the tasks that run on this node, in ascending order.
    pub ranks: Vec<usize>,
}

/// Returns the number of tasks on all `nodes` of a step.
pub(super) fn count_step_tasks(nodes: &[StepNode]) -> u64 {
    nodes.iter().map(StepNode::task_count).sum()
}

impl<'a> StepNode<'a> {
    /// Returns the node of `allocation`, without tasks.
    pub fn new(allocation: &'a NodeAllocation, cluster: &'a Cluster) -> Self {
        Self {
            node: cluster.node(allocation.node),
            allocation,
            ranks: Vec::new(),
        }
    }

    pub fn task_count(&self) -> u64 {
        self.ranks.len() as u64
    }

    pub fn cpu_shape(&self) -> CpuShape {
        self.node.class.registration.shape
    }

    /// Returns the job's GRES on this node that have the name and type of `gres`.
    pub fn list_allocated_gres(&self, gres: &GresRequest) -> impl Iterator<Item = &GresAllocation> {
        self.allocation.gres.iter().filter(move |allocated| {
            self.node.class.registration.gres[allocated.gres_index].name == gres.name
                && gres.matches_type(allocated.gres_type.as_ref())
        })
    }

    pub fn count_allocated_gres(&self, gres: &GresRequest) -> u64 {
        self.list_allocated_gres(gres)
            .map(|allocated| {
                // A `no_consume` GRES satisfies a step even if the job got fewer devices.
                let gres = &self.node.class.registration.gres[allocated.gres_index];
                if gres.is_no_consume {
                    gres.total_count
                } else {
                    allocated.count
                }
            })
            .sum()
    }

    /// Whether this node has too little of `gres` for even one task.
    pub fn lacks_gres_for_task(&self, gres: &GresRequest) -> bool {
        self.count_allocated_gres(gres) < gres.per_node.max(gres.per_task).max(1)
    }

    /// Returns the cores that `gpu` has affinity to, or `None` if it is near every core.
    pub fn get_affinity_cores(&self, gpu: GpuIndex) -> Option<&IdSet<CoreIndex>> {
        self.node
            .class
            .registration
            .gpus()
            .get(gpu.0 as usize)?
            .cores
            .as_ref()
    }

    /// Whether `gpu` is near any of `cores`.
    pub fn is_gpu_near(&self, gpu: GpuIndex, cores: &IdSet<CoreIndex>) -> bool {
        self.get_affinity_cores(gpu)
            .is_none_or(|affinity| affinity.overlaps(cores))
    }
}

//! Measures how far the tasks of one node are from the goal.

use gresmap_base::IdSet;
use gresmap_slurm::{CoreIndex, GpuIndex};

use super::layout::{Distance, NodeLayout};

/// One task of a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rank {
    /// `None` unless it is certain to use exactly one GPU.
    pub gpu: Option<GpuIndex>,
    /// In Slurm's numbering. `None` if it is not bound.
    pub cpu_ids: Option<IdSet<u32>>,
}

/// What a binding lacks on one node. The fields are in order of severity, so the lesser of two
/// values is the better binding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shortfalls {
    /// A task has no single GPU, or a GPU has more tasks than the goal says.
    pub lacks_own_gpu: bool,
    /// Two tasks have a core in common.
    pub shares_cores: bool,
    /// Under `ConstrainDevices=yes`, tasks cannot open each other's GPUs.
    pub hides_peers: bool,
    /// The tasks' cores that are on another socket than their GPU.
    pub other_socket_core_count: usize,
    /// The tasks' cores that are on their GPU's socket, but in another NUMA node.
    pub same_socket_core_count: usize,
    /// The cores that tasks lack of their equal part.
    pub missing_core_count: usize,
    /// Other jobs on the node could change which cores the job gets.
    pub depends_on_other_jobs: bool,
}

impl Shortfalls {
    /// Measures all but the peers and the dependence on other jobs.
    pub(super) fn measure(
        ranks: &[Rank],
        tasks_per_gpu: u64,
        cores_per_task: usize,
        layout: &NodeLayout,
    ) -> Self {
        let mut shortfalls = Self::default();
        let mut task_counts = vec![0; layout.gpus.len()];
        let mut is_core_used = vec![false; layout.shape.core_count() as usize];
        for rank in ranks {
            let cores = rank.list_cores(layout);
            for core in cores.iter() {
                shortfalls.shares_cores |= is_core_used[core.0 as usize];
                is_core_used[core.0 as usize] = true;
            }
            shortfalls.missing_core_count += cores_per_task.saturating_sub(cores.len());
            let Some(gpu) = rank.gpu else {
                shortfalls.lacks_own_gpu = true;
                continue;
            };
            task_counts[gpu.0 as usize] += 1;
            shortfalls.lacks_own_gpu |= task_counts[gpu.0 as usize] > tasks_per_gpu;
            for core in cores.iter() {
                match layout.get_distance(gpu, core) {
                    Distance::Local => {}
                    Distance::SameSocket => shortfalls.same_socket_core_count += 1,
                    Distance::OtherSocket => shortfalls.other_socket_core_count += 1,
                }
            }
        }
        shortfalls
    }
}

impl Rank {
    /// A task that is not bound can run on every core.
    pub(super) fn list_cores(&self, layout: &NodeLayout) -> IdSet<CoreIndex> {
        match &self.cpu_ids {
            Some(cpu_ids) => layout.list_cores(cpu_ids),
            None => layout.usable_cores.clone(),
        }
    }
}

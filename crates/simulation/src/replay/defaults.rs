//! Gives a job the CPUs and memory of another configuration's defaults, if it left them to the
//! recorded one's.
//!
//! sacct does not record which options a job had. An amount is taken to be a default if the
//! allocator gives the same amount to the job without the option.

use gresmap_slurm::NodeId;
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::sacct::JobRecord;
use gresmap_slurm::scheduler::{GresAmount, NodeDemand};

use super::track::Track;

/// `sacct --units=G` rounds memory to a hundredth of a GiB.
const MEMORY_TOLERANCE_MB: u64 = 5;

/// A node and a partition of one track.
pub(super) struct Location<'t, 'a> {
    pub track: &'t mut Track<'a>,
    pub node: NodeId,
    pub partition_index: usize,
}

impl Location<'_, '_> {
    fn predict(&mut self, demand: &NodeDemand) -> Option<NodeAllocation> {
        (self.track).predict_on_idle_node(demand, self.node, self.partition_index)
    }
}

/// Whether the CPUs of `job` can come from a default. Without `--cpus-per-task` a job requests one
/// CPU for each task, and `DefCpuPerGPU` adds the rest when it starts.
pub(super) fn could_have_default_cpus(job: &JobRecord) -> bool {
    job.requested_cpu_count
        .is_none_or(|count| count <= job.shape.node_count || count < job.shape.cpu_count)
}

/// Returns `demand`, which a job has in `recorded`, as it would be in `after`.
pub(super) fn apply_new_defaults(
    demand: &NodeDemand,
    could_have_default_cpus: bool,
    mut recorded: Location,
    mut after: Location,
) -> NodeDemand {
    let mut options = demand.clone();
    if could_have_default_cpus && demand.gres.iter().any(GresAmount::is_gpu) {
        let without_cpus = NodeDemand {
            cpu_count: None,
            ..demand.clone()
        };
        let default_count = recorded.predict(&without_cpus).map(|item| item.cpu_count);
        if default_count == demand.cpu_count.map(u64::from) {
            options = without_cpus;
        }
    }
    let without_memory = NodeDemand {
        memory_mb: None,
        ..options.clone()
    };
    if let (Some(allocation), Some(memory_mb)) =
        (recorded.predict(&without_memory), demand.memory_mb)
        && allocation.memory_mb.abs_diff(memory_mb) <= MEMORY_TOLERANCE_MB
    {
        options = without_memory;
    }
    if options == *demand {
        return options;
    }

    let (Some(old), Some(new)) = (recorded.predict(&options), after.predict(&options)) else {
        return options;
    };
    let mut resized = demand.clone();
    if options.cpu_count.is_none() && new.cpu_count != old.cpu_count {
        resized.cpu_count = Some(new.cpu_count as u32);
    }
    if options.memory_mb.is_none() && new.memory_mb != old.memory_mb {
        resized.memory_mb = Some(new.memory_mb.max(1));
    }
    resized
}

//! A partition's `MaxCPUsPerSocket` and `MaxCPUsPerNode`.

use crate::Node;
use crate::job::Job;
use crate::state::NodeUsage;

/// Applies `MaxCPUsPerSocket` to `cores_per_socket`, and returns the CPUs that `MaxCPUsPerNode`
/// leaves: `u64::MAX` if it is not set, and `None` if the job cannot run within it.
pub fn apply_partition_limits(
    job: &Job,
    node: Node,
    usage: &NodeUsage,
    cores_per_socket: &mut [u64],
) -> Option<u64> {
    let cpus_per_core = u64::from(node.cpus_per_core());
    let used_cores = usage.partition_core_counts(job.partition.index);
    if let Some(max_cpus) = job.partition.max_cpus_per_socket.map(u64::from) {
        for (socket, core_count) in cores_per_socket.iter_mut().enumerate() {
            *core_count = match used_cores.get(socket) {
                Some(used_count) if used_count * cpus_per_core >= max_cpus => 0,
                _ => (max_cpus / cpus_per_core).min(*core_count),
            };
        }
    }

    let Some(max_cpus) = job.partition.max_cpus_per_node else {
        return Some(u64::MAX);
    };
    let used_cpus = used_cores.iter().sum::<u64>() * cpus_per_core;
    let remaining_cpus = u64::from(max_cpus).saturating_sub(used_cpus);
    let free_cpus = cores_per_socket.iter().sum::<u64>() * cpus_per_core;
    if remaining_cpus == 0 || (job.is_exclusive && remaining_cpus < free_cpus) {
        return None;
    }
    Some(remaining_cpus)
}

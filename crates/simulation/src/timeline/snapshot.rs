//! Converts the resource usage in `scontrol show` output into external allocations.

use std::sync::Arc;

use gresmap_base::IdSet;
use gresmap_slurm::job::JobOwner;
use gresmap_slurm::scontrol::{DrainedTres, GresUsage, JobSnapshot, NodeSnapshot, TresUnits};
use gresmap_slurm::state::{DrainAction, ExternalAllocation};
use gresmap_slurm::{Cluster, CoreIndex, NodeId, Scheduler};

/// Lists the resources that `job` holds on each node that slurm.conf defines.
pub(super) fn list_job_allocations(
    job: &JobSnapshot,
    cluster: &Cluster,
) -> Vec<ExternalAllocation> {
    let partitions = &cluster.slurm_conf.partitions;
    // An index past the last partition stands for an unknown partition.
    let partition_index = partitions
        .iter()
        .position(|partition| partition.has_name(&job.partition))
        .unwrap_or(partitions.len());
    let owner = Arc::new(JobOwner {
        user: job.user.clone().or(JobOwner::unknown().user),
        account: job.account.clone(),
        qos: job.qos.clone(),
        ..JobOwner::default()
    });
    let mut allocations = Vec::new();
    for resources in &job.nodes {
        for node in cluster.slurm_conf.resolve_hostlist(&resources.hostlist) {
            let shape = cluster.node(node).class.registration.shape;
            let socket_cores = resources
                .socket_cores
                .iter()
                .filter(|core| {
                    core.socket_index < shape.socket_count
                        && core.core_index < shape.cores_per_socket
                })
                .map(|core| {
                    CoreIndex(core.socket_index * shape.cores_per_socket + core.core_index)
                });
            let cores = resources
                .cpu_ids
                .iter()
                .map(|cpu_id| CoreIndex(cpu_id / shape.threads_per_core))
                .chain(socket_cores);
            allocations.push(ExternalAllocation {
                node_index: node,
                owner: Arc::clone(&owner),
                partition_index,
                sharing: Some(job.sharing.clone()),
                cores: cores.collect(),
                unlocated_cpu_count: 0,
                memory_mb: resources.memory_mb,
                gres: resources.gres.clone(),
            });
        }
    }
    allocations
}

/// Computes the usage in `snapshot` beyond what `scheduler` has allocated on `node` for the pasted
/// jobs. Returns `None` if those jobs account for all allocated CPUs and memory.
pub(super) fn compute_unattributed_usage(
    snapshot: &NodeSnapshot,
    node: NodeId,
    scheduler: &Scheduler,
    cluster: &Cluster,
) -> Option<ExternalAllocation> {
    let job_usage = scheduler.node_usage(node);
    let job_cpu_count = job_usage.allocated_cpu_count(cluster.node(node));
    let cpu_count = snapshot.allocated_cpu_count.saturating_sub(job_cpu_count);
    let memory_mb = snapshot
        .allocated_memory_mb
        .saturating_sub(job_usage.memory_mb());
    if cpu_count == 0 && memory_mb == 0 {
        return None;
    }
    // A count without device indexes cannot be distinguished from what the jobs already hold.
    let gres = snapshot
        .allocated_gres
        .iter()
        .filter(|usage| job_usage.is_idle() || has_gpu_indexes(usage))
        .cloned()
        .collect();
    Some(ExternalAllocation {
        node_index: node,
        owner: Arc::new(JobOwner::unknown()),
        partition_index: cluster.slurm_conf.partitions.len(),
        sharing: None,
        cores: IdSet::default(),
        unlocated_cpu_count: cpu_count,
        memory_mb,
        gres,
    })
}

/// Drains the resources of `drained`, unless slurm.conf does not define them.
pub(super) fn apply_drained_tres(
    drained: &DrainedTres,
    scheduler: &mut Scheduler,
    cluster: &Cluster,
) {
    let Some(node) = cluster.slurm_conf.node_index(&drained.node_name) else {
        return;
    };
    // Several outputs may show the same count.
    let action = match drained.selection.units {
        TresUnits::Count(_) => DrainAction::SetDrain,
        _ => DrainAction::Drain,
    };
    let current = scheduler.node_usage(node).drained();
    if let Ok(updated) = current.apply_action(cluster.node(node), action, &drained.selection) {
        scheduler.set_drained_resources(node, &updated);
    }
}

fn has_gpu_indexes(usage: &GresUsage) -> bool {
    usage.name == "gpu" && !usage.device_counts.is_empty()
}

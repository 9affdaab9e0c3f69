//! One check for each type of placement warning.

use gresmap_analysis::Analysis;
use gresmap_base::IdSet;
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::request::OptionName;
use gresmap_slurm::scheduler::JobOutcome;
use gresmap_slurm::state::ClusterState;
use gresmap_slurm::step::{Task, find_step_tasks};
use gresmap_slurm::{Cluster, CoreIndex, GpuIndex};
use itertools::Itertools;

use super::stranding::check_stranded_gpus;
use super::topology::NodeTopology;
use super::warning::{PlacementWarning, WarningKind};
use crate::timeline::Timeline;

/// The options that give each task its own GPUs.
const GPU_BINDING_OPTIONS: [OptionName; 4] = [
    OptionName::TresBind,
    OptionName::GpuBind,
    OptionName::GpusPerTask,
    OptionName::NtasksPerGpu,
];

/// Finds at most one warning of each kind, each for the first node that has the problem.
///
/// `outcome` was predicted for `state`. Lost GPUs depend on the timeline, and are left to
/// [`check_lost_gpu`].
pub fn find_placement_warnings(
    outcome: &JobOutcome,
    state: &ClusterState,
    analysis: &Analysis,
) -> Vec<PlacementWarning> {
    if !outcome.is_fully_modelled() {
        return Vec::new();
    }
    let cluster = &analysis.cluster;
    let allocations = outcome.grants();
    let results = [
        check_gpu_shortfall(outcome, cluster),
        iter_step_tasks(outcome).find_map(|tasks| check_hidden_peers(tasks, cluster)),
        iter_step_tasks(outcome).find_map(|tasks| check_variables(tasks, cluster)),
        check_socket_affinity(outcome, analysis),
        allocations
            .iter()
            .find_map(|allocation| check_nvlink(allocation, analysis)),
        check_stranded_gpus(allocations, state, cluster),
    ];
    results.into_iter().flatten().collect()
}

/// Checks whether `outcome` includes a GPU that `timeline` has lost.
pub fn check_lost_gpu(
    outcome: &JobOutcome,
    timeline: &Timeline,
    cluster: &Cluster,
) -> Option<PlacementWarning> {
    let lost = timeline
        .lost_gpus()
        .find(|lost| lost.is_allocated_in(outcome.grants(), cluster))?;
    Some(PlacementWarning::LostGpu {
        node: lost.node,
        gpu: lost.gpu,
    })
}

/// Checks whether the job runs with fewer GPUs than it requests.
pub fn check_gpu_shortfall(outcome: &JobOutcome, cluster: &Cluster) -> Option<PlacementWarning> {
    let allocations = outcome.grants();
    if allocations.is_empty() {
        return None;
    }
    let requested_count = count_requested_gpus(outcome);
    let allocated_count = allocations
        .iter()
        .map(|allocation| count_whole_gpus(allocation, cluster))
        .sum();
    if allocated_count >= requested_count {
        return None;
    }
    Some(PlacementWarning::ShortOfGpus {
        allocated_count,
        requested_count,
    })
}

/// Counts the GPUs that a running job requests on all of its nodes.
pub(crate) fn count_requested_gpus(outcome: &JobOutcome) -> u64 {
    let node_count = outcome.grants().len() as u64;
    outcome
        .gres_requests
        .iter()
        .filter(|request| request.is_gpu())
        .map(|request| {
            request
                .per_job
                .max(request.per_node.saturating_mul(node_count))
        })
        .fold(0, u64::saturating_add)
}

/// Returns the line of the job's script that hides its tasks' GPUs, if `warning` is about those.
pub fn find_warning_line(
    warning: &PlacementWarning,
    outcome: &JobOutcome,
    cluster: &Cluster,
) -> Option<usize> {
    if warning.kind() != WarningKind::HiddenPeers {
        return None;
    }
    let script = &outcome.script;
    script
        .find_directive_line(&GPU_BINDING_OPTIONS)
        .or_else(|| {
            script.workloads.iter().find_map(|workload| {
                let tasks = find_step_tasks(&outcome.steps, workload.step_index?)?;
                check_hidden_peers(tasks, cluster).and(workload.line)
            })
        })
}

/// Counts the `gpu` GRES in `allocation`, including GPUs that have no device file.
pub(crate) fn count_whole_gpus(allocation: &NodeAllocation, cluster: &Cluster) -> u64 {
    let node_gres = &cluster.node(allocation.node).class.registration.gres;
    let mut gpu_count = 0;
    for allocated in &allocation.gres {
        let gres = &node_gres[allocated.gres_index];
        if gres.name != "gpu" {
            continue;
        }
        gpu_count += if gres.devices.is_empty() {
            allocated.count
        } else {
            allocated.devices.len() as u64
        };
    }
    gpu_count
}

/// Iterates over the task list of each step that starts.
fn iter_step_tasks(outcome: &JobOutcome) -> impl Iterator<Item = &[Task]> {
    outcome
        .steps
        .iter()
        .filter_map(|step| step.tasks.as_deref().ok())
}

pub(crate) fn check_hidden_peers(tasks: &[Task], cluster: &Cluster) -> Option<PlacementWarning> {
    let constrains_devices = cluster.slurm_conf.policy.constrains_devices;
    if constrains_devices == Some(false) {
        return None;
    }
    let (first_rank, second_rank) = (0..tasks.len())
        .sorted_by_key(|&rank| tasks[rank].node_index)
        .tuple_windows()
        .find(|&(first, second)| are_tasks_isolated(&tasks[first], &tasks[second]))?;
    Some(PlacementWarning::HiddenPeers {
        node: tasks[first_rank].node_index,
        first_rank,
        second_rank,
        is_constraint_known: constrains_devices.is_some(),
    })
}

fn check_variables(tasks: &[Task], cluster: &Cluster) -> Option<PlacementWarning> {
    let constrains_devices = cluster.slurm_conf.policy.constrains_devices;
    let rank = tasks.iter().position(|task| {
        let devices = if constrains_devices == Some(false) {
            &task.unconstrained_devices
        } else {
            &task.constrained_devices
        };
        let registration = &cluster.node(task.node_index).class.registration;
        devices.has_wrong_list
            && !devices.gpus.is_empty()
            && !devices.list_variables(registration).is_empty()
    })?;
    Some(PlacementWarning::WrongVariable {
        node: tasks[rank].node_index,
        rank,
        is_constraint_known: constrains_devices.is_some(),
    })
}

/// Whether `ConstrainDevices=yes` confines two tasks on one node to different GPUs.
fn are_tasks_isolated(first: &Task, second: &Task) -> bool {
    first.node_index == second.node_index
        && first.constrained_devices.accessible_gpus != second.constrained_devices.accessible_gpus
}

/// Checks the job's cores on each node first, then the binding of each task.
fn check_socket_affinity(outcome: &JobOutcome, analysis: &Analysis) -> Option<PlacementWarning> {
    for allocation in outcome.grants() {
        if let Some(warning) = check_allocation_affinity(allocation, analysis) {
            return Some(warning);
        }
    }
    iter_step_tasks(outcome)
        .flat_map(|tasks| tasks.iter().enumerate())
        .find_map(|(rank, task)| check_task_affinity(rank, task, analysis))
}

fn check_allocation_affinity(
    allocation: &NodeAllocation,
    analysis: &Analysis,
) -> Option<PlacementWarning> {
    let topology = NodeTopology::new(allocation.node, analysis);
    let remote_gpus: IdSet<GpuIndex> = allocation
        .gpu_indexes(&analysis.cluster)
        .iter()
        .filter(|&gpu| topology.is_remote_gpu(gpu, &allocation.cores))
        .collect();
    if remote_gpus.is_empty() {
        return None;
    }
    Some(PlacementWarning::FarGpus {
        node: allocation.node,
        gpus: remote_gpus,
    })
}

fn check_task_affinity(rank: usize, task: &Task, analysis: &Analysis) -> Option<PlacementWarning> {
    let cluster = &analysis.cluster;
    let cpu_ids = task.cpu_ids.as_ref()?;
    let gpus = &task.visible_devices(cluster).gpus;
    if gpus.is_empty() {
        return None;
    }
    let node = task.node_index;
    let threads_per_core = cluster.node(node).class.registration.shape.threads_per_core;
    let cores = cpu_ids
        .iter()
        .map(|cpu_id| CoreIndex(cpu_id / threads_per_core))
        .collect();
    let topology = NodeTopology::new(node, analysis);
    if !gpus.iter().all(|gpu| topology.is_remote_gpu(gpu, &cores)) {
        return None;
    }
    Some(PlacementWarning::FarTask {
        node,
        rank,
        gpus: gpus.clone(),
    })
}

/// A better choice exists only on a node with more GPUs than the job holds, and with direct links.
fn check_nvlink(allocation: &NodeAllocation, analysis: &Analysis) -> Option<PlacementWarning> {
    let topology = NodeTopology::new(allocation.node, analysis);
    let gpus = allocation.gpu_indexes(&analysis.cluster);
    if gpus.len() >= topology.gpu_count() {
        return None;
    }
    let (first_gpu, second_gpu) = gpus
        .iter()
        .flat_map(|first| gpus.iter().map(move |second| (first, second)))
        .find(|&(first, second)| {
            first < second && topology.has_link(first, second) == Some(false)
        })?;
    if !topology.has_direct_links() {
        return None;
    }
    Some(PlacementWarning::NoNvlink {
        node: allocation.node,
        first_gpu,
        second_gpu,
    })
}

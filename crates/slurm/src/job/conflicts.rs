//! Options that exclude each other.

use crate::config::SchedulingPolicy;
use crate::request::{BindingError, OptionName, Program, SubmitError};
use crate::{ReleaseFeatures, Request};

/// Rejects a request that has mutually exclusive options.
pub(crate) fn check_option_conflicts(
    request: &Request,
    policy: &SchedulingPolicy,
    features: &ReleaseFeatures,
) -> Result<(), SubmitError> {
    if features.rejects_gres_with_gpus_per_node
        && request.gpus_per_node.is_some()
        && has_gpu_in_gres_option(request)
    {
        return Err(SubmitError::GresWithGpusPerNode);
    }
    let has_boards = request
        .cpu_bind
        .as_ref()
        .is_some_and(|binding| binding.has_boards);
    if has_boards && !features.accepts_board_binding {
        return Err(BindingError::UnknownItem("boards".to_owned()).into());
    }
    if has_empty_planes(request) {
        return Err(BindingError::TooFewTasksForPlanes.into());
    }
    if request.cpus_per_task.is_some() && request.cpus_per_gpu.is_some() {
        return Err(SubmitError::CpusPerTaskWithCpusPerGpu {
            is_tres: features.cpus_per_task_is_a_tres,
        });
    }
    if request.is_whole && (request.is_exact || request.sharing.implies_exact(policy, features)) {
        return Err(SubmitError::WholeWithExact);
    }
    if request.tasks_per_gpu.is_some()
        && let Some(option) = find_tasks_per_gpu_conflict(request)
    {
        return Err(SubmitError::ConflictWithTasksPerGpu(option));
    }
    Ok(())
}

/// Whether salloc or sbatch finds that a plane distribution leaves a node without tasks. Quirk:
/// only `--ntasks` counts, whatever `--ntasks-per-node` says.
fn has_empty_planes(request: &Request) -> bool {
    let (Some(plane_size), Some(nodes)) = (request.distribution.plane_size, request.node_range)
    else {
        return false;
    };
    let task_count = u64::from(request.task_count.unwrap_or(1));
    request.program != Program::Srun
        && u64::from(nodes.min - 1) * u64::from(plane_size) >= task_count
}

fn has_gpu_in_gres_option(request: &Request) -> bool {
    request
        .gres
        .iter()
        .flat_map(|list| list.split(','))
        .any(|item| item.split(':').next() == Some("gpu"))
}

/// The first option of `request` that excludes `--ntasks-per-gpu`.
fn find_tasks_per_gpu_conflict(request: &Request) -> Option<OptionName> {
    if request.tres_per_task.is_some() {
        Some(OptionName::TresPerTask)
    } else if request.gpus_per_task.is_some() {
        Some(OptionName::GpusPerTask)
    } else if request.gpus_per_socket.is_some() {
        Some(OptionName::GpusPerSocket)
    } else if request.tasks_per_node.is_some() {
        Some(OptionName::NtasksPerNode)
    } else {
        None
    }
}

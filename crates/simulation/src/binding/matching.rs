//! Matches the tasks of one node with cores or with GPUs, by distance.

use gresmap_base::IdSet;
use gresmap_slurm::{CoreIndex, GpuIndex};
use itertools::Itertools;

use super::layout::{Distance, NodeLayout};

/// Gives each task `core_count` of `cores`, or fewer if they run out. `task_gpus` has the GPU of
/// each task. All tasks take local cores before any takes another.
pub(super) fn assign_cores(
    task_gpus: &[GpuIndex],
    cores: &IdSet<CoreIndex>,
    core_count: usize,
    layout: &NodeLayout,
) -> Vec<IdSet<CoreIndex>> {
    // One GPU's local cores can be a subset of another's, so the smaller set is served first.
    let local_core_count = |task_index: &usize| {
        let local_cores = &layout.get_gpu(task_gpus[*task_index]).local_cores;
        local_cores.as_ref().map_or(usize::MAX, IdSet::len)
    };
    let task_order = (0..task_gpus.len()).sorted_by_key(local_core_count);
    let mut free_cores: Vec<CoreIndex> = cores.iter().collect();
    let mut task_cores = vec![Vec::new(); task_gpus.len()];
    for distance in [Distance::Local, Distance::SameSocket, Distance::OtherSocket] {
        for task_index in task_order.clone() {
            let taken_cores = &mut task_cores[task_index];
            free_cores.retain(|&core| {
                let is_taken = taken_cores.len() < core_count
                    && layout.get_distance(task_gpus[task_index], core) == distance;
                if is_taken {
                    taken_cores.push(core);
                }
                !is_taken
            });
        }
    }
    task_cores.into_iter().map(IdSet::from_iter).collect()
}

/// Whether each task has `core_count` cores, all local to its GPU.
pub(super) fn are_cores_local(
    task_gpus: &[GpuIndex],
    task_cores: &[IdSet<CoreIndex>],
    core_count: usize,
    layout: &NodeLayout,
) -> bool {
    std::iter::zip(task_gpus, task_cores).all(|(&gpu, cores)| {
        let is_local = |core| layout.get_distance(gpu, core) == Distance::Local;
        cores.len() == core_count && cores.iter().all(is_local)
    })
}

/// Gives each task one of `gpus`, and each GPU to at most `tasks_per_gpu` tasks. The pairs with
/// the fewest distant cores are made first. Returns `None` if there are too few GPUs.
pub(super) fn assign_gpus(
    task_cores: &[IdSet<CoreIndex>],
    gpus: &IdSet<GpuIndex>,
    tasks_per_gpu: u64,
    layout: &NodeLayout,
) -> Option<Vec<GpuIndex>> {
    let mut pairs = Vec::new();
    for (task_index, cores) in task_cores.iter().enumerate() {
        for gpu in gpus.iter() {
            let distances = cores.iter().map(|core| layout.get_distance(gpu, core));
            let cost: usize = distances.map(|distance| distance as usize).sum();
            pairs.push((cost, task_index, gpu));
        }
    }
    pairs.sort_unstable();
    let mut task_counts = vec![0; layout.gpus.len()];
    let mut task_gpus = vec![None; task_cores.len()];
    for (_, task_index, gpu) in pairs {
        let task_count = &mut task_counts[gpu.0 as usize];
        if task_gpus[task_index].is_none() && *task_count < tasks_per_gpu {
            task_gpus[task_index] = Some(gpu);
            *task_count += 1;
        }
    }
    task_gpus.into_iter().collect()
}

/// Returns the GPU of each task, if consecutive tasks share one of `gpus`.
pub(super) fn repeat_gpus(
    gpus: impl IntoIterator<Item = GpuIndex>,
    tasks_per_gpu: u64,
) -> Vec<GpuIndex> {
    let repeat = |gpu| std::iter::repeat_n(gpu, tasks_per_gpu as usize);
    gpus.into_iter().flat_map(repeat).collect()
}

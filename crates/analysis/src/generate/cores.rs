//! Selects values of `Cores=` that a release accepts.

use gresmap_base::IdSet;
use gresmap_hardware::CpuShape;
use gresmap_slurm::registration::{find_mismatched_socket, map_cores_to_sockets};
use gresmap_slurm::{CoreIndex, Release};

/// The smallest superset of `cores` that `release` accepts as `Cores=`.
pub fn expand_to_sockets(
    cores: impl Iterator<Item = u32>,
    shape: CpuShape,
    release: Release,
) -> IdSet<CoreIndex> {
    let socket_cores = fill_sockets(cores, shape);
    if is_accepted(&socket_cores, shape, release) {
        return socket_cores;
    }
    IdSet::from_range(0..shape.core_count())
}

/// All cores of the sockets that contain any of `cores`.
pub(super) fn fill_sockets(cores: impl Iterator<Item = u32>, shape: CpuShape) -> IdSet<CoreIndex> {
    let sockets: IdSet<u32> = cores.map(|core| core / shape.cores_per_socket).collect();
    (0..shape.core_count())
        .filter(|core| sockets.contains(core / shape.cores_per_socket))
        .map(CoreIndex)
        .collect()
}

/// Whether slurmctld of `release` accepts `cores` on a node of `shape`.
pub(super) fn is_accepted(cores: &IdSet<CoreIndex>, shape: CpuShape, release: Release) -> bool {
    let rule = release.features().core_affinity_rule;
    cores.last().is_none_or(|last| last.0 < shape.core_count())
        && find_mismatched_socket(cores, shape, rule).is_none()
}

/// One socket of `local_cores`, for the GPU at `gpu_index` of the `gpu_count` that share those
/// cores. The GPUs are spread evenly over the sockets.
pub(super) fn select_socket(
    local_cores: &IdSet<CoreIndex>,
    shape: CpuShape,
    gpu_index: usize,
    gpu_count: usize,
) -> IdSet<CoreIndex> {
    let sockets = map_cores_to_sockets(std::iter::once(local_cores), shape);
    let socket = sockets.iter().nth(gpu_index * sockets.len() / gpu_count);
    let first_core = socket.map(|socket| socket * shape.cores_per_socket);
    fill_sockets(first_core.into_iter(), shape)
}

//! Planned machines have no device files, so AutoDetect must be able to register them.

use gresmap_slurm::Release;
use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::registration::{SocketUnit, compute_detected_shape};
use gresmap_slurm::schema::KeyTable;

use super::options::GeneratorOptions;
use super::plan::list_other_nodes;
use super::target::GenerationTarget;

/// Whether the target is planned, and AutoDetect would give one of its GPUs only part of a socket.
/// Slurm then needs NUMA nodes as sockets.
pub(super) fn needs_numa_sockets(
    target: &GenerationTarget,
    slurm_conf: &SlurmConf,
    release: Release,
    options: &GeneratorOptions,
) -> bool {
    let Some(numbering) = target.core_numbering else {
        return false;
    };
    if !target.is_planned()
        || options.socket_unit.is_some()
        || !SocketUnit::NumaNode.is_supported(release.features())
    {
        return false;
    }
    let shape = compute_detected_shape(numbering, slurm_conf, target.definition);
    let gpus = target.machine.gpus.iter();
    gpus.filter_map(|gpu| numbering.gpu_affinity(gpu))
        .any(|affinity| affinity.core_indexes.len() < shape.cores_per_socket as usize)
}

/// Returns `options` with NUMA nodes as the whole cluster's sockets, if a planned target needs
/// them. Where other nodes exist and a node line can have its own parameter, that is used instead.
pub(super) fn select_cluster_sockets(
    targets: &[GenerationTarget],
    slurm_conf: &SlurmConf,
    release: Release,
    mut options: GeneratorOptions,
) -> GeneratorOptions {
    let needs_parameter = |target| needs_numa_sockets(target, slurm_conf, release, &options);
    if !targets.iter().any(needs_parameter) {
        return options;
    }
    let has_other_nodes = !targets.iter().all(needs_parameter)
        || !list_other_nodes(slurm_conf, targets.iter()).is_empty();
    let has_node_parameters = KeyTable::Node
        .find_spec("Parameters")
        .is_some_and(|spec| spec.releases.contains(release));
    if !has_other_nodes || !has_node_parameters {
        options.socket_unit = Some(SocketUnit::NumaNode);
    }
    options
}

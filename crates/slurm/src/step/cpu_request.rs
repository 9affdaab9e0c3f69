//! The CPU binding of a step, from its options or else from the cluster's defaults.

use crate::cluster::Cluster;
use crate::config::{BindingUnit, DefaultBinding};
use crate::job::{Job, NodeAllocation};
use crate::release::ReleaseFeatures;
use crate::request::{CpuBind, ExplicitMode, Hint, Request};

/// Returns `--cpu-bind`, with the unit that other options imply if it has none. `request` has the
/// effects of its hint.
pub(super) fn resolve_cpu_bind(request: &Request, features: &ReleaseFeatures) -> CpuBind {
    let mut binding = request.cpu_bind.clone().unwrap_or_default();
    binding.unit = binding
        .unit
        .or(find_implied_unit(request, &binding, features));
    binding.uses_one_thread |= request.hint == Some(Hint::NoMultithread);
    if binding.has_rank && features.binds_cpus_by_rank {
        binding.mode.get_or_insert(ExplicitMode::CpuByRank);
    }
    binding
}

fn find_implied_unit(
    request: &Request,
    binding: &CpuBind,
    features: &ReleaseFeatures,
) -> Option<BindingUnit> {
    match request.hint {
        Some(Hint::ComputeBound | Hint::MemoryBound) => return Some(BindingUnit::Cores),
        Some(Hint::Multithread | Hint::NoMultithread) => return Some(BindingUnit::Threads),
        None => {}
    }
    if request.threads_per_core.is_some() && !binding.is_effective(features) && !binding.has_rank {
        return Some(BindingUnit::Threads);
    }
    request.node_info_unit.or(match request.tasks_per_core {
        Some(1) => Some(BindingUnit::Cores),
        Some(_) => Some(BindingUnit::Threads),
        None => request.tasks_per_socket.and(Some(BindingUnit::Sockets)),
    })
}

/// Returns `binding`, or the default of the job if `binding` requests nothing.
pub(super) fn apply_default_binding(
    binding: &CpuBind,
    job: &Job,
    allocations: &[NodeAllocation],
    cluster: &Cluster,
) -> CpuBind {
    let mut binding = binding.clone();
    if binding.is_effective(job.features) {
        return binding;
    }
    match find_default_binding(job, allocations, cluster) {
        DefaultBinding::Automatic => {}
        DefaultBinding::Unit(unit) => binding.unit = Some(unit),
        DefaultBinding::Unbound => binding.mode = Some(ExplicitMode::Unbound),
    }
    binding
}

/// The `CpuBind` of the job's nodes, if those that have one agree. Otherwise that of its partition,
/// or else `TaskPluginParam`.
fn find_default_binding(
    job: &Job,
    allocations: &[NodeAllocation],
    cluster: &Cluster,
) -> DefaultBinding {
    let mut node_bindings = allocations
        .iter()
        .filter_map(|allocation| cluster.node(allocation.node).definition.default_binding);
    if let Some(binding) = node_bindings.next()
        && node_bindings.all(|other| other == binding)
    {
        return binding;
    }
    job.partition
        .default_binding
        .unwrap_or(job.policy.binding.default_binding)
}

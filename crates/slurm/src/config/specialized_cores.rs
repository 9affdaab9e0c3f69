//! The cores that `CpuSpecList` and `CoreSpecCount` reserve for the system.

use gresmap_base::IdSet;
use gresmap_hardware::CpuShape;

use crate::CoreIndex;
use crate::syntax::Entry;

/// Returns the specialized cores of a node line with `shape` and `cpu_count` CPUs.
pub(super) fn parse_specialized_cores(
    entry: &Entry,
    shape: CpuShape,
    cpu_count: u32,
    specializes_first_cores: bool,
) -> IdSet<CoreIndex> {
    if let Some(pair) = entry.get("CpuSpecList")
        && let Some(cpus) = IdSet::<u32>::parse(&pair.value)
        && cpus.last().is_some_and(|last| last < cpu_count)
    {
        let cpus_per_core = (cpu_count / shape.core_count()).max(1);
        return cpus
            .iter()
            .map(|cpu| CoreIndex(cpu / cpus_per_core))
            .collect();
    }
    let core_count = match entry.parse_u32("CoreSpecCount") {
        Some(count) if count < shape.core_count() => count,
        Some(_) => 1,
        None => 0,
    };
    iter_specialization_order(shape, specializes_first_cores)
        .take(core_count as usize)
        .collect()
}

/// Iterates over all cores in the order in which Slurm specializes them: the last core of each
/// socket from the last socket down, then the cores before those. `specializes_first_cores`
/// reverses the order.
pub(crate) fn iter_specialization_order(
    shape: CpuShape,
    specializes_first_cores: bool,
) -> impl Iterator<Item = CoreIndex> {
    (0..shape.core_count()).map(move |index| {
        let core = index % shape.socket_count * shape.cores_per_socket + index / shape.socket_count;
        CoreIndex(if specializes_first_cores {
            core
        } else {
            shape.core_count() - 1 - core
        })
    })
}

//! Lists the cores of a machine in hwloc's logical order.

use gresmap_base::IdSet;
use rustc_hash::FxHashMap;

use super::affinity::GpuAffinity;
use super::os_cpus::{OsCpuNumbering, is_within_shape};
use crate::conflict::MergeConflict;
use crate::cpus::{Core, CpuInfo, CpuRow, CpuShape, OsCpu};
use crate::gpu::Gpu;
use crate::machine::Machine;

/// The cores of a machine, and the ones that are local to each of its GPUs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CoreNumbering {
    pub shape: CpuShape,
    /// Ordered by socket, and within a socket by NUMA node and cache.
    pub cores: Vec<Core>,
    /// The number of NUMA nodes that have CPUs, if the node of every CPU is known.
    pub numa_node_count: Option<u32>,
    pub l3_cache_count: Option<u32>,
    /// False if another numbering of the OS CPU ids fits the input equally well.
    pub has_unambiguous_os_ids: bool,
    /// One entry for each distinct printed affinity.
    affinities: Vec<AffinityEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct AffinityEntry {
    /// The first GPU that has this printed affinity.
    gpu: Gpu,
    affinity: Option<GpuAffinity>,
}

/// Why the cores cannot be numbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoreNumberingError {
    /// Nothing gives the counts of sockets, cores and threads.
    MissingShape,
    /// The CPU lists fit no known numbering of that many CPUs.
    Inconsistent,
    /// Two numberings fit, and they put a GPU on different sockets.
    Ambiguous,
}

impl CoreNumbering {
    /// Numbers the cores of `machine`. `fallback_shape` is used if its output gives no shape.
    pub fn from_machine(
        machine: &Machine,
        fallback_shape: Option<CpuShape>,
    ) -> Result<Self, CoreNumberingError> {
        let mut numbering = Self::number_cores(machine, fallback_shape)?;
        for gpu in &machine.gpus {
            if numbering.find_affinity_entry(gpu).is_some() {
                continue;
            }
            let affinity = if numbering.numa_node_count.is_some() {
                GpuAffinity::from_numa_nodes(gpu, &numbering.cores)
            } else {
                GpuAffinity::from_cpu_list(gpu, &numbering.cores, numbering.shape)
            };
            numbering.affinities.push(AffinityEntry {
                gpu: gpu.clone(),
                affinity,
            });
        }
        Ok(numbering)
    }

    /// Returns the affinity of `gpu`, a GPU of the numbered machine, if the input gives one.
    pub fn gpu_affinity(&self, gpu: &Gpu) -> Option<&GpuAffinity> {
        self.find_affinity_entry(gpu)?.affinity.as_ref()
    }

    fn find_affinity_entry(&self, gpu: &Gpu) -> Option<&AffinityEntry> {
        self.affinities.iter().find(|entry| {
            entry.gpu.numa_affinity == gpu.numa_affinity
                && entry.gpu.cpu_affinity == gpu.cpu_affinity
        })
    }

    fn number_cores(
        machine: &Machine,
        fallback_shape: Option<CpuShape>,
    ) -> Result<Self, CoreNumberingError> {
        let has_cpu_conflict = machine
            .merge_conflicts
            .iter()
            .any(|conflict| matches!(conflict, MergeConflict::CpuCount | MergeConflict::NumaCpus));
        if has_cpu_conflict {
            return Err(CoreNumberingError::Inconsistent);
        }
        let cpu_info = &machine.cpu_info;
        let gpu_cpu_lists: Vec<&IdSet<OsCpu>> = machine
            .gpus
            .iter()
            .filter_map(|gpu| gpu.cpu_affinity.as_ref())
            .collect();
        if has_complete_table(cpu_info, &gpu_cpu_lists) {
            return Self::from_rows(cpu_info.rows.clone(), cpu_info.l3_count);
        }
        match cpu_info.shape.or(fallback_shape) {
            Some(shape) => Self::from_shape(shape, cpu_info, &gpu_cpu_lists),
            None if cpu_info.rows.is_empty() => Err(CoreNumberingError::MissingShape),
            None => Err(CoreNumberingError::Inconsistent),
        }
    }

    /// Infers the CPU table from the NUMA nodes' CPU lists, or else from the GPUs'.
    fn from_shape(
        shape: CpuShape,
        cpu_info: &CpuInfo,
        gpu_cpu_lists: &[&IdSet<OsCpu>],
    ) -> Result<Self, CoreNumberingError> {
        let all_cpus: IdSet<OsCpu> = IdSet::from_range(0..shape.cpu_count());
        if let Some(online_cpus) = &cpu_info.online_cpus
            && *online_cpus != all_cpus
        {
            return Err(CoreNumberingError::Inconsistent);
        }
        if !gpu_cpu_lists
            .iter()
            .all(|cpus| is_within_shape(cpus, shape))
        {
            return Err(CoreNumberingError::Inconsistent);
        }

        let numa_cpu_lists: Vec<_> = cpu_info.numa_cpus.iter().map(|(_, cpus)| cpus).collect();
        let cpu_lists = if numa_cpu_lists.is_empty() {
            gpu_cpu_lists
        } else {
            &numa_cpu_lists
        };
        let candidates = OsCpuNumbering::find_candidates(shape, cpu_lists);
        let Some((best, alternatives)) = candidates.split_first() else {
            return Err(CoreNumberingError::Inconsistent);
        };
        let is_ambiguous = itertools::iproduct!(alternatives, cpu_lists)
            .any(|(alternative, cpus)| alternative.find_sockets(cpus) != best.find_sockets(cpus));
        if is_ambiguous {
            return Err(CoreNumberingError::Ambiguous);
        }

        let rows = all_cpus
            .iter()
            .map(|cpu| CpuRow {
                numa_node: cpu_info.find_numa_node(cpu),
                ..best.locate_cpu(cpu)
            })
            .collect();
        let mut numbering = Self::from_rows(rows, cpu_info.l3_count)?;
        numbering.has_unambiguous_os_ids = shape.threads_per_core == 1 || alternatives.is_empty();
        Ok(numbering)
    }

    /// `reported_l3_count` is used unless every one of `rows` names its cache.
    fn from_rows(
        rows: Vec<CpuRow>,
        reported_l3_count: Option<u32>,
    ) -> Result<Self, CoreNumberingError> {
        let numa_node_count = count_distinct(rows.iter().map(|row| row.numa_node));
        let l3_cache_count = count_distinct(rows.iter().map(|row| row.l3_cache));
        let threads = sort_threads(rows);
        let sockets: IdSet<OsCpu> = threads.iter().map(|thread| thread.key.socket).collect();
        let cores: Vec<Core> = threads
            .chunk_by(|a, b| a.key == b.key)
            .map(|siblings| Core {
                socket: sockets.rank(siblings[0].key.socket) as u32,
                numa_node: siblings[0].row.numa_node,
                l3_cache: siblings[0].row.l3_cache,
                threads: siblings.iter().map(|thread| thread.row.cpu).collect(),
            })
            .collect();
        let shape = derive_shape(sockets.len(), cores.len(), threads.len())
            .ok_or(CoreNumberingError::Inconsistent)?;
        Ok(Self {
            shape,
            cores,
            numa_node_count,
            l3_cache_count: l3_cache_count.or(reported_l3_count),
            has_unambiguous_os_ids: true,
            affinities: Vec::new(),
        })
    }
}

/// The lowest OS CPU id of each object that contains a thread. hwloc orders the objects of each
/// level by that id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CoreSortKey {
    socket: OsCpu,
    numa_node: OsCpu,
    l3_cache: OsCpu,
    core: OsCpu,
}

struct Thread {
    key: CoreSortKey,
    row: CpuRow,
}

/// Sorts `rows` into hwloc's order. The threads of one core have equal keys.
fn sort_threads(mut rows: Vec<CpuRow>) -> Vec<Thread> {
    rows.sort_by_key(|row| row.cpu);
    let mut sockets = FxHashMap::default();
    let mut numa_nodes = FxHashMap::default();
    let mut caches = FxHashMap::default();
    let mut cores = FxHashMap::default();
    let mut threads = Vec::with_capacity(rows.len());
    for row in rows {
        let CpuRow { cpu, socket, .. } = row;
        let key = CoreSortKey {
            socket: *sockets.entry(socket).or_insert(cpu),
            numa_node: *numa_nodes.entry((socket, row.numa_node)).or_insert(cpu),
            l3_cache: *caches.entry((socket, row.l3_cache)).or_insert(cpu),
            core: *cores.entry((socket, row.core)).or_insert(cpu),
        };
        threads.push(Thread { key, row });
    }
    threads.sort_by_key(|thread| thread.key);
    threads
}

/// Whether `cpu_info` has a CPU table that nothing else in the input shows to be truncated.
fn has_complete_table(cpu_info: &CpuInfo, gpu_cpu_lists: &[&IdSet<OsCpu>]) -> bool {
    let Some(highest_cpu) = cpu_info.rows.iter().map(|row| row.cpu).max() else {
        return false;
    };
    let expected_row_count = match &cpu_info.online_cpus {
        Some(online_cpus) => Some(online_cpus.len()),
        None => cpu_info.shape.map(|shape| shape.cpu_count() as usize),
    };
    expected_row_count.is_none_or(|count| count == cpu_info.rows.len())
        && gpu_cpu_lists
            .iter()
            .all(|cpus| cpus.last().is_none_or(|cpu| cpu <= highest_cpu))
}

/// Returns `None` unless the cores divide evenly among the sockets, and the CPUs among the cores.
fn derive_shape(socket_count: usize, core_count: usize, cpu_count: usize) -> Option<CpuShape> {
    if !core_count.is_multiple_of(socket_count) || !cpu_count.is_multiple_of(core_count) {
        return None;
    }
    CpuShape::new(
        socket_count as u32,
        core_count.checked_div(socket_count)? as u32,
        cpu_count.checked_div(core_count)? as u32,
    )
}

/// Returns `None` if any of `ids` is unknown.
fn count_distinct(ids: impl Iterator<Item = Option<u32>>) -> Option<u32> {
    let distinct_ids: IdSet<u32> = ids.collect::<Option<_>>()?;
    Some(distinct_ids.len() as u32)
}

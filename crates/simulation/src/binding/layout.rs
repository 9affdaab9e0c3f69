//! The cores and the NIC that are near each GPU of a node.

use gresmap_analysis::Analysis;
use gresmap_analysis::model::devices::{find_local_cores, find_physical_gpu};
use gresmap_base::IdSet;
use gresmap_hardware::{Core, CpuShape, Machine, SmiIndex};
use gresmap_slurm::registration::GpuVariable;
use gresmap_slurm::{CoreIndex, GpuIndex, NodeClass, NodeId};

/// What a binding depends on. One binding suits all nodes with equal layouts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeLayout<'a> {
    pub shape: CpuShape,
    /// The CPUs that a job can request of one core.
    pub cpus_per_core: u64,
    /// All cores but the specialized ones.
    pub usable_cores: IdSet<CoreIndex>,
    /// By [`GpuIndex`].
    pub gpus: Vec<GpuLocation<'a>>,
    /// The OS CPUs of each core, if the hardware is known.
    pub os_cores: Option<&'a [Core]>,
    /// The variable that lists a task's GPUs for their vendor's runtime.
    pub gpu_variable: Option<GpuVariable>,
    /// The node's count of the GRES `nic`.
    pub nic_gres_count: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GpuLocation<'a> {
    pub gres_type: Option<&'a str>,
    pub smi_index: Option<SmiIndex>,
    /// From the hardware, or else from `Cores=`.
    pub local_cores: Option<IdSet<CoreIndex>>,
    /// `Cores=`, by which Slurm binds.
    pub configured_cores: Option<&'a IdSet<CoreIndex>>,
    pub nic: Option<&'a str>,
}

impl<'a> NodeLayout<'a> {
    /// `opens_all_gpus` says that a task can open every GPU of the node.
    pub(super) fn new(node_id: NodeId, opens_all_gpus: bool, analysis: &'a Analysis) -> Self {
        let node = analysis.cluster.node(node_id);
        let registration = &node.class.registration;
        let machine = (node.class.machine_index).map(|index| &*analysis.profiles[index].machine);
        let shape = registration.shape;
        Self {
            shape,
            cpus_per_core: node.cpus_per_core().into(),
            usable_cores: (0..shape.core_count())
                .map(CoreIndex)
                .filter(|&core| !node.definition.reserved_cores.contains(core))
                .collect(),
            gpus: locate_gpus(node.class, machine, opens_all_gpus),
            os_cores: (node.class.matching_core_numbering()).map(|numbering| &*numbering.cores),
            gpu_variable: registration.environment.variables.first().copied(),
            nic_gres_count: node.definition.gres_count("nic"),
        }
    }

    pub fn get_gpu(&self, gpu: GpuIndex) -> &GpuLocation<'a> {
        &self.gpus[gpu.0 as usize]
    }

    /// Lists the GPUs of `gres_type`, or all of them for `None`.
    pub(super) fn list_gpus(&self, gres_type: Option<&str>) -> Vec<GpuIndex> {
        (0..self.gpus.len() as u32)
            .map(GpuIndex)
            .filter(|&gpu| gres_type.is_none() || self.get_gpu(gpu).gres_type == gres_type)
            .collect()
    }

    pub(super) fn get_distance(&self, gpu: GpuIndex, core: CoreIndex) -> Distance {
        let Some(local_cores) = &self.get_gpu(gpu).local_cores else {
            return Distance::Local;
        };
        if local_cores.contains(core) {
            return Distance::Local;
        }
        let socket = self.get_socket(core);
        if local_cores
            .iter()
            .any(|local| self.get_socket(local) == socket)
        {
            Distance::SameSocket
        } else {
            Distance::OtherSocket
        }
    }

    /// Slurm's sockets can be NUMA nodes, so the hardware's take precedence.
    fn get_socket(&self, core: CoreIndex) -> u32 {
        match self.os_cores.and_then(|cores| cores.get(core.0 as usize)) {
            Some(os_core) => os_core.socket,
            None => core.0 / self.shape.cores_per_socket,
        }
    }

    /// Returns Slurm's ids for the threads of `cores`.
    pub(super) fn list_cpu_ids(&self, cores: &IdSet<CoreIndex>) -> IdSet<u32> {
        let thread_count = self.shape.threads_per_core;
        cores
            .iter()
            .flat_map(|core| core.0 * thread_count..(core.0 + 1) * thread_count)
            .collect()
    }

    pub fn list_cores(&self, cpu_ids: &IdSet<u32>) -> IdSet<CoreIndex> {
        let thread_count = self.shape.threads_per_core;
        cpu_ids
            .iter()
            .map(|id| CoreIndex(id / thread_count))
            .collect()
    }
}

/// How far a core is from a GPU. Every core is local to a GPU whose affinity is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Distance {
    Local,
    SameSocket,
    OtherSocket,
}

/// Of several NICs that are equally near, each GPU gets the one that the fewest others have.
fn locate_gpus<'a>(
    class: &'a NodeClass,
    machine: Option<&'a Machine>,
    opens_all_gpus: bool,
) -> Vec<GpuLocation<'a>> {
    let mut gpu_counts_by_nic = vec![0; machine.map_or(0, |machine| machine.nics.len())];
    let mut locations = Vec::new();
    for (index, device) in (0..).zip(class.registration.gpus()) {
        let mut location = GpuLocation {
            gres_type: device.gres_type.as_deref(),
            smi_index: None,
            local_cores: None,
            configured_cores: device.cores.as_ref(),
            nic: None,
        };
        if let Some(machine) = machine
            && let Some(smi_index) = find_used_gpu(GpuIndex(index), class, machine, opens_all_gpus)
        {
            let gpu = &machine.gpus[smi_index.0 as usize];
            location.smi_index = Some(smi_index);
            location.local_cores = class
                .matching_core_numbering()
                .and_then(|numbering| find_local_cores(numbering, gpu));
            let nics = machine.list_nearest_nics(smi_index).into_iter();
            if let Some(nic) = nics.min_by_key(|&nic| gpu_counts_by_nic[nic]) {
                gpu_counts_by_nic[nic] += 1;
                location.nic = Some(&machine.nics[nic]);
            }
        }
        if location.local_cores.is_none() {
            location.local_cores.clone_from(&device.cores);
        }
        locations.push(location);
    }
    locations
}

/// Returns the physical GPU that a task with Slurm's `gpu` computes on. A runtime that can open
/// all GPUs takes the number in its variable as an index in PCI order, whatever `File=` says.
fn find_used_gpu(
    gpu: GpuIndex,
    class: &NodeClass,
    machine: &Machine,
    opens_all_gpus: bool,
) -> Option<SmiIndex> {
    let registration = &class.registration;
    let device = &registration.gpus()[gpu.0 as usize];
    let is_listed_by_uuid =
        (device.uuid.as_ref()).is_some_and(|source| registration.environment.lists_uuid(source));
    let has_same_gpus = !machine.has_mig() && machine.gpus.len() == registration.gpus().len();
    if opens_all_gpus && has_same_gpus && !is_listed_by_uuid {
        return Some(SmiIndex(gpu.0));
    }
    let (smi_index, _) = find_physical_gpu(machine, class, device)?;
    Some(smi_index)
}

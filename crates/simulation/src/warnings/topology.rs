//! Socket affinity, NVLink and NIC queries for the GPUs of one node.

use gresmap_analysis::Analysis;
use gresmap_analysis::model::devices::{find_local_cores, find_physical_gpu};
use gresmap_base::IdSet;
use gresmap_hardware::{CpuShape, Device, LinkType, Machine, NvLinkTopology};
use gresmap_slurm::config::LinkColumn;
use gresmap_slurm::registration::GresDevice;
use gresmap_slurm::{CoreIndex, GpuIndex, NodeClass, NodeId};

/// The GPU topology of a node. Pasted hardware output takes precedence over gres.conf.
pub(crate) struct NodeTopology<'a> {
    class: &'a NodeClass,
    machine: Option<&'a Machine>,
}

impl<'a> NodeTopology<'a> {
    pub(crate) fn new(node: NodeId, analysis: &'a Analysis) -> Self {
        let class = analysis.cluster.node(node).class;
        let machine = class
            .machine_index
            .map(|index| &*analysis.profiles[index].machine);
        Self { class, machine }
    }

    pub(crate) fn gpu_count(&self) -> usize {
        self.class.registration.gpus().len()
    }

    /// Whether none of `cores` is on a socket of `gpu`. False if the GPU's affinity is unknown.
    pub(super) fn is_remote_gpu(&self, gpu: GpuIndex, cores: &IdSet<CoreIndex>) -> bool {
        let Some(device) = self.get_device(gpu) else {
            return false;
        };
        if let Some(machine) = self.machine
            && let Some(numbering) = self.class.matching_core_numbering()
            && let Some((_, physical_gpu)) = find_physical_gpu(machine, self.class, device)
            && let Some(local_cores) = find_local_cores(numbering, physical_gpu)
        {
            return !has_common_socket(&local_cores, cores, numbering.shape);
        }
        let Some(local_cores) = &device.cores else {
            return false;
        };
        !has_common_socket(local_cores, cores, self.class.registration.shape)
    }

    /// Whether NVLink connects `first` and `second`, or `None` if that is unknown.
    pub(super) fn has_link(&self, first: GpuIndex, second: GpuIndex) -> Option<bool> {
        self.has_physical_link(first, second)
            .or_else(|| self.has_configured_link(first, second))
    }

    /// Whether NVLink connects any two GPUs directly, as opposed to through an NVSwitch.
    pub(super) fn has_direct_links(&self) -> bool {
        if let Some(topology) = self.machine.and_then(Machine::infer_nvlink_topology) {
            return matches!(topology, NvLinkTopology::Direct(pairs) if !pairs.is_empty());
        }
        (0..self.gpu_count() as u32).any(|row| {
            (0..row).any(|column| {
                self.has_configured_link(GpuIndex(row), GpuIndex(column)) == Some(true)
            })
        })
    }

    /// The names of the node's NICs.
    pub(crate) fn list_nics(&self) -> &'a [String] {
        self.machine.map_or_default(|machine| &machine.nics[..])
    }

    /// Lists the NICs in the NUMA node of `gpu`, with its nearest first. Returns `None` if the
    /// topology matrix lacks the GPU.
    pub(crate) fn list_local_nics(&self, gpu: GpuIndex) -> Option<Vec<&'a str>> {
        let machine = self.machine?;
        let (smi_index, _) = find_physical_gpu(machine, self.class, self.get_device(gpu)?)?;
        let mut nics = machine.list_nearest_nics(smi_index);
        for nic in 0..machine.nics.len() {
            let link_type = machine.link_type(Device::Nic(nic), Device::Gpu(smi_index))?;
            if !matches!(link_type, LinkType::Sys | LinkType::Soc) && !nics.contains(&nic) {
                nics.push(nic);
            }
        }
        Some(nics.iter().map(|&nic| &*machine.nics[nic]).collect())
    }

    fn has_physical_link(&self, first: GpuIndex, second: GpuIndex) -> Option<bool> {
        let first = self.find_physical_device(first)?;
        let second = self.find_physical_device(second)?;
        let link_type = self.machine?.link_type(first, second)?;
        Some(link_type == LinkType::SameDevice || link_type.lane_count() > 0)
    }

    /// Reads the entry for `second` in the `Links=` value of `first`.
    fn has_configured_link(&self, first: GpuIndex, second: GpuIndex) -> Option<bool> {
        let links = self.get_device(first)?.links.as_ref()?;
        Some(links.column(second.0 as usize)? != LinkColumn::Number(0))
    }

    fn find_physical_device(&self, gpu: GpuIndex) -> Option<Device> {
        let (smi_index, _) = find_physical_gpu(self.machine?, self.class, self.get_device(gpu)?)?;
        Some(Device::Gpu(smi_index))
    }

    fn get_device(&self, gpu: GpuIndex) -> Option<&'a GresDevice> {
        self.class.registration.gpus().get(gpu.0 as usize)
    }
}

fn has_common_socket(first: &IdSet<CoreIndex>, second: &IdSet<CoreIndex>, shape: CpuShape) -> bool {
    list_sockets(first, shape).overlaps(&list_sockets(second, shape))
}

fn list_sockets(cores: &IdSet<CoreIndex>, shape: CpuShape) -> IdSet<u32> {
    cores
        .iter()
        .map(|core| core.0 / shape.cores_per_socket)
        .collect()
}

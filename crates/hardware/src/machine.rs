//! The description of one server.

use rustc_hash::FxHashSet;

use crate::catalog::MachinePlan;
use crate::conflict::MergeConflict;
use crate::cpus::CpuInfo;
use crate::failure::ToolFailure;
use crate::gpu::{Gpu, MigCapability, MigDevice, MinorNumber, SmiIndex, Vendor};
use crate::link::{Device, LinkType};
use crate::nvlink_domain::NvLinkDomain;
use crate::pci_address::PciAddress;

/// What the input states about one server.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Machine {
    /// In nvidia-smi's order.
    pub gpus: Vec<Gpu>,
    /// The names of the NICs, in the order of the topology matrix if there is one.
    pub nics: Vec<String>,
    /// The rows of `nvidia-smi topo -m`: GPUs, then NICs. A row that was not given is empty. Read
    /// it through [`Machine::link_type`].
    pub topology_matrix: Vec<Vec<LinkType>>,
    /// The number of the matrix's columns that are GPUs.
    pub matrix_gpu_count: usize,
    pub reported_gpu_counts: Vec<ReportedGpuCount>,
    /// `gpus` comes from a scan of the PCI bus, and no vendor's tool has listed them.
    pub has_only_pci_gpus: bool,
    /// An output describes some GPUs without showing how many there are.
    pub has_partial_gpu_list: bool,
    /// The PCI addresses of the GPUs that the driver cannot reach.
    pub lost_gpu_addresses: Vec<String>,
    /// Every distinct failure in the output. [`Machine::find_tool_failure`] selects those that
    /// affect the list of GPUs.
    pub tool_failures: Vec<ToolFailure>,
    /// A line of a vendor's tool could not be parsed.
    pub has_unparsed_gpu_output: bool,
    pub merge_conflicts: Vec<MergeConflict>,
    /// The entries of the driver's `mig-minors` that differ from the default table, or `None` if
    /// that file was not given.
    pub mig_minor_overrides: Option<Vec<MigMinor>>,
    /// The render nodes of all cards, including those that are not in `gpus`.
    pub render_nodes: Vec<DrmNode>,
    /// The /dev/dri/cardN of all cards.
    pub card_nodes: Vec<DrmNode>,
    pub verbs_devices: Vec<VerbsDevice>,
    /// `None` if the output has neither `ClusterUUID` nor `CliqueId`. Read it through
    /// [`Machine::list_nvlink_domains`].
    pub nvlink_domains: Option<Vec<NvLinkDomain>>,
    pub cpu_info: CpuInfo,
    pub memory_mb: Option<u64>,
    /// The sum over the NUMA nodes, which differs from `memory_mb` by a few megabytes.
    pub numa_memory_mb: Option<u64>,
    /// The NUMA nodes whose size is given, in input order.
    pub numa_sizes: Vec<NumaSize>,
    /// The machine is not real, and all other fields follow from this plan.
    pub plan: Option<MachinePlan>,
    /// A MIG plan that may be meant for this machine has an error, so the intended modes of `gpus`
    /// are unknown.
    pub has_invalid_mig_plan: bool,
}

/// The memory of one NUMA node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumaSize {
    pub numa_node: u32,
    pub memory_mb: u64,
}

/// The number of GPUs that one output lists or states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReportedGpuCount {
    /// The command or line, as messages name it.
    pub source: &'static str,
    pub count: usize,
}

/// An entry of /proc/driver/nvidia-caps/mig-minors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MigMinor {
    pub capability: MigCapability,
    /// The N of /dev/nvidia-caps/nvidia-capN.
    pub minor: u32,
}

/// A link in /dev/dri/by-path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DrmNode {
    pub pci_address: String,
    pub minor: MinorNumber,
}

/// The device file of an RDMA NIC.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerbsDevice {
    pub nic_name: String,
    /// The N of /dev/infiniband/uverbsN, which need not be the number in `nic_name`.
    pub index: u32,
}

impl Machine {
    /// The maximum number of GPUs in one machine, and also of NICs.
    pub const MAX_DEVICES: usize = 256;

    pub fn indexed_gpus(&self) -> impl Iterator<Item = (SmiIndex, &Gpu)> {
        (0..).map(SmiIndex).zip(&self.gpus)
    }

    /// The vendor of the first GPU.
    pub fn vendor(&self) -> Vendor {
        self.gpus.first().map(|gpu| gpu.vendor).unwrap_or_default()
    }

    pub fn has_mig(&self) -> bool {
        self.gpus.iter().any(|gpu| !gpu.mig_devices.is_empty())
    }

    /// Whether the GPU at `index` is a compute partition of the same AMD card as the one before it.
    /// Such a partition is no PCI device, so /dev/dri/by-path does not give its render node.
    pub fn is_secondary_partition(&self, index: usize) -> bool {
        match self.gpus.get(..=index) {
            Some([.., previous, gpu]) => gpu.vendor == Vendor::Amd && gpu.is_on_same_card(previous),
            _ => false,
        }
    }

    /// The indexes of the GPUs that are not secondary partitions, in PCI order.
    pub fn list_whole_gpus(&self) -> Vec<usize> {
        let mut indexes: Vec<usize> = (0..self.gpus.len())
            .filter(|&index| !self.is_secondary_partition(index))
            .collect();
        if self.gpus.iter().all(|gpu| gpu.bus_id.is_some()) {
            indexes.sort_by_key(|&index| self.gpus[index].pci_address());
        }
        indexes
    }

    /// The /dev/dri/cardN at the address of `gpu`, if the input gives it.
    pub fn card_file(&self, gpu: &Gpu) -> Option<String> {
        let address = gpu.pci_address()?;
        let mut nodes = self.card_nodes.iter();
        let node = nodes.find(|node| PciAddress::parse(&node.pci_address) == Some(address))?;
        Some(format!("/dev/dri/card{}", node.minor))
    }

    /// The device file of each of `nics`, or `None` if one is unknown.
    pub fn list_nic_files(&self) -> Option<Vec<String>> {
        let find_file = |name: &String| {
            let mut devices = self.verbs_devices.iter();
            let device = devices.find(|device| device.nic_name == *name)?;
            Some(format!("/dev/infiniband/uverbs{}", device.index))
        };
        self.nics.iter().map(find_file).collect()
    }

    /// The minor number of each GPU, with an assumed one where the input gives none. That is the
    /// driver's lowest unused number, or for a compute partition the next after its predecessor's.
    pub fn assume_minors(&self) -> Vec<MinorNumber> {
        let mut used_minors: FxHashSet<MinorNumber> =
            self.gpus.iter().filter_map(|gpu| gpu.minor).collect();
        let mut lowest_unused = self.vendor().default_minor(SmiIndex(0));
        let mut minors: Vec<MinorNumber> = Vec::with_capacity(self.gpus.len());
        for (index, gpu) in self.gpus.iter().enumerate() {
            let mut after_predecessor = minors.last().copied().unwrap_or(lowest_unused);
            let minor = gpu.minor.unwrap_or_else(|| {
                let candidate = if self.is_secondary_partition(index) {
                    &mut after_predecessor
                } else {
                    &mut lowest_unused
                };
                while !used_minors.insert(*candidate) {
                    candidate.0 += 1;
                }
                *candidate
            });
            minors.push(minor);
        }
        minors
    }

    /// The command that shows the device file of every GPU.
    pub fn get_device_file_command(&self) -> &'static str {
        let has_partitions = (0..self.gpus.len()).any(|index| self.is_secondary_partition(index));
        // After `ls` the missing files can only be those of partitions.
        let has_listing =
            !self.render_nodes.is_empty() && self.gpus.iter().all(|gpu| gpu.bus_id.is_some());
        match self.vendor() {
            Vendor::Nvidia => "nvidia-smi -q",
            Vendor::Amd if has_partitions || has_listing => "amd-smi list -e",
            Vendor::Amd => "rocm-smi --showbus; ls -l /dev/dri/by-path",
            Vendor::Intel => "xpu-smi discovery; ls -l /dev/dri/by-path",
        }
    }

    /// Returns the GPU at `index`, and first adds any that are missing up to it. Returns `None` if
    /// `index` is beyond [`Self::MAX_DEVICES`].
    pub fn get_or_insert_gpu(&mut self, index: usize) -> Option<&mut Gpu> {
        if (self.gpus.len()..Self::MAX_DEVICES).contains(&index) {
            self.gpus.resize_with(index + 1, Gpu::default);
        }
        self.gpus.get_mut(index)
    }

    /// Records that `source`, a command or a line as messages name it, counts `count` GPUs.
    pub fn add_reported_gpu_count(&mut self, source: &'static str, count: usize) {
        self.reported_gpu_counts
            .push(ReportedGpuCount { source, count });
    }

    pub(crate) fn add_tool_failure(&mut self, failure: ToolFailure) {
        if !self.tool_failures.contains(&failure) {
            self.tool_failures.push(failure);
        }
    }

    /// Returns `None` if the topology matrix has no cell for the two devices.
    pub fn link_type(&self, first: Device, second: Device) -> Option<LinkType> {
        let first_index = self.matrix_index(first)?;
        let second_index = self.matrix_index(second)?;
        // Pastes often omit the NICs' rows.
        self.matrix_cell(first_index, second_index)
            .or_else(|| self.matrix_cell(second_index, first_index))
    }

    fn matrix_index(&self, device: Device) -> Option<usize> {
        match device {
            Device::Gpu(SmiIndex(index)) => {
                let index = index as usize;
                (index < self.matrix_gpu_count).then_some(index)
            }
            Device::Nic(index) => Some(self.matrix_gpu_count + index),
        }
    }

    fn matrix_cell(&self, row: usize, column: usize) -> Option<LinkType> {
        self.topology_matrix.get(row)?.get(column).copied()
    }

    /// Returns the device files of `mig_device`: those of `gpu`, of the GPU instance and of the
    /// compute instance. Returns `None` if a number is unknown.
    pub fn mig_device_files(&self, gpu: &Gpu, mig_device: &MigDevice) -> Option<[String; 3]> {
        let gpu_instance = MigCapability {
            gpu_minor: gpu.minor?,
            gpu_instance: mig_device.gpu_instance?,
            compute_instance: None,
        };
        let compute_instance = MigCapability {
            compute_instance: Some(mig_device.compute_instance?),
            ..gpu_instance
        };
        Some([
            gpu.device_file()?,
            self.format_capability_file(gpu_instance),
            self.format_capability_file(compute_instance),
        ])
    }

    fn format_capability_file(&self, capability: MigCapability) -> String {
        let minor = self
            .mig_minor_overrides
            .iter()
            .flatten()
            .find(|entry| entry.capability == capability)
            .map_or(capability.default_minor(), |entry| entry.minor.into());
        format!("/dev/nvidia-caps/nvidia-cap{minor}")
    }
}

//! One GPU, and its MIG devices.

use gresmap_base::{IdSet, id_type};

use crate::cpus::OsCpu;
use crate::mig::PlannedMode;
use crate::pci_address::PciAddress;

/// More MIG devices than any real GPU has.
const MAX_MIG_DEVICES: usize = 64;
/// nvidia-smi's table ends a truncated name with this.
pub const ELLIPSIS: &str = "...";

id_type! {
    /// A GPU's index in nvidia-smi, which is in PCI bus order.
    SmiIndex
}

id_type! {
    /// The N of /dev/nvidiaN, or of /dev/dri/renderDN.
    MinorNumber
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vendor {
    #[default]
    Nvidia,
    Amd,
    Intel,
}

impl Vendor {
    /// The program whose indexes [`SmiIndex`] follows.
    pub fn smi_tool_name(self) -> &'static str {
        match self {
            Self::Nvidia => "nvidia-smi",
            Self::Amd => "rocm-smi",
            Self::Intel => "xpu-smi",
        }
    }

    /// The name of the vendor's direct links between GPUs.
    pub fn interconnect_name(self) -> &'static str {
        match self {
            Self::Nvidia => "NVLink",
            Self::Amd => "XGMI",
            Self::Intel => "Xe Link",
        }
    }

    /// The minor number of GPU `index` on a machine whose minor numbers are in PCI order.
    pub fn default_minor(self, index: SmiIndex) -> MinorNumber {
        let first_minor = match self {
            Self::Nvidia => 0,
            Self::Amd | Self::Intel => 128,
        };
        MinorNumber(first_minor + index.0)
    }

    /// The path of a device file, without its minor number.
    pub fn device_file_prefix(self) -> &'static str {
        match self {
            Self::Nvidia => "/dev/nvidia",
            Self::Amd | Self::Intel => "/dev/dri/renderD",
        }
    }
}

/// What the input states about one GPU.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gpu {
    pub vendor: Vendor,
    /// As printed. nvidia-smi's table truncates long names, and ends them with `...`.
    pub name: Option<String>,
    pub minor: Option<MinorNumber>,
    /// The PCI address, in upper case.
    pub bus_id: Option<String>,
    /// As printed, so possibly truncated. [`crate::CoreNumbering::gpu_affinity`] completes it.
    pub cpu_affinity: Option<IdSet<OsCpu>>,
    pub numa_affinity: Option<IdSet<u32>>,
    /// The NUMA node that is the GPU's own memory, from the column `GPU NUMA ID`.
    pub memory_numa_node: Option<u32>,
    pub mig_devices: Vec<MigDevice>,
    /// If it is set, `mig_devices` are those of the plan.
    pub planned_mode: Option<PlannedMode>,
    /// As Slurm writes it to a task's environment, such as `GPU-5c89852c-d268-c3f3-1b07-005d5ae1dc3f`.
    pub uuid: Option<String>,
}

impl Gpu {
    /// Returns `None` if the minor number is unknown.
    pub fn device_file(&self) -> Option<String> {
        let minor = self.minor?;
        Some(format!("{}{minor}", self.vendor.device_file_prefix()))
    }

    pub(crate) fn pci_address(&self) -> Option<PciAddress> {
        PciAddress::parse(self.bus_id.as_deref()?)
    }

    /// Whether both have the same PCI address. AMD's tools may print the number of a compute
    /// partition in place of the function, so that is ignored for AMD.
    pub(crate) fn is_on_same_card(&self, other: &Self) -> bool {
        match (self.pci_address(), other.pci_address()) {
            (Some(first), Some(second)) if self.vendor == Vendor::Amd => {
                first.without_function() == second.without_function()
            }
            (first, second) => first.is_some() && first == second,
        }
    }

    /// Returns `None` if the name is unknown or truncated.
    pub fn full_name(&self) -> Option<&str> {
        self.name
            .as_deref()
            .filter(|name| !name.ends_with(ELLIPSIS))
    }

    /// Returns the MIG device at `index`, and first adds any that are missing up to it. Returns
    /// `None` if `index` is beyond the limit.
    pub(crate) fn get_or_insert_mig_device(&mut self, index: usize) -> Option<&mut MigDevice> {
        if (self.mig_devices.len()..MAX_MIG_DEVICES).contains(&index) {
            self.mig_devices.resize_with(index + 1, MigDevice::default);
        }
        self.mig_devices.get_mut(index)
    }
}

/// Returns `text` if it is the complete UUID of an NVIDIA GPU.
pub(crate) fn parse_gpu_uuid(text: &str) -> Option<String> {
    const GROUP_LENGTHS: [usize; 5] = [8, 4, 4, 4, 12];
    let digits = text.strip_prefix("GPU-")?;
    let is_valid = digits.split('-').map(str::len).eq(GROUP_LENGTHS)
        && digits
            .bytes()
            .all(|byte| byte == b'-' || byte.is_ascii_hexdigit());
    is_valid.then(|| text.to_owned())
}

/// One partition of a GPU in MIG mode.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MigDevice {
    /// Such as `1g.10gb`.
    pub profile: Option<String>,
    pub gpu_instance: Option<u32>,
    pub compute_instance: Option<u32>,
    /// Its name in `CUDA_VISIBLE_DEVICES`.
    pub uuid: Option<String>,
}

/// A MIG instance, as the driver's table of /dev/nvidia-caps minor numbers identifies it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MigCapability {
    pub gpu_minor: MinorNumber,
    pub gpu_instance: u32,
    /// `None` for the capability of the GPU instance itself.
    pub compute_instance: Option<u32>,
}

impl MigCapability {
    /// The capability's minor number in the table that drivers normally use.
    pub fn default_minor(self) -> u64 {
        const FIRST_MINOR: u64 = 3;
        const MINORS_PER_GPU: u64 = 135;
        const MINORS_PER_GPU_INSTANCE: u64 = 9;
        let compute_offset = self
            .compute_instance
            .map_or(0, |instance| u64::from(instance) + 1);
        FIRST_MINOR
            + MINORS_PER_GPU * u64::from(self.gpu_minor.0)
            + MINORS_PER_GPU_INSTANCE * u64::from(self.gpu_instance)
            + compute_offset
    }
}

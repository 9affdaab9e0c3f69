//! The variables with which a script selects GPUs or network adapters itself.

use strum::{Display, EnumString};

use crate::registration::GpuVariable;

/// The prefixes of the names that drivers give to RDMA devices.
const NIC_PREFIXES: [&str; 8] = [
    "mlx", "ibp", "hfi", "bnxt_re", "rdmap", "rocep", "ionic", "irdma",
];
/// A longer value is taken to be unknown.
const MAX_VALUE_BYTES: usize = 1024;

/// `Display` gives the variable's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum DeviceVariable {
    CudaVisibleDevices,
    RocrVisibleDevices,
    ZeAffinityMask,
    GpuDeviceOrdinal,
    HipVisibleDevices,
    NcclIbHca,
    UcxNetDevices,
}

/// A value that a script gives to a [`DeviceVariable`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceSetting {
    pub variable: DeviceVariable,
    /// `None` unless it is a literal list of GPU numbers or of RDMA devices.
    pub value: Option<String>,
    pub line: Option<usize>,
    /// It is set by the command that `srun` runs, and so after Slurm has set its own value.
    pub is_set_in_task: bool,
}

impl DeviceVariable {
    /// Returns `None` for a variable that Slurm never sets.
    pub fn to_gpu_variable(self) -> Option<GpuVariable> {
        match self {
            Self::CudaVisibleDevices => Some(GpuVariable::CudaVisibleDevices),
            Self::RocrVisibleDevices => Some(GpuVariable::RocrVisibleDevices),
            Self::ZeAffinityMask => Some(GpuVariable::ZeAffinityMask),
            Self::GpuDeviceOrdinal => Some(GpuVariable::GpuDeviceOrdinal),
            Self::HipVisibleDevices | Self::NcclIbHca | Self::UcxNetDevices => None,
        }
    }

    pub fn selects_nics(self) -> bool {
        matches!(self, Self::NcclIbHca | Self::UcxNetDevices)
    }
}

impl DeviceSetting {
    pub(super) fn new(variable: DeviceVariable, value: &str, line: Option<usize>) -> Self {
        let is_list = if variable.selects_nics() {
            let mut items = value.trim_start_matches(['^', '=']).split(',');
            items.all(is_nic_item)
        } else {
            parse_numbers(value).is_some()
        };
        Self {
            variable,
            value: (is_list && value.len() <= MAX_VALUE_BYTES).then(|| value.to_owned()),
            line,
            is_set_in_task: false,
        }
    }

    /// Returns the GPU numbers of the value, in order, or `None` if they are unknown.
    pub fn list_gpu_numbers(&self) -> Option<Vec<u32>> {
        parse_numbers(self.value.as_deref()?)
    }

    /// Whether the value lets a program use the RDMA device `name`, or `None` if that is unknown.
    ///
    /// A leading `^` negates the list. NCCL's items are prefixes, unless `=` precedes them.
    pub fn allows_nic(&self, name: &str) -> Option<bool> {
        let value = self.value.as_deref()?;
        let list = value.trim_start_matches('^');
        let is_exact = list.starts_with('=') || self.variable == DeviceVariable::UcxNetDevices;
        let is_listed = list.trim_start_matches('=').split(',').any(|item| {
            let device = item.split(':').next().unwrap_or(item);
            name == device || (!is_exact && name.starts_with(device))
        });
        Some(is_listed != value.starts_with('^'))
    }
}

fn parse_numbers(list: &str) -> Option<Vec<u32>> {
    list.split(',').map(|item| item.parse().ok()).collect()
}

/// Whether `item` is like `mlx5_0` or `mlx5_0:1`.
fn is_nic_item(item: &str) -> bool {
    let is_suffix_character = |c: char| c.is_ascii_digit() || "_:sf".contains(c);
    NIC_PREFIXES
        .iter()
        .filter_map(|prefix| item.strip_prefix(prefix))
        .any(|suffix| suffix.chars().all(is_suffix_character))
}

//! How a GPU is planned to be divided, and the machine that results.

use itertools::Itertools;

use super::layout::{MigLayout, ProfileRequest};
use super::name::ProfileName;
use crate::gpu::{Gpu, MigDevice};
use crate::machine::Machine;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GpuMode {
    Whole,
    /// MIG is off, and up to this many jobs share the GPU.
    Shards(u32),
    /// It has at least one instance.
    Mig(MigLayout),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedMode {
    pub mode: GpuMode,
    /// The MIG devices in the hardware output, if they are not the planned ones.
    pub replaced_devices: Option<Vec<MigDevice>>,
}

impl GpuMode {
    /// [`Self::Whole`] if `layout` is empty.
    pub fn from_layout(layout: MigLayout) -> Self {
        if layout.instances().is_empty() {
            return Self::Whole;
        }
        Self::Mig(layout)
    }

    /// The names of its MIG devices, in slot order. They have no `+me`, since it is not certain
    /// that a driver's name for the device has it.
    pub fn list_device_names(&self) -> Vec<ProfileName> {
        let Self::Mig(layout) = self else {
            return Vec::new();
        };
        let names = layout.list_device_names().into_iter();
        names.map(ProfileName::without_media).collect()
    }
}

impl MigDevice {
    pub fn parse_profile(&self) -> Option<ProfileName> {
        ProfileName::parse(self.profile.as_deref()?)
    }
}

impl Gpu {
    /// Gives the GPU the MIG devices of `mode`, without ids or UUIDs. If it has such devices
    /// already, it keeps them.
    pub fn apply_mode(&mut self, mode: GpuMode) {
        let planned_names = mode.list_device_names();
        let real_names = (self.mig_devices.iter())
            .map(|device| device.parse_profile().map(ProfileName::without_media));
        let is_in_effect =
            (real_names.sorted()).eq(planned_names.iter().copied().map(Some).sorted());
        let mut replaced_devices = None;
        if !is_in_effect {
            let devices = planned_names.iter().map(|name| MigDevice {
                profile: Some(name.to_string()),
                ..MigDevice::default()
            });
            replaced_devices = Some(std::mem::replace(&mut self.mig_devices, devices.collect()));
        }
        self.planned_mode = Some(PlannedMode {
            mode,
            replaced_devices,
        });
    }

    /// Whether the real GPU must still be given the MIG devices of its plan, or lose its own.
    pub fn needs_partitioning(&self) -> bool {
        let planned = self.planned_mode.as_ref();
        planned.is_some_and(|planned| planned.replaced_devices.is_some())
    }

    pub fn count_planned_shards(&self) -> u32 {
        match self.planned_mode.as_ref().map(|planned| &planned.mode) {
            Some(&GpuMode::Shards(count)) => count,
            _ => 0,
        }
    }

    /// A layout with the GPU's MIG devices. The output does not show their real slots.
    pub fn infer_mig_layout(&self) -> Option<MigLayout> {
        let create_request =
            |device: &MigDevice| Some(ProfileRequest::new(device.parse_profile()?, 1));
        let requests: Option<Vec<_>> = self.mig_devices.iter().map(create_request).collect();
        MigLayout::from_requests(self.find_mig_table()?, &requests?).ok()
    }
}

impl Machine {
    pub fn has_planned_modes(&self) -> bool {
        self.gpus.iter().any(|gpu| gpu.planned_mode.is_some())
    }

    pub fn needs_partitioning(&self) -> bool {
        self.gpus.iter().any(Gpu::needs_partitioning)
    }

    /// The number of whole GPUs and MIG devices.
    pub fn count_devices(&self) -> u64 {
        let counts = self.gpus.iter().map(|gpu| gpu.mig_devices.len().max(1));
        counts.sum::<usize>() as u64
    }
}

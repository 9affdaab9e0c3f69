//! A machine's GPUs and MIG devices as gres.conf should describe them.

use gresmap_base::IdSet;
use gresmap_hardware::{CoreNumbering, CpuShape, Gpu, Machine, NvLinkTopology, SmiIndex};
use gresmap_slurm::registration::normalize_gpu_name;
use gresmap_slurm::{CoreIndex, Release};
use itertools::Itertools;

pub use super::cores::expand_to_sockets;
use super::cores::{fill_sockets, is_accepted, select_socket};
use super::type_names::{derive_short_name, matches_detected_name, sanitize_name};

/// A whole GPU or a MIG device.
#[derive(Clone, Debug)]
pub struct InventoryDevice {
    /// For a MIG device, the index of its GPU.
    pub smi_index: SmiIndex,
    /// The name that AutoDetect would report, if it is known.
    pub detected_name: Option<String>,
    /// The default `Type=`.
    pub short_name: Option<String>,
    /// The device file. A MIG device has several, joined by commas.
    pub files: Option<String>,
    /// The cores that the hardware puts the device near.
    pub affinity: Option<IdSet<CoreIndex>>,
    /// The cores of the sockets that overlap `affinity`.
    pub local_cores: Option<IdSet<CoreIndex>>,
    /// The default `Cores=`: `local_cores`, or one of those sockets if the release rejects several.
    pub cores: Option<IdSet<CoreIndex>>,
}

impl InventoryDevice {
    /// Whether `release` accepts `cores` on a node of `shape`, and they are near the device as far
    /// as its affinity is known.
    pub fn fits_cores(&self, cores: &IdSet<CoreIndex>, shape: CpuShape, release: Release) -> bool {
        let is_local = match (&self.affinity, &self.local_cores) {
            (Some(affinity), Some(local_cores)) => {
                cores.overlaps(affinity) && cores.is_subset(local_cores)
            }
            _ => !cores.is_empty(),
        };
        is_local && is_accepted(cores, shape, release)
    }
}

/// The devices of one machine, and the links between them.
#[derive(Clone, Debug)]
pub struct DeviceInventory {
    /// In PCI order.
    pub devices: Vec<InventoryDevice>,
    /// `None` if the links are unknown, or if Slurm does not use them because of MIG.
    pub nvlinks: Option<NvLinkTopology>,
}

impl DeviceInventory {
    /// `cpu_topology` is the core numbering, and the shape that divides its cores into sockets.
    pub fn from_machine(
        machine: &Machine,
        cpu_topology: Option<(&CoreNumbering, CpuShape)>,
        release: Release,
    ) -> Self {
        let mut devices = Vec::new();
        let gpu_devices = build_gpu_devices(machine, cpu_topology, release);
        for (gpu, gpu_device) in machine.gpus.iter().zip(gpu_devices) {
            if gpu.mig_devices.is_empty() {
                devices.push(gpu_device);
            } else {
                devices.extend(build_mig_devices(machine, gpu, &gpu_device));
            }
        }
        let nvlinks = if machine.has_mig() {
            None
        } else {
            machine.infer_nvlink_topology()
        };
        Self { devices, nvlinks }
    }

    /// The device whose [`InventoryDevice::files`] equals `files`.
    pub fn find_device(&self, files: &str) -> Option<&InventoryDevice> {
        self.devices
            .iter()
            .find(|device| device.files.as_deref() == Some(files))
    }

    pub fn has_all_files(&self) -> bool {
        self.devices.iter().all(|device| device.files.is_some())
    }

    pub fn is_single_model(&self) -> bool {
        self.devices
            .iter()
            .map(|device| (&device.detected_name, &device.short_name))
            .all_equal()
    }

    /// Finds the type of `device` among `configured_types`, which are pairs of type and count.
    ///
    /// It is the longest type that is part of the detected name. Otherwise it is the only type, or
    /// the only one whose count is that of the device's model. `by_name_only` disables both
    /// fallbacks, since AutoDetect matches only by name.
    pub fn find_configured_type<'a>(
        &self,
        device: &InventoryDevice,
        configured_types: &[(&'a str, u64)],
        by_name_only: bool,
    ) -> Option<&'a str> {
        let detected_name = device.detected_name.as_deref().unwrap_or_default();
        let name_match = configured_types
            .iter()
            .map(|&(gres_type, _)| gres_type)
            .filter(|gres_type| matches_detected_name(gres_type, detected_name))
            .max_by_key(|gres_type| gres_type.len());
        let has_mig_profile = detected_name.contains("g.");
        if name_match.is_some() || by_name_only || has_mig_profile {
            return name_match;
        }

        let gres_type = self.find_type_by_count(device, configured_types)?;
        let names_other_device = self
            .devices
            .iter()
            .filter_map(|other| other.detected_name.as_deref())
            .any(|name| matches_detected_name(gres_type, name));
        (!names_other_device).then_some(gres_type)
    }

    fn find_type_by_count<'a>(
        &self,
        device: &InventoryDevice,
        configured_types: &[(&'a str, u64)],
    ) -> Option<&'a str> {
        match configured_types {
            [] => return None,
            [(gres_type, _)] if self.is_single_model() => return Some(gres_type),
            _ => {}
        }
        let model_count = self
            .devices
            .iter()
            .filter(|other| other.detected_name == device.detected_name)
            .count() as u64;
        configured_types
            .iter()
            .filter(|&&(_, count)| count == model_count)
            .map(|&(gres_type, _)| gres_type)
            .exactly_one()
            .ok()
    }
}

/// One device for each GPU of `machine`, regardless of MIG.
fn build_gpu_devices(
    machine: &Machine,
    cpu_topology: Option<(&CoreNumbering, CpuShape)>,
    release: Release,
) -> Vec<InventoryDevice> {
    let mut devices: Vec<InventoryDevice> = Vec::with_capacity(machine.gpus.len());
    let mut previous_gpu: Option<&Gpu> = None;
    for (smi_index, gpu) in machine.indexed_gpus() {
        let mut device = InventoryDevice {
            smi_index,
            detected_name: None,
            short_name: None,
            files: gpu.device_file(),
            affinity: None,
            local_cores: None,
            cores: None,
        };
        // Adjacent GPUs usually have the same model and affinity, so derived values are reused.
        let previous = previous_gpu.zip(devices.last());
        if let Some((previous_gpu, previous_device)) = previous
            && previous_gpu.name == gpu.name
        {
            device.detected_name = previous_device.detected_name.clone();
            device.short_name = previous_device.short_name.clone();
        } else {
            device.detected_name = gpu.full_name().map(normalize_gpu_name);
            device.short_name = gpu.name.as_deref().and_then(derive_short_name);
        }
        if let Some((previous_gpu, previous_device)) = previous
            && previous_gpu.cpu_affinity == gpu.cpu_affinity
            && previous_gpu.numa_affinity == gpu.numa_affinity
        {
            device.affinity = previous_device.affinity.clone();
            device.local_cores = previous_device.local_cores.clone();
        } else if let Some((numbering, shape)) = cpu_topology
            && let Some(affinity) = numbering.gpu_affinity(gpu)
        {
            device.affinity = Some(affinity.core_indexes.iter().map(CoreIndex).collect());
            device.local_cores = Some(fill_sockets(affinity.core_indexes.iter(), shape));
        }
        devices.push(device);
        previous_gpu = Some(gpu);
    }
    if let Some((_, shape)) = cpu_topology {
        assign_default_cores(&mut devices, shape, release);
    }
    devices
}

/// Where `release` accepts only one socket or the whole node, one socket keeps the affinity.
fn assign_default_cores(devices: &mut [InventoryDevice], shape: CpuShape, release: Release) {
    for index in 0..devices.len() {
        let Some(local_cores) = &devices[index].local_cores else {
            continue;
        };
        let count_peers = |devices: &[InventoryDevice]| {
            devices
                .iter()
                .filter(|other| other.local_cores.as_ref() == Some(local_cores))
                .count()
        };
        let cores = if is_accepted(local_cores, shape, release) {
            local_cores.clone()
        } else {
            let peer_index = count_peers(&devices[..index]);
            select_socket(local_cores, shape, peer_index, count_peers(devices))
        };
        devices[index].cores = Some(cores);
    }
}

fn build_mig_devices(
    machine: &Machine,
    gpu: &Gpu,
    gpu_device: &InventoryDevice,
) -> Vec<InventoryDevice> {
    let gpu_name = gpu_device.detected_name.as_deref().unwrap_or_default();
    let model = gpu_name.split('-').next().unwrap_or_default();
    let mut devices = Vec::new();
    for mig_device in &gpu.mig_devices {
        let profile = mig_device.profile.as_deref();
        let files = machine.mig_device_files(gpu, mig_device);
        devices.push(InventoryDevice {
            detected_name: profile.map(|profile| format!("{model}_{profile}")),
            short_name: profile.map(sanitize_name),
            files: files.map(|files| files.join(",")),
            ..gpu_device.clone()
        });
    }
    devices
}

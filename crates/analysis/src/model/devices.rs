//! Maps Slurm's devices to physical GPUs, and GPUs to their local cores.

use gresmap_base::IdSet;
use gresmap_hardware::{CoreNumbering, Gpu, Machine, MinorNumber, SmiIndex};
use gresmap_slurm::registration::{GresDevice, UuidSource};
use gresmap_slurm::{CoreIndex, GpuIndex, Node, NodeClass};

use crate::inventory::HardwareProfile;

/// The GPU of `machine` whose minor number is in the device file of `device`.
///
/// If `class` uses AutoDetect, [`Machine::assume_minors`] supplies the unknown minor numbers.
/// Without AutoDetect, a GPU with an unknown minor number is never found.
pub fn find_physical_gpu<'a>(
    machine: &'a Machine,
    class: &NodeClass,
    device: &GresDevice,
) -> Option<(SmiIndex, &'a Gpu)> {
    let first_file = device.file.split(',').next()?;
    let digits = first_file.strip_prefix(machine.vendor().device_file_prefix())?;
    let device_minor: u32 = digits.parse().ok()?;
    let minor = MinorNumber(device_minor);
    let mut gpus = machine.indexed_gpus();
    if let Some(found) = gpus.find(|(_, gpu)| gpu.minor == Some(minor)) {
        return Some(found);
    }
    if !class.registration.is_autodetected {
        return None;
    }
    let index = machine
        .assume_minors()
        .iter()
        .position(|&assumed| assumed == minor)?;
    machine.indexed_gpus().nth(index)
}

/// The UUID of the GPU or MIG slice `gpu` of `node`, if that node's own output gives it.
pub fn find_uuid<'a>(
    profiles: &'a [HardwareProfile],
    node: Node,
    gpu: GpuIndex,
) -> Option<&'a str> {
    let machine = profiles[node.class.machine_index?].find_own_machine(node.name)?;
    let device = node.class.registration.gpus().get(gpu.0 as usize)?;
    let (_, physical_gpu) = find_physical_gpu(machine, node.class, device)?;
    if device.uuid != Some(UuidSource::DetectedMigSlice) {
        return physical_gpu.uuid.as_deref();
    }
    let slice = physical_gpu.mig_devices.iter().find(|slice| {
        let files = machine.mig_device_files(physical_gpu, slice);
        files.is_some_and(|files| files.join(",") == device.file)
    })?;
    slice.uuid.as_deref()
}

/// The number of shards on each GPU of `machine`, apart from those on its MIG slices. Unknown minor
/// numbers are assumed.
pub(crate) fn count_shards_by_gpu(machine: &Machine, class: &NodeClass) -> Vec<u64> {
    let mut all_gres = class.registration.gres.iter();
    let shards = all_gres.find(|gres| gres.name == "shard");
    let devices = shards.map_or_default(|gres| gres.devices.as_slice());
    let prefix = machine.vendor().device_file_prefix();
    let count_shards = |minor| {
        let file = format!("{prefix}{minor}");
        let device = devices.iter().find(|device| device.file == file);
        device.map_or(0, |device| device.capacity)
    };
    machine
        .assume_minors()
        .into_iter()
        .map(count_shards)
        .collect()
}

/// The cores that are local to `gpu`, or `None` if its affinity is unknown.
pub fn find_local_cores(numbering: &CoreNumbering, gpu: &Gpu) -> Option<IdSet<CoreIndex>> {
    let affinity = numbering.gpu_affinity(gpu)?;
    Some(affinity.core_indexes.iter().map(CoreIndex).collect())
}

/// The device file of `gpu`, or of the GPU that has this MIG slice, if it is known.
pub fn find_device_file(
    gpu: GpuIndex,
    class: &NodeClass,
    profiles: &[HardwareProfile],
) -> Option<String> {
    let device = class.registration.gpus().get(gpu.0 as usize)?;
    if !class.registration.is_autodetected {
        return device.file.split(',').next().map(str::to_owned);
    }
    let machine = &profiles[class.machine_index?].machine;
    let (_, physical_gpu) = find_physical_gpu(machine, class, device)?;
    physical_gpu.device_file()
}

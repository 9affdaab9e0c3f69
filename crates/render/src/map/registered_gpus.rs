//! Pairs the GPUs that Slurm registers with the physical GPUs behind them.

use gresmap_analysis::model::devices::find_physical_gpu;
use gresmap_analysis::{Analysis, NodeSummary};
use gresmap_hardware::{Machine, SmiIndex};
use gresmap_slurm::config::is_shared_gres;
use gresmap_slurm::registration::GresDevice;
use gresmap_slurm::{GpuIndex, NodeClass};

/// A GPU or MIG slice that Slurm registers.
#[derive(Clone, Copy)]
pub(super) struct RegisteredGpu<'a> {
    pub index: GpuIndex,
    pub device: &'a GresDevice,
    /// `None` if the hardware is not known, or has no GPU with this device file.
    pub physical_index: Option<SmiIndex>,
}

/// Returns the hardware of `summary` if it has at least one GPU.
pub(super) fn find_gpu_machine<'a>(
    analysis: &'a Analysis,
    summary: &NodeSummary,
) -> Option<&'a Machine> {
    analysis
        .machine(summary)
        .filter(|machine| !machine.gpus.is_empty())
}

/// Lists the GPUs of `class` in Slurm's order. The list is empty if `class` is `None`.
pub(super) fn list_registered_gpus<'a>(
    class: Option<&'a NodeClass>,
    machine: Option<&Machine>,
) -> Vec<RegisteredGpu<'a>> {
    let Some(class) = class else {
        return Vec::new();
    };
    let mut gpus = Vec::new();
    for (index, device) in (0..).map(GpuIndex).zip(class.registration.gpus()) {
        let physical_gpu = machine.and_then(|machine| find_physical_gpu(machine, class, device));
        gpus.push(RegisteredGpu {
            index,
            device,
            physical_index: physical_gpu.map(|(physical_index, _)| physical_index),
        });
    }
    gpus
}

/// Returns the link counts between the GPUs of `class`, as `Links=` or autodetection gives them.
pub(super) fn find_link_matrix(class: &NodeClass) -> Option<&[Vec<i32>]> {
    let all_gres = &class.registration.gres;
    let gpu_gres = all_gres.iter().find(|gres| gres.name == "gpu")?;
    gpu_gres.link_matrix.as_deref()
}

/// The shards or MPS shares that one GPU is divided into.
#[derive(Clone, Copy)]
pub(super) struct ShareCapacity<'a> {
    /// `shard` or `mps`.
    pub gres_name: &'a str,
    pub count: u64,
}

/// Returns `None` if `gpu` can only be allocated whole.
pub(super) fn find_share_capacity(class: &NodeClass, gpu: GpuIndex) -> Option<ShareCapacity<'_>> {
    let mut shared_gres = class
        .registration
        .gres
        .iter()
        .filter(|gres| is_shared_gres(&gres.name));
    shared_gres.find_map(|gres| {
        let device = gres.devices.get(gpu.0 as usize)?;
        (device.capacity > 0).then_some(ShareCapacity {
            gres_name: &gres.name,
            count: device.capacity,
        })
    })
}

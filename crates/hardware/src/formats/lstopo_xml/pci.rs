//! Selects the GPUs among the PCI devices of lstopo's XML.

use crate::formats::device_fields::parse_render_minor;
use crate::gpu::{Gpu, MinorNumber, Vendor};
use crate::pci_address::PciAddress;

const VGA_CLASS: &str = "0300";
const DISPLAY_3D_CLASS: &str = "0302";
const OTHER_DISPLAY_CLASS: &str = "0380";
const ACCELERATOR_CLASS: &str = "1200";
/// ATI's ES1000, the console adapter of older servers.
const CONSOLE_ADAPTER_ID: &str = "1002:515e";
/// The starts of the names of RDMA and Slingshot adapters.
const NIC_PREFIXES: [&str; 9] = [
    "mlx", "hfi", "qib", "bnxt_re", "irdma", "efa", "rdmap", "rocep", "hsn",
];

/// What an OS device shows about the PCI device above it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OsDevice {
    /// A device of NVML, CUDA or Level Zero.
    Compute,
    /// A device of AMD's library, which has one for each compute partition.
    Rsmi,
    /// Its model is a code name on AMD's GPUs.
    OpenCl,
    RenderNode(MinorNumber),
    Nic,
}

pub fn classify_os_device(name: &str) -> Option<OsDevice> {
    if let Some(minor) = parse_render_minor(name) {
        return Some(OsDevice::RenderNode(minor));
    }
    match name.split(|c: char| c.is_ascii_digit()).next()? {
        "nvml" | "cuda" | "ze" => Some(OsDevice::Compute),
        "rsmi" => Some(OsDevice::Rsmi),
        "opencl" => Some(OsDevice::OpenCl),
        stem if NIC_PREFIXES.contains(&stem.trim_end_matches('_')) => Some(OsDevice::Nic),
        _ => None,
    }
}

/// A PCI device of a class and vendor that GPUs have.
pub struct Candidate {
    pub gpu: Gpu,
    /// It is a VGA adapter, which may only drive the console.
    needs_driver_evidence: bool,
    has_compute_device: bool,
    rsmi_device_count: usize,
}

impl Candidate {
    /// `pci_type` is like `0302 [10de:20b0] [10de:134f] a1`.
    pub fn parse(pci_type: &str, address: &str) -> Option<Self> {
        let (class, ids) = pci_type.split_once(" [")?;
        let (vendor_id, _) = ids.split_once(':')?;
        let vendor = match (vendor_id, class) {
            _ if ids.starts_with(CONSOLE_ADAPTER_ID) => return None,
            ("10de", VGA_CLASS | DISPLAY_3D_CLASS) => Vendor::Nvidia,
            ("1002", VGA_CLASS | OTHER_DISPLAY_CLASS | ACCELERATOR_CLASS) => Vendor::Amd,
            ("8086", VGA_CLASS | OTHER_DISPLAY_CLASS) => Vendor::Intel,
            _ => return None,
        };
        PciAddress::parse(address)?;
        Some(Self {
            gpu: Gpu {
                vendor,
                bus_id: Some(address.to_ascii_uppercase()),
                ..Gpu::default()
            },
            needs_driver_evidence: class == VGA_CLASS && vendor != Vendor::Nvidia,
            has_compute_device: false,
            rsmi_device_count: 0,
        })
    }

    pub fn add_os_device(&mut self, device: OsDevice) {
        match device {
            // NVIDIA's render nodes are not the device files that Slurm uses.
            OsDevice::RenderNode(minor) if self.gpu.vendor != Vendor::Nvidia => {
                self.gpu.minor.get_or_insert(minor);
            }
            OsDevice::Rsmi => self.rsmi_device_count += 1,
            OsDevice::Compute | OsDevice::OpenCl => self.has_compute_device = true,
            OsDevice::RenderNode(_) | OsDevice::Nic => {}
        }
    }

    /// `model` is that of `device`. CUDA appends a MIG profile to it.
    pub fn add_model(&mut self, device: OsDevice, model: &str) {
        if matches!(device, OsDevice::Compute | OsDevice::Rsmi) && self.gpu.name.is_none() {
            self.gpu.name = model.split(" MIG ").next().map(str::to_owned);
        }
    }

    /// Intel's integrated graphics have a render node too, so that is evidence only for AMD.
    fn is_gpu(&self) -> bool {
        !self.needs_driver_evidence
            || self.has_compute_device
            || self.rsmi_device_count > 0
            || (self.gpu.vendor == Vendor::Amd && self.gpu.minor.is_some())
    }
}

/// Returns the GPUs of one vendor in PCI order. NVIDIA's are preferred, and then AMD's, since a
/// second vendor's GPU is usually the processor's integrated one.
pub fn select_gpus(mut candidates: Vec<Candidate>) -> Vec<Gpu> {
    candidates.retain(Candidate::is_gpu);
    let vendors = candidates.iter().map(|candidate| candidate.gpu.vendor);
    let vendor = vendors.min();
    candidates.retain(|candidate| Some(candidate.gpu.vendor) == vendor);
    candidates.sort_unstable_by_key(|candidate| candidate.gpu.pci_address());
    let mut gpus = Vec::new();
    for candidate in candidates {
        let partition = Gpu {
            minor: None,
            ..candidate.gpu.clone()
        };
        gpus.push(candidate.gpu);
        let partition_count = candidate.rsmi_device_count.saturating_sub(1);
        gpus.extend(std::iter::repeat_n(partition, partition_count));
    }
    gpus
}

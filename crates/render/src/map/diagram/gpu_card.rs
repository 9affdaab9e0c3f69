//! The text of one GPU's card, which shows all of the GPU's numbers.

use gresmap_base::{IdSet, Span};
use gresmap_hardware::{Gpu, SmiIndex};
use gresmap_slurm::{CoreIndex, GpuIndex};

use crate::map::registered_gpus::RegisteredGpu;
use crate::map::svg::text::TextStyle;

/// Prefixes that are removed from a product name, in this order.
const BRAND_PREFIXES: [&str; 4] = ["NVIDIA ", "GeForce ", "Tesla ", "AMD "];

pub struct GpuCard {
    /// nvidia-smi's index if the hardware is known, and otherwise Slurm's index.
    pub number: u32,
    /// `IDX 0` if Slurm has the GPU as one device, and otherwise the vendor's `GPU0`.
    pub name: String,
    /// The product name or the GRES type.
    pub model: Option<String>,
    pub details: Vec<CardDetail>,
    pub devices: CardDevices,
    /// Indexes of NICs.
    pub nearest_nics: Vec<usize>,
    pub tooltip: String,
    /// The lines of gres.conf that define this GPU.
    pub line_spans: Vec<Span>,
}

/// A number, a device file, a core list, or a mismatch between Slurm and the hardware.
pub struct CardDetail {
    pub style: TextStyle,
    pub text: String,
}

/// What Slurm can allocate of one GPU.
pub enum CardDevices {
    Unregistered,
    Whole(GpuIndex),
    Slices(Vec<MigSlice>),
}

pub struct MigSlice {
    pub index: GpuIndex,
    /// Empty if it is not known.
    pub profile: String,
}

/// The inputs of [`GpuCard::from_hardware`].
pub(super) struct PhysicalGpu<'a> {
    pub index: SmiIndex,
    pub gpu: &'a Gpu,
    /// The GPU's local cores, if they are known and Slurm's core indexes apply to the hardware.
    pub local_cores: Option<&'a IdSet<CoreIndex>>,
    pub nearest_nics: Vec<usize>,
    /// Slurm's devices on this GPU: one, or one for each MIG slice.
    pub registered_gpus: &'a [RegisteredGpu<'a>],
    /// Whether every GPU that Slurm registers on the node matches a physical GPU. If so, an empty
    /// `registered_gpus` proves that Slurm does not use this GPU.
    pub is_matching_complete: bool,
    /// Whether the machine is a node of the cluster.
    pub is_configured: bool,
}

impl GpuCard {
    /// `gres_line_spans` has the location of each gres.conf line of the node.
    pub(super) fn from_hardware(physical: PhysicalGpu, gres_line_spans: &[Option<Span>]) -> Self {
        let gpu = physical.gpu;
        let tool_name = gpu.vendor.smi_tool_name();
        let devices = CardDevices::from_hardware(&physical);
        let mut details = list_hardware_details(&physical);
        let mut tooltip_lines = vec![format!("GPU{} in {tool_name}", physical.index)];
        tooltip_lines.extend(gpu.name.clone());
        tooltip_lines.extend(details.iter().map(|detail| detail.text.clone()));
        let mut name = format!("GPU{}", physical.index);
        if let CardDevices::Whole(index) = devices {
            name = format!("IDX {index}");
            tooltip_lines.push(format!("Slurm IDX {index}"));
            details.insert(
                0,
                CardDetail::new(TextStyle::Plain, format!("{tool_name} {}", physical.index)),
            );
        }
        let model = gpu.name.as_deref().map(|name| {
            BRAND_PREFIXES
                .into_iter()
                .fold(name, str::trim_start_matches)
        });
        Self {
            number: physical.index.0,
            name,
            model: model.map(str::to_owned),
            details,
            devices,
            nearest_nics: physical.nearest_nics,
            tooltip: tooltip_lines.join("\n"),
            line_spans: collect_line_spans(physical.registered_gpus, gres_line_spans),
        }
    }

    /// Builds the card of a GPU whose hardware is not known. If `is_autodetected` is true, the
    /// device file is only an assumption and is not shown.
    pub(super) fn from_configuration(
        gpu: RegisteredGpu,
        is_autodetected: bool,
        gres_line_spans: &[Option<Span>],
    ) -> Self {
        let device = gpu.device;
        let mut details = Vec::new();
        let mut tooltip_lines = vec![format!("Slurm IDX {}", gpu.index)];
        tooltip_lines.extend(device.gres_type.clone());
        if !is_autodetected {
            // The other files of a MIG slice are its capabilities.
            details.extend(
                device
                    .file
                    .split(',')
                    .next()
                    .map(CardDetail::from_device_file),
            );
            tooltip_lines.push(device.file.clone());
        }
        details.extend(device.cores.as_ref().map(CardDetail::from_cores));
        Self {
            number: gpu.index.0,
            name: format!("IDX {}", gpu.index),
            model: device.gres_type.clone(),
            details,
            devices: CardDevices::Whole(gpu.index),
            nearest_nics: Vec::new(),
            tooltip: tooltip_lines.join("\n"),
            line_spans: collect_line_spans(&[gpu], gres_line_spans),
        }
    }

    /// Slurm's indexes of the devices on this GPU.
    pub fn collect_indexes(&self) -> IdSet<GpuIndex> {
        match &self.devices {
            CardDevices::Unregistered => IdSet::default(),
            CardDevices::Whole(index) => IdSet::from_iter([*index]),
            CardDevices::Slices(slices) => slices.iter().map(|slice| slice.index).collect(),
        }
    }
}

impl CardDevices {
    fn from_hardware(physical: &PhysicalGpu) -> Self {
        match physical.registered_gpus {
            [] => Self::Unregistered,
            [gpu] if physical.gpu.mig_devices.is_empty() => Self::Whole(gpu.index),
            gpus => Self::Slices(gpus.iter().map(MigSlice::from_registered_gpu).collect()),
        }
    }
}

impl MigSlice {
    fn from_registered_gpu(gpu: &RegisteredGpu) -> Self {
        let gres_type = gpu.device.gres_type.as_deref().unwrap_or_default();
        Self {
            index: gpu.index,
            profile: gres_type.rsplit('_').next().unwrap_or(gres_type).to_owned(),
        }
    }
}

impl CardDetail {
    fn new(style: TextStyle, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { style, text }
    }

    fn from_device_file(file: &str) -> Self {
        Self::new(TextStyle::Plain, file.replace("/dev/dri/", "dri/"))
    }

    fn from_cores(cores: &IdSet<CoreIndex>) -> Self {
        Self::new(TextStyle::Faint, format!("cores {cores}"))
    }
}

fn list_hardware_details(physical: &PhysicalGpu) -> Vec<CardDetail> {
    let gpu = physical.gpu;
    let mut details = Vec::new();
    details.extend(
        gpu.device_file()
            .as_deref()
            .map(CardDetail::from_device_file),
    );
    if let Some(address) = &gpu.bus_id {
        details.push(CardDetail::new(
            TextStyle::Faint,
            shorten_pci_address(address),
        ));
    }
    if let Some(local_cores) = physical.local_cores {
        details.push(CardDetail::from_cores(local_cores));
        let mut slurm_cores = physical
            .registered_gpus
            .iter()
            .filter_map(|gpu| gpu.device.cores.as_ref());
        if let Some(cores) = slurm_cores.find(|cores| !local_cores.overlaps(cores)) {
            details.push(CardDetail::new(
                TextStyle::Alert,
                format!("Slurm has {cores}"),
            ));
        }
    }
    if physical.registered_gpus.is_empty() {
        for mig_device in &gpu.mig_devices {
            let profile = mig_device.profile.as_deref().unwrap_or("slice");
            details.push(CardDetail::new(TextStyle::Plain, format!("MIG {profile}")));
        }
        if physical.is_matching_complete {
            details.push(CardDetail::new(TextStyle::Alert, "not in Slurm"));
        } else if physical.is_configured {
            details.push(CardDetail::new(TextStyle::Alert, "IDX unknown"));
        }
    }
    details
}

/// Shortens an eight-digit PCI domain to four digits. The first four are always zero.
fn shorten_pci_address(address: &str) -> &str {
    match address.strip_prefix("0000") {
        Some(suffix) if !suffix.starts_with(':') => suffix,
        _ => address,
    }
}

fn collect_line_spans(gpus: &[RegisteredGpu], gres_line_spans: &[Option<Span>]) -> Vec<Span> {
    gpus.iter()
        .filter_map(|gpu| *gres_line_spans.get(gpu.device.line_index?)?)
        .collect()
}

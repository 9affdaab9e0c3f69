//! The content of a map as two tables: the GPUs, and the links between them.

use gresmap_analysis::Analysis;
use gresmap_analysis::model::devices::find_local_cores;
use gresmap_base::IdSet;
use gresmap_hardware::{CoreNumbering, Device, Gpu, LinkType, Machine, SmiIndex};
use gresmap_slurm::{Cluster, GpuIndex, NodeClass};

use super::overlay::AllocationOverlay;
use super::registered_gpus::{
    RegisteredGpu, find_gpu_machine, find_link_matrix, list_registered_gpus,
};
use super::view::NodeView;

/// The column headings of the GPU table of a node with NVIDIA's variable.
pub const HEADINGS: [&str; 9] = [
    "nvidia-smi",
    "Device file",
    "Slurm IDX",
    "CUDA_VISIBLE_DEVICES",
    "Model",
    "PCI address",
    "Slurm cores",
    "OS CPUs",
    "Use",
];

/// The index in [`HEADINGS`] of the environment variable.
const VARIABLE_COLUMN: usize = 3;

/// The text of a cell whose value is not known.
const UNKNOWN: &str = "?";

/// One row of the GPU table.
pub struct GpuRow {
    /// The `data-gpu` attribute of the GPU's card on the map.
    pub card_number: u32,
    /// Such as `GPU0` in the vendor's numbering, or `IDX 0` if the hardware is not known.
    pub name: String,
    /// Slurm's indexes of the GPU or of its MIG slices.
    pub slurm_indexes: IdSet<GpuIndex>,
    /// One cell for each of [`HEADINGS`].
    pub cells: [String; HEADINGS.len()],
}

/// One cell of the link matrix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkCell {
    /// The link type as nvidia-smi prints it, the count from `Links=`, or `?`.
    pub text: String,
    /// Whether NVLink or XGMI connects the two GPUs.
    pub is_direct: bool,
}

/// The columns of a [`GpuRow`] that do not depend on jobs. `None` means not known.
struct GpuProperties {
    card_number: u32,
    slurm_indexes: IdSet<GpuIndex>,
    smi_index: Option<SmiIndex>,
    device_file: Option<String>,
    model: Option<String>,
    pci_address: Option<String>,
    cores: Option<String>,
    os_cpus: Option<String>,
}

/// Returns [`HEADINGS`] with the vendor's tool, and the variable that the tasks of the node get.
pub fn build_headings(view: &NodeView, analysis: &Analysis) -> [&'static str; HEADINGS.len()] {
    let class = analysis.node_class(&analysis.node_summaries[view.summary_index]);
    let mut headings = HEADINGS;
    if let Some(machine) = find_gpu_machine(analysis, &analysis.node_summaries[view.summary_index])
    {
        headings[0] = machine.vendor().smi_tool_name();
    }
    if let Some(variable) = class.and_then(|class| class.registration.environment.variables.first())
    {
        headings[VARIABLE_COLUMN] = variable.name();
    }
    headings
}

/// Returns a row for each physical GPU, or for each of Slurm's GPUs if the hardware is not known.
pub fn build_gpu_rows(view: &NodeView, analysis: &Analysis) -> Vec<GpuRow> {
    let summary = &analysis.node_summaries[view.summary_index];
    let class = analysis.node_class(summary);
    let machine = find_gpu_machine(analysis, summary);
    let registered_gpus = list_registered_gpus(class, machine);
    let gpus: Vec<GpuProperties> = if let Some(machine) = machine {
        let numbering = summary.core_numbering.as_deref();
        machine
            .indexed_gpus()
            .map(|(index, gpu)| {
                GpuProperties::from_hardware(index, gpu, numbering, &registered_gpus)
            })
            .collect()
    } else {
        let is_autodetected = class.is_some_and(|class| class.registration.is_autodetected);
        registered_gpus
            .iter()
            .map(|gpu| GpuProperties::from_configuration(gpu, is_autodetected))
            .collect()
    };
    gpus.into_iter()
        .map(|gpu| {
            let variable = format_variable(&gpu.slurm_indexes, class, &analysis.cluster);
            gpu.into_row(&view.overlay, variable)
        })
        .collect()
}

impl GpuProperties {
    fn from_hardware(
        index: SmiIndex,
        gpu: &Gpu,
        numbering: Option<&CoreNumbering>,
        registered_gpus: &[RegisteredGpu],
    ) -> Self {
        let slurm_indexes = registered_gpus
            .iter()
            .filter(|registered| registered.physical_index == Some(index))
            .map(|registered| registered.index);
        let cores = numbering.and_then(|numbering| find_local_cores(numbering, gpu));
        let os_cpus = match numbering.and_then(|numbering| numbering.gpu_affinity(gpu)) {
            Some(affinity) => Some(&affinity.cpus),
            None => gpu.cpu_affinity.as_ref(),
        };
        Self {
            card_number: index.0,
            slurm_indexes: slurm_indexes.collect(),
            smi_index: Some(index),
            device_file: gpu.device_file(),
            model: gpu.name.clone(),
            pci_address: gpu.bus_id.clone(),
            cores: cores.as_ref().map(IdSet::to_string),
            os_cpus: os_cpus.map(IdSet::to_string),
        }
    }

    /// If `is_autodetected` is true, the device file is only an assumption and is not shown.
    fn from_configuration(gpu: &RegisteredGpu, is_autodetected: bool) -> Self {
        Self {
            card_number: gpu.index.0,
            slurm_indexes: IdSet::from_iter([gpu.index]),
            smi_index: None,
            device_file: (!is_autodetected).then(|| gpu.device.file.clone()),
            model: gpu.device.gres_type.clone(),
            pci_address: None,
            cores: gpu.device.cores.as_ref().map(IdSet::to_string),
            os_cpus: None,
        }
    }

    fn into_row(self, overlay: &AllocationOverlay, variable: String) -> GpuRow {
        let cells = [
            format_cell(self.smi_index),
            format_cell(self.device_file),
            format_cell(Some(&self.slurm_indexes)),
            variable,
            format_cell(self.model),
            format_cell(self.pci_address),
            format_cell(self.cores),
            format_cell(self.os_cpus),
            format_usage(&self.slurm_indexes, overlay),
        ];
        GpuRow {
            card_number: self.card_number,
            name: match self.smi_index {
                Some(index) => format!("GPU{index}"),
                None => format!("IDX {}", self.card_number),
            },
            slurm_indexes: self.slurm_indexes,
            cells,
        }
    }
}

/// Formats `value`. A missing or empty value is shown as unknown.
fn format_cell(value: Option<impl ToString>) -> String {
    value
        .map(|value| value.to_string())
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| UNKNOWN.to_owned())
}

/// Describes how a task's environment lists the GPU that has `slurm_indexes`.
fn format_variable(
    slurm_indexes: &IdSet<GpuIndex>,
    class: Option<&NodeClass>,
    cluster: &Cluster,
) -> String {
    let (Some(class), Some(first_index)) = (class, slurm_indexes.first()) else {
        return UNKNOWN.to_owned();
    };
    let environment = &class.registration.environment;
    let Some(variable) = environment.variables.first() else {
        return "unset".to_owned();
    };
    if slurm_indexes.len() > 1 {
        return "by slice".to_owned();
    }
    if let Some(device) = class.registration.gpus().get(first_index.0 as usize)
        && device
            .uuid
            .as_ref()
            .is_some_and(|source| environment.lists_uuid(source))
        && variable.accepts_uuids(cluster.release.features())
    {
        return "by UUID".to_owned();
    }
    match cluster.slurm_conf.policy.constrains_devices {
        Some(true) => "from 0 in each job".to_owned(),
        Some(false) => slurm_indexes.to_string(),
        None => format!("{slurm_indexes}, or from 0 if constrained"),
    }
}

fn format_usage(slurm_indexes: &IdSet<GpuIndex>, overlay: &AllocationOverlay) -> String {
    let mut labels = Vec::new();
    let holders = overlay.format_holders(&|resources| resources.gpus.overlaps(slurm_indexes));
    labels.extend(holders.as_deref());
    if overlay.lost_gpus.overlaps(slurm_indexes) {
        labels.push("dropped off");
    }
    if overlay.drained_gpus.overlaps(slurm_indexes) {
        labels.push("drained");
    }
    for (label, resources) in overlay.labeled_requests() {
        if resources.gpus.overlaps(slurm_indexes) {
            labels.push(label);
        }
    }
    if labels.is_empty() {
        return "free".to_owned();
    }
    labels.join(", ")
}

/// Returns the connection between each pair of GPUs, in the order of [`build_gpu_rows`].
///
/// It comes from the hardware if the GPUs are known, and otherwise from `Links=`.
pub fn build_link_cells(view: &NodeView, analysis: &Analysis) -> Option<Vec<Vec<LinkCell>>> {
    let summary = &analysis.node_summaries[view.summary_index];
    match find_gpu_machine(analysis, summary) {
        Some(machine) => build_hardware_links(machine),
        None => build_configured_links(analysis.node_class(summary)?),
    }
}

fn build_hardware_links(machine: &Machine) -> Option<Vec<Vec<LinkCell>>> {
    if machine.topology_matrix.is_empty() {
        return None;
    }
    let mut matrix = Vec::new();
    for (from, _) in machine.indexed_gpus() {
        let row = machine.indexed_gpus().map(|(to, _)| {
            let link_type = machine.link_type(Device::Gpu(from), Device::Gpu(to));
            LinkCell {
                text: format_cell(link_type),
                is_direct: matches!(link_type, Some(LinkType::NvLink(_) | LinkType::Xgmi)),
            }
        });
        matrix.push(row.collect());
    }
    Some(matrix)
}

fn build_configured_links(class: &NodeClass) -> Option<Vec<Vec<LinkCell>>> {
    let mut matrix = Vec::new();
    for link_counts in find_link_matrix(class)? {
        let row = link_counts.iter().map(|&link_count| LinkCell {
            text: link_count.to_string(),
            is_direct: link_count > 0,
        });
        matrix.push(row.collect());
    }
    Some(matrix)
}

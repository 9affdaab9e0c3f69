//! The generated values of one target as data, from which the admin's own lines are edited.

use gresmap_base::IdSet;
use gresmap_hardware::CpuShape;
use gresmap_slurm::config::GresItem;
use gresmap_slurm::{AutodetectMode, CoreIndex};

use super::autodetect::{AutoDetectBlocker, select_autodetect_mode};
use super::gres_lines::{OtherGresLines, list_other_gres_lines};
use super::line::GeneratedLine;
use super::node_line::{compute_real_memory_mb, format_node_attributes, format_node_parameters};
use super::options::{GeneratorOptions, GresConfStyle};
use super::plan::GenerationPlan;

#[derive(Debug)]
pub(crate) struct NodeValues {
    pub node_names: Vec<String>,
    /// False if `node_names` is a placeholder.
    pub is_named: bool,
    /// `None` if the input determines neither the CPU shape nor every GPU.
    pub hardware: Option<HardwareValues>,
}

#[derive(Debug)]
pub(crate) struct HardwareValues {
    /// A new node line, without its `NodeName=`.
    pub node_attributes: String,
    pub shape: CpuShape,
    pub memory_mb: Option<u64>,
    /// The value of `Parameters=`, if it must change.
    pub parameters: Option<String>,
    pub gres: Vec<GresItem>,
    /// In Slurm's index order.
    pub gpus: Vec<GpuValues>,
    /// `None` if AutoDetect would not be correct.
    pub autodetect_mode: Option<AutodetectMode>,
    /// The style for nodes that have no GPU lines yet.
    pub style: GresConfStyle,
    pub other_gres: Vec<OtherGres>,
}

#[derive(Debug)]
pub(crate) struct GpuValues {
    /// Joined by commas.
    pub files: Option<String>,
    pub gres_type: Option<String>,
    pub cores: Option<IdSet<CoreIndex>>,
}

/// A GRES beside the GPUs whose lines are generated.
#[derive(Debug)]
pub(crate) struct OtherGres {
    pub name: String,
    /// Without `NodeName=`.
    pub lines: Vec<String>,
    /// Whether a job gets access only to the devices that it requests.
    pub has_device_files: bool,
}

impl NodeValues {
    pub(super) fn new(
        plan: &GenerationPlan,
        blocker: Option<AutoDetectBlocker>,
        options: &GeneratorOptions,
    ) -> Self {
        let target = plan.target;
        let other_lines = list_other_gres_lines(plan, options);
        let is_complete = other_lines.iter().all(|gres| gres.is_complete);
        let shape = plan
            .shape
            .filter(|_| is_complete && !plan.keeps_existing_gpus);
        let hardware = shape.map(|shape| HardwareValues {
            node_attributes: format_node_attributes(plan, None, &target.node_names),
            shape,
            memory_mb: compute_real_memory_mb(target),
            parameters: format_node_parameters(plan, target.definition),
            gres: plan.gres.clone(),
            gpus: list_gpu_values(plan),
            autodetect_mode: blocker.is_none().then(|| select_autodetect_mode(plan)),
            style: plan.select_style(options),
            other_gres: list_other_gres(other_lines),
        });
        Self {
            node_names: target.node_names.clone(),
            is_named: target.is_named,
            hardware,
        }
    }
}

fn list_gpu_values(plan: &GenerationPlan) -> Vec<GpuValues> {
    let mut gpus = Vec::new();
    for typed_device in &plan.devices {
        let device = plan.get_device(typed_device);
        gpus.push(GpuValues {
            files: device.files.clone(),
            gres_type: typed_device.gres_type.clone(),
            cores: plan.select_cores(device).cloned(),
        });
    }
    gpus
}

fn list_other_gres(other_lines: Vec<OtherGresLines>) -> Vec<OtherGres> {
    let mut items = Vec::new();
    for gres in other_lines {
        let lines = gres.lines.into_iter().filter_map(|line| match line {
            GeneratedLine::Setting(text) => Some(text),
            GeneratedLine::Comment(_) | GeneratedLine::IncompleteSetting(_) => None,
        });
        items.push(OtherGres {
            name: gres.name,
            lines: lines.collect(),
            has_device_files: gres.has_device_files,
        });
    }
    items.retain(|item| !item.lines.is_empty());
    items
}

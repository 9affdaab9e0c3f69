//! The edits that make slurm.conf and gres.conf describe the GPUs that a node has.
//!
//! The hardware determines which devices exist. If it is unknown, gres.conf does. The types in
//! slurm.conf are kept where possible, because job scripts name them.

use gresmap_hardware::{Machine, NvLinkTopology, SmiIndex, Vendor};
use gresmap_slurm::AutodetectMode;
use gresmap_slurm::config::CoreList;
use gresmap_slurm::registration::has_wildcard;
use gresmap_slurm::registration::split_render_file;

use super::configured_gpu::ConfiguredGpu;
use super::context::NodeContext;
use super::gpu_editor::GpuEditor;
use super::model_names::is_other_model_name;
use crate::fix::FixPlan;
use crate::generate::devices::{DeviceInventory, InventoryDevice};
use crate::generate::type_names::matches_detected_name;

/// Chooses the `Type=` of each physical device.
struct TypeSelector<'a> {
    context: &'a NodeContext<'a>,
    inventory: &'a DeviceInventory,
    /// The type and the count of each typed item in `Gres=`.
    configured_types: Vec<(&'a str, u64)>,
    uses_autodetect: bool,
}

/// Returns no edit if the input does not determine the GPUs.
pub(super) fn plan_expected_gpus(context: &NodeContext) -> FixPlan {
    let uses_autodetect = context.class.registration.autodetect_mode.is_some();
    let mut expected = match &context.inventory {
        Some(inventory) if uses_autodetect || inventory.has_all_files() => {
            list_physical_gpus(context, inventory, uses_autodetect)
        }
        _ if uses_autodetect => Vec::new(),
        _ => list_gpus_from_lines(context),
    };
    if expected.iter().any(|gpu| gpu.gres_type.is_none()) {
        for gpu in &mut expected {
            gpu.gres_type = None;
        }
    }
    let mut plan = if uses_autodetect {
        plan_with_autodetect(context, expected)
    } else {
        plan_without_autodetect(context, &expected)
    };
    // The hardware may have decided any count or type that changes.
    plan.uses_hardware |= context.inventory.is_some() && !plan.effects.is_empty();
    plan
}

/// The physical GPUs under the types and counts that `Gres=` has. Returns `None` if they do not fit
/// those.
pub(super) fn assign_configured_types<'a>(context: &'a NodeContext<'a>) -> Option<GpuEditor<'a>> {
    let inventory = context.inventory_with_files()?;
    let expected = list_physical_gpus(context, inventory, false);
    let mut editor = GpuEditor::with_gpus(context, assign_to_lines(&context.gpus, &expected));
    if context.has_mig() || !editor.plan_gres_count().edits.is_empty() {
        return None;
    }
    if matches!(&inventory.nvlinks, Some(NvLinkTopology::Direct(links)) if !links.is_empty()) {
        editor.set_hardware_links();
    }
    Some(editor)
}

/// With AutoDetect, a line is needed only to add to what is detected, so none is added.
fn plan_with_autodetect(context: &NodeContext, expected: Vec<ConfiguredGpu>) -> FixPlan {
    let mut kept_gpus = Vec::new();
    for gpu in context.gpus.iter().filter(|gpu| !gpu.files.is_empty()) {
        let files = if uses_amd_detector(context) {
            split_render_file(&gpu.files)
        } else {
            Some(&*gpu.files)
        };
        if let Some(physical) = expected
            .iter()
            .find(|physical| Some(&*physical.files) == files)
        {
            kept_gpus.push(ConfiguredGpu {
                gres_type: physical.gres_type.clone(),
                ..gpu.clone()
            });
        } else if expected.is_empty() {
            kept_gpus.push(gpu.clone());
        }
    }
    let plan = GpuEditor::with_gpus(context, kept_gpus).plan_line_edits();
    if expected.is_empty() {
        return plan;
    }
    plan.chain(GpuEditor::with_gpus(context, expected).plan_gres_count())
}

/// That detector reports whole GPUs, each with a card node after its render node.
fn uses_amd_detector(context: &NodeContext) -> bool {
    context.class.registration.autodetect_mode == Some(AutodetectMode::Amd)
}

fn plan_without_autodetect(context: &NodeContext, expected: &[ConfiguredGpu]) -> FixPlan {
    if expected.is_empty() {
        return FixPlan::default();
    }
    let mut editor = GpuEditor::with_gpus(context, assign_to_lines(&context.gpus, expected));
    if context.gpu_lines.is_empty() {
        editor.set_vendor_flags();
    }
    // A corrected file keeps the links of its line.
    if editor.gpus.len() != context.gpus.len() {
        editor.update_links();
    }
    editor.plan_line_edits().chain(editor.plan_gres_count())
}

fn list_physical_gpus(
    context: &NodeContext,
    inventory: &DeviceInventory,
    uses_autodetect: bool,
) -> Vec<ConfiguredGpu> {
    let selector = TypeSelector {
        context,
        inventory,
        configured_types: context.list_configured_types(),
        uses_autodetect,
    };
    let may_add_type = selector.may_add_type();
    let mut gpus = Vec::new();
    for device in &inventory.devices {
        if uses_amd_detector(context)
            && let Some(machine) = context.machine
            && machine.is_secondary_partition(device.smi_index.0 as usize)
        {
            continue;
        }
        let gres_type = match selector.find_existing_type(device) {
            Some(gres_type) => Some(gres_type.to_owned()),
            None if may_add_type => device.short_name.clone(),
            None => None,
        };
        gpus.push(ConfiguredGpu {
            files: device.files.clone().unwrap_or_default(),
            gres_type,
            cores: device.cores.clone().map(CoreList::from),
            ..ConfiguredGpu::default()
        });
    }
    gpus
}

impl<'a> TypeSelector<'a> {
    /// AMD's and Intel's GPUs get no new type, and neither do identical GPUs that have none in either file.
    fn may_add_type(&self) -> bool {
        let context = self.context;
        let has_other_vendor = context
            .machine
            .is_some_and(|machine| machine.vendor() != Vendor::Nvidia);
        let is_untyped = self.configured_types.is_empty()
            && context.configured_gpu_count() > 0
            && context.gpus.iter().all(|gpu| gpu.gres_type.is_none());
        let is_homogeneous = self.inventory.is_single_model() && !context.has_mig();
        !(has_other_vendor || (is_untyped && is_homogeneous))
    }

    /// The type in either file that suits `device` best.
    fn find_existing_type(&self, device: &InventoryDevice) -> Option<&'a str> {
        let detected_name = device.detected_name.as_deref().unwrap_or_default();
        let line_type = self.find_line_type(device);
        if let Some(line_type) = line_type
            && let Some(shared_type) = self.find_configured_spelling(line_type)
            && (!self.uses_autodetect || matches_detected_name(shared_type, detected_name))
            && !is_other_model_name(shared_type, device)
        {
            return Some(shared_type);
        }
        if let Some(gres_type) =
            self.inventory
                .find_configured_type(device, &self.configured_types, true)
        {
            return Some(gres_type);
        }
        let accepts_any_type = self.configured_types.is_empty() && !self.uses_autodetect;
        if let Some(line_type) = line_type
            && (accepts_any_type || matches_detected_name(line_type, detected_name))
        {
            return Some(line_type);
        }
        self.inventory
            .find_configured_type(device, &self.configured_types, self.uses_autodetect)
            .filter(|gres_type| !is_other_model_name(gres_type, device))
    }

    /// The type that gres.conf gives `device`, or else another device of its model.
    fn find_line_type(&self, device: &InventoryDevice) -> Option<&'a str> {
        let get_type = |device: &InventoryDevice| {
            let files = device.files.as_ref()?;
            let gpu = self.context.gpus.iter().find(|gpu| gpu.files == *files)?;
            gpu.gres_type.as_deref()
        };
        let mut same_model = self
            .inventory
            .devices
            .iter()
            .filter(|other| other.detected_name == device.detected_name);
        get_type(device).or_else(|| same_model.find_map(get_type))
    }

    /// The type in `Gres=` that equals `gres_type` without regard to case.
    fn find_configured_spelling(&self, gres_type: &str) -> Option<&'a str> {
        let mut names = self.configured_types.iter().map(|&(name, _)| name);
        names.find(|name| name.eq_ignore_ascii_case(gres_type))
    }
}

/// The distinct GPUs of gres.conf, with the types of `Gres=`.
fn list_gpus_from_lines(context: &NodeContext) -> Vec<ConfiguredGpu> {
    let configured_types: Vec<&str> = context
        .list_configured_types()
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    let mut gpus: Vec<ConfiguredGpu> = Vec::new();
    for gpu in &context.gpus {
        let mut files = gpu.files.clone();
        if gpus.iter().any(|listed| listed.files == files) {
            files = guess_mistyped_file(&files, &gpus, context).unwrap_or_default();
        }
        if files.is_empty() || has_wildcard(&files) {
            continue;
        }
        let line_type = gpu.gres_type.as_deref();
        let gres_type = match configured_types[..] {
            [only_type] => Some(only_type),
            _ => line_type.map(|line_type| {
                let mut names = configured_types.iter().copied();
                names
                    .find(|name| name.eq_ignore_ascii_case(line_type))
                    .unwrap_or(line_type)
            }),
        };
        gpus.push(ConfiguredGpu {
            files,
            gres_type: gres_type.map(str::to_owned),
            ..gpu.clone()
        });
    }
    // A machine's GPUs together have the default files, in some order. With several types, the
    // order would matter.
    if gpus.is_empty() && configured_types.len() < 2 && !context.has_mig() {
        return list_default_gpus(context, configured_types.first().copied());
    }
    gpus
}

/// The first of NVIDIA's usual files that no GPU has, if `Gres=` counts the line with the repeated
/// `file` as a GPU.
fn guess_mistyped_file(
    file: &str,
    listed_gpus: &[ConfiguredGpu],
    context: &NodeContext,
) -> Option<String> {
    let prefix = Vendor::Nvidia.device_file_prefix();
    file.strip_prefix(prefix)?.parse::<u32>().ok()?;
    if context.gpus.len() as u64 != context.configured_gpu_count() {
        return None;
    }
    let mut candidates = (0..context.gpus.len()).map(|minor| format!("{prefix}{minor}"));
    candidates.find(|candidate| {
        let mut gpus = context.gpus.iter().chain(listed_gpus);
        gpus.all(|gpu| gpu.files != *candidate)
    })
}

fn list_default_gpus(context: &NodeContext, gres_type: Option<&str>) -> Vec<ConfiguredGpu> {
    let vendor = context.machine.map(Machine::vendor).unwrap_or_default();
    let gpu_count = match &context.inventory {
        Some(inventory) => inventory.devices.len() as u32,
        None => context.configured_gpu_count() as u32,
    };
    let minors = context.machine.map_or_default(Machine::assume_minors);
    let create_gpu = |index: u32| ConfiguredGpu {
        files: format!(
            "{}{}",
            vendor.device_file_prefix(),
            minors
                .get(index as usize)
                .copied()
                .unwrap_or(vendor.default_minor(SmiIndex(index)))
        ),
        gres_type: gres_type.map(str::to_owned),
        ..ConfiguredGpu::default()
    };
    (0..gpu_count).map(create_gpu).collect()
}

/// Assigns each of the `expected` GPUs to a line: the one that lists it, or else one with a wrong
/// or missing file, or else that of its neighbour.
fn assign_to_lines(current: &[ConfiguredGpu], expected: &[ConfiguredGpu]) -> Vec<ConfiguredGpu> {
    let mut unlisted = expected
        .iter()
        .filter(|gpu| find_by_files(current, gpu).is_none());
    let mut gpus: Vec<ConfiguredGpu> = Vec::new();
    for current_gpu in current {
        if let Some(index) = find_by_files(expected, current_gpu)
            && find_by_files(&gpus, current_gpu).is_none()
        {
            gpus.push(ConfiguredGpu {
                gres_type: expected[index].gres_type.clone(),
                ..current_gpu.clone()
            });
        } else if let Some(gpu) = unlisted.next() {
            let mut gpu = move_to_line(gpu, current_gpu);
            // A corrected file keeps the cores of its line. A later rule checks them.
            if current.len() == expected.len() && !current_gpu.files.is_empty() {
                gpu.cores.clone_from(&current_gpu.cores);
            }
            gpus.push(gpu);
        }
    }

    for gpu in unlisted {
        let mut successors = expected.iter().skip_while(|other| other.files != gpu.files);
        let successor_index = successors.find_map(|other| find_by_files(&gpus, other));
        let neighbour = match successor_index {
            Some(index) => gpus.get(index),
            None => gpus.last(),
        };
        let gpu = match neighbour {
            Some(neighbour) if !current.is_empty() => move_to_line(gpu, neighbour),
            _ => gpu.clone(),
        };
        gpus.insert(successor_index.unwrap_or(gpus.len()), gpu);
    }
    gpus
}

/// The index of the first of `gpus` with the files of `gpu`.
fn find_by_files(gpus: &[ConfiguredGpu], gpu: &ConfiguredGpu) -> Option<usize> {
    gpus.iter().position(|other| other.files == gpu.files)
}

/// Puts `gpu` on the line of `neighbour`. It has cores only if that line does.
fn move_to_line(gpu: &ConfiguredGpu, neighbour: &ConfiguredGpu) -> ConfiguredGpu {
    ConfiguredGpu {
        line_index: neighbour.line_index,
        cores: neighbour.cores.as_ref().and(gpu.cores.clone()),
        links: neighbour.links.clone(),
        ..gpu.clone()
    }
}

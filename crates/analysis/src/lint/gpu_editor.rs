//! Compares a changed list of GPUs with a node's lines of gres.conf, to give the edits between them.

use gresmap_hardware::SmiIndex;
use gresmap_slurm::config::{ChunkSettings, GresItem, GresLine, LinkList};
use gresmap_slurm::hostlist;
use gresmap_slurm::syntax::quote_value;
use itertools::Itertools;

use super::configured_gpu::{ConfiguredGpu, IndexedLine};
use super::context::NodeContext;
use super::gpu_effects::build_line_plan;
use crate::fix::{Assignment, ConfigEdit, FixPlan};
use crate::generate::format_gpu_flags;

/// A copy of a node's configured GPUs that a fix can change.
#[derive(Clone)]
pub(super) struct GpuEditor<'a> {
    context: &'a NodeContext<'a>,
    pub gpus: Vec<ConfiguredGpu>,
    /// The `Flags=` of every GPU line. `None` leaves the flags as they are.
    flags: Option<String>,
}

impl<'a> GpuEditor<'a> {
    pub fn new(context: &'a NodeContext<'a>) -> Self {
        Self::with_gpus(context, context.gpus.clone())
    }

    pub fn with_gpus(context: &'a NodeContext<'a>, gpus: Vec<ConfiguredGpu>) -> Self {
        Self {
            context,
            gpus,
            flags: None,
        }
    }

    /// Gives every GPU line the environment flag that AutoDetect would set, beside existing flags.
    pub fn set_vendor_flags(&mut self) {
        let context = self.context;
        if let Some(machine) = context.machine {
            let lines = context.gres_lines.iter().map(|indexed| indexed.line);
            self.flags = format_gpu_flags(lines, machine.vendor(), context.cluster.release);
        }
    }

    /// Indexes into `gpus`, in the order in which Slurm numbers them: type by type.
    pub fn compute_slurm_order(&self) -> Vec<usize> {
        let items = self.count_by_type();
        let mut order: Vec<usize> = (0..self.gpus.len()).collect();
        order.sort_by_key(|&index| {
            items
                .iter()
                .position(|item| item.gres_type == self.gpus[index].gres_type)
        });
        order
    }

    /// If any GPU has links, gives each the links of the hardware, or removes them if those are
    /// unknown.
    pub fn update_links(&mut self) {
        if self.gpus.iter().any(|gpu| gpu.links.is_some()) {
            self.set_hardware_links();
        }
    }

    /// Gives each GPU the links of the hardware, or none if those are unknown.
    pub fn set_hardware_links(&mut self) {
        let order = self.compute_slurm_order();
        let smi_indexes: Option<Vec<SmiIndex>> = order
            .iter()
            .map(|&index| Some(self.context.find_device(&self.gpus[index])?.smi_index))
            .collect();
        let nvlinks = self
            .context
            .inventory
            .as_ref()
            .and_then(|inventory| inventory.nvlinks.as_ref());
        for (slurm_index, &index) in order.iter().enumerate() {
            self.gpus[index].links = None;
            if let Some(nvlinks) = nvlinks
                && let Some(smi_indexes) = &smi_indexes
            {
                let count_lanes = |other: usize| {
                    nvlinks.lane_count_between(smi_indexes[slurm_index], smi_indexes[other])
                };
                self.gpus[index].links =
                    Some(LinkList::from_lanes(order.len(), slurm_index, count_lanes));
            }
        }
    }

    /// The `gpu` items of a `Gres=` that counts `gpus`. If the current `Gres=` has all of their
    /// types, they are in its order.
    fn count_by_type(&self) -> Vec<GresItem> {
        let mut items = Vec::new();
        for gpu in &self.gpus {
            GresItem::merge_into(&mut items, GresItem::new("gpu", gpu.gres_type.clone(), 1));
        }
        let find_current_index = |item: &GresItem| {
            let mut current_items = self.context.definition.gres_by_name("gpu");
            current_items.position(|current| current.gres_type == item.gres_type)
        };
        if items.iter().all(|item| find_current_index(item).is_some()) {
            items.sort_by_key(find_current_index);
        }
        items
    }

    /// The plan that makes `Gres=` count `gpus`. It is empty if `Gres=` does already.
    pub fn plan_gres_count(&self) -> FixPlan {
        self.context.plan_gres_change("gpu", self.count_by_type())
    }

    /// The plan that makes gres.conf list `gpus`.
    pub fn plan_line_edits(&self) -> FixPlan {
        let mut edits: Vec<ConfigEdit> = self
            .context
            .gpu_lines
            .iter()
            .filter_map(|&line| self.compute_line_edit(line))
            .collect();
        for gpus in self.gpus.chunk_by(can_share_line) {
            if gpus[0].line_index.is_none() {
                let mut line = format_new_line(gpus, self.flags.as_deref());
                if let Some(chunks) = self.find_chunks(&gpus[0]) {
                    line += &format!(" {chunks}");
                }
                edits.push(ConfigEdit::AddGresLine(line));
            }
        }
        build_line_plan(edits, &self.gpus, self.context)
    }

    /// The chunks of the existing lines of the type of `gpu`, which a new line must repeat.
    fn find_chunks(&self, gpu: &ConfiguredGpu) -> Option<ChunkSettings> {
        let mut lines = self.context.gpu_lines.iter().map(|indexed| indexed.line);
        let line = lines.find(|line| {
            line.entry.get("Type").map(|pair| &*pair.value) == gpu.gres_type.as_deref()
        })?;
        ChunkSettings::from_line(line).ok()?
    }

    fn compute_line_edit(&self, IndexedLine { index, line }: IndexedLine) -> Option<ConfigEdit> {
        let is_on_line = |gpu: &&ConfiguredGpu| gpu.line_index == Some(index);
        let new_gpus: Vec<ConfiguredGpu> = self.gpus.iter().filter(is_on_line).cloned().collect();
        let current_gpus = self.context.gpus.iter().filter(is_on_line);
        let has_exact_name = line.name().is_none_or(|name| &*name.value == "gpu");
        let flags = self.flags.as_deref();
        let has_flags =
            flags.is_none() || flags == line.entry.get("Flags").map(|pair| &*pair.value);
        if has_exact_name && has_flags && current_gpus.eq(&new_gpus) {
            return None;
        }
        let variants = new_gpus
            .chunk_by(can_share_line)
            .map(|gpus| compute_assignments(gpus, flags, Some(line)));
        Some(ConfigEdit::ReplaceGresLine {
            line_index: index,
            variants: variants.collect(),
        })
    }
}

fn can_share_line(left: &ConfiguredGpu, right: &ConfiguredGpu) -> bool {
    left.line_index == right.line_index
        && left.gres_type == right.gres_type
        && left.cores == right.cores
        && left.links == right.links
        && !left.has_multiple_files()
        && !right.has_multiple_files()
}

fn format_new_line(gpus: &[ConfiguredGpu], flags: Option<&str>) -> String {
    compute_assignments(gpus, flags, None)
        .into_iter()
        .filter_map(|Assignment { key, value }| Some(format!("{key}={}", quote_value(&value?))))
        .join(" ")
}

/// The assignments that make `line`, or a new line, list `gpus`, which can share a line.
fn compute_assignments(
    gpus: &[ConfiguredGpu],
    flags: Option<&str>,
    line: Option<&GresLine>,
) -> Vec<Assignment> {
    let get_current_value = |key: &str| Some(&*line?.entry.get(key)?.value);
    let select_key = |key: &'static str, alias: &'static str| {
        let uses_alias = get_current_value(key).is_none() && get_current_value(alias).is_some();
        if uses_alias { alias } else { key }
    };
    let first_gpu = &gpus[0];
    let mut assignments = vec![
        Assignment::set("Name", "gpu"),
        Assignment {
            key: "Type",
            value: first_gpu.gres_type.clone(),
        },
    ];

    let files: Vec<&str> = gpus
        .iter()
        .map(|gpu| gpu.files.as_str())
        .filter(|files| !files.is_empty())
        .collect();
    let current_devices = line
        .and_then(|line| line.parse_devices("gpu").ok())
        .unwrap_or_default();
    if files != current_devices.files {
        let file_key = select_key("File", "Files");
        if first_gpu.has_multiple_files() {
            assignments.push(Assignment::remove(file_key));
            assignments.push(Assignment::set("MultipleFiles", &first_gpu.files));
        } else {
            assignments.push(Assignment::set(file_key, hostlist::compress(&files)));
            assignments.push(Assignment::remove("MultipleFiles"));
        }
        if get_current_value("Count").is_some() {
            assignments.push(Assignment::set("Count", gpus.len()));
        }
    }
    assignments.push(Assignment {
        key: select_key("Cores", "CPUs"),
        value: first_gpu.cores.as_ref().map(ToString::to_string),
    });
    assignments.push(Assignment {
        key: select_key("Links", "Link"),
        value: first_gpu.links.as_ref().map(ToString::to_string),
    });
    if let Some(flags) = flags {
        assignments.push(Assignment::set("Flags", flags));
    }
    assignments
        .retain(|assignment| get_current_value(assignment.key) != assignment.value.as_deref());
    assignments
}

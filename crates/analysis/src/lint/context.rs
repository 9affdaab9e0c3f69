//! The input of a node rule: one class's lines, hardware and registration.

use gresmap_base::{ConfigFinding, IdSet, Rule, SourceMap, TokenSpan, format_count};
use gresmap_hardware::{CoreNumbering, HardwareDoubt, Machine};
use gresmap_slurm::config::{GresItem, NodeDefinition};
use gresmap_slurm::{Cluster, CoreIndex, NodeClass};
use itertools::Itertools;

use super::configured_gpu::{ConfiguredGpu, IndexedLine};
use super::missing_input::may_hide_gpus;
use crate::fix::{Assignment, ConfigEdit, FixEffect, FixPlan};
use crate::generate::devices::{DeviceInventory, InventoryDevice};
use crate::model::Analysis;

/// The maximum number of configured GPUs that the rules examine.
const MAX_GPUS: usize = 2048;

/// How well the hardware output describes the nodes of a class.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum HardwareEvidence {
    Missing,
    /// The output may omit GPUs, or contradicts itself.
    Doubted,
    /// Some of the nodes are only taken to have the hardware, or it was seen from inside a job.
    Assumed,
    Confirmed,
}

pub(super) struct NodeContext<'a> {
    pub analysis: &'a Analysis,
    pub cluster: &'a Cluster,
    pub source_map: &'a SourceMap,
    pub class: &'a NodeClass,
    pub definition: &'a NodeDefinition,
    pub machine: Option<&'a Machine>,
    /// Present if Slurm counts as many cores as the hardware has.
    pub core_numbering: Option<&'a CoreNumbering>,
    /// Present if the hardware output lists the GPUs, and nothing suggests that it omits any.
    pub inventory: Option<DeviceInventory>,
    /// The lines of gres.conf that apply to the first group of the class.
    pub gres_lines: Vec<IndexedLine<'a>>,
    /// Those of `gres_lines` with `Name=gpu`, in any letter case.
    pub gpu_lines: Vec<IndexedLine<'a>>,
    /// The GPUs that `gpu_lines` define.
    pub gpus: Vec<ConfiguredGpu>,
}

impl<'a> NodeContext<'a> {
    pub fn new(analysis: &'a Analysis, class: &'a NodeClass) -> Self {
        let cluster = &analysis.cluster;
        let mut gres_lines = Vec::new();
        let mut gpu_lines = Vec::new();
        for &index in cluster.gres_line_indexes(class).unwrap_or_default() {
            let line = &cluster.gres_lines()[index];
            gres_lines.push(IndexedLine { index, line });
            if line.name().is_some_and(|name| name.contains_item("gpu")) {
                gpu_lines.push(IndexedLine { index, line });
            }
        }
        let gpus = gpu_lines
            .iter()
            .copied()
            .flat_map(ConfiguredGpu::list_from_line);

        let machine = class
            .machine_index
            .map(|index| &*analysis.profiles[index].machine);
        let core_numbering = class.matching_core_numbering();
        let mut inventory = None;
        if let Some(machine) = machine
            && !machine.gpus.is_empty()
            && machine.check_gpu_list().is_none()
        {
            let sockets = core_numbering.map(|numbering| (numbering, class.registration.shape));
            inventory = Some(DeviceInventory::from_machine(
                machine,
                sockets,
                cluster.release,
            ));
        }
        Self {
            analysis,
            cluster,
            source_map: &analysis.source_map,
            class,
            definition: &cluster.slurm_conf.node_definitions[class.definition_index],
            machine,
            core_numbering,
            inventory,
            gpus: gpus.take(MAX_GPUS).collect(),
            gres_lines,
            gpu_lines,
        }
    }

    /// Whether the node line was generated from the hardware, because the input has none.
    pub fn has_assumed_node_line(&self) -> bool {
        !self.analysis.has_node_definitions()
    }

    pub fn assess_hardware(&self) -> HardwareEvidence {
        let Some(machine) = self.machine else {
            return HardwareEvidence::Missing;
        };
        let analysis = self.analysis;
        let definition = analysis.has_node_definitions().then_some(self.definition);
        match machine.find_doubt(self.class.core_numbering.as_deref()) {
            None => {}
            Some(HardwareDoubt::SkippedMinors) if !may_hide_gpus(machine, definition) => {}
            Some(HardwareDoubt::RestrictedCpus) => return HardwareEvidence::Assumed,
            Some(_) => return HardwareEvidence::Doubted,
        }
        let is_assumed = |node| {
            analysis
                .nodes_with_assumed_hardware
                .binary_search(node)
                .is_ok()
        };
        if self.has_assumed_node_line() || self.class.node_indexes.iter().any(is_assumed) {
            return HardwareEvidence::Assumed;
        }
        HardwareEvidence::Confirmed
    }

    /// The registration's finding of `rule`.
    pub fn find_daemon_error(&self, rule: Rule) -> Option<&'a ConfigFinding> {
        self.class
            .findings
            .iter()
            .find(|finding| finding.has_rule(rule))
    }

    /// Whether slurmd takes the GPUs from lines of gres.conf, as opposed to detecting them.
    pub fn is_explicit(&self) -> bool {
        !self.class.registration.is_autodetected
    }

    pub fn has_mig(&self) -> bool {
        self.machine.is_some_and(Machine::has_mig)
    }

    /// The number of GPUs in `Gres=`.
    pub fn configured_gpu_count(&self) -> u64 {
        self.definition.gres_count("gpu")
    }

    /// The inventory, if it has the device files of every GPU.
    pub fn inventory_with_files(&self) -> Option<&DeviceInventory> {
        self.inventory
            .as_ref()
            .filter(|inventory| inventory.has_all_files())
    }

    pub fn gres_span(&self) -> TokenSpan {
        self.definition.key_span("Gres")
    }

    /// The span of the first of `keys` that the line of `gpu` has, or else of its first pair.
    pub fn find_key_span(&self, gpu: &ConfiguredGpu, keys: &[&str]) -> Option<TokenSpan> {
        let entry = &self.cluster.gres_lines()[gpu.line_index?].entry;
        let pair = keys.iter().find_map(|key| entry.get(key));
        Some(pair.unwrap_or(entry.first_pair()).span)
    }

    /// The span of the last `AutoDetect=` pair.
    pub fn find_autodetect_span(&self) -> Option<TokenSpan> {
        let mut lines = self.gres_lines.iter().rev();
        Some(
            lines
                .find_map(|indexed| indexed.line.entry.get("AutoDetect"))?
                .span,
        )
    }

    pub fn format_device_count(&self, count: u64) -> String {
        let gpus = format_count(count, "GPU");
        if self.has_mig() {
            format!("{gpus} (each MIG slice is one)")
        } else {
            gpus
        }
    }

    /// The type and the count of each typed `gpu` item in `Gres=`.
    pub fn list_configured_types(&self) -> Vec<(&'a str, u64)> {
        self.definition
            .gres_by_name("gpu")
            .filter_map(|item| Some((item.gres_type.as_deref()?, item.count)))
            .collect()
    }

    /// The physical device with the files of `gpu`.
    pub fn find_device(&self, gpu: &ConfiguredGpu) -> Option<&InventoryDevice> {
        self.inventory.as_ref()?.find_device(&gpu.files)
    }

    /// The cores of the sockets that the physical device of `gpu` is attached to.
    pub fn find_local_cores(&self, gpu: &ConfiguredGpu) -> Option<&IdSet<CoreIndex>> {
        self.find_device(gpu)?.local_cores.as_ref()
    }

    /// The `Cores=` to write for `gpu`: its own if that fits its physical device, or the default.
    pub fn select_cores<'b>(&'b self, gpu: &'b ConfiguredGpu) -> Option<&'b IdSet<CoreIndex>> {
        let device = self.find_device(gpu)?;
        let default_cores = device.cores.as_ref()?;
        let shape = self.class.registration.shape;
        match gpu.listed_cores() {
            Some(cores) if device.fits_cores(cores, shape, self.cluster.release) => Some(cores),
            _ => Some(default_cores),
        }
    }

    /// Whether `Cores=` has none of the cores that are local to `gpu`.
    pub fn has_only_remote_cores(&self, gpu: &ConfiguredGpu) -> bool {
        match (gpu.listed_cores(), self.find_local_cores(gpu)) {
            (Some(listed), Some(local)) => !listed.overlaps(local),
            _ => false,
        }
    }

    /// The plan that replaces the items of the GRES `name` in `Gres=` with `new_items`. It is empty
    /// if that changes nothing.
    pub fn plan_gres_change(&self, name: &str, mut new_items: Vec<GresItem>) -> FixPlan {
        let mut items = self.definition.gres.to_vec();
        items.extend_from_slice(&self.definition.unlisted_gres);
        let default_index = if name == "gpu" { 0 } else { items.len() };
        let index = items
            .iter()
            .position(|item| item.name.eq_ignore_ascii_case(name))
            .unwrap_or(default_index);
        let old_items: Vec<GresItem> = items
            .extract_if(.., |item| item.name.eq_ignore_ascii_case(name))
            .collect();
        if old_items.iter().any(|item| item.is_no_consume) {
            for item in &mut new_items {
                item.is_no_consume = true;
            }
        }
        if old_items.iter().join(",") == new_items.iter().join(",") {
            return FixPlan::default();
        }
        let effects = FixEffect::from_gres_change(name, &old_items, &new_items);
        items.splice(index..index, new_items);
        let assignment = Assignment::set("Gres", items.iter().join(","));
        FixPlan {
            edits: vec![ConfigEdit::UpdateNodeLine(vec![assignment])],
            effects,
            ..FixPlan::default()
        }
    }
}

//! Changes the mode of GPUs, and writes the result into the input as a MIG plan.

use std::sync::Arc;

use gresmap_base::{Edit, Finding, Severity};
use gresmap_hardware::mig::GpuMode;
use gresmap_hardware::{Gpu, Machine};
use gresmap_input::mig_plan::{
    BAD_MIG_PLAN, MIG_PLAN_FILE_NAME, MigConfig, MigEntry, NodeSelection, ParsedMigConfig,
    RequestedMode, format_mig_plan,
};
use gresmap_input::paste::SectionKind;
use gresmap_input::{Input, Source};
use gresmap_slurm::{NodeClass, hostlist};
use itertools::Itertools;

use crate::fix::apply::apply_edits;
use crate::generate::format_placeholder_name;
use crate::lint::{MIG_PLAN_NOT_CONFIGURED, SHARES_ON_SLICES, UNTYPED_TAKES_WHOLE_GPU};
use crate::mig::{MIG_PLAN_DIFFERS, list_plans};
use crate::model::devices::count_shards_by_gpu;
use crate::model::{Analysis, NodeSummary};

/// Nodes whose GPUs are equal, and are divided in the same way.
#[derive(Clone, Debug, PartialEq)]
pub struct GpuGroup {
    /// A placeholder unless `is_named`.
    pub node_names: Vec<String>,
    pub is_named: bool,
    pub machine: Arc<Machine>,
    /// For each GPU, its planned or else its present mode. `None` if it has slices that fit no table.
    pub modes: Vec<Option<GpuMode>>,
    /// Whether the plan has these nodes.
    pub is_planned: bool,
}

impl GpuGroup {
    fn from_summary(summary: &NodeSummary, analysis: &Analysis) -> Option<Self> {
        let profile_index = summary.profile_index?;
        let profile = &analysis.profiles[profile_index];
        let machine = &profile.machine;
        if machine.gpus.is_empty() {
            return None;
        }
        let list = summary.hostlist.as_deref().unwrap_or_default();
        let mut node_names = hostlist::expand(list).unwrap_or_default();
        if node_names.is_empty() {
            node_names.clone_from(&profile.node_names);
        }
        let is_named = !node_names.is_empty() && !profile.has_placeholder_name;
        if node_names.is_empty() {
            node_names.push(format_placeholder_name(profile_index));
        }
        Some(Self {
            node_names,
            is_named,
            machine: Arc::clone(machine),
            modes: list_modes(machine, analysis.node_class(summary)),
            is_planned: machine.has_planned_modes(),
        })
    }

    /// Returns `None` if the input does not name the nodes.
    pub fn format_hostlist(&self) -> Option<String> {
        self.is_named.then(|| hostlist::compress(&self.node_names))
    }

    pub fn set_mode(&mut self, gpu_index: usize, mode: GpuMode) {
        self.modes[gpu_index] = Some(mode);
        self.is_planned = true;
    }

    /// Gives the mode of the GPU at `gpu_index` to every GPU of the same model.
    pub fn copy_mode(&mut self, gpu_index: usize) {
        let gpus = &self.machine.gpus;
        for (index, gpu) in gpus.iter().enumerate() {
            if gpu.name == gpus[gpu_index].name {
                self.modes[index] = self.modes[gpu_index].clone();
            }
        }
        self.is_planned = true;
    }

    /// One entry for each distinct mode.
    fn build_entries(&self) -> Vec<MigEntry> {
        let mut entries: Vec<MigEntry> = Vec::new();
        for (index, mode) in (0..).zip(&self.modes) {
            let Some(mode) = mode.as_ref().map(RequestedMode::from) else {
                continue;
            };
            match entries.iter_mut().find(|entry| entry.mode == mode) {
                Some(entry) => entry.gpu_indexes.get_or_insert_default().push(index),
                None => entries.push(MigEntry {
                    pci_ids: Vec::new(),
                    gpu_indexes: Some(vec![index]),
                    mode,
                }),
            }
        }
        entries
    }
}

fn list_modes(machine: &Machine, class: Option<&NodeClass>) -> Vec<Option<GpuMode>> {
    // A plan decides all shards of its nodes.
    let shard_counts = match class {
        Some(class) if !machine.has_planned_modes() => count_shards_by_gpu(machine, class),
        _ => vec![0; machine.gpus.len()],
    };
    let find_mode = |(gpu, shard_count): (&Gpu, u64)| match &gpu.planned_mode {
        Some(planned) => Some(planned.mode.clone()),
        None if !gpu.mig_devices.is_empty() => gpu.infer_mig_layout().map(GpuMode::Mig),
        None if shard_count > 0 => u32::try_from(shard_count).ok().map(GpuMode::Shards),
        None => Some(GpuMode::Whole),
    };
    machine
        .gpus
        .iter()
        .zip(shard_counts)
        .map(find_mode)
        .collect()
}

/// The nodes whose hardware output lists GPUs.
pub fn list_gpu_groups(analysis: &Analysis) -> Vec<GpuGroup> {
    let summaries = analysis.node_summaries.iter();
    summaries
        .filter_map(|summary| GpuGroup::from_summary(summary, analysis))
        .collect()
}

/// The finding about a part of a plan that is not applied, and that [`write_plan`] would lose.
pub fn find_plan_fault(analysis: &Analysis) -> Option<&Finding> {
    let has_selection = list_plans(&analysis.input).any(|(_, plan)| {
        plan.has_implicit_selection() || plan.configs.iter().any(|item| item.config.nodes.is_some())
    });
    let findings = analysis.findings.iter();
    findings
        .filter(|finding| finding.has_rule(BAD_MIG_PLAN))
        .find(|finding| finding.severity == Severity::Error || has_selection)
}

/// The plan for the planned ones of `groups`, which are all groups of the input. `None` if there
/// is none.
pub fn format_plan(groups: &[GpuGroup]) -> Option<String> {
    let mut configs: Vec<MigConfig> = Vec::new();
    for group in groups.iter().filter(|group| group.is_planned) {
        let nodes = if groups.len() == 1 && !group.is_named {
            NodeSelection::All
        } else {
            NodeSelection::Hostlist(hostlist::compress(&group.node_names))
        };
        configs.push(MigConfig {
            name: format!("plan-{}", configs.len() + 1),
            nodes: Some(nodes),
            entries: group.build_entries(),
        });
    }
    (!configs.is_empty()).then(|| format_mig_plan(&configs))
}

/// Returns the sources of `input` with the plan for `groups`. It replaces a file that has only a
/// plan in this form. Any other file keeps its configurations, which are deselected or overridden.
pub fn write_plan(groups: &[GpuGroup], input: &Input) -> Vec<Arc<Source>> {
    let Some(text) = format_plan(groups) else {
        return input.sources.clone();
    };
    let mut replaced_index = None;
    let mut edits = Vec::new();
    for (section, plan) in list_plans(input) {
        let is_whole_source = matches!(
            input.get_source_sections(section.source_index),
            [only] if only.kind == SectionKind::MigPlan
        );
        if replaced_index.is_none() && is_whole_source && plan.configs.iter().all(is_selected) {
            replaced_index = Some(section.source_index);
            continue;
        }
        for parsed in &plan.configs {
            let is_labelled = plan.has_implicit_selection() && section.origin.hostlist.is_some();
            if is_selected(parsed) || is_labelled {
                edits.push(parsed.create_selection_edit(NodeSelection::None));
            }
        }
    }

    let mut sources = edit_sources(input, &edits);
    if let Some(index) = replaced_index {
        let name = sources[index].name.clone();
        sources[index] = Arc::new(Source { name, text });
        return sources;
    }
    let name = Some(MIG_PLAN_FILE_NAME.to_owned());
    let is_name_used = sources.iter().any(|source| source.name == name);
    let name = name.filter(|_| !is_name_used);
    sources.push(Arc::new(Source { name, text }));
    sources
}

fn is_selected(parsed: &ParsedMigConfig) -> bool {
    !matches!(parsed.config.nodes, None | Some(NodeSelection::None))
}

/// The names of the configurations that apply to no node.
pub fn list_unselected_configs(input: &Input) -> Vec<&str> {
    let plans = list_plans(input).filter(|(_, plan)| !plan.has_implicit_selection());
    let configs = plans.flat_map(|(_, plan)| &plan.configs);
    let configs = configs.filter(|parsed| !is_selected(parsed));
    configs
        .map(|parsed| &*parsed.config.name)
        .unique()
        .collect()
}

/// Returns the sources of `input` in which only the first configuration called `name` is selected,
/// for `nodes`. `None` if there is no such configuration.
pub fn select_config(input: &Input, name: &str, nodes: NodeSelection) -> Option<Vec<Arc<Source>>> {
    let mut nodes = Some(nodes);
    let mut edits = Vec::new();
    for parsed in list_plans(input).flat_map(|(_, plan)| &plan.configs) {
        if let Some(nodes) = nodes.take_if(|_| parsed.config.name == name) {
            edits.push(parsed.create_selection_edit(nodes));
        } else if is_selected(parsed) {
            edits.push(parsed.create_selection_edit(NodeSelection::None));
        }
    }
    nodes.is_none().then(|| edit_sources(input, &edits))
}

/// The first finding about files that do not count the planned devices.
pub fn find_unconfigured_plan(analysis: &Analysis) -> Option<&Finding> {
    let mut findings = analysis.findings.iter();
    findings.find(|finding| finding.has_rule(MIG_PLAN_NOT_CONFIGURED))
}

/// The findings about the consequences of a plan.
pub fn list_plan_findings(analysis: &Analysis) -> impl Iterator<Item = &Finding> {
    let rules = [
        MIG_PLAN_DIFFERS,
        MIG_PLAN_NOT_CONFIGURED,
        SHARES_ON_SLICES,
        UNTYPED_TAKES_WHOLE_GPU,
    ];
    let findings = analysis.findings.iter();
    findings.filter(move |finding| rules.iter().any(|&rule| finding.has_rule(rule)))
}

/// Returns the sources of `input` after `edits`.
pub fn edit_sources(input: &Input, edits: &[Edit]) -> Vec<Arc<Source>> {
    let mut sources = input.sources.clone();
    for (index, text) in apply_edits(&input.sources, edits) {
        let name = sources[index].name.clone();
        sources[index] = Arc::new(Source { name, text });
    }
    sources
}

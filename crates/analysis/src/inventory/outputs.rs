//! Groups command outputs by the machine that printed them.

use std::sync::Arc;

use gresmap_hardware::{Format, Machine};
use gresmap_input::parsed::ParsedSection;
use gresmap_input::paste::SectionKind;
use gresmap_input::paths;
use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::hostlist::{self, MAX_NAMES};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::profile::HardwareProfile;

type FxIndexMap<K, V> = IndexMap<K, V, FxBuildHasher>;

/// The limit on pairs of a node and an output: 20 commands on the maximum number of nodes.
const MAX_NODE_OUTPUT_PAIRS: usize = MAX_NAMES * 20;

/// How many of a machine's latest outputs are checked for a conflict with a new output.
const MAX_OUTPUTS_COMPARED: usize = 32;

/// The output of one hardware command.
struct CommandOutput<'a> {
    section: &'a ParsedSection,
    machine: &'a Machine,
    /// The host list from a clush or pdsh label, or from the file's path.
    label: Option<&'a str>,
}

/// Unlabelled outputs that are assumed to come from one machine.
#[derive(Default)]
struct OutputGroup<'a> {
    prompt_host: Option<&'a str>,
    output_indexes: Vec<usize>,
}

/// Everything that [`build_profiles`] reads from `slurm_conf`: whether it has no nodes, and then
/// whether it defines each name in a path or a prompt.
pub(super) fn check_names_defined(
    sections: &[Arc<ParsedSection>],
    slurm_conf: &SlurmConf,
) -> Vec<bool> {
    let mut results = vec![slurm_conf.node_count() == 0];
    for section in sections {
        let origin = &section.origin;
        if origin.hostlist.is_some() {
            continue;
        }
        let path = origin.file.as_deref().unwrap_or_default();
        for name in paths::list_name_candidates(path).chain(origin.host.as_deref()) {
            results.push(slurm_conf.defines_any_node(name));
        }
    }
    results
}

/// Returns the profiles with explicit names, and then the others in input order.
pub(super) fn build_profiles(
    sections: &[Arc<ParsedSection>],
    slurm_conf: &SlurmConf,
) -> Vec<HardwareProfile> {
    let mut outputs = collect_outputs(sections);
    label_outputs_by_path(&mut outputs, slurm_conf);
    label_outputs_by_sibling(&mut outputs);
    let mut outputs_by_node = group_labelled_outputs(&outputs);

    let groups = group_unlabelled_outputs(&outputs);
    let host_count = groups
        .iter()
        .filter(|group| group.prompt_host.is_some())
        .count();
    let mut unlabelled_profiles = Vec::new();
    for group in groups {
        if let Some(host) = group.prompt_host
            && (host_count > 1 || slurm_conf.node_index(host).is_some())
        {
            let output_indexes = outputs_by_node.entry(host.to_owned()).or_default();
            output_indexes.extend(group.output_indexes);
        } else {
            unlabelled_profiles.push(HardwareProfile {
                machine: merge_outputs(&outputs, group.output_indexes),
                node_names: group.prompt_host.into_iter().map(str::to_owned).collect(),
                ..HardwareProfile::default()
            });
        }
    }

    let mut nodes_by_outputs: FxIndexMap<Vec<usize>, Vec<String>> = FxIndexMap::default();
    for (name, output_indexes) in outputs_by_node {
        nodes_by_outputs
            .entry(output_indexes)
            .or_default()
            .push(name);
    }
    let mut profiles = Vec::new();
    for (output_indexes, node_names) in nodes_by_outputs {
        profiles.push(HardwareProfile {
            machine: merge_outputs(&outputs, output_indexes),
            node_names,
            has_explicit_names: true,
            ..HardwareProfile::default()
        });
    }
    profiles.extend(unlabelled_profiles);
    profiles
}

fn collect_outputs(sections: &[Arc<ParsedSection>]) -> Vec<CommandOutput<'_>> {
    let mut outputs = Vec::new();
    for section in sections {
        if let Some(machine) = section.machine() {
            outputs.push(CommandOutput {
                section,
                machine,
                label: section.origin.hostlist.as_deref(),
            });
        }
    }
    outputs
}

/// Labels each output that has no label or prompt with a node name in its path. That is a name
/// that `slurm_conf` defines or, if it has no nodes, the part in which one command's paths differ.
fn label_outputs_by_path(outputs: &mut [CommandOutput], slurm_conf: &SlurmConf) {
    let mut files_by_command: FxHashMap<&str, Vec<(usize, &str)>> = FxHashMap::default();
    for (index, output) in outputs.iter().enumerate() {
        let section = output.section;
        if output.label.is_none()
            && section.origin.host.is_none()
            && let Some(path) = section.origin.file.as_deref()
        {
            let files = files_by_command.entry(section.kind.name()).or_default();
            files.push((index, path));
        }
    }
    for files in files_by_command.into_values() {
        let file_paths: Vec<&str> = files.iter().map(|&(_, path)| path).collect();
        let differing_parts = paths::extract_node_names(&file_paths);
        for ((index, path), differing_part) in files.into_iter().zip(differing_parts) {
            outputs[index].label = if slurm_conf.node_count() == 0 {
                differing_part
            } else {
                paths::list_name_candidates(path).find(|name| slurm_conf.defines_any_node(name))
            };
        }
    }
}

/// Gives each remaining output the label that the path of its file gave another output. The files
/// of a fleet do not all have the same commands if a tool failed on some nodes.
fn label_outputs_by_sibling(outputs: &mut [CommandOutput]) {
    let is_named_by_path = |output: &CommandOutput| {
        let origin = &output.section.origin;
        origin.file.is_some() && origin.hostlist.is_none() && origin.host.is_none()
    };
    for siblings in outputs.chunk_by_mut(|left, right| {
        is_named_by_path(left)
            && is_named_by_path(right)
            && left.section.origin.file == right.section.origin.file
    }) {
        let label = siblings.iter().find_map(|output| output.label);
        for output in siblings {
            output.label = output.label.or(label);
        }
    }
}

/// The indexes of each node's labelled outputs, by node name. Labels are expanded because clush
/// may group the nodes differently for each command.
fn group_labelled_outputs(outputs: &[CommandOutput]) -> FxIndexMap<String, Vec<usize>> {
    let mut outputs_by_node: FxIndexMap<String, Vec<usize>> = FxIndexMap::default();
    let mut remaining_pair_count = MAX_NODE_OUTPUT_PAIRS;
    let mut next_index = 0;
    for chunk in outputs.chunk_by(|left, right| left.label == right.label) {
        let output_indexes = next_index..next_index + chunk.len();
        next_index = output_indexes.end;
        let max_node_count = remaining_pair_count / chunk.len();
        if max_node_count > 0
            && let Some(label) = chunk[0].label
            && let Ok(node_names) = hostlist::expand(label)
        {
            for name in node_names.into_iter().take(max_node_count) {
                remaining_pair_count -= chunk.len();
                outputs_by_node
                    .entry(name)
                    .or_default()
                    .extend(output_indexes.clone());
            }
        }
    }
    outputs_by_node
}

/// An output under a known prompt joins that host's group, and any other output joins the last
/// group. An output that conflicts with its group starts a new one.
fn group_unlabelled_outputs<'a>(outputs: &[CommandOutput<'a>]) -> Vec<OutputGroup<'a>> {
    let mut groups: Vec<OutputGroup> = Vec::new();
    let mut group_index_by_host: FxHashMap<&str, usize> = FxHashMap::default();
    for (output_index, output) in outputs.iter().enumerate() {
        if output.label.is_some() {
            continue;
        }
        let host = output.section.origin.host.as_deref();
        let host_group_index = host.and_then(|host| group_index_by_host.get(host).copied());
        let mut candidate_index = host_group_index;
        if candidate_index.is_none()
            && let Some(last_group) = groups.last()
            && (host.is_none() || last_group.prompt_host.is_none())
        {
            candidate_index = Some(groups.len() - 1);
        }
        let group_index = match candidate_index {
            Some(index) if !groups[index].conflicts_with(output, outputs) => index,
            _ => {
                groups.push(OutputGroup::default());
                groups.len() - 1
            }
        };
        // Only a host's first group gets its name. A second machine under the same prompt was
        // accessed remotely from that host.
        if let Some(host) = host
            && host_group_index.is_none()
        {
            group_index_by_host.insert(host, group_index);
            groups[group_index].prompt_host = Some(host);
        }
        groups[group_index].output_indexes.push(output_index);
    }
    groups
}

impl OutputGroup<'_> {
    /// Whether the group has a different result for the command of `output`.
    fn conflicts_with(&self, output: &CommandOutput, outputs: &[CommandOutput]) -> bool {
        let mut latest_indexes = self.output_indexes.iter().rev().take(MAX_OUTPUTS_COMPARED);
        latest_indexes.any(|&index| {
            let previous = &outputs[index];
            previous.section.kind == output.section.kind
                && previous.machine.conflicts_with(output.machine)
        })
    }
}

/// Merges the outputs at `output_indexes` in order, but lstopo's XML, which only fills gaps, and
/// then slurmd's hardware line last.
fn merge_outputs(outputs: &[CommandOutput], mut output_indexes: Vec<usize>) -> Arc<Machine> {
    output_indexes.sort_by_key(|&index| match outputs[index].section.kind {
        SectionKind::Hardware(Format::LstopoXml) => 1,
        SectionKind::SlurmdLine => 2,
        _ => 0,
    });
    let mut machine = Machine::default();
    for index in output_indexes {
        machine.absorb(outputs[index].machine);
    }
    Arc::new(machine)
}

//! The topology file for a block plan, and the settings of slurm.conf that go with it.

use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::config::topology::TopologyLayout;
use gresmap_slurm::schema::{ConfigKind, KeyTable};
use gresmap_slurm::syntax::quote_value;
use gresmap_slurm::{Release, hostlist};
use itertools::Itertools;

use super::blocks::{Block, BlockPlan, find_block_topology};
use super::files::GeneratedFile;
use super::line::GeneratedLine;
use super::setting::{Setting, SettingList, format_lines};
use crate::collect::NVLINK_DOMAIN_COMMAND;

pub(crate) const TOPOLOGY_PLUGIN_KEY: &str = "TopologyPlugin";
/// The name of a new topology in topology.yaml.
pub(crate) const TOPOLOGY_NAME: &str = "nvlink";
const BLOCK_PLUGIN: &str = "topology/block";
const IMEX_PLUGIN: &str = "switch/nvidia_imex";
/// The indentation of the dash of a block in the generated topology.yaml.
const YAML_BLOCK_INDENT: usize = 6;

/// Adds the plugins for `plan`, and returns its file. Returns `None` if it has no blocks, or the
/// release lacks them.
pub(super) fn add_topology(
    list: &mut SettingList,
    plan: &BlockPlan,
    slurm_conf: &SlurmConf,
) -> Option<GeneratedFile> {
    let release = slurm_conf.release;
    if plan.blocks.is_empty() {
        if plan.undetermined_nodes.len() > 1 && find_block_topology(slurm_conf).is_none() {
            let request = describe_undetermined_nodes(plan);
            list.notes
                .push(format!("there are no blocks, since {request}"));
        }
        return None;
    }
    if !has_block_plugin(release) {
        list.notes.push(format!(
            "NVLink spans several nodes, but Slurm {release} has no {BLOCK_PLUGIN} to keep a job \
             within one domain."
        ));
        return None;
    }
    if !slurm_conf.uses_topology_yaml {
        let existing = slurm_conf.setting(TOPOLOGY_PLUGIN_KEY);
        list.push(
            Setting::new(TOPOLOGY_PLUGIN_KEY, BLOCK_PLUGIN, existing)
                .with_comment("A job that fits in one NVLink domain stays in one.")
                .with_effect("New jobs wait until a block has room for them."),
        );
    }
    add_switch_plugin(list, slurm_conf);
    Some(format_topology_file(plan, slurm_conf))
}

/// Whether the admin has a topology that generated blocks would replace.
pub(crate) fn has_other_topology(slurm_conf: &SlurmConf) -> bool {
    let is_other = |layout: &TopologyLayout| match layout {
        TopologyLayout::Block(_) => false,
        TopologyLayout::Flat => slurm_conf.uses_topology_yaml,
        _ => true,
    };
    let mut topologies = slurm_conf.topologies.iter();
    slurm_conf.topologies.len() > 1 || topologies.any(|topology| is_other(&topology.layout))
}

pub(super) fn has_block_plugin(release: Release) -> bool {
    has_plugin(TOPOLOGY_PLUGIN_KEY, BLOCK_PLUGIN, release)
}

fn has_plugin(key: &str, plugin: &str, release: Release) -> bool {
    let spec = KeyTable::Setting.find_spec(key);
    spec.is_some_and(|spec| spec.get_value_type(release).accepts(plugin, release))
}

fn add_switch_plugin(list: &mut SettingList, slurm_conf: &SlurmConf) {
    const KEY: &str = "SwitchType";
    let release = slurm_conf.release;
    let existing = slurm_conf.setting(KEY);
    if !has_plugin(KEY, IMEX_PLUGIN, release) {
        list.notes.push(format!(
            "Slurm {release} has no {IMEX_PLUGIN}, so a prolog must create each job's IMEX channel."
        ));
    } else if let Some(pair) = existing
        && !pair.value.is_empty()
        && !pair.contains_any_item(&["switch/none", "none", IMEX_PLUGIN])
    {
        list.notes.push(format!(
            "your {pair} is kept in place of {IMEX_PLUGIN}, so a prolog must create each job's IMEX \
             channel."
        ));
    } else {
        list.push(
            Setting::new(KEY, IMEX_PLUGIN, existing)
                .with_comment(
                    "Each job gets an IMEX channel. The nvidia-imex service must run on the nodes.",
                )
                .with_effect(
                    "A change of this plugin ends every running job, so drain the cluster first.",
                ),
        );
    }
}

fn describe_undetermined_nodes(plan: &BlockPlan) -> String {
    format!(
        "the input does not give one NVLink domain for each of {}. Paste the output of \
         `{NVLINK_DOMAIN_COMMAND}` from those nodes, through clush or pdsh.",
        hostlist::compress(&plan.undetermined_nodes)
    )
}

/// The admin's own topology.conf keeps its format, even on a release that reads topology.yaml.
fn format_topology_file(plan: &BlockPlan, slurm_conf: &SlurmConf) -> GeneratedFile {
    let release = slurm_conf.release;
    let has_conf = slurm_conf.statements.topology.is_some() && !slurm_conf.uses_topology_yaml;
    let kind = if release.features().reads_topology_yaml && !has_conf {
        ConfigKind::TopologyYaml
    } else {
        ConfigKind::Topology
    };
    let mut comments = vec![GeneratedLine::comment(format!(
        "{} for Slurm {release}. Put it beside slurm.conf on every node.",
        kind.file_name()
    ))];
    if has_other_topology(slurm_conf) {
        comments.push(GeneratedLine::check(
            "your own topology is not copied, and this file would replace it.",
        ));
    }
    comments.extend(plan.notes.iter().map(GeneratedLine::check));
    if !plan.undetermined_nodes.is_empty() {
        let request = describe_undetermined_nodes(plan);
        comments.push(GeneratedLine::comment(format!("INCOMPLETE: {request}")));
    }
    let mut text = format_lines(comments);
    if kind == ConfigKind::TopologyYaml {
        let existing_name = find_block_topology(slurm_conf).map(|(topology, _)| &*topology.name);
        text += &format_yaml_topology(plan, existing_name.unwrap_or(TOPOLOGY_NAME), true);
    } else {
        text.extend(plan.blocks.iter().map(|block| block.format_line() + "\n"));
        if !plan.sizes.is_empty() {
            text += &format!("BlockSizes={}\n", plan.sizes.iter().join(","));
        }
    }
    GeneratedFile { kind, text }
}

/// One item of topology.yaml, with a final line break.
pub(crate) fn format_yaml_topology(plan: &BlockPlan, name: &str, is_default: bool) -> String {
    let mut text = format!(
        "- topology: {}\n  cluster_default: {is_default}\n  block:\n",
        quote_yaml(name)
    );
    if !plan.sizes.is_empty() {
        text += &format!("    block_sizes: [{}]\n", plan.sizes.iter().join(", "));
    }
    text += "    blocks:\n";
    for block in &plan.blocks {
        text += &block.format_yaml_item(YAML_BLOCK_INDENT);
        text.push('\n');
    }
    text
}

/// Always adds quotes, since Slurm 25.05 reads some bare names as numbers or booleans.
pub(crate) fn quote_yaml(value: &str) -> String {
    format!("'{}'", value.replace('\'', "''"))
}

impl Block {
    pub fn format_hostlist(&self) -> String {
        let names = self.node_names.iter();
        hostlist::compress(names.sorted_by(|left, right| hostlist::compare_natural(left, right)))
    }

    /// The line of topology.conf, without a line break.
    pub fn format_line(&self) -> String {
        let mut line = format!("BlockName={}", quote_value(&self.name));
        if !self.node_names.is_empty() {
            line += &format!(" Nodes={}", quote_value(&self.format_hostlist()));
        }
        line
    }

    /// The item of `blocks`, with `indent_width` spaces before its dash and no final line break.
    pub fn format_yaml_item(&self, indent_width: usize) -> String {
        let indent = " ".repeat(indent_width);
        let mut text = format!("{indent}- block: {}", quote_yaml(&self.name));
        if !self.node_names.is_empty() {
            text += &format!("\n{indent}  nodes: {}", quote_yaml(&self.format_hostlist()));
        }
        text
    }
}

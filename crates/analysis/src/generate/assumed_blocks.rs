//! Gives an inferred configuration the blocks of the generated topology file.

use gresmap_base::format_count;
use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::config::topology::NodeUnit;
use gresmap_slurm::hostlist;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::blocks::{Block, BlockPlan};
use super::target::GenerationTarget;
use super::topology::{TOPOLOGY_PLUGIN_KEY, has_block_plugin};

/// Adds the blocks for `nvlink_domains` to `slurm_conf`, and returns that assumption. Returns `None`
/// if no blocks would be generated, or if the input has a topology of its own.
pub(crate) fn assume_generated_blocks(
    slurm_conf: &mut SlurmConf,
    nvlink_domains: &[Vec<String>],
    targets: &[GenerationTarget],
) -> Option<String> {
    let has_own_topology = slurm_conf.uses_topology_yaml
        || slurm_conf.statements.topology.is_some()
        || slurm_conf.setting(TOPOLOGY_PLUGIN_KEY).is_some();
    if nvlink_domains.is_empty() || has_own_topology || !has_block_plugin(slurm_conf.release) {
        return None;
    }
    let plan = BlockPlan::new(nvlink_domains, targets, slurm_conf);
    if plan.blocks.is_empty() {
        return None;
    }
    let assumption = describe_blocks(&plan.blocks, slurm_conf);
    let units = plan
        .blocks
        .iter()
        .map(|block| resolve_block(block, slurm_conf));
    slurm_conf.assume_blocks(units.collect(), plan.sizes);
    Some(assumption)
}

fn resolve_block(block: &Block, slurm_conf: &SlurmConf) -> NodeUnit {
    let names = block.node_names.iter();
    let nodes = names.filter_map(|name| slurm_conf.node_index(name));
    NodeUnit {
        name: block.name.as_str().into(),
        node_indexes: nodes.sorted().collect(),
        missing_list_span: None,
    }
}

fn describe_blocks(blocks: &[Block], slurm_conf: &SlurmConf) -> String {
    let mut text = format!(
        "NVLink spans several nodes, so the what-if uses the generated `topology/block`, with {}.",
        format_count(blocks.len(), "block")
    );
    let member_names = blocks.iter().flat_map(|block| &block.node_names);
    let member_names: FxHashSet<&str> = member_names.map(String::as_str).collect();
    let node_names = slurm_conf.node_ids().map(|node| slurm_conf.node_name(node));
    let other_nodes = hostlist::compress(node_names.filter(|name| !member_names.contains(name)));
    if !other_nodes.is_empty() {
        text += &format!(" No block has `{other_nodes}`.");
    }
    text
}

//! The edits of topology.conf or topology.yaml. A topology without blocks is never replaced.

use gresmap_base::{Edit, TokenSpan};
use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::config::topology::{BlockLayout, NodeUnit};
use gresmap_slurm::hostlist;
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::syntax::Entry;
use itertools::Itertools;

use super::cluster::capitalize_sentence;
use super::editor::{FileEditor, append_lines};
use crate::generate::Generation;
use crate::generate::blocks::{Block, BlockPlan, find_block_topology};
use crate::generate::topology::{
    TOPOLOGY_NAME, format_yaml_topology, has_other_topology, quote_yaml,
};
use crate::model::Analysis;

/// Returns whether `TopologyPlugin` may select blocks.
pub(super) fn edit_topology(
    editor: &mut FileEditor,
    analysis: &Analysis,
    generation: &Generation,
) -> bool {
    let plan = &generation.additions.block_plan;
    let Some(file) = &generation.additions.topology_file else {
        return false;
    };
    let slurm_conf = &analysis.cluster.slurm_conf;
    if let Some((topology, layout)) = find_block_topology(slurm_conf) {
        update_blocks(editor, analysis, plan, &topology.name, layout);
    } else if slurm_conf.uses_topology_yaml {
        let text = format_yaml_topology(plan, TOPOLOGY_NAME, false);
        let edit = append_lines(ConfigKind::TopologyYaml, text.trim_end(), analysis);
        if editor.add_edits("the blocks", edit.map(|edit| vec![edit]), analysis) {
            editor.add_note(format!(
                "Your default topology is kept. Set `Topology={TOPOLOGY_NAME}` on the partitions \
                 whose jobs must stay within an NVLink domain."
            ));
        }
    } else if has_other_topology(slurm_conf) || slurm_conf.statements.topology.is_some() {
        editor.report_omission(
            "Your topology is kept, so jobs can span NVLink domains. topology.conf has only one \
             topology, and the generated file would replace yours."
                .to_owned(),
        );
        return false;
    } else {
        editor.add_file(file, analysis);
    }
    for note in &plan.notes {
        editor.add_consequence(capitalize_sentence(note));
    }
    if !plan.undetermined_nodes.is_empty() {
        editor.report_omission(format!(
            "`{}` is in no block, since the input does not give its NVLink domain.",
            hostlist::compress(&plan.undetermined_nodes)
        ));
    }
    true
}

/// The first blocks of `plan` correspond to those of `layout`, which is the topology `name`.
fn update_blocks(
    editor: &mut FileEditor,
    analysis: &Analysis,
    plan: &BlockPlan,
    name: &str,
    layout: &BlockLayout,
) {
    let slurm_conf = &analysis.cluster.slurm_conf;
    let entries = list_block_entries(slurm_conf, name);
    for (index, block) in plan.blocks.iter().enumerate() {
        let edit = match layout.blocks.get(index) {
            Some(unit) if has_same_nodes(unit, block, slurm_conf) => continue,
            Some(_) => entries
                .get(index)
                .and_then(|entry| set_nodes(entry, block, slurm_conf)),
            None => entries
                .last()
                .and_then(|entry| insert_block(entry, block, analysis)),
        };
        let subject = format!("the block `{}`", block.name);
        if editor.add_edits(&subject, edit.map(|edit| vec![edit]), analysis) {
            editor.add_consequence(format!(
                "The block `{}` gets the nodes `{}`, which changes where new jobs run.",
                block.name,
                block.format_hostlist()
            ));
        }
    }
}

/// The definition of each block of the topology `name`, in file order.
fn list_block_entries<'a>(slurm_conf: &'a SlurmConf, name: &str) -> Vec<&'a Entry> {
    let statements = &slurm_conf.statements;
    if !slurm_conf.uses_topology_yaml {
        let entries = statements.topology.iter().flatten();
        return entries
            .filter(|entry| entry.first_pair().has_key("BlockName"))
            .collect();
    }
    let prefix = format!("{name}:");
    let entries = statements.topology_yaml.iter().flatten();
    entries
        .filter(|entry| {
            let pair = entry.first_pair();
            pair.has_key("block") && pair.value.starts_with(&prefix)
        })
        .collect()
}

fn has_same_nodes(unit: &NodeUnit, block: &Block, slurm_conf: &SlurmConf) -> bool {
    let names = unit
        .node_indexes
        .iter()
        .map(|&node| slurm_conf.node_name(node));
    names.sorted().eq(block.node_names.iter().sorted())
}

fn set_nodes(entry: &Entry, block: &Block, slurm_conf: &SlurmConf) -> Option<Edit<TokenSpan>> {
    let pair = entry.get("Nodes")?;
    Some(if slurm_conf.uses_topology_yaml {
        Edit::new(pair.span, quote_yaml(&block.format_hostlist()))
    } else {
        pair.create_value_edit(&block.format_hostlist())
    })
}

/// Inserts `block` below `entry`. In YAML, `entry` must be a list item that starts with its name.
fn insert_block(entry: &Entry, block: &Block, analysis: &Analysis) -> Option<Edit<TokenSpan>> {
    let text = if analysis.cluster.slurm_conf.uses_topology_yaml {
        let span = analysis.source_map.resolve(entry.first_pair().span)?;
        let line = analysis
            .input
            .quote_line(analysis.input.unmask_span(span))?
            .text;
        let item = line.trim_start_matches(' ');
        if !item.starts_with("- block:") {
            return None;
        }
        block.format_yaml_item(line.len() - item.len())
    } else {
        block.format_line()
    };
    Some(Edit::new(entry.end_span().line_end(), format!("\n{text}")))
}

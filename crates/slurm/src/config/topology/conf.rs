//! Reads topology.conf as the plugin of `TopologyPlugin` does.

use gresmap_base::ConfigFinding;

use super::blocks::{build_blocks, check_block_sizes, parse_block_size};
use super::model::{BlockLayout, Topology, TopologyLayout};
use super::rings::build_rings;
use super::tree::build_switches;
use super::units::{TopologyContext, TopologyResult, UnitDefinition, UnitType};
use crate::config::include::ResolvedFiles;
use crate::schema::ConfigKind;
use crate::syntax::{Entry, KeyValue, Statement};

/// Returns the only topology of a cluster without topology.yaml. `plugin` is its `TopologyPlugin`.
pub fn parse_topology_conf(
    plugin: Option<&KeyValue>,
    files: &ResolvedFiles,
    context: TopologyContext,
    findings: &mut Vec<ConfigFinding>,
) -> Topology {
    let layout = plugin.map_or(TopologyLayout::Flat, create_empty_layout);
    let mut topology = Topology::unknown(Topology::DEFAULT_NAME.into(), layout);
    let has_file = files.roots_of_kind(ConfigKind::Topology).next().is_some();
    let result = match plugin {
        Some(plugin) if has_file => fill_layout(&mut topology.layout, plugin, files, context),
        _ => Ok(()),
    };
    topology.is_known =
        result.is_ok() && (has_file || matches!(topology.layout, TopologyLayout::Flat));
    findings.extend(result.err().map(|finding| *finding));
    topology
}

fn create_empty_layout(plugin: &KeyValue) -> TopologyLayout {
    let name = plugin.value.to_ascii_lowercase();
    if name.contains("tree") {
        TopologyLayout::Tree(Vec::new())
    } else if name.contains("block") {
        TopologyLayout::Block(BlockLayout::default())
    } else if name.contains("ring") {
        TopologyLayout::Ring(Vec::new())
    } else {
        TopologyLayout::Flat
    }
}

fn fill_layout(
    layout: &mut TopologyLayout,
    plugin: &KeyValue,
    files: &ResolvedFiles,
    context: TopologyContext,
) -> TopologyResult<()> {
    let statements = files.statements(ConfigKind::Topology);
    let entries: Vec<&Entry> = statements.filter_map(Statement::entry).collect();
    let read_units = |key: &str, unit_type: UnitType| {
        let units = list_units(&entries, key);
        if units.is_empty()
            && files.missing_paths.is_empty()
            && context.features.rejects_empty_topology
        {
            let message = format!("`{plugin}` needs a `{key}=` line, and topology.conf has none.");
            return Err(unit_type.report_empty(plugin.span, &message));
        }
        Ok(units)
    };
    match layout {
        TopologyLayout::Tree(switches) => {
            *switches = build_switches(&read_units("SwitchName", UnitType::SWITCH)?, context)?;
        }
        TopologyLayout::Block(blocks) => {
            let sizes = parse_block_sizes(&entries)?;
            *blocks = build_blocks(&read_units("BlockName", UnitType::BLOCK)?, sizes, context)?;
        }
        TopologyLayout::Ring(rings) => {
            *rings = build_rings(&read_units("RingName", UnitType::RING)?, context)?;
        }
        TopologyLayout::Flat | TopologyLayout::Torus(_) => {}
    }
    Ok(())
}

/// The lines that start with `key`.
fn list_units(entries: &[&Entry], key: &str) -> Vec<UnitDefinition> {
    entries
        .iter()
        .filter(|entry| entry.first_pair().has_key(key))
        .map(|entry| UnitDefinition {
            name: entry.first_pair().clone(),
            nodes: entry.get("Nodes").cloned(),
            children: entry.get("Switches").cloned(),
        })
        .collect()
}

fn parse_block_sizes(entries: &[&Entry]) -> TopologyResult<Vec<usize>> {
    let mut last_entries = entries.iter().rev();
    let Some(pair) = last_entries.find_map(|entry| entry.get("BlockSizes")) else {
        return Ok(Vec::new());
    };
    let mut items = Vec::new();
    for item in pair.value.split(',').filter(|item| !item.is_empty()) {
        items.push(KeyValue {
            value: item.into(),
            ..pair.clone()
        });
    }
    if items.is_empty() {
        return Err(UnitType::BLOCK.report_error(pair.span, "`BlockSizes` has no size."));
    }
    check_block_sizes(&items)?;
    Ok(items.iter().map(parse_block_size).collect())
}

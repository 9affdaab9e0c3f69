//! Builds the switches of topology/tree.

use super::model::Switch;
use super::units::{TopologyContext, TopologyResult, UnitDefinition, UnitType};

/// Slurm rejects a deeper tree.
const MAX_LEVEL: usize = 20;
const SWITCH: UnitType = UnitType::SWITCH;

/// Returns the switches in the order of `units`.
pub(super) fn build_switches(
    units: &[UnitDefinition],
    context: TopologyContext,
) -> TopologyResult<Vec<Switch>> {
    let index_by_name = SWITCH.index_names(units)?;
    let requires_members = context.features.requires_topology_members;
    let mut switches = Vec::new();
    for unit in units {
        let has_both_lists = unit.nodes.is_some() && unit.children.is_some();
        let has_no_list = unit.nodes.is_none() && unit.children.is_none();
        if has_both_lists || (has_no_list && requires_members) {
            let message = "A switch has either `Nodes=` or `Switches=`.";
            return Err(SWITCH.report_error(unit.name.span, message));
        }
        let mut child_indexes = Vec::new();
        if let Some(list) = &unit.children {
            for name in SWITCH.expand_list(list)? {
                let Some(&child) = index_by_name.get(name.as_str()) else {
                    let message = format!("No line defines `{name}`.");
                    return Err(SWITCH.report_error(list.span, &message));
                };
                child_indexes.push(child);
            }
        }
        switches.push(Switch {
            name: unit.name.value.clone(),
            node_indexes: SWITCH.resolve_nodes(unit, context)?,
            child_indexes,
            ..Switch::default()
        });
    }
    link_switches(&mut switches).map_err(|index| {
        SWITCH.report_error(units[index].name.span, "The switches do not form a tree.")
    })?;
    Ok(switches)
}

/// Derives the other fields of `switches` from their children and the nodes of the leaves. The
/// error is the index of the first switch that is in or above a cycle, or is too high.
pub(super) fn link_switches(switches: &mut [Switch]) -> Result<(), usize> {
    for (index, switch) in switches.iter_mut().enumerate() {
        switch.parent_index = index;
        switch.neighbour_indexes.clone_from(&switch.child_indexes);
        if !switch.child_indexes.is_empty() {
            switch.node_indexes.clear();
        }
    }
    for index in 0..switches.len() {
        for child in switches[index].child_indexes.clone() {
            switches[child].neighbour_indexes.push(index);
            switches[child].parent_index = index;
        }
    }
    assign_levels(switches)
}

/// Sets each switch's level and collects the nodes below it, from the leaves up.
fn assign_levels(switches: &mut [Switch]) -> Result<(), usize> {
    let mut has_level = vec![false; switches.len()];
    for level in 0..=MAX_LEVEL {
        let ready_indexes: Vec<usize> = (0..switches.len())
            .filter(|&index| {
                let mut children = switches[index].child_indexes.iter();
                !has_level[index] && children.all(|&child| has_level[child])
            })
            .collect();
        for index in ready_indexes {
            let mut nodes = std::mem::take(&mut switches[index].node_indexes);
            for &child in &switches[index].child_indexes {
                nodes.extend_from_slice(&switches[child].node_indexes);
            }
            nodes.sort();
            nodes.dedup();
            switches[index].node_indexes = nodes;
            switches[index].level = level;
            has_level[index] = true;
        }
    }
    match has_level.iter().position(|&has_level| !has_level) {
        Some(index) => Err(index),
        None => Ok(()),
    }
}

//! Builds the blocks of topology/block.

use gresmap_base::format_count;

use super::model::{BlockLayout, NodeUnit};
use super::units::{TopologyContext, TopologyResult, UnitDefinition, UnitType};
use crate::syntax::KeyValue;

/// The largest ratio of a block size to the base size.
const MAX_SIZE_RATIO: usize = 1 << 15;
const BLOCK: UnitType = UnitType::BLOCK;

pub(super) fn build_blocks(
    units: &[UnitDefinition],
    sizes: Vec<usize>,
    context: TopologyContext,
) -> TopologyResult<BlockLayout> {
    BLOCK.index_names(units)?;
    let features = context.features;
    let mut base_size = sizes.first().copied();
    let mut blocks = Vec::new();
    for unit in units {
        let mut node_indexes = BLOCK.resolve_nodes(unit, context)?;
        node_indexes.sort();
        node_indexes.dedup();
        let node_count = node_indexes.len();
        if node_count > 0 {
            base_size.get_or_insert(node_count);
        }
        let name = unit.name.value.clone();
        let min_count = base_size.unwrap_or(1);
        if features.requires_topology_members && context.has_all_nodes && node_count < min_count {
            let message = format!(
                "The block `{name}` has {} of slurm.conf, and Slurm {} needs {min_count}.",
                format_count(node_count, "node"),
                features.release
            );
            return Err(BLOCK.report_error(unit.name.span, &message));
        }
        blocks.push(NodeUnit {
            name,
            node_indexes,
            missing_list_span: None,
        });
    }
    if base_size.is_none()
        && context.has_all_nodes
        && let Some(unit) = units.first()
    {
        let message = "No block has a node that slurm.conf defines, and no block size is set.";
        return Err(BLOCK.report_error(unit.name.span, message));
    }
    Ok(BlockLayout {
        base_size: base_size.unwrap_or(0),
        sizes,
        blocks,
        is_assumed: false,
    })
}

/// Parses one block size. Slurm ignores what follows the digits.
pub(super) fn parse_block_size(item: &KeyValue) -> usize {
    let digits = item
        .value
        .trim()
        .split(|c: char| !c.is_ascii_digit())
        .next();
    digits.and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

/// Each of `items` has one size as its value.
pub(super) fn check_block_sizes(items: &[KeyValue]) -> TopologyResult<()> {
    let base_size = items.first().map_or(0, parse_block_size);
    for item in items {
        let size = parse_block_size(item);
        let is_valid = size > 0
            && size.is_multiple_of(base_size)
            && (size / base_size).is_power_of_two()
            && size / base_size <= MAX_SIZE_RATIO;
        if !is_valid {
            let KeyValue { key, value, span } = item;
            let message = format!(
                "`{value}` in `{key}` must be positive, and the first size times a power of two."
            );
            let mut finding = BLOCK.report_error(*span, &message);
            finding.slurm_says = Some(if item.has_key("BlockSizes") {
                format!("Invalid BlockSizes value: {value}")
            } else {
                "Invalid BlockSizes value in topology".to_owned()
            });
            return Err(finding);
        }
    }
    Ok(())
}

//! Builds the toruses of topology/torus3d, which only topology.yaml can define.

use gresmap_base::TokenSpan;
use rustc_hash::FxHashSet;

use super::model::{Torus, TorusNode, TorusPlacement, Vector};
use super::units::{TopologyContext, TopologyResult, UnitDefinition, UnitType};
use crate::syntax::YamlNode;

const TORUS: UnitType = UnitType::TORUS;

/// A part of a torus, which one host list fills along x, then y, then z.
#[derive(Clone, Copy)]
struct Region<'a> {
    record: &'a YamlNode,
    anchor: Vector,
    size: Vector,
}

/// `units` is parallel to `records`.
pub(super) fn build_toruses(
    records: &[YamlNode],
    units: &[UnitDefinition],
    context: TopologyContext,
) -> TopologyResult<Vec<Torus>> {
    TORUS.index_names(units)?;
    let mut used_nodes = FxHashSet::default();
    let mut toruses = Vec::new();
    for (record, unit) in records.iter().zip(units) {
        let size = parse_vector(record, "dims");
        let message = "A torus needs `dims` with a positive `x`, `y` and `z`.";
        require(size.volume() > 0, record.span, message)?;
        let mut torus = Torus {
            name: unit.name.value.clone(),
            size,
            nodes: Vec::new(),
            placements: Vec::new(),
        };
        let mut used_positions = FxHashSet::default();
        for region in list_regions(record, size)? {
            fill_region(region, &mut torus, &mut used_positions, context)?;
        }
        for placement in record.get_items("placements") {
            torus.placements.push(parse_placement(placement, size)?);
        }
        let nodes = torus.list_nodes();
        let is_disjoint = nodes.iter().all(|node| !used_nodes.contains(node));
        let message = "This torus shares a node with an earlier one.";
        require(is_disjoint, record.span, message)?;
        used_nodes.extend(nodes);
        toruses.push(torus);
    }
    Ok(toruses)
}

fn list_regions(torus_record: &YamlNode, torus_size: Vector) -> TopologyResult<Vec<Region<'_>>> {
    let records = torus_record.get_items("regions");
    let nodes = torus_record.get_pair("nodes");
    if nodes.is_some_and(|list| !list.value.is_empty()) {
        let message = "A torus has either `nodes` or `regions`.";
        require(records.is_empty(), torus_record.span, message)?;
        return Ok(vec![Region {
            record: torus_record,
            anchor: Vector::default(),
            size: torus_size,
        }]);
    }
    let mut regions = Vec::new();
    for record in records {
        let anchor = parse_vector(record, "anchor");
        let size = parse_vector(record, "dims");
        let is_inside = size.translate(anchor).fits_in(torus_size);
        require(is_inside, record.span, "This region exceeds its torus.")?;
        regions.push(Region {
            record,
            anchor,
            size,
        });
    }
    Ok(regions)
}

fn fill_region(
    region: Region,
    torus: &mut Torus,
    used_positions: &mut FxHashSet<Vector>,
    context: TopologyContext,
) -> TopologyResult<()> {
    let Region { record, size, .. } = region;
    let Some(list) = record.get_pair("nodes") else {
        return Err(TORUS.report_error(record.span, "A region needs `nodes`."));
    };
    let names = TORUS.expand_list(&list)?;
    let message = format!(
        "The node count is {}, and `dims` needs {}.",
        names.len(),
        size.volume()
    );
    require(names.len() as u64 == size.volume(), list.span, &message)?;
    for (index, name) in (0..).zip(&names) {
        let Some(node) = context.nodes.find(name) else {
            continue;
        };
        let position = region.anchor.translate(Vector {
            x: index % size.x,
            y: index / size.x % size.y,
            z: index / (size.x * size.y),
        });
        let message = "This region overlaps an earlier one.";
        require(used_positions.insert(position), record.span, message)?;
        torus.nodes.push(TorusNode { node, position });
    }
    Ok(())
}

fn parse_placement(record: &YamlNode, torus_size: Vector) -> TopologyResult<TorusPlacement> {
    let placement = TorusPlacement {
        size: parse_vector(record, "dims"),
        anchor_seed: parse_vector(record, "anchor_seed"),
        anchor_spacing: parse_vector(record, "anchor_spacing"),
    };
    let has_valid_size = placement.size.volume() > 0 && placement.size.fits_in(torus_size);
    let message = "A placement needs positive `dims` that do not exceed those of its torus.";
    require(has_valid_size, record.span, message)?;
    let has_valid_grid =
        torus_size.contains(placement.anchor_seed) && placement.anchor_spacing.fits_in(torus_size);
    let message = "`anchor_seed` and `anchor_spacing` must lie within the torus.";
    require(has_valid_grid, record.span, message)?;
    Ok(placement)
}

/// A missing component is 0.
fn parse_vector(record: &YamlNode, key: &str) -> Vector {
    let parse_component = |axis: &str| {
        let text = record.get(key)?.get(axis)?.as_text()?;
        text.parse::<u16>().ok().map(u64::from)
    };
    Vector {
        x: parse_component("x").unwrap_or(0),
        y: parse_component("y").unwrap_or(0),
        z: parse_component("z").unwrap_or(0),
    }
}

fn require(condition: bool, span: TokenSpan, message: &str) -> TopologyResult<()> {
    if condition {
        Ok(())
    } else {
        Err(TORUS.report_error(span, message))
    }
}

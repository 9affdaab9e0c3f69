//! Builds the rings of topology/ring.

use gresmap_base::Severity;

use super::model::NodeUnit;
use super::units::{TopologyContext, TopologyResult, UnitDefinition, UnitType};

/// Slurm's limit on the nodes of one ring.
pub(super) const MAX_RING_SIZE: usize = 16;
const RING: UnitType = UnitType::RING;

pub(super) fn build_rings(
    units: &[UnitDefinition],
    context: TopologyContext,
) -> TopologyResult<Vec<NodeUnit>> {
    RING.index_names(units)?;
    let mut rings = Vec::new();
    for unit in units {
        let name = unit.name.value.clone();
        let node_indexes = RING.resolve_nodes(unit, context).map_err(|mut finding| {
            finding.severity = Severity::Warning;
            finding.message = format!(
                "The host list of the ring `{name}` cannot be read. slurmctld logs an error, \
                 and starts without this ring and the later ones."
            );
            finding
        })?;
        if node_indexes.len() > MAX_RING_SIZE {
            let message = format!(
                "The ring `{name}` has {} nodes, and the limit is {MAX_RING_SIZE}.",
                node_indexes.len()
            );
            return Err(RING.report_error(unit.name.span, &message));
        }
        rings.push(NodeUnit {
            name,
            node_indexes,
            missing_list_span: unit.nodes.is_none().then_some(unit.name.span),
        });
    }
    Ok(rings)
}

use gresmap_slurm::registration::SocketUnit;
use gresmap_slurm::{Cluster, NodeClass};

use super::fix_plans::select_socket_unit;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// The node line and `SlurmdParameters` disagree on what a socket is.
    ///
    /// `numa_node_as_socket` and `l3cache_as_socket` change what slurmd counts, and the node line must count the same.
    /// Up to 25.05, slurmd registers its own count, so `Cores=` that fit the node line drain the node. The fix sets the
    /// parameter that the node line implies, where that suits every node whose hardware was given.
    RULE = "socket-parameter", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let cluster = context.cluster;
    let definition = context.definition;
    let detected_shape = context.class.registration.detected_shape?;
    if detected_shape == definition.shape || definition.entry.get("Parameters").is_some() {
        return None;
    }
    let mut units = SocketUnit::ALL
        .into_iter()
        .filter(|unit| unit.is_supported(cluster.release.features()));
    let implied_unit = units.rfind(|&unit| matches_node_line(unit, context.class, cluster))?;
    if !cluster
        .classes
        .iter()
        .all(|class| matches_node_line(implied_unit, class, cluster))
    {
        return None;
    }

    let implied_name = get_plural_name(implied_unit);
    let configured_name = get_plural_name(SocketUnit::from_config(&cluster.slurm_conf, None));
    let finding = RULE
        .create_finding(format!(
            "The node line counts {implied_name} as sockets, but slurmd counts {configured_name}."
        ))
        .with_span(definition.key_span("Sockets"))
        .with_related_span(
            cluster
                .slurm_conf
                .setting("SlurmdParameters")
                .map(|pair| pair.span),
        );
    Some(Violation::new(
        finding,
        format!("Make slurmd count {implied_name}"),
        select_socket_unit(context, implied_unit),
    ))
}

/// Whether the node line of `class` has its hardware's shape under `unit`, or that is unknown.
fn matches_node_line(unit: SocketUnit, class: &NodeClass, cluster: &Cluster) -> bool {
    let Some(core_numbering) = &class.core_numbering else {
        return true;
    };
    let definition = &cluster.slurm_conf.node_definitions[class.definition_index];
    unit.compute_shape(core_numbering) == Some(definition.shape)
}

fn get_plural_name(unit: SocketUnit) -> &'static str {
    match unit {
        SocketUnit::Package => "packages",
        SocketUnit::NumaNode => "NUMA nodes",
        SocketUnit::L3Cache => "L3 caches",
    }
}

//! Merges the nodes whose tiles would differ only in their names.

use gresmap_base::IdSet;
use gresmap_slurm::state::NodeUsage;
use gresmap_slurm::{GpuIndex, NodeId};
use indexmap::IndexMap;

use crate::map::overlay::{REQUEST_LABELS, ResourceSet};
use crate::map::scene::MapScene;

#[derive(PartialEq, Eq, Hash)]
struct FoldKey<'a> {
    /// The nodes of one class with equal usage share one value, so its address identifies both.
    usage: *const NodeUsage,
    requests: [ResourceSet; REQUEST_LABELS.len()],
    outage_state: Option<&'a str>,
    stranded_gpus: Option<&'a IdSet<GpuIndex>>,
    /// Set for a node that has lost a GPU, which is never merged.
    faulty_node: Option<NodeId>,
}

/// Returns the sets of equal nodes among `nodes`, in the order of their first nodes.
pub(super) fn fold_nodes(nodes: &[NodeId], scene: &MapScene) -> Vec<Vec<NodeId>> {
    let faulty_nodes: Vec<NodeId> = scene.timeline.lost_gpus().map(|lost| lost.node).collect();
    let mut folds: IndexMap<FoldKey, Vec<NodeId>> = IndexMap::new();
    for &node in nodes {
        let key = FoldKey {
            usage: scene.timeline.state().node_usage(node),
            requests: scene.collect_requests(node),
            outage_state: scene.find_outage_state(node),
            stranded_gpus: scene.find_stranded_gpus(node),
            faulty_node: faulty_nodes.contains(&node).then_some(node),
        };
        folds.entry(key).or_default().push(node);
    }
    folds.into_values().collect()
}

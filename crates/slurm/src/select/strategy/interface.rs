//! The interface that every node selection strategy implements.

use super::remaining::SelectedNode;
use super::selector::NodeSelector;
use crate::NodeId;
use crate::job::{Decision, NodeSelectionStrategy};

/// A way to choose a job's nodes.
pub trait Strategy {
    /// The name under which its decisions are recorded.
    fn kind(&self) -> NodeSelectionStrategy;

    /// Returns `None` if it finds no nodes for the job. Appends its reasons to `decisions`.
    fn select_nodes(
        &self,
        selector: &mut NodeSelector,
        weights: &mut WeightOverrides,
        decisions: &mut Vec<Decision>,
    ) -> Option<NodeSelection>;
}

/// The result of a [`Strategy`].
pub struct NodeSelection {
    /// In any order.
    pub nodes: Vec<SelectedNode>,
    /// Whether the strict pass found them.
    pub is_strict: bool,
}

/// The node weights that previous attempts to place a job computed, which Slurm does not reset.
/// The last entry for a node applies.
pub type WeightOverrides = Vec<WeightOverride>;

#[derive(Clone, Copy)]
pub struct WeightOverride {
    pub node: NodeId,
    pub weight: u64,
}

//! Selects the nodes to draw, and merges those whose maps would be identical.

use gresmap_analysis::{Analysis, NodeSummary};
use gresmap_slurm::NodeId;
use indexmap::IndexMap;

use super::overlay::AllocationOverlay;
use super::scene::MapScene;
use super::view::NodeView;

/// The views so far, and the nodes that no further view may have.
struct ViewList {
    views: Vec<NodeView>,
    is_listed: Vec<bool>,
}

impl MapScene<'_> {
    /// Returns the views to show, in this order:
    ///
    /// 1. the nodes allocated to each request,
    /// 2. the nodes that lost a GPU,
    /// 3. the nodes that jobs or events modified,
    /// 4. the remaining nodes of each node summary, with the summaries that have no GPUs last.
    ///
    /// Each request, and each other category, adds at most `limit` views.
    pub fn build_views(&self, limit: usize) -> Vec<NodeView> {
        let analysis = self.analysis;
        let slurm_conf = &analysis.cluster.slurm_conf;
        let mut list = ViewList {
            views: Vec::new(),
            is_listed: vec![false; slurm_conf.node_count()],
        };
        for outcome in self.outcomes.into_iter().flatten() {
            let allocations = outcome.list_known_allocations().into_iter().flatten();
            list.add_nodes(
                &mut allocations.map(|allocation| allocation.node),
                self,
                limit,
            );
        }
        list.add_nodes(
            &mut self.timeline.lost_gpus().map(|lost| lost.node),
            self,
            limit,
        );
        let state = self.timeline.state();
        list.add_nodes(
            &mut slurm_conf
                .node_ids()
                .filter(|&node| state.is_modified(node)),
            self,
            limit,
        );
        let ViewList {
            mut views,
            is_listed,
        } = list;
        for view in &mut views {
            view.node_indexes.sort();
        }

        let (gpu_summaries, other_summaries): (Vec<usize>, Vec<usize>) =
            (0..analysis.node_summaries.len())
                .partition(|&index| has_gpus(analysis, &analysis.node_summaries[index]));
        let idle_views = gpu_summaries
            .into_iter()
            .chain(other_summaries)
            .flat_map(|index| self.build_idle_views(index, &is_listed));
        views.extend(idle_views.take(limit));
        views
    }

    /// Builds the views of a summary's nodes that are not listed already. There are several if
    /// the defaults of their partitions strand different GPUs.
    fn build_idle_views(&self, summary_index: usize, is_listed: &[bool]) -> Vec<NodeView> {
        let analysis = self.analysis;
        let Some(class) = analysis.node_class(&analysis.node_summaries[summary_index]) else {
            return vec![NodeView {
                summary_index,
                node_indexes: Vec::new(),
                overlay: AllocationOverlay::default(),
            }];
        };
        let mut views: IndexMap<_, NodeView> = IndexMap::new();
        for &node in class.node_indexes.iter().filter(|&&node| !is_listed[node]) {
            views
                .entry(self.find_stranded_gpus(node))
                .and_modify(|view| view.node_indexes.push(node))
                .or_insert_with(|| self.build_node_view(node));
        }
        views.into_values().collect()
    }
}

impl ViewList {
    /// Adds `nodes` to equivalent views, or else to new ones. After `limit` new views, the remaining
    /// nodes get none.
    fn add_nodes(
        &mut self,
        nodes: &mut dyn Iterator<Item = NodeId>,
        scene: &MapScene,
        limit: usize,
    ) {
        let max_view_count = self.views.len().saturating_add(limit);
        for node in nodes {
            let is_listed = std::mem::replace(&mut self.is_listed[node], true);
            if is_listed || self.views.len() == max_view_count {
                continue;
            }
            let view = scene.build_node_view(node);
            let equivalent_view = self.views.iter_mut().rfind(|other| {
                other.summary_index == view.summary_index && other.overlay == view.overlay
            });
            match equivalent_view {
                Some(other) => other.node_indexes.push(node),
                None => self.views.push(view),
            }
        }
    }
}

/// Returns the one or two of `views` that best show the requests: the first that has tasks, or
/// else the first, and then one with the other request or with more of the same.
pub fn select_default_views(views: &[NodeView]) -> Vec<&NodeView> {
    let step_view = views.iter().find(|view| view.overlay.step.is_some());
    let Some(first) = step_view.or(views.first()) else {
        return Vec::new();
    };
    let mut others = views
        .iter()
        .filter(|&view| view.node_indexes != first.node_indexes);
    let is_missing = |label| first.request_labels().all(|shown| shown != label);
    let second = others
        .clone()
        .find(|view| view.request_labels().any(is_missing))
        .or_else(|| others.find(|view| view.request_labels().next().is_some()));
    [first].into_iter().chain(second).collect()
}

/// Whether the hardware of `summary` has a GPU, or its nodes register any GRES.
fn has_gpus(analysis: &Analysis, summary: &NodeSummary) -> bool {
    let machine = analysis.machine(summary);
    let class = analysis.node_class(summary);
    machine.is_some_and(|machine| !machine.gpus.is_empty())
        || class.is_some_and(|class| !class.registration.gres.is_empty())
}

//! A set of nodes that share one map.

use gresmap_analysis::Analysis;
use gresmap_slurm::NodeId;

use super::diagram::node_diagram::NodeDiagram;
use super::layout::node_map::{draw_node_map, fits_in_one_row};
use super::options::DrawOptions;
use super::overlay::AllocationOverlay;
use super::svg::element::SvgElement;

/// Nodes with the same hardware, configuration and allocations.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeView {
    /// An index into [`Analysis::node_summaries`].
    pub summary_index: usize,
    /// Ascending. It is empty for hardware that matches no node of the cluster.
    pub node_indexes: Vec<NodeId>,
    pub overlay: AllocationOverlay,
}

impl NodeView {
    /// Formats the host list of the view's nodes, or the summary's title if it covers no others.
    pub fn format_title(&self, analysis: &Analysis) -> String {
        let summary = &analysis.node_summaries[self.summary_index];
        if let Some(class) = analysis.node_class(summary)
            && class.node_indexes.len() > self.node_indexes.len()
        {
            let nodes = self.node_indexes.iter().copied();
            return analysis.cluster.format_hostlist(nodes);
        }
        summary.title().to_owned()
    }

    /// The labels of the requests that are allocated on these nodes.
    pub fn request_labels(&self) -> impl Iterator<Item = &'static str> {
        self.overlay
            .labeled_requests()
            .filter(|(_, resources)| !resources.cores.is_empty())
            .map(|(label, _)| label)
    }

    pub fn draw(&self, analysis: &Analysis, options: DrawOptions) -> SvgElement {
        draw_node_map(&self.build_diagram(analysis), &self.overlay, options)
    }

    /// Whether the sockets and GPUs fit in one row of a map that is `width` pixels wide.
    pub fn fits_in_one_row(&self, analysis: &Analysis, width: i32) -> bool {
        fits_in_one_row(&self.build_diagram(analysis), width)
    }

    fn build_diagram<'a>(&self, analysis: &'a Analysis) -> NodeDiagram<'a> {
        let node = self.node_indexes.first().copied();
        NodeDiagram::new(
            analysis,
            self.summary_index,
            node,
            self.format_title(analysis),
        )
    }
}

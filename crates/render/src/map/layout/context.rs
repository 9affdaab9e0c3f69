//! What every part of the layout reads.

use crate::map::diagram::node_diagram::NodeDiagram;
use crate::map::options::CoreLabels;
use crate::map::overlay::AllocationOverlay;

/// The space between sibling boxes.
pub(super) const GAP: i32 = 4;

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub diagram: &'a NodeDiagram<'a>,
    pub overlay: &'a AllocationOverlay,
    /// The labels that are drawn. They are core indexes if the chosen ones are not known.
    pub core_labels: CoreLabels,
}

impl<'a> Context<'a> {
    pub fn new(
        diagram: &'a NodeDiagram,
        overlay: &'a AllocationOverlay,
        core_labels: CoreLabels,
    ) -> Self {
        let is_known = match core_labels {
            CoreLabels::CoreIndex => true,
            CoreLabels::OsCpuId => diagram.numbering.is_some(),
            CoreLabels::TaskRank => overlay.step.is_some() || diagram.is_for_users,
        };
        Self {
            diagram,
            overlay,
            core_labels: if is_known {
                core_labels
            } else {
                CoreLabels::CoreIndex
            },
        }
    }

    /// Names the request that has `label`.
    pub fn format_request_name(self, label: &str) -> String {
        if self.diagram.is_for_users {
            return "your job".to_owned();
        }
        format!("request {label}")
    }
}

/// Returns the width of `count` boxes of `width` side by side.
pub(super) fn compute_span(count: i32, width: i32) -> i32 {
    (count * (width + GAP) - GAP).max(0)
}

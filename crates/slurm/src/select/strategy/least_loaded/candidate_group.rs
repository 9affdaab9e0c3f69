//! Groups adjacent candidates that have the same resources, so that they are compared only once.

use std::ops::Range;

use crate::select::strategy::selector::{CandidateNode, NodeSelector};

/// Adjacent candidates that share their resources. Only the first can be selected next.
pub struct CandidateGroup {
    /// The indexes of the candidates that have not been tried yet. It may be empty.
    pub candidate_indexes: Range<usize>,
    /// Holds the current resources of all of them. The candidates themselves may be out of date.
    pub representative: CandidateNode,
}

/// Groups the candidates that are not required. The groups are sorted by weight, then node order.
pub fn group_candidates(
    selector: &NodeSelector,
    candidates: &[CandidateNode],
) -> Vec<CandidateGroup> {
    let chunks = candidates.chunk_by(|a, b| {
        a.shares_resources(b) && selector.is_required(a) == selector.is_required(b)
    });
    let mut groups = Vec::new();
    let mut start = 0;
    for chunk in chunks {
        if !selector.is_required(&chunk[0]) {
            groups.push(CandidateGroup {
                candidate_indexes: start..start + chunk.len(),
                representative: chunk[0],
            });
        }
        start += chunk.len();
    }
    groups.sort_by_key(|group| group.representative.weight);
    groups
}

//! Maps locations between the groups of one node class.
//!
//! The groups of a class have the same keys and lines in the same order, so the rules run on the
//! first group only, and their results are translated to the others.

use gresmap_base::{TokenId, TokenSpan};
use gresmap_slurm::{Cluster, NodeGroup};

/// The span in the lines of `to` that corresponds to `span` in the lines of `from`.
///
/// Returns `None` if `span` is not in the lines of `from`, or is in generated text, which has no
/// location in the input.
pub(crate) fn translate_span(
    cluster: &Cluster,
    span: TokenSpan,
    from: &NodeGroup,
    to: &NodeGroup,
) -> Option<TokenSpan> {
    if span.is_generated() {
        return None;
    }
    let first = translate_token(cluster, span.first_token(), from, to)?;
    if span.last_token() == span.first_token() {
        return Some(span.with_tokens(first, first));
    }
    let last = translate_token(cluster, span.last_token(), from, to)?;
    Some(span.with_tokens(first, last))
}

fn translate_token(
    cluster: &Cluster,
    token: TokenId,
    from: &NodeGroup,
    to: &NodeGroup,
) -> Option<TokenId> {
    for (from_entry, to_entry) in cluster.group_entries(from).zip(cluster.group_entries(to)) {
        if let Some(index) = from_entry
            .pairs()
            .position(|pair| pair.span.first_token() == token)
        {
            return Some(to_entry.pairs().nth(index)?.span.first_token());
        }
    }
    None
}

/// The index of the gres.conf line of `to` that corresponds to line `line_index` of `from`.
pub(crate) fn translate_gres_line(
    line_index: usize,
    from: &NodeGroup,
    to: &NodeGroup,
) -> Option<usize> {
    let index_in_group = from
        .gres_line_indexes
        .as_ref()?
        .binary_search(&line_index)
        .ok()?;
    to.gres_line_indexes.as_ref()?.get(index_in_group).copied()
}

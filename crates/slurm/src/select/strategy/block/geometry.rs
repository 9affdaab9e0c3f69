//! The aligned ranges of blocks that `BlockSizes` defines, for a number of nodes.

use std::ops::Range;

use crate::config::topology::BlockLayout;

/// The sizes, in blocks, that apply without `BlockSizes`.
const DEFAULT_SPANS: [usize; 5] = [1, 2, 4, 8, 16];

/// Where the nodes of one segment may be. A span is a number of consecutive blocks, and each range
/// of that length starts at a multiple of it.
#[derive(Clone, Copy)]
pub struct Geometry {
    /// All nodes are in one domain, which is a range of this length.
    pub domain_span: usize,
    /// The next smaller span. A range of this length is a group.
    pub group_span: usize,
    /// The most groups that the nodes may be in.
    pub group_quota: usize,
}

impl Geometry {
    pub fn new(layout: &BlockLayout, node_count: u64) -> Self {
        let block_count = count_blocks(layout, node_count);
        let smaller_spans = list_spans(layout).filter(|&span| span < block_count);
        let group_span = smaller_spans.max().unwrap_or(1);
        Self {
            domain_span: find_enclosing_span(layout, node_count),
            group_span,
            group_quota: block_count.div_ceil(group_span),
        }
    }

    /// Whether a domain has other than `group_quota` groups. Otherwise groups play no part.
    pub fn limits_groups(&self) -> bool {
        self.domain_span != self.group_span * self.group_quota
    }
}

/// The least span that holds `node_count` nodes, or else the number of all blocks.
pub fn find_enclosing_span(layout: &BlockLayout, node_count: u64) -> usize {
    let block_count = count_blocks(layout, node_count);
    let spans = list_spans(layout).filter(|&span| span >= block_count);
    spans.min().unwrap_or(layout.blocks.len())
}

/// The range of `span` blocks that has the block at `block_index`, among `block_count` blocks.
pub fn find_aligned_range(block_index: usize, span: usize, block_count: usize) -> Range<usize> {
    let start = block_index - block_index % span;
    start..block_count.min(start + span)
}

fn count_blocks(layout: &BlockLayout, node_count: u64) -> usize {
    (node_count as usize).div_ceil(layout.base_size)
}

fn list_spans(layout: &BlockLayout) -> impl Iterator<Item = usize> {
    let default_spans = DEFAULT_SPANS.into_iter();
    let spans = layout.sizes.iter().map(|size| size / layout.base_size);
    spans.chain(default_spans.filter(|_| layout.sizes.is_empty()))
}

//! Divides a job into segments, and finds the requests that no blocks can ever satisfy.

use itertools::Itertools;

use super::geometry::{Geometry, find_enclosing_span};
use crate::NodeId;
use crate::config::topology::BlockLayout;
use crate::job::{BlockConflict, Job};

/// Equal parts of a job that are placed one after another. A job without `--segment` is one part.
#[derive(Clone, Copy)]
pub struct Segmentation {
    pub count: u64,
    /// The nodes of each part.
    pub size: u64,
    /// `--segment` or `DefSegmentSize` applies, even if it gives one part.
    pub is_requested: bool,
    pub geometry: Geometry,
}

impl Segmentation {
    /// `node_count` is the job's minimum, which is all that blocks give it.
    pub fn new(job: &Job, layout: &BlockLayout, node_count: u64) -> Result<Self, BlockConflict> {
        let features = job.features;
        let requested_size = (job.node_choice.segment_size)
            .filter(|&size| size <= node_count || !features.ignores_oversize_segment);
        let size = requested_size.unwrap_or(node_count);
        let block_size = layout.base_size as u64;
        if requested_size.is_some() && size > block_size && !features.segments_span_blocks {
            return Err(BlockConflict::SegmentExceedsBlock {
                segment_size: size,
                block_size,
            });
        }
        if !node_count.is_multiple_of(size) {
            return Err(BlockConflict::IndivisibleNodeCount {
                node_count,
                segment_size: size,
            });
        }
        let count = node_count / size;
        let mut amounts = job.gres_requests.iter().map(|request| request.per_job);
        if features.divides_gres_among_segments
            && let Some(amount) = amounts.find(|amount| !amount.is_multiple_of(count))
        {
            return Err(BlockConflict::IndivisibleGres {
                amount,
                segment_count: count,
            });
        }
        Ok(Self {
            count,
            size,
            is_requested: requested_size.is_some(),
            geometry: Geometry::new(layout, size),
        })
    }

    /// `required_nodes` is ascending, and not empty.
    pub fn check_required_nodes(
        &self,
        job: &Job,
        layout: &BlockLayout,
        required_nodes: &[NodeId],
    ) -> Result<(), BlockConflict> {
        let allows_full_list = job.features.segments_span_blocks;
        let is_full_list = required_nodes.len() as u64 >= self.count * self.size;
        if self.count > 1 && !(allows_full_list && is_full_list) {
            return Err(BlockConflict::RequiredNodesWithSegments { allows_full_list });
        }
        if layout.count_covered_nodes(required_nodes) < required_nodes.len() {
            return Err(BlockConflict::RequiredNodeOutsideBlocks);
        }
        let geometry = self.geometry;
        let blocks = layout.list_blocks_with(required_nodes);
        let mut domains = blocks.iter().map(|index| index / geometry.domain_span);
        let groups = blocks.iter().map(|index| index / geometry.group_span);
        let group_count = groups.dedup().count();
        if self.count == 1 && domains.all_equal() && group_count > geometry.group_quota {
            return Err(BlockConflict::RequiredNodesTooScattered {
                group_count,
                quota: geometry.group_quota,
            });
        }
        Ok(())
    }

    /// With `--consolidate-segments`, the span of the one range of blocks that has all segments.
    pub fn find_consolidated_span(&self, job: &Job, layout: &BlockLayout) -> Option<usize> {
        if !self.is_requested || !job.node_choice.consolidates_segments {
            return None;
        }
        let occupied_size = if job.node_choice.spreads_segments {
            self.size.next_multiple_of(layout.base_size as u64)
        } else {
            self.size
        };
        Some(find_enclosing_span(layout, occupied_size * self.count))
    }
}

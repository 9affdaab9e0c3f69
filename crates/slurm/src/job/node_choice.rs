//! How a job's nodes must be arranged, and the record of what that meant for its placement.

use crate::config::{Partition, SchedulingPolicy};
use crate::request::{SubmitError, SwitchLimit};
use crate::{ReleaseFeatures, Request};

/// The node choice options of a request, with the defaults and limits of its partition.
#[derive(Clone, Copy, Debug)]
pub struct NodeChoice {
    /// Only topology/block has segments.
    pub segment_size: Option<u64>,
    pub spreads_segments: bool,
    pub consolidates_segments: bool,
    pub is_contiguous: bool,
    pub spreads_job: bool,
    /// Its wait is at most `max_switch_wait`, and may be 0.
    pub switch_limit: Option<SwitchLimit>,
    pub tmp_disk_mb: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeChoiceDecision {
    /// The job's nodes are in `block_count` blocks.
    BlocksSelected {
        block_count: usize,
        segment_count: u64,
        segment_size: u64,
    },
    /// Each of `segment_count` segments needs `segment_size` nodes within `block_span` aligned
    /// blocks, and such blocks have at most `max_usable_count` usable nodes.
    NoSuitableBlock {
        segment_count: u64,
        segment_size: u64,
        block_span: usize,
        max_usable_count: u64,
        /// The segments for which the blocks have enough usable nodes.
        fitting_count: u64,
    },
    /// No state of the cluster can satisfy the job's segments or its `-w` list.
    BlockConflict(BlockConflict),
    /// The longest sequence of consecutive usable nodes has `max_length` nodes.
    NoConsecutiveNodes { node_count: u64, max_length: usize },
    /// The job could start now on `leaf_count` leaf switches, and waits for fewer.
    TooManySwitches { leaf_count: u64, limit: SwitchLimit },
    /// Nodes were selected first for the counts of `--constraint`.
    FeatureCountsMet { node_count: usize },
    /// The count at `index` needs `node_count` of the `matching_count` nodes with its features.
    FeatureCountUnmet {
        index: usize,
        node_count: u64,
        matching_count: usize,
    },
    /// The counts of `--constraint` and `-w` need `node_count` nodes.
    FeatureCountsExceedJob { node_count: u64, max_nodes: u64 },
    /// The greatest count of a `--nodes` list for which there were nodes.
    ListedCountSelected { node_count: u64 },
    /// `--prefer` replaced `--constraint`.
    PreferenceMet,
    /// The preferred nodes could not start the job, so `--constraint` applied.
    PreferenceDropped,
    /// A partition of a higher tier starts the batch job before its preferred nodes are tried.
    PreferenceOutranked,
    /// No nodes ever satisfy `--prefer`.
    PreferenceUnsatisfiable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockConflict {
    IndivisibleNodeCount {
        node_count: u64,
        segment_size: u64,
    },
    IndivisibleGres {
        amount: u64,
        segment_count: u64,
    },
    SegmentExceedsBlock {
        segment_size: u64,
        block_size: u64,
    },
    /// A job of several segments names only some of its nodes, or in older releases any.
    RequiredNodesWithSegments {
        allows_full_list: bool,
    },
    RequiredNodeOutsideBlocks,
    /// The required nodes are in `group_count` groups of blocks.
    RequiredNodesTooScattered {
        group_count: usize,
        quota: usize,
    },
}

impl NodeChoice {
    pub(super) fn new(request: &Request, partition: &Partition, policy: &SchedulingPolicy) -> Self {
        let options = &request.node_choice;
        let requested_size = options.segment_size.map(u32::from);
        let segment_size = requested_size.or(partition.defaults.segment_size);
        let max_wait_seconds = policy.node_choice.max_switch_wait_seconds;
        Self {
            segment_size: segment_size.filter(|&size| size > 0).map(u64::from),
            spreads_segments: options.spreads_segments,
            consolidates_segments: options.consolidates_segments,
            is_contiguous: options.is_contiguous,
            spreads_job: options.spreads_job,
            switch_limit: options.switch_limit.map(|limit| SwitchLimit {
                wait_seconds: limit.wait_seconds.min(max_wait_seconds),
                ..limit
            }),
            tmp_disk_mb: options.tmp_disk_mb,
        }
    }
}

/// The client's check that `--segment` divides `--nodes`, which it makes under any topology.
pub(super) fn check_segment_size(
    request: &Request,
    features: &ReleaseFeatures,
) -> Result<(), SubmitError> {
    let options = &request.node_choice;
    if features.checks_segments_in_client
        && let Some(segment_size @ 1..) = options.segment_size.map(u32::from)
        && let Some(range) = request.node_range
    {
        let node_count = options.node_counts.last().copied().unwrap_or(range.min);
        if node_count > segment_size && !node_count.is_multiple_of(segment_size) {
            return Err(SubmitError::IndivisibleNodeCount {
                segment_size,
                node_count,
            });
        }
    }
    Ok(())
}

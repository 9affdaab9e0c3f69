//! Selects the nodes of one segment in its domain: light nodes, their blocks, then other blocks.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::geometry::Geometry;
use super::inventory::BlockInventory;
use crate::select::strategy::capacity::{Capacity, find_weight_threshold};
use crate::select::strategy::plan_cache::NodePlanCache;
use crate::select::strategy::remaining::{NodeCountRange, RemainingRequest};
use crate::select::strategy::selector::{CandidateNode, NodeSelector};

pub enum SegmentFailure {
    /// The domain's nodes are not enough, or its light nodes are in too many groups.
    Unsuitable,
    /// Nodes were selected, and do not satisfy the segment.
    Incomplete,
}

/// The part of a pass that lasts from one segment to the next.
pub struct Selection<'pass, 'job> {
    pub selector: &'pass mut NodeSelector<'job>,
    pub candidates: &'pass mut [CandidateNode],
    /// Parallel to `candidates`.
    pub is_selected: Vec<bool>,
    /// Those of the whole job.
    pub node_counts: NodeCountRange,
    pub remaining: RemainingRequest<'job>,
}

/// One block of the domain.
struct BlockPool {
    /// The indexes of its candidates that have a plan and are light enough, in node order.
    candidate_indexes: Vec<usize>,
    is_used: bool,
}

pub struct SegmentPlacer<'a, 'pass, 'job> {
    selection: &'a mut Selection<'pass, 'job>,
    geometry: Geometry,
    /// In file order.
    blocks: Vec<BlockPool>,
    plans: NodePlanCache,
}

/// How well a block or a group suits the rest of the segment. A greater value is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Insufficient(usize),
    Sufficient(Reverse<usize>),
}

impl<'a, 'pass, 'job> SegmentPlacer<'a, 'pass, 'job> {
    pub fn new(
        selection: &'a mut Selection<'pass, 'job>,
        geometry: Geometry,
        inventory: &BlockInventory,
        domain: Range<usize>,
    ) -> Self {
        let mut plans = NodePlanCache::default();
        let mut blocks = Vec::with_capacity(domain.len());
        for block_index in domain {
            let mut block = BlockPool {
                candidate_indexes: Vec::new(),
                is_used: false,
            };
            for member in inventory.get_members(block_index) {
                let index = member.candidate_index;
                let candidate = selection.candidates[index];
                if selection.is_selected[index] {
                    // Quirk: a required node attracts others to its block only if groups count.
                    block.is_used |= geometry.limits_groups();
                } else if plans
                    .get_or_compute(selection.selector, candidate, &selection.remaining)
                    .is_some()
                {
                    block.candidate_indexes.push(index);
                }
            }
            blocks.push(block);
        }
        Self {
            selection,
            geometry,
            blocks,
            plans,
        }
    }

    /// Adds nodes until the segment is satisfied. The domain must have `min_node_count` usable ones.
    pub fn add_nodes(&mut self, min_node_count: u64) -> Result<(), SegmentFailure> {
        let weight_threshold = self.remove_heavy_nodes(min_node_count)?;
        self.add_light_nodes(weight_threshold);
        let remaining = &self.selection.remaining;
        if remaining.is_satisfied() {
            return Ok(());
        }
        if remaining.max_additional_nodes == 0 {
            return Err(SegmentFailure::Incomplete);
        }
        if self.count_used_groups() > self.geometry.group_quota {
            return Err(SegmentFailure::Unsuitable);
        }
        for block_index in 0..self.blocks.len() {
            if self.blocks[block_index].is_used {
                self.fill_used_block(block_index);
            }
        }
        self.fill_best_blocks();
        if self.selection.remaining.is_satisfied() {
            Ok(())
        } else {
            Err(SegmentFailure::Incomplete)
        }
    }

    /// Whether the segment has nodes in the block at `index` of its domain.
    pub fn uses_block(&self, index: usize) -> bool {
        self.blocks[index].is_used
    }

    /// Keeps the lightest nodes that are enough, and returns their highest weight.
    fn remove_heavy_nodes(&mut self, min_node_count: u64) -> Result<u64, SegmentFailure> {
        let candidates = &*self.selection.candidates;
        let mut capacity_by_weight = BTreeMap::<u64, Capacity>::new();
        for block in &self.blocks {
            for &index in &block.candidate_indexes {
                if let Some(plan) = self.plans.get(candidates[index]) {
                    let capacity = capacity_by_weight.entry(candidates[index].weight);
                    capacity.or_default().add_nodes(plan, 1);
                }
            }
        }
        let remaining = &self.selection.remaining;
        let counts = min_node_count..=remaining.preferred_node_count;
        let threshold = find_weight_threshold(&capacity_by_weight, remaining, counts)
            .ok_or(SegmentFailure::Unsuitable)?;
        for block in &mut self.blocks {
            let indexes = &mut block.candidate_indexes;
            indexes.retain(|&index| candidates[index].weight <= threshold);
        }
        Ok(threshold)
    }

    /// Adds the nodes below `weight_threshold` in node order, whichever blocks they are in.
    fn add_light_nodes(&mut self, weight_threshold: u64) {
        let mut light_nodes = BTreeMap::new();
        for (block_index, block) in self.blocks.iter().enumerate() {
            for &index in &block.candidate_indexes {
                if self.selection.candidates[index].weight < weight_threshold {
                    light_nodes.insert(index, block_index);
                }
            }
        }
        for (index, block_index) in light_nodes {
            if self.selection.remaining.max_additional_nodes > 0 && self.attempt_node(index) {
                self.blocks[block_index].is_used = true;
            }
        }
    }

    /// Fills one further block at a time, until one adds no node or exceeds the quota of groups.
    fn fill_best_blocks(&mut self) {
        let group_sizes: Vec<usize> = self
            .list_groups()
            .map(|group| {
                let unused_blocks = group.iter().filter(|block| !block.is_used);
                unused_blocks
                    .map(|block| block.candidate_indexes.len())
                    .sum()
            })
            .collect();
        while !self.selection.remaining.is_finished()
            && let Some(block_index) = self.find_best_block(&group_sizes)
        {
            self.blocks[block_index].is_used = true;
            if self.count_used_groups() > self.geometry.group_quota
                || self.fill_block(block_index) == 0
            {
                return;
            }
        }
    }

    /// The unused block in a used group, then in the group that fits best, then that itself fits
    /// best. The last wins a tie. Quirk: a block without usable nodes can win.
    fn find_best_block(&self, group_sizes: &[usize]) -> Option<usize> {
        let mut best_index = None;
        let mut best_rank = None;
        for (group_index, group) in self.list_groups().enumerate() {
            let group_rank = self.geometry.limits_groups().then(|| {
                let is_used = group.iter().any(|block| block.is_used);
                (is_used, self.compute_fit(group_sizes[group_index]))
            });
            for (offset, block) in group.iter().enumerate() {
                let rank = Some((group_rank, self.compute_fit(block.candidate_indexes.len())));
                if !block.is_used && rank >= best_rank {
                    best_index = Some(group_index * self.geometry.group_span + offset);
                    best_rank = rank;
                }
            }
        }
        best_index
    }

    fn compute_fit(&self, size: usize) -> Fit {
        if size as u64 >= self.selection.remaining.preferred_node_count {
            Fit::Sufficient(Reverse(size))
        } else {
            Fit::Insufficient(size)
        }
    }

    fn list_groups(&self) -> impl Iterator<Item = &[BlockPool]> {
        self.blocks.chunks(self.geometry.group_span)
    }

    fn count_used_groups(&self) -> usize {
        self.list_groups()
            .filter(|group| group.iter().any(|block| block.is_used))
            .count()
    }

    /// Attempts the nodes of a block that the segment already uses, until it is satisfied. Quirk:
    /// that may exceed its maximum node count, which then limits nothing.
    fn fill_used_block(&mut self, block_index: usize) {
        for index in std::mem::take(&mut self.blocks[block_index].candidate_indexes) {
            let remaining = &self.selection.remaining;
            if remaining.is_satisfied() {
                return;
            }
            let is_at_maximum = remaining.max_additional_nodes == 0;
            if self.attempt_node(index) && is_at_maximum {
                self.selection.remaining.remove_node_limit();
            }
        }
    }

    /// Attempts the nodes of a block until the segment is finished. Returns how many were added.
    fn fill_block(&mut self, block_index: usize) -> usize {
        let mut added_count = 0;
        for index in std::mem::take(&mut self.blocks[block_index].candidate_indexes) {
            if self.selection.remaining.is_finished() {
                break;
            }
            added_count += usize::from(self.attempt_node(index));
        }
        added_count
    }

    /// Returns whether the candidate at `index` was added.
    fn attempt_node(&mut self, index: usize) -> bool {
        let selection = &mut *self.selection;
        let candidate = &mut selection.candidates[index];
        if selection.is_selected[index] {
            return false;
        }
        let Some(plan) = self.plans.get(*candidate).cloned() else {
            return false;
        };
        let remaining = &mut selection.remaining;
        selection.is_selected[index] = selection
            .selector
            .try_select_node(candidate, plan, remaining);
        selection.is_selected[index]
    }
}

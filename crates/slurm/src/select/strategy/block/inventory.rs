//! The candidates that each block still has, and the domain that a segment goes to.

use std::cmp::Reverse;
use std::ops::Range;

use super::geometry::{Geometry, find_aligned_range};
use crate::config::topology::BlockLayout;
use crate::select::strategy::selector::{CandidateNode, NodeSelector};

/// What a segment reads of a candidate before it plans any node.
#[derive(Clone, Copy)]
pub struct Member {
    pub candidate_index: usize,
    cpu_count: u64,
    weight: u64,
}

#[derive(Clone, Copy)]
struct Totals {
    node_count: u64,
    cpu_count: u64,
    min_weight: u64,
}

pub struct BlockInventory {
    /// Those of each block in turn, in node order. Removed members leave unused entries.
    members: Vec<Member>,
    /// For each block, the part of `members` that it has.
    member_ranges: Vec<Range<usize>>,
    /// Parallel to `member_ranges`.
    totals: Vec<Totals>,
}

/// The least that a domain must have.
#[derive(Clone, Copy)]
pub struct DomainDemand {
    pub node_count: u64,
    pub cpu_count: u64,
}

impl Totals {
    const EMPTY: Self = Self {
        node_count: 0,
        cpu_count: 0,
        min_weight: u64::MAX,
    };

    fn from_members(members: &[Member]) -> Self {
        let totals = members.iter().map(|member| Self {
            node_count: 1,
            cpu_count: member.cpu_count,
            min_weight: member.weight,
        });
        totals.fold(Self::EMPTY, Self::merge)
    }

    fn merge(self, other: Self) -> Self {
        Self {
            node_count: self.node_count + other.node_count,
            cpu_count: self.cpu_count + other.cpu_count,
            min_weight: self.min_weight.min(other.min_weight),
        }
    }
}

impl BlockInventory {
    pub fn new(
        layout: &BlockLayout,
        selector: &NodeSelector,
        candidates: &[CandidateNode],
    ) -> Self {
        let mut index_by_node = vec![None::<u32>; selector.cluster.slurm_conf.node_count()];
        for (index, candidate) in (0..).zip(candidates) {
            index_by_node[candidate.node_index] = Some(index);
        }
        let create_member = |index: u32| {
            let candidate = candidates[index as usize];
            Member {
                candidate_index: index as usize,
                cpu_count: selector.resources[candidate.resources_id].cpu_count,
                weight: candidate.weight,
            }
        };
        let mut members = Vec::with_capacity(candidates.len());
        let mut member_ranges = Vec::with_capacity(layout.blocks.len());
        let mut totals = Vec::with_capacity(layout.blocks.len());
        for block in &layout.blocks {
            let start = members.len();
            for &node in &block.node_indexes {
                if let Some(index) = index_by_node[node] {
                    members.push(create_member(index));
                }
            }
            member_ranges.push(start..members.len());
            totals.push(Totals::from_members(&members[start..]));
        }
        Self {
            members,
            member_ranges,
            totals,
        }
    }

    pub fn block_count(&self) -> usize {
        self.member_ranges.len()
    }

    pub fn get_members(&self, block_index: usize) -> &[Member] {
        &self.members[self.member_ranges[block_index].clone()]
    }

    /// The block of each of `candidate_count` candidates, if it is a member of one.
    pub fn list_block_indexes(&self, candidate_count: usize) -> Vec<Option<usize>> {
        let mut block_indexes = vec![None; candidate_count];
        for block_index in 0..self.block_count() {
            for member in self.get_members(block_index) {
                block_indexes[member.candidate_index] = Some(block_index);
            }
        }
        block_indexes
    }

    /// Keeps in `blocks` only the candidates for whose index `is_kept` is true.
    pub fn retain_members(&mut self, blocks: Range<usize>, is_kept: &dyn Fn(usize) -> bool) {
        for block_index in blocks {
            let range = &mut self.member_ranges[block_index];
            let mut end = range.start;
            for index in range.clone() {
                if is_kept(self.members[index].candidate_index) {
                    self.members[end] = self.members[index];
                    end += 1;
                }
            }
            range.end = end;
            self.totals[block_index] = Totals::from_members(self.get_members(block_index));
        }
    }

    /// All ranges of `span` blocks.
    pub fn list_ranges(&self, span: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let block_count = self.block_count();
        let starts = (0..block_count).step_by(span);
        starts.map(move |start| find_aligned_range(start, span, block_count))
    }

    pub fn count_nodes(&self, blocks: Range<usize>) -> u64 {
        self.sum_totals(blocks).node_count
    }

    /// The nodes of the largest groups of `domain`, up to the quota of groups.
    pub fn count_reachable_nodes(&self, domain: Range<usize>, geometry: Geometry) -> u64 {
        if !geometry.limits_groups() {
            return self.count_nodes(domain);
        }
        // Quirk: if the domain is the whole topology, an incomplete last group does not count.
        let group_count = geometry.domain_span / geometry.group_span;
        let groups = self.totals[domain].chunks(geometry.group_span);
        let mut sizes: Vec<u64> = groups
            .take(group_count)
            .map(|group| group.iter().map(|totals| totals.node_count).sum())
            .collect();
        sizes.sort();
        sizes.iter().rev().take(geometry.group_quota).sum()
    }

    /// Of the domains that meet `demand`, the one with the lightest node, and then with the fewest
    /// nodes. The last wins a tie.
    pub fn find_best_domain(
        &self,
        geometry: Geometry,
        demand: DomainDemand,
    ) -> Option<Range<usize>> {
        let mut best = None;
        let mut best_rank = None;
        for domain in self.list_ranges(geometry.domain_span) {
            let totals = self.sum_totals(domain.clone());
            let rank = Some(Reverse((totals.min_weight, totals.node_count)));
            if rank >= best_rank
                && totals.node_count > 0
                && totals.cpu_count >= demand.cpu_count
                && self.count_reachable_nodes(domain.clone(), geometry) >= demand.node_count
            {
                best = Some(domain);
                best_rank = rank;
            }
        }
        best
    }

    fn sum_totals(&self, blocks: Range<usize>) -> Totals {
        let totals = self.totals[blocks].iter().copied();
        totals.fold(Totals::EMPTY, Totals::merge)
    }
}

//! Decides which leaf switch a job grows into next.

use std::cmp::{Ordering, Reverse};
use std::collections::VecDeque;

use super::pool::NodePool;
use super::switches::{SwitchTotals, has_enough_cpus};
use crate::config::topology::{HopCounts, Switch};
use crate::select::strategy::remaining::RemainingRequest;

/// The sizes of all switches, and the leaves that the job may still use.
pub struct LeafPreference<'a> {
    switches: &'a [Switch],
    totals: &'a [SwitchTotals],
    /// For each switch, the pool nodes and required nodes under it that are not yet written off.
    sizes: Vec<u64>,
    /// In file order.
    eligible_runs: Vec<LeafRun>,
    hop_counts: HopCounts<'a>,
}

/// Consecutive eligible leaves with equal links, sizes and CPU counts. No leaf of a run is
/// preferred to the one before it, so only the first needs to be compared.
struct LeafRun {
    /// Ascending, and not empty.
    switch_indexes: VecDeque<usize>,
    /// The `distance` of each of the leaves.
    distance: u64,
}

#[derive(Clone, Copy)]
struct Leaf {
    switch_index: usize,
    /// The sum of the hops to every switch that the job uses.
    distance: u64,
}

/// How well a switch suits the rest of the job. A greater rank is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SwitchRank {
    size: SizeRank,
    level: Reverse<usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SizeRank {
    Insufficient(u64),
    Sufficient(Reverse<u64>),
}

impl<'a> LeafPreference<'a> {
    /// `totals` is parallel to `switches`.
    pub fn new(switches: &'a [Switch], totals: &'a [SwitchTotals], pool: &NodePool) -> Self {
        let sizes: Vec<u64> = switches
            .iter()
            .map(|switch| pool.count_nodes_under(switch))
            .collect();
        let leaf_indexes: Vec<usize> = (0..switches.len())
            .filter(|&index| switches[index].level == 0 && sizes[index] > 0)
            .collect();
        let eligible_runs = leaf_indexes
            .chunk_by(|&first, &second| {
                sizes[first] == sizes[second]
                    && totals[first].cpu_count == totals[second].cpu_count
                    && switches[first].has_same_links(&switches[second])
            })
            .map(|switch_indexes| LeafRun {
                switch_indexes: switch_indexes.to_vec().into(),
                distance: 0,
            })
            .collect();
        Self {
            switches,
            totals,
            sizes,
            eligible_runs,
            hop_counts: HopCounts::new(switches),
        }
    }

    pub fn size(&self, switch_index: usize) -> u64 {
        self.sizes[switch_index]
    }

    /// Subtracts `node_count` from the size of the switch at `switch_index` and of its ancestors.
    pub fn shrink_branch(&mut self, mut switch_index: usize, node_count: u64) {
        loop {
            self.sizes[switch_index] = self.sizes[switch_index].saturating_sub(node_count);
            let parent_index = self.switches[switch_index].parent_index;
            if parent_index == switch_index {
                return;
            }
            switch_index = parent_index;
        }
    }

    /// Records that the job uses the switch at `switch_index`. That switch stops being eligible,
    /// as does every leaf without a path to it. The other leaves' distances grow.
    pub fn mark_used(&mut self, switch_index: usize) {
        let hop_counts = self.hop_counts.compute_from(switch_index);
        self.eligible_runs.retain_mut(|run| {
            if let Ok(index) = run.switch_indexes.binary_search(&switch_index) {
                run.switch_indexes.remove(index);
            }
            let first_leaf = run.switch_indexes.front();
            let Some(hop_count) = first_leaf.and_then(|&index| hop_counts[index]) else {
                return false;
            };
            run.distance += hop_count;
            true
        });
    }

    /// The switch index of the preferred eligible leaf.
    pub fn find_preferred_leaf(&self, remaining: &RemainingRequest) -> Option<usize> {
        // The relation is not transitive, so the leaves must be compared in file order.
        let leaves = self.eligible_runs.iter().map(|run| Leaf {
            switch_index: run.switch_indexes[0],
            distance: run.distance,
        });
        let preferred = leaves.reduce(|incumbent, challenger| {
            if self.is_preferred(challenger, incumbent, remaining) {
                challenger
            } else {
                incumbent
            }
        })?;
        Some(preferred.switch_index)
    }

    fn is_preferred(
        &self,
        challenger: Leaf,
        incumbent: Leaf,
        remaining: &RemainingRequest,
    ) -> bool {
        let by_distance = challenger.distance.cmp(&incumbent.distance);
        if by_distance == Ordering::Greater {
            return false;
        }
        let (challenger_index, incumbent_index) =
            self.find_representatives(challenger.switch_index, incumbent.switch_index, remaining);
        let by_rank = self
            .compute_rank(challenger_index, remaining)
            .cmp(&self.compute_rank(incumbent_index, remaining));
        if by_distance == Ordering::Equal {
            by_rank.is_gt()
        } else if remaining.job.features.switches_count_cpus {
            self.is_sufficient(challenger_index, remaining)
        } else {
            by_rank.is_ge()
        }
    }

    /// The ancestors through which the switches at `first` and `second` are compared.
    fn find_representatives(
        &self,
        first: usize,
        second: usize,
        remaining: &RemainingRequest,
    ) -> (usize, usize) {
        let first_parent = self.switches[first].parent_index;
        let second_parent = self.switches[second].parent_index;
        let are_roots = first_parent == first && second_parent == second;
        if are_roots
            || first_parent == second_parent
            || self.is_sufficient(first, remaining)
            || self.is_sufficient(second, remaining)
        {
            (first, second)
        } else {
            self.find_representatives(first_parent, second_parent, remaining)
        }
    }

    fn is_sufficient(&self, switch_index: usize, remaining: &RemainingRequest) -> bool {
        self.sizes[switch_index] >= remaining.preferred_node_count
            && has_enough_cpus(self.totals[switch_index].cpu_count, remaining)
    }

    fn compute_rank(&self, switch_index: usize, remaining: &RemainingRequest) -> SwitchRank {
        let size = self.sizes[switch_index];
        SwitchRank {
            size: if self.is_sufficient(switch_index, remaining) {
                SizeRank::Sufficient(Reverse(size))
            } else {
                SizeRank::Insufficient(size)
            },
            level: Reverse(self.switches[switch_index].level),
        }
    }
}

//! Yields the sets of consecutive nodes from the best fit to the worst.

use std::cmp::Reverse;

use super::node_set::{NodeSet, PlanTotals};
use crate::select::strategy::remaining::RemainingRequest;

/// A job that needs more sets than this has the rest sorted, instead of scanned for each one.
const SCANS_BEFORE_SORTING: usize = 8;

pub struct SetQueue<'a> {
    /// In node order, or with the best last while `max_totals` is present.
    sets: Vec<&'a NodeSet>,
    /// An upper bound on the totals of every set. While that is insufficient for the job, the
    /// order of preference is total and does not depend on the job.
    max_totals: Option<PlanTotals>,
    scan_count: usize,
}

impl<'a> SetQueue<'a> {
    /// `sets` must be in node order.
    pub fn new(sets: Vec<&'a NodeSet>) -> Self {
        Self {
            sets,
            max_totals: None,
            scan_count: 0,
        }
    }

    /// Removes the best set for `remaining`. Returns `None` once no set has a selectable node.
    pub fn pop_best(&mut self, remaining: &RemainingRequest) -> Option<&'a NodeSet> {
        if let Some(max_totals) = &self.max_totals {
            if !max_totals.is_sufficient(remaining) {
                return self.sets.pop();
            }
            self.max_totals = None;
            self.sets.sort_by_key(|set| set.members.start);
        }
        let mut sets = self.sets.iter();
        if !sets.any(|set| set.may_have_selectable_node(remaining)) {
            return None;
        }
        let best_set = self.sets.remove(self.find_best_index(remaining));
        self.scan_count += 1;
        if self.scan_count == SCANS_BEFORE_SORTING {
            self.sort_by_preference(remaining);
        }
        Some(best_set)
    }

    /// Does nothing if a set has an anchor, since the preference is then not transitive.
    fn sort_by_preference(&mut self, remaining: &RemainingRequest) {
        if self.sets.iter().any(|set| set.anchor.is_some()) {
            return;
        }
        let mut max_totals = PlanTotals::new(remaining.job);
        for set in &self.sets {
            max_totals.raise_to(&set.totals);
        }
        self.max_totals = Some(max_totals);
        self.sets.sort_by_key(|set| {
            let cpu_count = set.totals.cpu_count();
            (Reverse(set.weight), cpu_count, Reverse(set.members.start))
        });
    }

    /// `self.sets` must be in node order, and not empty.
    fn find_best_index(&self, remaining: &RemainingRequest) -> usize {
        let mut best_index = 0;
        for (index, set) in self.sets.iter().enumerate().skip(1) {
            if set.is_preferred_to(self.sets[best_index], remaining) {
                best_index = index;
            }
        }
        best_index
    }
}

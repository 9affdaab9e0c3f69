//! Finds the lightest nodes that are enough for a job.

use std::collections::BTreeMap;
use std::iter::zip;
use std::ops::RangeInclusive;

use super::remaining::RemainingRequest;
use crate::select::node::plan::NodePlan;

/// Sums over the plans of a set of nodes.
#[derive(Default)]
pub struct Capacity {
    node_count: u64,
    cpu_count: u64,
    device_counts: Vec<u64>,
}

/// The lowest weight up to which there are the most of `node_counts`, with the job's CPUs and
/// devices, or else the highest weight. Returns `None` if all nodes do not reach even the least.
pub fn find_weight_threshold(
    capacity_by_weight: &BTreeMap<u64, Capacity>,
    remaining: &RemainingRequest,
    node_counts: RangeInclusive<u64>,
) -> Option<u64> {
    let mut total = Capacity::default();
    let mut threshold = 0;
    for (&weight, capacity) in capacity_by_weight {
        threshold = weight;
        total.merge(capacity);
        if total.covers(remaining, *node_counts.end()) {
            break;
        }
    }
    total
        .covers(remaining, *node_counts.start())
        .then_some(threshold)
}

impl Capacity {
    pub fn add_nodes(&mut self, plan: &NodePlan, node_count: u64) {
        self.node_count += node_count;
        self.cpu_count += plan.cpu_count * node_count;
        self.add_devices(&plan.device_counts, node_count);
    }

    fn merge(&mut self, other: &Self) {
        self.node_count += other.node_count;
        self.cpu_count += other.cpu_count;
        self.add_devices(&other.device_counts, 1);
    }

    fn add_devices(&mut self, device_counts: &[u64], factor: u64) {
        if self.device_counts.is_empty() {
            self.device_counts.resize(device_counts.len(), 0);
        }
        for (sum, count) in zip(&mut self.device_counts, device_counts) {
            *sum = sum.saturating_add(count.saturating_mul(factor));
        }
    }

    /// Whether this has `node_count` nodes, and the CPUs and devices that the job still needs.
    fn covers(&self, remaining: &RemainingRequest, node_count: u64) -> bool {
        self.node_count >= node_count
            && self.cpu_count >= remaining.cpu_count
            && remaining.is_gres_satisfied_with(&self.device_counts)
    }
}

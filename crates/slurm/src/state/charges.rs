//! What the running jobs of each owner hold, for the accounting limits.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::accounting::TresAmounts;
use crate::job::{JobOwner, NodeAllocation, compute_charged_tres};
use crate::{Cluster, NodeId};

/// The totals of the running jobs that have one owner and one partition.
#[derive(Clone, Debug, Default)]
pub struct Charge {
    pub owner: Arc<JobOwner>,
    pub partition_index: usize,
    pub job_count: u64,
    pub tres: TresAmounts,
    job_count_by_node: FxHashMap<NodeId, usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Charges(Vec<Charge>);

impl Charge {
    /// The nodes of its jobs, in no particular order.
    pub fn iter_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.job_count_by_node.keys().copied()
    }
}

impl Charges {
    pub fn iter(&self) -> std::slice::Iter<'_, Charge> {
        self.0.iter()
    }

    pub(super) fn add_job(&mut self, allocations: &[NodeAllocation], cluster: &Cluster) {
        let Some(charge) = self.get_charge_mut(allocations) else {
            return;
        };
        charge.job_count += 1;
        let tres = compute_charged_tres(allocations, charge.partition_index, cluster);
        for (name, amount) in tres.iter() {
            charge.tres.add(name, amount);
        }
        for allocation in allocations {
            *charge.job_count_by_node.entry(allocation.node).or_default() += 1;
        }
    }

    /// `allocations` must have been added together, and not removed since.
    pub(super) fn remove_job(&mut self, allocations: &[NodeAllocation], cluster: &Cluster) {
        let Some(charge) = self.get_charge_mut(allocations) else {
            return;
        };
        charge.job_count = charge.job_count.saturating_sub(1);
        let tres = compute_charged_tres(allocations, charge.partition_index, cluster);
        for (name, amount) in tres.iter() {
            charge.tres.subtract(name, amount);
        }
        for allocation in allocations {
            match charge.job_count_by_node.get_mut(&allocation.node) {
                Some(job_count) if *job_count > 1 => *job_count -= 1,
                _ => _ = charge.job_count_by_node.remove(&allocation.node),
            }
        }
    }

    fn get_charge_mut(&mut self, allocations: &[NodeAllocation]) -> Option<&mut Charge> {
        let first = allocations.first()?;
        let index = self.0.iter().rposition(|charge| {
            charge.partition_index == first.partition_index && charge.owner == first.owner
        });
        Some(match index {
            Some(index) => &mut self.0[index],
            None => self.0.push_mut(Charge {
                owner: Arc::clone(&first.owner),
                partition_index: first.partition_index,
                ..Charge::default()
            }),
        })
    }
}

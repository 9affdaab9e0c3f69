//! The jobs on one node, as far as they decide which other jobs may join them.

use std::sync::Arc;

use crate::job::{Job, JobOwner, JobSharing, NodeAllocation, NodeRejectionReason};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Occupants(Vec<OccupantGroup>);

/// Jobs with the same partition, owner and sharing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct OccupantGroup {
    partition_index: usize,
    owner: Arc<JobOwner>,
    sharing: JobSharing,
    job_count: u64,
}

impl OccupantGroup {
    fn matches(&self, allocation: &NodeAllocation) -> bool {
        self.partition_index == allocation.partition_index
            && self.sharing == allocation.sharing
            && self.owner == allocation.owner
    }

    /// Why `job` may not share a node with these jobs, if it may not.
    fn find_conflict(&self, job: &Job) -> Option<NodeRejectionReason> {
        let is_user_exclusive = self.sharing.is_user_exclusive || job.sharing.is_user_exclusive;
        if self.sharing.is_node_exclusive {
            Some(NodeRejectionReason::ExclusiveJob)
        } else if is_user_exclusive && self.owner.user != job.owner.user {
            Some(NodeRejectionReason::OtherUser)
        } else if self.sharing.label != job.sharing.label {
            Some(NodeRejectionReason::OtherLabel)
        } else if job.sharing.shares_cores && !self.sharing.shares_cores {
            Some(NodeRejectionReason::UnsharedJob)
        } else {
            None
        }
    }
}

impl Occupants {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get_first(&self) -> Option<(&Arc<JobOwner>, &JobSharing)> {
        self.0.first().map(|group| (&group.owner, &group.sharing))
    }

    pub fn add_job(&mut self, allocation: &NodeAllocation) {
        match self.0.iter_mut().find(|group| group.matches(allocation)) {
            Some(group) => group.job_count += 1,
            None => self.0.push(OccupantGroup {
                partition_index: allocation.partition_index,
                owner: Arc::clone(&allocation.owner),
                sharing: allocation.sharing.clone(),
                job_count: 1,
            }),
        }
    }

    pub fn remove_job(&mut self, allocation: &NodeAllocation) {
        if let Some(group) = self.0.iter_mut().find(|group| group.matches(allocation)) {
            group.job_count -= 1;
        }
        self.0.retain(|group| group.job_count > 0);
    }

    /// Whether some resources are held by a job that the input does not describe.
    pub fn has_unknown_job(&self) -> bool {
        let unknown_owner = JobOwner::unknown();
        self.0.iter().any(|group| *group.owner == unknown_owner)
    }

    /// The partition of each group of jobs that is exclusive to its blocks.
    pub fn list_topology_exclusive_partitions(&self) -> impl Iterator<Item = usize> {
        let groups = self.0.iter();
        groups
            .filter(|group| group.sharing.is_topology_exclusive)
            .map(|group| group.partition_index)
    }

    /// Why `job` may not join these jobs, if it may not.
    pub fn find_conflict(&self, job: &Job) -> Option<NodeRejectionReason> {
        if let Some(reason) = self.0.iter().find_map(|group| group.find_conflict(job)) {
            return Some(reason);
        }
        if !job.sharing.shares_cores && self.is_oversubscribable_elsewhere(job) {
            return Some(NodeRejectionReason::OversubscribingJob);
        }
        None
    }

    /// Whether a partition other than that of `job` may oversubscribe the node's cores.
    fn is_oversubscribable_elsewhere(&self, job: &Job) -> bool {
        let mut groups = self.0.iter();
        let has_other_partition = groups.clone().any(|group| {
            group.sharing.row_count.is_some() && group.partition_index != job.partition.index
        });
        if !job.features.unshared_jobs_avoid_only_consenting_jobs {
            return has_other_partition;
        }
        (has_other_partition || job.avoids_all_consenting_jobs)
            && groups.any(|group| group.sharing.consents_to_sharing)
    }
}

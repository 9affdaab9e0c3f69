//! Decides which of the running jobs' cores a job under `OverSubscribe` may also use. See "Sharing"
//! in `docs/placement.md`.

use std::borrow::Cow;
use std::cmp::Reverse;

use itertools::Itertools;

use crate::Cluster;
use crate::config::{LabelSource, SelectType};
use crate::job::{Decision, Job, NodeAllocation, NodeRejectionReason};
use crate::select::strategy::SelectedNode;
use crate::state::{ClusterState, NodeUsageTable, RowId, SharedCores};

/// One selection of nodes, which appends its reasons to the decisions.
pub(super) type SelectNodes<'a> =
    &'a mut dyn FnMut(&NodeUsageTable, &mut Vec<Decision>) -> Option<Vec<SelectedNode>>;

/// Nodes for the job, and the usage in which the cores that it may share there are free.
pub(super) struct SharedSelection<'a> {
    pub nodes: Vec<SelectedNode>,
    pub usage: Cow<'a, NodeUsageTable>,
    decisions: Vec<Decision>,
}

pub(super) struct SharedCoreSearch<'a, 's> {
    pub job: &'a Job<'a>,
    pub cluster: &'a Cluster,
    /// The rows of the job's partition that have jobs, in the order in which it tries them.
    pub occupied_rows: Vec<RowId>,
    /// The current usage, as the job sees it.
    pub usage: &'a NodeUsageTable,
    pub select_nodes: SelectNodes<'s>,
}

impl<'a> SharedCoreSearch<'a, '_> {
    /// Selects nodes with idle cores if possible, and otherwise with cores of other jobs.
    pub fn find_selection(mut self, decisions: &mut Vec<Decision>) -> Option<SharedSelection<'a>> {
        match self.try_scopes() {
            Ok(mut selection) => {
                decisions.append(&mut selection.decisions);
                Some(selection)
            }
            Err(mut reasons) => {
                decisions.append(&mut reasons);
                None
            }
        }
    }

    fn try_scopes(&mut self) -> Result<SharedSelection<'a>, Vec<Decision>> {
        // A job that fails here lacks something other than cores.
        self.select_avoiding(&|_| false)?;
        let idle_reasons = match self.select_in(Cow::Borrowed(self.usage)) {
            Ok(selection) => return Ok(selection),
            Err(reasons) => reasons,
        };
        if let Some(selection) = self.share_with_other_tiers() {
            return Ok(selection);
        }
        self.share_within_tier().ok_or_else(|| {
            let jobs_per_core = self.job.sharing.row_count.unwrap_or(1);
            let mut reasons = idle_reasons;
            reasons.push(Decision::OversubscriptionExhausted { jobs_per_core });
            reasons
        })
    }

    /// Avoids the cores of the job's priority tier, and then those of as many lower partitions as
    /// possible, the highest first.
    fn share_with_other_tiers(&mut self) -> Option<SharedSelection<'a>> {
        let job_tier = self.job.partition.priority_tier;
        let partitions = &self.cluster.slurm_conf.partitions;
        let get_tier = |index: usize| partitions.get(index).map_or(job_tier, |p| p.priority_tier);
        let lower_partitions = (self.usage.list_sharing_partitions())
            .filter(|&index| get_tier(index) < job_tier)
            .sorted_by_key(|&index| (Reverse(get_tier(index)), index))
            .collect_vec();

        let mut best_selection = None;
        for avoided_count in 0..=lower_partitions.len() {
            let avoided_partitions = &lower_partitions[..avoided_count];
            let Ok(selection) = self.select_avoiding(&|cores| {
                get_tier(cores.partition_index) == job_tier
                    || avoided_partitions.contains(&cores.partition_index)
            }) else {
                break;
            };
            best_selection = Some(selection);
        }
        best_selection
    }

    /// Avoids only the cores of one row of the job's partition, or none if a row is empty.
    fn share_within_tier(&mut self) -> Option<SharedSelection<'a>> {
        let partition_index = self.job.partition.index;
        let Some(row_count) = self.job.sharing.row_count else {
            let selection = self.select_avoiding(&|cores| cores.partition_index == partition_index);
            return selection.ok();
        };
        let rows = std::mem::take(&mut self.occupied_rows);
        for &row in rows.iter().take(row_count as usize) {
            let selection = self.select_avoiding(&|cores| {
                cores.partition_index == partition_index && cores.row == row
            });
            if selection.is_ok() {
                return selection.ok();
            }
        }
        if rows.len() >= row_count as usize {
            return None;
        }
        self.select_avoiding(&|_| false).ok()
    }

    /// Selects nodes as if only the shared cores that satisfy `is_avoided` were in use.
    fn select_avoiding(
        &mut self,
        is_avoided: &dyn Fn(&SharedCores) -> bool,
    ) -> Result<SharedSelection<'a>, Vec<Decision>> {
        let usage = self.usage;
        self.select_in(Cow::Owned(
            usage.retain_shared_cores(self.cluster, is_avoided),
        ))
    }

    fn select_in(
        &mut self,
        usage: Cow<'a, NodeUsageTable>,
    ) -> Result<SharedSelection<'a>, Vec<Decision>> {
        let mut decisions = Vec::new();
        let Some(nodes) = (self.select_nodes)(&usage, &mut decisions) else {
            return Err(decisions);
        };
        Ok(SharedSelection {
            nodes,
            usage,
            decisions,
        })
    }
}

/// Records how many cores of `allocations` running jobs hold too, if any.
pub(super) fn describe_overlap(
    allocations: &[NodeAllocation],
    state: &ClusterState,
) -> Option<Decision> {
    let mut core_count = 0;
    let mut shared_core_count = 0;
    for allocation in allocations {
        let usage = state.node_usage(allocation.node);
        let cores = allocation.cores.iter();
        core_count += allocation.cores.len();
        shared_core_count += cores.filter(|&core| usage.is_core_shared(core)).count();
    }
    (shared_core_count > 0).then_some(Decision::CoresOversubscribed {
        shared_core_count,
        core_count,
    })
}

/// The sharing that is not modelled, and that could have changed the placement with `decisions`.
pub(super) fn list_unmodelled_sharing(
    job: &Job,
    state: &ClusterState,
    decisions: &[Decision],
) -> Vec<&'static str> {
    let has_skipped_nodes_for = |expected_reason| {
        decisions.iter().any(|decision| {
            matches!(decision, Decision::NodesSkipped { reason, .. } if *reason == expected_reason)
        })
    };
    let has_tried_sharing = decisions.iter().any(|decision| {
        matches!(
            decision,
            Decision::CoresOversubscribed { .. } | Decision::OversubscriptionExhausted { .. }
        )
    });
    let mut subjects = Vec::new();
    if job.policy.select_type == SelectType::Linear
        && job.partition.sharing.oversubscription.jobs_per_core() > 1
        && has_skipped_nodes_for(NodeRejectionReason::NotIdle)
    {
        subjects.push("OverSubscribe under select/linear");
    }
    let depends_on_other_jobs = has_tried_sharing
        || has_skipped_nodes_for(NodeRejectionReason::UnsharedJob)
        || has_skipped_nodes_for(NodeRejectionReason::OtherUser)
        || has_skipped_nodes_for(NodeRejectionReason::OtherLabel);
    if depends_on_other_jobs && state.current_usage().has_unknown_job() {
        subjects.push("sharing with jobs that no scontrol -d show job output describes");
    }
    if job.policy.labels.source == LabelSource::Group && job.sharing.label.as_deref() == Some("") {
        subjects.push("the user's group under mcs/group");
    }
    subjects
}

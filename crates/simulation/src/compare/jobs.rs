//! The jobs that a change ends if it is made while they run.

use gresmap_analysis::Analysis;
use gresmap_slurm::config::NodeState;
use gresmap_slurm::config::activation::CriticalSetting;
use gresmap_slurm::scontrol::GresUsage;
use gresmap_slurm::state::{ExternalAllocation, NodeFailReason};
use gresmap_slurm::{Cluster, NodeId, Scheduler};
use rustc_hash::{FxHashMap, FxHashSet};

use super::node_change::NodeSetChange;
use super::settings::SettingChange;
use crate::timeline::Timeline;

/// A running job that slurmctld would end.
#[derive(Clone, Debug)]
pub struct KilledJob<'a> {
    pub job_id: u64,
    /// The job's first node to which `reason` applies.
    pub node_name: &'a str,
    pub reason: NodeFailReason,
}

/// Jobs that a change ends, whether or not any was given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobLoss {
    /// Every running job.
    All(NodeFailReason),
    /// Every job, unless slurmctld's saved state is migrated for the new value of this setting.
    SavedState(CriticalSetting),
    /// The running and pending jobs of this partition, which is removed.
    Partition(String),
    /// Jobs on this many nodes, whose jobs were not given.
    Nodes { node_count: usize },
}

/// Lists the losses that the changed settings and partitions cause.
pub(super) fn find_cluster_losses(
    before: &Cluster,
    after: &Cluster,
    critical_settings: &[CriticalSetting],
    setting_changes: &[SettingChange],
) -> Vec<JobLoss> {
    if after.release < before.release {
        return vec![JobLoss::All(NodeFailReason::ReleaseDowngraded)];
    }
    let end_all = |key: &str| JobLoss::All(NodeFailReason::SettingChanged(key.to_owned()));
    let mut losses = Vec::new();
    for &setting in critical_settings {
        // In slurmdbd, the associations of the running jobs belong to the old name.
        let loses_associations =
            setting == CriticalSetting::ClusterName && after.slurm_conf.uses_slurmdbd();
        if loses_associations || setting.ends_running_jobs(after.release.features()) {
            losses.push(end_all(setting.key()));
        } else if setting.invalidates_saved_state() {
            losses.push(JobLoss::SavedState(setting));
        }
    }
    for setting in setting_changes {
        if setting.moves_cgroups() {
            losses.push(end_all(&setting.change.key));
        } else if setting.record.is_none()
            && setting.change.has_key("PartitionName")
            && let Some(name) = &setting.change.before
            && after.slurm_conf.lacks_partition(name)
        {
            losses.push(JobLoss::Partition(name.clone()));
        }
    }
    losses
}

/// Counts the nodes on which the change ends jobs, and that may have jobs which were not given.
pub(super) fn count_nodes_with_unknown_jobs(
    before: &Analysis,
    timeline: &Timeline,
    changes: &[NodeSetChange],
) -> usize {
    let allocated_cpu_counts: FxHashMap<&str, u64> = (before.snapshot.nodes.iter())
        .map(|node| (node.name.as_str(), node.allocated_cpu_count))
        .collect();
    let nodes_with_known_jobs: FxHashSet<&str> = (timeline.jobs.iter())
        .flat_map(|job| &job.allocations)
        .map(|allocation| before.cluster.node(allocation.node).name)
        .collect();
    let mut node_count = 0;
    for change in changes.iter().filter(|change| change.job_failure.is_some()) {
        let accepts_jobs = change.state_before == Some(NodeState::Up);
        let has_unknown_jobs = |name: &&&str| match allocated_cpu_counts.get(*name) {
            Some(&cpu_count) => cpu_count > 0 && !nodes_with_known_jobs.contains(*name),
            None => accepts_jobs && nodes_with_known_jobs.is_empty(),
        };
        node_count += change.node_names.iter().filter(has_unknown_jobs).count();
    }
    node_count
}

/// Finds the jobs of `timeline` that run on `before` and would not survive the change to `after`.
pub(super) fn find_killed_jobs<'a>(
    before: &'a Cluster,
    after: &Cluster,
    timeline: &Timeline,
    losses: &[JobLoss],
) -> Vec<KilledJob<'a>> {
    let common_reason = losses.iter().find_map(|loss| match loss {
        JobLoss::All(reason) => Some(reason.clone()),
        JobLoss::SavedState(setting) => Some(NodeFailReason::SettingChanged(setting.key().into())),
        JobLoss::Partition(_) | JobLoss::Nodes { .. } => None,
    });
    let mut killed_jobs = Vec::new();
    for job in &timeline.jobs {
        for allocation in &job.allocations {
            let mut reason = common_reason.clone();
            if reason.is_none() && before.release == after.release {
                reason = allocation.check_restart_failure(before, after);
            }
            if let Some(reason) = reason {
                killed_jobs.push(KilledJob {
                    job_id: job.id,
                    node_name: before.node(allocation.node).name,
                    reason,
                });
                break;
            }
        }
    }
    killed_jobs
}

/// Allocates all the GRES of `node` on `scheduler`, and checks whether that job would survive.
pub(super) fn probe_job_failure(
    node: NodeId,
    scheduler: &mut Scheduler,
    before: &Cluster,
    after: &Cluster,
) -> Option<NodeFailReason> {
    let node_gres = &before.node(node).class.registration.gres;
    let gres = node_gres.iter().map(|gres| GresUsage {
        name: gres.name.clone(),
        count: gres.total_count,
        device_counts: Vec::new(),
    });
    let allocation = scheduler.allocate_external(&ExternalAllocation {
        node_index: node,
        // The probe belongs to no partition.
        partition_index: usize::MAX,
        gres: gres.collect(),
        ..ExternalAllocation::default()
    });
    allocation.check_restart_failure(before, after)
}

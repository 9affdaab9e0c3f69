//! Which other jobs may share a job's nodes and cores. See "Sharing" in `docs/placement.md`.

use super::owner::JobOwner;
use super::specialization::resolve_specialization;
use crate::config::{
    LabelPolicy, LabelSelection, LabelSource, Oversubscription, Partition, PartitionSharing,
    SchedulingPolicy, SelectType, SlurmConf, is_shared_gres,
};
use crate::request::{OptionName, SharingMode, SubmitError, create_exclusive_error};
use crate::{ReleaseFeatures, Request};

/// A job's options and its partition's settings, combined.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct JobSharing {
    /// The job may hold the same cores as other jobs that have this flag.
    pub shares_cores: bool,
    /// The job has `--oversubscribe` or a `FORCE` partition, whether or not that lets it share.
    pub consents_to_sharing: bool,
    /// The number of jobs of its partition that may hold one core, if that is more than 1.
    pub row_count: Option<u32>,
    /// The job's options or the select plugin give it whole nodes, even if it shares them.
    pub takes_whole_nodes: bool,
    /// No other job may use its nodes.
    pub is_node_exclusive: bool,
    /// Only jobs of the same user may use its nodes.
    pub is_user_exclusive: bool,
    /// No other job may use its blocks.
    pub is_topology_exclusive: bool,
    /// Only jobs that have the same value here may use its nodes.
    pub label: Option<String>,
}

impl JobSharing {
    /// `takes_whole_nodes` says that the job's options or the select plugin give it every core.
    pub(crate) fn new(
        mode: SharingMode,
        takes_whole_nodes: bool,
        partition: PartitionSharing,
        policy: &SchedulingPolicy,
    ) -> Self {
        let oversubscription = match policy.select_type {
            SelectType::Linear => Oversubscription::No,
            SelectType::ConsTres | SelectType::ConsRes => partition.oversubscription,
        };
        let is_forced = matches!(oversubscription, Oversubscription::Forced(_));
        let row_count = Some(oversubscription.jobs_per_core()).filter(|&count| count > 1);
        let is_node_exclusive = oversubscription == Oversubscription::Exclusive
            || (takes_whole_nodes && !(is_forced && row_count.is_some()));
        let is_requested = mode == SharingMode::Oversubscribe && !is_node_exclusive;
        Self {
            shares_cores: is_forced || (is_requested && row_count.is_some()),
            consents_to_sharing: is_forced || is_requested,
            row_count,
            takes_whole_nodes,
            is_node_exclusive,
            is_user_exclusive: mode == SharingMode::ExclusiveUser || partition.is_user_exclusive,
            is_topology_exclusive: mode == SharingMode::ExclusiveTopology
                || partition.is_topology_exclusive,
            label: None,
        }
    }
}

/// The job's own mode. A specialization replaces every value of `--exclusive`.
pub(super) fn resolve_sharing_mode(request: &Request, policy: &SchedulingPolicy) -> SharingMode {
    match resolve_specialization(request, policy) {
        Some(_) => SharingMode::ExclusiveNode,
        None => request.sharing.mode,
    }
}

/// Whether a partition other than `partition` lets several jobs hold a core.
pub(super) fn has_other_sharing_partition(partition: &Partition, slurm_conf: &SlurmConf) -> bool {
    slurm_conf.partitions.iter().any(|other| {
        other.index != partition.index && other.sharing.oversubscription.jobs_per_core() > 1
    })
}

/// A per-task TRES makes Slurm reserve CPUs for every task, even with `--overcommit`.
pub(super) fn reserves_one_task_per_node(request: &Request, features: &ReleaseFeatures) -> bool {
    let has_cpu_tres = request.cpus_per_task.is_some()
        && features.cpus_per_task_is_a_tres
        && !features.overcommits_beside_task_cpus;
    request.sharing.is_overcommitted
        && !has_cpu_tres
        && request.gpus_per_task.is_none()
        && request.tres_per_task.is_none()
}

/// Whether a job with `mode` shares its nodes only with jobs of the same security label.
pub(crate) fn is_label_exclusive(mode: SharingMode, policy: LabelPolicy) -> bool {
    match policy.selection {
        LabelSelection::NoJobs => false,
        LabelSelection::OnRequest => mode == SharingMode::ExclusiveLabel,
        LabelSelection::AllJobs => true,
    }
}

/// The value of [`JobSharing::label`]. The jobs of the unnamed user, and those whose group is not
/// known, have the empty label.
pub(super) fn resolve_label(
    request: &Request,
    mode: SharingMode,
    owner: &JobOwner,
    policy: LabelPolicy,
) -> Result<Option<String>, SubmitError> {
    let requested_label = request.sharing.label.as_deref();
    let owner_label = match policy.source {
        LabelSource::None => return Ok(None),
        LabelSource::User => Some(
            owner
                .user
                .as_deref()
                .or(requested_label)
                .unwrap_or_default(),
        ),
        LabelSource::Account => owner.account.as_deref(),
        LabelSource::Group => Some(requested_label.unwrap_or_default()),
        LabelSource::Request => requested_label,
    };
    if requested_label.is_some() && requested_label != owner_label {
        return Err(SubmitError::InvalidLabel);
    }
    let has_label =
        requested_label.is_some() || policy.is_enforced || mode == SharingMode::ExclusiveLabel;
    if !has_label || !is_label_exclusive(mode, policy) {
        return Ok(None);
    }
    Ok(owner_label.map(str::to_owned))
}

/// Rejects the sharing options that the release or the configuration does not allow.
pub(super) fn check_sharing_options(
    request: &Request,
    policy: &SchedulingPolicy,
    features: &ReleaseFeatures,
) -> Result<(), SubmitError> {
    let options = &request.sharing;
    let exclusive_value = request.get_option(OptionName::Exclusive);
    if (options.mode == SharingMode::ExclusiveTopology && !features.has_exclusive_topology)
        || (options.is_allocation_only && !features.has_exclusive_allocation)
    {
        return Err(create_exclusive_error(exclusive_value.unwrap_or_default()));
    }
    if options.is_one_task_per_gpu == Some(true) {
        if !policy.spreads_shared_gres {
            return Err(SubmitError::OneTaskPerGpuWithoutSpreading);
        }
        if !has_shared_gres_per_task(request) {
            return Err(SubmitError::OneTaskPerGpuWithoutShares);
        }
    }
    if features.rejects_exclusive_with_oversubscribe
        && exclusive_value.is_some()
        && request.get_option(OptionName::Oversubscribe).is_some()
    {
        return Err(SubmitError::ExclusiveWithOversubscribe);
    }
    Ok(())
}

fn has_shared_gres_per_task(request: &Request) -> bool {
    let items = request
        .tres_per_task
        .iter()
        .flat_map(|list| list.split(','));
    items
        .filter_map(|item| item.split([':', '=']).next())
        .any(is_shared_gres)
}

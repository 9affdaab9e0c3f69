//! The checks at submission that concern all of a request's partitions together.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::effective_limits::EffectiveLimits;
use super::identity::Identity;
use super::job_policy::JobPolicy;
use super::limit_checks::{Demand, LimitChecker};
use super::notes::PolicyNotes;
use super::partition_access::{find_entry_denial, find_list_denial, find_scheduler_denial};
use super::reservations::resolve_reservations;
use crate::accounting::{QosFlag, Reservation};
use crate::config::Partition;
use crate::job::{AccessRule, Job, MissingInput, PolicyDecision, UNBOUNDED_NODE_COUNT};
use crate::request::{ROOT_USER, SubmitError};
use crate::state::ClusterState;
use crate::{Cluster, Request, limits};

/// One way in which a request may run.
pub struct Route<'a> {
    /// With the account, the QOS and the time limit that Slurm gives the job.
    pub request: Cow<'a, Request>,
    /// Without the limits that the job's QOS lifts.
    pub partition: Cow<'a, Partition>,
    /// `None` if no policy concerns the job.
    pub policy: Option<JobPolicy<'a>>,
}

struct Admission<'a> {
    request: &'a Request,
    cluster: &'a Cluster,
    state: &'a ClusterState,
    identity: Identity<'a>,
    /// Highest priority first. Empty if the job has no QOS, or if that is not known.
    qos_names: Vec<String>,
    /// See [`Self::record_unbounded_node_count`].
    has_unbounded_node_count: bool,
}

/// Returns the routes of `request` in the order in which Slurm tries them. `notes` gets the cause
/// of a rejection.
pub fn admit_request<'a>(
    request: &'a Request,
    cluster: &'a Cluster,
    state: &'a ClusterState,
    notes: &mut PolicyNotes,
) -> Result<Vec<Route<'a>>, SubmitError> {
    let features = cluster.release.features();
    let access = &request.access;
    if access.uid.is_some()
        && access
            .sudo_user
            .as_ref()
            .is_some_and(|user| user != ROOT_USER)
    {
        return Err(SubmitError::UidRequiresRoot);
    }
    if features.validates_features_first {
        limits::check_features(request, cluster)?;
    }
    let mut partitions = limits::resolve_partitions(request, cluster)?;
    if features.highest_tier_gives_defaults {
        sort_by_tier(&mut partitions);
    }
    let mut identity = Identity::new(request, cluster);
    if let [partition] = partitions[..]
        && is_unaffected(request, &identity, partition, cluster)
    {
        return Ok(vec![Route {
            request: Cow::Borrowed(request),
            partition: Cow::Borrowed(partition),
            policy: None,
        }]);
    }
    if identity.database.is_cluster_assumed {
        notes.record_missing(MissingInput::ClusterName);
    }
    identity.resolve_association(&partitions, notes)?;
    let mut admission = Admission {
        has_unbounded_node_count: false,
        qos_names: identity.resolve_qos(request, notes)?,
        request,
        cluster,
        state,
        identity,
    };
    if !admission.identity.database.is_empty() {
        notes.record_decision(PolicyDecision::OwnerResolved {
            account: admission.identity.account.clone(),
            qos: admission.qos_names.first().cloned(),
        });
    }
    let primary_partition = partitions[0];
    sort_by_tier(&mut partitions);
    let usable_partitions = admission.select_partitions(&partitions, notes)?;
    let first_checked = match features.checks_highest_tier_first {
        true => partitions[0],
        false => primary_partition,
    };
    admission.record_unbounded_node_count(first_checked, notes);
    let lifted = admission.lift_partition_limits(usable_partitions[0], admission.get_first_qos());
    let job = admission.create_job(&lifted)?;
    let minutes = admission.check_accounting_limits(primary_partition, &partitions, notes)?;
    limits::check_node_lists(request, cluster)?;
    job.check_arbitrary_task_count()?;
    let reservations = resolve_reservations(&admission.identity, request, cluster, notes)?;
    admission.build_routes(&usable_partitions, &reservations, minutes, notes)
}

fn sort_by_tier(partitions: &mut [&Partition]) {
    partitions.sort_by_key(|partition| Reverse(partition.priority_tier));
}

fn is_unaffected(
    request: &Request,
    identity: &Identity,
    partition: &Partition,
    cluster: &Cluster,
) -> bool {
    partition.access.is_unrestricted()
        && identity.database.is_empty()
        && (identity.is_enforcement_assumed || !identity.enforcement.checks_limits)
        && !identity.is_root()
        && request.access.qos.is_none()
        && request.access.reservation.is_none()
        && cluster.site_policy.list_reservations().is_empty()
}

impl<'a> Admission<'a> {
    fn get_first_qos(&self) -> Option<&str> {
        self.qos_names.first().map(String::as_str)
    }

    /// Quirk: if the first of several partitions is closed to a job without `--nodes`, the job gets
    /// a minimum node count that none of them can meet.
    fn record_unbounded_node_count(&mut self, first: &Partition, notes: &mut PolicyNotes) {
        let request = self.request;
        if request.node_range.is_some() || request.distribution.is_arbitrary {
            return;
        }
        let qos = (self.get_first_qos()).and_then(|name| self.identity.database.find_qos(name));
        if qos.is_some_and(|record| record.has_flag(QosFlag::PartitionMinNodes)) {
            return;
        }
        let mut own_notes = notes.clone();
        let denial =
            find_entry_denial(&self.identity, request, first, self.cluster, &mut own_notes);
        if let Some(rule) = denial {
            *notes = own_notes;
            notes.record_decision(PolicyDecision::AccessDenied(rule));
            notes.record_decision(PolicyDecision::NodeCountUnbounded);
            self.has_unbounded_node_count = true;
        }
    }

    /// Returns `partition` without the limits that the flags of `qos` lift.
    fn lift_partition_limits(
        &self,
        partition: &'a Partition,
        qos: Option<&str>,
    ) -> Cow<'a, Partition> {
        let mut partition = Cow::Borrowed(partition);
        if self.has_unbounded_node_count {
            partition.to_mut().min_nodes = UNBOUNDED_NODE_COUNT;
        }
        let Some(record) = qos.and_then(|name| self.identity.database.find_qos(name)) else {
            return partition;
        };
        if record.has_flag(QosFlag::PartitionMinNodes) {
            partition.to_mut().min_nodes = 0;
        }
        if record.has_flag(QosFlag::PartitionMaxNodes) {
            partition.to_mut().max_nodes = None;
        }
        // A job without a time limit still gets the partition's.
        if record.has_flag(QosFlag::PartitionTimeLimit) {
            partition.to_mut().access.exempts_from_max_time = true;
        }
        partition
    }

    fn create_job<'p>(&self, partition: &'p Partition) -> Result<Job<'p>, SubmitError>
    where
        'a: 'p,
    {
        let cluster = self.cluster;
        let named_nodes = limits::resolve_node_list(self.request.nodelist.as_deref(), cluster)?;
        let job = Job::new(
            self.request,
            named_nodes.len() as u64,
            partition,
            &cluster.slurm_conf,
            cluster.release.features(),
        )?;
        Ok(job)
    }

    /// Applies `EnforcePartLimits` to `partitions`, and returns those that remain.
    fn select_partitions(
        &self,
        partitions: &[&'a Partition],
        notes: &mut PolicyNotes,
    ) -> Result<Vec<&'a Partition>, SubmitError> {
        let policy = &self.cluster.slurm_conf.policy;
        let mut usable_partitions = Vec::new();
        let mut last_failure = None;
        for &partition in partitions {
            let mut own_notes = notes.clone();
            let (identity, cluster) = (&self.identity, self.cluster);
            if let Some(rule) =
                find_entry_denial(identity, self.request, partition, cluster, &mut own_notes)
                && (policy.enforces_partition_limits || partitions.len() == 1)
            {
                *notes = own_notes;
                return Err(notes.record_denial(rule));
            }
            match self.check_enforced_limits(partition, &mut own_notes) {
                Ok(()) => usable_partitions.push(partition),
                Err(error) if policy.access.enforces_every_partition => {
                    *notes = own_notes;
                    return Err(error);
                }
                Err(error) => last_failure = Some((error, own_notes)),
            }
        }
        match last_failure {
            Some((error, own_notes)) if usable_partitions.is_empty() => {
                *notes = own_notes;
                Err(error)
            }
            _ => Ok(usable_partitions),
        }
    }

    fn check_enforced_limits(
        &self,
        partition: &'a Partition,
        notes: &mut PolicyNotes,
    ) -> Result<(), SubmitError> {
        if !self.cluster.slurm_conf.policy.enforces_partition_limits {
            return Ok(());
        }
        let qos = self.get_first_qos();
        let lifted = self.lift_partition_limits(partition, qos);
        let named_nodes =
            limits::resolve_node_list(self.request.nodelist.as_deref(), self.cluster)?;
        limits::check_partition_limits(&self.create_job(&lifted)?, self.request, &named_nodes)?;
        let (identity, cluster) = (&self.identity, self.cluster);
        match find_list_denial(identity, qos, partition, cluster, notes)
            .or_else(|| find_scheduler_denial(identity, self.request, partition, cluster, notes))
        {
            // root passes this check, and fails that of the node selection.
            Some(rule @ AccessRule::AllowGroups) if self.identity.is_root() => {
                notes.record_decision(PolicyDecision::AccessDenied(rule));
                Err(SubmitError::PartitionConfigUnavailable)
            }
            Some(rule) => Err(notes.record_denial(rule)),
            None => Ok(()),
        }
    }

    /// Checks the limits that reject a job in each of `partitions`. Returns the job's time limit, if
    /// the request, `primary_partition` or a limit gives one.
    fn check_accounting_limits(
        &self,
        primary_partition: &'a Partition,
        partitions: &[&'a Partition],
        notes: &mut PolicyNotes,
    ) -> Result<Option<u64>, SubmitError> {
        let default_minutes = primary_partition.access.default_time_minutes;
        let max_minutes = primary_partition.max_time_minutes.unwrap_or(u64::MAX);
        let given_minutes = (self.request.time_limit_minutes)
            .or(default_minutes.map(|minutes| minutes.min(max_minutes)));
        if given_minutes == Some(0) {
            return Err(SubmitError::InvalidTimeLimit);
        }
        let mut demand = Demand {
            minutes: given_minutes,
            submitted_job_count: self.request.access.submitted_job_count,
            ..Demand::default()
        };
        for partition in partitions {
            let mut own_notes = notes.clone();
            let limits = EffectiveLimits::new(
                &self.identity,
                self.get_first_qos(),
                partition,
                &mut own_notes,
            );
            if limits.is_empty() {
                continue;
            }
            let lifted = self.lift_partition_limits(primary_partition, self.get_first_qos());
            let job = self.create_job(&lifted)?;
            demand.tres = job.estimate_submitted_tres();
            let checker = LimitChecker {
                limits: &limits,
                identity: &self.identity,
                cluster: self.cluster,
                state: self.state,
            };
            if given_minutes.is_none() {
                demand.minutes = checker.compute_default_minutes(&demand.tres, demand.minutes);
            }
            if let Some(violation) = checker.check_submission(&demand, notes) {
                let reason = violation.format_reason();
                *notes = own_notes;
                notes.record_decision(PolicyDecision::LimitViolated(violation));
                return Err(SubmitError::AccountingPolicy { reason });
            }
        }
        if let (None, Some(minutes)) = (given_minutes, demand.minutes) {
            notes.record_decision(PolicyDecision::TimeLimitAssigned { minutes });
        }
        Ok(demand.minutes)
    }

    fn build_routes(
        &self,
        partitions: &[&'a Partition],
        reservations: &[Option<&'a Reservation>],
        minutes: Option<u64>,
        notes: &PolicyNotes,
    ) -> Result<Vec<Route<'a>>, SubmitError> {
        let policy = &self.cluster.slurm_conf.policy;
        let mut qos_names: Vec<_> = self
            .qos_names
            .iter()
            .map(|name| Some(name.as_str()))
            .collect();
        if qos_names.is_empty() {
            qos_names.push(None);
        }
        let mut routes = Vec::new();
        for &partition in partitions {
            for &qos in &qos_names {
                let lifted = self.lift_partition_limits(partition, qos);
                // A default time limit is assigned after the partitions were checked.
                if policy.enforces_partition_limits && lifted.exceeds_max_time(minutes) {
                    if policy.access.enforces_every_partition && routes.is_empty() {
                        return Err(SubmitError::PartitionConfigUnavailable);
                    }
                    continue;
                }
                for &reservation in reservations {
                    let policy = self.create_policy(partition, qos, minutes, notes.clone());
                    routes.push(Route {
                        request: Cow::Owned(self.complete_request(qos, minutes)),
                        partition: lifted.clone(),
                        policy: Some(JobPolicy {
                            reservation,
                            ..policy
                        }),
                    });
                }
            }
        }
        if routes.is_empty() {
            return Err(SubmitError::PartitionConfigUnavailable);
        }
        Ok(routes)
    }

    fn complete_request(&self, qos: Option<&str>, minutes: Option<u64>) -> Request {
        let mut request = self.request.clone();
        request.access.account.clone_from(&self.identity.account);
        request.access.qos = qos.map(str::to_owned);
        request.time_limit_minutes = minutes;
        request
    }

    /// Returns the policy outside any reservation.
    fn create_policy(
        &self,
        partition: &Partition,
        qos: Option<&str>,
        minutes: Option<u64>,
        mut notes: PolicyNotes,
    ) -> JobPolicy<'a> {
        let identity = &self.identity;
        let denial =
            find_scheduler_denial(identity, self.request, partition, self.cluster, &mut notes)
                .or_else(|| find_list_denial(identity, qos, partition, self.cluster, &mut notes));
        JobPolicy {
            identity: identity.clone(),
            limits: EffectiveLimits::new(identity, qos, partition, &mut notes),
            reservation: None,
            denial,
            minutes,
            cluster: self.cluster,
            state: self.state,
            notes,
        }
    }
}

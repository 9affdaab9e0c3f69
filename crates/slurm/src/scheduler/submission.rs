//! Evaluates a request in one partition.

use super::outcome::{JobOutcome, JobStatus};
use super::oversubscription::list_unmodelled_sharing;
use super::placement::{JobPlacer, Placement};
use super::policy_placement::PolicyPlacer;
use super::script_steps::launch_script_steps;
use super::steps::StepLauncher;
use crate::config::{MemorySpec, Partition, SelectType};
use crate::job::{Decision, Job, JobDemand, NodeAllocation, PendingReason};
use crate::limits::{self, EligibleNodes};
use crate::policy::{JobPolicy, PolicyNotes, Route};
use crate::request::{GresRequest, Program, ScriptSummary, SubmitError, UnmodelledScope};
use crate::state::{ClusterState, SubmittedJobs};
use crate::step::Step;
use crate::{Cluster, NodeId, Request};

/// One request in one partition, and the parts of its [`JobOutcome`] that are known so far.
#[derive(Clone)]
struct Submission<'a> {
    request: &'a Request,
    /// Slurm's test at submission precedes any attempt to start the job.
    is_only_tested: bool,
    partition: &'a Partition,
    policy: Option<&'a JobPolicy<'a>>,
    policy_notes: PolicyNotes,
    cluster: &'a Cluster,
    state: &'a ClusterState,
    gres_requests: Vec<GresRequest>,
    demand: Option<JobDemand>,
    steps: Vec<Step>,
    script: ScriptSummary,
    decisions: Vec<Decision>,
    unmodelled_options: Vec<String>,
    unmodelled_scope: UnmodelledScope,
    alternative_jobs: Option<SubmittedJobs>,
    is_held: bool,
}

pub(super) struct RouteOutcome {
    pub outcome: JobOutcome,
    /// See [`Placement::Held`].
    pub is_held: bool,
}

/// Evaluates `request`, which is that of `route` with one alternative of its `--constraint`. A
/// batch job is tested before it is placed, unless it `is_accepted`.
pub(super) fn evaluate_in_route(
    request: &Request,
    route: &Route,
    is_accepted: bool,
    cluster: &Cluster,
    state: &ClusterState,
) -> RouteOutcome {
    let policy = route.policy.as_ref();
    let submission = Submission {
        request,
        is_only_tested: request.program == Program::Sbatch && !is_accepted,
        partition: &route.partition,
        policy,
        policy_notes: policy.map_or_default(|policy| policy.notes.clone()),
        cluster,
        state,
        gres_requests: Vec::new(),
        demand: None,
        steps: Vec::new(),
        script: ScriptSummary::default(),
        decisions: Vec::new(),
        unmodelled_options: Vec::new(),
        unmodelled_scope: request.unmodelled_scope,
        alternative_jobs: None,
        is_held: false,
    };
    submission.into_outcome()
}

impl Submission<'_> {
    fn into_outcome(mut self) -> RouteOutcome {
        self.record_unmodelled_options();
        let status = self.compute_status().unwrap_or_else(JobStatus::Rejected);
        let unmodelled_conditions = self.list_unmodelled_conditions(&status);
        let policy_decisions = self.policy_notes.into_decisions(status.can_start());
        self.decisions.splice(..0, policy_decisions);
        for step in &mut self.steps {
            step.has_unknown_tasks |= self.unmodelled_scope >= UnmodelledScope::Tasks;
        }
        let outcome = JobOutcome {
            status,
            gres_requests: self.gres_requests,
            demand: self.demand,
            unknown_names: Vec::new(),
            steps: self.steps,
            script: self.script,
            decisions: self.decisions,
            unmodelled_options: self.unmodelled_options,
            unmodelled_conditions,
            has_unknown_allocation: self.unmodelled_scope == UnmodelledScope::Allocation,
            alternative_jobs: self.alternative_jobs,
            notes: Vec::new(),
            array: None,
            later_components: Vec::new(),
        };
        RouteOutcome {
            outcome,
            is_held: self.is_held,
        }
    }

    fn record_unmodelled_options(&mut self) {
        let policy = &self.cluster.slurm_conf.policy;
        self.unmodelled_options
            .clone_from(&self.request.unmodelled_options);
        if self.request.node_choice.is_contiguous && policy.select_type == SelectType::Linear {
            self.record_unknown_allocation("--contiguous under select/linear");
        }
    }

    fn record_unknown_allocation(&mut self, subject: &str) {
        self.unmodelled_options.push(subject.to_owned());
        self.unmodelled_scope = UnmodelledScope::Allocation;
    }

    fn list_unmodelled_conditions(&self, status: &JobStatus) -> Vec<String> {
        let policy = &self.cluster.slurm_conf.policy;
        let mut conditions = Vec::new();
        match status {
            JobStatus::Rejected(_) => return conditions,
            JobStatus::Pending(PendingReason::Resources) => {
                conditions.extend(policy.preemption_setting.clone())
            }
            JobStatus::Pending(_) => {}
            JobStatus::Running(_) | JobStatus::StepFailed(..) => {
                let options = self.request.given_options.iter();
                conditions.extend(
                    options
                        .filter(|option| option.name.can_defer_job())
                        .map(ToString::to_string),
                );
            }
        }
        conditions.extend_from_slice(&policy.unmodelled_settings);
        conditions.extend_from_slice(&self.partition.unmodelled_settings);
        conditions
    }

    fn compute_status(&mut self) -> Result<JobStatus, SubmitError> {
        let request = self.request;
        let cluster = self.cluster;
        let named_nodes = limits::resolve_node_list(request.nodelist.as_deref(), cluster)?;
        let named_count = named_nodes.len() as u64;
        let features = cluster.release.features();
        let create_job = |partition| {
            Job::new(
                request,
                named_count,
                partition,
                &cluster.slurm_conf,
                features,
            )
        };
        let mut job = create_job(self.partition)?;
        self.gres_requests.clone_from(&job.gres_requests);
        self.demand = Some(JobDemand::new(&job, request.time_limit_minutes));
        if request.specialization.is_some() {
            self.decisions.push(match job.specialization {
                Some(specialization) => Decision::SpecializationApplied(specialization),
                None => Decision::SpecializationIgnored,
            });
        }

        if !job.features.validates_features_first {
            limits::check_features(request, cluster)?;
        }
        let limit_reason = limits::check_partition_limits(&job, request, &named_nodes)?
            .filter(|_| !self.policy.is_some_and(JobPolicy::is_entry_denied));
        // `MaxMemPerCPU` adds CPUs only to a job that is within its partition's other limits.
        let mut unlimited_partition;
        if limit_reason.is_some()
            && let Some(MemorySpec::PerCpu(_)) = self.partition.defaults.max_memory
        {
            unlimited_partition = self.partition.clone();
            unlimited_partition.defaults.max_memory = None;
            job = create_job(&unlimited_partition)?;
        }
        limits::check_node_lists(request, cluster)?;
        job.check_arbitrary_task_count()?;
        let untested_reason = limit_reason.filter(|&reason| !is_tested_at_submission(&job, reason));
        if let Some(policy) = self.policy
            && (untested_reason.is_none() || job.features.tests_oversize_jobs)
            && let Some(reason) = policy.check_before_selection(&mut self.policy_notes)
        {
            // The first scheduler pass replaces the job's reason by that of its partition.
            if let Some(reason) = limit_reason {
                self.policy_notes = policy.notes.clone();
                return Ok(JobStatus::Pending(reason));
            }
            if reason == PendingReason::AccessDenied
                && policy.is_denial_unreported()
                && policy.has_limits()
                && let Ok(eligible_nodes) =
                    EligibleNodes::resolve(&job, request, named_nodes, cluster, &mut Vec::new())
            {
                PolicyPlacer {
                    job: &job,
                    policy,
                    is_only_tested: self.is_only_tested,
                    cluster,
                    state: self.state,
                    notes: &mut self.policy_notes,
                }
                .record_planned_violation(eligible_nodes);
            }
            return Ok(JobStatus::Pending(reason));
        }
        if let Some(reason) = untested_reason {
            if job.features.tests_oversize_jobs {
                let mut eligible_nodes =
                    EligibleNodes::resolve(&job, request, named_nodes, cluster, &mut Vec::new())?;
                if let Some(policy) = self.policy {
                    policy.apply_reservation(&job, &mut eligible_nodes, &mut self.policy_notes)?;
                }
            }
            return Ok(JobStatus::Pending(reason));
        }
        let eligible_nodes =
            EligibleNodes::resolve(&job, request, named_nodes, cluster, &mut self.decisions)?;
        if request.distribution.is_arbitrary && !eligible_nodes.counted_nodes.is_empty() {
            self.record_unknown_allocation(
                "feature counts with an arbitrary distribution, which can crash slurmctld",
            );
        }
        let first_placement = self.place_as_first_job(&job, &eligible_nodes, limit_reason);
        let placement = self.place_job(&job, eligible_nodes, limit_reason);
        if let Some(first_placement) = first_placement.filter(|first| *first != placement) {
            self.alternative_jobs = Some(match first_placement {
                Ok(Placement::Allocated(allocations)) => vec![allocations],
                _ => Vec::new(),
            });
            let setting = "CR_Socket on a socket with unavailable cores, if the partition has run \
                           no job since slurmctld started";
            self.unmodelled_options.push(setting.to_owned());
        }
        let placement = placement?;
        for subject in list_unmodelled_sharing(&job, self.state, &self.decisions) {
            self.record_unknown_allocation(subject);
        }
        match placement {
            Placement::Allocated(allocations) => {
                self.record_uncertain_allocations(&job, &allocations);
                Ok(self.launch_steps(&job, allocations))
            }
            Placement::Pending(reason) => Ok(JobStatus::Pending(reason)),
            Placement::Held(reason) => {
                self.is_held = true;
                Ok(JobStatus::Pending(reason))
            }
        }
    }

    fn record_uncertain_allocations(&mut self, job: &Job, allocations: &[NodeAllocation]) {
        if job.node_choice.spreads_job
            && job.has_per_job_gres()
            && job
                .max_nodes
                .is_some_and(|count| allocations.len() as u64 > count)
        {
            self.record_unknown_allocation(
                "the GRES of a job that --spread-job gives more nodes than its maximum",
            );
        }
        let depends_on_flag = |allocation: &NodeAllocation| {
            let (node, usage) = (
                self.cluster.node(allocation.node),
                self.state.node_usage(allocation.node),
            );
            (allocation.gres.iter()).any(|gres| usage.would_violate_one_sharing(node, gres))
        };
        if allocations.iter().any(depends_on_flag) {
            let setting =
                "Flags=one_sharing on only some nodes, if they register before the others";
            self.unmodelled_options.push(setting.to_owned());
        }
    }

    /// A job that its partition keeps pending for `limit_reason` is only tested.
    fn place_job(
        &mut self,
        job: &Job,
        eligible_nodes: EligibleNodes,
        limit_reason: Option<PendingReason>,
    ) -> Result<Placement, SubmitError> {
        let is_only_tested = self.is_only_tested;
        if let Some(policy) = self.policy {
            let placer = PolicyPlacer {
                job,
                policy,
                is_only_tested,
                cluster: self.cluster,
                state: self.state,
                notes: &mut self.policy_notes,
            };
            return placer.place_job(eligible_nodes, limit_reason, &mut self.decisions);
        }
        let placer = JobPlacer::new(
            job,
            is_only_tested,
            &eligible_nodes,
            self.cluster,
            self.state,
        );
        if let Some(reason) = limit_reason {
            placer.test_blocked_job(&mut self.decisions)?;
            return Ok(Placement::Pending(reason));
        }
        placer.place_job(&mut self.decisions)
    }

    /// Returns the placement of `job` if it were the partition's first since slurmctld started, or
    /// `None` if it cannot be the first or if that makes no difference.
    fn place_as_first_job(
        &self,
        job: &Job,
        eligible_nodes: &EligibleNodes,
        limit_reason: Option<PendingReason>,
    ) -> Option<Result<Placement, SubmitError>> {
        let has_unavailable_cores = |&node: &NodeId| {
            let shape = self.cluster.node(node).class.registration.shape;
            self.state.node_usage(node).free_core_count() < shape.core_count().into()
        };
        let has_partition_job = |&node: &NodeId| {
            let usage = self.state.node_usage(node);
            !usage.partition_core_counts(job.partition.index).is_empty()
        };
        let nodes = &job.partition.node_indexes;
        if !job.needs_idle_sockets()
            || !nodes.iter().any(has_unavailable_cores)
            || nodes.iter().any(has_partition_job)
        {
            return None;
        }
        let first_job = Job {
            needs_complete_sockets: true,
            ..job.clone()
        };
        Some((self.clone()).place_job(&first_job, eligible_nodes.clone(), limit_reason))
    }

    /// A script's job outlives a failed step. An `srun` is the only step of its job, and ends it.
    fn launch_steps(&mut self, job: &Job, allocations: Vec<NodeAllocation>) -> JobStatus {
        let launcher = StepLauncher {
            request: self.request,
            job,
            allocations: &allocations,
            cluster: self.cluster,
        };
        if let Some(script) = &self.request.script.script {
            (self.steps, self.script) =
                launch_script_steps(&launcher, script, &mut self.unmodelled_options);
        }
        if self.request.program == Program::Srun {
            match launcher.launch_implicit_step(&mut self.unmodelled_options) {
                Ok(step) => {
                    self.script = launcher.summarize_implicit_step(&step);
                    self.steps.push(step);
                }
                Err(error) => return JobStatus::StepFailed(allocations, error),
            }
        }
        if self.steps.iter().any(Step::has_unknown_cpus) {
            let option = "a CPU binding by OS ids or NUMA nodes, without the nodes' `lscpu -p`";
            self.unmodelled_options.push(option.to_owned());
        }
        JobStatus::Running(allocations)
    }
}

/// Whether Slurm runs its test at submission on a job that its partition keeps pending for
/// `reason`. A job that fails the test is rejected.
fn is_tested_at_submission(job: &Job, reason: PendingReason) -> bool {
    match reason {
        PendingReason::MemoryLimit | PendingReason::TimeLimit => true,
        PendingReason::NodeLimit => false,
        _ => {
            let max_nodes = job.partition.max_nodes.map_or(u64::MAX, u64::from);
            job.features.tests_oversize_jobs && job.min_nodes <= max_nodes
        }
    }
}

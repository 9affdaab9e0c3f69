//! The allocator's entry point: where Slurm places a job, and why.
//!
//! A request is resolved against a partition (`job`) and checked against its limits (`limits`).
//! Each node that passes a prefilter reports its available resources and a plan that aligns cores
//! with GPUs (`select::node`). A strategy selects nodes, in several passes if necessary
//! (`select::strategy`). Tasks, cores, devices and memory are then assigned, in that order
//! (`select::assign`), and the job's steps are launched (`step`).
//!
//! Slurm always takes the lowest free cores of a socket, so until the assignment cores are only
//! counted, socket by socket.

mod components;
mod exclusive_topology;
mod job_groups;
mod node_counts;
mod node_job;
mod outcome;
mod oversubscription;
mod placement;
mod policy_placement;
mod preference;
mod routes;
mod script_steps;
mod steps;
mod submission;
mod survey;
mod unknown_names;
mod workloads;

use std::borrow::Cow;

use job_groups::GroupPlacer;
pub use node_job::{GresAmount, NodeDemand, NodeJob};
pub use outcome::{ArrayOutcome, ArrayTask, JobOutcome, JobStatus};
use preference::evaluate_with_preference;
pub use survey::NodeAvailability;
pub use unknown_names::{NameClass, UnknownName};

use crate::job::NodeAllocation;
use crate::state::{ClusterState, DrainedResources, ExternalAllocation, NodeUsage};
use crate::{Cluster, NodeId, Request};

/// A cluster with jobs running on it.
#[derive(Clone, Debug)]
pub struct Scheduler<'a> {
    cluster: &'a Cluster,
    state: Cow<'a, ClusterState>,
}

impl<'a> Scheduler<'a> {
    /// A scheduler with no jobs.
    pub fn idle(cluster: &'a Cluster) -> Self {
        let state = ClusterState::from_idle_cluster(cluster);
        Self::from_state(cluster, Cow::Owned(state))
    }

    /// Resumes from the [state](Self::into_state) of another scheduler of the same `cluster`.
    pub fn from_state(cluster: &'a Cluster, state: Cow<'a, ClusterState>) -> Self {
        Self { cluster, state }
    }

    /// The usage of every node.
    pub fn state(&self) -> &ClusterState {
        &self.state
    }

    pub fn into_state(self) -> ClusterState {
        self.state.into_owned()
    }

    pub fn node_usage(&self, node: NodeId) -> &NodeUsage {
        self.state.node_usage(node)
    }

    /// Starts the job of `command` if it can start now. A job that cannot holds no resources, and
    /// is not retried.
    pub fn submit(&mut self, command: &str) -> JobOutcome {
        let outcome = self.predict(command);
        self.commit_outcome(&outcome);
        outcome
    }

    /// Applies an `outcome` that [`Self::predict`] returned for the current state.
    pub fn commit_outcome(&mut self, outcome: &JobOutcome) {
        for allocations in outcome.list_job_allocations() {
            self.commit_allocations(allocations);
        }
        if let Some(jobs) = &outcome.alternative_jobs {
            let state = self.state.to_mut();
            state.add_uncertain_submission(outcome.clone_job_allocations(), jobs.clone());
        }
        let pending_count = match &outcome.array {
            Some(array) => array.task_count - array.running_tasks.len(),
            None => usize::from(matches!(outcome.status, JobStatus::Pending(_))),
        };
        if pending_count > 0 {
            self.state.to_mut().add_pending_jobs(pending_count as u64);
        }
    }

    /// Returns the outcome of [`Self::submit`] without starting the job.
    pub fn predict(&self, command: &str) -> JobOutcome {
        match Request::parse_for_release(command, self.cluster.release) {
            Ok(request) => self.predict_request(&request),
            Err(error) => JobOutcome::from_error(error),
        }
    }

    /// [`Self::predict`] for a parsed request.
    pub fn predict_request(&self, request: &Request) -> JobOutcome {
        let placer = GroupPlacer {
            cluster: self.cluster,
            state: &self.state,
        };
        let mut outcome = placer.evaluate_request(request);
        placer.record_dependence_on_uncertain_jobs(request, &mut outcome);
        outcome.notes.clone_from(&request.notes);
        if matches!(outcome.status, JobStatus::Rejected(_)) {
            outcome.unknown_names = unknown_names::list_unknown_names(request, self.cluster);
            if outcome.demand.is_none() {
                outcome.demand = survey::compute_first_demand(request, self.cluster);
            }
        }
        outcome
    }

    /// [`Self::predict_request`] for only the first task of an array or component of a job.
    pub fn predict_first_job(&self, request: &Request) -> JobOutcome {
        evaluate_with_preference(request, self.cluster, &self.state)
    }

    /// Starts a job on the `allocations` that [`Self::predict`] returned for the current state.
    pub fn commit_allocations(&mut self, allocations: &[NodeAllocation]) {
        if !allocations.is_empty() {
            self.state.to_mut().add_job(self.cluster, allocations);
        }
    }

    /// Allocates the part of `external` that is free, and returns that part.
    pub fn allocate_external(&mut self, external: &ExternalAllocation) -> NodeAllocation {
        let usage = self.node_usage(external.node_index);
        let allocation = external.to_node_allocation(usage, self.cluster);
        self.commit_allocations(std::slice::from_ref(&allocation));
        allocation
    }

    /// [`Self::allocate_external`] for all the nodes of one job.
    pub fn allocate_external_job(&mut self, nodes: &[ExternalAllocation]) -> Vec<NodeAllocation> {
        let state = self.state.to_mut();
        let mut allocations = Vec::with_capacity(nodes.len());
        for external in nodes {
            let usage = state.node_usage(external.node_index);
            let allocation = external.to_node_allocation(usage, self.cluster);
            state.add_allocation(self.cluster, &allocation);
            allocations.push(allocation);
        }
        state.register_job(self.cluster, &allocations);
        allocations
    }

    /// Frees all `allocations` of one job, from [`Self::submit`] or [`Self::allocate_external`].
    /// A job may be released only once.
    pub fn release_allocations(&mut self, allocations: &[NodeAllocation]) {
        self.state.to_mut().remove_job(self.cluster, allocations);
    }

    /// Applies the effects of a restart of slurmctld with the same configuration.
    pub fn restart_controller(&mut self) {
        self.state.to_mut().restart_controller(self.cluster);
    }

    /// Withholds `drained`, from [`DrainedResources::apply_action`] for `node`, from new jobs.
    pub fn set_drained_resources(&mut self, node: NodeId, drained: &DrainedResources) {
        self.state.to_mut().set_drained(self.cluster, node, drained);
    }

    /// Stops `node` from accepting jobs. Its running jobs continue.
    pub fn drain_node(&mut self, node: NodeId) {
        self.state.to_mut().drain_node(self.cluster, node);
    }
}

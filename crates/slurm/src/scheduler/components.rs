//! Places the components of a heterogeneous job: all or none, and no two on one node.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use itertools::{Itertools, chain};

use super::outcome::{JobOutcome, JobStatus};
use super::placement::JobPlacer;
use super::preference::evaluate_with_preference;
use super::routes::find_queued_tier;
use crate::accounting::TresAmounts;
use crate::job::{Decision, Job, LimitViolation, NodeAllocation, PendingReason, PolicyDecision};
use crate::limits::{EligibleNodes, resolve_node_list};
use crate::policy::ComponentLimits;
use crate::request::{FirstComponent, SubmitError};
use crate::state::ClusterState;
use crate::{Cluster, NodeId, Request};

struct ComponentPlacer<'a> {
    components: Vec<&'a Request>,
    cluster: &'a Cluster,
}

/// A component in one of its partitions. The order is that of Slurm's queue.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct QueueEntry {
    lacks_reservation: bool,
    tier: Reverse<u64>,
    index: usize,
}

/// A component that runs, with the inputs of its placement.
struct PlacedComponent<'a> {
    index: usize,
    request: Request,
    state: Cow<'a, ClusterState>,
    outcome: JobOutcome,
}

/// `request` is the first component.
pub(super) fn place_components(
    request: &Request,
    cluster: &Cluster,
    state: &ClusterState,
) -> JobOutcome {
    let placer = ComponentPlacer {
        components: chain([request], &request.later_components).collect(),
        cluster,
    };
    if let Some(outcome) = placer.find_rejection(state) {
        return outcome;
    }
    let mut outcome = match placer.place_separately(state) {
        Ok(placed) => placer.start_components(state, placed),
        Err(outcome) => {
            let mut outcome = placer.explain_failure(state, *outcome);
            placer.apply_planned_violation(state, &mut outcome);
            outcome
        }
    };
    (outcome.unmodelled_conditions).extend(placer.find_backfill_dependence(&outcome));
    outcome
}

impl ComponentPlacer<'_> {
    /// Slurm tests each component alone at submission, so it accepts components that never fit
    /// together. Only their accounting limits are checked jointly.
    fn find_rejection(&self, state: &ClusterState) -> Option<JobOutcome> {
        let mut limits = ComponentLimits::new(self.cluster, state);
        let mut violation = None;
        for (index, component) in self.components.iter().enumerate() {
            let mut request = self.create_request(index, &[]).without_script();
            if index == 0 {
                request.access.submitted_job_count = None;
            }
            let outcome = evaluate_with_preference(&request, self.cluster, state);
            if matches!(outcome.status, JobStatus::Rejected(_)) {
                return Some(outcome);
            }
            violation = limits.add_component(component);
            if violation.is_some() {
                break;
            }
        }
        let violation = violation.or_else(|| limits.check_totals())?;
        let reason = violation.format_reason();
        Some(JobOutcome {
            decisions: vec![Decision::Policy(PolicyDecision::LimitViolated(violation))],
            ..JobOutcome::from_error(SubmitError::AccountingPolicy { reason })
        })
    }

    /// Backfill plans nodes for each partition of a component, and with and without `--prefer`. Those
    /// can be the nodes that another component needs.
    fn find_backfill_dependence(&self, outcome: &JobOutcome) -> Option<String> {
        let has_preference = |request: &&Request| request.node_choice.preferred_features.is_some();
        let subject = if self.components.iter().any(has_preference) {
            "--prefer"
        } else if !outcome.grants().is_empty()
            && self
                .components
                .iter()
                .any(|request| request.has_several_partitions())
        {
            "several partitions"
        } else {
            return None;
        };
        Some(format!(
            "the nodes that backfill plans for {subject} in a heterogeneous job"
        ))
    }

    /// The first entry of each component in Slurm's queue, in the order of their start.
    fn list_queue_entries(&self, state: &ClusterState) -> Vec<QueueEntry> {
        let mut entries = Vec::new();
        for (index, component) in self.components.iter().enumerate() {
            let request = self.create_request(index, &[]).without_script();
            let tier = find_queued_tier(&request, self.cluster, state);
            entries.push(QueueEntry {
                lacks_reservation: component.access.reservation.is_none(),
                tier: Reverse(tier.unwrap_or_default()),
                index,
            });
        }
        entries.sort();
        entries
    }

    /// Returns every component by index, or else the outcome of the first that does not run.
    fn place_separately<'s>(
        &self,
        state: &'s ClusterState,
    ) -> Result<Vec<PlacedComponent<'s>>, Box<JobOutcome>> {
        let mut state = Cow::Borrowed(state);
        let mut used_nodes: Vec<NodeId> = Vec::new();
        let mut placed = Vec::new();
        let entries = self.list_queue_entries(&state);
        for (entry_index, &entry) in entries.iter().enumerate() {
            let index = entry.index;
            let request = self.create_request(index, &used_nodes);
            let outcome = evaluate_with_preference(&request, self.cluster, &state);
            let Some(allocation) = outcome.grants().first() else {
                return Err(Box::new(outcome));
            };
            // Quirk: backfill postpones every component once it reaches one while an earlier one
            // has no start time yet.
            let partition = &self.cluster.slurm_conf.partitions[allocation.partition_index];
            let tier = Reverse(partition.priority_tier.into());
            if entries
                .get(entry_index + 1)
                .is_some_and(|next| *next < QueueEntry { tier, ..entry })
            {
                let decision = Decision::ComponentMissedFirstPartition;
                return Err(Box::new(
                    outcome.into_pending(PendingReason::Resources, decision),
                ));
            }
            let previous_state = state.clone();
            state.to_mut().add_job(self.cluster, outcome.grants());
            used_nodes.extend(outcome.grants().iter().map(|allocation| allocation.node));
            placed.push(PlacedComponent {
                index,
                request,
                state: previous_state,
                outcome,
            });
        }
        placed.sort_by_key(|component| component.index);
        Ok(placed)
    }

    /// The component at `index`, without `used_nodes` and the nodes that other components name.
    fn create_request(&self, index: usize, used_nodes: &[NodeId]) -> Request {
        let component = self.components[index];
        let used_hostlist = self.cluster.format_hostlist(used_nodes.iter().copied());
        let other_lists = chain(&self.components[..index], &self.components[index + 1..])
            .map(|other| other.nodelist.as_deref());
        let own_lists = [component.exclude.as_deref(), Some(&used_hostlist)];
        let mut lists = chain(own_lists, other_lists)
            .flatten()
            .filter(|list| !list.is_empty());
        let mut request = Request {
            exclude: Some(lists.join(",")).filter(|list| !list.is_empty()),
            later_components: Vec::new(),
            ..component.clone()
        };
        // `ComponentLimits` counts the submitted components.
        request.access.submitted_job_count = Some(0);
        request
    }

    /// Starts the `placed` components, unless a limit keeps backfill from trying.
    fn start_components(
        &self,
        state: &ClusterState,
        mut placed: Vec<PlacedComponent>,
    ) -> JobOutcome {
        let plan_tres = |job: &Job, request: &Request| {
            let allocations = placed[request.script.component_index].outcome.grants();
            job.estimate_planned_tres(allocations, self.cluster)
        };
        let Some(violation) = self.find_planned_violation(state, &plan_tres) else {
            return self.merge_outcomes(placed);
        };
        let reason = violation.to_pending_reason();
        let decision = Decision::Policy(PolicyDecision::LimitViolated(violation));
        placed.swap_remove(0).outcome.into_pending(reason, decision)
    }

    /// Backfill checks the requested GRES and the planned CPUs of all components before it tries to
    /// start any.
    fn find_planned_violation(
        &self,
        state: &ClusterState,
        plan_tres: &dyn Fn(&Job, &Request) -> TresAmounts,
    ) -> Option<LimitViolation> {
        let mut limits = ComponentLimits::new(self.cluster, state);
        let mut components = self.components.iter();
        components.find_map(|component| limits.add_planned_component(component, plan_tres))
    }

    /// Launches the steps of the later components, which depend on the first one's allocation.
    fn merge_outcomes(&self, mut placed: Vec<PlacedComponent>) -> JobOutcome {
        let mut outcome = placed.remove(0).outcome;
        let allocation = &outcome.grants()[0];
        let first_component = Arc::new(FirstComponent {
            variables: self.components[0].list_shared_variables(),
            node: allocation.node,
            gpus: allocation.gpu_indexes(self.cluster),
            has_mps: allocation.has_mps(self.cluster),
        });
        for mut component in placed {
            component.request.script.first_component = Some(Arc::clone(&first_component));
            let later =
                evaluate_with_preference(&component.request, self.cluster, &component.state);
            (outcome.unmodelled_options).extend_from_slice(&later.unmodelled_options);
            (outcome.unmodelled_conditions).extend_from_slice(&later.unmodelled_conditions);
            outcome.has_unknown_allocation |= later.has_unknown_allocation;
            outcome.later_components.push(later);
        }
        outcome.unmodelled_conditions =
            outcome.unmodelled_conditions.into_iter().unique().collect();
        outcome.unmodelled_options = outcome.unmodelled_options.into_iter().unique().collect();
        outcome
    }

    /// Replaces the limit that holds `outcome` by the first that backfill meets.
    fn apply_planned_violation(&self, state: &ClusterState, outcome: &mut JobOutcome) {
        let mut violations = outcome
            .decisions
            .iter_mut()
            .filter_map(|decision| match decision {
                Decision::Policy(PolicyDecision::LimitViolated(violation)) => Some(violation),
                _ => None,
            });
        // Backfill does not plan a component that has too many nodes.
        let Some(violation) = violations
            .next()
            .filter(|violation| violation.limit.tres != "node" || !violation.is_permanent())
        else {
            return;
        };
        let cluster = self.cluster;
        let plan_tres =
            |job: &Job, request: &Request| match plan_allocations(job, request, cluster, state) {
                Some(allocations) => job.estimate_planned_tres(&allocations, cluster),
                None => job.estimate_tres(job.min_nodes),
            };
        if let Some(planned_violation) = self.find_planned_violation(state, &plan_tres) {
            *violation = planned_violation;
        }
    }

    /// `outcome` is that of a component that does not run beside the earlier ones.
    fn explain_failure(&self, state: &ClusterState, mut outcome: JobOutcome) -> JobOutcome {
        for component in &self.components {
            let single_outcome = evaluate_with_preference(component, self.cluster, state);
            if matches!(single_outcome.status, JobStatus::Pending(reason) if reason != PendingReason::Resources)
            {
                return single_outcome;
            }
        }
        if !matches!(outcome.status, JobStatus::StepFailed(..)) {
            let idle_state = ClusterState::from_idle_cluster(self.cluster);
            outcome.status = JobStatus::Pending(match self.place_separately(&idle_state) {
                Ok(_) => PendingReason::Resources,
                Err(_) => PendingReason::NeverSchedulable,
            });
            if !outcome
                .decisions
                .contains(&Decision::ComponentMissedFirstPartition)
            {
                outcome.decisions.push(Decision::ComponentsNeedOwnNodes);
            }
        }
        outcome
    }
}

/// The allocations that backfill plans for the `job` of `request`, whatever its accounting limits.
fn plan_allocations(
    job: &Job,
    request: &Request,
    cluster: &Cluster,
    state: &ClusterState,
) -> Option<Vec<NodeAllocation>> {
    let named_nodes = resolve_node_list(request.nodelist.as_deref(), cluster).ok()?;
    let eligible_nodes =
        EligibleNodes::resolve(job, request, named_nodes, cluster, &mut Vec::new()).ok()?;
    JobPlacer::new(job, false, &eligible_nodes, cluster, state).allocate_without_jobs()
}

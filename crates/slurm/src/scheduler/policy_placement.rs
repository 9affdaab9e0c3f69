//! Places a job within the reservations and the accounting limits.

use itertools::Itertools;

use super::placement::{JobPlacer, Placement};
use crate::Cluster;
use crate::job::{Decision, Job, MissingInput, NodeAllocation, PendingReason, PolicyDecision};
use crate::limits::EligibleNodes;
use crate::policy::{JobPolicy, PolicyNotes, ReservedResources};
use crate::request::SubmitError;
use crate::state::ClusterState;

/// Adds 1 to a node's `Weight=`, in the units of the selection's sort key.
const UNCHARGED_NODE_PENALTY: u64 = 1 << 8;
/// Exceeds every `Weight=`.
const OVERFLOW_NODE_PENALTY: u64 = 1 << 40;

pub(super) struct PolicyPlacer<'a> {
    pub job: &'a Job<'a>,
    pub policy: &'a JobPolicy<'a>,
    /// See [`JobPlacer::new`].
    pub is_only_tested: bool,
    pub cluster: &'a Cluster,
    pub state: &'a ClusterState,
    pub notes: &'a mut PolicyNotes,
}

impl<'a> PolicyPlacer<'a> {
    fn create_placer<'b>(&self, eligible_nodes: &'b EligibleNodes) -> JobPlacer<'b>
    where
        'a: 'b,
    {
        JobPlacer::new(
            self.job,
            self.is_only_tested,
            eligible_nodes,
            self.cluster,
            self.state,
        )
    }

    /// A job that its partition keeps pending for `limit_reason` is only tested.
    pub fn place_job(
        mut self,
        mut eligible_nodes: EligibleNodes,
        limit_reason: Option<PendingReason>,
        decisions: &mut Vec<Decision>,
    ) -> Result<Placement, SubmitError> {
        let policy = self.policy;
        policy.apply_reservation(self.job, &mut eligible_nodes, self.notes)?;
        let previous_notes = self.notes.clone();
        if let Some(reason) = policy.apply_node_limit(&mut eligible_nodes, self.notes) {
            return Ok(self.settle_limit_reason(reason, limit_reason, previous_notes));
        }
        if let Some(reason) = limit_reason {
            let reserved = policy.find_reserved_resources(self.job);
            if needs_submit_test(&eligible_nodes, &reserved) {
                let placer = self.create_placer(&eligible_nodes);
                (placer.with_reserved_nodes(&reserved.nodes)).test_blocked_job(decisions)?;
            }
            return Ok(Placement::Pending(reason));
        }
        let decision_count = decisions.len();
        let placement = self.select_unreserved(&eligible_nodes, decisions);
        let previous_notes = self.notes.clone();
        // sbatch's job is only tested at submission. The others meet their limits before a failed
        // selection rejects them.
        if policy.has_limits()
            && (placement.is_ok() || !self.is_only_tested)
            && !matches!(placement, Err(SubmitError::ControllerCrash))
            && let Some(reason) = self.check_limits(placement.as_ref().ok(), &eligible_nodes)
        {
            if let Ok(Placement::Allocated(_)) = placement {
                decisions.truncate(decision_count);
                return Ok(Placement::Held(reason));
            }
            return Ok(self.settle_limit_reason(reason, None, previous_notes));
        }
        if let Ok(Placement::Allocated(allocations)) = &placement {
            policy.record_uncertainties(allocations, self.notes);
        }
        placement
    }

    /// Records the limit that a job which its partition denies would violate. Backfill plans such a
    /// job, and sets the only reason that it gets if [`JobPolicy::is_denial_unreported`].
    pub fn record_planned_violation(self, mut eligible_nodes: EligibleNodes) {
        let (job, policy) = (self.job, self.policy);
        let mut unused_notes = PolicyNotes::default();
        if policy
            .apply_reservation(job, &mut eligible_nodes, &mut unused_notes)
            .is_err()
            || policy
                .apply_node_limit(&mut eligible_nodes, self.notes)
                .is_some()
        {
            return;
        }
        let placer = self.create_placer(&eligible_nodes);
        if let Some(allocations) = placer.allocate_without_jobs() {
            let tres = job.estimate_planned_tres(&allocations, self.cluster);
            policy.check_after_selection(tres, &[], self.notes);
        }
    }

    /// Returns the placement of a job that an accounting limit holds for `reason`. The scheduler
    /// does not reach that limit if the job has a `partition_reason`, or if too few nodes are up.
    /// The notes then revert to `previous_notes`.
    fn settle_limit_reason(
        self,
        reason: PendingReason,
        partition_reason: Option<PendingReason>,
        previous_notes: PolicyNotes,
    ) -> Placement {
        let nodes = &self.job.partition.node_indexes;
        let up_count = nodes.iter().filter(|&&node| self.state.is_up(node)).count();
        let lacks_nodes = (up_count as u64) < self.job.min_nodes;
        match partition_reason.or(lacks_nodes.then_some(PendingReason::NodesUnavailable)) {
            Some(earlier_reason) => {
                *self.notes = previous_notes;
                Placement::Pending(earlier_reason)
            }
            None => Placement::Pending(reason),
        }
    }

    /// Places the job on what the reservations leave. Slurm's test at submission ignores them.
    fn select_unreserved(
        &mut self,
        eligible_nodes: &EligibleNodes,
        decisions: &mut Vec<Decision>,
    ) -> Result<Placement, SubmitError> {
        let reserved = self.policy.find_reserved_resources(self.job);
        let is_reserved = |node| reserved.nodes.binary_search(&node).is_ok();
        let state = self.restrict_state(eligible_nodes, &reserved);
        let create_placer =
            |nodes| JobPlacer::new(self.job, self.is_only_tested, nodes, self.cluster, &state);
        let nodes = eligible_nodes.node_indexes.iter().copied();
        let mut reserved_nodes = nodes.filter(|&node| is_reserved(node));
        let Some(first_node) = reserved_nodes.next() else {
            let placement = create_placer(eligible_nodes).place_job(decisions)?;
            return Ok(attribute_to_reserved_cores(placement, &reserved));
        };
        let node_count = 1 + reserved_nodes.count();
        (self.notes).record_decision(PolicyDecision::NodesReserved {
            node_count,
            first_node,
        });

        let mut unreserved_nodes = eligible_nodes.clone();
        if unreserved_nodes.retain_nodes(&|node| !is_reserved(node)) {
            let mut own_decisions = decisions.clone();
            let placer = create_placer(&unreserved_nodes);
            if let Ok(placement) = placer.place_job(&mut own_decisions) {
                *decisions = own_decisions;
                return Ok(attribute_to_reserved_cores(placement, &reserved));
            }
        }
        if needs_submit_test(eligible_nodes, &reserved) {
            let mut placer = create_placer(eligible_nodes).with_reserved_nodes(&reserved.nodes);
            placer.run_submit_test(decisions)?;
        }
        Ok(Placement::Pending(PendingReason::ResourcesReserved))
    }

    /// Returns the state as the job sees it: without the reserved cores, and with the weights that
    /// its policy adds.
    fn restrict_state(
        &mut self,
        eligible_nodes: &EligibleNodes,
        reserved: &ReservedResources,
    ) -> ClusterState {
        let nodes = &eligible_nodes.node_indexes;
        let mut state = self.state.clone();
        let mut node_count = 0;
        for (node, cores) in &reserved.cores {
            if nodes.binary_search(node).is_ok() {
                state.withhold_cores(self.cluster, *node, cores);
                node_count += 1;
            }
        }
        if node_count > 0 {
            (self.notes).record_decision(PolicyDecision::CoresReserved { node_count });
        }
        let uncharged_nodes = self.policy.list_uncharged_nodes(nodes);
        if !uncharged_nodes.is_empty() {
            (self.notes).record_decision(PolicyDecision::ChargedNodesPreferred);
        }
        state.add_weight(self.cluster, &uncharged_nodes, UNCHARGED_NODE_PENALTY);
        let overflow_nodes = self.policy.list_overflow_nodes(nodes);
        state.add_weight(self.cluster, &overflow_nodes, OVERFLOW_NODE_PENALTY);
        state
    }

    /// A job without an allocation is checked with its request, on the nodes and CPUs that it would
    /// get on an idle cluster.
    fn check_limits(
        &mut self,
        placement: Option<&Placement>,
        eligible_nodes: &EligibleNodes,
    ) -> Option<PendingReason> {
        let job = self.job;
        if let Some(Placement::Allocated(allocations)) = placement {
            let tres = job.compute_selected_tres(allocations, self.cluster);
            return (self.policy).check_after_selection(tres, allocations, self.notes);
        }
        let placer = self.create_placer(eligible_nodes);
        let idle_allocations = placement.and_then(|_| placer.allocate_without_jobs());
        let tres = match idle_allocations {
            Some(allocations) => {
                // Backfill plans no CPUs on reserved nodes.
                let reserved = Placement::Pending(PendingReason::ResourcesReserved);
                let tres = match placement == Some(&reserved) {
                    true => job.estimate_tres(allocations.len() as u64),
                    false => job.estimate_planned_tres(&allocations, self.cluster),
                };
                if self.depends_on_planned_nodes(&allocations, eligible_nodes) {
                    self.notes.record_missing(MissingInput::PlannedNodes);
                }
                job.add_exclusive_gres(tres, &allocations, self.cluster)
            }
            None => job.estimate_tres(eligible_nodes.preferred_node_count),
        };
        (self.policy).check_after_selection(tres, &[], self.notes)
    }

    /// Whether a waiting job of whole nodes, with `allocations` on the idle cluster, would violate
    /// another limit on other nodes. Backfill plans it on those whose jobs end first.
    fn depends_on_planned_nodes(
        &self,
        allocations: &[NodeAllocation],
        eligible_nodes: &EligibleNodes,
    ) -> bool {
        let Self { job, cluster, .. } = *self;
        let node_count = allocations.len() as u64;
        if !job.sharing.takes_whole_nodes || eligible_nodes.node_indexes.len() as u64 == node_count
        {
            return false;
        }
        let find_reason = |node| {
            let tres = job.estimate_whole_node_tres(cluster.node(node), node_count);
            let tres = job.add_exclusive_gres(tres, allocations, cluster);
            let violation =
                (self.policy).find_tres_violation(tres, &[], &mut PolicyNotes::default());
            violation.map(|violation| violation.format_reason())
        };
        let nodes = eligible_nodes.node_indexes.iter().copied();
        let distinct_nodes = nodes.unique_by(|&node| cluster.slurm_conf.definition_index(node));
        !distinct_nodes.map(find_reason).all_equal()
    }
}

fn attribute_to_reserved_cores(placement: Placement, reserved: &ReservedResources) -> Placement {
    match placement {
        Placement::Pending(PendingReason::NeverSchedulable) if !reserved.cores.is_empty() => {
            Placement::Pending(PendingReason::ResourcesReserved)
        }
        _ => placement,
    }
}

/// Slurm queues a job without a test if a node that it names is reserved, unless it has feature counts.
fn needs_submit_test(eligible_nodes: &EligibleNodes, reserved: &ReservedResources) -> bool {
    let mut required_nodes = eligible_nodes.required_nodes.iter();
    !eligible_nodes.counted_nodes.is_empty()
        || required_nodes.all(|node| reserved.nodes.binary_search(node).is_err())
}

//! Runs node selection on the current and the idle cluster, to decide whether a job starts, is
//! pending or is rejected.

use super::exclusive_topology::exclude_reserved_units;
use super::node_counts::NodeQuery;
use super::oversubscription::{SharedCoreSearch, describe_overlap};
use crate::job::{
    ArbitraryHandling, BlockConflict, Decision, Job, NodeAllocation, NodeChoiceDecision,
    NodeSelectionStrategy, PendingReason,
};
use crate::limits::EligibleNodes;
use crate::request::{BindingError, SubmitError};
use crate::select::assign::{allocate_on_nodes, can_allocate_devices};
use crate::select::strategy::{NodeSelector, SelectedNode, WeightOverrides};
use crate::state::{ClusterState, NodeUsageTable};
use crate::{Cluster, NodeId};

/// The result for a job that is not rejected.
#[derive(PartialEq)]
pub(super) enum Placement {
    Allocated(Vec<NodeAllocation>),
    Pending(PendingReason),
    /// Nodes were selected, on which the job would exceed an accounting limit.
    Held(PendingReason),
}

pub(super) struct JobPlacer<'a> {
    job: &'a Job<'a>,
    eligible_nodes: &'a EligibleNodes<'a>,
    cluster: &'a Cluster,
    state: &'a ClusterState,
    /// The eligible nodes that reservations keep from the job, ascending.
    reserved_nodes: &'a [NodeId],
    is_only_tested: bool,
    /// Carried from each selection for the job to the next, as in Slurm.
    weight_overrides: WeightOverrides,
}

impl<'a> JobPlacer<'a> {
    /// `is_only_tested` says that Slurm tests the job at submission, and does not try to start it.
    pub fn new(
        job: &'a Job<'a>,
        is_only_tested: bool,
        eligible_nodes: &'a EligibleNodes<'a>,
        cluster: &'a Cluster,
        state: &'a ClusterState,
    ) -> Self {
        Self {
            job,
            eligible_nodes,
            cluster,
            state,
            reserved_nodes: &[],
            is_only_tested,
            weight_overrides: WeightOverrides::default(),
        }
    }

    pub fn with_reserved_nodes(self, reserved_nodes: &'a [NodeId]) -> Self {
        Self {
            reserved_nodes,
            ..self
        }
    }

    pub fn place_job(mut self, decisions: &mut Vec<Decision>) -> Result<Placement, SubmitError> {
        if self.crashes_controller() {
            return Err(SubmitError::ControllerCrash);
        }
        // At submission an sbatch job is only tested, so it can be rejected where salloc's starts.
        let is_tested_first =
            self.is_only_tested || self.job.arbitrary_handling == ArbitraryHandling::Rejected;
        if is_tested_first {
            self.run_submit_test(decisions)?;
            // The scheduler's pass starts from the configured weights.
            self.weight_overrides.clear();
        }
        if let Some(allocations) = self.try_allocate_now(decisions) {
            return Ok(Placement::Allocated(allocations));
        }
        if !is_tested_first {
            self.run_submit_test(decisions)?;
        }
        Ok(Placement::Pending(self.find_pending_reason(decisions)))
    }

    /// [`Self::run_submit_test`] for a job that a limit of its partition keeps pending.
    pub fn test_blocked_job(mut self, decisions: &mut Vec<Decision>) -> Result<(), SubmitError> {
        self.is_only_tested = true;
        self.run_submit_test(decisions)
    }

    /// Slurm's test at submission: a job is rejected unless nodes can be selected for it on the
    /// cluster as it registered. Slurm tries twice for a job of one node.
    pub fn run_submit_test(&mut self, decisions: &mut Vec<Decision>) -> Result<(), SubmitError> {
        if self.crashes_controller() {
            return Err(SubmitError::ControllerCrash);
        }
        let mut test_decisions = Vec::new();
        let mut has_passed = self.try_submit_test(&mut test_decisions);
        if !has_passed && self.eligible_nodes.max_nodes == 1 {
            test_decisions.clear();
            has_passed = self.try_submit_test(&mut test_decisions);
        }
        // A job whose nodes lack the resources fails before it reaches the strategy.
        if self.job.arbitrary_handling == ArbitraryHandling::Rejected
            && self.can_use_required_nodes()
        {
            return Err(BindingError::ArbitraryUnsupported.into());
        }
        if has_passed {
            copy_skipped_retries(&test_decisions, decisions);
            return Ok(());
        }

        let is_topology_error = test_decisions
            .iter()
            .any(|decision| is_topology_error(decision, self.job));
        decisions.retain(|decision| {
            matches!(
                decision,
                Decision::NodesIneligible { .. }
                    | Decision::SpecializationIgnored
                    | Decision::SpecializationApplied(_)
            )
        });
        decisions.extend(test_decisions);
        Err(if is_topology_error {
            SubmitError::TopologyUnavailable
        } else {
            SubmitError::NodeConfigUnavailable(None)
        })
    }

    fn can_use_required_nodes(&self) -> bool {
        let usage = self.state.initial_usage();
        let usage = &*usage.apply_specialization(self.job, self.cluster);
        NodeSelector::new(self.job, self.eligible_nodes, self.cluster, usage, true)
            .can_use_required_nodes()
    }

    /// The older rule for `--spread-job` has no task budget, which a per-job GRES total needs. It
    /// crashes slurmctld at the first node that `-w` does not name.
    fn crashes_controller(&self) -> bool {
        let job = self.job;
        if !job.node_choice.spreads_job
            || !job.has_per_job_gres()
            || !job.features.limits_job_gpus_per_node
            || job.features.spreads_cpus_evenly
        {
            return false;
        }
        let mut decisions = Vec::new();
        let query = self.create_query(self.state.initial_usage(), true);
        query.select_nodes(&mut WeightOverrides::default(), &mut decisions);
        !decisions.iter().any(is_block_failure)
            && decisions.iter().any(|decision| match *decision {
                Decision::NodesSelected(strategy) => strategy == NodeSelectionStrategy::Spread,
                Decision::NoNodeCombination { usable_node_count } => {
                    usable_node_count as u64 >= self.eligible_nodes.min_nodes
                }
                _ => false,
            })
    }

    /// The test of a job with feature counts. Slurm selects for each count in turn among the nodes that
    /// are open to the job, and tests only the first selection that fails on all nodes.
    fn try_count_test(&mut self, decisions: &mut Vec<Decision>) -> bool {
        let Self {
            job,
            cluster,
            state,
            ..
        } = *self;
        let current_usage = exclude_reserved_units(job, cluster, state.current_usage());
        let current_usage = current_usage.apply_specialization(job, cluster);
        let initial_usage = state.initial_usage().apply_specialization(job, cluster);
        let mut open_nodes = self.eligible_nodes.clone();
        open_nodes.retain_nodes(&|node| self.is_node_open(node, &current_usage));
        let test_query = self.create_query(&initial_usage, true);
        let first_query = NodeQuery {
            eligible_nodes: &open_nodes,
            ..match self.is_only_tested {
                true => test_query,
                false => self.create_query(&current_usage, false),
            }
        };
        first_query.test_feature_counts(test_query, &mut self.weight_overrides, decisions)
    }

    /// Whether `node` is up, unreserved, and has no job in `usage` that keeps this job away.
    fn is_node_open(&self, node: NodeId, usage: &NodeUsageTable) -> bool {
        self.state.is_up(node)
            && self.reserved_nodes.binary_search(&node).is_err()
            && (usage.node_usage(node).find_sharing_conflict(self.job)).is_none()
    }

    fn create_query<'b>(&self, usage: &'b NodeUsageTable, is_submit_test: bool) -> NodeQuery<'b>
    where
        'a: 'b,
    {
        NodeQuery {
            job: self.job,
            eligible_nodes: self.eligible_nodes,
            cluster: self.cluster,
            usage,
            is_submit_test,
        }
    }

    fn try_submit_test(&mut self, decisions: &mut Vec<Decision>) -> bool {
        if !self.eligible_nodes.counted_nodes.is_empty() {
            return self.try_count_test(decisions);
        }
        if self.test_nodes(self.eligible_nodes, decisions) {
            return true;
        }
        if !self.is_only_tested {
            return false;
        }
        // A job that is only tested also passes on the open nodes. The search can succeed on fewer.
        let usage = self.state.current_usage();
        let mut open_nodes = self.eligible_nodes.clone();
        open_nodes.retain_nodes(&|node| self.is_node_open(node, usage))
            && open_nodes.node_indexes.len() < self.eligible_nodes.node_indexes.len()
            && self.test_nodes(&open_nodes, &mut Vec::new())
    }

    /// Whether nodes can be selected from `eligible_nodes` as they registered.
    fn test_nodes(
        &mut self,
        eligible_nodes: &EligibleNodes,
        decisions: &mut Vec<Decision>,
    ) -> bool {
        let usage = self.state.initial_usage();
        let usage = &*usage.apply_specialization(self.job, self.cluster);
        let query = NodeQuery {
            eligible_nodes,
            ..self.create_query(usage, true)
        };
        let Some(selected_nodes) = query.select_nodes(&mut self.weight_overrides, decisions) else {
            return false;
        };
        !self.job.features.submit_test_selects_devices
            || can_allocate_devices(self.job, selected_nodes, self.cluster, usage)
    }

    fn try_allocate_now(&mut self, decisions: &mut Vec<Decision>) -> Option<Vec<NodeAllocation>> {
        let Self {
            job,
            cluster,
            state,
            ..
        } = *self;
        let usage = exclude_reserved_units(job, cluster, state.current_usage());
        let usage = usage.apply_specialization(job, cluster);
        if !job.sharing.shares_cores {
            return self.try_allocate(&usage, decisions);
        }
        if !self.passes_socket_test(&usage, decisions) {
            return None;
        }
        let search = SharedCoreSearch {
            job,
            cluster,
            occupied_rows: state.list_occupied_rows(job.partition.index),
            usage: &usage,
            select_nodes: &mut |usage, decisions| self.select_nodes(usage, decisions),
        };
        let selection = search.find_selection(decisions)?;
        let allocations =
            allocate_on_nodes(job, selection.nodes, cluster, &selection.usage, decisions)?;
        decisions.extend(describe_overlap(&allocations, state));
        Some(allocations)
    }

    /// Under `CR_Socket`, a job that shares cores must first fit on the sockets that have no
    /// specialized or drained core, although it may then get others. Any other job passes.
    fn passes_socket_test(&self, usage: &NodeUsageTable, decisions: &mut Vec<Decision>) -> bool {
        if !self.job.sharing.shares_cores || !self.job.needs_idle_sockets() {
            return true;
        }
        let job = Job {
            needs_complete_sockets: true,
            ..self.job.clone()
        };
        let usage = usage.retain_shared_cores(self.cluster, &|_| false);
        let query = NodeQuery {
            job: &job,
            ..self.create_query(&usage, false)
        };
        let mut test_decisions = Vec::new();
        let nodes = query.select_nodes(&mut self.weight_overrides.clone(), &mut test_decisions);
        if nodes.is_none() {
            decisions.append(&mut test_decisions);
        }
        nodes.is_some()
    }

    fn select_nodes(
        &mut self,
        usage: &NodeUsageTable,
        decisions: &mut Vec<Decision>,
    ) -> Option<Vec<SelectedNode>> {
        let query = self.create_query(usage, false);
        query.select_nodes(&mut self.weight_overrides, decisions)
    }

    fn try_allocate(
        &mut self,
        usage: &NodeUsageTable,
        decisions: &mut Vec<Decision>,
    ) -> Option<Vec<NodeAllocation>> {
        if !self.passes_socket_test(usage, decisions) {
            return None;
        }
        let selected_nodes = self.select_nodes(usage, decisions)?;
        allocate_on_nodes(self.job, selected_nodes, self.cluster, usage, decisions)
    }

    /// The allocations that the job would get once every job has ended.
    pub fn allocate_without_jobs(mut self) -> Option<Vec<NodeAllocation>> {
        self.try_allocate(self.state.usage_without_jobs(), &mut Vec::new())
    }

    /// Classifies a job that cannot start now by whether it starts once every job has ended.
    fn find_pending_reason(mut self, decisions: &mut Vec<Decision>) -> PendingReason {
        if decisions.iter().any(is_switch_excess) {
            return PendingReason::Switches;
        }
        self.weight_overrides = WeightOverrides::default();
        let mut idle_decisions = Vec::new();
        let usage = self.state.usage_without_jobs();
        let usage = usage.apply_specialization(self.job, self.cluster);
        let allocations = self.try_allocate(&usage, &mut idle_decisions);
        copy_skipped_retries(&idle_decisions, decisions);

        let nodes = &self.eligible_nodes.node_indexes;
        if allocations.is_some() || idle_decisions.iter().any(is_switch_excess) {
            PendingReason::Resources
        } else if !nodes.iter().all(|&node| self.state.is_up(node)) {
            PendingReason::NodesUnavailable
        } else if nodes
            .iter()
            .all(|&node| self.state.node_usage(node).drained().is_empty())
        {
            PendingReason::NeverSchedulable
        } else {
            PendingReason::ResourcesDrained
        }
    }
}

/// Whether Slurm reports the failure that `decision` records as one of the topology.
fn is_topology_error(decision: &Decision, job: &Job) -> bool {
    match decision {
        Decision::NoSuitableSwitch
        | Decision::NodeChoice(NodeChoiceDecision::BlockConflict(
            BlockConflict::RequiredNodeOutsideBlocks,
        )) => job.features.reports_topology_error,
        Decision::NodeChoice(NodeChoiceDecision::BlockConflict(_)) => true,
        _ => false,
    }
}

fn is_block_failure(decision: &Decision) -> bool {
    use NodeChoiceDecision::{BlockConflict, NoSuitableBlock};
    matches!(
        decision,
        Decision::NodeChoice(BlockConflict(_) | NoSuitableBlock { .. })
    )
}

fn is_switch_excess(decision: &Decision) -> bool {
    matches!(
        decision,
        Decision::NodeChoice(NodeChoiceDecision::TooManySwitches { .. })
    )
}

/// Of a selection on an idle cluster, an outcome reports only that retries were skipped, since that
/// makes it uncertain.
fn copy_skipped_retries(source: &[Decision], destination: &mut Vec<Decision>) {
    for decision in source {
        if *decision == Decision::RetriesSkipped {
            destination.push(Decision::RetriesSkipped);
        }
    }
}

//! The nodes that a waiting job could use, what each lacks, and the jobs that hold it.

use std::cmp::Reverse;

use gresmap_analysis::Analysis;
use gresmap_slurm::job::{NodeAllocation, NodeRejectionReason, Resource, ResourceAmount};
use gresmap_slurm::scheduler::{JobOutcome, NodeAvailability};
use gresmap_slurm::scontrol::QueuedJob;
use gresmap_slurm::{Cluster, NodeId, Request, Scheduler};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Timeline;

/// The number of nodes whose amounts are reported.
const MAX_NEAREST_NODES: usize = 3;

/// The nodes that one job may use in one partition.
#[derive(Clone, Debug, Default)]
pub struct NodeSurvey<'a> {
    /// The nodes that have enough for their part of the job.
    pub usable_nodes: Vec<NodeId>,
    /// What `usable_nodes` have together, beside what the whole job needs.
    pub usable_amounts: Vec<ResourceAmount>,
    /// The other nodes, in the order of each obstacle's first node.
    pub nodes_by_obstacle: Vec<(NodeObstacle, Vec<NodeId>)>,
    /// The busy nodes that lack the least.
    pub nearest_nodes: Vec<BlockedNode<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeObstacle {
    /// It would not serve the job even if it were idle.
    TooSmall,
    Reserved,
    Rejected(NodeRejectionReason),
}

#[derive(Clone, Debug)]
pub struct BlockedNode<'a> {
    pub node: NodeId,
    pub reason: NodeRejectionReason,
    pub amounts: Vec<ResourceAmount>,
    /// The jobs that hold what it lacks, those that hold the most first.
    pub holders: Vec<Holder<'a>>,
}

/// A job that runs on a node.
#[derive(Clone, Debug)]
pub struct Holder<'a> {
    /// As squeue prints it.
    pub id: String,
    /// `None` for a job of the timeline.
    pub job: Option<&'a QueuedJob>,
    /// `None` without `scontrol -d show job`.
    pub allocation: Option<&'a NodeAllocation>,
}

pub(super) struct HolderIndex<'a>(FxHashMap<NodeId, Vec<Holder<'a>>>);

impl Holder<'_> {
    /// The amount of `resource` that the job holds on the node, or `None` if that is not known.
    pub fn count_held(&self, resource: &Resource, cluster: &Cluster) -> Option<u64> {
        Some(self.allocation?.count_resource(resource, cluster))
    }
}

impl<'a> HolderIndex<'a> {
    pub fn new(analysis: &'a Analysis, timeline: &'a Timeline) -> Self {
        let snapshot = &analysis.snapshot;
        let running_jobs = (snapshot.queue.iter()).filter(|job| job.state.holds_resources());
        let jobs_by_number: FxHashMap<u64, &QueuedJob> = (running_jobs.clone())
            .filter_map(|job| Some((job.number?, job)))
            .collect();
        let mut holders_by_node: FxHashMap<NodeId, Vec<Holder>> = FxHashMap::default();
        for running in &timeline.jobs {
            let job = jobs_by_number.get(&running.id).copied();
            let job = job.filter(|_| running.is_from_snapshot);
            for allocation in &running.allocations {
                let holders = holders_by_node.entry(allocation.node).or_default();
                holders.push(Holder {
                    id: job.map_or_else(|| running.id.to_string(), |job| job.id.clone()),
                    job,
                    allocation: Some(allocation),
                });
            }
        }
        let detailed_jobs = snapshot.jobs.iter().filter(|job| !job.nodes.is_empty());
        let detailed_numbers: FxHashSet<_> = detailed_jobs.map(|job| Some(job.id)).collect();
        for job in running_jobs.filter(|job| !detailed_numbers.contains(&job.number)) {
            for node in analysis.cluster.slurm_conf.resolve_hostlist(&job.hostlist) {
                holders_by_node.entry(node).or_default().push(Holder {
                    id: job.id.clone(),
                    job: Some(job),
                    allocation: None,
                });
            }
        }
        Self(holders_by_node)
    }

    /// The jobs that hold something of which `blocked` has too little, or else all of its jobs.
    fn list_holders(&self, blocked: &BlockedNode, cluster: &Cluster) -> Vec<Holder<'a>> {
        let mut holders = self.0.get(&blocked.node).cloned().unwrap_or_default();
        let list_held_amounts = |holder: &Holder| -> Vec<Option<u64>> {
            let short_amounts = blocked.amounts.iter().filter(|amount| amount.is_short());
            short_amounts
                .map(|amount| holder.count_held(&amount.resource, cluster))
                .collect()
        };
        holders.retain(|holder| {
            let amounts = list_held_amounts(holder);
            amounts.is_empty() || amounts.iter().any(|&amount| amount != Some(0))
        });
        holders.sort_by_cached_key(|holder| Reverse(list_held_amounts(holder)));
        holders
    }
}

impl<'a> NodeSurvey<'a> {
    /// `outcome` is the prediction of `scheduler` for `request`.
    pub(super) fn new(
        request: &Request,
        outcome: &JobOutcome,
        scheduler: &Scheduler,
        holders: &HolderIndex<'a>,
        cluster: &Cluster,
    ) -> Option<Self> {
        let demand = outcome.demand.as_ref()?;
        let mut survey = Self {
            usable_amounts: demand.list_totals(&outcome.gres_requests),
            ..Self::default()
        };
        for (node, availability) in scheduler.survey_nodes(request, demand.partition_index) {
            let usage = scheduler.node_usage(node);
            let amounts = demand.measure_node(&outcome.gres_requests, cluster.node(node), usage);
            match find_obstacle(availability, &amounts) {
                None => survey.add_usable_node(node, &amounts),
                Some(obstacle) => survey.add_blocked_node(node, obstacle, amounts),
            }
        }
        let nearest_nodes = &mut survey.nearest_nodes;
        nearest_nodes.sort_by_cached_key(|blocked| measure_deficit(&blocked.amounts));
        nearest_nodes.truncate(MAX_NEAREST_NODES);
        for blocked in nearest_nodes {
            blocked.holders = holders.list_holders(blocked, cluster);
        }
        Some(survey)
    }

    fn add_usable_node(&mut self, node: NodeId, amounts: &[ResourceAmount]) {
        self.usable_nodes.push(node);
        for (sum, amount) in self.usable_amounts.iter_mut().zip(amounts) {
            sum.free = sum.free.saturating_add(amount.free);
            sum.total = sum.total.saturating_add(amount.total);
        }
    }

    fn add_blocked_node(
        &mut self,
        node: NodeId,
        obstacle: NodeObstacle,
        amounts: Vec<ResourceAmount>,
    ) {
        let mut groups = self.nodes_by_obstacle.iter_mut();
        match groups.find(|(other, _)| *other == obstacle) {
            Some((_, nodes)) => nodes.push(node),
            None => self.nodes_by_obstacle.push((obstacle, vec![node])),
        }
        if let NodeObstacle::Rejected(reason) = obstacle
            && reason != NodeRejectionReason::Unavailable
        {
            self.nearest_nodes.push(BlockedNode {
                node,
                reason,
                amounts,
                holders: Vec::new(),
            });
        }
    }
}

/// The allocator takes a node for usable that could serve a part of a job which cannot be divided.
fn find_obstacle(
    availability: NodeAvailability,
    amounts: &[ResourceAmount],
) -> Option<NodeObstacle> {
    let reason = match availability {
        _ if amounts.iter().any(ResourceAmount::is_too_small) => {
            return Some(NodeObstacle::TooSmall);
        }
        NodeAvailability::Reserved => return Some(NodeObstacle::Reserved),
        NodeAvailability::Rejected(reason) => reason,
        NodeAvailability::Usable => match amounts.iter().find(|item| item.is_short())?.resource {
            Resource::Cpus => NodeRejectionReason::Cpus,
            Resource::Memory => NodeRejectionReason::Memory,
            Resource::Gres { .. } => NodeRejectionReason::Gres,
        },
    };
    Some(NodeObstacle::Rejected(reason))
}

/// The sum of the missing part of each resource, in thousandths of what the job needs.
fn measure_deficit(amounts: &[ResourceAmount]) -> u128 {
    let short_amounts = amounts.iter().filter(|amount| amount.is_short());
    short_amounts
        .map(|amount| u128::from(amount.needed - amount.free) * 1000 / u128::from(amount.needed))
        .sum()
}

//! Evaluates each node for a job on its own, to explain why the job does not start.

use super::Scheduler;
use crate::job::{Job, JobDemand, NodeRejectionReason};
use crate::limits::{self, EligibleNodes};
use crate::policy::{PolicyNotes, Route, admit_request};
use crate::request::SubmitError;
use crate::select::strategy::NodeSelector;
use crate::{Cluster, NodeId, Request};

/// Whether a node that a job may use has anything for it now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeAvailability {
    Usable,
    /// A reservation keeps the job from it.
    Reserved,
    Rejected(NodeRejectionReason),
}

impl Scheduler<'_> {
    /// Returns the nodes that `request` may use in one partition, ascending. It is empty for a
    /// request that is rejected before nodes are considered.
    pub fn survey_nodes(
        &self,
        request: &Request,
        partition_index: usize,
    ) -> Vec<(NodeId, NodeAvailability)> {
        let notes = &mut PolicyNotes::default();
        let routes = admit_request(request, self.cluster, &self.state, notes).unwrap_or_default();
        let mut routes = routes.iter();
        let Some(route) = routes.find(|route| route.partition.index == partition_index) else {
            return Vec::new();
        };
        let mut nodes = Vec::new();
        for alternative in route.request.expand_constraint_alternatives() {
            nodes.extend(self.survey_route(&alternative, route).unwrap_or_default());
        }
        nodes.sort_by_key(|&(node, _)| node);
        nodes.dedup_by_key(|&mut (node, _)| node);
        nodes
    }

    fn survey_route(
        &self,
        request: &Request,
        route: &Route,
    ) -> Result<Vec<(NodeId, NodeAvailability)>, SubmitError> {
        let cluster = self.cluster;
        let named_nodes = limits::resolve_node_list(request.nodelist.as_deref(), cluster)?;
        let job = Job::new(
            request,
            named_nodes.len() as u64,
            &route.partition,
            &cluster.slurm_conf,
            cluster.release.features(),
        )?;
        let mut eligible_nodes =
            EligibleNodes::resolve(&job, request, named_nodes, cluster, &mut Vec::new())?;
        let mut reserved_nodes = Vec::new();
        if let Some(policy) = &route.policy {
            policy.apply_reservation(&job, &mut eligible_nodes, &mut PolicyNotes::default())?;
            reserved_nodes = policy.find_reserved_resources(&job).nodes;
        }
        // Other nodes cannot help a job whose `-w` list is all of its nodes.
        let required_count = eligible_nodes.required_nodes.len() as u64;
        let nodes: &[NodeId] = match required_count >= job.min_nodes {
            true => &eligible_nodes.required_nodes,
            false => &eligible_nodes.node_indexes,
        };
        let usage = self.state.current_usage();
        let mut selector = NodeSelector::new(&job, &eligible_nodes, cluster, usage, false);
        let evaluate_node = |&node: &NodeId| {
            let availability = match selector.find_rejection_reason(node) {
                _ if reserved_nodes.binary_search(&node).is_ok() => NodeAvailability::Reserved,
                Some(reason) => NodeAvailability::Rejected(reason),
                None => NodeAvailability::Usable,
            };
            (node, availability)
        };
        Ok(nodes.iter().map(evaluate_node).collect())
    }
}

/// The demand of `request` in its first partition, for a job that is rejected before it is placed.
pub(super) fn compute_first_demand(request: &Request, cluster: &Cluster) -> Option<JobDemand> {
    let partition = *limits::resolve_partitions(request, cluster).ok()?.first()?;
    let features = cluster.release.features();
    let job = Job::new(request, 0, partition, &cluster.slurm_conf, features).ok()?;
    Some(JobDemand::new(&job, request.time_limit_minutes))
}

//! The change to one set of equivalent nodes, and what it means for their service.

use gresmap_slurm::config::NodeState;
use gresmap_slurm::hostlist;
use gresmap_slurm::state::NodeFailReason;
use serde::Serialize;

use super::attributes::AttributeChange;
use super::keys::KeyChange;

/// The change to a set of nodes that are equivalent both before and after it.
#[derive(Clone, Debug, Default)]
pub struct NodeSetChange<'a> {
    pub node_names: Vec<&'a str>,
    /// The state of the nodes before the change. `None` if they are added.
    pub state_before: Option<NodeState>,
    /// The state in which the nodes register after the change. `None` if they are removed.
    pub state_after: Option<NodeState>,
    /// scontrol shows the nodes as drained or down, for a cause that is not in the files.
    pub is_held: bool,
    /// The nodes are in a partition that is up.
    pub has_partition_before: bool,
    pub has_partition_after: bool,
    pub attribute_changes: Vec<AttributeChange>,
    /// The changes of the node line that no attribute shows.
    pub key_changes: Vec<KeyChange>,
    /// The change of their lines in gres.conf, if no attribute shows it.
    pub gres_lines_change: Option<GresLinesChange>,
    /// Their registration depends on a gres.conf that was not given, and may fail.
    pub is_unchecked: bool,
    /// Slurm's `Reason=` after the change.
    pub reason: Option<&'a str>,
    /// Why slurmctld would end a job that holds all the GRES of one of these nodes.
    pub job_failure: Option<NodeFailReason>,
    pub(super) edits: NodeEdits,
}

/// Lines of gres.conf, without their `NodeName=`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GresLinesChange {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// The kinds of edit to a node that its rollout depends on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NodeEdits {
    /// Any pair of its line in slurm.conf.
    pub node_line: bool,
    /// Any of its lines in gres.conf.
    pub gres_lines: bool,
    /// The configured CPUs, or the configured GRES.
    pub resources: bool,
    /// The types, cores or links of the same number of GPUs.
    pub gpu_topology: bool,
    pub gres_flags: bool,
    pub autodetect_mode: bool,
    pub port: bool,
    pub enters_future: bool,
    pub leaves_future: bool,
    /// Its line has more memory, CPUs or GRES, and its hardware was not given.
    pub exceeds_known_hardware: bool,
}

/// What a change does to the service of nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum NodeEffect {
    /// They stay in service.
    Modified,
    /// They go down, drain, become invalid, lose their slurmd or are left in no partition.
    LeavesService,
    /// They are no longer defined, or have other names.
    Removed,
    /// They are new, and in service.
    Added,
    /// They are new, and slurm.conf keeps them out of service.
    AddedOutOfService,
    /// They are new, and their registration is rejected or their slurmd exits.
    AddedFailing,
    ReturnsToService,
    StaysOutOfService,
    /// They are already out of service, and now their slurmd exits too.
    SlurmdExits,
    /// Whether they are in service afterwards depends on a gres.conf that was not given.
    Unchecked,
}

impl NodeEffect {
    pub fn is_safe(self) -> bool {
        match self {
            Self::Modified
            | Self::Added
            | Self::AddedOutOfService
            | Self::ReturnsToService
            | Self::StaysOutOfService => true,
            Self::LeavesService
            | Self::Removed
            | Self::AddedFailing
            | Self::SlurmdExits
            | Self::Unchecked => false,
        }
    }
}

impl NodeSetChange<'_> {
    pub fn effect(&self) -> NodeEffect {
        let Some(state_after) = self.state_after else {
            return NodeEffect::Removed;
        };
        let has_exited = state_after == NodeState::SlurmdFailed;
        let is_up = state_after == NodeState::Up;
        let loses_partition = self.has_partition_before && !self.has_partition_after;
        let gains_partition = !self.has_partition_before && self.has_partition_after;
        match self.state_before {
            None if has_exited || self.reason.is_some() => NodeEffect::AddedFailing,
            None if is_up && self.has_partition_after => NodeEffect::Added,
            None => NodeEffect::AddedOutOfService,
            Some(NodeState::Up) if !is_up || loses_partition => NodeEffect::LeavesService,
            Some(NodeState::Up) if self.is_unchecked => NodeEffect::Unchecked,
            Some(NodeState::Up) if gains_partition => NodeEffect::ReturnsToService,
            Some(NodeState::Up) => NodeEffect::Modified,
            Some(state) if has_exited && state != state_after => NodeEffect::SlurmdExits,
            Some(_) if !is_up || loses_partition || self.is_held => NodeEffect::StaysOutOfService,
            Some(_) if self.is_unchecked => NodeEffect::Unchecked,
            Some(_) => NodeEffect::ReturnsToService,
        }
    }

    /// Whether the change removes the cause of an outage, after which the nodes must be resumed.
    pub fn needs_resume(&self) -> bool {
        self.state_before
            .is_some_and(|state| state != NodeState::Up)
            && self.state_after == Some(NodeState::Up)
            && !self.is_held
            && !self.edits.leaves_future
    }

    /// The state that slurmctld shows after the change, until the nodes are resumed. Neither a
    /// valid registration nor the removal of `State=` clears a drained or down state.
    pub fn effective_state_after(&self) -> Option<NodeState> {
        if self.state_after != Some(NodeState::Up) || self.edits.leaves_future {
            return self.state_after;
        }
        match self.state_before {
            Some(NodeState::InvalidRegistration | NodeState::Drained) => Some(NodeState::Drained),
            Some(NodeState::Down) => Some(NodeState::Down),
            Some(NodeState::Up | NodeState::SlurmdFailed) | None => self.state_after,
        }
    }
}

/// The nodes of the `changes` that satisfy `predicate`.
pub(super) fn list_nodes_where<'a>(
    changes: &[NodeSetChange<'a>],
    predicate: impl Fn(&NodeSetChange<'a>) -> bool,
) -> Vec<&'a str> {
    changes
        .iter()
        .filter(|change| predicate(change))
        .flat_map(|change| change.node_names.iter().copied())
        .collect()
}

/// Formats the distinct `node_names` as a sorted host list. Returns `None` if there are none.
pub(super) fn format_hostlist(mut node_names: Vec<&str>) -> Option<String> {
    if node_names.is_empty() {
        return None;
    }
    node_names.sort_by(|first, second| hostlist::compare_natural(first, second));
    node_names.dedup();
    Some(hostlist::compress(node_names))
}

//! The state of a node after slurmctld and its slurmd have started.

use crate::syntax::KeyValue;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum NodeState {
    Up,
    /// slurmctld rejects the node's registration, and drains it.
    InvalidRegistration,
    /// slurm.conf drains the node, or a release without an invalid state rejects its registration.
    Drained,
    /// slurm.conf marks the node as down.
    Down,
    /// slurmd exits.
    SlurmdFailed,
}

impl NodeState {
    /// The state that `State=` gives a node whose registration is valid.
    pub(crate) fn from_state_setting(state: &KeyValue) -> Self {
        if state.contains_any_item(&["drain", "drained", "draining", "fail", "failing"]) {
            Self::Drained
        } else if state.contains_any_item(&["down", "future"]) {
            Self::Down
        } else {
            Self::Up
        }
    }

    /// The state as `scontrol show node` prints it, without `IDLE`, `MIXED` or `ALLOCATED`. A node
    /// that has only one of those is `up`.
    pub fn slurm_name(self) -> &'static str {
        match self {
            Self::Up => "up",
            Self::InvalidRegistration => "DRAIN+INVALID_REG",
            Self::Drained => "DRAIN",
            Self::Down => "DOWN",
            Self::SlurmdFailed => "DOWN+NOT_RESPONDING",
        }
    }

    /// The name in JSON output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Up => "up",
            Self::InvalidRegistration => "invalid",
            Self::Drained => "drain",
            Self::Down => "down",
            Self::SlurmdFailed => "dead",
        }
    }
}

//! The status of each node: its predicted registration, unless the live cluster contradicts it.

use gresmap_hardware::FailureCause;
use gresmap_input::file_faults::{FileFault, FileFaultCause};
use gresmap_slurm::config::NodeState;
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::scontrol::NodeSnapshot;
use gresmap_slurm::{NodeClass, NodeId};

use super::analysis::Analysis;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NodeStatus {
    /// `None` if the node's GPU driver has failed, or the content of its gres.conf is unknown.
    pub state: Option<NodeState>,
    /// `Reason=` as `scontrol show node` prints it.
    pub reason: Option<String>,
    /// Slurm's name for the state, if it is more specific than that of `state`.
    specific_state: Option<&'static str>,
}

/// Whether slurmctld starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControllerStatus {
    Up,
    Fatal,
    /// A file that it reads could not be checked.
    Unknown,
}

impl NodeStatus {
    /// The state in Slurm's words, such as `DRAIN+INVALID_REG`, or else `up` or `unknown`.
    pub fn format_state(&self) -> &'static str {
        let general_state = self.state.map_or("unknown", NodeState::slurm_name);
        self.specific_state.unwrap_or(general_state)
    }

    /// The name of the state in JSON output.
    pub fn state_name(&self) -> &'static str {
        self.state.map_or("unknown", NodeState::name)
    }
}

/// Finds the flag in `state_text` that puts a node in `state`, unless that is `state`'s own name.
fn find_specific_state(state: NodeState, state_text: &str) -> Option<&'static str> {
    match state {
        _ if state_text.contains(state.slurm_name()) => None,
        NodeState::Drained if state_text.contains("FAIL") => Some("FAIL"),
        NodeState::Down if state_text.contains("FUTURE") => Some("FUTURE"),
        NodeState::Down => Some("NOT_RESPONDING"),
        _ => None,
    }
}

impl Analysis {
    pub fn predict_controller_status(&self) -> ControllerStatus {
        let mut faults = self
            .list_blocking_faults()
            .filter(|fault| fault.kind != ConfigKind::Gres);
        if self.cluster.slurm_conf.has_fatal_error || faults.clone().any(FileFault::is_fatal) {
            ControllerStatus::Fatal
        } else if faults.next().is_some() {
            ControllerStatus::Unknown
        } else {
            ControllerStatus::Up
        }
    }

    /// The faults that the cluster's model does not reflect.
    fn list_blocking_faults(&self) -> impl Iterator<Item = &FileFault> + Clone {
        self.file_faults
            .iter()
            .filter(|fault| fault.cause != FileFaultCause::Missing)
    }

    /// For each node, the fault of its gres.conf.
    fn assign_gres_conf_faults(&self) -> Vec<Option<&FileFault>> {
        let slurm_conf = &self.cluster.slurm_conf;
        let mut faults = vec![None; slurm_conf.node_count()];
        let mut common_fault = None;
        for fault in self
            .list_blocking_faults()
            .filter(|fault| fault.kind == ConfigKind::Gres)
        {
            let nodes = slurm_conf.resolve_hostlist(fault.label.as_deref().unwrap_or_default());
            if nodes.len() == 0 {
                common_fault = Some(fault);
            }
            for node in nodes {
                faults[node] = Some(fault);
            }
        }
        faults
            .into_iter()
            .map(|fault| fault.or(common_fault))
            .collect()
    }

    /// The status of every node, in node order.
    pub fn list_node_statuses(&self) -> Vec<NodeStatus> {
        let cluster = &self.cluster;
        let mut snapshots: Vec<Option<&NodeSnapshot>> = vec![None; cluster.slurm_conf.node_count()];
        for snapshot in &self.snapshot.nodes {
            if let Some(node) = cluster.slurm_conf.node_index(&snapshot.name) {
                snapshots[node] = Some(snapshot);
            }
        }
        let has_failed_driver: Vec<bool> = cluster
            .classes
            .iter()
            .map(|class| self.has_failed_driver(class))
            .collect();
        let gres_conf_faults = self.assign_gres_conf_faults();
        let build_status = |node: NodeId| {
            if let Some(fault) = gres_conf_faults[node]
                && snapshots[node].is_none()
                && (fault.is_fatal() || !cluster.node(node).definition.gres.is_empty())
            {
                return NodeStatus {
                    state: fault.is_fatal().then_some(NodeState::SlurmdFailed),
                    reason: None,
                    specific_state: None,
                };
            }
            let predicted_state = cluster.node(node).class.registration.state;
            if predicted_state != NodeState::Up {
                return NodeStatus {
                    state: Some(predicted_state),
                    specific_state: (cluster.node(node).definition.entry.get("State")).and_then(
                        |pair| find_specific_state(predicted_state, &pair.value.to_uppercase()),
                    ),
                    reason: cluster.format_node_reason(node),
                };
            }
            if let Some(snapshot) = snapshots[node]
                && let Some(state) = snapshot.find_outage_state()
            {
                return NodeStatus {
                    state: Some(state),
                    reason: snapshot.reason.clone(),
                    specific_state: find_specific_state(state, &snapshot.state),
                };
            }
            let is_unknown =
                snapshots[node].is_none() && has_failed_driver[cluster.class_indexes()[node]];
            NodeStatus {
                state: (!is_unknown).then_some(NodeState::Up),
                specific_state: None,
                reason: cluster.format_node_reason(node),
            }
        };
        cluster.slurm_conf.node_ids().map(build_status).collect()
    }

    /// Whether `class` has GPUs, and the vendor's tool shows that slurmd may not find them.
    fn has_failed_driver(&self, class: &NodeClass) -> bool {
        let failure = class
            .machine_index
            .and_then(|index| self.profiles[index].machine.find_tool_failure());
        let definition = &self.cluster.slurm_conf.node_definitions[class.definition_index];
        definition.gres_count("gpu") > 0
            && failure.is_some_and(|failure| {
                !matches!(
                    failure.cause,
                    FailureCause::CommandNotFound
                        | FailureCause::PermissionDenied
                        | FailureCause::Crashed
                )
            })
    }
}

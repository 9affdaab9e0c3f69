//! The job to bind, and why it may have no binding.

use gresmap_slurm::NodeId;
use gresmap_slurm::request::RequestOption;
use gresmap_slurm::scheduler::JobOutcome;

use super::command::Launch;

/// The job to bind. Each count is at least 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BindingGoal {
    pub node_count: u64,
    pub tasks_per_gpu: u64,
    /// `None` for all of a node's GPUs, or all of `gres_type`.
    pub gpus_per_node: Option<u64>,
    pub gres_type: Option<String>,
    /// `None` for an equal part of the cores near the GPUs.
    pub cpus_per_task: Option<u64>,
    /// `None` for the partition's default.
    pub memory_mb: Option<u64>,
    /// Only nodes with the layout of this one are used.
    pub model_node: Option<NodeId>,
    /// Such as `--account`, `--qos` and `--time`.
    pub policy_options: Vec<RequestOption>,
    pub launch: Launch,
}

/// Why there is no binding.
#[derive(Clone, Debug, PartialEq)]
pub enum BindingError {
    /// No node of the partition is up, and has device files for the GPUs of the goal.
    NoMatchingNode,
    /// No layout has `node_count` nodes that are up. These are the nodes of each.
    TooFewEqualNodes(Vec<Vec<NodeId>>),
    /// The tasks of a node need more cores than jobs can use on it.
    TooFewCores {
        node: NodeId,
        required_count: u64,
        usable_count: u64,
    },
    /// Even without binding options, the job is not certain to start on the idle cluster.
    JobBlocked {
        options: Vec<RequestOption>,
        outcome: Box<JobOutcome>,
    },
}

impl Default for BindingGoal {
    fn default() -> Self {
        Self {
            node_count: 1,
            tasks_per_gpu: 1,
            gpus_per_node: None,
            gres_type: None,
            cpus_per_task: None,
            memory_mb: None,
            model_node: None,
            policy_options: Vec::new(),
            launch: Launch::Srun,
        }
    }
}

//! The result of one line of a timeline.

use gresmap_slurm::scheduler::JobOutcome;
use gresmap_slurm::state::ExceededDrainLimit;

use super::command::CommandError;

/// The result of running one job request or timeline command.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A job request was submitted.
    Submitted(Box<JobOutcome>),
    /// A timeline command ran.
    Applied(CommandEffect),
    /// A timeline command could not run, and changed nothing.
    InvalidCommand(CommandError),
}

/// The effect of a timeline command on the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommandEffect {
    /// `scancel` released the job's resources, if it held any.
    JobCancelled { job_id: u64 },
    /// `busy` allocated resources.
    ResourcesAllocated { gpu_count: usize, core_count: usize },
    /// `lose` removed a GPU, which Slurm continues to allocate.
    GpuLost {
        /// A running job that holds the GPU.
        holding_job_id: Option<u64>,
    },
    /// slurmd restarted on a node with no lost GPU, and registered as before.
    SlurmdRegistered,
    /// slurmd restarted and detected too few GPUs, so the node drains.
    NodeDrained {
        detected_gpu_count: usize,
        configured_gpu_count: usize,
    },
    /// slurmd restarted, and exited because a device file of gres.conf is missing.
    SlurmdExited,
    /// slurmctld restarted, which changes nothing.
    ControllerRestarted,
    /// Devices, CPUs or memory were drained or resumed.
    TresUpdated {
        /// The updated nodes that have anything drained.
        degraded_node_count: usize,
        /// The first limit for which one of the nodes drains as a whole.
        exceeded_limit: Option<ExceededDrainLimit>,
    },
}

//! The result of a step: its tasks, and the CPUs and GPUs that each is bound to.

use std::sync::Arc;

use gresmap_base::IdSet;

use crate::cluster::Cluster;
use crate::request::SubmitError;
use crate::{GpuIndex, NodeId};

/// One `srun` of a job.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The `srun` line of a script, or `None` for an `srun` that is the whole request.
    pub command: Option<String>,
    /// The 1-based line of `command`, if the request is a script file.
    pub line: Option<usize>,
    pub start: StepStart,
    /// The tasks in rank order, or the error with which Slurm rejects the step. There are tasks only
    /// if `start` is [`StepStart::Immediate`].
    pub tasks: Result<Vec<Task>, SubmitError>,
    /// Something that is not modelled could change `start` and `tasks`, which must not be shown.
    pub has_unknown_tasks: bool,
}

/// When a step starts, relative to the earlier steps of its job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepStart {
    Immediate {
        /// The background steps that it runs together with.
        running_count: usize,
    },
    /// It starts at once, and has the same tasks as an earlier step.
    Repeats { step_index: usize },
    /// Its tasks depend on which step ends first, and so are not known.
    Waits(StepBlocker),
}

/// What a step waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepBlocker {
    Cpus,
    Memory,
    Gres,
    /// The preceding command of its background subshell.
    PreviousCommand,
}

impl Default for StepStart {
    fn default() -> Self {
        Self::Immediate { running_count: 0 }
    }
}

/// One process of a step.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub node_index: NodeId,
    /// In Slurm's numbering: core × threads per core + thread. `None` if the task is not bound.
    pub cpu_ids: Option<IdSet<u32>>,
    /// `cpu_ids` is `None` because it depends on OS CPU ids or NUMA nodes that the input lacks.
    pub has_unknown_cpus: bool,
    /// The task's GPUs without `ConstrainDevices`.
    pub unconstrained_devices: VisibleDevices,
    /// The task's GPUs with `ConstrainDevices=yes`.
    pub constrained_devices: VisibleDevices,
    /// The GPUs of the script that started the task.
    pub script_gpus: Option<Arc<ScriptGpus>>,
}

/// The GPUs that the environment of a script lists. Its tasks inherit each variable that their own
/// node does not set.
#[derive(Clone, Debug, PartialEq)]
pub struct ScriptGpus {
    pub node_index: NodeId,
    pub unconstrained_devices: VisibleDevices,
    pub constrained_devices: VisibleDevices,
}

/// The GPUs of a task, and how its environment numbers them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VisibleDevices {
    pub gpus: IdSet<GpuIndex>,
    /// The GPUs that the task can open, or `None` if it can open all of the node's.
    pub accessible_gpus: Option<IdSet<GpuIndex>>,
    /// The numbers in `CUDA_VISIBLE_DEVICES` and its equivalents, which are unset if there are none.
    pub cuda_indexes: Vec<u32>,
    /// A runtime that follows those numbers uses other GPUs than Slurm gave the task, or fewer.
    pub has_wrong_list: bool,
    /// For each of those numbers, the GPU whose UUID may replace it.
    pub(super) listed_gpus: Vec<GpuIndex>,
    /// The index among the node's GRES of `gpu`, or of the GRES that shares the GPUs.
    pub(super) gres_index: Option<usize>,
}

impl Step {
    pub(crate) fn has_unknown_cpus(&self) -> bool {
        let tasks = self.tasks.as_deref().unwrap_or_default();
        tasks.iter().any(|task| task.has_unknown_cpus)
    }
}

impl Task {
    /// Returns the task's GPUs under the `ConstrainDevices` setting of `cluster`.
    pub fn visible_devices(&self, cluster: &Cluster) -> &VisibleDevices {
        if cluster.slurm_conf.policy.constrains_devices == Some(true) {
            &self.constrained_devices
        } else {
            &self.unconstrained_devices
        }
    }
}

/// Returns the tasks of the step at `index` of `steps`, or `None` if it fails, waits or is unknown.
pub fn find_step_tasks(steps: &[Step], index: usize) -> Option<&[Task]> {
    let step = steps.get(index).filter(|step| !step.has_unknown_tasks)?;
    match step.start {
        StepStart::Immediate { .. } => step.tasks.as_deref().ok(),
        StepStart::Repeats { step_index } => find_step_tasks(steps, step_index),
        StepStart::Waits(_) => None,
    }
}

//! Reads the command of a step with the variables that its tasks have.

use itertools::Itertools;

use crate::Cluster;
use crate::request::{CommandContext, Workload};
use crate::step::Task;

/// Returns the workload of a step that runs `words` as `tasks`, which are empty if they are unknown.
pub(super) fn read_step_workload(
    words: &[String],
    context: &CommandContext,
    tasks: &[Task],
    cluster: &Cluster,
) -> Workload {
    let known_count = |count: usize| (count > 0).then_some(count);
    let node_changes = tasks.iter().map(|task| task.node_index).dedup();
    let node_count = known_count(node_changes.unique().count());
    let task_count = known_count(tasks.len());
    // Releases differ in whether a task that is bound to some of the step's GPUs counts the others.
    let gpu_count = tasks
        .iter()
        .map(|task| task.visible_devices(cluster).gpus.len())
        .all_equal_value()
        .ok()
        .filter(|_| task_count == node_count)
        .and_then(known_count);
    let variables = [
        ("SLURM_NNODES", node_count),
        ("SLURM_STEP_NUM_NODES", node_count),
        ("SLURM_NTASKS", task_count),
        ("SLURM_NPROCS", task_count),
        ("SLURM_STEP_NUM_TASKS", task_count),
        ("SLURM_GPUS_ON_NODE", gpu_count),
    ];
    Workload::from_step(words, context, &variables)
}

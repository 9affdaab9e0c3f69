//! Checks the lists of GPUs that a script sets itself.

use super::placement::{JobPlacement, NodeCopies};
use super::warning::{DeviceProblem, ScriptProblem, ScriptWarning};

pub(super) fn check_device_settings(job: &JobPlacement) -> Option<ScriptWarning> {
    let workloads = job.workloads.iter();
    let certain_workloads = workloads.filter(|placed| !placed.workload.is_conditional);
    let mut nodes = certain_workloads.flat_map(|placed| &placed.nodes);
    nodes.find_map(|node| {
        let setting = node.setting?;
        let numbers = setting.list_gpu_numbers()?;
        Some(ScriptWarning {
            problem: ScriptProblem::Devices {
                problem: find_problem(&numbers, node, job)?,
                variable: setting.variable,
                numbers,
                node: node.node(),
            },
            line: setting.line,
        })
    })
}

fn find_problem(numbers: &[u32], node: &NodeCopies, job: &JobPlacement) -> Option<DeviceProblem> {
    let cluster = job.cluster;
    let node_gpu_count = cluster.node(node.node()).class.registration.gpus().len();
    let copy = &node.copies[0];
    if node_gpu_count == 0 {
        return None;
    }
    if let Some(task) = copy.task
        && node.is_setting_replaced(copy)
    {
        // A value that Slurm gives too does no harm.
        let slurm_numbers = &task.visible_devices(cluster).cuda_indexes;
        return (slurm_numbers != numbers).then(|| DeviceProblem::Replaced {
            slurm_numbers: slurm_numbers.clone(),
        });
    }
    let gpu_count = node.list_numbered_gpus(copy, cluster).len() as u64;
    if numbers.iter().any(|&number| u64::from(number) >= gpu_count) {
        return Some(DeviceProblem::Nonexistent { gpu_count });
    }
    let constrains_devices = cluster.slurm_conf.policy.constrains_devices;
    let job_gpus = node.allocation.gpu_indexes(cluster);
    let is_unconfined = constrains_devices != Some(true)
        && node.setting?.variable.to_gpu_variable().is_some()
        && job_gpus.len() < node_gpu_count;
    is_unconfined.then_some(DeviceProblem::Unconfined {
        job_gpus,
        is_constraint_known: constrains_devices.is_some(),
    })
}

//! Tests of the cores, shares, nodes and errors of steps that have only a part of their job.

use gresmap_slurm::request::SubmitError;
use gresmap_slurm::scheduler::JobStatus;
use gresmap_slurm::step::{StepStart, Task};
use gresmap_slurm::{Cluster, Release, Scheduler};
use itertools::Itertools;

const SLURM_CONF: &str = "SelectType=select/cons_tres\nDefMemPerCPU=100\nGresTypes=gpu,shard\n\
    TaskPlugin=task/affinity\n\
    NodeName=n[1-2] Sockets=2 CoresPerSocket=4 RealMemory=8000 Gres=gpu:2,shard:8\n";
const GRES_CONF: &str = "Name=gpu File=/dev/nvidia0 Cores=0-3\n\
    Name=gpu File=/dev/nvidia1 Cores=4-7\nName=shard Count=8\n";

/// Formats the last step of `request` as `format_task` of each task, or as why it has none.
/// `parameters` are appended to `SelectTypeParameters`.
fn format_last_step(parameters: &str, request: &str, format_task: fn(&Task) -> String) -> String {
    let slurm_conf = format!("{SLURM_CONF}SelectTypeParameters=CR_Core_Memory{parameters}\n");
    let cluster = Cluster::of_texts(&slurm_conf, GRES_CONF, None, Release::V24_11);
    let outcome = Scheduler::idle(&cluster).predict(request);
    let step = outcome.steps.last().unwrap();
    match (step.start, &step.tasks) {
        (_, Err(error)) => error.to_string(),
        (StepStart::Waits(blocker), _) => format!("{blocker:?}"),
        (_, Ok(tasks)) => tasks.iter().map(format_task).join(" "),
    }
}

fn build_script(directives: &str, body: &str) -> String {
    format!("#!/bin/bash\n#SBATCH {directives}\n{body}")
}

fn format_cpus(task: &Task) -> String {
    task.cpu_ids.as_ref().unwrap().to_string()
}

fn format_node(task: &Task) -> String {
    task.node_index.index().to_string()
}

#[test]
fn last_free_cores_must_be_near_the_gpu_under_enforced_binding() {
    // The first step holds socket 0, and the second would get its GPU.
    let body = "srun -n1 -c4 --gres=none -m block:block a &\nsrun -n1 -c4 --gres=gpu:1 a &";
    for (flags, expected) in [("", "4-7"), ("--gres-flags=enforce-binding", "Cpus")] {
        let script = build_script(&format!("-N2 -n16 --gres=gpu:2 {flags}"), body);
        let script = script.replace("srun", "srun -w n1");
        assert_eq!(format_last_step("", &script, format_cpus), expected);
    }
}

#[test]
fn overcommitted_step_follows_its_gpu_even_if_it_needs_every_cpu() {
    let request = "srun -N1 -n1 -c8 --gres=gpu:1 --overcommit";
    assert_eq!(format_last_step("", request, format_cpus), "0-3");
}

#[test]
fn tasks_divide_the_shards_of_their_step_and_not_of_their_job() {
    let request = "srun -N1 -n2 --tres-per-task=gres/shard:3 --exclusive";
    let format_gpus = |task: &Task| task.unconstrained_devices.gpus.to_string();
    let actual = format_last_step(",MULTIPLE_SHARING_GRES_PJ", request, format_gpus);
    assert_eq!(actual, "0 0-1");
}

#[test]
fn packed_step_does_not_count_the_gpus_that_it_inherits_from_the_controller() {
    let script = build_script("-N2 -n4 --gres=gpu:2 --cpus-per-gpu=4", "srun a");
    let actual = format_last_step(",CR_Pack_Nodes", &script, format_node);
    assert_eq!(actual, "0 0 0 1");
}

#[test]
fn one_node_step_is_invalid_if_no_node_has_its_gpu_total() {
    let script = build_script("-N2 -n2 --gpus=4", "srun -N1 -n1 a");
    let actual = format_last_step("", &script, format_node);
    assert!(actual.contains("Invalid generic resource"), "{actual}");
}

#[test]
fn step_fails_if_running_steps_leave_part_of_a_task_and_no_memory() {
    for (cpu_count, expected) in [
        (3, "Memory required by task is not available"),
        (4, "Memory"),
    ] {
        let body = "srun -n1 -c2 a &\n".repeat(2);
        let script = build_script(&format!("-N1 -n{cpu_count} --mem=1G"), &body);
        assert_eq!(format_last_step("", &script, format_node), expected);
    }
}

#[test]
fn one_node_step_waits_for_memory_before_its_gpu_total_is_checked() {
    let slurm_conf = format!(
        "{SLURM_CONF}SelectTypeParameters=CR_Core_Memory\n\
         PartitionName=p Nodes=ALL Default=YES SelectTypeParameters=CR_Core\n"
    );
    let cluster = Cluster::of_texts(&slurm_conf, GRES_CONF, None, Release::V26_11);
    let script = build_script("-N2 -n2 --gpus=4", "srun -N1 -n1 a");
    let outcome = Scheduler::idle(&cluster).predict(&script);
    let error = outcome.steps[0].tasks.as_ref().err();
    assert_eq!(error, Some(&SubmitError::NodesBusy));
}

#[test]
fn overlapping_step_counts_the_cores_near_its_gpu_twice() {
    for (option, expected) in [("", "0-5"), ("--overlap", "0-3")] {
        let body = format!("srun -n1 -c6 --gres=gpu:1 -m block:block {option} a");
        let script = build_script("-N1 -n8 --gres=gpu:2", &body);
        assert_eq!(format_last_step("", &script, format_cpus), expected);
    }
}

#[test]
fn thread_limit_that_removes_no_cpu_leaves_a_step_all_cores() {
    let gres_conf = "Name=gpu File=/dev/nvidia0 Cores=4-7\nName=gpu File=/dev/nvidia1 Cores=0-3\n\
                     Name=shard Count=8\n";
    let slurm_conf = format!("{SLURM_CONF}SelectTypeParameters=CR_Core_Memory\n");
    let cluster = Cluster::of_texts(&slurm_conf, gres_conf, None, Release::V24_11);
    let request = "srun --gres=gpu:1 --exclusive --threads-per-core=1";
    let outcome = Scheduler::idle(&cluster).predict(request);
    let tasks = outcome.steps[0].tasks.as_ref().unwrap();
    assert_eq!(format_cpus(&tasks[0]), "0");
}

#[test]
fn step_with_gpus_needs_the_cpus_of_a_task_on_each_node() {
    let slurm_conf = "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\nGresTypes=gpu\n\
        NodeName=n1 Sockets=1 CoresPerSocket=32 Gres=gpu:1\n\
        NodeName=n2 Sockets=1 CoresPerSocket=8 ThreadsPerCore=2 CPUs=8 Gres=gpu:1\n";
    let gres_conf = "Name=gpu File=/dev/nvidia0";
    let cluster = Cluster::of_texts(slurm_conf, gres_conf, None, Release::V26_05);
    for (cpu_count, is_failure_expected) in [(4, false), (6, true)] {
        let request = format!(
            "srun -N2 --ntasks-per-node=1 -c{cpu_count} --gres=gpu:1 --exclusive --threads-per-core=1"
        );
        let status = Scheduler::idle(&cluster).predict(&request).status;
        let has_failed = matches!(status, JobStatus::StepFailed(..));
        assert_eq!(has_failed, is_failure_expected, "{status:?}");
    }
}

#[test]
fn packed_step_waits_for_more_cpus_than_its_job_has() {
    let script = build_script("-N1 -n1", "srun -n1 -c4 --mem=0 a");
    for (parameters, expected) in [
        ("", SubmitError::TooManyCpus),
        (",CR_Pack_Nodes", SubmitError::NodesBusy),
    ] {
        assert_eq!(
            format_last_step(parameters, &script, format_cpus),
            expected.to_string()
        );
    }
}

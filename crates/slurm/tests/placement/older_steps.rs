//! The tasks of a step on older releases.

use gresmap_slurm::Scheduler;
use gresmap_slurm::step::Task;
use itertools::Itertools;

use crate::build_cluster;
use crate::fixtures::{Fixture, TWO_SOCKETS};

/// The GPUs with the lower indexes have the higher minor numbers, and are on socket 1.
const SWAPPED_GPUS: Fixture = Fixture {
    slurm_conf: &[
        "TaskPlugin=task/affinity",
        "NodeName=n1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 Gres=gpu:t4:4",
    ],
    gres_conf: &[
        "Name=gpu Type=t4 File=/dev/nvidia[2-3] Cores=4-7",
        "Name=gpu Type=t4 File=/dev/nvidia[0-1] Cores=0-3",
    ],
    topology_conf: &[],
};

/// Returns `format_task` of each task of the last step of `request`, joined by spaces.
fn format_tasks(release: &str, request: &str, format_task: fn(&Task) -> String) -> String {
    let cluster = build_cluster(release.parse().unwrap(), &SWAPPED_GPUS);
    let outcome = Scheduler::idle(&cluster).predict(request);
    let tasks = outcome.steps.last().unwrap().tasks.as_ref().unwrap();
    tasks.iter().map(format_task).join(" ")
}

fn format_gpus(task: &Task) -> String {
    task.unconstrained_devices.cuda_indexes.iter().join(",")
}

fn format_cpus(task: &Task) -> String {
    task.cpu_ids.as_ref().unwrap().to_string()
}

#[test]
fn gpus_per_task_binds_no_task_and_lists_minors_on_20_11() {
    let request = "srun -n2 --gpus-per-task=1";
    assert_eq!(format_tasks("20.11", request, format_gpus), "0,1 0,1");
    assert_eq!(format_tasks("21.08", request, format_gpus), "2 3");
}

#[test]
fn typed_gpus_per_task_binds_since_23_11() {
    let request = "srun -n2 --gpus-per-task=t4:1";
    assert_eq!(format_tasks("21.08", request, format_gpus), "2,3 2,3");
    assert_eq!(format_tasks("22.05", request, format_gpus), " ");
    assert_eq!(format_tasks("23.11", request, format_gpus), "2 3");
}

#[test]
fn single_takes_the_nearest_unused_gpu_since_23_02() {
    let request = "srun -n4 -c2 --gres=gpu:4 --gpu-bind=single:1";
    assert_eq!(format_tasks("22.05", request, format_gpus), "2 1 2 1");
    assert_eq!(format_tasks("23.02", request, format_gpus), "2 0 3 1");
    let request = "srun -n4 -c2 --gres=gpu:4 --gpu-bind=per_task:1";
    assert_eq!(format_tasks("23.02", request, format_gpus), "0 1 2 3");
}

#[test]
fn srun_inherits_cpus_per_task_except_on_22_05_and_23_02() {
    let script = "#!/bin/bash\n#SBATCH -n1 -c4\nsrun --exact hostname\n";
    for (release, expected) in [
        ("21.08", "0-3"),
        ("22.05", "0"),
        ("23.02", "0"),
        ("23.11", "0-3"),
    ] {
        assert_eq!(
            format_tasks(release, script, format_cpus),
            expected,
            "{release}"
        );
    }
}

#[test]
fn cpus_per_task_implies_exact_since_22_05() {
    let script = "#!/bin/bash\n#SBATCH -n1 -c3\nsrun -c2 hostname\n";
    assert_eq!(format_tasks("21.08", script, format_cpus), "0-2");
    assert_eq!(format_tasks("22.05", script, format_cpus), "0-1");
}

#[test]
fn whole_step_with_idle_threads_keeps_the_cores_far_from_its_gpus_on_24_11() {
    let fixture = Fixture {
        slurm_conf: &[
            "TaskPlugin=task/affinity",
            "NodeName=n1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:4",
            "PartitionName=main Nodes=ALL Default=YES OverSubscribe=EXCLUSIVE",
        ],
        ..TWO_SOCKETS
    };
    let cluster = build_cluster("24.11".parse().unwrap(), &fixture);
    let command = "srun -N1 --ntasks-per-node=2 --gres=gpu:2 --hint=nomultithread";
    let outcome = Scheduler::idle(&cluster).predict(command);
    let tasks = outcome.steps[0].tasks.as_ref().unwrap();
    assert_eq!(tasks.iter().map(format_cpus).join(" "), "0 8");
}

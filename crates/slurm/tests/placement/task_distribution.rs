//! The rules of "Task distribution" in docs/placement.md.

use crate::assert_outcomes;
use crate::fixtures::{
    DEFAULT_CPUS_PER_GPU, FOUR_SOCKETS, GPUS_ON_ONE_SOCKET, MIXED_NODES, ONE_TASK_PER_CORE,
    RESTRICTED_CORES, RESTRICTED_ON_ONE_SOCKET, SEVERAL_GRES, TWO_SOCKETS, TWO_THREADS,
};

#[test]
fn estimate_uses_minimum_cpus_per_node() {
    assert_outcomes(
        "26.05",
        &GPUS_ON_ONE_SOCKET,
        &[("salloc --mincpus=6", &["n1 cores 0-1,4"])],
    );
}

#[test]
fn estimate_uses_minimum_cpus() {
    assert_outcomes(
        "23.11",
        &GPUS_ON_ONE_SOCKET,
        &[("salloc -n5", &["n1 cores 0-1,4"])],
    );
}

#[test]
fn estimate_uses_tasks_per_gpu() {
    assert_outcomes(
        "23.11",
        &FOUR_SOCKETS,
        &[(
            "salloc --gres=gpu:3 --ntasks-per-core=2 --ntasks-per-gpu=1",
            &[
                "n1 cores 3,9-10 gpu:3(IDX:0-2)",
                "n2 cores 3 gpu:3(IDX:0-2)",
            ],
        )],
    );
}

#[test]
fn estimate_uses_cpus_per_gpu() {
    assert_outcomes(
        "23.11",
        &DEFAULT_CPUS_PER_GPU,
        &[("salloc --gres=gpu:2", &["n1 cores 0-2 gpu:2(IDX:0-1)"])],
    );
}

#[test]
fn explicit_task_count_is_used_since_24_05() {
    assert_outcomes(
        "23.11",
        &DEFAULT_CPUS_PER_GPU,
        &[("salloc -n1 --gres=gpu:1", &["n1 cores 0-1 gpu:1(IDX:0)"])],
    );
    assert_outcomes(
        "26.05",
        &TWO_SOCKETS,
        &[("salloc -n1 --mincpus=5", &["n1 cores 0"])],
    );
}

#[test]
fn tasks_per_node_need_several_cpus_per_task_before_24_05() {
    assert_outcomes(
        "23.11",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc --gres=gpu:3 --ntasks-per-node=5",
            &["n1 cores 0-1,4-6 gpu:3(IDX:0-2)"],
        )],
    );
}

#[test]
fn ntasks_overrides_tasks_per_node_in_24_05_and_24_11() {
    assert_outcomes(
        "24.11",
        &ONE_TASK_PER_CORE,
        &[("salloc -n1 --ntasks-per-node=2", &["n1 cores 0"])],
    );
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[("salloc -n2 --ntasks-per-node=3", &["n1 cores 0-2"])],
    );
}

#[test]
fn allowance_limits_tasks() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_ON_ONE_SOCKET,
        &[("salloc -n5", &["n1 cores 0-3", "n2 cores 0"])],
    );
}

#[test]
fn tasks_per_node_limit_tasks() {
    assert_outcomes(
        "22.05",
        &ONE_TASK_PER_CORE,
        &[(
            "salloc -N2 --ntasks-per-node=3",
            &["n1 cores 0-1,4", "n2 cores 0-1,4"],
        )],
    );
}

#[test]
fn exclusive_job_has_no_soft_limit() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[(
            "salloc -n7 --gpus-per-task=1 --ntasks-per-core=2 --exclusive",
            &["pending"],
        )],
    );
}

#[test]
fn per_task_devices_limit_tasks() {
    assert_outcomes(
        "26.05",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc -n6 --gpus-per-task=1",
            &[
                "n1 cores 0-2,4-6 gpu:4(IDX:0-3)",
                "n2 cores 0-2,4-6 gpu:2(IDX:0,2)",
            ],
        )],
    );
}

#[test]
fn planned_tasks_are_a_soft_limit_since_23_11() {
    assert_outcomes(
        "22.05",
        &ONE_TASK_PER_CORE,
        &[(
            "salloc --gpus=3 --cpus-per-gpu=6",
            &[
                "n1 cores 0-2,4-6 gpu:2(IDX:0-1)",
                "n2 cores 0-1,4 gpu:1(IDX:0)",
            ],
        )],
    );
    assert_outcomes(
        "23.11",
        &SEVERAL_GRES,
        &[(
            "salloc -N2 --ntasks-per-gpu=3",
            &[
                "n1 cores 0-1 gpu:a100:1(IDX:0),gpu:t4:0(IDX:)",
                "n2 cores 0-1 gpu:a100:1(IDX:0),gpu:t4:0(IDX:)",
            ],
        )],
    );
}

#[test]
fn plane_size_sets_the_round_size() {
    assert_outcomes(
        "24.11",
        &FOUR_SOCKETS,
        &[(
            "salloc -n6 --ntasks-per-node=4 -m plane=4",
            &["n1 cores 0-3", "n2 cores 0-1"],
        )],
    );
}

#[test]
fn later_rounds_add_a_core_of_tasks() {
    assert_outcomes(
        "23.11",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc --gpus=6",
            &[
                "n1 cores 0-2,4-5 gpu:4(IDX:0-3)",
                "n2 cores 0-1,4-5 gpu:2(IDX:0-1)",
            ],
        )],
    );
}

#[test]
fn second_round_adds_a_task_to_a_partly_used_core() {
    assert_outcomes(
        "23.11",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc --gpus=6",
            &[
                "n1 cores 0-2,4-5 gpu:4(IDX:0-3)",
                "n2 cores 0-1,4-5 gpu:2(IDX:0-1)",
            ],
        )],
    );
}

#[test]
fn every_node_gets_a_first_task() {
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[(
            "salloc -n2 --gpus=8",
            &["n1 cores 4 gpu:4(IDX:0-3)", "n2 cores 4 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn excess_tasks_oversubscribe_before_24_11() {
    assert_outcomes(
        "23.11",
        &SEVERAL_GRES,
        &[(
            "salloc --gres=bandwidth:2,gpu:t4:1 --mincpus=9",
            &["n1 cores 4-7 bandwidth(CNT:2),gpu:t4:1(IDX:2)"],
        )],
    );
    assert_outcomes(
        "25.11",
        &TWO_SOCKETS,
        &[(
            "salloc --gpus=5 --ntasks-per-node=4",
            &[
                "n1 cores 0-1,4-5 gpu:4(IDX:0-3)",
                "n2 cores 0-1,4-5 gpu:1(IDX:0)",
            ],
        )],
    );
}

#[test]
fn excess_tasks_fail_with_per_task_devices() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[(
            "salloc -n7 --gpus-per-task=1 --ntasks-per-node=4",
            &["pending"],
        )],
    );
}

#[test]
fn excess_tasks_exceed_the_soft_limit() {
    assert_outcomes(
        "26.05",
        &ONE_TASK_PER_CORE,
        &[(
            "salloc --gpus=4 --cpus-per-gpu=4",
            &["n1 cores 0-7 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn excess_tasks_fail_beyond_the_hard_limit() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[("salloc --gres=gpu:1 --mincpus=8", &["pending"])],
    );
}

#[test]
fn minimum_cpus_are_allocated_except_in_23_11() {
    assert_outcomes(
        "23.11",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc --gpus=6",
            &[
                "n1 cores 0-2,4-5 gpu:4(IDX:0-3)",
                "n2 cores 0-1,4-5 gpu:2(IDX:0-1)",
            ],
        )],
    );
    assert_outcomes(
        "26.05",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc --gpus=5",
            &[
                "n1 cores 0-2,4-6 gpu:4(IDX:0-3)",
                "n2 cores 0-2,4-6 gpu:1(IDX:0)",
            ],
        )],
    );
}

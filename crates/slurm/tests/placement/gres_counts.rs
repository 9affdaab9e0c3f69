//! The rules of "GRES counts" in docs/placement.md.

use crate::assert_outcomes;
use crate::fixtures::{
    DEFAULT_CPUS_PER_GPU, FOUR_SOCKETS, GPUS_ON_ONE_SOCKET, MIXED_NODES, NO_AFFINITY,
    ONE_TASK_PER_CORE, RESTRICTED_CORES, RESTRICTED_ON_ONE_SOCKET, SEVERAL_GRES, TWO_SOCKETS,
    TWO_THREADS,
};

#[test]
fn default_task_count_from_tasks_per_gpu() {
    assert_outcomes(
        "26.05",
        &TWO_SOCKETS,
        &[(
            "salloc -N1 --ntasks-per-gpu=3",
            &["n1 cores 0-2 gpu:1(IDX:0)"],
        )],
    );
}

#[test]
fn default_task_count_from_tasks_per_node() {
    assert_outcomes(
        "26.05",
        &TWO_SOCKETS,
        &[(
            "salloc -N1 --gpus-per-task=2 --ntasks-per-node=1",
            &["n1 cores 0 gpu:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn cpus_per_task_prevent_a_default_task_count() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[(
            "salloc -N1 -c3 --gres=gpu:4",
            &["n2 cores 0 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn default_task_count_is_the_node_count() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[("salloc -N1 --gpus-per-task=1", &["n1 cores 0 gpu:1(IDX:0)"])],
    );
}

#[test]
fn tasks_per_gpu_replace_ntasks() {
    assert_outcomes(
        "26.05",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc -n3 --gpus=3 --ntasks-per-gpu=2",
            &["n1 cores 0,4-5 gpu:3(IDX:0,2-3)"],
        )],
    );
}

#[test]
fn tasks_per_gpu_set_the_task_count() {
    assert_outcomes(
        "26.05",
        &GPUS_ON_ONE_SOCKET,
        &[(
            "salloc --gpus=4 --ntasks-per-gpu=1",
            &["n1 cores 4-5 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn tasks_per_gpu_add_a_gpu_request() {
    assert_outcomes(
        "26.05",
        &NO_AFFINITY,
        &[(
            "salloc -n6 --ntasks-per-gpu=3",
            &["n1 cores 0,4-5 gpu:2(IDX:0-1)"],
        )],
    );
}

/// Rule J1.
#[test]
fn tasks_per_gpu_need_gpus_or_tasks() {
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[(
            "salloc --ntasks-per-gpu=3",
            &[
                "rejected: --ntasks-per-tres needs either a GRES GPU specification or a node/ntask specification",
            ],
        )],
    );
}

/// Rule J2.
#[test]
fn memory_per_gpu_needs_gpus() {
    assert_outcomes(
        "26.05",
        &FOUR_SOCKETS,
        &[(
            "salloc --mem-per-gpu=1",
            &["rejected: Requested mem_per_tres=gres/gpu:1 but did not request any GPU."],
        )],
    );
}

/// Rule J3.
#[test]
fn cpus_per_gpu_need_gpus() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_ON_ONE_SOCKET,
        &[(
            "salloc --cpus-per-gpu=6",
            &["rejected: Requested cpus_per_tres=gres/gpu:6 but did not request any GPU."],
        )],
    );
}

/// Rule J4.
#[test]
fn gpus_exclude_shared_gres() {
    assert_outcomes(
        "26.05",
        &SEVERAL_GRES,
        &[(
            "salloc --gres=gpu:t4:1,shard:1",
            &["rejected: Invalid generic resource (gres) specification"],
        )],
    );
}

/// Rule R1.
#[test]
fn per_job_is_the_largest_amount() {
    assert_outcomes(
        "26.05",
        &SEVERAL_GRES,
        &[(
            "salloc --gpus=3 --gres=gpu:4",
            &[
                "rejected: Failed to ensure --gpus >= --gres=gpu/--gpus-per-node >= --gpus-per-socket",
            ],
        )],
    );
}

/// Rule R2.
#[test]
fn per_node_covers_per_socket_and_per_task() {
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[(
            "salloc --gres=gpu:1 --gpus-per-task=2",
            &["rejected: Failed to ensure --gpus >= --gpus-per-task"],
        )],
    );
}

/// Rule R3.
#[test]
fn per_socket_needs_sockets_per_node() {
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[(
            "salloc --gpus-per-socket=1",
            &["rejected: --gpus-per-socket option requires --sockets-per-node specification"],
        )],
    );
}

/// Rule R4.
#[test]
fn per_node_divides_per_job() {
    assert_outcomes(
        "26.05",
        &ONE_TASK_PER_CORE,
        &[(
            "salloc --gpus=4 --gres=gpu:3",
            &[
                "rejected: Failed to validate job spec, --gpus is not multiple of --gres=gpu/--gpus-per-node",
            ],
        )],
    );
}

/// Rule R5.
#[test]
fn node_count_error_prints_the_default_maximum() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[(
            "salloc -n17 --gpus=7 --gres=gpu:1 --ntasks-per-node=2",
            &[
                "rejected: Failed to validate job spec. Based on --gpu and --gres=gpu/--gpus-per-node required nodes (7) doesn't fall between min_nodes (9) and max_nodes (18446744073709551615) boundaries.",
            ],
        )],
    );
}

/// Rule R5.
#[test]
fn derived_node_count_is_in_range() {
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[(
            "salloc -N1 --gpus=4 --gres=gpu:2",
            &[
                "rejected: Failed to validate job spec. Based on --gpu and --gres=gpu/--gpus-per-node required nodes (2) doesn't fall between min_nodes (1) and max_nodes (1) boundaries.",
            ],
        )],
    );
}

#[test]
fn per_job_and_per_node_fix_the_node_count() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[(
            "salloc --gpus=4 --gres=gpu:4",
            &["n2 cores 0 gpu:4(IDX:0-3)"],
        )],
    );
}

/// Rule R6.
#[test]
fn per_socket_divides_per_node() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[(
            "salloc --gres=gpu:4 --gpus-per-socket=3 --sockets-per-node=1",
            &[
                "rejected: Failed to validate job spec, --gres=gpu/--gpus-per-node not multiple of --gpus-per-socket.",
            ],
        )],
    );
}

/// Rule R7.
#[test]
fn derived_socket_count_must_match() {
    assert_outcomes(
        "26.05",
        &SEVERAL_GRES,
        &[(
            "salloc --gres=gpu:4 --gpus-per-socket=1 --sockets-per-node=1",
            &[
                "rejected: Failed to validate job spec. Based on --gres=gpu/--gpus-per-node and --gpus-per-socket required number of sockets differ from --sockets-per-node.",
            ],
        )],
    );
}

/// Rule R8.
#[test]
fn tasks_per_gpu_divide_the_task_count() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_ON_ONE_SOCKET,
        &[(
            "salloc -n4 --ntasks-per-gpu=3",
            &[
                "rejected: Failed to validate job spec, -n/--ntasks has to be a multiple of --ntasks-per-gpu.",
            ],
        )],
    );
}

/// Rule R9.
#[test]
fn per_task_divides_per_job() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[(
            "salloc --gpus=3 --gpus-per-task=2",
            &["rejected: Failed to validate job spec, --gpus not multiple of --gpus-per-task"],
        )],
    );
}

/// Rule R10.
#[test]
fn derived_task_count_must_match() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[(
            "salloc -N1 --gpus=8 --gpus-per-task=2",
            &[
                "rejected: Failed to validate job spec. Based on --gpus and --gpus-per-task number of requested tasks differ from -n/--ntasks.",
            ],
        )],
    );
}

/// Rule R11.
#[test]
fn per_task_needs_a_task_count() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_ON_ONE_SOCKET,
        &[(
            "salloc --gpus-per-task=2",
            &[
                "rejected: Failed to validate job spec. --gpus-per-task or --tres-per-task used without either --gpus or -n/--ntasks is not allowed.",
            ],
        )],
    );
}

/// Rule R12.
#[test]
fn per_task_divides_per_node() {
    assert_outcomes(
        "26.05",
        &TWO_SOCKETS,
        &[(
            "salloc --gpus=6 --gres=gpu:3 --gpus-per-task=2",
            &[
                "rejected: Failed to validate job spec, --gres=gpu/--gpus-per-node not multiple of --gpus-per-task.",
            ],
        )],
    );
}

/// Rule R13.
#[test]
fn derived_tasks_per_node_must_match() {
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[(
            "salloc -N1 --gres=gpu:2 --gpus-per-task=2 --ntasks-per-node=5",
            &[
                "rejected: Failed to validate job spec. Based on --gres=gpu/--gpus-per-node and --gpus-per-task requested number of tasks per node differ from --ntasks-per-node.",
            ],
        )],
    );
}

/// Rule R14.
#[test]
fn per_task_divides_per_socket() {
    assert_outcomes(
        "26.05",
        &GPUS_ON_ONE_SOCKET,
        &[(
            "salloc -n11 --gpus-per-task=2 --gpus-per-socket=1 --sockets-per-node=2",
            &[
                "rejected: Failed to validate job spec, --gpus-per-socket not multiple of --gpus-per-task.",
            ],
        )],
    );
}

/// Rule R15.
#[test]
fn derived_tasks_per_socket_must_match() {
    assert_outcomes(
        "26.05",
        &ONE_TASK_PER_CORE,
        &[(
            "salloc --gpus=4 --gpus-per-task=1 --gpus-per-socket=3 --sockets-per-node=1 --ntasks-per-socket=2",
            &[
                "rejected: Failed to validate job spec. Based on --gpus-per-socket and --gpus-per-task requested number of tasks per sockets differ from --ntasks-per-socket.",
            ],
        )],
    );
}

#[test]
fn per_job_and_per_task_supply_the_task_count() {
    assert_outcomes(
        "26.05",
        &GPUS_ON_ONE_SOCKET,
        &[(
            "salloc --gpus=4 --gpus-per-task=1",
            &["n1 cores 4-5 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn per_node_and_per_task_supply_tasks_per_node() {
    assert_outcomes(
        "26.05",
        &ONE_TASK_PER_CORE,
        &[(
            "salloc -n4 --gres=gpu:2 --gpus-per-task=1",
            &["n1 cores 0-1 gpu:2(IDX:0-1)", "n2 cores 0-1 gpu:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn per_socket_and_per_task_supply_tasks_per_socket() {
    assert_outcomes(
        "25.11",
        &TWO_SOCKETS,
        &[(
            "salloc -N3 --gpus-per-task=2 --gpus-per-socket=2 --sockets-per-node=1",
            &[
                "n1 cores 4 gpu:2(IDX:2-3)",
                "n2 cores 4 gpu:2(IDX:2-3)",
                "n3 cores 4 gpu:2(IDX:2-3)",
            ],
        )],
    );
}

#[test]
fn per_task_implies_per_job() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_ON_ONE_SOCKET,
        &[(
            "salloc -n2 --gpus-per-task=1",
            &["n1 cores 4-5 gpu:2(IDX:0-1)"],
        )],
    );
}

/// Rule R16.
#[test]
fn per_job_covers_the_minimum_nodes() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_ON_ONE_SOCKET,
        &[(
            "salloc -N3 --gpus=2",
            &["rejected: Failed to validate job spec, --gpus < -N"],
        )],
    );
}

#[test]
fn per_job_caps_the_maximum_nodes() {
    assert_outcomes(
        "23.11",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc -N3-4 --gpus=3 --ntasks-per-gpu=4",
            &[
                "n1 cores 0,4 gpu:1(IDX:0)",
                "n2 cores 0,4 gpu:1(IDX:0)",
                "n3 cores 0,4 gpu:1(IDX:0)",
            ],
        )],
    );
}

#[test]
fn typed_request_does_not_set_cpus_per_task() {
    assert_outcomes(
        "22.05",
        &SEVERAL_GRES,
        &[(
            "salloc -N2 --gpus-per-task=t4:1 --cpus-per-gpu=3",
            &[
                "n1 cores 4-5 gpu:t4:2(IDX:2-3)",
                "n2 cores 4-5 gpu:t4:2(IDX:2-3)",
            ],
        )],
    );
}

#[test]
fn cpus_per_gpu_set_cpus_per_task() {
    assert_outcomes(
        "26.05",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc -n1 --gpus-per-task=1 --cpus-per-gpu=1",
            &["n1 cores 0 gpu:1(IDX:0)"],
        )],
    );
}

#[test]
fn cpus_per_gpu_raise_minimum_cpus_since_24_05() {
    assert_outcomes(
        "23.11",
        &SEVERAL_GRES,
        &[(
            "salloc --gres=gpu:t4:1,nic:1 --cpus-per-gpu=3 --ntasks-per-core=2",
            &["n1 cores 4 gpu:t4:1(IDX:2),nic:1(IDX:0)"],
        )],
    );
    assert_outcomes(
        "25.05",
        &FOUR_SOCKETS,
        &[(
            "salloc -N1 --gpus=4 --cpus-per-gpu=3",
            &["n1 cores 0-11 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn task_cpus_raise_minimum_cpus_since_25_05() {
    assert_outcomes(
        "23.11",
        &NO_AFFINITY,
        &[(
            "salloc -c5 --gres=gpu:1 --ntasks-per-gpu=3",
            &["n1 cores 0-2 gpu:1(IDX:0)"],
        )],
    );
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[(
            "salloc -c4 --gpus=4 --gpus-per-task=1",
            &["n1 cores 0-7 gpu:4(IDX:0-3)"],
        )],
    );
}

/// Rule J5.
#[test]
fn typed_and_untyped_requests_conflict() {
    assert_outcomes(
        "25.11",
        &SEVERAL_GRES,
        &[(
            "salloc --gres=gpu:2,gpu:t4:1",
            &["rejected: Invalid GRES specification (with and without type identification)"],
        )],
    );
}

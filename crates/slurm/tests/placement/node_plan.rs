//! The rules of "Node plan" in docs/placement.md.

use crate::assert_outcomes;
use crate::fixtures::{
    CR_SOCKET, DEFAULT_CPUS_PER_GPU, FOUR_SOCKETS, MIXED_NODES, NO_AFFINITY, ONE_TASK_PER_CORE,
    RESTRICTED_CORES, RESTRICTED_ON_ONE_SOCKET, SEVERAL_GRES, TWO_SOCKETS, TWO_THREADS,
};

#[test]
fn later_limit_removes_restricted_cores() {
    assert_outcomes(
        "25.11",
        &RESTRICTED_ON_ONE_SOCKET,
        &[(
            "salloc --gpus=1 --mincpus=3",
            &["n2 cores 0-1,6 gpu:1(IDX:0)"],
        )],
    );
}

#[test]
fn later_task_limit_reduces_devices() {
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
fn task_range_from_tasks_per_node() {
    assert_outcomes(
        "25.11",
        &ONE_TASK_PER_CORE,
        &[(
            "salloc --gres=gpu:1 --ntasks-per-node=6",
            &["n1 cores 0-5 gpu:1(IDX:0)"],
        )],
    );
}

#[test]
fn task_range_from_tasks_per_socket() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[("salloc -c4 --ntasks-per-socket=2", &["n3 cores 4-5"])],
    );
}

#[test]
fn task_range_from_tasks_per_core() {
    assert_outcomes(
        "25.11",
        &MIXED_NODES,
        &[("salloc -c3 --ntasks-per-core=2", &["n3 cores 0-1"])],
    );
}

#[test]
fn task_range_from_tasks_per_gpu_on_fixed_nodes() {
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
fn task_range_from_tasks_per_gpu() {
    assert_outcomes(
        "22.05",
        &MIXED_NODES,
        &[(
            "salloc -n8 --ntasks-per-gpu=4",
            &["n2 cores 0-1 gpu:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn task_range_of_single_node_job() {
    assert_outcomes(
        "22.05",
        &FOUR_SOCKETS,
        &[(
            "salloc -N1 --gpus-per-task=2",
            &["n1 cores 9 gpu:2(IDX:1-2)"],
        )],
    );
}

#[test]
fn task_range_of_one_task_per_node() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[(
            "salloc -N2 --gpus-per-task=2",
            &["n2 cores 0 gpu:2(IDX:0-1)", "n3 cores 0 gpu:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn job_task_count_caps_node_tasks_since_25_11() {
    assert_outcomes(
        "25.05",
        &TWO_SOCKETS,
        &[("salloc -n7 --gres=gpu:4", &["n1 cores 0-6 gpu:4(IDX:0-3)"])],
    );
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[("salloc -n7 --gpus=1", &["n1 cores 1-3,6 gpu:1(IDX:0)"])],
    );
}

#[test]
fn cpus_follow_removed_cores() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[(
            "salloc --gpus=4 --cpus-per-gpu=1",
            &["n2 cores 4 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn cpus_fall_by_whole_cores_before_23_11() {
    assert_outcomes(
        "22.05",
        &MIXED_NODES,
        &[
            ("salloc -c1", &["n1 cores 0"]),
            (
                "salloc -N1 --gres=gpu:1 --gpus-per-task=1 --cpus-per-gpu=3 --ntasks-per-core=1",
                &["n3 cores 0-1 gpu:1(IDX:0)"],
            ),
        ],
    );
    assert_outcomes(
        "25.11",
        &MIXED_NODES,
        &[(
            "salloc -N2 -c3 --gres=gpu:1 --ntasks-per-socket=1 --ntasks-per-core=1",
            &["n2 cores 0 gpu:1(IDX:0)", "n3 cores 0-1 gpu:1(IDX:0)"],
        )],
    );
}

#[test]
fn requests_tracked_by_socket_take_precedence() {
    assert_outcomes(
        "25.11",
        &SEVERAL_GRES,
        &[(
            "salloc -n1 --gres=bandwidth:2,shard:1",
            &["n1 cores 0 bandwidth(CNT:2),shard:1(1/2,0/2,0/2,0/2)"],
        )],
    );
}

#[test]
fn count_only_gres_narrows_nothing_since_26_05() {
    assert_outcomes(
        "25.11",
        &SEVERAL_GRES,
        &[(
            "salloc -n6 --gres=bandwidth:2",
            &["n1 cores 0,4-5 bandwidth(CNT:2)"],
        )],
    );
    assert_outcomes(
        "26.05",
        &SEVERAL_GRES,
        &[(
            "salloc -c4 --gres=bandwidth:2 --gres-flags=enforce-binding",
            &["n1 cores 0-1 bandwidth(CNT:2)"],
        )],
    );
}

#[test]
fn device_sockets_carry_over_between_requests() {
    assert_outcomes(
        "26.05",
        &SEVERAL_GRES,
        &[(
            "salloc -n4 -c3 --gres=nic:1,gpu:a100:1 --gpus-per-task=t4:1",
            &[
                "n1 cores 0,4-5 nic:1(IDX:0),gpu:a100:1(IDX:0),gpu:t4:2(IDX:2-3)",
                "n2 cores 0,4-5 nic:1(IDX:0),gpu:a100:1(IDX:0),gpu:t4:2(IDX:2-3)",
            ],
        )],
    );
}

#[test]
fn strict_pass_estimates_cpus_per_device() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[("salloc -n7 --gpus=1", &["n1 cores 1-3,6 gpu:1(IDX:0)"])],
    );
}

#[test]
fn relaxed_pass_does_not_estimate_cpus_per_device() {
    assert_outcomes(
        "26.05",
        &FOUR_SOCKETS,
        &[(
            "salloc -n20 --gpus=4",
            &[
                "n1 cores 0-11 gpu:3(IDX:0-2)",
                "n2 cores 0-1,3-4,6-7,9-10 gpu:1(IDX:0)",
            ],
        )],
    );
}

#[test]
fn quota_excludes_selected_devices() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[("salloc -n1 --gpus=3", &["n2 cores 0 gpu:3(IDX:0-2)"])],
    );
}

#[test]
fn quota_leaves_a_device_for_each_other_node() {
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[(
            "salloc -N2-3 --gpus=4",
            &["n1 cores 0 gpu:3(IDX:0-2)", "n2 cores 0 gpu:1(IDX:0)"],
        )],
    );
}

#[test]
fn quota_is_minimal_once_the_total_is_met() {
    assert_outcomes(
        "26.05",
        &FOUR_SOCKETS,
        &[
            (
                "salloc -N1 -n1 --gres-flags=enforce-binding",
                &["n1 cores 0"],
            ),
            ("salloc -N1 --gpus=4 --cpus-per-gpu=3", &["pending"]),
        ],
    );
}

#[test]
fn per_task_devices_cap_the_quota_since_25_11() {
    assert_outcomes(
        "25.05",
        &MIXED_NODES,
        &[(
            "salloc -N2 --gpus-per-task=2",
            &["n2 cores 4 gpu:2(IDX:2-3)", "n3 cores 4 gpu:2(IDX:2-3)"],
        )],
    );
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[(
            "salloc -N2 --gpus-per-task=2",
            &["n2 cores 0 gpu:2(IDX:0-1)", "n3 cores 0 gpu:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn quota_is_ignored_without_max_count() {
    assert_outcomes(
        "26.05",
        &FOUR_SOCKETS,
        &[(
            "salloc -c5 --gpus=1 --gres-flags=enforce-binding --exclusive",
            &["n1 cores 0-11 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn device_limit_must_cover_per_node_and_per_socket() {
    assert_outcomes(
        "26.05",
        &FOUR_SOCKETS,
        &[(
            "salloc --gpus-per-socket=2 --sockets-per-node=2 --cpus-per-gpu=5",
            &["rejected: Requested node configuration is not available"],
        )],
    );
}

#[test]
fn socket_cores_limit_usable_devices() {
    assert_outcomes(
        "26.05",
        &TWO_SOCKETS,
        &[(
            "salloc --gpus=2 --cpus-per-gpu=3",
            &["n1 cores 0-2,4-6 gpu:2(IDX:0,2)"],
        )],
    );
}

#[test]
fn lower_socket_ranks_first_on_a_tie() {
    assert_outcomes(
        "26.05",
        &FOUR_SOCKETS,
        &[("salloc --gres=gpu:1", &["n1 cores 3 gpu:1(IDX:0)"])],
    );
}

#[test]
fn sockets_rank_by_eligible_cores() {
    assert_outcomes(
        "25.11",
        &TWO_SOCKETS,
        &[
            ("salloc", &["n1 cores 0"]),
            ("salloc --gpus=2", &["n1 cores 4 gpu:2(IDX:2-3)"]),
        ],
    );
}

#[test]
fn deficient_sockets_lose_only_the_surplus() {
    assert_outcomes(
        "25.05",
        &RESTRICTED_ON_ONE_SOCKET,
        &[(
            "salloc -n4 --gres=gpu:1 --ntasks-per-node=5",
            &["n1 cores 0-2,6-7 gpu:1(IDX:0)"],
        )],
    );
}

#[test]
fn emptied_socket_lifts_restricted_core_limit_up_to_25_05() {
    assert_outcomes(
        "25.05",
        &RESTRICTED_ON_ONE_SOCKET,
        &[("salloc --gres=gpu:1", &["n1 cores 4 gpu:1(IDX:0)"])],
    );
    assert_outcomes(
        "26.05",
        &RESTRICTED_ON_ONE_SOCKET,
        &[("salloc --gpus=1", &["n1 cores 6 gpu:1(IDX:0)"])],
    );
}

#[test]
fn deficient_sockets_lose_cores_in_the_strict_pass() {
    assert_outcomes(
        "22.05",
        &FOUR_SOCKETS,
        &[("salloc --gpus=2", &["n1 cores 3 gpu:2(IDX:0-1)"])],
    );
}

#[test]
fn socket_without_cores_is_unreachable_when_bound() {
    assert_outcomes(
        "26.05",
        &SEVERAL_GRES,
        &[(
            "salloc --gres=nic:1,gpu:a100:2",
            &["n1 cores 0 nic:1(IDX:0),gpu:a100:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn device_sockets_are_the_shortest_sufficient_prefix() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[("salloc --gpus=1", &["n1 cores 1 gpu:1(IDX:0)"])],
    );
}

#[test]
fn devices_without_affinity_use_every_socket() {
    assert_outcomes(
        "26.05",
        &NO_AFFINITY,
        &[(
            "salloc -n6 --ntasks-per-gpu=3",
            &["n1 cores 0,4-5 gpu:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn sockets_without_devices_are_left_out_since_23_11() {
    assert_outcomes(
        "22.05",
        &FOUR_SOCKETS,
        &[(
            "salloc -c5 --gres=gpu:1",
            &["n1 cores 0-1,3,6,9 gpu:1(IDX:0)"],
        )],
    );
    assert_outcomes(
        "26.05",
        &SEVERAL_GRES,
        &[(
            "salloc --gres=bandwidth:2,gpu:t4:2 --cpus-per-gpu=6",
            &["n1 cores 0-1,4-7 bandwidth(CNT:2),gpu:t4:2(IDX:2-3)"],
        )],
    );
}

#[test]
fn cpus_limit_the_device_count() {
    assert_outcomes(
        "26.05",
        &NO_AFFINITY,
        &[(
            "salloc -n18 --gpus=2 --gres-flags=enforce-binding",
            &[
                "n1 cores 0-1,4-6 gpu:1(IDX:0)",
                "n2 cores 0-1,4-6 gpu:1(IDX:0)",
            ],
        )],
    );
}

#[test]
fn device_limit_caps_the_count_since_24_05() {
    assert_outcomes(
        "22.05",
        &ONE_TASK_PER_CORE,
        &[(
            "salloc --gpus=3 --gpus-per-task=1",
            &["n1 cores 0-1,4 gpu:3(IDX:0-2)"],
        )],
    );
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[("salloc --gpus=1", &["n1 cores 1 gpu:1(IDX:0)"])],
    );
}

#[test]
fn per_node_caps_the_count_since_24_05() {
    assert_outcomes(
        "23.11",
        &TWO_SOCKETS,
        &[(
            "salloc -n8 --gres=gpu:3 --cpus-per-gpu=2 --exclusive",
            &["n1 cores 0-7 gpu:4(IDX:0-3)"],
        )],
    );
    assert_outcomes(
        "24.11",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc -n12 --gres=gpu:3 --exclusive",
            &["n1 cores 0-7 gpu:4(IDX:0-3)", "n2 cores 0-7 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn node_needs_enough_reachable_devices() {
    assert_outcomes(
        "26.05",
        &SEVERAL_GRES,
        &[(
            "salloc --gres=nic:1,gpu:a100:2",
            &["n1 cores 0 nic:1(IDX:0),gpu:a100:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn device_cpus_limit_tasks_since_23_11() {
    assert_outcomes(
        "22.05",
        &DEFAULT_CPUS_PER_GPU,
        &[("salloc --gres=gpu:3", &["n1 cores 0-2,4-5 gpu:3(IDX:0-2)"])],
    );
    assert_outcomes(
        "26.05",
        &DEFAULT_CPUS_PER_GPU,
        &[("salloc --gres=gpu:3", &["n1 cores 0-1,4-6 gpu:3(IDX:0-2)"])],
    );
}

#[test]
fn too_few_device_cpus_give_the_minimum_tasks() {
    assert_outcomes(
        "25.11",
        &RESTRICTED_CORES,
        &[(
            "salloc -n1 --gpus=1 --ntasks-per-core=2",
            &["n1 cores 1 gpu:1(IDX:0)"],
        )],
    );
}

#[test]
fn device_cpus_below_mincpus_give_the_minimum_tasks_since_24_05() {
    assert_outcomes(
        "23.11",
        &TWO_SOCKETS,
        &[(
            "salloc -n2 --gpus=1 --mincpus=5",
            &["n1 cores 0-1 gpu:1(IDX:0)"],
        )],
    );
    assert_outcomes(
        "26.05",
        &FOUR_SOCKETS,
        &[(
            "salloc --gres=gpu:2 --ntasks-per-gpu=2 --mincpus=5",
            &["n1 cores 3,9 gpu:2(IDX:0-1)", "n2 cores 3,9 gpu:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn per_task_devices_limit_tasks() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[(
            "salloc -n3 --gpus-per-task=2",
            &["n1 cores 4 gpu:4(IDX:0-3)", "n2 cores 4 gpu:2(IDX:2-3)"],
        )],
    );
}

#[test]
fn tasks_per_gpu_limit_tasks_since_24_05() {
    assert_outcomes(
        "22.05",
        &NO_AFFINITY,
        &[(
            "salloc --gpus=6 --ntasks-per-gpu=2",
            &[
                "n1 cores 0-2,4-6 gpu:4(IDX:0-3)",
                "n2 cores 0 gpu:2(IDX:0-1)",
            ],
        )],
    );
    assert_outcomes(
        "26.05",
        &FOUR_SOCKETS,
        &[(
            "salloc --gpus=8 --cpus-per-gpu=4 --ntasks-per-gpu=3",
            &[
                "n1 cores 0-11 gpu:3(IDX:0-2)",
                "n2 cores 0-11 gpu:3(IDX:0-2)",
                "n3 cores 0-11 gpu:2(IDX:0-1)",
            ],
        )],
    );
}

#[test]
fn tasks_round_down_to_a_multiple_of_the_minimum() {
    assert_outcomes(
        "26.05",
        &NO_AFFINITY,
        &[(
            "salloc -c5 --gpus=3 --ntasks-per-core=2",
            &["n1 cores 4-6 gpu:3(IDX:0-2)"],
        )],
    );
}

#[test]
fn devices_follow_tasks() {
    assert_outcomes(
        "26.05",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc -N2 --gpus=4 --ntasks-per-gpu=1",
            &["n1 cores 4 gpu:2(IDX:2-3)", "n2 cores 4 gpu:2(IDX:2-3)"],
        )],
    );
}

#[test]
fn bound_job_keeps_only_device_sockets() {
    assert_outcomes(
        "25.11",
        &SEVERAL_GRES,
        &[(
            "salloc --gres=shard:1,nic:1",
            &["n1 cores 0 shard:1(1/2,0/2,0/2,0/2),nic:1(IDX:0)"],
        )],
    );
}

#[test]
fn gpus_limit_restricted_cores() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[("salloc --gres=gpu:3", &["n1 cores 1 gpu:3(IDX:0-2)"])],
    );
}

#[test]
fn restricted_cores_never_lower_cpus() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_ON_ONE_SOCKET,
        &[("salloc -n10 --gres=gpu:1 --cpus-per-gpu=2", &["pending"])],
    );
}

#[test]
fn restricted_cores_can_raise_cpus() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[(
            "salloc --gpus-per-socket=1 --sockets-per-node=1 --ntasks-per-core=1 --gres-flags=enforce-binding",
            &["n1 cores 2-7 gpu:2(IDX:2-3)"],
        )],
    );
}

#[test]
fn one_task_per_core_rounds_task_cpus_up() {
    assert_outcomes(
        "26.05",
        &ONE_TASK_PER_CORE,
        &[("salloc -n3 --gres=gpu:2", &["n1 cores 0-2 gpu:2(IDX:0-1)"])],
    );
}

#[test]
fn capacity_one_below_the_minimum_passes_without_threads() {
    assert_outcomes(
        "26.05",
        &FOUR_SOCKETS,
        &[(
            "salloc -c4 --gpus=4 --ntasks-per-core=2",
            &["n1 cores 3-4,9-10 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn core_capacity_limits_tasks() {
    assert_outcomes(
        "26.05",
        &SEVERAL_GRES,
        &[("salloc --gres=gpu:t4:1", &["n1 cores 4 gpu:t4:1(IDX:2)"])],
    );
}

#[test]
fn devices_follow_core_capacity() {
    assert_outcomes(
        "25.05",
        &ONE_TASK_PER_CORE,
        &[(
            "salloc -n8 --ntasks-per-gpu=4",
            &["n1 cores 0-7 gpu:2(IDX:0,2)"],
        )],
    );
}

#[test]
fn per_socket_device_cpus_count_device_sockets() {
    assert_outcomes(
        "25.11",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc -n7 --gpus=3 --gpus-per-socket=2 --sockets-per-node=1",
            &["n1 cores 0-2,4-6 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn device_cpus_raise_core_demand() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[("salloc -n7 --gpus=1", &["n1 cores 1-3,6 gpu:1(IDX:0)"])],
    );
}

#[test]
fn device_cpus_cap_final_tasks() {
    assert_outcomes(
        "24.11",
        &SEVERAL_GRES,
        &[(
            "salloc -n4 --gpus=t4:2 --ntasks-per-node=6",
            &["n2 cores 4-5 gpu:t4:2(IDX:2-3)"],
        )],
    );
}

#[test]
fn enforced_binding_needs_a_core_per_device_socket() {
    assert_outcomes(
        "26.05",
        &FOUR_SOCKETS,
        &[(
            "salloc -n1 --gpus=3 --gres-flags=enforce-binding",
            &["n1 cores 3,9 gpu:3(IDX:0-2)"],
        )],
    );
}

#[test]
fn enforced_binding_needs_cpus_for_whole_cores() {
    assert_outcomes(
        "25.11",
        &ONE_TASK_PER_CORE,
        &[(
            "salloc -n1 --gpus=8 --gres-flags=enforce-binding",
            &["n2 cores 0,4 gpu:4(IDX:0-3)", "n3 cores 0,4 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn cr_socket_keeps_all_cores_since_23_02() {
    assert_outcomes(
        "22.05",
        &CR_SOCKET,
        &[(
            "salloc --gres=gpu:3 --ntasks-per-node=1",
            &["n1 cores 4-7 gpu:3(IDX:0,2-3)"],
        )],
    );
    assert_outcomes(
        "25.11",
        &CR_SOCKET,
        &[("salloc -n1 --gpus=3", &["n1 cores 0-3 gpu:3(IDX:0-2)"])],
    );
}

#[test]
fn only_the_demanded_cores_remain() {
    assert_outcomes(
        "26.05",
        &DEFAULT_CPUS_PER_GPU,
        &[("salloc --gres=gpu:3", &["n1 cores 0-1,4-6 gpu:3(IDX:0-2)"])],
    );
}

#[test]
fn highest_other_sockets_keep_the_rest() {
    assert_outcomes(
        "25.11",
        &FOUR_SOCKETS,
        &[("salloc -n8 --gpus=1", &["n1 cores 3-7,9-11 gpu:1(IDX:0)"])],
    );
}

#[test]
fn device_sockets_keep_cores_evenly() {
    assert_outcomes(
        "26.05",
        &DEFAULT_CPUS_PER_GPU,
        &[("salloc --gres=gpu:3", &["n1 cores 0-1,4-6 gpu:3(IDX:0-2)"])],
    );
}

#[test]
fn highest_device_sockets_keep_the_odd_cores() {
    assert_outcomes(
        "26.05",
        &DEFAULT_CPUS_PER_GPU,
        &[("salloc --gres=gpu:3", &["n1 cores 0-1,4-6 gpu:3(IDX:0-2)"])],
    );
}

#[test]
fn supply_excludes_deficient_sockets() {
    assert_outcomes(
        "23.11",
        &CR_SOCKET,
        &[(
            "salloc -N1 -n8 --gres=gpu:2 --gpus-per-socket=2 --sockets-per-node=1 --cpus-per-gpu=3",
            &["rejected: Requested node configuration is not available"],
        )],
    );
}

#[test]
fn remaining_cpus_limit_the_supply() {
    assert_outcomes(
        "23.11",
        &TWO_SOCKETS,
        &[(
            "salloc --gpus=2 --cpus-per-gpu=6",
            &["n1 cores 0-5 gpu:1(IDX:0)", "n2 cores 0-5 gpu:1(IDX:0)"],
        )],
    );
}

#[test]
fn supply_must_cover_per_node_and_per_task() {
    assert_outcomes(
        "23.11",
        &CR_SOCKET,
        &[(
            "salloc -N1 -n8 --gres=gpu:2 --gpus-per-socket=2 --sockets-per-node=1 --cpus-per-gpu=3",
            &["rejected: Requested node configuration is not available"],
        )],
    );
}

#[test]
fn device_count_caps_planned_devices_since_24_05() {
    assert_outcomes(
        "22.05",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc --gpus=4 --cpus-per-gpu=5",
            &["n1 cores 0-7 gpu:3(IDX:0-2)", "n2 cores 0-1,4 gpu:1(IDX:0)"],
        )],
    );
    assert_outcomes(
        "25.11",
        &ONE_TASK_PER_CORE,
        &[(
            "salloc --gpus=3 --cpus-per-gpu=1",
            &["n1 cores 0,4-5 gpu:3(IDX:0,2-3)"],
        )],
    );
}

#[test]
fn least_core_demand_is_guaranteed() {
    assert_outcomes(
        "24.11",
        &SEVERAL_GRES,
        &[(
            "salloc --gres=nic:1,gpu:t4:1 --cpus-per-gpu=2 --threads-per-core=1",
            &["n1 cores 4-5 nic:1(IDX:0),gpu:t4:1(IDX:2)"],
        )],
    );
}

#[test]
fn default_cpus_per_gpu_yield_to_tasks_per_gpu() {
    assert_outcomes(
        "25.05",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc --gpus=6 --ntasks-per-gpu=4",
            &[
                "n1 cores 0-7 gpu:4(IDX:0-3)",
                "n2 cores 0-1,4-5 gpu:2(IDX:0,2)",
            ],
        )],
    );
}

#[test]
fn enforced_binding_guarantees_cores() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[(
            "salloc --gres=gpu:4 --gres-flags=enforce-binding",
            &["n3 cores 0-6 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn cpus_per_gpu_guarantee_cores_since_23_11() {
    assert_outcomes(
        "22.05",
        &DEFAULT_CPUS_PER_GPU,
        &[(
            "salloc --gpus=5",
            &[
                "n1 cores 0-2,4-6 gpu:4(IDX:0-3)",
                "n2 cores 0,4 gpu:1(IDX:0)",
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

#[test]
fn job_sized_by_gpus_has_no_task_cap_on_cpus() {
    assert_outcomes(
        "23.11",
        &MIXED_NODES,
        &[(
            "salloc --gpus=2 --cpus-per-gpu=3",
            &["n3 cores 0-2 gpu:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn one_task_per_core_has_no_task_cap_on_cpus() {
    assert_outcomes(
        "25.05",
        &ONE_TASK_PER_CORE,
        &[(
            "salloc -n8 --ntasks-per-gpu=4",
            &["n1 cores 0-7 gpu:2(IDX:0,2)"],
        )],
    );
}

#[test]
fn tasks_cap_cpus() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[(
            "salloc --gpus=3 --ntasks-per-socket=3",
            &["n2 cores 4 gpu:3(IDX:0,2-3)"],
        )],
    );
}

#[test]
fn guaranteed_cores_raise_the_cpu_cap_since_24_05() {
    assert_outcomes(
        "23.11",
        &MIXED_NODES,
        &[(
            "salloc -n1 --gpus-per-task=2 --gres-flags=enforce-binding",
            &["n2 cores 4 gpu:2(IDX:2-3)"],
        )],
    );
    assert_outcomes(
        "26.05",
        &FOUR_SOCKETS,
        &[(
            "salloc -n1 --gpus=3 --gres-flags=enforce-binding",
            &["n1 cores 3,9 gpu:3(IDX:0-2)"],
        )],
    );
}

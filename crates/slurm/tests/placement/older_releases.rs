//! The rules in which 21.08, 23.02 and 24.05 differ from their neighbours.

use crate::assert_outcomes;
use crate::fixtures::{GPUS_ON_ONE_SOCKET, SEVERAL_GRES, TWO_SOCKETS, TWO_THREADS};

/// Compares the outcome of `command` on the idle cluster of `fixture` on each release.
#[track_caller]
fn assert_by_release(fixture: &crate::Fixture, command: &str, expected: &[(&str, &[&str])]) {
    for (release, lines) in expected {
        assert_outcomes(release, fixture, &[(command, lines)]);
    }
}

#[test]
fn trimmed_cores_ignore_the_gpus_of_a_job_total() {
    assert_by_release(
        &GPUS_ON_ONE_SOCKET,
        "salloc --gpus=1 -N1 --ntasks-per-node=2",
        &[
            ("21.08", &["n1 cores 0 gpu:1(IDX:0)"]),
            ("22.05", &["n1 cores 4 gpu:1(IDX:0)"]),
        ],
    );
}

#[test]
fn trimmed_cores_stay_near_the_gpus_of_a_node_count() {
    assert_by_release(
        &GPUS_ON_ONE_SOCKET,
        "salloc --gres=gpu:1 -N1 --ntasks-per-node=2",
        &[("21.08", &["n1 cores 4 gpu:1(IDX:0)"])],
    );
}

#[test]
fn binding_guarantees_a_core_on_each_gpu_socket_in_some_releases() {
    assert_by_release(
        &TWO_SOCKETS,
        "salloc --gres=gpu:4 -N1 -n1 --gres-flags=enforce-binding",
        &[
            ("21.08", &["n1 cores 0 gpu:4(IDX:0-3)"]),
            ("24.11", &["n1 cores 0,4 gpu:4(IDX:0-3)"]),
        ],
    );
}

#[test]
fn oversize_job_is_rejected_on_24_11_only() {
    assert_by_release(
        &TWO_THREADS,
        "salloc --gres=gpu:1 -N2 -n4 -c16",
        &[
            ("24.05", &["pending"]),
            (
                "24.11",
                &["rejected: Requested node configuration is not available"],
            ),
        ],
    );
}

#[test]
fn shard_is_a_plain_count_before_22_05() {
    assert_outcomes(
        "21.08",
        &SEVERAL_GRES,
        &[
            ("salloc --gres=shard:5", &["n1 cores 0 shard(CNT:5)"]),
            (
                "salloc -w n1 --gres=gpu:a100:2,shard:3",
                &["n1 cores 1 gpu:a100:2(IDX:0-1),shard(CNT:3)"],
            ),
            ("salloc -w n1 --gres=shard:1", &["pending"]),
        ],
    );
}

//! The rules of "Available devices" in docs/placement.md.

use crate::assert_outcomes;
use crate::fixtures::{Fixture, MIXED_NODES, TWO_SOCKETS};

/// `TWO_SOCKETS` with 8000 MB of tracked memory per node.
const TRACKED_MEMORY: Fixture = Fixture {
    slurm_conf: &[
        "SelectTypeParameters=CR_Core_Memory",
        "NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=8000 Gres=gpu:4",
    ],
    gres_conf: &[
        "Name=gpu File=/dev/nvidia[0-1] Cores=0-3",
        "Name=gpu File=/dev/nvidia[2-3] Cores=4-7",
    ],
    topology_conf: &[],
};

#[test]
fn memory_bound_limits_devices_per_node() {
    assert_outcomes(
        "26.05",
        &TRACKED_MEMORY,
        &[(
            "salloc --gpus=4 --mem-per-gpu=2000",
            &["n1 cores 0 gpu:4(IDX:0-3)"],
        )],
    );
    assert_outcomes(
        "26.05",
        &TRACKED_MEMORY,
        &[(
            "salloc --gpus=4 --mem-per-gpu=3000",
            &["n1 cores 0 gpu:2(IDX:0-1)", "n2 cores 0 gpu:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn memory_bound_must_reach_minimum() {
    assert_outcomes(
        "26.05",
        &TRACKED_MEMORY,
        &[
            (
                "salloc -w n1 --gres=gpu:1 --mem=3000",
                &["n1 cores 0 gpu:1(IDX:0)"],
            ),
            (
                "salloc --gres=gpu:2 --mem-per-gpu=3000",
                &["n2 cores 0 gpu:2(IDX:0-1)"],
            ),
            (
                "salloc --gres=gpu:2 --mem-per-gpu=2500",
                &["n1 cores 4 gpu:2(IDX:2-3)"],
            ),
        ],
    );
}

#[test]
fn maximum_count_caps_local_gpus_in_node_weight() {
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[("salloc --gpus=1", &["n1 cores 0 gpu:1(IDX:0)"])],
    );
    assert_outcomes(
        "26.05",
        &MIXED_NODES,
        &[(
            "salloc --gpus=1 --exclusive",
            &["n3 cores 0-6 gpu:4(IDX:0-3)"],
        )],
    );
}

#[test]
fn usable_cpus_must_support_minimum_amount() {
    assert_outcomes(
        "26.05",
        &TWO_SOCKETS,
        &[
            ("salloc -w n1 -n3", &["n1 cores 0-1,4"]),
            (
                "salloc --gres=gpu:2 --cpus-per-gpu=3",
                &["n2 cores 0-2,4-6 gpu:2(IDX:0,2)"],
            ),
            (
                "salloc --gres=gpu:2 --cpus-per-gpu=2",
                &["n1 cores 2-3,5-6 gpu:2(IDX:0,2)"],
            ),
        ],
    );
}

//! The rules of "GRES budget" in docs/placement.md.

use crate::assert_outcomes;
use crate::fixtures::{RESTRICTED_CORES, TWO_SOCKETS, TWO_THREADS};

#[test]
fn planned_devices_stop_at_job_total() {
    assert_outcomes(
        "26.05",
        &TWO_SOCKETS,
        &[(
            "salloc --gpus=6",
            &["n1 cores 0 gpu:4(IDX:0-3)", "n2 cores 0 gpu:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn restricted_cores_follow_planned_devices() {
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[(
            "salloc --gpus=5 -n26",
            &[
                "n1 cores 0-7 gpu:4(IDX:0-3)",
                "n2 cores 0,2-3,6-7 gpu:1(IDX:0)",
            ],
        )],
    );
    assert_outcomes(
        "26.05",
        &RESTRICTED_CORES,
        &[(
            "salloc --gpus=5 -n28",
            &["rejected: Requested node configuration is not available"],
        )],
    );
}

#[test]
fn task_share_follows_budgeted_cpus() {
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[(
            "salloc -N3 -n5 --gpus-per-task=1",
            &[
                "n1 cores 0 gpu:1(IDX:0)",
                "n2 cores 0 gpu:2(IDX:0-1)",
                "n3 cores 0 gpu:2(IDX:0-1)",
            ],
        )],
    );
}

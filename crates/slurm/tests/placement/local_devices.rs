//! The rules of "Local devices of a per-job total" in docs/placement.md.

use crate::assert_outcomes;
use crate::fixtures::{Fixture, GPUS_ON_ONE_SOCKET, TWO_SOCKETS};

/// One socket with four GPUs, of which 2 and 3 are the most linked pair.
const LINKED_GPUS: Fixture = Fixture {
    slurm_conf: &["NodeName=n1 CoresPerSocket=8 Gres=gpu:4"],
    gres_conf: &[
        "Name=gpu File=/dev/nvidia0 Cores=0-7 Links=-1,1,1,1",
        "Name=gpu File=/dev/nvidia1 Cores=0-7 Links=1,-1,1,1",
        "Name=gpu File=/dev/nvidia2 Cores=0-7 Links=1,1,-1,4",
        "Name=gpu File=/dev/nvidia3 Cores=0-7 Links=1,1,4,-1",
    ],
    topology_conf: &[],
};

#[test]
fn sockets_have_quotas_since_24_05() {
    assert_outcomes(
        "23.11",
        &TWO_SOCKETS,
        &[("salloc -N1 -n8 --gpus=2", &["n1 cores 0-7 gpu:2(IDX:0-1)"])],
    );
    assert_outcomes(
        "24.05",
        &TWO_SOCKETS,
        &[("salloc -N1 -n8 --gpus=2", &["n1 cores 0-7 gpu:2(IDX:0,2)"])],
    );
}

#[test]
fn linked_devices_are_pruned_when_two_are_missing() {
    assert_outcomes(
        "26.05",
        &LINKED_GPUS,
        &[("salloc --gpus=1", &["n1 cores 0 gpu:1(IDX:0)"])],
    );
    assert_outcomes(
        "26.05",
        &LINKED_GPUS,
        &[("salloc --gpus=2", &["n1 cores 0 gpu:2(IDX:2-3)"])],
    );
}

#[test]
fn node_without_local_devices_takes_one_remote_device() {
    assert_outcomes(
        "26.05",
        &GPUS_ON_ONE_SOCKET,
        &[
            (
                "salloc -N2 -n2 -c8 --gres=gpu:1 --gres-flags=enforce-binding",
                &["n1 cores 4-7 gpu:1(IDX:0)", "n2 cores 4-7 gpu:1(IDX:0)"],
            ),
            (
                "salloc -N2 -w n[1-2] --gpus=2",
                &["n1 cores 0 gpu:1(IDX:1)", "n2 cores 0 gpu:1(IDX:1)"],
            ),
        ],
    );
}

//! The rules of "Chunks" in docs/placement.md.

use crate::assert_outcomes;
use crate::fixtures::Fixture;

const EIGHT_GPUS: Fixture = Fixture {
    slurm_conf: &["NodeName=n[1-2] CoresPerSocket=8 Gres=gpu:8"],
    gres_conf: &["Name=gpu File=/dev/nvidia[0-7] ChunkSizes=1,2,4"],
    topology_conf: &[],
};

/// Only the a100 GPUs have chunks, which are 2,4 and 3,5.
const TWO_TYPES: Fixture = Fixture {
    slurm_conf: &["NodeName=n1 CoresPerSocket=8 Gres=gpu:t4:2,gpu:a100:4"],
    gres_conf: &[
        "Name=gpu Type=t4 File=/dev/nvidia[0-1]",
        "Name=gpu Type=a100 File=/dev/nvidia[2-5] ChunkSizes=2 ChunkOrder=0,2,1,3",
    ],
    topology_conf: &[],
};

const UNAVAILABLE: &[&str] = &["rejected: Requested node configuration is not available"];

#[test]
fn chunk_is_aligned_and_keeps_larger_chunks_whole() {
    assert_outcomes(
        "26.11",
        &EIGHT_GPUS,
        &[
            ("salloc -w n1 --gres=gpu:1", &["n1 cores 0 gpu:1(IDX:0)"]),
            ("salloc -w n1 --gres=gpu:4", &["n1 cores 1 gpu:4(IDX:4-7)"]),
            ("salloc -w n1 --gres=gpu:2", &["n1 cores 2 gpu:2(IDX:2-3)"]),
            ("salloc -w n1 --gres=gpu:2", &["pending"]),
        ],
    );
}

#[test]
fn count_must_be_a_chunk_size_per_node() {
    assert_outcomes(
        "26.11",
        &EIGHT_GPUS,
        &[
            ("salloc --gres=gpu:3", UNAVAILABLE),
            ("salloc -N1 --gpus=2", UNAVAILABLE),
            (
                "salloc -N1 -n2 --gpus-per-task=1",
                &["n1 cores 0-1 gpu:2(IDX:0-1)"],
            ),
        ],
    );
}

#[test]
fn job_that_may_span_nodes_needs_whole_domains() {
    assert_outcomes(
        "26.11",
        &EIGHT_GPUS,
        &[
            ("salloc -N2 --gres=gpu:4", UNAVAILABLE),
            (
                "salloc -N2 --gres=gpu:8",
                &["n1 cores 0 gpu:8(IDX:0-7)", "n2 cores 0 gpu:8(IDX:0-7)"],
            ),
        ],
    );
}

#[test]
fn exclusive_job_needs_no_chunk() {
    let command = "salloc --gres=gpu:3 --exclusive";
    assert_outcomes(
        "26.11",
        &EIGHT_GPUS,
        &[(command, &["n1 cores 0-7 gpu:8(IDX:0-7)"])],
    );
}

#[test]
fn each_type_has_its_own_domain_and_order() {
    assert_outcomes(
        "26.11",
        &TWO_TYPES,
        &[
            ("salloc --gres=gpu:2", UNAVAILABLE),
            (
                "salloc --gres=gpu:a100:2",
                &["n1 cores 0 gpu:a100:2(IDX:2,4)"],
            ),
            ("salloc --gres=gpu:t4:1", &["n1 cores 1 gpu:t4:1(IDX:0)"]),
        ],
    );
}

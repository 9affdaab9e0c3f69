//! The rules of "Ranking by links" and "Linked sets" in docs/placement.md.

use crate::assert_outcomes;
use crate::fixtures::{Fixture, NO_AFFINITY, SEVERAL_GRES};

/// GPUs 0 and 2 are linked, and so are 1 and 3.
const CROSSED_PAIRS: Fixture = Fixture {
    slurm_conf: &["NodeName=n1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 Gres=gpu:4"],
    gres_conf: &[
        "Name=gpu File=/dev/nvidia0 Cores=0-3 Links=-1,0,4,0",
        "Name=gpu File=/dev/nvidia1 Cores=0-3 Links=0,-1,0,4",
        "Name=gpu File=/dev/nvidia2 Cores=0-3 Links=4,0,-1,0",
        "Name=gpu File=/dev/nvidia3 Cores=0-3 Links=0,4,0,-1",
    ],
    topology_conf: &[],
};

/// GPUs 0 to 2 are linked, and so are 3 and 4, on the other socket.
const TRIPLE_AND_PAIR: Fixture = Fixture {
    slurm_conf: &["NodeName=n[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 Gres=gpu:5"],
    gres_conf: &[
        "Name=gpu File=/dev/nvidia0 Cores=0-3 Links=-1,1,1,0,0",
        "Name=gpu File=/dev/nvidia1 Cores=0-3 Links=1,-1,1,0,0",
        "Name=gpu File=/dev/nvidia2 Cores=0-3 Links=1,1,-1,0,0",
        "Name=gpu File=/dev/nvidia3 Cores=4-7 Links=0,0,0,-1,1",
        "Name=gpu File=/dev/nvidia4 Cores=4-7 Links=0,0,0,1,-1",
    ],
    topology_conf: &[],
};

const UNAVAILABLE: &str = "rejected: Requested node configuration is not available";

#[test]
fn most_linked_device_is_next_since_26_11() {
    for (release, expected) in [
        ("26.05", "n1 cores 0 gpu:2(IDX:0-1)"),
        ("26.11", "n1 cores 0 gpu:2(IDX:0,2)"),
    ] {
        assert_outcomes(
            release,
            &CROSSED_PAIRS,
            &[("salloc --gres=gpu:2", &[expected])],
        );
    }
}

#[test]
fn ignored_links_give_lowest_indexes() {
    for option in ["--gres=gpu:2", "--gpus=2"] {
        let command = format!("salloc {option} --gres-flags=ignore-links");
        assert_outcomes(
            "26.11",
            &CROSSED_PAIRS,
            &[(&command, &["n1 cores 0 gpu:2(IDX:0-1)"])],
        );
    }
}

#[test]
fn enforced_links_reject_more_than_the_largest_set() {
    assert_outcomes(
        "26.11",
        &CROSSED_PAIRS,
        &[(
            "salloc --gres=gpu:3 --gres-flags=enforce-links",
            &[UNAVAILABLE],
        )],
    );
    assert_outcomes(
        "26.11",
        &NO_AFFINITY,
        &[
            (
                "salloc --gres=gpu:2 --gres-flags=enforce-links",
                &[UNAVAILABLE],
            ),
            (
                "salloc --gres=gpu:1 --gres-flags=enforce-links",
                &["n1 cores 0 gpu:1(IDX:0)"],
            ),
        ],
    );
}

#[test]
fn enforced_links_wait_for_a_free_set() {
    assert_outcomes(
        "26.11",
        &CROSSED_PAIRS,
        &[
            (
                "salloc --gres=gpu:2 --gres-flags=ignore-links",
                &["n1 cores 0 gpu:2(IDX:0-1)"],
            ),
            (
                "salloc --gres=gpu:2 --gres-flags=enforce-links",
                &["pending"],
            ),
        ],
    );
}

#[test]
fn smallest_sufficient_set_wins_over_the_sockets_of_the_cores() {
    assert_outcomes(
        "26.11",
        &TRIPLE_AND_PAIR,
        &[(
            "salloc --gres=gpu:2 --gres-flags=enforce-links",
            &["n1 cores 0 gpu:2(IDX:3-4)"],
        )],
    );
    assert_outcomes(
        "26.11",
        &TRIPLE_AND_PAIR,
        &[(
            "salloc --gres=gpu:2 --gres-flags=enforce-links,enforce-binding",
            &["n1 cores 0 gpu:2(IDX:0-1)"],
        )],
    );
}

#[test]
fn job_total_takes_one_set_of_each_node() {
    assert_outcomes(
        "26.11",
        &TRIPLE_AND_PAIR,
        &[(
            "salloc -N2 --gpus=6 --gres-flags=enforce-links",
            &["n1 cores 0 gpu:3(IDX:0-2)", "n2 cores 0 gpu:3(IDX:0-2)"],
        )],
    );
}

#[test]
fn shares_need_no_links() {
    assert_outcomes(
        "26.11",
        &SEVERAL_GRES,
        &[(
            "salloc --gres=shard:2 --gres-flags=enforce-links",
            &["n1 cores 0 shard:2(2/2,0/2,0/2,0/2)"],
        )],
    );
}

#[test]
fn link_flags_are_exclusive_and_exist_since_26_11() {
    assert_outcomes(
        "26.11",
        &CROSSED_PAIRS,
        &[(
            "salloc --gpus=2 --gres-flags=enforce-links,ignore-links",
            &[
                "rejected: Invalid --gres-flags combo: enforce-links and ignore-links are mutually exclusive.",
            ],
        )],
    );
    assert_outcomes(
        "26.05",
        &CROSSED_PAIRS,
        &[(
            "salloc --gpus=2 --gres-flags=ignore-links",
            &["rejected: Invalid --gres-flags specification: ignore-links"],
        )],
    );
}

#[test]
fn binding_without_task_count_reserves_one_task_since_26_11() {
    for (release, expected) in [
        ("26.05", "n1 cores 0-3 gpu:1(IDX:0)"),
        ("26.11", "n1 cores 0-1 gpu:1(IDX:0)"),
    ] {
        let command = "salloc -c2 --gpus=1 --gres-flags=enforce-binding";
        assert_outcomes(release, &CROSSED_PAIRS, &[(command, &[expected])]);
    }
}

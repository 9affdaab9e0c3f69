//! The rules of "Least loaded node" in docs/placement.md.

use crate::assert_outcomes;
use crate::fixtures::Fixture;

/// `CR_LLN` on one node with 8 CPUs and two with 4.
const EQUAL_FREE_CPUS: Fixture = Fixture {
    slurm_conf: &[
        "SelectTypeParameters=CR_Core,CR_LLN",
        "NodeName=n1 CoresPerSocket=8",
        "NodeName=n[2-3] CoresPerSocket=4",
    ],
    gres_conf: &[],
    topology_conf: &[],
};

/// `CR_LLN` on nodes with 4, 8 and 2 CPUs.
const UNEQUAL_NODES: Fixture = Fixture {
    slurm_conf: &[
        "SelectTypeParameters=CR_Core,CR_LLN",
        "NodeName=n1 CoresPerSocket=4",
        "NodeName=n2 CoresPerSocket=8",
        "NodeName=n3 CoresPerSocket=2",
    ],
    gres_conf: &[],
    topology_conf: &[],
};

#[test]
fn first_node_with_greatest_free_fraction_wins() {
    assert_outcomes(
        "26.05",
        &UNEQUAL_NODES,
        &[
            ("salloc -n1", &["n1 cores 0"]),
            ("salloc -n1", &["n2 cores 0"]),
            ("salloc -n1", &["n3 cores 0"]),
            ("salloc -n1", &["n2 cores 1"]),
            ("salloc -n1", &["n1 cores 1"]),
            ("salloc -n1", &["n2 cores 2"]),
        ],
    );
}

#[test]
fn search_ends_early_at_previous_free_cpu_count() {
    assert_outcomes(
        "26.05",
        &EQUAL_FREE_CPUS,
        &[
            ("salloc -w n1 -n4", &["n1 cores 0-3"]),
            ("salloc -N2 -n2", &["n1 cores 4", "n2 cores 0"]),
        ],
    );
    assert_outcomes(
        "26.05",
        &EQUAL_FREE_CPUS,
        &[
            ("salloc -w n1 -n3", &["n1 cores 0-2"]),
            ("salloc -N2 -n2", &["n2 cores 0", "n3 cores 0"]),
        ],
    );
}

#[test]
fn winner_has_cpu_count_of_last_group_since_25_11() {
    assert_outcomes(
        "25.05",
        &UNEQUAL_NODES,
        &[("salloc -n4", &["n1 cores 0-3"])],
    );
    assert_outcomes(
        "25.11",
        &UNEQUAL_NODES,
        &[("salloc -n4", &["n1 cores 0-1", "n2 cores 0-1"])],
    );
}

#[test]
fn winner_keeps_its_cpu_count_since_26_11() {
    assert_outcomes(
        "26.11",
        &UNEQUAL_NODES,
        &[("salloc -n4", &["n1 cores 0-3"])],
    );
}

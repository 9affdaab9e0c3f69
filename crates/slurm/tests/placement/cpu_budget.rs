//! The rules of "CPU budget" in docs/placement.md.

use crate::assert_outcomes;
use crate::fixtures::{CR_SOCKET, TWO_SOCKETS, TWO_THREADS};

#[test]
fn share_leaves_one_core_for_each_required_node() {
    assert_outcomes(
        "26.05",
        &TWO_SOCKETS,
        &[(
            "salloc -N3 -n9",
            &["n1 cores 0-6", "n2 cores 0", "n3 cores 0"],
        )],
    );
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[(
            "salloc -N3 -n12",
            &["n1 cores 0-1,4-5", "n2 cores 0", "n3 cores 0"],
        )],
    );
}

#[test]
fn allocation_unit_is_a_socket_under_cr_socket() {
    assert_outcomes(
        "26.05",
        &CR_SOCKET,
        &[("salloc -N2 -n8", &["n1 cores 0-7", "n2 cores 0-7"])],
    );
    assert_outcomes(
        "26.05",
        &TWO_SOCKETS,
        &[("salloc -N2 -n8", &["n1 cores 0-6", "n2 cores 0"])],
    );
}

#[test]
fn minimum_cpus_per_node_override_share() {
    assert_outcomes(
        "26.05",
        &TWO_SOCKETS,
        &[(
            "salloc -N2 -n8 --mincpus=3",
            &["n1 cores 0-2,4-5", "n2 cores 0-1,4"],
        )],
    );
}

//! The rules of "Core packing" in docs/placement.md.

use crate::assert_outcomes;
use crate::fixtures::{FOUR_SOCKETS, TWO_THREADS};

#[test]
fn sockets_take_whole_tasks_first() {
    assert_outcomes(
        "26.05",
        &FOUR_SOCKETS,
        &[("salloc -N1 -n3 -c2", &["n1 cores 0-1,3-4,6-7"])],
    );
}

#[test]
fn tasks_share_cores_by_default() {
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[("salloc -N1 -n2 -c3", &["n1 cores 0-2"])],
    );
}

#[test]
fn last_core_of_task_yields_only_its_remainder() {
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[("salloc -N1 -n3 -c3 --ntasks-per-core=1", &["n1 cores 0-5"])],
    );
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[(
            "salloc -N1 -n3 -c3 --ntasks-per-core=1 -m block:block",
            &["n1 cores 0-5"],
        )],
    );
}

#[test]
fn fill_stops_at_eligible_cores_or_cost() {
    assert_outcomes(
        "26.05",
        &TWO_THREADS,
        &[("salloc -N1 -n11 -m block:block", &["n1 cores 0-5"])],
    );
}

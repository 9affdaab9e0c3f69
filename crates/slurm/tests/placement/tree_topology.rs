//! The rules of "Tree topology" in docs/placement.md.

use crate::assert_outcomes;
use crate::fixtures::{DISJOINT_TREES, IRREGULAR_TREE, ROOT_FIRST, THREE_LEVELS, WEIGHTED_TREE};

#[test]
fn required_nodes_use_the_first_highest_switch() {
    assert_outcomes(
        "26.05",
        &IRREGULAR_TREE,
        &[("salloc -w n8,n12", &["n8 cores 0", "n12 cores 0"])],
    );
}

#[test]
fn required_nodes_must_share_the_top_switch() {
    assert_outcomes(
        "26.05",
        &DISJOINT_TREES,
        &[(
            "salloc -w n1,n9",
            &["rejected: Requested node configuration is not available"],
        )],
    );
}

#[test]
fn top_switch_needs_enough_nodes() {
    assert_outcomes(
        "26.05",
        &IRREGULAR_TREE,
        &[(
            "salloc -N8-11",
            &[
                "n1 cores 0",
                "n2 cores 0",
                "n3 cores 0",
                "n8 cores 0",
                "n9 cores 0",
                "n10 cores 0",
                "n11 cores 0",
                "n12 cores 0",
            ],
        )],
    );
}

#[test]
fn top_switch_needs_enough_cpus_since_23_11() {
    assert_outcomes(
        "22.05",
        &IRREGULAR_TREE,
        &[(
            "salloc -n38",
            &["rejected: Requested node configuration is not available"],
        )],
    );
    assert_outcomes(
        "25.11",
        &IRREGULAR_TREE,
        &[(
            "salloc -n32",
            &[
                "n1 cores 0-3",
                "n2 cores 0-3",
                "n3 cores 0-3",
                "n8 cores 0-3",
                "n9 cores 0-3",
                "n10 cores 0-3",
                "n11 cores 0-3",
                "n12 cores 0-3",
            ],
        )],
    );
}

#[test]
fn lower_switch_does_not_replace_the_top_switch() {
    assert_outcomes("26.05", &ROOT_FIRST, &[("salloc", &["n1 cores 0"])]);
}

#[test]
fn heavier_switch_does_not_replace_the_top_switch() {
    assert_outcomes(
        "24.11",
        &DISJOINT_TREES,
        &[(
            "salloc -N2 --ntasks-per-gpu=2",
            &["n1 cores 0-1 gpu:1(IDX:0)", "n2 cores 0-1 gpu:1(IDX:0)"],
        )],
    );
}

#[test]
fn last_of_equal_top_switches_wins() {
    assert_outcomes("26.05", &IRREGULAR_TREE, &[("salloc", &["n6 cores 0"])]);
}

#[test]
fn pool_reaches_the_preferred_node_count_since_23_11() {
    assert_outcomes(
        "22.05",
        &WEIGHTED_TREE,
        &[("salloc -N2-4", &["n1 cores 0", "n4 cores 0"])],
    );
    assert_outcomes(
        "26.05",
        &WEIGHTED_TREE,
        &[("salloc -N2-3", &["n1 cores 0", "n2 cores 0", "n4 cores 0"])],
    );
}

#[test]
fn pool_excludes_nodes_above_the_threshold() {
    assert_outcomes("26.05", &WEIGHTED_TREE, &[("salloc", &["n1 cores 0"])]);
}

#[test]
fn insufficient_pool_excludes_the_top_switch() {
    assert_outcomes(
        "25.05",
        &DISJOINT_TREES,
        &[(
            "salloc --gpus=13",
            &["rejected: Requested node configuration is not available"],
        )],
    );
}

#[test]
fn lighter_nodes_come_first() {
    assert_outcomes(
        "26.05",
        &WEIGHTED_TREE,
        &[("salloc -N3", &["n1 cores 0", "n2 cores 0", "n4 cores 0"])],
    );
}

#[test]
fn occupied_leaves_precede_other_leaves() {
    assert_outcomes(
        "26.05",
        &WEIGHTED_TREE,
        &[("salloc -N3", &["n1 cores 0", "n2 cores 0", "n4 cores 0"])],
    );
}

#[test]
fn occupied_leaves_shrink_their_ancestors_since_23_11() {
    assert_outcomes(
        "22.05",
        &THREE_LEVELS,
        &[(
            "salloc -N8 -w n11",
            &[
                "n1 cores 0",
                "n2 cores 0",
                "n3 cores 0",
                "n10 cores 0",
                "n11 cores 0",
                "n13 cores 0",
                "n14 cores 0",
                "n15 cores 0",
            ],
        )],
    );
    assert_outcomes(
        "26.05",
        &IRREGULAR_TREE,
        &[(
            "salloc -N6 -w n7",
            &[
                "n4 cores 0",
                "n6 cores 0",
                "n7 cores 0",
                "n8 cores 0",
                "n9 cores 0",
                "n10 cores 0",
            ],
        )],
    );
}

#[test]
fn occupied_leaves_shrink_ancestors_cumulatively() {
    assert_outcomes(
        "26.05",
        &IRREGULAR_TREE,
        &[(
            "salloc -N8 -w n7,n5",
            &[
                "n4 cores 0",
                "n5 cores 0",
                "n6 cores 0",
                "n7 cores 0",
                "n8 cores 0",
                "n9 cores 0",
                "n11 cores 0",
                "n12 cores 0",
            ],
        )],
    );
}

#[test]
fn distance_counts_occupied_switches() {
    assert_outcomes(
        "26.05",
        &WEIGHTED_TREE,
        &[(
            "salloc -N4-6",
            &[
                "n1 cores 0",
                "n2 cores 0",
                "n3 cores 0",
                "n4 cores 0",
                "n5 cores 0",
                "n6 cores 0",
            ],
        )],
    );
}

#[test]
fn sufficient_switch_needs_enough_cpus_since_23_11() {
    assert_outcomes(
        "22.05",
        &THREE_LEVELS,
        &[("salloc -n8", &["n10 cores 0-3", "n12 cores 0-3"])],
    );
    assert_outcomes(
        "26.05",
        &THREE_LEVELS,
        &[("salloc -n6", &["n4 cores 0-3", "n5 cores 0-1"])],
    );
}

#[test]
fn sufficient_switch_outranks_insufficient_switch() {
    assert_outcomes(
        "26.05",
        &THREE_LEVELS,
        &[("salloc -N1-2", &["n4 cores 0", "n5 cores 0"])],
    );
}

#[test]
fn smaller_sufficient_switch_ranks_higher() {
    assert_outcomes("26.05", &IRREGULAR_TREE, &[("salloc", &["n6 cores 0"])]);
}

#[test]
fn larger_insufficient_switch_ranks_higher() {
    assert_outcomes(
        "26.05",
        &DISJOINT_TREES,
        &[(
            "salloc -N4",
            &["n6 cores 0", "n7 cores 0", "n8 cores 0", "n9 cores 0"],
        )],
    );
}

#[test]
fn lower_level_ranks_higher() {
    assert_outcomes(
        "26.05",
        &ROOT_FIRST,
        &[("salloc -N3", &["n7 cores 0", "n8 cores 0", "n9 cores 0"])],
    );
}

#[test]
fn insufficient_leaves_are_compared_by_ancestors() {
    assert_outcomes(
        "26.05",
        &ROOT_FIRST,
        &[("salloc -N3", &["n7 cores 0", "n8 cores 0", "n9 cores 0"])],
    );
}

#[test]
fn farther_leaf_never_wins() {
    assert_outcomes(
        "26.05",
        &WEIGHTED_TREE,
        &[(
            "salloc -N4-6",
            &[
                "n1 cores 0",
                "n2 cores 0",
                "n3 cores 0",
                "n4 cores 0",
                "n5 cores 0",
                "n6 cores 0",
            ],
        )],
    );
}

#[test]
fn first_of_equal_leaves_wins() {
    assert_outcomes("26.05", &WEIGHTED_TREE, &[("salloc", &["n1 cores 0"])]);
}

#[test]
fn nearer_leaf_must_be_sufficient_since_23_11() {
    assert_outcomes(
        "22.05",
        &THREE_LEVELS,
        &[(
            "salloc --gpus=8",
            &[
                "n4 cores 0 gpu:2(IDX:0-1)",
                "n10 cores 0 gpu:2(IDX:0-1)",
                "n11 cores 0 gpu:2(IDX:0-1)",
                "n12 cores 0 gpu:2(IDX:0-1)",
            ],
        )],
    );
    assert_outcomes(
        "26.05",
        &THREE_LEVELS,
        &[(
            "salloc --gpus=8",
            &[
                "n10 cores 0 gpu:2(IDX:0-1)",
                "n11 cores 0 gpu:2(IDX:0-1)",
                "n12 cores 0 gpu:2(IDX:0-1)",
                "n13 cores 0 gpu:2(IDX:0-1)",
            ],
        )],
    );
}

#[test]
fn leaf_that_adds_no_node_ends_the_selection() {
    assert_outcomes(
        "26.05",
        &IRREGULAR_TREE,
        &[(
            "salloc -n39",
            &["rejected: Requested node configuration is not available"],
        )],
    );
}

#[test]
fn used_leaf_shrinks_its_ancestors_since_23_11() {
    assert_outcomes(
        "22.05",
        &ROOT_FIRST,
        &[(
            "salloc -N7",
            &[
                "n1 cores 0",
                "n7 cores 0",
                "n8 cores 0",
                "n9 cores 0",
                "n10 cores 0",
                "n11 cores 0",
                "n12 cores 0",
            ],
        )],
    );
    assert_outcomes(
        "26.05",
        &ROOT_FIRST,
        &[(
            "salloc -N7",
            &[
                "n1 cores 0",
                "n2 cores 0",
                "n7 cores 0",
                "n8 cores 0",
                "n9 cores 0",
                "n10 cores 0",
                "n11 cores 0",
            ],
        )],
    );
}

#[test]
fn distance_counts_used_leaves() {
    assert_outcomes(
        "26.05",
        &THREE_LEVELS,
        &[(
            "salloc --gpus=3",
            &["n10 cores 0 gpu:2(IDX:0-1)", "n12 cores 0 gpu:1(IDX:0)"],
        )],
    );
}

//! The rules of docs/node-choice.md.

use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::{Cluster, Scheduler, hostlist};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::build_cluster;
use crate::fixtures::Fixture;

const NO_NODES: &str = "Requested node configuration is not available";
const NO_TOPOLOGY: &str = "Requested topology configuration is not available";
const BAD_FEATURE: &str = "Invalid feature specification";

/// Six racks of four nodes, in aggregates of four racks.
const RACKS: Fixture = Fixture {
    slurm_conf: &[
        "TopologyPlugin=topology/block",
        "NodeName=a[1-4],b[1-4],c[1-4],d[1-4],e[1-4],f[1-4] CoresPerSocket=4 Gres=gpu:2",
        "NodeName=x[1-2] CoresPerSocket=4 Features=spare",
    ],
    gres_conf: &[
        "NodeName=a[1-4],b[1-4],c[1-4],d[1-4],e[1-4],f[1-4] Name=gpu File=/dev/nvidia[0-1]",
    ],
    topology_conf: &[
        "BlockName=a Nodes=a[1-4]",
        "BlockName=b Nodes=b[1-4]",
        "BlockName=c Nodes=c[1-4]",
        "BlockName=d Nodes=d[1-4]",
        "BlockName=e Nodes=e[1-4]",
        "BlockName=f Nodes=f[1-4]",
        "BlockSizes=4,16",
    ],
};

const FEATURES: Fixture = Fixture {
    slurm_conf: &[
        "NodeName=n[1-3] CoresPerSocket=4 Features=old,ib TmpDisk=100",
        "NodeName=n[4-5] CoresPerSocket=4 Features=new,ib TmpDisk=2048",
        "NodeName=n[6-8] CoresPerSocket=4 Features=new,eth",
    ],
    gres_conf: &[],
    topology_conf: &[],
};

const TREE: Fixture = Fixture {
    slurm_conf: &[
        "TopologyPlugin=topology/tree",
        "NodeName=n[1-6] CoresPerSocket=4",
    ],
    gres_conf: &[],
    topology_conf: &[
        "SwitchName=left Nodes=n[1-3]",
        "SwitchName=right Nodes=n[4-6]",
        "SwitchName=top Switches=left,right",
    ],
};

/// Returns the job's nodes, its error, or `pending`.
fn format_nodes(outcome: &JobOutcome, cluster: &Cluster) -> String {
    match &outcome.status {
        JobStatus::Rejected(error) => error.detail().unwrap_or_else(|| error.to_string()),
        JobStatus::Pending(_) => "pending".to_owned(),
        _ => hostlist::compress(
            outcome
                .grants()
                .iter()
                .map(|grant| cluster.node(grant.node).name),
        ),
    }
}

/// Submits an exclusive job for each of `jobs` in order. None may have a caveat.
#[track_caller]
fn assert_nodes(release: &str, fixture: &Fixture, jobs: &[(&str, &str)]) {
    let cluster = build_cluster(release.parse().unwrap(), fixture);
    let mut scheduler = Scheduler::idle(&cluster);
    for (options, expected) in jobs {
        let outcome = scheduler.submit(&format!("salloc --exclusive {options}"));
        assert_eq!(
            format_nodes(&outcome, &cluster),
            *expected,
            "{options} on {release}"
        );
        assert_eq!(outcome.unmodelled_options, [""; 0], "{options}");
    }
}

/// [`assert_nodes`] on an idle cluster for each job.
#[track_caller]
fn assert_idle_nodes(release: &str, fixture: &Fixture, jobs: &[(&str, &str)]) {
    for job in jobs {
        assert_nodes(release, fixture, &[*job]);
    }
}

#[test]
fn job_takes_the_tightest_block_and_the_last_on_a_tie() {
    let jobs = [
        ("-N2", "f[1-2]"),
        ("-N3", "e[1-3]"),
        ("-N2", "f[3-4]"),
        ("-N2-4", "d[1-2]"),
    ];
    assert_nodes("26.05", &RACKS, &jobs);
    assert_nodes("24.11", &RACKS, &jobs[..3]);
}

#[test]
fn large_job_stays_in_one_aggregate_and_its_quota_of_blocks() {
    let jobs = [
        ("-N6", "e[1-2],f[1-4]"),
        ("-w a[1-2]", "a[1-2]"),
        ("-w b[1-2]", "b[1-2]"),
        ("-w c[1-2]", "c[1-2]"),
        ("-N7", "pending"),
        ("-N6", "c[3-4],d[1-4]"),
    ];
    assert_nodes("26.05", &RACKS, &jobs);
}

#[test]
fn retry_excludes_the_smallest_node_after_a_larger_selected_one() {
    let fixture = Fixture {
        slurm_conf: &[
            "TopologyPlugin=topology/block",
            "NodeName=a[1-3],b[1-4] Sockets=2 CoresPerSocket=16 ThreadsPerCore=2 Gres=gpu:8",
        ],
        gres_conf: &["Name=gpu File=/dev/nvidia[0-7] Cores=0-15"],
        topology_conf: &[
            "BlockName=a Nodes=a[1-3]",
            "BlockName=b Nodes=b[1-4]",
            "BlockSizes=3",
        ],
    };
    let cluster = build_cluster("26.05".parse().unwrap(), &fixture);
    let mut scheduler = Scheduler::idle(&cluster);
    for node in ["b2", "b3", "b4"] {
        scheduler.submit(&format!("salloc -w {node} --gres=gpu:1"));
    }
    // If the retries kept the busy nodes, the job would start on three nodes of their block.
    let outcome = scheduler.predict("salloc --gpus=18 -N2");
    assert_eq!(format_nodes(&outcome, &cluster), NO_NODES);
}

#[test]
fn retry_of_24_11_excludes_one_node_at_its_threshold() {
    let fixture = Fixture {
        slurm_conf: &[
            "TopologyPlugin=topology/block",
            "NodeName=a[1-2] Sockets=2 CoresPerSocket=8 Gres=gpu:1",
            "NodeName=b[1-2] Sockets=4 CoresPerSocket=4 Gres=gpu:3",
        ],
        gres_conf: &[
            "NodeName=a[1-2] Name=gpu File=/dev/nvidia0 Cores=0-7",
            "NodeName=b[1-2] Name=gpu File=/dev/nvidia[0-2] Cores=0-3",
        ],
        topology_conf: &["BlockName=a Nodes=a[1-2]", "BlockName=b Nodes=b[1-2]"],
    };
    let cluster = build_cluster("24.11".parse().unwrap(), &fixture);
    // The last block is tried first, and has too few cores near a GPU. Without a1, the other is tighter.
    let command = "salloc -N1 -n1 -c6 --gres=gpu:1 --gres-flags=enforce-binding";
    let outcome = Scheduler::idle(&cluster).predict(command);
    assert_eq!(format_nodes(&outcome, &cluster), "a2");
}

#[test]
fn full_node_list_outside_the_blocks_runs_from_26_11() {
    let jobs = [("-N2 -w x[1-2]", "x[1-2]"), ("-N2 -w x1", NO_NODES)];
    assert_idle_nodes("26.11", &RACKS, &jobs);
    assert_idle_nodes("26.05", &RACKS, &[("-N2 -w x[1-2]", NO_NODES)]);
}

#[test]
fn batch_job_that_passes_its_test_only_on_the_open_nodes_runs() {
    let fixture = Fixture {
        slurm_conf: &[
            "TopologyPlugin=topology/block",
            "NodeName=a1 CoresPerSocket=8 Gres=gpu:1",
            "NodeName=b[1-2] CoresPerSocket=4 Gres=gpu:1",
        ],
        gres_conf: &["Name=gpu File=/dev/nvidia0"],
        topology_conf: &[
            "BlockName=b Nodes=b[1-2]",
            "BlockName=a Nodes=a1",
            "BlockSizes=2",
        ],
    };
    let cluster = build_cluster("26.11".parse().unwrap(), &fixture);
    let mut scheduler = Scheduler::idle(&cluster);
    // The tightest block has one GPU, and the retries exclude the smaller nodes of the other.
    let command = "sbatch -n2 --gpus-per-task=1 --exclusive --wrap=true";
    assert_eq!(
        format_nodes(&scheduler.predict(command), &cluster),
        NO_NODES
    );
    scheduler.submit("salloc -N1 -w a1 --exclusive");
    assert_eq!(
        format_nodes(&scheduler.predict(command), &cluster),
        "b[1-2]"
    );
}

#[test]
fn feature_count_with_an_arbitrary_distribution_has_a_caveat() {
    let cluster = build_cluster("24.11".parse().unwrap(), &FEATURES);
    let outcome = Scheduler::idle(&cluster).predict("salloc -C old*1 -m arbitrary -w n2,n2");
    assert!(outcome.has_unknown_allocation);
    assert!(outcome.unmodelled_options[0].starts_with("feature counts"));
}

#[test]
fn required_nodes_decide_the_domain() {
    let jobs = [
        ("-N3 -w b4", "b[1-2,4]"),
        ("-w a1,b1", NO_NODES),
        ("-N5 -w a1,b1,c1", NO_TOPOLOGY),
        ("-w a1,x1", NO_NODES),
        ("-N2 -C spare", "x[1-2]"),
    ];
    assert_idle_nodes("26.05", &RACKS, &jobs);
    assert_nodes("24.11", &RACKS, &[("-w a1,x1", NO_TOPOLOGY)]);
}

#[test]
fn segments_are_placed_one_by_one() {
    let jobs = [
        ("-N6 --segment=3", "e[1-3],f[1-3]"),
        ("-N4 --segment=2", "f[1-4]"),
        ("-N4 --segment=2 --spread-segments", "e[1-2],f[1-2]"),
        ("-N9 --segment=3", "d[1-3],e[1-3],f[1-3]"),
        (
            "-N9 --segment=3 --consolidate-segments",
            "b[1-3],c[1-3],d[1-3]",
        ),
        ("-N21 --segment=3", NO_NODES),
    ];
    assert_idle_nodes("26.05", &RACKS, &jobs);
}

#[test]
fn segment_rules_differ_by_release() {
    let client_error = "--segment=2 does not fit the job size (3): node count must be evenly \
                        divisible by segment size";
    for (options, old_expected, new_expected) in [
        ("-N3 --segment=2", NO_TOPOLOGY, client_error),
        ("-N2 --segment=4", NO_TOPOLOGY, "f[1-2]"),
        ("-N8 --segment=8", NO_TOPOLOGY, "e[1-4],f[1-4]"),
        ("-w a[1-2],f[1-2] --segment=2", NO_TOPOLOGY, "a[1-2],f[1-2]"),
        ("-N4 -w a1 --segment=2", NO_TOPOLOGY, NO_TOPOLOGY),
        ("-N4 --gpus=8 --segment=2", NO_NODES, "f[1-4]"),
        ("-N4 --gpus=7 --segment=2", NO_NODES, NO_TOPOLOGY),
    ] {
        assert_nodes("24.11", &RACKS, &[(options, old_expected)]);
        assert_nodes("26.05", &RACKS, &[(options, new_expected)]);
    }
}

#[test]
fn default_segment_size_applies_unless_overridden() {
    let fixture = Fixture {
        slurm_conf: &[
            "TopologyPlugin=topology/block",
            "DefSegmentSize=3",
            "NodeName=a[1-4],b[1-4],c[1-4],d[1-4],e[1-4],f[1-4] CoresPerSocket=4",
            "PartitionName=main Nodes=ALL Default=YES",
            "PartitionName=whole Nodes=ALL DefSegmentSize=0",
        ],
        gres_conf: &[],
        ..RACKS
    };
    let jobs = [
        ("-N6", "e[1-3],f[1-3]"),
        ("-N4", NO_TOPOLOGY),
        ("-N6 --segment=0", "e[1-2],f[1-4]"),
        ("-N6 -p whole", "e[1-2],f[1-4]"),
    ];
    assert_idle_nodes("26.11", &fixture, &jobs);
}

#[test]
fn constraints_filter_choose_and_count() {
    let jobs = [
        ("-N2 -C new,ib", "n[4-5]"),
        ("-N3 -C 'old|new&eth'", "n[6-8]"),
        ("-N6 -C 'old|(new&eth)'", "n[1-3,6-8]"),
        ("-N4 -C '[old|new]'", "n[4-7]"),
        ("-N2 -C 'ib&[eth|new]'", "n[4-5]"),
        ("-N3 -C '[(new&ib)|eth]'", "n[6-8]"),
        ("-N6 -C '[old|new]'", NO_NODES),
        ("-N4 -C 'eth*3'", "n[5-8]"),
        ("-C '[old*2&eth*1]'", "n[1-2,6]"),
        ("-N2 -C '[ib*1&old*1]'", "n[1-2]"),
        ("-N2 -C '[old*2&eth*1]'", NO_NODES),
        ("-N4 -C 'eth*4'", NO_NODES),
        ("-C '[(old|eth)*1&ib*1]'", "n[1,6]"),
    ];
    assert_idle_nodes("26.05", &FEATURES, &jobs);
}

#[test]
fn invalid_constraints_are_rejected() {
    for text in [
        "missing",
        "(old",
        "old)",
        "((old))",
        "old||new",
        "[old&new]",
        "[old*1|new]",
        "[old*1&new]",
        "[old|new]&[ib|eth]",
        "old*0",
        "(old*1)",
        "old*1&new*1",
    ] {
        assert_nodes(
            "26.05",
            &FEATURES,
            &[(&format!("-C '{text}'"), BAD_FEATURE)],
        );
    }
    assert_nodes("22.05", &FEATURES, &[("-N2 -C 'old*1&eth*1'", "n[1,6]")]);
}

#[test]
fn preference_replaces_the_constraint_while_its_nodes_are_free() {
    let jobs = [
        ("-N4 --prefer=eth", NO_NODES),
        (
            "--prefer=missing",
            "Invalid preferred feature specification",
        ),
        ("-N2 --prefer=eth -C old", "n[6-7]"),
        ("-N2 --prefer=eth -C old", "n[1-2]"),
        ("-N2 --prefer=eth -C old", "pending"),
    ];
    assert_nodes("26.05", &FEATURES, &jobs);
}

#[test]
fn validation_of_features_can_be_turned_off() {
    let fixture = Fixture {
        slurm_conf: &[
            "SchedulerParameters=ignore_prefer_validation,ignore_constraint_validation",
            "NodeName=n[1-2] Features=old",
        ],
        ..FEATURES
    };
    let jobs = [
        ("--prefer=missing", "n1"),
        ("-C missing", "pending"),
        ("-C '(old'", BAD_FEATURE),
    ];
    assert_nodes("26.05", &fixture, &jobs);
}

#[test]
fn contiguous_job_needs_one_sequence() {
    let jobs = [
        ("-N2 -w n1,n3 --contiguous", "n[1-2]"),
        ("-w n5", "n5"),
        ("-N4 --contiguous", "pending"),
        ("-N3 -w n4 --contiguous", "pending"),
        ("-N3 --contiguous", "n[6-8]"),
        ("-N5 -x n4 --contiguous", NO_NODES),
    ];
    assert_nodes("26.05", &FEATURES, &jobs);
}

#[test]
fn spread_job_takes_a_node_for_each_task() {
    for release in ["24.11", "26.05"] {
        assert_idle_nodes(
            release,
            &FEATURES,
            &[("-n4", "n1"), ("-n4 --spread-job", "n[1-4]")],
        );
    }
}

#[test]
fn spread_job_takes_a_node_of_every_weight_since_25_05() {
    let fixture = Fixture {
        slurm_conf: &[
            "NodeName=n[1-3] CPUs=4 Weight=1",
            "NodeName=n4 CPUs=4 Weight=2",
        ],
        ..FEATURES
    };
    assert_nodes("24.11", &fixture, &[("-N2 -n4 --spread-job", "n[1-2]")]);
    assert_nodes("26.05", &fixture, &[("-N2 -n4 --spread-job", "n[1-2,4]")]);
}

#[test]
fn job_waits_for_its_switch_count() {
    let jobs = [
        ("-N4 --switches=1", "pending"),
        ("-N4 --switches=2", "n[1-4]"),
        ("-N4 --switches=1@0", "n[1-4]"),
        ("-N2-5 --switches=1@10:00", "n[1-3]"),
        (
            "--switches=none",
            "Invalid numeric value \"none\" for --switches.",
        ),
    ];
    assert_idle_nodes("26.05", &TREE, &jobs);
}

#[test]
fn node_list_gives_its_greatest_count_that_fits() {
    let jobs = [
        ("-N1-7:4", "n[1-5]"),
        ("-N4,6", "pending"),
        ("-N1,2,4", "n[6-7]"),
    ];
    assert_nodes("26.05", &FEATURES, &jobs);
    assert_nodes(
        "22.05",
        &FEATURES,
        &[("-N1,2", "\"1,2\" is not a valid node count")],
    );
}

#[test]
fn tmp_needs_that_much_disk() {
    let error = "Temporary disk specification can not be satisfied";
    assert_nodes(
        "26.05",
        &FEATURES,
        &[("--tmp=2G", "n4"), ("--tmp=3G", error)],
    );
}

#[test]
fn ranks_follow_the_blocks_since_26_11() {
    let fixture = Fixture {
        slurm_conf: &["TopologyPlugin=topology/block", "NodeName=n[1-4]"],
        gres_conf: &[],
        topology_conf: &["BlockName=odd Nodes=n[1,3]", "BlockName=even Nodes=n[2,4]"],
    };
    for (release, command, expected) in [
        ("24.11", "srun -N4", [0, 1, 2, 3]),
        ("26.05", "srun -N4", [0, 2, 1, 3]),
        ("26.05", "srun -N4 --mem=1", [0, 1, 2, 3]),
        ("26.05", "#SBATCH -N4 --mem=0\nsrun a", [0, 1, 2, 3]),
        ("26.11", "srun -N4", [0, 2, 1, 3]),
    ] {
        let cluster = build_cluster(release.parse().unwrap(), &fixture);
        let outcome = Scheduler::idle(&cluster).predict(command);
        let tasks = outcome.steps[0].tasks.as_ref().unwrap();
        let nodes: Vec<usize> = tasks.iter().map(|task| task.node_index.index()).collect();
        assert_eq!(nodes, expected);
    }
}

#[test]
fn invalid_node_topology_drains_the_node_since_26_11() {
    let fixture = Fixture {
        slurm_conf: &[
            "TopologyPlugin=topology/block",
            "NodeName=n1 Topology=default:missing",
            "NodeName=n2",
        ],
        gres_conf: &[],
        topology_conf: &["BlockName=rack Nodes=n[1-2]"],
    };
    assert_nodes("26.11", &fixture, &[("-x n2", "pending"), ("-w n2", "n2")]);
}

#[test]
fn only_a_torus_without_yaml_is_fatal() {
    let has_fatal_error = |release: &str, slurm_conf, topology_conf| {
        let fixture = Fixture {
            slurm_conf,
            gres_conf: &[],
            topology_conf,
        };
        build_cluster(release.parse().unwrap(), &fixture)
            .slurm_conf
            .has_fatal_error
    };
    let torus = &[
        "ClusterName=a",
        "SlurmctldHost=b",
        "TopologyPlugin=topology/torus3d",
        "NodeName=n1",
    ];
    let tree = &[
        "ClusterName=a",
        "SlurmctldHost=b",
        "TopologyPlugin=topology/tree",
        "NodeName=n1",
    ];
    assert!(has_fatal_error("26.05", torus, &[]));
    assert!(!has_fatal_error(
        "24.11",
        tree,
        &["SwitchName=leaf Nodes=a:b"]
    ));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// A segment of one rack or less starts exactly if the racks have room for all segments.
    #[test]
    fn segments_fill_racks_in_whole_multiples(
        jobs in prop::collection::vec((1..=4_usize, 1..=4_usize), 1..8),
    ) {
        let cluster = build_cluster("26.11".parse().unwrap(), &RACKS);
        let mut scheduler = Scheduler::idle(&cluster);
        let mut free_counts = [4; 6];
        for (size, count) in jobs {
            let options = format!("-N{} --segment={size}", size * count);
            let outcome = scheduler.submit(&format!("salloc --exclusive --gres=gpu:1 {options}"));
            let capacity: usize = free_counts.iter().map(|free_count| free_count / size).sum();
            let expected_count = if capacity >= count { size * count } else { 0 };
            prop_assert_eq!(outcome.grants().len(), expected_count);
            for rack in outcome.grants().chunk_by(|a, b| a.node.index() / 4 == b.node.index() / 4) {
                prop_assert!(rack.len().is_multiple_of(size));
                free_counts[rack[0].node.index() / 4] -= rack.len();
            }
        }
    }

    #[test]
    fn any_constraint_gets_an_answer(text in r"(old|new|ib|[\[\]()&|,*]|[0-3]){0,12}") {
        let cluster = build_cluster("26.05".parse().unwrap(), &FEATURES);
        let outcome = Scheduler::idle(&cluster).predict(&format!("salloc -N2 -C '{text}'"));
        prop_assert!(matches!(outcome.grants().len(), 0 | 2));
        prop_assert!(outcome.unmodelled_options.is_empty());
    }
}

#[test]
fn job_waits_at_a_busy_count_before_an_impossible_one() {
    let options = "-N5 -C [old*1&eth*4]";
    assert_nodes("26.05", &FEATURES, &[(options, NO_NODES)]);
    let jobs = [("-w n[1-3]", "n[1-3]"), (options, "pending")];
    assert_nodes("26.05", &FEATURES, &jobs);
}

#[test]
fn blocks_reject_an_arbitrary_distribution_since_26_05() {
    let options = "-m arbitrary -w a1,a2,a2";
    let unsupported = "Requested operation not supported on this system";
    assert_nodes("24.11", &RACKS, &[(options, "a[1-2]")]);
    let jobs = [
        (options, unsupported),
        ("-m arbitrary -w a1,a2 --gres=gpu:3", NO_NODES),
    ];
    assert_idle_nodes("26.05", &RACKS, &jobs);
}

#[test]
fn node_stride_excludes_its_end_before_26_11() {
    assert_nodes("26.05", &FEATURES, &[("-N1-5:2 -C ib", "n[1-3]")]);
    assert_nodes("26.11", &FEATURES, &[("-N1-5:2 -C ib", "n[1-5]")]);
}

#[test]
fn node_without_a_task_gets_no_gpus_on_24_11() {
    let cluster = build_cluster("24.11".parse().unwrap(), &RACKS);
    let outcome = Scheduler::idle(&cluster).predict("salloc -n1 --gpus=4 -m block:block");
    assert!(outcome.unmodelled_options.is_empty());
    let allocations = outcome.list_known_allocations()[0];
    let has_gres: Vec<bool> = allocations
        .iter()
        .map(|node| !node.gres.is_empty())
        .collect();
    assert_eq!(has_gres, [true, false]);
}

fn predict_nodes(release: &str, fixture: &Fixture, command: &str) -> String {
    let cluster = build_cluster(release.parse().unwrap(), fixture);
    format_nodes(&Scheduler::idle(&cluster).predict(command), &cluster)
}

#[test]
fn block_of_a_light_node_is_filled_beyond_the_maximum_node_count() {
    let fixture = Fixture {
        slurm_conf: &[
            "TopologyPlugin=topology/block",
            "NodeName=a1 CoresPerSocket=1",
            "NodeName=a[2-4] CoresPerSocket=4 Weight=100",
        ],
        gres_conf: &[],
        topology_conf: &["BlockName=a Nodes=a[1-4]", "BlockSizes=4"],
    };
    assert_eq!(predict_nodes("26.11", &fixture, "salloc -N2 -n8"), "a[1-3]");
    assert_eq!(
        predict_nodes("24.11", &fixture, "salloc -N2 -n8"),
        "pending"
    );
}

#[test]
fn arbitrary_distribution_ignores_the_tree_since_26_05() {
    let fixture = Fixture {
        topology_conf: &["SwitchName=a Nodes=n[1-3]", "SwitchName=b Nodes=n[4-6]"],
        ..TREE
    };
    let command = "salloc -m arbitrary -w n1,n4,n4";
    assert_eq!(predict_nodes("26.05", &fixture, command), "n[1,4]");
    assert_eq!(predict_nodes("24.11", &fixture, command), NO_TOPOLOGY);
}

#[test]
fn required_nodes_that_are_too_small_are_a_topology_error_on_24_11() {
    let command = "salloc -N2 -n9 -w n1,n2";
    assert_eq!(predict_nodes("24.11", &TREE, command), NO_TOPOLOGY);
    assert_eq!(predict_nodes("26.05", &TREE, command), NO_NODES);
}

#[test]
fn least_loaded_node_that_fails_the_task_budget_is_lost_to_later_passes() {
    let fixture = Fixture {
        slurm_conf: &[
            "NodeName=n[1-2] Sockets=2 CoresPerSocket=12 Gres=gpu:8",
            "PartitionName=p Nodes=ALL Default=YES LLN=YES",
        ],
        gres_conf: &[
            "Name=gpu File=/dev/nvidia[0-3] Cores=0-11",
            "Name=gpu File=/dev/nvidia[4-7] Cores=12-23",
        ],
        topology_conf: &[],
    };
    let command = "salloc -N1 --ntasks-per-node=4 -c4 --gres=gpu:4";
    assert_eq!(predict_nodes("24.11", &fixture, command), NO_NODES);
    assert_eq!(predict_nodes("26.11", &fixture, command), "n1");
}

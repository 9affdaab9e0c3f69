//! What the headline and the verdict of a change count.

mod common;

use common::*;
use gresmap::compare::{NodeEffect, SideInput, align_sides};
use gresmap::report::{self, Comparison};
use gresmap::{Analysis, Session, Settings, Source, Timeline};
use gresmap_testing::build_seeded_config;
use gresmap_testing::clusters::{generate_faulty_cluster, load_samples};
use proptest::prelude::*;

const NODE_STATE: &str = "RealMemory=8000";
const SETTING: &str = "DefMemPerCPU=100";
const INVALID_CORES: (&str, &str) = ("Cores=4-7", "Cores=4-5");

fn compare_analyses(before: &Analysis, after: &Analysis) -> Comparison {
    report::build_comparison(before, after, &Timeline::from_analysis(before), &[])
}

/// Compares two edits of the fixture, with no job given.
fn compare_fixtures(before: Replacements, after: Replacements) -> Comparison {
    compare_analyses(
        &analyze_sources(&build_fixture(before)),
        &analyze_sources(&build_fixture(after)),
    )
}

fn compare_with_setting(line: &str) -> Comparison {
    compare_fixtures(&[], &[(SETTING, &format!("{SETTING}\n{line}"))])
}

/// Compares as the page does: `after` is complete, and `before` is not.
fn compare_aligned(before: &[Source], after: &[Source], settings: &Settings) -> Comparison {
    let before = Analysis::of(before, settings);
    let after = Analysis::of(after, settings);
    let describe_side = |analysis, is_complete| SideInput {
        analysis,
        is_complete,
        set_aside_files: &[],
    };
    let sides = align_sides(
        describe_side(&before, false),
        describe_side(&after, true),
        |sources| Session::default().update(sources, settings),
    );
    report::build_edit_comparison(&sides, &Timeline::from_analysis(&sides.before), &[])
}

#[track_caller]
fn assert_verdict(comparison: &Comparison, is_safe: bool, expected: &str) {
    assert!(comparison.summary.contains(expected), "{comparison:#?}");
    assert_eq!(comparison.is_safe, is_safe, "{comparison:#?}");
}

#[test]
fn configured_state_takes_nodes_out_of_service() {
    for state in ["DOWN", "drain", "FAIL", "FAILING", "FUTURE"] {
        let line = format!("{NODE_STATE} State={state}");
        let comparison = compare_fixtures(&[], &[(NODE_STATE, &line)]);
        assert_verdict(&comparison, false, "2 nodes would go out of service");
    }
    let comparison = compare_with_setting("DownNodes=vega2 State=DOWN");
    assert_verdict(&comparison, false, "1 node would go out of service");
}

#[test]
fn slurm_conf_that_loses_its_identity_is_unsafe() {
    assert_verdict(
        &compare_fixtures(&[], &[("SlurmctldHost=ctl\n", "")]),
        false,
        "would not start",
    );
    let truncated = compare_fixtures(&[], &[("ClusterName=lab\nSlurmctldHost=ctl\n", "")]);
    assert_verdict(&truncated, false, "if it is the whole file");
    assert!(truncated.rollout.is_empty());
}

#[test]
fn rollout_installs_the_included_file_that_changed() {
    let analyze_with_nodes = |nodes: &str| {
        let mut sources = build_fixture(&[(SETTING, "Include /etc/slurm/nodes.conf")]);
        sources.push(Source::file("nodes.conf", nodes));
        analyze_sources(&sources)
    };
    let before = analyze_with_nodes("NodeName=cpu1\n");
    let comparison = compare_analyses(&before, &analyze_with_nodes("NodeName=cpu[1-2]\n"));
    assert_eq!(comparison.rollout[0].files, ["/etc/slurm/nodes.conf"]);
}

#[test]
fn default_state_directory_is_not_copied_whole() {
    let comparison = compare_with_setting("StateSaveLocation=/var/spool/slurmctld");
    let mut actions = comparison.rollout.iter();
    let copy = actions
        .find(|action| action.action == "copy-state")
        .unwrap();
    assert!(copy.commands.is_empty() && copy.description.contains("`hash.*`"));
}

#[test]
fn slurmd_that_exits_takes_nodes_out_of_service() {
    let comparison = compare_fixtures(&[], &[("File=/dev/nvidia0", "Fiel=/dev/nvidia0")]);
    assert_verdict(&comparison, false, "2 nodes would go out of service");
}

#[test]
fn node_without_an_open_partition_is_out_of_service() {
    let comparison = compare_fixtures(&[], &[("Nodes=ALL", "Nodes=vega1")]);
    assert_verdict(&comparison, false, "1 node would go out of service");
    let comparison = compare_fixtures(&[], &[("Nodes=ALL", "Nodes=ALL State=INACTIVE")]);
    assert_verdict(&comparison, false, "2 nodes would go out of service");
}

#[test]
fn renamed_node_is_removed_and_added() {
    let comparison = compare_fixtures(&[], &[("vega[1-2]", "vega[1,3]")]);
    assert_verdict(
        &comparison,
        false,
        "1 node would be removed; 1 node would be added",
    );
}

#[test]
fn node_that_was_out_of_service_does_not_go_out_of_service() {
    let weight = (NODE_STATE, "RealMemory=8000 Weight=2");
    let comparison = compare_fixtures(&[INVALID_CORES], &[INVALID_CORES, weight]);
    assert_verdict(
        &comparison,
        true,
        "2 nodes already out of service would stay so",
    );

    let typo = ("File=/dev/nvidia0", "Fiel=/dev/nvidia0");
    let comparison = compare_fixtures(&[INVALID_CORES], &[typo]);
    assert_verdict(
        &comparison,
        false,
        "already out of service would lose slurmd",
    );
}

#[test]
fn added_node_is_reported_in_the_state_that_it_gets() {
    let third_node = ("vega[1-2]", "vega[1-3]");
    let comparison = compare_fixtures(&[INVALID_CORES], &[INVALID_CORES, third_node]);
    assert_eq!(
        comparison.summary,
        "1 node would be added but fail to register."
    );
    assert!(!comparison.is_safe);

    let future_node = (
        "PartitionName",
        "NodeName=spare State=FUTURE\nPartitionName",
    );
    let comparison = compare_fixtures(&[], &[future_node]);
    assert_verdict(&comparison, true, "1 node would be added but take no jobs");
}

#[test]
fn node_that_scontrol_shows_drained_is_not_resumed() {
    let snapshot = "NodeName=vega1 Arch=x86_64 CoresPerSocket=4\n   CPUAlloc=0 CPUTot=16\n   \
                    State=IDLE+DRAIN ThreadsPerCore=2\n\n\
                    NodeName=vega2 Arch=x86_64 CoresPerSocket=4\n   CPUAlloc=0 CPUTot=16\n   \
                    State=IDLE ThreadsPerCore=2\n";
    let comparison = compare_analyses(
        &analyze_fixture_with_paste(&[], snapshot),
        &analyze_fixture_with_paste(&[("a100", "nvidia_a100")], snapshot),
    );
    assert_eq!(comparison.resume.as_deref(), Some("vega2"));
    // Both nodes are known to be idle, so no job ends.
    assert_verdict(&comparison, true, "1 node already out of service");
}

#[test]
fn jobs_count_even_if_none_was_given() {
    for line in [
        "SelectType=select/linear\nSelectTypeParameters=CR_Memory",
        "StateSaveLocation=/srv/state",
        "ClusterName=other",
        "AuthType=auth/slurm",
        "SwitchType=switch/hpe_slingshot",
    ] {
        assert_verdict(&compare_with_setting(line), false, "job would be");
    }
    let comparison = compare_fixtures(&[], &[("=main", "=batch")]);
    assert_verdict(
        &comparison,
        false,
        "jobs of partition `main` would be ended",
    );
    let comparison = compare_fixtures(&[], &[("a100", "nvidia_a100")]);
    assert_verdict(
        &comparison,
        false,
        "jobs that run on 2 nodes would be ended",
    );
}

#[test]
fn default_that_is_written_out_ends_no_job() {
    for line in [
        "AuthType=auth/munge",
        "SwitchType=switch/none",
        "SlurmctldPort=6817",
        "StateSaveLocation=/var/spool/",
        "ClusterName=LAB",
    ] {
        assert_verdict(&compare_with_setting(line), true, "1 setting would change");
    }
}

#[test]
fn unmodelled_keys_are_listed() {
    let comparison = compare_fixtures(
        &[],
        &[
            (SETTING, "DefMemPerCPU=100\nKillWait=45"),
            ("Default=YES", "Default=YES GraceTime=9"),
            ("ConstrainDevices=yes", "ConstrainCores=yes"),
            (
                NODE_STATE,
                "RealMemory=8000 TmpDisk=5 NodeAddr=10.0.0.[1-2]",
            ),
        ],
    );
    assert_eq!(
        comparison.settings,
        [
            "slurm.conf: `KillWait=45` is added",
            "slurm.conf, `PartitionName=main`: `GraceTime=9` is added",
            "cgroup.conf: `ConstrainDevices=yes` is removed",
            "cgroup.conf: `ConstrainCores=yes` is added",
            "slurm.conf, `NodeName=vega[1-2]`: `NodeAddr=10.0.0.[1-2]` is added",
        ]
    );
    assert_eq!(comparison.nodes[0].differences, ["`TmpDisk=5` is added"]);
}

#[test]
fn changed_secret_is_listed_without_its_value() {
    let comparison = compare_fixtures(
        &[(SETTING, "JobCompPass=swordfish")],
        &[(SETTING, "JobCompPass=marlin")],
    );
    assert_eq!(
        comparison.settings,
        ["slurm.conf: `JobCompPass` gets another value"]
    );
    assert!(!comparison.steps.is_empty());
}

#[test]
fn spelling_and_layout_change_nothing() {
    let comparison = compare_fixtures(
        &[],
        &[
            (
                "NodeName=vega[1-2]",
                "NodeName=DEFAULT Sockets=2\nnodename=vega[1-2]",
            ),
            ("Sockets=2 CoresPerSocket", "corespersocket"),
            ("Default=YES", "default=yes"),
            ("CR_Core_Memory", "cr_core_memory"),
            ("Name=gpu Type", "name=gpu type"),
            ("\n", "\r\n"),
        ],
    );
    assert_eq!(comparison.summary, "No node would change.");
    assert!(comparison.steps.is_empty(), "{comparison:#?}");
}

#[test]
fn syntax_error_in_cgroup_conf_is_unsafe() {
    let broken = (
        "ConstrainDevices=yes",
        "ConstrainDevices=yes\nConstrainCores",
    );
    assert!(!compare_fixtures(&[], &[broken]).is_safe);
}

#[test]
fn changed_gres_is_unchecked_without_gres_conf() {
    let analyze = |edits| analyze_sources(&build_fixture(edits)[..1]);
    let comparison = compare_analyses(&analyze(&[]), &analyze(&[("a100:4", "a100:8")]));
    assert_verdict(
        &comparison,
        false,
        "2 nodes cannot be checked without gres.conf",
    );

    let comparison = compare_analyses(&analyze(&[]), &analyze(&[("Default=YES", "MaxTime=9")]));
    assert_verdict(&comparison, true, "2 settings would change");
    assert!(comparison.assumptions[0].starts_with("Neither side has gres.conf"));
}

#[test]
fn removed_gres_conf_is_not_replaced() {
    let before = build_fixture(&[]);
    let mut after = before.clone();
    after.remove(1);
    let comparison = compare_aligned(&before, &after, &Settings::default());
    assert_verdict(&comparison, false, "2 nodes would go out of service");
    assert!(comparison.assumptions[0].contains("gres.conf, so it is taken to be deleted"));
    assert!(
        comparison
            .rollout
            .iter()
            .all(|step| step.action != "install-files")
    );
    let mut steps = comparison.rollout.iter();
    let removal = steps.find(|step| step.action == "remove-files").unwrap();
    assert_eq!(removal.files, ["gres.conf"]);
}

/// Checks the rules that hold between the verdict, the nodes and the rollout of any change.
fn assert_consistent(comparison: &Comparison) {
    for change in &comparison.nodes {
        let leaves_service = change.before == "up" && change.after != "up";
        assert!(!(leaves_service && comparison.is_safe), "{comparison:#?}");
        let is_outage = change.effect == NodeEffect::LeavesService;
        assert!(!is_outage || change.before == "up", "{comparison:#?}");
    }
    let claims_no_outage = comparison.summary.contains("none go out of service");
    assert!(comparison.is_safe || !claims_no_outage, "{comparison:#?}");
    let has_changes = !comparison.nodes.is_empty() || !comparison.settings.is_empty();
    if comparison.is_safe && has_changes {
        assert!(!comparison.rollout.is_empty(), "{comparison:#?}");
    }
    let count_steps = |name| {
        comparison
            .rollout
            .iter()
            .filter(|step| step.action == name)
            .count()
    };
    assert_eq!(
        count_steps("stop-controller"),
        count_steps("start-controller")
    );
}

fn assert_unchanged(sources: &[Source], settings: &Settings) {
    let analysis = Analysis::of(sources, settings);
    let comparison = compare_aligned(sources, sources, settings);
    assert_eq!(
        comparison.is_safe,
        !analysis.cluster.slurm_conf.has_fatal_error
    );
    assert!(comparison.nodes.is_empty(), "{comparison:#?}");
    assert!(comparison.settings.is_empty(), "{comparison:#?}");
    assert!(comparison.rollout.is_empty(), "{comparison:#?}");
}

proptest! {
    #![proptest_config(build_seeded_config(128))]

    #[test]
    fn verdict_agrees_with_nodes_and_rollout(
        before in generate_faulty_cluster(),
        after in generate_faulty_cluster(),
    ) {
        assert_unchanged(&before.sources, &before.settings);
        assert_consistent(&compare_aligned(&before.sources, &after.sources, &before.settings));
        let mut fixed = before.sources.clone();
        gresmap::fix::converge(&mut fixed, &before.settings);
        assert_consistent(&compare_aligned(&before.sources, &fixed, &before.settings));
        assert_consistent(&compare_aligned(&fixed, &before.sources, &before.settings));
    }
}

#[test]
fn sample_equals_itself_and_is_consistent_with_the_next() {
    let mut samples = load_samples();
    samples.push(("fixture".to_owned(), build_fixture(&[])));
    let settings = Settings::default();
    for (index, (path, sources)) in samples.iter().enumerate() {
        println!("{path}");
        assert_unchanged(sources, &settings);
        let (_, next_sources) = &samples[(index + 1) % samples.len()];
        assert_consistent(&compare_aligned(sources, next_sources, &settings));
    }
}

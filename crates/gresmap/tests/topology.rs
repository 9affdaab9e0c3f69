//! topology.yaml, host list functions, and the selection of the release.

mod common;

use common::*;
use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::compare::{SideInput, align_sides};
use gresmap::document::Document;
use gresmap::{Analysis, Release, Scheduler, Session, Settings, Source, Timeline, report};
use gresmap_testing::build_seeded_config;
use proptest::prelude::*;
use serde_json::Value;

const IDENTITY: &str = "ClusterName=lab\nSlurmctldHost=ctl\n";
const NODES: &str = "NodeName=vega[1-2] CPUs=8 RealMemory=8000 Features=old
NodeName=vega[3-4] CPUs=8 RealMemory=8000 Features=new
PartitionName=main Nodes=ALL Default=YES
";
const YAML: &str = "---
# Maintained by Alice.
- topology: racks
  tree:
    switches:
      - switch: top # café
        children: vegaleft,right
      - {switch: vegaleft, nodes: \"vega[1,3]\"}
      - switch: right
        nodes: >-
          vega2,
          vega4
- topology: plain
  flat: true
- topology: cubes
  block:
    block_sizes: [2]
    blocks:
      - block: b1
        nodes: vega[1-4]
";

fn build_sources(slurm_lines: &str, yaml: Option<&str>) -> Vec<Source> {
    let slurm_conf = Source::file("slurm.conf", format!("{IDENTITY}{NODES}{slurm_lines}\n"));
    let yaml = yaml.map(|text| Source::file("topology.yaml", text));
    [slurm_conf].into_iter().chain(yaml).collect()
}

fn list_job_nodes(analysis: &Analysis, request: &str) -> Vec<usize> {
    let outcome = Scheduler::idle(&analysis.cluster).submit(request);
    let grants = outcome.grants().iter();
    grants.map(|grant| grant.node.index() + 1).collect()
}

fn analyze_bundle(sources: &[Source]) -> Analysis {
    let options = BundleOptions {
        scope: BundleScope::Everything,
        renames_hosts: true,
    };
    let document = Document::new(sources.to_vec());
    let bundle = build_bundle(&document, &Session::default(), options);
    for source in &bundle.sources {
        assert!(
            !source.text.contains("vega") && !source.text.contains("Alice"),
            "{}",
            source.text
        );
    }
    Session::default().update(&bundle.sources, &Settings::default())
}

/// Each line has files, and whether real slurmctld started on them.
#[test]
fn startup_matches_the_recordings() {
    let mut differences = Vec::new();
    for line in include_str!("inputs/topology-startup.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let mut sources = Vec::new();
        for (name, text) in case["files"].as_object().unwrap() {
            let prefix = if name == "slurm.conf" { IDENTITY } else { "" };
            sources.push(Source::file(
                name,
                format!("{prefix}{}", text.as_str().unwrap()),
            ));
        }
        for (release, starts) in case["starts"].as_object().unwrap() {
            let analysis = analyze_for_release(release, &sources);
            if *starts == analysis.cluster.slurm_conf.has_fatal_error {
                differences.push(format!("{} on {release}", case["id"]));
            }
        }
    }
    assert_eq!(differences, [""; 0]);
}

#[test]
fn each_partition_has_its_topology() {
    let lines = "TopologyPlugin=topology/block\nPartitionName=a Nodes=ALL Topology=plain\n\
                 PartitionName=b Nodes=ALL Topology=cubes";
    let sources = build_sources(lines, Some(YAML));
    for analysis in [analyze_sources(&sources), analyze_bundle(&sources)] {
        assert_eq!(get_problem_rules(&analysis), [""; 0]);
        assert_eq!(list_job_nodes(&analysis, "salloc -N2"), [1, 3]);
        assert_eq!(list_job_nodes(&analysis, "salloc -N2 -p a"), [1, 2]);
        let list_unmodelled = |request| {
            Scheduler::idle(&analysis.cluster)
                .submit(request)
                .unmodelled_conditions
        };
        assert!(list_unmodelled("salloc -N2").is_empty());
        assert!(list_unmodelled("salloc -p b").is_empty());
    }
    let old = analyze_for_release("24.11", &build_sources("", Some(YAML)));
    assert_eq!(get_problem_rules(&old), ["topology-ignored"]);
    assert_eq!(list_job_nodes(&old, "salloc -N2"), [1, 2]);
}

#[test]
fn node_line_moves_its_node() {
    let sources = build_sources(
        "NodeName=vega5 CPUs=8 RealMemory=8000 Topology=racks:right",
        Some(YAML),
    );
    for analysis in [analyze_sources(&sources), analyze_bundle(&sources)] {
        assert_eq!(list_job_nodes(&analysis, "salloc -N3"), [2, 4, 5]);
    }
    let without_yaml = analyze_sources(&sources[..1]);
    assert_eq!(get_problem_rules(&without_yaml), ["undefined-topology"]);
}

#[test]
fn paste_is_recognised_by_content() {
    for yaml in [
        YAML.to_owned(),
        YAML.replace('\n', "\r\n"),
        format!("$ cat /etc/slurm/topology.yaml\n{YAML}$ cat slurm.conf\n"),
        format!("Here is our file:\n```yaml\n{YAML}```\nAnd this is the other one:\n"),
        prefix_lines("> ", YAML) + "\n",
    ] {
        let sources = [Source::pasted(format!("{yaml}{IDENTITY}{NODES}"))];
        for analysis in [analyze_sources(&sources), analyze_bundle(&sources)] {
            assert_eq!(get_problem_rules(&analysis), [""; 0], "{yaml}");
            assert_eq!(list_job_nodes(&analysis, "salloc -N2"), [1, 3], "{yaml}");
        }
    }
    let playbook = format!("{IDENTITY}{NODES}- block:\n    - name: a task\n");
    assert!(
        !analyze_paste(&playbook)
            .cluster
            .slurm_conf
            .uses_topology_yaml
    );
}

#[test]
fn misspelt_key_is_located_and_fixed() {
    let mut sources = build_sources("", Some(&YAML.replace("children", "childen")));
    let analysis = analyze_sources(&sources);
    let span = get_finding(&analysis, "topology-ignored").span.unwrap();
    assert_eq!((span.line, span.start, span.end), (7, 8, 15));
    apply_all_fixes(&mut sources);
    assert_eq!(sources[1].text, YAML);
}

#[test]
fn aliases_and_deep_nesting_are_not_expanded() {
    let mut aliases = "a0: &a0 [x, x]\n".to_owned();
    for level in 1..60 {
        aliases += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    for (yaml, rule) in [
        (aliases, "bad-topology-yaml"),
        ("- ".repeat(5_000), "past-limit"),
    ] {
        let sources = build_sources("", Some(&yaml));
        assert_eq!(get_problem_rules(&analyze_sources(&sources)), [rule]);
        assert_eq!(get_problem_rules(&analyze_bundle(&sources)), [rule]);
    }
}

#[test]
fn comparison_lists_edits_and_deletion() {
    let before = analyze_sources(&build_sources("", Some(YAML)));
    let compare = |yaml: Option<&str>| {
        let after = analyze_sources(&build_sources("", yaml));
        let [old, new] = [&before, &after].map(|analysis| SideInput {
            analysis,
            is_complete: true,
            set_aside_files: &[],
        });
        let sides = align_sides(old, new, |sources| {
            Session::default().update(sources, &Settings::default())
        });
        report::build_edit_comparison(&sides, &Timeline::from_analysis(&before), &[])
    };
    assert_eq!(
        compare(Some(&YAML.replace("[1,3]", "1"))).settings,
        ["topology.yaml, `switch=racks:vegaleft`: `nodes=vega[1,3]` becomes `nodes=vega1`"]
    );
    assert!(compare(None).steps[0].starts_with("Delete topology.yaml"));
}

#[test]
fn host_list_functions_select_nodes() {
    for (list, expected) in [
        ("feature{new}", [3, 4]),
        ("switch{vegaleft}", [1, 3]),
        ("switchwith{vega4}", [2, 4]),
    ] {
        let sources = build_sources(&format!("PartitionName=a Nodes={list}"), Some(YAML));
        let analysis = analyze_sources(&sources);
        assert_eq!(get_problem_rules(&analysis), [""; 0]);
        assert_eq!(
            list_job_nodes(&analysis, &format!("salloc -w '{list}'")),
            expected
        );
        assert_eq!(list_job_nodes(&analysis, "salloc -N2 -p a"), expected);
        assert_eq!(
            list_job_nodes(&analyze_bundle(&sources), "salloc -N2 -p a"),
            expected
        );
    }
    for (release, lines, is_fatal) in [
        ("24.05", "PartitionName=a Nodes=feature{new}", true),
        ("24.11", "PartitionName=a Nodes=other{new}", false),
        (
            "24.11",
            "NodeSet=s Nodes=feature{new}\nPartitionName=a Nodes=s",
            true,
        ),
    ] {
        let analysis = analyze_for_release(release, &build_sources(lines, None));
        assert_eq!(get_problem_rules(&analysis), ["undefined-node"]);
        assert_eq!(
            analysis.cluster.slurm_conf.has_fatal_error, is_fatal,
            "{lines}"
        );
    }
}

#[test]
fn memory_percent_lowers_the_required_memory() {
    let analyze = |percent: &str| {
        let settings = format!("SlurmctldParameters=node_reg_mem_percent={percent}\nGresTypes");
        analyze_sources(&build_fixture(&[
            ("RealMemory=8000", "RealMemory=9000"),
            ("GresTypes", &settings),
        ]))
    };
    assert!(!list_rules(&analyze("90")).contains(&"too-little-memory"));
    let reason = analyze("95.5").cluster.classes[0]
        .registration
        .reason
        .clone();
    assert!(reason.unwrap().contains("< 95.50% of configured:9000"));
}

#[test]
fn release_is_inferred_with_a_warning_and_without_fixes() {
    let analysis = analyze_sources(&build_sources("SelectType=select/cons_res", None));
    assert_eq!(analysis.cluster.release, Release::V23_02);
    assert_eq!(get_problem_rules(&analysis), ["release-inferred"]);
    assert!(analysis.assumptions[0].ends_with("fit 20.11, 21.08, 22.05, 23.02."));

    let analysis = analyze_sources(&build_sources(
        "SelectType=select/cons_res\nNoSuchSetting=1",
        None,
    ));
    assert_eq!(get_finding(&analysis, "unknown-key").fix, None);
    assert!(analysis.cluster.slurm_conf.has_fatal_error);
}

#[test]
fn contradiction_names_the_releases_that_fit() {
    let chosen = analyze_for_release("24.11", &build_sources("SelectType=select/cons_res", None));
    assert!(chosen.cluster.slurm_conf.has_fatal_error);
    assert!(chosen.assumptions[0].ends_with("22.05, 23.02."));

    let mixed = analyze_sources(&build_sources("SelectType=select/cons_res", Some(YAML)));
    assert_eq!(mixed.cluster.release, Release::default());
    assert!(mixed.assumptions[0].ends_with("No release fits, since it also has topology.yaml."));
}

#[test]
fn unmodelled_version_is_approximated() {
    for (version, release, is_fatal) in [
        ("19.05.5", Release::V20_11, true),
        ("99.05.1", Release::ALL[0], false),
    ] {
        let mut sources = build_sources("NoSuchSetting=1", None);
        sources.push(Source::pasted(format!("$ sinfo -V\nslurm {version}\n")));
        let analysis = analyze_sources(&sources);
        assert_eq!(analysis.cluster.release, release);
        assert_eq!(analysis.cluster.slurm_conf.has_fatal_error, is_fatal);
        assert!(analysis.assumptions[0].contains("which gresmap does not model"));
    }
}

proptest! {
    #![proptest_config(build_seeded_config(128))]

    #[test]
    fn damaged_yaml_leaks_nothing_through_a_bundle(
        line_index in 0..YAML.lines().count(),
        text in "[- :\\[\\]{}&*!|>'\"#é\t]{1,4}",
        is_prefix: bool,
    ) {
        let mut lines: Vec<String> = YAML.lines().map(str::to_owned).collect();
        let line = &mut lines[line_index];
        line.insert_str(if is_prefix { 0 } else { line.len() }, &text);
        let bundle = analyze_bundle(&build_sources("", Some(&lines.join("\n"))));
        prop_assert!(bundle.cluster.slurm_conf.uses_topology_yaml);
    }
}

//! Planned machines: the catalogue, their settings, and real output beside them.

mod common;

use common::{
    HARDWARE, analyze_paste, analyze_sources, format_clush_output, get_finding, get_problem_rules,
};
use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::catalog::{ENTRIES, MachinePlan, format_planned_source};
use gresmap::document::Document;
use gresmap::generate::{GeneratorOptions, generate_config};
use gresmap::paste::split_paste;
use gresmap::{Analysis, Scheduler, Session, Source, report};
use gresmap_testing::build_seeded_config;
use gresmap_testing::clusters::load_samples;
use proptest::prelude::*;

/// The plan of the fixture's hardware, except for its NVLinks.
const FIXTURE_PLAN: &str = "pcie card=a100 cores=4 memory=8G";

/// The names of real samples, each with the plan of its model and its CPUs.
const SAMPLE_PLANS: [(&str, &str); 10] = [
    ("dgx-a100-8x-nps4", "hgx-a100"),
    ("hgx-h100-8x-intel-2s", "hgx-h100 cores=48"),
    ("hgx-h100-8x-driver535", "hgx-h100"),
    ("hgx-h200-8x-raw", "hgx-h200 cores=64"),
    ("hgx-b200-8x-snc", "hgx-b200 cores=72 numa=3"),
    ("a100-sxm-4x-docs-table", "hgx-a100-4"),
    ("gh200-1x-lscpu", "gh200"),
    ("gh200-4x", "gh200-4"),
    ("gb200-4x-numa-lists", "gb200-nvl72"),
    ("mi300a-4x", "mi300a"),
];

fn format_plan(text: &str, nodes: &str) -> String {
    format_planned_source(&text.parse().unwrap(), nodes).unwrap()
}

fn list_planned_nodes(analysis: &Analysis) -> Vec<&str> {
    let profiles = analysis.profiles.iter();
    let planned = profiles.filter(|profile| profile.machine.plan.is_some());
    planned
        .map(|profile| profile.matched_hostlist.as_str())
        .collect()
}

#[test]
fn each_model_runs_a_job_on_all_its_gpus_and_has_no_device_file() {
    for entry in &ENTRIES {
        let analysis = analyze_paste(&format_plan(entry.name, "n[1-2]"));
        assert_eq!(get_problem_rules(&analysis), [""; 0], "{}", entry.name);
        let request = format!("-N2 --gres=gpu:{}", entry.gpu_count);
        let outcome = Scheduler::idle(&analysis.cluster).predict(&request);
        let job = report::build_job(
            &outcome,
            &gresmap::Timeline::from_analysis(&analysis),
            &analysis,
        );
        assert_eq!(job.nodes.len(), 2, "{}", entry.name);
        assert_eq!(job.nodes[0].files, None, "{}", entry.name);

        let config = generate_config(&analysis, &GeneratorOptions::default()).unwrap();
        let settings = common::list_setting_lines(&config.gres_conf);
        assert!(
            settings.iter().all(|line| !line.contains("/dev/")),
            "{}",
            config.gres_conf
        );
    }
}

#[test]
fn the_models_match_real_output() {
    let hgx_example = include_str!("../../../static/examples/hgx.txt");
    let mut cases = vec![(
        vec![Source::pasted(hgx_example)],
        "hgx-h100 cores=32 threads=1",
    )];
    for (path, sources) in load_samples() {
        if let Some((_, plan)) = SAMPLE_PLANS.iter().find(|(name, _)| path.ends_with(name)) {
            cases.push((sources, plan));
        }
    }
    for (sources, text) in cases {
        let planned = text.parse::<MachinePlan>().unwrap().build_machine();
        let real = &analyze_sources(&sources).profiles[0].machine;
        assert_eq!(real.list_differences(&planned), [], "{text}");
    }
}

#[test]
fn the_numa_mode_moves_the_gpus() {
    let get_numa_nodes = |text: &str| {
        let analysis = analyze_paste(&format_plan(text, "n1"));
        let numa_nodes = report::build_machine(&analysis.profiles[0]).numa_affinity;
        numa_nodes.into_iter().flatten().collect::<String>()
    };
    assert_eq!(get_numa_nodes("hgx-a100"), "33117755");
    assert_eq!(get_numa_nodes("HGX-A100, NUMA=1"), "00001111");
    assert_eq!(get_numa_nodes("pcie gpus=3 gpu-numa=1:1:0"), "110");
}

#[test]
fn a_wrong_setting_is_named_and_gives_no_nodes() {
    for (text, expected) in [
        ("dgx", "The machines are hgx-a100, "),
        ("hgx-h100 gpus=4", "has a fixed `gpus`"),
        ("hgx-h100 numa=3", "56 cores do not divide into 3"),
        ("pcie gpus=99999", "from 1 to 256"),
        ("pcie gpu-numa=0:2", "must list 4 NUMA nodes below 2"),
        ("pcie memory=12M", "such as 512G"),
    ] {
        let analysis = analyze_paste(&format!("Planned machine: {text}\n"));
        assert!(
            get_finding(&analysis, "unreadable-output")
                .message
                .contains(expected),
            "{text}"
        );
        assert!(analysis.cluster.classes.is_empty());
    }
}

#[test]
fn real_output_replaces_the_plan_of_its_own_node() {
    let text = format_plan(FIXTURE_PLAN, "vega[1-3]") + &format_clush_output("vega2", HARDWARE);
    let analysis = analyze_paste(&text);
    assert_eq!(get_problem_rules(&analysis), ["differs-from-plan"]);
    let message = &get_finding(&analysis, "differs-from-plan").message;
    assert!(
        message.starts_with("`vega2`")
            && message.contains("NV4 between GPU0 and GPU1 instead of NODE")
    );
    assert_eq!(list_planned_nodes(&analysis), ["vega[1,3]"]);
}

#[test]
fn the_only_unnamed_output_replaces_the_whole_plan() {
    let plan = Source::pasted(format_plan(FIXTURE_PLAN, "vega[1-3]"));
    let analysis = analyze_sources(&[plan, Source::pasted(HARDWARE)]);
    assert_eq!(list_planned_nodes(&analysis), [""; 0]);
    assert_eq!(analysis.profiles[0].matched_hostlist, "vega[1-3]");
    assert!(
        get_finding(&analysis, "differs-from-plan")
            .message
            .starts_with("`vega[1-3]`")
    );
}

#[test]
fn output_without_gpus_is_compared_and_replaces_nothing() {
    let lscpu = "Thread(s) per core: 1\nCore(s) per socket: 56\nSocket(s): 2\n";
    let analysis =
        analyze_paste(&(format_plan("hgx-h100", "n[1-2]") + &format_clush_output("n1", lscpu)));
    assert!(
        get_finding(&analysis, "differs-from-plan")
            .message
            .contains("112 CPUs instead of 224")
    );
    assert_eq!(list_planned_nodes(&analysis), ["n[1-2]"]);
}

#[test]
fn plans_survive_line_endings_splitting_and_bundles() {
    let text = format_plan("mi300a", "apu[1-2]")
        + &format_plan("pcie nics=0", "vega1")
        + &format_plan("gh200", "apu2");
    let document = Document::new(split_paste(&text.replace('\n', "\r\n")));
    let options = BundleOptions {
        scope: BundleScope::Cluster,
        renames_hosts: false,
    };
    let bundle = build_bundle(&document, &Session::default(), options);
    let analysis = Session::default().update(&bundle.sources, &bundle.settings());
    assert_eq!(list_planned_nodes(&analysis), ["apu1", "vega1", "apu2"]);
}

proptest! {
    #![proptest_config(build_seeded_config(200))]

    #[test]
    fn a_plan_that_parses_builds_its_gpus_and_formats_to_itself(
        text in "(pcie|hgx-a100|gh200-4)([ ,](gpus|sockets|cores|threads|numa|nics|memory|gpu-numa)=[0-9:T]{1,2}){0,3}",
    ) {
        if let Ok(plan) = text.parse::<MachinePlan>() {
            let machine = plan.build_machine();
            prop_assert_eq!(machine.topology_matrix.len(), machine.gpus.len() + machine.nics.len());
            prop_assert_eq!(plan.to_string().parse::<MachinePlan>(), Ok(plan));
        }
    }
}

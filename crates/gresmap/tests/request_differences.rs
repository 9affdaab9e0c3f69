//! Checks each cause that the comparison of two requests names, by predicting changed requests.

mod common;

use std::collections::BTreeMap;

use common::{analyze_sources, build_fixture};
use gresmap::{Analysis, Scheduler, Timeline, explain};

const GPU_OPTIONS: [&str; 6] = [
    "",
    "--gres=gpu:1",
    "--gres=gpu:2",
    "--gpus=2",
    "--gres=gpu:4",
    "--gpus=4",
];

const OTHER_OPTIONS: [&str; 14] = [
    "",
    "--mem=900G",
    "--mem=7000",
    "-c16",
    "-c32",
    "-n4",
    "-n4 -m block:block",
    "--exclusive",
    "-w vega2",
    "-x vega1",
    "-N2",
    "-p nosuch",
    "-p second",
    "-p second -t 99",
];

/// The commands that run before the requests.
const TIMELINES: [&[&str]; 4] = [
    &[],
    &["busy vega1 mem=4000"],
    &["busy vega1 gpus=0-2", "busy vega2 gpus=0"],
    &["busy vega1 cores=0-6"],
];

#[derive(Clone, Copy)]
struct TestRequest {
    gpu_option: &'static str,
    other_options: &'static str,
}

impl TestRequest {
    fn format_options(self) -> String {
        format!("{} {}", self.gpu_option, self.other_options)
    }
}

/// The node `vega1` has one pair of GPUs with NVLink, on which `--gres` and `--gpus` disagree.
fn analyze_cluster() -> Analysis {
    analyze_sources(&build_fixture(&[
        (
            "Default=YES",
            "Default=YES\nPartitionName=second Nodes=vega2 MaxTime=10",
        ),
        ("Cores=4-7", "Cores=0-3"),
        ("Links=-1,4,0,0", "Links=-1,0,0,0"),
        ("Links=4,-1,0,0", "Links=0,-1,0,0"),
    ]))
}

/// Checks the claim that a node cannot serve `request`, and returns the resource that it blames.
fn check_node_rejection(cause: &str, request: TestRequest, scheduler: &Scheduler) -> &'static str {
    let node = cause.split(' ').nth(2).unwrap();
    let runs_on_node = |options: &str| {
        let outcome = scheduler.predict(&format!("{options} -w {node}"));
        !outcome.grants().is_empty()
    };
    assert!(!runs_on_node(&request.format_options()), "{cause}");
    // The blamed resource must suffice to keep the job off the node.
    if cause.contains("memory") {
        assert!(request.other_options.contains("--mem"), "{cause}");
        assert!(!runs_on_node(request.other_options), "{cause}");
        "memory"
    } else if cause.contains("requested GPUs") {
        let node_count = if request.other_options == "-N2" { 2 } else { 1 };
        assert!(
            !runs_on_node(&format!("{} -N{node_count}", request.gpu_option)),
            "{cause}"
        );
        "GPUs"
    } else if cause.contains("not idle") {
        assert_eq!(request.other_options, "--exclusive", "{cause}");
        "idle nodes"
    } else {
        assert!(cause.contains("CPUs") || cause.contains("cores"), "{cause}");
        "cores"
    }
}

/// Returns the kind of cause that `text` names, once it is checked, or `None` if it names none.
fn check_cause(
    text: &str,
    [a, b]: [TestRequest; 2],
    scheduler: &Scheduler,
) -> Option<&'static str> {
    let (_, cause) = text.split_once(". ")?;
    let names_a =
        cause.starts_with("For A") || cause.starts_with("A ") || cause.starts_with("Only A");
    let (named, other) = if names_a { (a, b) } else { (b, a) };
    let predict = |request: TestRequest| scheduler.predict(&request.format_options());
    if cause.starts_with("For ") {
        Some(check_node_rejection(cause, named, scheduler))
    } else if cause.contains("takes whole nodes") {
        assert_eq!(named.other_options, "--exclusive");
        assert_ne!(other.other_options, "--exclusive");
        Some("whole nodes")
    } else if cause.contains("names its nodes") {
        assert_eq!(named.other_options, "-w vega2");
        Some("node list")
    } else if cause.starts_with("Slurm gives A cores") {
        assert_ne!(a.other_options, b.other_options);
        Some("core rule")
    } else if cause.starts_with("Slurm gives A") {
        // With B's option for GPUs, A no longer gets the GPUs that it got.
        let swapped = TestRequest {
            gpu_option: b.gpu_option,
            ..a
        };
        let list_gres = |request| {
            let outcome = predict(request);
            let allocations = outcome.grants().iter();
            allocations
                .map(|item| item.gres_text.clone())
                .collect::<Vec<_>>()
        };
        assert_ne!(list_gres(swapped), list_gres(a));
        Some("GPU rule")
    } else {
        assert!(
            cause.starts_with("A gets") || cause.starts_with("A counts"),
            "{cause}"
        );
        None
    }
}

#[test]
fn every_named_cause_holds() {
    let analysis = analyze_cluster();
    let cluster = &analysis.cluster;
    let requests: Vec<TestRequest> = GPU_OPTIONS
        .into_iter()
        .flat_map(|gpu_option| {
            OTHER_OPTIONS.map(|other_options| TestRequest {
                gpu_option,
                other_options,
            })
        })
        .collect();
    let mut cause_counts: BTreeMap<&str, usize> = BTreeMap::new();
    for commands in TIMELINES {
        let mut timeline = Timeline::from_analysis(&analysis);
        for command in commands {
            timeline.run_command(command, cluster);
        }
        let scheduler = timeline.scheduler(cluster);
        let outcomes: Vec<_> = (requests.iter())
            .map(|request| scheduler.predict(&request.format_options()))
            .collect();
        for (&a, outcome_a) in requests.iter().zip(&outcomes) {
            for (&b, outcome_b) in requests.iter().zip(&outcomes) {
                let text = explain::format_outcome_difference(outcome_a, outcome_b, cluster);
                // The test harness shows this if a check fails.
                println!(
                    "{commands:?} | {} | {} | {text}",
                    a.format_options(),
                    b.format_options()
                );
                if let Some(kind) = check_cause(&text, [a, b], &scheduler) {
                    *cause_counts.entry(kind).or_default() += 1;
                }
            }
        }
    }
    println!("{cause_counts:?}");
    let kinds: Vec<&str> = cause_counts.into_keys().collect();
    assert_eq!(
        kinds,
        [
            "GPU rule",
            "GPUs",
            "core rule",
            "cores",
            "idle nodes",
            "memory",
            "node list",
            "whole nodes"
        ]
    );
}

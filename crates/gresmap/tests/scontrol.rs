//! A cluster that is read from the output of `scontrol show`.

mod common;

use common::*;
use gresmap::{Analysis, NodeSource, Timeline, report};

const SCONTROL_OUTPUT: &str = include_str!("inputs/scontrol.txt");

/// The first node and its GPUs, or the verdict if `request` gets no node.
fn predict_placement(analysis: &Analysis, timeline: &Timeline, request: &str) -> String {
    let job = report::build_job(
        &timeline.scheduler(&analysis.cluster).predict(request),
        timeline,
        analysis,
    );
    match job.nodes.first() {
        Some(node) => format!("{} {}", node.name, node.gpus),
        None => job.verdict.into(),
    }
}

#[test]
fn scontrol_output_is_enough_to_simulate_jobs() {
    let analysis = analyze_paste(SCONTROL_OUTPUT);
    assert_eq!(analysis.node_source, NodeSource::Scontrol);
    assert_eq!(analysis.cluster.release.to_string(), "24.11");
    assert_eq!(get_problem_rules(&analysis), [""; 0]);
    let mut timeline = Timeline::from_analysis(&analysis);
    assert_eq!(
        predict_placement(&analysis, &timeline, "--gres=gpu:2"),
        "vega1 2-3"
    );
    assert_eq!(
        predict_placement(&analysis, &timeline, "--gres=gpu:4"),
        "pending",
        "vega2 is drained"
    );
    timeline.run_command("scancel 501", &analysis.cluster);
    assert_eq!(
        predict_placement(&analysis, &timeline, "--gres=gpu:4"),
        "vega1 0-3"
    );
}

#[test]
fn node_usage_is_used_when_jobs_are_missing() {
    let analysis = analyze_paste(SCONTROL_OUTPUT.split("JobId").next().unwrap());
    assert_eq!(
        predict_placement(
            &analysis,
            &Timeline::from_analysis(&analysis),
            "--gres=gpu:2"
        ),
        "vega1 2-3"
    );
}

#[test]
fn reported_nodes_are_compared_with_the_files() {
    assert!(
        get_finding(
            &analyze_fixture_with_paste(&[], SCONTROL_OUTPUT),
            "prediction-agrees"
        )
        .message
        .contains("2 of 2")
    );
    let differing =
        analyze_fixture_with_paste(&[], &SCONTROL_OUTPUT.replacen("4(S:0-1)", "4(S:0)", 1));
    assert_eq!(
        get_finding(&differing, "prediction-differs")
            .nodes
            .as_deref(),
        Some("vega1")
    );
}

#[test]
fn job_with_fewer_gpus_than_requested_is_reported() {
    assert_eq!(
        get_problem_rules(&analyze_paste(
            &SCONTROL_OUTPUT.replace("gres/gpu:2", "gres/gpu:3")
        )),
        ["job-short-of-gpus"]
    );
}

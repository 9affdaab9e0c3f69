//! The GPU-hours of recorded jobs, under the recorded configuration and under another.

use gresmap::map::{DEFAULT_WIDTH, draw_usage_plot, render_svg_document};
use gresmap::replay::is_configuration_changed;
use gresmap::{Analysis, report};

use crate::common::*;

pub const CLUSTER: &str = include_str!("../../../../static/examples/usage.txt");
pub const HISTORY: &str = include_str!("../../../../static/examples/sacct.txt");
pub const HEADER: &str = "JobID|Partition|Start|End|NodeList|ReqCPUS|AllocTRES";

pub fn analyze_history(cluster: &str, history: &str) -> Analysis {
    analyze_sources(&[cluster, history].map(gresmap::Source::pasted))
}

/// Used, idle and stranded.
pub fn list_hours(usage: &report::GpuUsage) -> [f64; 3] {
    [
        usage.used_gpu_hours,
        usage.idle_gpu_hours,
        usage.stranded_gpu_hours,
    ]
}

/// Replays `history` with `pattern` of [`CLUSTER`] replaced.
fn compare_policy(history: &str, pattern: &str, replacement: &str) -> report::ReplayAfter {
    assert!(CLUSTER.contains(pattern), "{pattern}");
    let after = analyze_paste(&CLUSTER.replace(pattern, replacement));
    let report = run_replay(&analyze_history(CLUSTER, history), Some(&after));
    report.unwrap().after.unwrap()
}

/// A row of [`HEADER`] for a job that runs for an hour on gpu01.
fn format_row(id: u32, partition: &str, requested_cpu_count: u32, tres: &str) -> String {
    let times = "2026-03-02T00:00:00|2026-03-02T01:00:00";
    format!("{id}|{partition}|{times}|gpu01|{requested_cpu_count}|{tres},node=1\n")
}

#[test]
fn hours_and_worst_shape_are_those_of_the_example() {
    let report = run_replay(&analyze_history(CLUSTER, HISTORY), None).unwrap();
    assert_eq!(report.job_count, 12);
    assert_eq!(list_hours(&report.recorded), [164.0, 220.0, 68.0]);
    assert!(report.notes.iter().any(|note| note.contains("no queue")));
    let shapes = &report.recorded.worst_shapes;
    let attributed_hours: f64 = shapes.iter().map(|shape| shape.gpu_hours).sum();
    assert!((attributed_hours - 68.0).abs() < 0.01, "{shapes:?}");
    assert!(shapes.is_sorted_by(|first, next| first.gpu_hours >= next.gpu_hours));
}

#[test]
fn unchanged_policy_changes_nothing() {
    let analysis = analyze_history(CLUSTER, HISTORY);
    let report = run_replay(&analysis, Some(&analysis)).unwrap();
    let after = report.after.unwrap();
    assert_eq!(after.usage, report.recorded);
    let counts = [
        after.unfitted_job_count,
        after.moved_job_count,
        after.resized_job_count,
    ];
    assert_eq!(counts, [0; 3]);
}

#[test]
fn new_default_resizes_only_the_jobs_that_did_not_state_the_amount() {
    let tres = "cpu=8,gres/gpu=1,mem=32000M";
    for (requested_cpu_count, expected_count) in [(1, 1), (8, 0)] {
        let history = format!(
            "{HEADER}\n{}",
            format_row(1, "gpu", requested_cpu_count, tres)
        );
        let after = compare_policy(&history, "DefCpuPerGPU=8", "DefCpuPerGPU=4");
        assert_eq!(after.resized_job_count, expected_count);
    }
}

#[test]
fn job_over_a_new_limit_does_not_fit() {
    let after = compare_policy(HISTORY, "cpu Nodes=ALL", "cpu Nodes=ALL MaxCPUsPerNode=16");
    assert_eq!(after.unfitted_job_count, 2);
    assert_eq!(after.unfitted_shapes[0].cpus, 32);
}

#[test]
fn restricted_cores_refuse_a_job_without_gpus() {
    let history = format!("{HEADER}\n{}", format_row(1, "cpu", 32, "cpu=32,mem=1G"));
    let after = compare_policy(&history, "a100:4", "a100:4 RestrictedCoresPerGPU=2");
    assert_eq!(after.unfitted_job_count, 1);
}

#[test]
fn job_moves_if_its_node_no_longer_fits_it() {
    let rows = [1, 2, 3].map(|id| format_row(id, "gpu", 1, "cpu=8,gres/gpu=1,mem=32000M"));
    let history = format!("{HEADER}\n{}", rows.concat());
    let after = compare_policy(&history, "DefCpuPerGPU=8", "DefCpuPerGPU=16");
    assert_eq!((after.moved_job_count, after.unfitted_job_count), (1, 0));
    assert_eq!(after.usage.used_gpu_hours, 3.0);
}

#[test]
fn job_with_shards_uses_their_gpu() {
    let cluster = CLUSTER
        .replace("GresTypes=gpu", "GresTypes=gpu,shard")
        .replace("a100:4", "a100:4,shard:16")
        + "Name=shard Count=16\n";
    let row = format_row(1, "cpu", 1, "cpu=1,gres/shard=2,mem=1G");
    let analysis = analyze_history(&cluster, &format!("{HEADER}\n{row}"));
    assert_eq!(
        run_replay(&analysis, None).unwrap().recorded.used_gpu_hours,
        1.0
    );
}

#[test]
fn output_of_sacct_is_no_change_of_configuration() {
    let before = analyze_paste(CLUSTER);
    let edited = CLUSTER.replace("PerGPU=8", "PerGPU=4");
    assert!(!is_configuration_changed(
        &before,
        &analyze_history(CLUSTER, HISTORY)
    ));
    assert!(is_configuration_changed(
        &before,
        &analyze_history(&edited, HISTORY)
    ));
}

#[test]
fn plot_is_valid_xml() {
    let analysis = analyze_history(CLUSTER, HISTORY);
    let report = run_replay(&analysis, Some(&analysis)).unwrap();
    let svg = render_svg_document(vec![draw_usage_plot(&report, DEFAULT_WIDTH)]);
    roxmltree::Document::parse(&svg).unwrap();
    assert!(svg.contains("after the change"));
}

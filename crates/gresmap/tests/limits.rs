//! Input that exceeds a limit is rejected, with a message that states the limit.

mod common;

use common::*;
use gresmap::{Scheduler, Source, explain, paste};

#[test]
fn input_over_a_limit_is_rejected() {
    for (text, rule, limit) in [
        (
            "NodeName=n[1-9999999999]".to_owned(),
            "bad-host-list",
            "65536",
        ),
        (
            "NodeName=a[1-60000]b[1-60000]".into(),
            "bad-host-list",
            "200000",
        ),
        (
            "NodeName=a[1-60000]\nNodeName=b[1-40001]".into(),
            "past-limit",
            "100000 nodes",
        ),
        (
            "NodeName=n Sockets=60000 CoresPerSocket=60000".into(),
            "past-limit",
            "16384",
        ),
        (
            "NodeName=n Gres=gpu:4000000000".into(),
            "past-limit",
            "1024",
        ),
        (
            "NodeName=n Gres=gpu:1\nName=gpu File=/dev/nvidia[0-60000]".into(),
            "bad-file-list",
            "1024",
        ),
        ("GPU 999: NVIDIA A100".into(), "unreadable-output", "256"),
        (
            "\n".repeat(paste::MAX_LINES + 1),
            "past-limit",
            "4000000 lines",
        ),
        (" ".repeat(paste::MAX_BYTES + 1), "past-limit", "128 MB"),
    ] {
        let analysis = analyze_paste(&text);
        assert_eq!(get_problem_rules(&analysis), [rule], "{limit}");
        assert!(
            get_finding(&analysis, rule).message.contains(limit),
            "{:?}",
            analysis.findings
        );
    }
}

#[test]
fn exponential_includes_are_bounded() {
    let build_file = |level| {
        Source::file(
            format!("{level}.conf"),
            format!("Include {}.conf\n", level + 1).repeat(2),
        )
    };
    let mut sources: Vec<Source> = (0..30).map(build_file).collect();
    sources.extend([
        Source::file("30.conf", "MaxJobCount=9\n"),
        Source::file("slurm.conf", "Include 0.conf\n"),
    ]);
    assert!(get_problem_rules(&analyze_sources(&sources)).contains(&"include-cycle"));
}

#[test]
fn request_over_the_size_limit_is_rejected() {
    let cluster = &analyze_sources(&build_fixture(&[])).cluster;
    let outcome = Scheduler::idle(cluster).predict(&"-N1 ".repeat(300_000));
    assert!(explain::format_summary(&outcome, cluster).contains("at most 1048576 bytes"));
}

#[test]
fn a_hundred_thousand_nodes_are_within_the_limits() {
    let analysis =
        analyze_paste("NodeName=r[1-100]n[1-1000] Gres=gpu:1\nName=gpu File=/dev/nvidia0");
    assert_eq!(analysis.cluster.nodes().count(), 100_000);
    assert_eq!(get_problem_rules(&analysis), [""; 0]);
}

//! Runs requests and timeline commands, separated by `;;`, on a small cluster. The input's length
//! selects the release.
#![no_main]

use std::sync::LazyLock;

use gresmap::bundle::redact_request;
use gresmap::timeline::Event;
use gresmap::{Analysis, Release, Source, Timeline, report};

const MAX_COMMAND_COUNT: usize = 6;

const CLUSTER_CONFIG: &str = include_str!("../cluster.conf");

/// The analysis of `CLUSTER_CONFIG` for each release.
static ANALYSES: LazyLock<Vec<Analysis>> = LazyLock::new(|| {
    Release::ALL
        .map(|release| Analysis::of(&[Source::pasted(CLUSTER_CONFIG)], &release.into()))
        .into()
});

libfuzzer_sys::fuzz_target!(|text: &str| run_commands(text));

fn run_commands(text: &str) {
    let analysis = &ANALYSES[text.len() % ANALYSES.len()];
    let cluster = &analysis.cluster;
    let mut timeline = Timeline::from_analysis(analysis);
    for command in text.split(";;").take(MAX_COMMAND_COUNT) {
        let previous_timeline = timeline.clone();
        if let Event::Submitted(outcome) = timeline.run_command(command, cluster) {
            report::build_job_with_suggestion(command, &outcome, &previous_timeline, analysis);
        }
        redact_request(command);
    }

    // Canceling every job must release all resources.
    for job_id in 1..=timeline.last_job_id() {
        timeline.run_command(&format!("scancel {job_id}"), cluster);
    }
    for node in cluster.slurm_conf.node_ids() {
        let usage = timeline.state().node_usage(node);
        assert!(usage.is_idle());
        assert_eq!(usage.memory_mb(), 0);
    }
}

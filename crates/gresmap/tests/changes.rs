//! The impact of a configuration edit or a Slurm upgrade on a running cluster.

mod common;

use common::*;
use gresmap::report::{self, Comparison};
use gresmap::{Analysis, Timeline};

/// Makes `Cores=` cover half a socket, which Slurm rejects from 24.11.
const PARTIAL_SOCKET: Replacements = &[("Cores=4-7", "Cores=4-5")];

/// Compares the analyses while job 1 holds the GPUs of vega1, and job 2 holds only CPUs.
fn compare_with_running_jobs(before: &Analysis, after: &Analysis) -> Comparison {
    let mut timeline = Timeline::from_analysis(before);
    timeline.run_command("--gres=gpu:4", &before.cluster);
    timeline.run_command("-n1", &before.cluster);
    report::build_comparison(before, after, &timeline, &["--gres=gpu:2", "-n1"])
}

fn compare_edits(edits: Replacements) -> Comparison {
    compare_with_running_jobs(
        &analyze_sources(&build_fixture(&[])),
        &analyze_sources(&build_fixture(edits)),
    )
}

fn list_state_changes(comparison: &Comparison) -> Vec<String> {
    comparison
        .nodes
        .iter()
        .map(|change| format!("{} {} {}", change.nodes, change.before, change.after))
        .collect()
}

#[test]
fn editing_a_comment_changes_nothing() {
    let comparison = compare_edits(&[("by hand", "with care")]);
    assert!(comparison.nodes.is_empty());
    assert!(comparison.killed_job_ids.is_empty());
    assert!(comparison.is_safe);
}

#[test]
fn adding_a_node_is_safe() {
    let comparison = compare_edits(&[("vega[1-2]", "vega[1-3]")]);
    assert_eq!(list_state_changes(&comparison), ["vega3 absent up"]);
    assert!(comparison.killed_job_ids.is_empty());
    assert!(comparison.is_safe);
}

#[test]
fn removing_an_idle_node_is_summarised_as_a_removal() {
    let comparison = compare_edits(&[("vega[1-2]", "vega1")]);
    assert_eq!(list_state_changes(&comparison), ["vega2 up absent"]);
    assert_eq!(comparison.summary, "1 node would be removed.");
    assert!(!comparison.is_safe);
}

#[test]
fn invalid_registration_is_unsafe() {
    let comparison = compare_edits(PARTIAL_SOCKET);
    assert_eq!(list_state_changes(&comparison), ["vega[1-2] up invalid"]);
    assert!(comparison.killed_job_ids.is_empty());
    assert!(!comparison.is_safe);
}

#[test]
fn reducing_the_gpu_count_kills_only_gpu_jobs() {
    let comparison = compare_edits(&[
        ("a100:4", "a100:2"),
        (
            GRES_CONF,
            "Name=gpu Type=a100 File=/dev/nvidia[0-1] Cores=0-3",
        ),
    ]);
    assert_eq!(list_state_changes(&comparison), ["vega[1-2] up up"]);
    assert_eq!(comparison.killed_job_ids, [1]);
    assert!(!comparison.is_safe);
}

#[test]
fn fatal_error_in_slurm_conf_is_unsafe() {
    let comparison = compare_edits(&[("RealMemory", "Colour")]);
    assert!(comparison.nodes.is_empty());
    assert!(comparison.killed_job_ids.is_empty());
    assert!(!comparison.is_safe);
}

#[test]
fn repaired_node_stays_drained_until_it_is_resumed() {
    let comparison = compare_with_running_jobs(
        &analyze_sources(&build_fixture(PARTIAL_SOCKET)),
        &analyze_sources(&build_fixture(&[])),
    );
    assert_eq!(comparison.resume.as_deref(), Some("vega[1-2]"));
    let last_step = comparison.steps.last().unwrap();
    assert!(last_step.contains("State=RESUME"), "{last_step}");
}

#[test]
fn upgrade_reports_nodes_that_fail_the_socket_boundary_check() {
    let sources = build_fixture(PARTIAL_SOCKET);
    let comparison = compare_with_running_jobs(
        &analyze_for_release("23.11", &sources),
        &analyze_for_release("24.11", &sources),
    );
    assert_eq!(list_state_changes(&comparison), ["vega[1-2] up invalid"]);
    assert!(!comparison.is_safe);
    let reason = comparison.nodes[0].reason.as_ref().unwrap();
    assert!(reason.contains("socket boundaries"), "{reason}");
}

#[test]
fn upgrade_reports_only_requests_whose_placement_changes() {
    let sources = build_fixture(&[
        (HARDWARE, ""),
        ("Cores=0-3", "Cores=0-7"),
        ("Cores=4-7", "Cores=0-7"),
    ]);
    let comparison = compare_with_running_jobs(
        &analyze_for_release("22.05", &sources),
        &analyze_for_release("26.05", &sources),
    );
    assert_eq!(comparison.placements.len(), 1, "{comparison:?}");
    assert!(comparison.placements[0].contains("--gres=gpu:2"));
}

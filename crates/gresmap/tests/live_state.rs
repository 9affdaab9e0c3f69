//! The live state of nodes, and the values and causes that log messages show.

mod common;

use common::*;
use gresmap::{Timeline, lint, report, text};

fn format_node_record(name: &str, state: &str) -> String {
    format!(
        "NodeName={name} Arch=x86_64 CoresPerSocket=4\n   CPUAlloc=0 CPUTot=8\n   Gres=gpu:2\n   \
         RealMemory=8000 AllocMem=0 Sockets=2\n   State={state} ThreadsPerCore=1\n   \
         Reason=fan failure [root@2026-05-04T10:00:00]\n\n"
    )
}

#[test]
fn node_that_is_out_of_service_is_never_up() {
    let states = ["IDLE", "IDLE+DRAIN", "DOWN*", "IDLE+DRAIN+INVALID_REG"];
    let paste: String = (1..)
        .zip(states)
        .map(|(number, state)| format_node_record(&format!("n{number}"), state))
        .collect();
    let analysis = analyze_paste(&paste);
    let report = report::build_check(&analysis);
    let actual: Vec<&str> = report.nodes.iter().map(|(_, node)| node.state).collect();
    assert_eq!(actual, ["up", "drain", "down", "invalid"]);
    let output = text::format_nodes(&analysis);
    for expected in ["n1: up", "n2: DRAIN", "Reason=fan failure"] {
        assert!(output.contains(expected), "{output}");
    }
}

#[test]
fn allocated_memory_is_not_available_to_jobs() {
    let record = format_node_record("n1", "MIXED").replace("CPUAlloc=0", "CPUAlloc=2");
    let analysis = analyze_paste(&record.replace("AllocMem=0", "AllocMem=7000"));
    let timeline = Timeline::from_analysis(&analysis);
    for (request, node_count) in [("--mem=1000", 1), ("--mem=1001", 0), ("--gres=gpu:1", 1)] {
        let outcome = timeline.scheduler(&analysis.cluster).predict(request);
        assert_eq!(outcome.grants().len(), node_count, "{request}");
    }
}

#[test]
fn node_with_a_failed_driver_is_unknown() {
    let analysis = analyze_paste(
        "NodeName=n1 CPUs=4 Gres=gpu:1\n$ ssh n1 nvidia-smi -q\nNVIDIA-SMI has failed because it \
         couldn't communicate with the NVIDIA driver.\n",
    );
    assert_eq!(analysis.list_node_statuses()[0].state_name(), "unknown");
}

fn get_log_message(node_pairs: &str, message: &str, rule: &str) -> String {
    let analysis = analyze_paste(&format!(
        "$ cat slurm.conf\nNodeName=n1 {node_pairs}\n$ cat slurm.log\n[2026-05-04T10:00:00.000] error: {message}\n"
    ));
    get_finding(&analysis, rule).message.clone()
}

#[test]
fn reported_values_are_stated_until_the_line_is_corrected() {
    for (message, configured, corrected) in [
        (
            "Node n1 has low real_memory size (63100 < 64000)",
            "RealMemory=64000",
            "RealMemory=63100",
        ),
        (
            "Setting node n1 state to INVAL with reason:Low RealMemory (reported:63100 < 100.00% of configured:64000)",
            "RealMemory=64000",
            "RealMemory=63100",
        ),
        (
            "Node configuration differs from hardware: CPUs=20:20(hw) CoresPerSocket=20:10(hw) ThreadsPerCore=1:2(hw)",
            "CoresPerSocket=20",
            "CoresPerSocket=10 ThreadsPerCore=2",
        ),
    ] {
        let before = get_log_message(configured, message, "logged-node-differs");
        assert!(before.contains(corrected), "{before}");
        let after = get_log_message(corrected, message, "logged-node-differs");
        assert!(!after.contains("slurmd found"), "{after}");
    }
}

#[test]
fn one_core_sockets_explain_a_refused_affinity() {
    let message =
        "gres/gpu GRES autodetected core affinity 0-47 on node n1 doesn't match socket boundaries.";
    for (pairs, is_cause) in [("CPUs=96", true), ("Sockets=2 CoresPerSocket=48", false)] {
        let actual = get_log_message(pairs, message, "logged-cores-refused");
        assert_eq!(
            actual.contains("96 sockets of one core"),
            is_cause,
            "{actual}"
        );
    }
}

#[test]
fn refused_step_names_the_usual_causes() {
    let message = "Unable to create step for job 7: Invalid generic resource (gres) specification";
    let actual = get_log_message("CPUs=8", message, "logged-step-short");
    assert!(
        actual.contains("srun's options") && !actual.contains("other GPUs"),
        "{actual}"
    );
}

#[test]
fn rule_is_found_by_the_message_of_slurm() {
    let names =
        lint::find_rules_by_message("error: gres/gpu count reported lower than configured (0 < 4)");
    assert_eq!(names[..2], ["logged-count-too-low", "count-too-low"]);
    assert!(lint::find_rules_by_message("UNRECOGNIZED KEY").contains(&"unknown-key"));
    assert!(lint::find_rules_by_message("the moon is full").is_empty());
}

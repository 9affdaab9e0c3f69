//! The idle GPUs that jobs with the defaults do not get. The fixture has two nodes, each with 4
//! GPUs, 16 CPUs on 8 cores, and 8000 MB.

use gresmap::report::{self, Stranded};
use gresmap::stranded::Shortage;
use gresmap::warnings::WarningKind;

use crate::common::*;

const PARTITION_END: &str = "Default=YES";

/// `partition_text` continues the fixture's partition line.
#[track_caller]
fn survey_fixture(partition_text: &str, commands: &[&str]) -> Stranded {
    let line_end = format!("{PARTITION_END} {partition_text}");
    let analysis = analyze_sources(&build_fixture(&[(PARTITION_END, &line_end)]));
    report::build_stranded(&analysis, &run_commands(&analysis, commands))
}

#[test]
fn count_follows_the_defaults_and_the_jobs() {
    for (partition_text, commands, expected_count) in [
        ("", &[][..], 0),
        ("", &["-c16"], 4),
        ("", &["-c12"], 2),
        ("", &["--gres=gpu:1 --mem=8000"], 3),
        ("", &["--gres=gpu:1 --mem=8000", "scancel 1"], 0),
        ("DefCpuPerGPU=4", &["--gres=gpu:1 -c8"], 1),
        ("DefCpuPerGPU=8", &[], 4),
        ("DefMemPerGPU=2000", &["--mem=100"], 1),
        ("MaxCPUsPerNode=4", &[], 4),
        // The job gets every GPU of its node.
        ("", &["--exclusive"], 0),
        ("", &["--exclusive --gres=gpu:1"], 0),
    ] {
        let report = survey_fixture(partition_text, commands);
        let context = format!("{partition_text} {commands:?}");
        assert_eq!(report.stranded_gpus, expected_count, "{context}");
    }
}

#[test]
fn cause_is_the_job_with_the_largest_excess() {
    let commands = ["-w vega1 --gres=gpu:1", "-w vega1 --gres=gpu:1 --mem=7800"];
    let report = survey_fixture("", &commands);
    let [node] = &report.nodes[..] else {
        panic!("{report:?}");
    };
    assert_eq!((node.name.as_str(), node.stranded_gpus), ("vega1", 2));
    assert_eq!(node.shortage, Shortage::Memory);
    assert_eq!(node.cause.as_ref().unwrap().job_id, Some(2));
}

#[test]
fn whole_node_default_memory_strands_gpus_without_a_job() {
    let analysis = analyze_sources(&build_fixture(&[("DefMemPerCPU=100\n", "")]));
    let report = report::build_stranded(&analysis, &run_commands(&analysis, &[]));
    assert_eq!((report.stranded_gpus, report.idle_gpus), (6, 8));
    assert!(report.nodes.iter().all(|node| node.cause.is_none()));
}

#[test]
fn gpu_that_another_partition_can_use_is_not_stranded() {
    for (state, expected_count) in [("UP", 0), ("DOWN", 4)] {
        let text = format!("DefCpuPerGPU=8\nPartitionName=small Nodes=ALL State={state}");
        let report = survey_fixture(&text, &[]);
        assert_eq!(report.stranded_gpus, expected_count, "{state}");
        assert_eq!(report.partitions[0].stranded_gpus, 4, "{state}");
    }
}

#[test]
fn gpus_of_a_drained_node_are_neither_idle_nor_stranded() {
    let report = survey_fixture("DefCpuPerGPU=8\nDownNodes=vega2 State=DRAIN Reason=x", &[]);
    assert_eq!((report.stranded_gpus, report.idle_gpus), (2, 4));
}

#[test]
fn warning_is_given_if_the_job_raises_the_count() {
    let analysis = analyze_sources(&build_fixture(&[]));
    let timeline = run_commands(&analysis, &[]);
    for cpu_count in [2, 10, 12, 16] {
        let request = format!("--gres=gpu:1 -c{cpu_count}");
        let outcome = timeline.scheduler(&analysis.cluster).predict(&request);
        let job = report::build_job_with_suggestion(&request, &outcome, &timeline, &analysis);
        let mut kinds = job.warnings.iter().map(|warning| warning.kind);
        let has_warning = kinds.any(|kind| kind == WarningKind::StrandedGpus);
        let count = survey_fixture("", &[&request]).stranded_gpus;
        assert_eq!(has_warning, count > 0, "{request}");
    }
}

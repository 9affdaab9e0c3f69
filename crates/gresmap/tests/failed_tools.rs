//! Output in which a vendor's tool failed, or which may not show every GPU.

mod common;

use common::*;
use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::document::Document;
use gresmap::timeline::{PreconditionError, check_schedulable};
use gresmap::{HardwareDoubt, Session, Settings, Severity, Source, report, text};

const FAILURES: [&str; 18] = [
    "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. Make sure.",
    "Failed to initialize NVML: Driver/library version mismatch\nNVML library version: 535.104",
    "Failed to initialize NVML: Unknown Error",
    "No devices were found",
    "No devices found.",
    "bash: nvidia-smi: command not found",
    "-bash: line 1: /usr/bin/nvidia-smi: No such file or directory",
    "sh: 1: nvidia-smi: not found",
    "bash: /usr/bin/nvidia-smi: Permission denied",
    "bash: line 1: 4711 Segmentation fault      (core dumped) nvidia-smi -q",
    "$ nvidia-smi -q\nSegmentation fault (core dumped)",
    "zsh: command not found: nvidia-smi",
    "nvidia-smi: Command not found.",
    "Command 'nvidia-smi' not found, but can be installed with:",
    "Unable to determine the device handle for GPU2: Unknown Error",
    "ERROR:root:Driver not initialized (amdgpu not found in modules)",
    "WARNING: No AMD GPUs specified",
    "bash: amd-smi: command not found",
];

/// The fixture's output about CPUs and memory, followed by `gpu_output`.
fn format_hardware(gpu_output: &str) -> String {
    let (cpu_output, _) = HARDWARE.split_once("     GPU0").unwrap();
    format!("{cpu_output}{gpu_output}\n")
}

fn build_fixture_with_hardware(replacements: Replacements, hardware: String) -> Vec<Source> {
    let mut sources = build_fixture(replacements);
    sources.last_mut().unwrap().text = hardware;
    sources
}

fn find_doubt(hardware: &str) -> Option<HardwareDoubt> {
    analyze_paste(hardware).profiles[0].find_doubt()
}

#[test]
fn failure_is_not_a_node_without_gpus() {
    for failure in FAILURES {
        let analysis = analyze_paste(&format_hardware(failure).replace('\n', "\r\n"));
        assert_eq!(get_problem_rules(&analysis), ["smi-failed"], "{failure}");
        assert_eq!(analysis.cluster.nodes().count(), 0);
        assert_eq!(
            check_schedulable(&analysis),
            Err(PreconditionError::ToolFailed)
        );
        let summary = text::format_machine(&report::build_machine(&analysis.profiles[0]));
        assert!(summary.contains("an unknown number of GPUs"));
        let config = generate_default_config(&analysis);
        assert!(!config.is_complete);
        assert!(config.slurm_conf.contains("\n#NodeName=node01 "));

        let document = Document::new(vec![Source::pasted(format_hardware(failure))]);
        let bundle = build_bundle(
            &document,
            &Session::default(),
            BundleOptions {
                scope: BundleScope::Everything,
                renames_hosts: false,
            },
        );
        let shared = Session::default().update(&bundle.sources, &Settings::default());
        assert_eq!(shared.profiles[0].machine, analysis.profiles[0].machine);
    }
}

#[test]
fn failed_node_of_a_fleet_keeps_its_lines() {
    for failure in FAILURES {
        let hardware =
            prefix_lines("vega1: ", HARDWARE) + &prefix_lines("vega2: ", &format_hardware(failure));
        let analysis = analyze_sources(&build_fixture_with_hardware(&[], hardware));
        let finding = get_finding(&analysis, "smi-failed");
        assert_eq!(finding.nodes.as_deref(), Some("vega2"), "{failure}");
        let config = generate_default_config(&analysis);
        assert!(!config.is_complete);
        assert_eq!(config.slurm_conf.matches("Gres=gpu:a100:4").count(), 1);
        assert!(config.slurm_conf.contains("\nNodeName=vega[1-2] "));
        assert_eq!(
            config
                .gres_conf
                .matches("\nNodeName=vega2 Name=gpu")
                .count(),
            4
        );
    }
}

#[test]
fn failure_in_a_file_belongs_to_the_node_of_that_file() {
    let analysis = analyze_sources(&[
        Source::file("vega1.txt", HARDWARE),
        Source::file("vega2.txt", format_hardware("No devices were found")),
    ]);
    assert_eq!(analysis.profiles.len(), 2);
    let finding = get_finding(&analysis, "smi-failed");
    assert_eq!(finding.nodes.as_deref(), Some("vega2"));
}

#[test]
fn one_failed_gpu_does_not_lower_the_count() {
    for gpu_output in [
        "GPU 0: NVIDIA A100\nUnable to determine the device handle for GPU1: Unknown Error",
        "GPU 0: NVIDIA A100\nUnable to determine the device handle for gpu 0000:0B:00.0: GPU is lost",
        "index, name, pci.bus_id\n0, NVIDIA A100, 0000:0A:00.0\n1, [Unknown Error], 0000:0B:00.0",
        "| 0 NVIDIA A100 On | 0000:0A:00.0 Off | 0 |\n| 1 ERR! Off | 0000:0B:00.0 N/A | N/A |",
        "GPU 0000:0A:00.0\n    Product Name : GPU requires reset\n    Minor Number : 0",
    ] {
        let hardware = format_hardware(gpu_output);
        assert_eq!(
            find_doubt(&hardware),
            Some(HardwareDoubt::ToolFailed),
            "{gpu_output}"
        );
        let sources = build_fixture_with_hardware(&[], format_clush_output("vega[1-2]", &hardware));
        let config = generate_default_config(&analyze_sources(&sources));
        assert!(!config.is_complete);
        assert!(config.slurm_conf.contains("Gres=gpu:a100:4"));
        assert_eq!(list_setting_lines(&config.gres_conf).len(), 4);
    }
}

#[test]
fn output_from_a_job_does_not_lower_the_count() {
    let hardware =
        format_hardware("GPU 0000:8B:00.0\nProduct Name : NVIDIA A100\nMinor Number : 3");
    assert_eq!(find_doubt(&hardware), Some(HardwareDoubt::SkippedMinors));
    let analysis = analyze_sources(&build_fixture_with_hardware(&[], hardware));
    let config = generate_default_config(&analysis);
    assert!(!config.is_complete);
    assert!(config.slurm_conf.contains("Gres=gpu:a100:4"));
    assert_eq!(list_setting_lines(&config.gres_conf).len(), 4);
}

#[test]
fn each_doubt_has_its_own_cause() {
    assert_eq!(find_doubt(HARDWARE), None);
    for (pattern, replacement, expected) in [
        (
            "Minor Number : 3",
            "Minor Number : 2",
            HardwareDoubt::Conflicting,
        ),
        (
            "Minor Number : 3",
            "Minor Number :",
            HardwareDoubt::Truncated,
        ),
        (
            "SYS SYS 0-3,8-11",
            "SYS SYS 0-1",
            HardwareDoubt::RestrictedCpus,
        ),
    ] {
        assert_eq!(
            find_doubt(&HARDWARE.replace(pattern, replacement)),
            Some(expected)
        );
    }
}

#[test]
fn missing_tool_is_expected_without_its_gpus() {
    let with_other_vendor = format!("{HARDWARE}bash: rocm-smi: command not found\n");
    assert_eq!(find_doubt(&with_other_vendor), None);

    let cpu_hardware = format_hardware("bash: nvidia-smi: command not found");
    let hardware = prefix_lines("vega1: ", HARDWARE) + &prefix_lines("cpu1: ", &cpu_hardware);
    let cpu_line = "NodeName=cpu1 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2\nPartitionName";
    let mut sources = build_fixture_with_hardware(&[("PartitionName", cpu_line)], hardware);
    sources.remove(1);
    let analysis = analyze_sources(&sources);
    assert_eq!(
        get_finding(&analysis, "smi-failed").severity,
        Severity::Advice
    );
    assert!(generate_default_config(&analysis).is_complete);
}

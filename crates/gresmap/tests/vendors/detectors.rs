//! `AutoDetect=amd` and `rsmi` in checks, generated files and jobs.

use gresmap::generate::{GeneratorOptions, GresConfStyle, generate_config};
use gresmap::{Analysis, Source, Timeline, report};
use itertools::Itertools;

use crate::common::*;
use crate::helpers::*;

/// GPUs 0 and 2 are linked, and so are 1 and 3.
const ROCM_SMI: &str = "$ rocm-smi --showbus --showtopo --showproductname --showuniqueid
GPU[0] : Unique ID: 0xabc
GPU[0] : PCI Bus: 0000:10:00.0
GPU[1] : PCI Bus: 0000:20:00.0
GPU[2] : PCI Bus: 0000:30:00.0
GPU[3] : PCI Bus: 0000:40:00.0
GPU0 0 PCIE XGMI PCIE
GPU1 PCIE 0 PCIE XGMI
GPU2 XGMI PCIE 0 PCIE
GPU3 PCIE XGMI PCIE 0
";
const GPU_FILES: &str = "/dev/dri/renderD128,/dev/dri/card1";

fn build_sources(gres_conf: &str, lists_cards: bool) -> Vec<Source> {
    let mut hardware = format!("{}{ROCM_SMI}", get_cpu_output());
    for index in 0..4 {
        hardware += &format!("GPU[{index}] : Card Series: AMD Instinct MI210\n");
        hardware += &format!("GPU[{index}] : (Topology) Numa Node: 0\n");
    }
    hardware += "$ ls -l /dev/dri/by-path\n";
    for number in 1..5 {
        let link = format!("lrwxrwxrwx 1 root root 8 Jan 1 00:00 pci-0000:{number}0:00.0");
        if lists_cards {
            hardware += &format!("{link}-card -> ../card{number}\n");
        }
        hardware += &format!("{link}-render -> ../renderD{}\n", 127 + number);
    }
    build_fixture(&[
        (GRES_CONF, gres_conf),
        (HARDWARE, &hardware),
        ("vega[1-2]", "vega1"),
        ("gpu:a100:4", "gpu:mi210:4"),
    ])
}

fn analyze_node(gres_conf: &str, lists_cards: bool) -> Analysis {
    analyze_for_release("26.11", &build_sources(gres_conf, lists_cards))
}

fn predict_task(analysis: &Analysis, request: &str) -> report::Task {
    let timeline = Timeline::from_analysis(analysis);
    let outcome = timeline.scheduler(&analysis.cluster).predict(request);
    report::build_job(&outcome, &timeline, analysis)
        .tasks
        .remove(0)
}

#[test]
fn amd_detector_reports_two_files_and_links() {
    for (gres_conf, lists_cards, expected_files, expected_links) in [
        ("AutoDetect=amd", true, GPU_FILES, "-1,0,1,0"),
        (
            "AutoDetect=amd",
            false,
            "/dev/dri/renderD128,/dev/dri/card?",
            "-1,0,1,0",
        ),
        ("AutoDetect=rsmi", true, "/dev/dri/renderD128", "-1,0,0,0"),
        (
            &format!(
                "AutoDetect=amd\nName=gpu Type=mi210 MultipleFiles={GPU_FILES} Links=-1,0,4,0"
            ),
            false,
            GPU_FILES,
            "-1,0,4,0",
        ),
    ] {
        let analysis = analyze_node(gres_conf, lists_cards);
        assert_eq!(get_problem_rules(&analysis), [""; 0], "{gres_conf}");
        let gpu = &analysis.cluster.classes[0].registration.gpus()[0];
        assert_eq!(gpu.file, expected_files);
        assert_eq!(gpu.links.as_ref().unwrap().to_string(), expected_links);
    }
}

#[test]
fn amd_detector_gives_jobs_linked_gpus_and_the_rocm_variable() {
    for (gres_conf, expected_gpus) in [("AutoDetect=amd", "0,2"), ("AutoDetect=rsmi", "0-1")] {
        let task = predict_task(&analyze_node(gres_conf, true), "srun --gres=gpu:2");
        assert_eq!(task.gpus, expected_gpus);
        let variable = task.variables.iter().exactly_one().unwrap();
        assert_eq!(
            (variable.name, &*variable.value),
            ("ROCR_VISIBLE_DEVICES", "0,1")
        );
        assert_eq!(task.cuda_visible_devices, "");
    }
}

#[test]
fn unique_id_is_the_uuid_of_an_amd_gpu() {
    let gres_conf = "AutoDetect=amd\nName=gpu Type=mi210 Count=4 Flags=env_uuid";
    let task = predict_task(&analyze_node(gres_conf, true), "srun --gres=gpu:2");
    assert_eq!(
        task.variables[0].value,
        "GPU-0000000000000abc,GPU-<UUID of IDX 2>"
    );
}

#[test]
fn render_node_alone_does_not_match_a_gpu_of_the_amd_detector() {
    let gres_conf = "AutoDetect=amd\nName=gpu Type=mi210 File=/dev/dri/renderD[128-131]\n";
    let analysis = analyze_node(gres_conf, true);
    assert_eq!(get_problem_rules(&analysis), ["detected-gpus-ignored"]);
    assert_eq!(
        analysis.cluster.classes[0].registration.gpus()[0].cores,
        None
    );
}

#[test]
fn generated_files_keep_the_amd_detector() {
    for (style, lists_cards, expected_text) in [
        (GresConfStyle::AutoDetect, false, "AutoDetect=amd"),
        (GresConfStyle::ExplicitWithAutoDetect, true, GPU_FILES),
    ] {
        let options = GeneratorOptions {
            style,
            ..GeneratorOptions::default()
        };
        let config =
            generate_config(&analyze_node("AutoDetect=amd", lists_cards), &options).unwrap();
        assert!(
            config.is_complete && config.gres_conf.contains(expected_text),
            "{}",
            config.gres_conf
        );
        assert_eq!(
            get_problem_rules(&analyze_node(&config.gres_conf, true)),
            [""; 0]
        );
    }
}

#[test]
fn partitions_that_the_amd_detector_cannot_see_get_no_fix() {
    let mut sources = build_sources("AutoDetect=amd", true);
    for source in &mut sources {
        source.text = source
            .text
            .replace("Bus: 0000:20:00.0", "Bus: 0000:10:00.1")
            .replace("mi210:4", "mi210:3");
    }
    let analysis = analyze_for_release("26.11", &sources);
    assert_eq!(analysis.cluster.classes[0].registration.gpus().len(), 3);
    let finding = get_finding(&analysis, "gpus-not-declared");
    assert!(finding.message.contains("AutoDetect=rsmi") && finding.fix.is_none());
}

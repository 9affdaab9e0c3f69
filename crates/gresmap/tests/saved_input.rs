//! Input in the encodings and layouts in which administrators save it.

mod common;

use common::{GRES_CONF, HARDWARE, SLURM_CONF, analyze_sources};
use gresmap::paste::{SectionKind, decode_text};
use gresmap::{Severity, Source, report};

fn list_problems(sources: &[Source]) -> Vec<String> {
    let findings = analyze_sources(sources).findings.clone().into_iter();
    let problems = findings.filter(|finding| finding.severity != Severity::Advice);
    problems.map(|finding| finding.rule.to_string()).collect()
}

fn describe_machines(text: &str) -> serde_json::Value {
    let analysis = analyze_sources(&[Source::pasted(text)]);
    let machines: Vec<_> = analysis
        .profiles
        .iter()
        .map(report::build_machine)
        .collect();
    serde_json::to_value(machines).unwrap()
}

/// Returns `text` in each layout that must not change the result.
fn list_layouts(text: &str, path: &str) -> Vec<String> {
    let add_prefix = |format_prefix: &dyn Fn(usize) -> String| {
        let lines = (1..).zip(text.lines());
        lines
            .map(|(number, line)| format_prefix(number) + line + "\n")
            .collect::<String>()
    };
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    vec![
        decode_text(&utf16).into_owned(),
        text.replace('\n', "\r"),
        add_prefix(&|number| format!("{number:6}\t")),
        add_prefix(&|number| format!("{number}:")),
        add_prefix(&|_| format!("{path}:")),
        format!("==> {path} <==\n{text}"),
    ]
}

#[test]
fn layouts_give_the_findings_of_plain_text() {
    let gres_conf = GRES_CONF.replace("a100", "v100");
    let check =
        |text: &str| list_problems(&[Source::file("slurm.conf", SLURM_CONF), Source::pasted(text)]);
    let expected = check(&gres_conf);
    assert!(!expected.is_empty());
    for text in list_layouts(&gres_conf, "gres.conf") {
        assert_eq!(check(&text), expected, "{text}");
    }
    for text in list_layouts(HARDWARE, "hardware.txt") {
        assert_eq!(
            describe_machines(&text),
            describe_machines(HARDWARE),
            "{text}"
        );
    }
}

#[test]
fn unreadable_configuration_is_an_error() {
    for source in [
        Source::file("gres.conf", "<html>Not found</html>\n"),
        Source::pasted("$ cat gres.conf\n<html>404</html>\n"),
        Source::pasted("$ cat gres.conf\ncat: gres.conf: Permission denied\n"),
    ] {
        let analysis = analyze_sources(&[Source::file("slurm.conf", SLURM_CONF), source.clone()]);
        let mut severities = analysis.findings.iter().map(|finding| finding.severity);
        assert!(
            severities.any(|severity| severity == Severity::Error),
            "{source:?}"
        );
    }
}

#[test]
fn prose_ellipses_and_inline_code_draw_no_error() {
    let text = "NodeName=n1 CPUs=8 ...\n...\nand this is the other node:\n`NodeName=n2 CPUs=8`\n\
                Gres= was added to the node yesterday.\n";
    let analysis = analyze_sources(&[Source::pasted(text)]);
    assert!(
        analysis
            .findings
            .iter()
            .all(|finding| finding.severity != Severity::Error)
    );
    let sections = analysis.input.sections();
    assert_eq!(
        sections
            .filter(|section| matches!(section.kind, SectionKind::Config(_)))
            .count(),
        2
    );
}

#[test]
fn ansible_header_names_the_node() {
    let text = format!("g3.example.org | CHANGED | rc=0 >>\n{HARDWARE}");
    assert_eq!(describe_machines(&text)[0]["nodes"], "g3");
}

#[test]
fn each_table_gives_its_two_gpus() {
    let csv = "index,name\n0,NVIDIA A40\n1,NVIDIA A40\n";
    let processes = "gpu_name, pid\nNVIDIA A40, 7\nNVIDIA A40, 8\nNVIDIA A40, 9\n";
    let readings = "35.0c 41.0W 800Mhz 1600Mhz 0% auto 300.0W 0% 0%";
    for text in [
        &csv.replace(',', ";"),
        &csv.replace(',', "\t"),
        &format!("{csv}{processes}"),
        &format!("0 {readings}\n1 {readings}\n"),
        "| 0000:1b:00.0 MI300X | 0 % |\n| 0 0 | 0 % |\n| 0000:3d:00.0 MI300X | 0 % |\n| 1 1 | 0 % |\n",
        "\tGPU0GPU1\tCPU Affinity\nGPU0\t X \tNV4\t0-7\nGPU1\tNV4\t X \t8-15\n",
    ] {
        assert_eq!(describe_machines(text)[0]["gpus"], 2, "{text}");
    }
}

#[test]
fn time_is_not_a_pci_address() {
    assert_eq!(
        describe_machines("10:15:30.125, 0, 250.00\n"),
        serde_json::json!([])
    );
}

#[test]
fn lscpu_adds_the_cores_of_each_model() {
    let model = "Thread(s) per core: 1\nCore(s) per socket: 10\nSocket(s): 1\n";
    let text = format!("On-line CPU(s) list: 0-19\n{model}{model}");
    assert_eq!(describe_machines(&text)[0]["cores_per_socket"], 20);
}

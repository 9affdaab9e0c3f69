//! Text that pasting corrupted is repaired, and misleading hardware output is reported.

mod common;

use common::*;
use gresmap::{Analysis, Source, report};

#[derive(Debug, PartialEq)]
struct Outputs {
    nodes_json: String,
    gres_conf: String,
}

fn compute_outputs(analysis: &Analysis) -> Outputs {
    Outputs {
        nodes_json: serde_json::to_string(&report::build_check(analysis).nodes).unwrap(),
        gres_conf: generate_default_config(analysis).gres_conf,
    }
}

#[test]
fn corrupted_paste_is_repaired_and_reported() {
    let clean = [SLURM_CONF, GRES_CONF, HARDWARE].concat();
    let wrapped = clean.replace(" RealMemory", "\nRealMemory");
    for (corrupted, expected_message) in [
        (
            clean.replace("GPU0", "\x1b[4mGPU0\x1b[0m"),
            Some("Colour codes"),
        ),
        (clean.replace(' ', "\u{a0}"), Some("Non-breaking spaces")),
        (prefix_lines("> > ", &clean), Some("Mail quoting")),
        (prefix_lines("> ", &wrapped), Some("joined")),
        (wrapped, Some("If the file really breaks there")),
        (
            format!("```\n{SLURM_CONF}```\n```sh\n{GRES_CONF}```\n```\n{HARDWARE}```"),
            None,
        ),
        (
            format!(
                "[me@head ~]$ cat slurm.conf\n{SLURM_CONF}head:~ # cat gres.conf\n{GRES_CONF}$ ./collect\n{HARDWARE}"
            ),
            None,
        ),
        (clean.replace('\n', "\n\n"), None),
        (clean.replace('\n', " \t\r\n"), None),
        (prefix_lines("    ", &clean), None),
    ] {
        let analysis = analyze_paste(&corrupted);
        assert_eq!(
            compute_outputs(&analysis),
            compute_outputs(&analyze_paste(&clean)),
            "{corrupted}"
        );
        let is_reported = analysis.findings.iter().any(|finding| {
            finding.rule == "paste-repaired"
                && finding.message.contains(expected_message.unwrap_or(""))
        });
        assert_eq!(is_reported, expected_message.is_some(), "{corrupted}");
    }
}

#[test]
fn wrapped_line_in_a_file_is_a_fatal_error() {
    let analysis = analyze_sources(&build_fixture(&[(" RealMemory", "\nRealMemory")]));
    assert!(analysis.cluster.slurm_conf.has_fatal_error);
    assert_eq!(get_finding(&analysis, "unknown-key").span.unwrap().line, 9);
}

#[test]
fn non_breaking_spaces_in_a_paste_do_not_shift_a_fix() {
    let mut pasted = [Source::pasted(
        [SLURM_CONF, &GRES_CONF.replace("4-7", "4-5")]
            .concat()
            .replace(' ', "\u{a0}"),
    )];
    gresmap::fix::converge(&mut pasted, &Default::default());
    assert_eq!(pasted[0].text, [SLURM_CONF, GRES_CONF].concat());
}

#[test]
fn stray_text_in_a_file_is_an_error() {
    for replacement in [
        ("ClusterName", "Our nodes\nClusterName"),
        ("GresTypes", "EOF\nGresTypes"),
        ("Default=YES\n", "Default=YES\nEOF\n"),
    ] {
        assert_eq!(
            get_problem_rules(&analyze_sources(&build_fixture(&[replacement]))),
            ["not-a-pair"],
            "{replacement:?}"
        );
    }
}

#[test]
fn ignored_text_is_reported() {
    let analysis = analyze_sources(&[Source::pasted(format!("Dear all,\n{SLURM_CONF}"))]);
    assert_eq!(
        get_finding(&analysis, "text-not-read").span.unwrap().line,
        1
    );
}

#[test]
fn misleading_hardware_output_is_reported() {
    for (rule, from, to, is_complete) in [
        ("affinity-partial", "SYS 0-3,8-11", "SYS 0-1", true),
        ("gpus-hidden", "Number : 3", "Number : 6", true),
        ("input-missing", "Number : 3", "Number : N/A", false),
        (
            "gpu-unreadable",
            "Number : 3",
            "Number : 3\nUnable to determine the device handle for GPU 0000:8C:00.0: Unknown Error",
            false,
        ),
        (
            "gpu-counts-disagree",
            "GPU 0000:8B:00.0\n    Product Name : NVIDIA A100\n    Minor Number : 3\n",
            "",
            false,
        ),
        ("sources-disagree", "Number : 3", "Number : 2", false),
        ("cores-unsettled", "per socket: 4", "per socket: 3", false),
        (
            "unreadable-output",
            "GPU3 SYS SYS NV4 X 4-7,12-15",
            "GPU3 SYS SYS",
            false,
        ),
    ] {
        let analysis = analyze_paste(&HARDWARE.replace(from, to));
        assert!(get_finding(&analysis, rule).command.is_some(), "{rule}");
        let generated = generate_default_config(&analysis);
        assert_eq!(
            generated.is_complete, is_complete,
            "{rule}: {}",
            generated.gres_conf
        );
    }
}

#[test]
fn partial_cpu_affinity_expands_to_whole_sockets() {
    let outputs = compute_outputs(&analyze_paste(&HARDWARE.replace("SYS 0-3,8-11", "SYS 2")));
    assert_eq!(
        outputs.nodes_json,
        compute_outputs(&analyze_paste(HARDWARE)).nodes_json
    );
    assert_eq!(
        list_setting_lines(&outputs.gres_conf),
        list_setting_lines(&GRES_CONF.replace('\n', " Flags=nvidia_gpu_env\n"))
    );
    assert!(outputs.gres_conf.contains("cut or partial"));
}

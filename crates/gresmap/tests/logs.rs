//! Slurm's log messages are classified, and compared with the configuration files.

mod common;

use common::*;

const COUNT_TOO_LOW: &str = "gres/gpu count reported lower than configured (0 < 4)";

fn format_drain_message(node: &str) -> String {
    format!(
        "[2025-03-01T10:00:00.123] error: Setting node {node} state to INVAL with reason:{COUNT_TOO_LOW}\n"
    )
}

/// A rule's name without `logged-`, and a message that it matches.
const MESSAGE_CASES: &[(&str, &str)] = &[
    ("count-too-low", COUNT_TOO_LOW),
    (
        "cores-refused",
        "gres/gpu GRES core specification 4-5 for node vega1 doesn't match socket boundaries.",
    ),
    ("links-refused", "Ignoring invalid Link (x) for GRES gpu"),
    (
        "node-differs",
        "Setting node vega1 state to INVAL with reason:Low RealMemory",
    ),
    (
        "gpus-ignored",
        "The following autodetected GPUs are being ignored:",
    ),
    (
        "no-detection",
        "We were configured to autodetect nvml functionality",
    ),
    ("device-missing", "Waiting for gres.conf file /dev/nvidia0"),
    ("file-refused", "Parsing error at unrecognized key: Colour"),
    (
        "count-changed",
        "gres/gpu count changed and jobs are using them",
    ),
    (
        "underflow",
        "gres/gpu: job 7 dealloc node vega1 topo gres count underflow (0 1)",
    ),
    ("step-short", "Unable to create step for job 7"),
    (
        "request-invalid",
        "Invalid generic resource (gres) specification",
    ),
    (
        "request-unfit",
        "Requested node configuration is not available",
    ),
    (
        "conf-differs",
        "Node vega1 appears to have a different slurm.conf than the slurmctld.",
    ),
    ("harmless", "Failed to get supported memory frequencies"),
    ("other-error", "the moon is full"),
];

#[test]
fn each_message_matches_its_rule() {
    for (rule_suffix, message) in MESSAGE_CASES {
        for prefix in [
            "[2025-03-01T10:00:00.123]",
            "slurmd:",
            "Mar  1 10:00:00 vega1 slurmd[42]:",
        ] {
            let analysis = analyze_fixture_with_paste(&[], &format!("{prefix} error: {message}"));
            let rules = list_rules(&analysis);
            assert_eq!(rules, [format!("logged-{rule_suffix}")], "{prefix}");
        }
    }
}

#[test]
fn messages_are_counted_by_node() {
    let analysis = analyze_paste(
        &(format_drain_message("vega1").repeat(1000)
            + &format_drain_message("vega2")
            + &format_drain_message("vega3")),
    );
    let finding = get_finding(&analysis, "logged-count-too-low");
    assert_eq!(
        finding.seen,
        [("vega1".into(), 1000), ("vega[2-3]".into(), 1)]
    );
    assert!(
        finding.message.starts_with("1002 messages")
            && finding.message.contains("Paste slurm.conf"),
        "{finding:?}"
    );
}

#[test]
fn message_reports_its_cause_or_diagnostic_steps() {
    let sinfo = "REASON               USER      TIMESTAMP           NODELIST\n\
                 gres/gpu count repor slurm     2025-03-01T10:00:00 vega[1-2]\n";
    for log in [&format_drain_message("vega[1-2]"), sinfo] {
        let invalid_analysis = analyze_fixture_with_paste(&[("Type=a100", "Type=v100")], log);
        let valid_analysis = analyze_fixture_with_paste(&[], log);
        let with_cause = get_finding(&invalid_analysis, "logged-count-too-low");
        let without_cause = get_finding(&valid_analysis, "logged-count-too-low");
        assert!(
            with_cause.message.contains("The cause here")
                && with_cause.steps[0].contains("types-differ"),
            "{with_cause:?}"
        );
        assert!(
            without_cause.message.contains("These files agree")
                && without_cause.steps[0].contains("slurmd -G"),
            "{without_cause:?}"
        );
        assert!(
            without_cause
                .steps
                .last()
                .unwrap()
                .contains("NodeName='vega[1-2]' State=RESUME"),
            "{without_cause:?}"
        );
    }
}

#[test]
fn release_is_read_from_the_log() {
    assert_eq!(
        analyze_fixture_with_paste(&[], "slurmd: slurmd version 23.11.4 started")
            .cluster
            .release
            .to_string(),
        "23.11"
    );
}

#[test]
fn release_is_read_from_the_version_option() {
    for paste in ["slurm 22.05.8", "$ sinfo -V\r\nslurm-wlm 22.05.8\r\n"] {
        let analysis = analyze_fixture_with_paste(&[], paste);
        assert_eq!(analysis.cluster.release.as_str(), "22.05");
        assert_eq!(analysis.findings, []);
    }
    let prose = analyze_fixture_with_paste(&[], "slurm 22.05 had this fault");
    assert_eq!(prose.cluster.release, gresmap::Release::default());
}

#[test]
fn slurmd_device_table_is_compared_with_the_prediction() {
    let table = prefix_lines("slurmd: Gres ", &list_setting_lines(GRES_CONF).join("\n"));
    assert!(
        get_finding(
            &analyze_fixture_with_paste(&[], &table),
            "prediction-agrees"
        )
        .message
        .contains("1 of 1")
    );
    assert_eq!(
        get_problem_rules(&analyze_fixture_with_paste(
            &[],
            &table.replace("4-7", "0-3")
        )),
        ["prediction-differs"]
    );
    let reversed = "slurmd: Gres Name=gpu File=/dev/nvidia0 Links=0,-1\nslurmd: Gres Name=gpu File=/dev/nvidia1 Links=-1,0";
    assert!(
        get_finding(&analyze_paste(reversed), "table-links-misplaced")
            .message
            .contains("anti-diagonal")
    );
}

const SINFO_REASONS: &str = "REASON               USER      TIMESTAMP           NODELIST
gres/gpu count repor slurm     2026-01-08T10:00:00 vega1
";

#[test]
fn only_the_reason_of_a_sinfo_row_is_quoted() {
    let message = "error: gres/gpu count reported lower than configured (3 < 4)";
    for (log, expected) in [("", "gres/gpu count repor..."), (message, message)] {
        let analysis = analyze_fixture_with_paste(&[], &format!("{SINFO_REASONS}{log}"));
        let finding = get_finding(&analysis, "logged-count-too-low");
        assert_eq!(finding.slurm_says.as_deref(), Some(expected));
    }
}

#[test]
fn steps_load_the_files_as_the_release_requires() {
    for replacements in [&[][..], &[("a100:4", "a100:5")]] {
        let mut sources = build_fixture(replacements);
        sources.push(gresmap::Source::pasted(SINFO_REASONS));
        for (release, reconfigures) in [("22.05", false), ("26.05", true)] {
            let analysis = analyze_for_release(release, &sources);
            let steps = get_finding(&analysis, "logged-count-too-low")
                .steps
                .join(" ");
            assert_eq!(
                steps.contains("scontrol reconfigure"),
                reconfigures,
                "{steps}"
            );
            assert_eq!(steps.contains("restart slurmd"), !reconfigures, "{steps}");
        }
    }
}

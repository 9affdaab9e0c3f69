//! The lines of the probe, compared with the prediction.

use gresmap::bundle::format_preview;
use gresmap::paste::split_paste;
use gresmap::report::{Probe, build_job_output};
use gresmap::scripts::find_probe_command;
use gresmap::{Analysis, PROBE_COMMAND, Settings};
use proptest::prelude::*;

use crate::fixture::{CLUSTER, analyze_document, analyze_text, format_script, share_input};

const REQUEST: &str = "srun -n2 -c2 --gpus-per-task=1";
/// The job ran on the second socket of the third node.
const JOB_RECORD: &str = "\
$ scontrol -d show job 7
JobId=7 JobName=secret
   UserId=secret(1000) GroupId=secret(1000)
   JobState=RUNNING Reason=None
   Partition=main
   NumNodes=1 NumCPUs=4 NumTasks=2 CPUs/Task=2
     Nodes=vega3 CPU_IDs=20-23 Mem=64000 GRES=gpu:2(IDX:2-3)
   TresPerTask=cpu=2,gres/gpu=1
";

fn format_line(rank: usize, cpus: &str, minor: u32) -> String {
    format!(
        "gresmap-probe job=7 step=0 rank={rank} tasks=2 node=vega3 cpus={cpus} cuda=0 rocr=0 ze=0 \
         files=nvidia{minor}, end\n"
    )
}

fn format_busy_output() -> String {
    format_line(1, "22,23", 3) + &format_line(0, "20,21", 2)
}

#[track_caller]
fn compare_output(output: &str, request: &str) -> Probe {
    let analysis = analyze_text(&format!("{CLUSTER}$ cat out\n{output}"));
    build_job_output(Some(request), &analysis).probes.remove(0)
}

#[test]
fn tasks_on_an_idle_node_agree_with_a_command_or_a_script() {
    let output = format_line(0, "0,1", 0) + &format_line(1, "2,3", 1);
    let options = REQUEST.trim_start_matches("srun ");
    for request in [
        format!("{REQUEST} {PROBE_COMMAND}"),
        format_script(options, &format!("srun {PROBE_COMMAND}")),
        format!("salloc {options}"),
    ] {
        let probe = compare_output(&output, &request);
        assert_eq!(probe.agrees, Some(true), "{request}: {probe:#?}");
        assert_eq!(probe.summary, "2 of 2 tasks as predicted.");
    }
}

#[test]
fn tasks_on_a_busy_node_agree_only_within_the_real_allocation() {
    let probe = compare_output(&format_busy_output(), REQUEST);
    assert_eq!(probe.agrees, Some(false));
    assert_eq!(
        probe.tasks[0].format_cells()[2..],
        [
            "20-21, predicted 0-1",
            "CUDA_VISIBLE_DEVICES=0",
            "nvidia2, predicted nvidia0",
            "no"
        ]
    );
    assert!(probe.notes[0].contains("scontrol -d show job 7"));

    let probe = compare_output(&(format_busy_output() + JOB_RECORD), REQUEST);
    assert_eq!(probe.agrees, Some(true), "{probe:#?}");
}

#[test]
fn job_record_alone_gives_the_request() {
    let output = format!("{CLUSTER}$ cat out\n{}", format_busy_output());
    let compare = |text: &str| build_job_output(None, &analyze_text(text)).probes.remove(0);
    assert_eq!(compare(&output).agrees, None);
    let differing_output = output.replace("cpus=20,21", "cpus=20");
    assert_eq!(compare(&(differing_output + JOB_RECORD)).agrees, None);
    let probe = compare(&(output + JOB_RECORD));
    assert_eq!(probe.agrees, Some(true), "{probe:#?}");
    assert!(probe.notes[0].contains("rebuilt from the job's record"));
}

#[test]
fn other_binding_or_task_count_disagrees() {
    let swapped = format_line(0, "20,21", 3) + &format_line(1, "22,23", 2) + JOB_RECORD;
    assert_eq!(
        compare_output(&swapped, REQUEST).summary,
        "0 of 2 tasks as predicted."
    );

    let probe = compare_output(&format_line(0, "0,1", 0), "srun -n1 -c2 --gpus-per-task=1");
    assert_eq!(probe.agrees, Some(false));
    assert!(
        probe
            .summary
            .ends_with("The step has 2, and the prediction 1.")
    );
}

#[test]
fn labelled_quoted_and_wrapped_lines_are_read() {
    let expected = compare_output(&format_busy_output(), REQUEST);
    for (pattern, replacement) in [
        ("gresmap-probe", " 0: gresmap-probe"),
        ("gresmap-probe", "> gresmap-probe"),
        (" cuda=", "\ncuda="),
        ("\n", "\r\n\r\n"),
    ] {
        let output = format_busy_output().replace(pattern, replacement);
        assert_eq!(compare_output(&output, REQUEST), expected, "{output}");
    }
}

#[test]
fn truncated_line_is_reported() {
    let analysis = analyze_text(&format_busy_output().replacen(", end", "", 1));
    assert!(
        analysis
            .findings
            .iter()
            .any(|finding| finding.rule == "unreadable-output")
    );
}

#[test]
fn terminal_session_has_its_command() {
    let command = format!("{REQUEST} {PROBE_COMMAND}");
    let session = format!("me@login:~$ {command}\n{}", format_busy_output());
    assert_eq!(find_probe_command(&session), Some(&*command));
}

#[test]
fn split_paste_and_link_give_the_same_comparison() {
    let output = format!("secret: {}{JOB_RECORD}", format_busy_output());
    let expected = compare_output(&output, REQUEST);
    assert_eq!(expected.agrees, Some(true));
    let text = format!("{CLUSTER}$ cat out\n{output}");
    let analysis = Analysis::of(&split_paste(&text), &Settings::default());
    assert_eq!(
        build_job_output(Some(REQUEST), &analysis).probes[0],
        expected
    );

    let bundle = share_input(&text, &format!("{REQUEST} {PROBE_COMMAND}"), true);
    let preview = format_preview(&bundle);
    assert!(
        !preview.contains("secret") && !preview.contains("vega"),
        "{preview}"
    );
    let shared = build_job_output(Some(&bundle.requests[0]), &analyze_document(&bundle));
    assert_eq!(shared.probes[0].summary, expected.summary, "{preview}");
}

proptest! {
    #![proptest_config(gresmap_testing::build_seeded_config(64))]

    #[test]
    fn damaged_line_never_adds_a_task(offset in 0_usize..90, text in "[ -~é]{0,6}") {
        let mut output = format_busy_output();
        output.insert_str(offset, &text);
        let analysis = analyze_text(&format!("{CLUSTER}$ cat out\n{output}"));
        let probes = build_job_output(Some(REQUEST), &analysis).probes;
        let task_count: usize = probes.iter().map(|probe| probe.tasks.len()).sum();
        prop_assert!((1..=2).contains(&task_count));
    }
}

//! Timelines, steps, placement warnings, suggestions and the sweep.

mod common;

use common::*;
use gresmap::report::{self, Job};
use gresmap::timeline::Event;
use gresmap::warnings::WarningKind;
use gresmap::{Analysis, Timeline};

/// Predicts `request` on the state that `commands` produce.
fn predict_job(analysis: &Analysis, commands: &[&str], request: &str) -> Job {
    let timeline = run_commands(analysis, commands);
    let outcome = timeline.scheduler(&analysis.cluster).predict(request);
    report::build_job_with_suggestion(request, &outcome, &timeline, analysis)
}

fn has_warning(job: &Job, kind: WarningKind) -> bool {
    job.warnings.iter().any(|warning| warning.kind == kind)
}

fn get_suggested_request(job: &Job) -> Option<&str> {
    job.suggestion.as_ref()?.request.as_deref()
}

#[test]
fn timeline_commands_determine_the_node_of_the_next_job() {
    let analysis = analyze_sources(&build_fixture(&[]));
    for (commands, expected_node) in [
        (&[][..], "vega1"),
        (&["--gpus=1"], "vega2"),
        (&["--gpus=1", "scancel 1", "scancel 1"], "vega1"),
        (&["busy vega1 gpus=3 cores=0 mem=10"], "vega2"),
        (&["busy vega1 mem=8000"], "vega2"),
        (&["lose vega1 0", "restart slurmctld"], "vega1"),
        (&["restart slurmd vega1"], "vega1"),
        (&["lose vega1 0", "restart slurmd vega1"], "vega2"),
    ] {
        let job = predict_job(&analysis, commands, "--gres=gpu:4");
        assert_eq!(job.nodes[0].name, expected_node, "{commands:?}");
    }
}

#[test]
fn lost_gpu_stops_slurmd_with_explicit_files_and_drains_the_node_with_autodetect() {
    for (edits, expected_state) in [
        (&[][..], "dead"),
        (&[(GRES_CONF, "AutoDetect=nvml")], "invalid"),
    ] {
        let analysis = analyze_sources(&build_fixture(edits));
        let timeline = run_commands(&analysis, &["lose vega2 1", "restart slurmd vega2"]);
        let failed_node = timeline.failed_nodes().next().unwrap();
        assert_eq!(failed_node.state.name(), expected_state);
    }
}

#[test]
fn invalid_command_returns_an_error_and_changes_nothing() {
    let analysis = analyze_sources(&build_fixture(&[]));
    let cluster = &analysis.cluster;
    let first_node = cluster.slurm_conf.node_index("vega1").unwrap();
    for (command, expected_message) in [
        ("scancel 1", "no job 1"),
        ("busy lyra1 gpus=0", "no node `lyra1`"),
        ("busy vega1 gpus=0 fans=2", "`fans=2`"),
        ("busy vega1", "needs `gpus=`"),
        ("busy vega1 gpus=7 cores=99", "no GPU with IDX 7"),
        ("busy vega1 gpus=0 cores=99", "no core 99"),
        ("busy vega1 gpus=0 mem=999999", "MB of free memory"),
        ("lose vega1 4", "no GPU with IDX 4"),
        ("restart", "restart slurmd NODE"),
    ] {
        let mut timeline = Timeline::from_analysis(&analysis);
        let Event::InvalidCommand(error) = timeline.run_command(command, cluster) else {
            panic!("`{command}` was accepted");
        };
        assert!(error.to_string().contains(expected_message), "{error}");
        assert!(timeline.jobs.is_empty());
        assert!(timeline.scheduler(cluster).node_usage(first_node).is_idle());
    }
}

#[test]
fn constrain_devices_renumbers_the_gpus_of_each_task_from_zero() {
    let analysis = analyze_sources(&build_fixture(&[]));
    let tasks = predict_job(&analysis, &[], "srun -N1 -n4 --gpus-per-task=1").tasks;
    let unconstrained: Vec<_> = tasks
        .iter()
        .map(|task| &task.without_constrain_devices)
        .collect();
    let constrained: Vec<_> = tasks
        .iter()
        .map(|task| &task.cuda_visible_devices)
        .collect();
    // Ranks alternate between the sockets, and each task gets a GPU on its socket.
    assert_eq!(unconstrained, ["0", "2", "1", "3"]);
    assert_eq!(constrained, ["0", "0", "0", "0"]);
}

#[test]
fn each_step_of_a_script_has_a_separate_result() {
    let script = "#!/bin/sh\n#SBATCH -N1 -n2 --gres=gpu:2\nsrun ./train\nsrun --gres=gpu:3 ./train";
    let steps = predict_job(&analyze_sources(&build_fixture(&[])), &[], script).steps;
    assert_eq!(steps.len(), 2);
    assert_eq!(steps[0].tasks.len(), 2);
    assert!(steps[0].message.is_none());
    assert!(steps[1].tasks.is_empty());
    assert!(steps[1].message.is_some());
}

#[test]
fn each_warning_is_found_and_resolved_by_its_suggestion() {
    let two_sockets = analyze_sources(&build_fixture(&[]));
    let one_socket = analyze_sources(&build_fixture(&[
        (HARDWARE, ""),
        ("Cores=4-7", "Cores=0-3"),
        ("Links=-1,4,0,0", "Links=-1,0,0,0"),
        ("Links=4,-1,0,0", "Links=0,-1,0,0"),
    ]));
    for (kind, analysis, request) in [
        (
            WarningKind::HiddenPeers,
            &two_sockets,
            "srun -N1 -n2 --gpus-per-task=1",
        ),
        (WarningKind::FarGpus, &two_sockets, "--gres=gpu:4"),
        (WarningKind::NoNvlink, &one_socket, "--gres=gpu:2"),
        (
            WarningKind::StrandedGpus,
            &two_sockets,
            "--gres=gpu:1 --mem=8000",
        ),
    ] {
        let job = predict_job(analysis, &[], request);
        assert!(has_warning(&job, kind), "{request}: {job:?}");
        let suggested_request = get_suggested_request(&job).expect(request);
        let improved_job = predict_job(analysis, &[], suggested_request);
        assert_eq!(improved_job.verdict, "running", "{request}");
        assert!(
            !has_warning(&improved_job, kind),
            "{request}: {improved_job:?}"
        );
    }
}

#[test]
fn job_has_a_warning_only_after_its_gpu_is_lost() {
    let analysis = analyze_sources(&build_fixture(&[]));
    assert_eq!(
        predict_job(&analysis, &[], "--gpus=1 --mem=4G").warnings,
        []
    );
    let job = predict_job(&analysis, &["lose vega1 0"], "--gpus=1");
    assert!(has_warning(&job, WarningKind::LostGpu));
}

#[test]
fn suggestion_for_a_rejected_request_runs() {
    let analysis = analyze_sources(&build_fixture(&[]));
    for request in [
        "--gres=gpu:6",
        "--gres=gpu:A100:1",
        "--gpus=1 --mem=9000",
        "--gpus=1 -p mian",
    ] {
        let job = predict_job(&analysis, &[], request);
        assert_eq!(job.verdict, "rejected", "{request}");
        let suggested_request = get_suggested_request(&job).expect(request);
        let improved_job = predict_job(&analysis, &[], suggested_request);
        assert_eq!(improved_job.verdict, "running", "{suggested_request}");
    }
}

#[test]
fn sweep_ends_at_the_first_count_that_needs_two_nodes() {
    let analysis = analyze_sources(&build_fixture(&[]));
    let rows = report::build_sweep_table(
        &analysis.cluster.slurm_conf.partitions[0],
        &analysis,
        &Timeline::from_analysis(&analysis),
    );
    let gpu_counts: Vec<_> = rows.iter().map(|row| row.gpu_count).collect();
    assert_eq!(gpu_counts, [1, 2, 3, 4, 5]);
    assert_eq!(rows[0].per_node.summary, "vega1: GPU IDX 0, core 0");
    assert!(
        rows[4].per_node.summary.contains("not available"),
        "{:?}",
        rows[4]
    );
    assert_eq!(rows[4].per_job.summary, "5 GPUs on vega[1-2]");
}

#[test]
fn pending_jobs_have_the_reason_code_of_squeue() {
    for (setting, request, expected) in [
        ("", "-N2 --gres=gpu:4", Some("Resources")),
        ("State=DOWN", "-n1", Some("PartitionDown")),
        ("MaxTime=10", "-t 20", Some("PartitionTimeLimit")),
        ("MaxNodes=1", "-N2", Some("PartitionNodeLimit")),
        ("MaxMemPerNode=1000", "--mem=2000", Some("MaxMemPerLimit")),
        ("\nDownNodes=vega2", "-w vega2", Some("ReqNodeNotAvail")),
        ("", "-N3", Some("PartitionNodeLimit")),
    ] {
        let settings = format!("Default=YES {setting}");
        let analysis = analyze_sources(&build_fixture(&[("Default=YES", &settings)]));
        let mut timeline = Timeline::from_analysis(&analysis);
        timeline.run_command("busy vega1 gpus=0", &analysis.cluster);
        let outcome = timeline.scheduler(&analysis.cluster).predict(request);
        let job = report::build_job(&outcome, &timeline, &analysis);
        assert_eq!(job.state, Some("PENDING"), "{request}");
        assert_eq!(job.state_reason.as_deref(), expected, "{request}");
    }
}

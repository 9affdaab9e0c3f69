//! `stranded` and `replay`.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::run_gresmap;

const CLUSTER: &str = include_str!("../../../../static/examples/usage.txt");
const HISTORY: &str = include_str!("../../../../static/examples/sacct.txt");

/// Has usage.txt, sacct.txt, and a slurm.conf that limits the partition `cpu`.
fn create_input_directory() -> TempDir {
    let directory = TempDir::new().unwrap();
    let slurm_conf = CLUSTER.split("$ cat ").nth(1).unwrap();
    let slurm_conf = slurm_conf
        .replace("slurm.conf\n", "")
        .replace("cpu Nodes=ALL", "cpu Nodes=ALL MaxCPUsPerNode=16");
    for (name, text) in [
        ("usage.txt", CLUSTER),
        ("sacct.txt", HISTORY),
        ("slurm.conf", &slurm_conf),
    ] {
        fs::write(directory.path().join(name), text).unwrap();
    }
    directory
}

#[track_caller]
fn run_json_command(directory: &TempDir, command_line: &str) -> Value {
    let output = run_gresmap(directory, &format!("{command_line} --json"));
    assert_eq!(output.exit_status, 0, "{output:?}");
    serde_json::from_str(&output.stdout).unwrap()
}

#[test]
fn stranded_prints_its_total_as_a_number() {
    let report = run_json_command(&create_input_directory(), "stranded usage.txt --job=-c32");
    assert_eq!(report["stranded_gpus"], 4);
    assert_eq!(report["nodes"][0]["cause"]["job_id"], 1);
}

#[test]
fn replay_compares_with_the_files_of_after() {
    let command_line = "replay usage.txt sacct.txt --after slurm.conf";
    let report = run_json_command(&create_input_directory(), command_line);
    assert_eq!(report["stranded_gpu_hours"], 68.0);
    assert_eq!(report["after"]["unfitted_job_count"], 2);
}

#[test]
fn plot_is_written_but_not_over_an_input() {
    let directory = create_input_directory();
    let read_file = |name| fs::read_to_string(directory.path().join(name)).unwrap();
    run_json_command(&directory, "replay usage.txt sacct.txt --plot usage.svg");
    assert!(read_file("usage.svg").contains("<svg"));

    let output = run_gresmap(&directory, "replay usage.txt sacct.txt --plot sacct.txt");
    assert_eq!(output.exit_status, 2, "{output:?}");
    assert_eq!(read_file("sacct.txt"), HISTORY);
}

#[test]
fn replay_without_jobs_gives_the_command_that_collects_them() {
    let directory = create_input_directory();
    let output = run_gresmap(&directory, "replay usage.txt");
    assert_eq!(output.exit_status, 2, "{output:?}");
    assert!(output.stderr.contains("sacct -a"), "{output:?}");
}

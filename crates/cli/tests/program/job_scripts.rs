//! Tests of job scripts that a request names, or that are among the input files.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::run_with_arguments;

const SCRIPT: &str = "#!/bin/bash\n#SBATCH -n2 --gres=gpu:2\nexport API_TOKEN=hunter2\n\
    for i in 1 2 3; do srun -n1 --exact --gres=gpu:1 ./app & done\n#SBATCH -N2\n";

fn create_input() -> TempDir {
    let directory = TempDir::new().unwrap();
    let slurm_conf =
        "SelectTypeParameters=CR_Core\nGresTypes=gpu\nNodeName=n[1-2] CPUs=8 Gres=gpu:4\n";
    for (name, text) in [
        ("slurm.conf", slurm_conf),
        ("gres.conf", "Name=gpu File=/dev/nvidia[0-3]\n"),
        ("job.sh", SCRIPT),
    ] {
        fs::write(directory.path().join(name), text).unwrap();
    }
    directory
}

fn allocate(directory: &TempDir, arguments: &[&str]) -> Value {
    let output = run_with_arguments(directory, &[&["allocate", "--json"], arguments].concat());
    serde_json::from_str::<Value>(&output.stdout).unwrap()["jobs"].take()
}

#[test]
fn script_is_read_by_its_path_or_from_the_input() {
    let directory = create_input();
    for arguments in [
        &[".", "--job=sbatch job.sh"][..],
        &[".", "--job=job.sh"],
        &["."],
        &["slurm.conf", "gres.conf", "job.sh"],
    ] {
        let job = &allocate(&directory, arguments)[0];
        assert_eq!(job["nodes"][0]["gres"], "gpu:2(IDX:0-1)", "{arguments:?}");
        assert_eq!(job["steps"][2]["is_waiting"], true);
        assert!(job["notes"][0].as_str().unwrap().contains("#SBATCH -N2"));
    }
}

#[test]
fn text_output_names_the_script_and_does_not_quote_it() {
    let directory = create_input();
    let output = run_with_arguments(&directory, &["allocate", ".", "--job=job.sh"]);
    assert!(
        output
            .stdout
            .starts_with("Job 1: sbatch job.sh\n  RUNNING on n1\n")
    );
    assert!(output.stdout.contains("Waits for an earlier step"));
    assert!(!output.stdout.contains("API_TOKEN"));
}

#[test]
fn missing_script_is_an_error_or_a_caveat() {
    let directory = create_input();
    let output = run_with_arguments(&directory, &["allocate", ".", "--job=other.sh"]);
    assert_eq!(output.exit_status, 2);
    assert!(
        output
            .stderr
            .contains("cannot read the job script other.sh")
    );
    let jobs = allocate(&directory, &[".", "--job=sbatch other.sh"]);
    assert!(jobs[0]["caveat"].as_str().unwrap().contains("the script"));
}

#[test]
fn scancel_ends_every_task_and_component() {
    let jobs = allocate(
        &create_input(),
        &[
            ".",
            "--job=sbatch --array=1-9 --gres=gpu:4",
            "--job=scancel 1",
            "--job=--gres=gpu:4 : --gres=gpu:4",
        ],
    );
    assert_eq!(jobs[0]["summary"], "Runs 2 of 9 array tasks on n[1-2]");
    assert_eq!(
        jobs[0]["array"]["running_tasks"][1]["nodes"][0]["name"],
        "n2"
    );
    assert_eq!(jobs[1]["nodes"][1]["component"], json!(1));
}

//! Tests of `gresmap why` on files.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::run_with_arguments;

const CLUSTER: &str = include_str!("../../../../static/examples/pending.txt");

fn create_input(files: &[(&str, &str)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    for (name, text) in files {
        fs::write(directory.path().join(name), text).unwrap();
    }
    directory
}

fn get_ticket(subject: &str, paste: &str) -> Value {
    let directory = create_input(&[("cluster.txt", paste)]);
    let output = run_with_arguments(&directory, &["why", "--json", subject, "cluster.txt"]);
    serde_json::from_str::<Value>(&output.stdout).unwrap()["tickets"][0].take()
}

#[test]
fn refusal_is_explained_without_a_reference_to_the_same_command() {
    let error = "sbatch: error: Batch job submission failed: \
                 Requested node configuration is not available\n";
    let directory = create_input(&[("error.txt", error)]);
    let output = run_with_arguments(&directory, &["why", "error.txt"]);
    assert!(output.stdout.starts_with("Slurm refused the job"));
    assert_eq!(output.stderr, "");
}

#[test]
fn job_script_is_not_reported_as_set_aside() {
    let script = "#!/bin/bash\n#SBATCH --gres=gpu:4\npython train.py\n";
    let directory = create_input(&[("job.sh", script), ("cluster.txt", CLUSTER)]);
    let output = run_with_arguments(&directory, &["why", "job.sh", "cluster.txt"]);
    assert!(output.stdout.starts_with("The request would be PENDING"));
    assert!(!output.stderr.contains("Set aside"), "{}", output.stderr);
}

#[test]
fn memory_shortage_has_one_unit() {
    let paste = CLUSTER.replace("RealMemory=512000", "RealMemory=500000");
    let ticket = get_ticket("sbatch --gres=gpu:1 --mem=400G -w g02", &paste);
    let reply = ticket["reply"].as_str().unwrap();
    let expected = "303392M of 500000M of memory free; the job needs 409600M of memory";
    assert!(reply.contains(expected), "{reply}");
}

#[test]
fn exclusive_job_in_a_reservation_of_cores_waits_for_resources() {
    let paste = CLUSTER.to_owned()
        + "\n$ scontrol show reservation\n\
           ReservationName=course StartTime=2027-01-08T09:00:00 EndTime=2027-01-09T09:00:00 Duration=1-00:00:00\n   \
           Nodes=g02 NodeCnt=1 CoreCnt=2 Features=(null) PartitionName=(null) Flags=SPEC_NODES\n     \
           NodeName=g02 CoreIDs=62-63\n   \
           Users=user4 Groups=(null) Accounts=(null) Licenses=(null) State=ACTIVE\n";
    let request = "sudo -u user4 sbatch --reservation=course --exclusive";
    assert_eq!(get_ticket(request, &paste)["reason"], "Resources");
}

#[test]
fn correction_of_a_rebuilt_request_has_no_caveat() {
    let ticket = get_ticket("103", CLUSTER);
    let reply = ticket["reply"].as_str().unwrap();
    assert!(reply.contains("Add the job's script"), "{reply}");
    assert_eq!(ticket["caveat"], Value::Null);
}

//! Tests of job scripts: directives, shell variables and the detection of `srun` lines.

use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::{Cluster, Release, Scheduler};

fn predict_script(script: &str) -> JobOutcome {
    let slurm_conf = "NodeName=n[1-2] Sockets=1 CoresPerSocket=8";
    let cluster = Cluster::of_texts(slurm_conf, "", None, Release::default());
    Scheduler::idle(&cluster).predict(script)
}

/// Runs `body` in a job of 2 nodes and 6 tasks, and checks the task count of its first step and
/// the options that are reported as not modelled.
#[track_caller]
fn assert_first_step(body: &str, expected_task_count: usize, expected_unmodelled: &[&str]) {
    let outcome = predict_script(&format!(
        "#!/bin/sh\n#SBATCH -N2 --ntasks-per-node=3\n{body}"
    ));
    let tasks = outcome.steps[0].tasks.as_ref().unwrap();
    assert_eq!(tasks.len(), expected_task_count);
    assert_eq!(outcome.unmodelled_options, expected_unmodelled);
}

#[track_caller]
fn assert_rejected(script: &str, expected_message: &str) {
    let JobStatus::Rejected(error) = predict_script(script).status else {
        panic!("the script is not rejected: {script}");
    };
    assert_eq!(error.to_string(), expected_message);
}

#[test]
fn slurm_variables_and_script_variables_are_expanded() {
    assert_first_step(
        "srun -n $SLURM_NNODES --ntasks-per-node=1 -o $LOG x",
        2,
        &[],
    );
    assert_first_step("export N=\"${SLURM_NTASKS}\"\nsrun -n \"$N\" x", 6, &[]);
    assert_first_step("N=1\nN=4 # four\nARGS=\"-n $N\"\nsrun $ARGS x", 4, &[]);
}

#[test]
fn command_substitution_is_reported_as_unmodelled() {
    assert_first_step("N=1\nN=$(wc -l hosts)\nsrun -n $N x", 6, &["--ntasks=$N"]);
}

#[test]
fn oversized_variable_is_reported_as_unmodelled() {
    let body = format!("N=1\n{}srun -n $N x", "N=$N$N\n".repeat(100));
    assert_first_step(&body, 6, &["--ntasks=$N"]);
}

#[test]
fn variable_in_directive_is_not_expanded() {
    assert_rejected(
        "#!/bin/sh\n#SBATCH -n $N",
        "Invalid numeric value \"$N\" for --ntasks.",
    );
}

#[test]
fn quotation_may_continue_after_srun_line() {
    assert_first_step(
        "srun -n2 bash -c '\n  train --rank $SLURM_PROCID\n'",
        2,
        &[],
    );
}

#[test]
fn step_may_follow_another_command_and_use_container_options() {
    let body = "echo srun -n1\ncd x && srun --container-image a.sqsh -n2 x # don't";
    assert_first_step(body, 2, &[]);
}

#[test]
fn operand_in_directive_is_rejected() {
    assert_rejected(
        "#!/bin/sh\n#SBATCH -J my job\n#SBATCH -N2",
        "Invalid directive found in batch script: job",
    );
}

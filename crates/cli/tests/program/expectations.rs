//! Tests of `allocate --expect`.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{run_gresmap, run_with_arguments};

const SLURM_CONF: &str = "SelectTypeParameters=CR_Core\nGresTypes=gpu\nNodeName=n1 CPUs=8 Gres=gpu:4\n\
    PartitionName=main Nodes=n1 Default=YES MaxTime=60\n";
const WHOLE_NODE_SCRIPT: &str = "#!/bin/sh\n#SBATCH -c8 --gres=gpu:4\nsrun ./app\n";

/// The directory `examples` has two scripts that each need the whole cluster.
fn create_input() -> TempDir {
    let directory = TempDir::new().unwrap();
    fs::create_dir(directory.path().join("examples")).unwrap();
    for (name, text) in [
        ("slurm.conf", SLURM_CONF),
        ("gres.conf", "Name=gpu File=/dev/nvidia[0-3]\n"),
        ("examples/a.sh", WHOLE_NODE_SCRIPT),
        ("examples/b.slurm", WHOLE_NODE_SCRIPT),
    ] {
        fs::write(directory.path().join(name), text).unwrap();
    }
    directory
}

#[test]
fn each_job_is_tried_alone() {
    let directory = create_input();
    for arguments in [".", ". --job examples/a.sh --job examples/b.slurm"] {
        let output = run_gresmap(
            &directory,
            &format!("allocate {arguments} --expect running"),
        );
        assert_eq!(output.exit_status, 0, "{output:?}");
        assert!(
            output
                .stdout
                .ends_with("2 of 2 jobs as expected (running).\n")
        );
    }
}

#[test]
fn only_a_job_that_is_known_to_run_is_running() {
    let directory = create_input();
    for (script, verdict) in [
        ("#!/bin/sh\n#SBATCH -t 2:00:00\n", "pending"),
        ("#!/bin/sh\n#SBATCH --gres=gpu:5\n", "rejected"),
        ("#!/bin/sh\r\n#SBATCH -n1\r\n", "rejected"),
        ("#!/bin/sh\n#SBATCH -n1\nsrun -n9 ./app\n", "step-failed"),
        ("#!/bin/sh\n#SBATCH -n1\nsrun -n $COUNT ./app\n", "unknown"),
    ] {
        fs::write(directory.path().join("c.sh"), script).unwrap();
        let output = run_gresmap(&directory, "allocate . --expect running");
        assert_eq!(output.exit_status, 1, "{script}");
        let line = format!("c.sh: {verdict}, expected running\n2 of 3 jobs");
        assert!(output.stdout.contains(&line), "{output:?}");
        let command = format!("allocate . --job c.sh --json --expect running,{verdict}");
        let output = run_gresmap(&directory, &command);
        assert_eq!(output.exit_status, 0, "{output:?}");
        let answer: Value = serde_json::from_str(&output.stdout).unwrap();
        assert_eq!(answer["expectations"][0]["verdict"], verdict);
    }
}

#[test]
fn missing_script_is_no_success() {
    let directory = create_input();
    let arguments = ["allocate", ".", "--expect=running", "--job=sbatch gone.sh"];
    assert_eq!(run_with_arguments(&directory, &arguments).exit_status, 1);
    let output = run_gresmap(&directory, "allocate slurm.conf gres.conf --expect running");
    assert_eq!(output.exit_status, 2);
}

#[test]
fn strict_fails_on_a_flaw() {
    let directory = create_input();
    let script = WHOLE_NODE_SCRIPT.replace("./app", "torchrun --nproc_per_node=8 app.py");
    fs::write(directory.path().join("c.sh"), script).unwrap();
    assert_eq!(
        run_gresmap(&directory, "allocate . --expect running").exit_status,
        0
    );
    let output = run_gresmap(&directory, "allocate . --expect running --strict");
    assert_eq!(output.exit_status, 1);
    assert!(
        output
            .stdout
            .contains("! Line 3: `torchrun` starts 8 processes")
    );
    assert!(output.stdout.contains("c.sh: 1 flaw\n"));
}

//! Runs the script of `gresmap collect` with mock tools, and gives its output to gresmap.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{Output, build_command, run_gresmap};

/// The only programs of this machine that the script can find.
const SYSTEM_TOOLS: [&str; 5] = ["awk", "cat", "dirname", "sed", "sh"];

const FILES: [(&str, &str); 4] = [
    (
        "slurm.conf",
        "ClusterName=Lab\nSlurmctldHost=ctl\n# The old password was hunter1\n\
         JobCompPass=\"hunter 2\" # hunter3\nJobCompLoc=http://user:hunter4@db/jobs\nTrackWCKey=no\n\
         GresTypes=gpu\nSelectType=select/cons_tres\ninclude %c/nodes.conf\n",
    ),
    (
        "lab/nodes.conf",
        "NodeName=gpu[1-2] CPUs=4 Gres=gpu:2\nInclude lab/partitions.conf\n",
    ),
    (
        "lab/partitions.conf",
        "PartitionName=main Nodes=ALL Default=YES\n",
    ),
    ("gres.conf", "Name=gpu File=/dev/nvidia[0-1]\n"),
];

const MOCK_TOOLS: [(&str, &str); 6] = [
    ("uname", "echo gpu1"),
    (
        "lscpu",
        "[ $# = 0 ] && printf 'Thread(s) per core: 1\\nCore(s) per socket: 4\\nSocket(s): 1\\n'",
    ),
    (
        "nvidia-smi",
        "[ \"$1\" = -L ] && printf 'GPU 0: NVIDIA L4\\nGPU 1: NVIDIA L4\\n'",
    ),
    (
        "scontrol",
        "case $* in *job) printf 'JobId=7 JobName=a\\n   JobState=RUNNING Partition=main\\n   \
         Comment=x --token hunter5\\n     Nodes=gpu1 CPU_IDs=0 Mem=0 GRES=gpu:2(IDX:0-1)\\n';; \
         *) exit 1;; esac",
    ),
    ("sacctmgr", "echo 'no accounting' >&2; exit 1"),
    // It runs the command on this machine, and cannot reach gpu2.
    (
        "ssh",
        "shift 5; [ \"$1\" = gpu2 ] && exit 255; exec sh -c \"$2\"",
    ),
];

fn create_host(mock_tools: &[(&str, &str)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    let tool_directory = directory.path().join("bin");
    fs::create_dir(&tool_directory).unwrap();
    fs::create_dir(directory.path().join("lab")).unwrap();
    for (name, text) in FILES {
        fs::write(directory.path().join(name), text).unwrap();
    }
    for name in SYSTEM_TOOLS {
        let mut paths = ["/usr/bin", "/bin"]
            .into_iter()
            .map(|path| Path::new(path).join(name));
        let path = paths.find(|path| path.exists()).unwrap();
        symlink(path, tool_directory.join(name)).unwrap();
    }
    for (name, text) in mock_tools {
        let path = tool_directory.join(name);
        fs::write(&path, format!("#!/bin/sh\n{text}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    directory
}

/// Runs the script that `command_line` prints, and writes its output to cluster.txt.
fn run_script(directory: &TempDir, command_line: &str) -> Output {
    let path = directory.path();
    let script = run_gresmap(path, command_line).stdout;
    let mut command = build_command("/bin/sh", path);
    command
        .args(["-c", &script])
        .env("PATH", path.join("bin"))
        .env("SLURM_CONF", path.join("slurm.conf"));
    let output = Output::from(command.output().unwrap());
    assert_eq!(output.exit_status, 0, "{output:?}");
    fs::write(path.join("cluster.txt"), &output.stdout).unwrap();
    output
}

fn read_answer(directory: &TempDir, command_line: &str) -> Value {
    serde_json::from_str(&run_gresmap(directory, command_line).stdout).unwrap()
}

#[track_caller]
fn assert_is_read_whole(directory: &TempDir) {
    let check = read_answer(directory, "check --json cluster.txt");
    for finding in check["findings"].as_array().unwrap() {
        assert_ne!(finding["severity"], "error", "{finding}");
        assert_ne!(finding["rule"], "text-not-read", "{finding}");
    }
    assert_eq!(check["nodes"].as_object().unwrap().len(), 2);
}

#[test]
fn output_has_the_files_the_jobs_and_the_hardware_and_no_secret() {
    let directory = create_host(&MOCK_TOOLS);
    let output = run_script(&directory, "collect");
    assert!(!output.stdout.contains("hunter"), "{}", output.stdout);
    assert!(output.stdout.contains("TrackWCKey=no"));
    assert!(output.stderr.contains("left out `sacctmgr -P show qos`"));
    assert_is_read_whole(&directory);
    let hardware = run_gresmap(&directory, "hardware cluster.txt").stdout;
    assert!(hardware.contains("NVIDIA L4"), "{hardware}");
    let answer = read_answer(&directory, "allocate --json cluster.txt --job=--gpus=1");
    assert_eq!(answer["jobs"][0]["nodes"][0]["name"], "gpu2");
}

#[test]
fn named_nodes_are_reached_through_ssh() {
    let directory = create_host(&MOCK_TOOLS);
    let output = run_script(&directory, "collect --nodes gpu[1-2]");
    assert!(output.stdout.contains("collect@gpu1$ nvidia-smi -L\nGPU 0"));
    assert!(output.stderr.contains("left out gpu2"));
    assert_is_read_whole(&directory);
}

#[test]
fn missing_tools_are_named() {
    let directory = create_host(&[]);
    let output = run_script(&directory, "collect");
    assert!(output.stderr.contains("left out `scontrol show config`"));
    assert!(output.stderr.contains("this host has no GPU tool"));
    assert_is_read_whole(&directory);
}

#[test]
fn shell_text_is_no_node_list() {
    let output = run_gresmap(".", "collect --nodes gpu1;id");
    assert_eq!((output.exit_status, &*output.stdout), (2, ""));
}

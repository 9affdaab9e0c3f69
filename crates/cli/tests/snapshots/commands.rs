//! The text, JSON and SVG output of each command.
//!
//! tests/manual.rs compares `gresmap schema` with docs/schema.json and `gresmap explain --markdown` with
//! docs/rules.md, so neither is stored here.

use std::path::Path;

use crate::harness::{INPUT_DIRECTORY, assert_matches_snapshot, record_transcript};

const EXAMPLE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../static/examples");
const DEFAULT_FILES: &str = "slurm.conf gres.conf hardware.txt";

/// The name and the files of each example that has hardware output.
const HARDWARE_EXAMPLES: [(&str, &str); 6] = [
    ("default", DEFAULT_FILES),
    ("drained", "drained.txt"),
    ("hgx", "hgx.txt"),
    ("mig-and-shards", "mig-and-shards.txt"),
    ("nps4", "nps4.txt"),
    ("reversed-minors", "reversed-minors.txt"),
];
const CONFIGURATION_EXAMPLES: [(&str, &str); 2] =
    [("mixed-types", "mixed-types.txt"), ("spread", "spread.txt")];

const TEXT_AND_JSON: &[&str] = &["", "--json"];

/// One snapshot: a command that is run once for each of several sets of options.
struct Case {
    directory: &'static str,
    command: &'static str,
    arguments: Vec<String>,
}

impl Case {
    /// `arguments` is split at whitespace, and its paths are relative to static/examples.
    fn new(command: &'static str, arguments: &str) -> Self {
        let arguments = arguments.split_whitespace().map(String::from).collect();
        Self {
            directory: EXAMPLE_DIRECTORY,
            command,
            arguments,
        }
    }

    /// Like [`Case::new`], with paths relative to `inputs/`.
    fn from_inputs(command: &'static str, arguments: &str) -> Self {
        Self {
            directory: INPUT_DIRECTORY,
            ..Self::new(command, arguments)
        }
    }

    /// Repeats `option` for each of `values`, which may contain whitespace.
    fn with_values(mut self, option: &str, values: &[&str]) -> Self {
        self.arguments
            .extend(values.iter().map(|value| format!("{option}={value}")));
        self
    }

    fn assert_snapshot(&self, name: &str, option_sets: &[&str]) {
        let mut snapshot = String::new();
        for options in option_sets {
            let mut arguments = vec![self.command];
            arguments.extend(self.arguments.iter().map(String::as_str));
            arguments.extend(options.split_whitespace());
            snapshot += &record_transcript(Path::new(self.directory), &arguments);
        }
        assert_matches_snapshot(self.command, name, &snapshot);
    }
}

fn list_examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    HARDWARE_EXAMPLES.into_iter().chain(CONFIGURATION_EXAMPLES)
}

fn assert_jobs_snapshot(name: &str, files: &str, jobs: &[&str]) {
    Case::new("allocate", files)
        .with_values("--job", jobs)
        .assert_snapshot(name, &["", "--json --suggest"]);
}

#[test]
fn check_in_each_format() {
    let option_sets = ["", "--format=short --strict", "--format=github", "--json"];
    for (name, files) in list_examples() {
        Case::new("check", files).assert_snapshot(name, &option_sets);
    }
    Case::from_inputs("check", "live").assert_snapshot("live", &option_sets);
    Case::from_inputs("check", "fleet").assert_snapshot("fleet", &option_sets);
}

#[test]
fn check_on_older_releases() {
    let option_sets = [
        "--slurm=22.05",
        "--slurm=23.11",
        "--slurm=24.11",
        "--slurm=25.11",
    ];
    Case::new("check", "nps4.txt").assert_snapshot("releases", &option_sets);
}

#[test]
fn generate_in_each_style() {
    for (name, files) in HARDWARE_EXAMPLES {
        Case::new("generate", files)
            .assert_snapshot(name, &["", "--style=explicit", "--style=both", "--json"]);
    }
    Case::from_inputs("generate", "fleet").assert_snapshot("fleet", &["", "--explicit", "--json"]);
    Case::new("generate", "spread.txt").assert_snapshot("no-hardware", &[""]);
}

#[test]
fn generate_with_each_option() {
    let option_sets = [
        "--types=short",
        "--types=full",
        "--types=none",
        "--sockets=package",
        "--sockets=numa",
        "--sockets=l3",
        "--shard=4",
        "--mps=100",
        "--defaults",
        "--slurm=22.05",
    ];
    Case::new("generate", "hardware.txt").assert_snapshot("options", &option_sets);
}

#[test]
fn stranded_and_replay_on_the_example() {
    Case::new("stranded", "usage.txt")
        .with_values("--job", &["-p cpu -c32", "--gres=gpu:1 --mem=245G"])
        .assert_snapshot("example", TEXT_AND_JSON);
    Case::from_inputs("stranded", "live").assert_snapshot("live", TEXT_AND_JSON);
    Case::new("replay", "usage.txt sacct.txt").assert_snapshot("example", &[""]);
}

#[test]
fn allocate_on_each_example() {
    for (name, files) in list_examples() {
        assert_jobs_snapshot(
            name,
            files,
            &[
                "--gres=gpu:2",
                "--gpus=2",
                "srun -n2 --gpus-per-task=1 ./train",
            ],
        );
    }
}

#[test]
fn allocate_pending_and_rejected_jobs() {
    assert_jobs_snapshot(
        "pending",
        "spread.txt",
        &["salloc -N3 --gres=gpu:2", "--gres=gpu:4", "--gpus=4"],
    );
    let jobs = [
        "--gres=gpu:5",
        "--gres=gpu:v100:1",
        "--gres=fpga:1",
        "-N9 --gpus=9",
        "--gpus=1 --mem=900G",
        "-p missing --gpus=1",
        "--gpus-per-task=1",
        "--gpus=1 --no-such-option",
    ];
    assert_jobs_snapshot("rejected", "spread.txt", &jobs);
    assert_jobs_snapshot(
        "short-of-gpus",
        "reversed-minors.txt --slurm=24.11",
        &["srun --gres=gpu:4 ./train"],
    );
}

#[test]
fn allocate_steps() {
    let jobs = [
        "#!/bin/sh\n#SBATCH -n2 -c4 --gpus-per-task=1\nsrun ./train\nsrun -n1 --exact ./test\nsrun --gpus=8 ./large",
        "srun -n4 -c8 --gres=gpu:8 --gpu-bind=closest ./train",
        "srun -N2 --ntasks-per-node=2 --gpus-per-node=2 --gpu-bind=map_gpu:1,0 -m cyclic ./train",
    ];
    assert_jobs_snapshot("steps", "hgx.txt", &jobs);
}

#[test]
fn allocate_with_placement_options() {
    let jobs = [
        "--gpus=1 -c30",
        "--gpus=2 --cpus-per-gpu=4 --mem-per-gpu=10G --gres-flags=enforce-binding",
        "--sockets-per-node=2 --gpus-per-socket=1 -n2",
        "--gpus=1 --exclusive",
    ];
    assert_jobs_snapshot("placement", "spread.txt", &jobs);
    assert_jobs_snapshot(
        "types",
        "mixed-types.txt",
        &[
            "--gres=gpu:l40s:1",
            "--gpus=t4:3",
            "--gres=gpu:t4:1,gpu:l40s:1",
        ],
    );
    assert_jobs_snapshot(
        "shards",
        "mig-and-shards.txt",
        &["--gres=shard:3", "--gres=shard:5", "--gpus=1g.10gb:2"],
    );
}

#[test]
fn allocate_with_timeline_events() {
    let jobs = [
        "busy gpu01 gpus=0,2 cores=0-7 mem=4000",
        "-w gpu01 --gpus=2",
        "scancel 1",
        "lose gpu02 1",
        "-w gpu02 --gres=gpu:4",
        "restart slurmd gpu02",
        "restart slurmctld",
        "-N4 --gres=gpu:1",
    ];
    assert_jobs_snapshot("timeline", DEFAULT_FILES, &jobs);
    assert_jobs_snapshot("invalid-event", "spread.txt", &["scancel 7"]);
    Case::from_inputs("allocate", "live")
        .with_values("--job", &["--gres=gpu:4", "scancel 501", "--gres=gpu:4"])
        .assert_snapshot("live", TEXT_AND_JSON);
}

/// The command line has no sweep, so this runs the same requests, each on an idle cluster.
#[test]
fn allocate_each_gpu_count() {
    let mut option_sets = Vec::new();
    for gpu_count in 1..=5 {
        option_sets.push(format!("--job=--gres=gpu:{gpu_count}"));
        option_sets.push(format!("--job=--gpus={gpu_count}"));
    }
    let option_sets: Vec<&str> = option_sets.iter().map(String::as_str).collect();
    Case::new("allocate", DEFAULT_FILES).assert_snapshot("sweep", &option_sets);
}

#[test]
fn hardware_of_each_example() {
    for (name, files) in HARDWARE_EXAMPLES {
        Case::new("hardware", files).assert_snapshot(name, TEXT_AND_JSON);
    }
    Case::from_inputs("hardware", "fleet").assert_snapshot("fleet", TEXT_AND_JSON);
}

#[test]
fn map_of_each_example() {
    for (name, files) in list_examples() {
        Case::new("map", files).assert_snapshot(name, &[""]);
    }
    Case::new("map", DEFAULT_FILES)
        .with_values("--request", &["--gres=gpu:2", "--gpus=2"])
        .assert_snapshot("requests", &["", "--os-ids", "--cluster"]);
    Case::from_inputs("map", "live").assert_snapshot("live", &["", "--cluster"]);
}

#[test]
fn diff_of_each_edit() {
    for name in ["before", "fewer-gpus", "wrong-cores"] {
        let arguments =
            format!("change/hardware.txt --before=change/before.txt --after=change/{name}.txt");
        Case::from_inputs("diff", &arguments)
            .with_values("--job", &["--gres=gpu:4"])
            .with_values("--request", &["--gpus=3"])
            .assert_snapshot(name, TEXT_AND_JSON);
    }
}

#[test]
fn upgrade_of_each_example() {
    for (name, files) in list_examples() {
        Case::new("upgrade", &format!("{files} --slurm=23.11 --to=26.05"))
            .with_values("--request", &["--gres=gpu:4", "--gpus=2"])
            .assert_snapshot(name, TEXT_AND_JSON);
    }
}

#[test]
fn bundle_for_each_view() {
    let option_sets = ["", "--view=map", "--view=all", "--view=all --rename-hosts"];
    Case::new("bundle", DEFAULT_FILES)
        .with_values("--request", &["-w gpu02 --gpus=2"])
        .assert_snapshot("default", &option_sets);
    Case::new("bundle", "drained.txt").assert_snapshot("drained", &option_sets);
    Case::from_inputs("bundle", "live").assert_snapshot("live", &option_sets);
}

#[test]
fn explain_rules() {
    Case::new("explain", "").assert_snapshot("rules", &["", "cores-not-a-socket", "no-such-rule"]);
}

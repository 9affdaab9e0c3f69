//! The built-in examples. Each teaches one thing.

use gresmap::document::Document;
use gresmap::paste::split_paste;
use gresmap::{Release, Source};

use super::action::OpenedWorkspace;
use super::input::{DEFAULT_REQUESTS, UserInput};

pub struct Example {
    pub title: &'static str,
    pub lesson: &'static str,
    files: &'static [ExampleFile],
    release: &'static str,
    upgrade_to: &'static str,
    requests: [&'static str; 2],
    timeline: &'static str,
    /// The tab that shows the lesson, if the input does not choose it.
    tab: &'static str,
}

struct ExampleFile {
    name: &'static str,
    text: &'static str,
}

/// Includes the named files of static/examples.
macro_rules! include_files {
    ($($name:literal),+) => {
        &[$(ExampleFile {
            name: $name,
            text: include_str!(concat!("../../../static/examples/", $name)),
        }),+]
    };
}

/// The values of the fields that an example does not set.
const TEMPLATE: Example = Example {
    title: "",
    lesson: "",
    files: &[],
    release: "",
    upgrade_to: "",
    requests: DEFAULT_REQUESTS,
    timeline: "",
    tab: "",
};

/// The example that the page opens with.
pub static DEFAULT: &Example = &ALL[0];

pub static ALL: [Example; 19] = [
    Example {
        title: "--gres against --gpus",
        lesson: "The same two GPUs, asked for in two ways. Only `--gpus` gets the pair with an NVLink.",
        files: include_files!["slurm.conf", "gres.conf", "hardware.txt"],
        ..TEMPLATE
    },
    Example {
        title: "An HGX node",
        lesson: "Behind NVSwitch all GPUs are equally close, so `--gpu-bind=closest` only hides a task's peers from it.",
        files: include_files!["hgx.txt"],
        requests: [
            "srun -n8 -c4 --gpus-per-node=8",
            "srun -n8 -c4 --gpus-per-node=8 --gpu-bind=closest",
        ],
        ..TEMPLATE
    },
    Example {
        title: "Each rank near its GPU",
        lesson: "The usual map puts half of A's ranks on the wrong socket. Build a request finds options such as B's for any size of job.",
        files: include_files!["hgx.txt"],
        requests: [
            "srun -n8 -c8 --gres=gpu:8 --gpu-bind=map_gpu:0,1,2,3,4,5,6,7",
            "srun -n8 -c8 --gpus-per-task=1 --gres-flags=allow-task-sharing",
        ],
        ..TEMPLATE
    },
    Example {
        title: "A plan and its first node",
        lesson: "Eight nodes were planned from the catalogue. The first has arrived, with sub-NUMA clustering switched on.",
        tab: "findings",
        files: include_files!["planned.txt"],
        ..TEMPLATE
    },
    Example {
        title: "Four GPUs become three",
        lesson: "`Links=` was copied from nvidia-smi, whose order is not that of the minors. Findings has the fix.",
        tab: "jobs",
        files: include_files!["reversed-minors.txt"],
        release: "24.11",
        requests: ["--gres=gpu:4", "-N1 --gpus=4"],
        ..TEMPLATE
    },
    Example {
        title: "Drained with 0 < 4",
        lesson: "nvidia-smi shows four GPUs, and Slurm counts none. The two files disagree on one word.",
        files: include_files!["drained.txt"],
        ..TEMPLATE
    },
    Example {
        title: "NPS4 breaks on upgrade",
        lesson: "AutoDetect gives each GPU a quarter of a socket. 23.11 takes that, and 24.11 drains the nodes.",
        files: include_files!["nps4.txt"],
        release: "23.11",
        upgrade_to: "24.11",
        ..TEMPLATE
    },
    Example {
        title: "MIG and shards",
        lesson: "A MIG slice is a GPU of its own type. A shard is a counted share of a GPU, with no isolation.",
        files: include_files!["mig-and-shards.txt"],
        requests: ["--gres=gpu:1g.10gb:1", "--gres=shard:2"],
        timeline: "salloc --gres=shard:3",
        ..TEMPLATE
    },
    Example {
        title: "A MIG plan",
        lesson: "Neither the nodes nor their slices exist yet. MIG, above the map, has the plan, its commands and its files.",
        files: include_files!["mig-nodes.txt", "mig-parted.yaml"],
        requests: ["--gres=gpu:3g.40gb:1", "--gres=gpu:1g.10gb:1"],
        ..TEMPLATE
    },
    Example {
        title: "Mixed types",
        lesson: "A request without a type can get two models in one job: A gets two T4 and an L40S.",
        files: include_files!["mixed-types.txt"],
        requests: ["--gres=gpu:3", "--gres=gpu:l40s:2"],
        ..TEMPLATE
    },
    Example {
        title: "--gpus spreads over nodes",
        lesson: "`--gres` counts per node and waits for one. `--gpus` counts per job, and takes what is left anywhere.",
        files: include_files!["spread.txt"],
        requests: ["--gres=gpu:4", "--gpus=4"],
        timeline: "salloc -N3 --gres=gpu:2",
        ..TEMPLATE
    },
    Example {
        title: "Two NVL72 racks",
        lesson: "Without blocks, a job of 18 nodes spans both racks. Apply the generated edits to your files, and it stays in one.",
        tab: "generated",
        files: include_files!["nvl72.txt"],
        requests: ["-N18 -c144 --gres=gpu:4 --mem=100G", ""],
        timeline: "salloc --gres=gpu:4 --mem=100G",
        ..TEMPLATE
    },
    Example {
        title: "A GPU drops off under a job",
        lesson: "Slurm goes on handing out a dead GPU. It notices once you press Restart slurmd, under Timeline.",
        files: include_files!["spread.txt"],
        requests: ["--gres=gpu:2", "--gres=gpu:2 -x gpu01"],
        timeline: "salloc --gres=gpu:2\nlose gpu01 1\nrestart slurmctld\nscancel 1",
        ..TEMPLATE
    },
    Example {
        title: "Why is my job pending?",
        lesson: "Four GPUs are idle, and three jobs wait: one for CPUs, one for its priority, and one for a limit.",
        files: include_files!["pending.txt"],
        requests: ["--gres=gpu:2 -c8 --mem=64G", ""],
        ..TEMPLATE
    },
    Example {
        title: "Duplicate GPU detected",
        lesson: "NCCL's error, explained by the script in request A: each of its 16 tasks starts a torchrun.",
        files: include_files!["hgx.txt", "torchrun-output.txt"],
        requests: [include_str!("../../../static/examples/torchrun.sh"), ""],
        ..TEMPLATE
    },
    Example {
        title: "Test a prediction",
        lesson: "Each task of a job on a busy node printed its CPUs and GPUs. The probe is under What to paste.",
        files: include_files!["slurm.conf", "gres.conf", "hardware.txt", "probe.txt"],
        requests: ["srun -n2 -c4 --gpus-per-task=1", ""],
        ..TEMPLATE
    },
    Example {
        title: "Idle GPUs that no job can use",
        lesson: "One job holds a node's CPUs, and another a node's memory. The GPUs beside them are stranded.",
        tab: "usage",
        files: include_files!["usage.txt"],
        requests: ["--gres=gpu:1 -w gpu01", "--gres=gpu:1"],
        timeline: "salloc -p cpu -c32\nsalloc --gres=gpu:1 --mem=245G",
        ..TEMPLATE
    },
    Example {
        title: "A day of jobs, replayed",
        lesson: "CPU jobs strand the most. Press Measure edits from here, and add `MaxCPUsPerNode=16` to the partition `cpu`.",
        files: include_files!["usage.txt", "sacct.txt"],
        ..TEMPLATE
    },
    Example {
        title: "A site for its users",
        lesson: "Build a request knows its accounts, QOS and time limits. Share, then Embed, makes a page of it for users.",
        files: include_files!["site.txt"],
        requests: ["sbatch -A physics -q long -t 5-0 --gres=gpu:1", ""],
        ..TEMPLATE
    },
];

impl Example {
    pub fn get_release(&self) -> Option<Release> {
        self.release.parse().ok()
    }

    pub fn to_workspace(&self) -> OpenedWorkspace {
        let mut sources = Vec::new();
        for file in self.files {
            if file.name.ends_with(".conf") {
                sources.push(Source::file(file.name, file.text));
            } else {
                sources.extend(split_paste(file.text));
            }
        }
        OpenedWorkspace::from(Document {
            name: self.title.into(),
            is_example: true,
            release: self.release.into(),
            upgrade_to: self.upgrade_to.into(),
            requests: self.requests.map(str::to_owned).into(),
            timeline: self.timeline.into(),
            tab: self.tab.into(),
            ..Document::new(sources)
        })
    }
}

/// Returns the example that `input` is, or was before it was edited.
pub fn find_example(input: &UserInput) -> Option<&'static Example> {
    let mut examples = ALL.iter();
    examples.find(|example| input.is_example && example.title == input.name)
}

/// Whether `input` is an example or a new workspace in which at most the release was changed.
pub fn is_untouched(input: &UserInput) -> bool {
    let mut original = match find_example(input) {
        Some(example) => example.to_workspace().input,
        None => UserInput::new(input.id),
    };
    original.id = input.id;
    original.settings.release = input.settings.release;
    original == *input
}

#[cfg(test)]
mod tests {
    use gresmap::Severity;
    use gresmap::report::Job;

    use super::*;
    use crate::state::results::Results;

    fn summarize_job(job: &Job) -> String {
        let mut words = vec![job.verdict.to_owned()];
        for node in &job.nodes {
            words.push(format!("{} {}", node.name, node.gres));
        }
        for warning in &job.warnings {
            words.push(format!("{:?}", warning.kind));
        }
        words.join(" ")
    }

    /// Lists the rules of the errors and warnings, then the result of each request.
    fn summarize_example(example: &Example) -> String {
        let results = Results::new(&example.to_workspace().input);
        let mut parts = Vec::new();
        for finding in &results.analysis_state.analysis.findings {
            if finding.severity != Severity::Advice {
                parts.push(finding.rule.to_string());
            }
        }
        for prediction in results.simulation.predictions.iter().flatten() {
            parts.push(summarize_job(&prediction.job));
        }
        parts.join(" | ")
    }

    #[test]
    fn each_example_shows_its_lesson() {
        let rack_job: String = (2..=19)
            .map(|number| format!(" tray{number:02} gpu:gb200:4(IDX:0-3)"))
            .collect();
        let expected = [
            "running gpu01 gpu:a100:2(IDX:0-1) NoNvlink | running gpu01 gpu:a100:2(IDX:2-3)",
            "running hgx01 gpu:h100:8(IDX:0-7) | running hgx01 gpu:h100:8(IDX:0-7) HiddenPeers",
            "running hgx01 gpu:h100:8(IDX:0-7) HiddenPeers FarGpus | running hgx01 gpu:h100:8(IDX:0-7)",
            "differs-from-plan | running gpu01 gpu:h100:2(IDX:0-1) | running gpu01 gpu:h100:2(IDX:0-1)",
            "file-follows-index | running gpu01 gpu:a40:3(IDX:0-2) ShortOfGpus | running gpu01 gpu:a40:4(IDX:0-3) FewCpus",
            "types-differ | logged-count-too-low | pending | pending",
            "running epyc01 gpu:a100:2(IDX:0-1) | running epyc01 gpu:a100:2(IDX:0,3)",
            "running mig01 gpu:1g.10gb:1(IDX:2) | running shared01 shard:2(0/4,2/4)",
            "running gpu01 gpu:3g.40gb:1(IDX:3) | running gpu01 gpu:1g.10gb:1(IDX:1)",
            "running mixed1 gpu:t4:2(IDX:0-1),gpu:l40s:1(IDX:2) FarGpus | running mixed1 gpu:l40s:2(IDX:2-3)",
            "pending | running gpu01 gpu:a100:2(IDX:2-3) gpu02 gpu:a100:2(IDX:2-3)",
            &format!("running{rack_job}"),
            "running gpu01 gpu:a100:2(IDX:0-1) LostGpu | running gpu02 gpu:a100:2(IDX:0-1)",
            "pending",
            "logged-job-error | running hgx01 gpu:h100:8(IDX:0-7) hgx02 gpu:h100:8(IDX:0-7) LauncherMismatch",
            "running gpu01 gpu:a100:2(IDX:0-1) NoNvlink",
            "pending | running gpu03 gpu:a100:1(IDX:0)",
            "running gpu01 gpu:a100:2(IDX:0-1) | running gpu01 gpu:a100:2(IDX:0-1)",
            "running train01 gpu:h100:1(IDX:0)",
        ];
        let actual: Vec<String> = ALL.iter().map(summarize_example).collect();
        assert_eq!(actual, expected);
    }

    #[test]
    fn each_example_is_recognized_from_its_input() {
        for example in &ALL {
            let input = example.to_workspace().input;
            assert_eq!(find_example(&input).unwrap().title, example.title);
            assert!(is_untouched(&input));
        }
    }
}

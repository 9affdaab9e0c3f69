//! The variables, UUIDs and accessible GPUs of each task.

mod common;

use common::*;
use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::document::Document;
use gresmap::map::{MapScene, StepChoice, tables};
use gresmap::report::{self, Job};
use gresmap::warnings::WarningKind;
use gresmap::{Analysis, Release, Session, Source, Timeline, text};
use gresmap_base::IdSet;
use gresmap_testing::build_seeded_config;
use itertools::Itertools;
use proptest::prelude::*;

const UNCONSTRAINED: (&str, &str) = ("ConstrainDevices=yes", "ConstrainDevices=no");
const UUID_FLAGS: (&str, &str) = (
    GRES_CONF,
    "AutoDetect=nvml\nName=gpu Type=a100 Count=4 Flags=nvidia_gpu_env,opencl_env,env_uuid\n",
);
const ALL_VARIABLES: &str =
    "CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES ZE_AFFINITY_MASK GPU_DEVICE_ORDINAL";
/// Leaves GPUs 1 to 3 of the first node free.
const BUSY_GPU: &str = "busy vega1 gpus=0";

fn predict_job(analysis: &Analysis, commands: &[&str], request: &str) -> Job {
    let mut timeline = Timeline::from_analysis(analysis);
    for command in commands {
        timeline.run_command(command, &analysis.cluster);
    }
    let outcome = timeline.scheduler(&analysis.cluster).predict(request);
    report::build_job(&outcome, &timeline, analysis)
}

fn analyze_fixture(release: &str, replacements: Replacements) -> Analysis {
    analyze_for_release(release, &build_fixture(replacements))
}

/// Formats each task as `CUDA_VISIBLE_DEVICES@accessible GPUs`.
fn format_tasks(job: &Job) -> String {
    let mut tasks = job.tasks.iter().map(|task| {
        let accessible_gpus = task.accessible_gpus.as_deref().unwrap_or("all");
        format!("{}@{accessible_gpus}", task.cuda_visible_devices)
    });
    tasks.join(" ")
}

fn format_uuid(node_number: usize, gpu_index: usize) -> String {
    format!("GPU-c0ffee{node_number}{gpu_index}-0000-0000-0000-000000000000")
}

/// The fixture with one output for each of `labels`, each with its own UUIDs.
fn build_uuid_sources(labels: &[&str], replacements: Replacements) -> Vec<Source> {
    let mut sources = build_fixture(replacements);
    sources.pop();
    for (label_index, label) in labels.iter().enumerate() {
        let listing = (0..4).map(|index| {
            let uuid = format_uuid(label_index + 1, index);
            format!("GPU {index}: NVIDIA A100 (UUID: {uuid})\n")
        });
        let output = format!("{HARDWARE}{}", listing.format(""));
        sources.push(Source::pasted(format_clush_output(label, &output)));
    }
    sources
}

#[test]
fn flags_and_detectors_select_the_variables() {
    let files =
        "Name=gpu Type=a100 File=/dev/nvidia0 FLAGS\nName=gpu Type=a100 File=/dev/nvidia[1-3]\n";
    let detected = "AutoDetect=nvml\nName=gpu Type=a100 Count=4 FLAGS\n";
    let without_intel = ALL_VARIABLES.replace("ZE_AFFINITY_MASK ", "");
    for (release, template, flags, expected) in [
        ("26.05", files, "", ALL_VARIABLES),
        ("21.08", files, "", &without_intel),
        ("26.05", files, "Flags=AMD_GPU_ENV", "ROCR_VISIBLE_DEVICES"),
        ("26.05", files, "Flags=no_gpu_env", ""),
        ("26.05", files, "Flags=one_sharing", ALL_VARIABLES),
        ("24.11", files, "Flags=one_sharing", ""),
        ("26.05", detected, "", "CUDA_VISIBLE_DEVICES"),
        ("26.05", detected, "Flags=opencl_env", "GPU_DEVICE_ORDINAL"),
    ] {
        let gres_conf = template.replace("FLAGS", flags);
        let analysis = analyze_fixture(release, &[(GRES_CONF, &gres_conf)]);
        let job = predict_job(&analysis, &[], "srun --gres=gpu:2");
        let task = &job.tasks[0];
        let names = task
            .variables
            .iter()
            .map(|variable| variable.name)
            .join(" ");
        assert_eq!(names, expected, "{release} {gres_conf}");
        assert_eq!(
            task.cuda_visible_devices.is_empty(),
            !expected.contains("CUDA")
        );
    }
}

#[test]
fn text_and_map_name_the_variables_that_are_set() {
    for (flags, expected_text, expected_cell) in [
        (
            "amd_gpu_env",
            "ROCR_VISIBLE_DEVICES  without ConstrainDevices",
            "from 0 in each job",
        ),
        ("no_gpu_env", "Slurm sets no variable", "unset"),
        (
            "amd_gpu_env,opencl_env",
            "as ROCR_VISIBLE_DEVICES: GPU_DEVICE_ORDINAL",
            "from 0 in each job",
        ),
    ] {
        let edit = format!("nvidia0 Flags={flags}");
        let analysis = analyze_fixture("26.05", &[("nvidia0", &edit)]);
        let output = text::format_job("", &predict_job(&analysis, &[], "srun -G1"));
        assert!(output.contains(expected_text), "{output}");
        let node = analysis.cluster.slurm_conf.node_index("vega1").unwrap();
        let timeline = Timeline::from_analysis(&analysis);
        let view = MapScene::new(&analysis, &timeline, [None, None], StepChoice::NoStep)
            .build_node_view(node);
        assert_eq!(
            tables::build_gpu_rows(&view, &analysis)[0].cells[3],
            expected_cell
        );
        assert_eq!(
            tables::build_headings(&view, &analysis).contains(&"ROCR_VISIBLE_DEVICES"),
            flags.contains("amd")
        );
    }
}

#[test]
fn uuids_come_from_the_output_of_the_node_itself() {
    let request = "srun -N2 --gres=gpu:1";
    let placeholder = "GPU-<UUID of IDX 0>".to_owned();
    for (labels, expected) in [
        (
            &["vega1", "vega2"][..],
            [format_uuid(1, 0), format_uuid(2, 0)],
        ),
        (&["vega1"], [format_uuid(1, 0), placeholder.clone()]),
        (&["vega[1-2]"], [placeholder.clone(), placeholder.clone()]),
    ] {
        let analysis = analyze_for_release("26.05", &build_uuid_sources(labels, &[UUID_FLAGS]));
        assert_eq!(analysis.profiles.len(), 1);
        let job = predict_job(&analysis, &[], request);
        let values = job.tasks.iter().map(|task| &*task.cuda_visible_devices);
        assert_eq!(values.collect_vec(), expected, "{labels:?}");
    }
}

#[test]
fn release_determines_the_variables_that_hold_uuids() {
    let uuid = format_uuid(1, 0);
    for (release, expected) in [
        ("25.11", ["0", "0"]),
        ("26.05", [&uuid, &uuid]),
        ("26.11", [&uuid, "0"]),
    ] {
        let analysis = analyze_for_release(release, &build_uuid_sources(&["vega1"], &[UUID_FLAGS]));
        let job = predict_job(&analysis, &[], "srun --gres=gpu:1");
        let values = job.tasks[0]
            .variables
            .iter()
            .map(|variable| &*variable.value);
        assert_eq!(values.collect_vec(), expected, "{release}");
    }
}

#[test]
fn configured_uuids_are_listed_only_if_every_gpu_has_one() {
    let edit = ("nvidia0", "nvidia0 Flags=env_uuid UUID=GPU-c0ffee");
    let analysis = analyze_fixture("26.11", &[edit]);
    assert_eq!(
        format_tasks(&predict_job(&analysis, &[], "srun -G1")),
        "GPU-c0ffee@0"
    );
    assert_eq!(
        format_tasks(&predict_job(&analysis, &[], "srun --gres=gpu:2")),
        "0,1@0-1"
    );
}

#[test]
fn uuid_flag_beside_a_variable_flag_keeps_node_indexes_without_uuids() {
    let request = "srun -w vega1 --gres=gpu:1 --gpu-bind=single:1 --gres-flags=allow-task-sharing";
    for (flags, expected) in [("env_uuid", "0@all"), ("nvidia_gpu_env,env_uuid", "1@all")] {
        let line_start = format!("Name=gpu Flags={flags} ");
        let analysis = analyze_fixture("26.05", &[UNCONSTRAINED, ("Name=gpu ", &line_start)]);
        let job = predict_job(&analysis, &["busy vega1 gpus=0,2,3"], request);
        assert_eq!(format_tasks(&job), expected, "{flags}");
    }
}

#[test]
fn bundles_contain_no_uuid() {
    let edit = ("nvidia0", "nvidia0 UUID=GPU-c0ffee");
    let mut sources = build_uuid_sources(&["vega1"], &[edit]);
    let amd_output = "GPU[0] : Unique ID: 0xc0ffee\nGPU[0] : PCI Bus: 0000:10:00.0\n";
    sources.push(Source::pasted(format_clush_output("vega2", amd_output)));
    for scope in [BundleScope::Cluster, BundleScope::Everything] {
        let options = BundleOptions {
            scope,
            renames_hosts: false,
        };
        let bundle = build_bundle(
            &Document::new(sources.clone()),
            &Session::default(),
            options,
        );
        let json = bundle.to_json();
        assert!(json.contains("UUID=") && !json.contains("c0ffee"), "{json}");
    }
}

#[test]
fn bindings_without_constrained_devices_count_the_gpus_of_the_node() {
    for (release, options, expected) in [
        ("22.05", "--accel-bind=g", "1@all 2,3@all"),
        (
            "22.05",
            "--accel-bind=g --gpu-bind=map_gpu:3",
            "1@all 2,3@all",
        ),
        ("26.05", "--accel-bind=g", "@all @all"),
        ("26.05", "--accel-bind=v", "1,2,3@all 1,2,3@all"),
        ("26.05", "--gpu-bind=CLOSEST,verbose", "1@all 2,3@all"),
        ("26.05", "--gpu-bind=mask_gpu:10,0xc", "1,3@all 2,3@all"),
        ("26.05", "--gpu-bind=map_gpu:3*0,0", "3@all 1@all"),
        (
            "26.05",
            "--tres-bind=gres/nic:none+gres/gpu:map:3,2",
            "3@all 2@all",
        ),
        (
            "26.05",
            "--gpu-bind=closest --tres-bind=gres/nic:closest",
            "@all @all",
        ),
        (
            "26.05",
            "--gres-flags=allow-task-sharing",
            "1,2,3@all 1,2,3@all",
        ),
    ] {
        let analysis = analyze_fixture(release, &[UNCONSTRAINED]);
        let request = format!("srun -wvega1 -n2 -c8 --gres=gpu:3 {options}");
        let job = predict_job(&analysis, &[BUSY_GPU], &request);
        assert_eq!(format_tasks(&job), expected, "{release} {options}");
    }
}

#[test]
fn constrained_bindings_count_the_gpus_of_the_step() {
    for (release, options, expected) in [
        ("26.05", "", "0,1,2@1-3 0,1,2@1-3"),
        ("26.05", "--gpu-bind=closest", "0@1 0,1@2-3"),
        ("26.05", "--gpu-bind=map_gpu:2,0", "0@3 0@1"),
        ("26.05", "--gpu-bind=none", "1,2@1-3 1,2@1-3"),
        ("26.05", "--gpu-bind=per_task:2", "0,1@1-2 0,1@3"),
        ("26.05", "--gpu-bind=mask_gpu:0x3,0xc", "0,1@1-2 0,1@3"),
        ("22.05", "--gpu-bind=mask_gpu:0x3,0xc", "0@1-2 0,1@3"),
        (
            "26.05",
            "--gpu-bind=map_gpu:2,0 --gres-flags=allow-task-sharing",
            "2@1-3 0@1-3",
        ),
    ] {
        let analysis = analyze_fixture(release, &[]);
        let request = format!("srun -wvega1 -n2 -c8 --gres=gpu:3 {options}");
        let job = predict_job(&analysis, &[BUSY_GPU], &request);
        assert_eq!(format_tasks(&job), expected, "{release} {options}");
    }
}

#[test]
fn variable_that_does_not_list_the_gpus_of_its_task_is_a_warning() {
    let sharing = "--gpu-bind=closest --gres-flags=allow-task-sharing";
    for (replacements, commands, options, expected) in [
        (&[][..], &[BUSY_GPU][..], "--gpu-bind=none", true),
        (&[], &["busy vega1 gpus=3"], "--gpu-bind=none", false),
        (&[UNCONSTRAINED], &[BUSY_GPU], "--gpu-bind=none", false),
        (&[], &[BUSY_GPU], sharing, false),
        (&[UNCONSTRAINED], &[BUSY_GPU], sharing, true),
        (&[], &[], "--accel-bind=g", false),
        (&[UNCONSTRAINED], &[], "--accel-bind=g", true),
    ] {
        let request = format!("srun -wvega1 -n2 --gres=gpu:3 {options}");
        let job = predict_job(&analyze_fixture("26.05", replacements), commands, &request);
        let mut kinds = job.warnings.iter().map(|warning| warning.kind);
        assert_eq!(
            kinds.contains(&WarningKind::WrongVariable),
            expected,
            "{replacements:?} {commands:?} {options}"
        );
    }
}

#[test]
fn mig_slice_makes_its_node_list_whole_gpus_by_uuid_from_26_05() {
    let listing = format!(
        "MemTotal: 8400000 kB\nGPU 0: NVIDIA A100 (UUID: {})\nGPU 1: NVIDIA A100\nGPU 2: NVIDIA A100\n\
         GPU 3: NVIDIA A100\n  MIG 7g.40gb Device 0: (UUID: MIG-c0ffee)\n",
        format_uuid(1, 0)
    );
    let replacements = [
        (GRES_CONF, "AutoDetect=nvml\n"),
        ("MemTotal: 8400000 kB\n", &listing),
        ("vega[1-2]", "vega1"),
        ("gpu:a100:4", "gpu:a100:3,gpu:7g.40gb:1"),
    ];
    for (release, expected) in [("25.11", "0"), ("26.05", &format_uuid(1, 0))] {
        let job = predict_job(
            &analyze_fixture(release, &replacements),
            &[],
            "srun --gres=gpu:a100:1",
        );
        assert_eq!(job.tasks[0].cuda_visible_devices, expected);
    }
}

#[test]
fn shard_tasks_are_bound_to_the_gpu_of_their_shards() {
    let analysis = analyze_fixture(
        "26.05",
        &[
            ("GresTypes=gpu", "GresTypes=gpu,shard"),
            ("gpu:a100:4", "gpu:a100:4,shard:8"),
        ],
    );
    for (options, expected) in [
        ("--tres-per-task=gres/shard=1", "0@0 0@0"),
        ("--gres=shard:2 --gpu-bind=closest", "@0 @0"),
    ] {
        let job = predict_job(&analysis, &[], &format!("srun -N1 -n2 {options}"));
        assert_eq!(format_tasks(&job), expected, "{options}");
    }
}

#[test]
fn node_with_uuids_binds_by_its_own_indexes() {
    let analysis = analyze_for_release("26.05", &build_uuid_sources(&["vega1"], &[UUID_FLAGS]));
    let request = "srun -wvega1 --gres=gpu:3 --gpu-bind=map_gpu:2";
    let job = predict_job(&analysis, &[BUSY_GPU], request);
    assert_eq!(format_tasks(&job), format!("{}@2", format_uuid(1, 2)));
}

#[test]
fn invalid_bindings_are_rejected() {
    let analysis = analyze_fixture("26.05", &[]);
    for (option, expected_message) in [
        ("--accel-bind=x", "Invalid --accel-bind specification"),
        ("--gpu-bind=map_gpu:0x1", "Invalid --gpu-bind argument"),
        ("--gpu-bind=per_task", "Invalid --gpu-bind argument"),
        ("--tres-bind=gpu:closest", "Invalid Trackable RESource"),
        (
            "--tres-bind=gres/shard:closest",
            "Invalid Trackable RESource",
        ),
    ] {
        let job = predict_job(&analysis, &[], &format!("srun -G2 {option}"));
        let message = job.message.unwrap_or_default();
        assert!(message.starts_with(expected_message), "{option}: {message}");
    }
}

proptest! {
    #![proptest_config(build_seeded_config(128))]

    #[test]
    fn constrained_task_has_gpus_of_its_job_that_it_can_open(
        release in prop::sample::select(Release::ALL.to_vec()),
        task_count in 1..5,
        mode in "closest|none|(single|per_task):[0-5]|(map|mask)_gpu:[0-9]{1,2}(\\*[0-3])?(,[0-9])?",
    ) {
        let analysis = analyze_fixture(&release.to_string(), &[]);
        let request = format!("srun -wvega1 -N1 -n{task_count} --gres=gpu:3 --gpu-bind={mode}");
        let job = predict_job(&analysis, &[BUSY_GPU], &request);
        prop_assert_eq!(job.tasks.len(), task_count as usize);
        for task in &job.tasks {
            let gpus: IdSet<u32> = IdSet::parse(&task.gpus).unwrap();
            prop_assert!(!gpus.is_empty() && gpus.is_subset(&IdSet::from_range(1..4)));
            prop_assert_eq!(task.accessible_gpus.as_ref(), Some(&task.gpus));
        }
    }
}

//! Snapshots of the outputs that only the page shows: tables, the Markdown report, the request
//! form and the comparison of two requests.

use gresmap::form::{self, RequestForm};
use gresmap::{
    Analysis, Partition, Scheduler, Settings, Source, Timeline, explain, markdown, partitions,
    report, resources_per_gpu,
};
use insta::assert_snapshot;

const MIXED_CLUSTER: &str = "GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
TaskPlugin=task/affinity,task/cgroup
DefMemPerCPU=100
NodeName=vega[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000 Gres=gpu:a100:4
NodeName=lyra1 CPUs=32 Sockets=2 CoresPerSocket=16 ThreadsPerCore=2 RealMemory=512000 Gres=gpu:t4:1,gpu:a100:1
NodeName=vega3 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000 Gres=gpu:a100:4
NodeName=tiny1 CPUs=1 Gres=gpu:t4:2
NodeName=cpu1 CPUs=8 RealMemory=1000
PartitionName=main Nodes=vega[1-3] Default=YES
PartitionName=extra Nodes=lyra1,tiny1,cpu1
NodeName=vega[1-3] Name=gpu Type=a100 File=/dev/nvidia0 Cores=0-3 Links=-1,4,0,0
NodeName=vega[1-3] Name=gpu Type=a100 File=/dev/nvidia1 Cores=0-3 Links=4,-1,0,0
NodeName=vega[1-3] Name=gpu Type=a100 File=/dev/nvidia2 Cores=4-7 Links=0,0,-1,4
NodeName=vega[1-3] Name=gpu Type=a100 File=/dev/nvidia3 Cores=4-7 Links=0,0,4,-1
NodeName=lyra1 Name=gpu Type=t4 File=/dev/nvidia0 Cores=0-3
NodeName=lyra1 Name=gpu Type=a100 File=/dev/nvidia1 Cores=16-31
NodeName=tiny1 Name=gpu Type=t4 File=/dev/nvidia[0-1]
";

fn analyse_mixed_cluster() -> Analysis {
    Analysis::of(&[Source::pasted(MIXED_CLUSTER)], &Settings::default())
}

fn analyse_edited_cluster(old_text: &str, new_text: &str) -> Analysis {
    assert!(MIXED_CLUSTER.contains(old_text));
    let text = MIXED_CLUSTER.replace(old_text, new_text);
    Analysis::of(&[Source::pasted(text)], &Settings::default())
}

fn get_partition<'a>(name: &str, analysis: &'a Analysis) -> &'a Partition {
    partitions::choose_gpu_partition(name, "", &analysis.cluster).unwrap()
}

fn format_sweep_after(commands: &[&str]) -> String {
    let analysis = analyse_mixed_cluster();
    let mut timeline = Timeline::from_analysis(&analysis);
    let mut lines = Vec::new();
    for command in commands {
        let event = timeline.run_command(command, &analysis.cluster);
        let summary = explain::format_event(&event, &analysis.cluster);
        lines.push(format!("{command}: {summary}"));
    }
    for row in report::build_sweep_table(get_partition("", &analysis), &analysis, &timeline) {
        lines.push(format!(
            "N={} has_difference={}",
            row.gpu_count,
            row.has_difference()
        ));
        for cell in [row.per_node, row.per_job] {
            lines.push(format!("  {}: {}", cell.request, cell.summary));
            if let Some(warning) = cell.warning {
                lines.push(format!("    {warning}"));
            }
        }
    }
    lines.join("\n")
}

#[test]
fn sweep_on_idle_cluster() {
    assert_snapshot!(format_sweep_after(&[]));
}

#[test]
fn sweep_on_busy_cluster() {
    assert_snapshot!(format_sweep_after(&[
        "--gpus=1",
        "busy vega2 gpus=1-2 cores=4-7",
        "lose vega3 0",
        "restart slurmd vega3",
    ]));
}

#[test]
fn resources_per_gpu_table() {
    let analysis = analyse_mixed_cluster();
    let tables = ["main", "extra"].map(|name| {
        let rows = resources_per_gpu::build_rows(get_partition(name, &analysis), &analysis.cluster);
        resources_per_gpu::format_markdown(&rows)
    });
    assert_snapshot!(tables.join("\n"));
}

#[test]
fn per_gpu_limits_follow_the_limits_of_the_partition() {
    for (setting, expected) in [
        ("", "--cpus-per-gpu=4 --mem-per-gpu=2000M"),
        ("MaxCPUsPerNode=12", "--cpus-per-gpu=2 --mem-per-gpu=2000M"),
        (
            "OverSubscribe=EXCLUSIVE",
            "After 1 job of one core, the next is PENDING (Resources): Waits for running jobs to end",
        ),
    ] {
        let analysis = analyse_edited_cluster("Default=YES", &format!("Default=YES {setting}"));
        let rows = resources_per_gpu::build_rows(get_partition("", &analysis), &analysis.cluster);
        assert_eq!(rows[0].last().unwrap(), expected, "{setting}");
    }
}

#[test]
fn hidden_partitions_are_used_only_if_they_are_named() {
    let analysis = analyse_edited_cluster(
        "PartitionName=main Nodes=vega[1-3] Default=YES",
        "PartitionName=service Nodes=ALL Hidden=YES\nPartitionName=cpu Nodes=cpu1 Default=YES\n\
         PartitionName=staff Nodes=ALL AllowGroups=staff\nPartitionName=main Nodes=vega[1-3]",
    );
    let cluster = &analysis.cluster;
    let names: Vec<&str> = partitions::list_gpu_partitions(cluster)
        .map(|item| item.name.as_str())
        .collect();
    assert_eq!(names, ["main", "extra", "staff"]);
    for (selected_name, request, expected) in [
        ("", "--gpus=1", "main"),
        ("removed", "-p cpu,extra", "extra"),
        ("", "#!/bin/sh\n#SBATCH -p service\nsrun ./a", "service"),
        ("staff", "-p extra", "staff"),
    ] {
        let partition = partitions::choose_gpu_partition(selected_name, request, cluster);
        assert_eq!(partition.unwrap().name, expected, "{request}");
    }

    let timeline = Timeline::from_analysis(&analysis);
    let outcome = timeline.scheduler(cluster).predict("--gpus=1");
    let job = report::build_job_with_suggestion("--gpus=1", &outcome, &timeline, &analysis);
    assert_eq!(
        job.suggestion.unwrap().sentence,
        "With `--partition=main`, it runs on vega1."
    );
}

#[test]
fn cluster_status_counts_nodes_and_gpus() {
    let analysis = analyse_edited_cluster(
        "NodeName=tiny1 CPUs=1",
        "NodeName=tiny1 State=FUTURE CPUs=1",
    );
    let mut timeline = Timeline::from_analysis(&analysis);
    for command in ["-w vega1 --gpus=3", "lose vega3 0", "restart slurmd vega3"] {
        timeline.run_command(command, &analysis.cluster);
    }
    let status = report::build_cluster_status(&analysis, &timeline);
    let format_counts = |counts: &[report::LabelledCount]| -> Vec<String> {
        counts
            .iter()
            .map(|item| format!("{} {}", item.count, item.label))
            .collect()
    };
    assert_eq!((status.node_count, status.gpu_count), (6, 16));
    assert_eq!(
        format_counts(&status.node_states),
        [
            "3 up",
            "1 DRAIN+INVALID_REG",
            "1 FUTURE",
            "1 DOWN+NOT_RESPONDING"
        ]
    );
    assert_eq!(
        format_counts(&status.gpu_states),
        ["3 allocated", "5 free", "8 unavailable"]
    );
}

#[test]
fn cluster_status_has_no_states_if_the_controller_exits() {
    let analysis = analyse_edited_cluster("DefMemPerCPU=100", "DefMemPerCPU=100\nNoSuchKey=1");
    let status = report::build_cluster_status(&analysis, &Timeline::from_analysis(&analysis));
    assert_eq!(status.controller_problem, Some("slurmctld will not start"));
    assert!(status.node_states.is_empty() && status.gpu_states.is_empty());
}

#[test]
fn markdown_report() {
    let analysis = analyse_mixed_cluster();
    let timeline = Timeline::from_analysis(&analysis);
    let scheduler = timeline.scheduler(&analysis.cluster);
    let requests = ["srun -N1 -n2 --gpus-per-task=1", "--gres=gpu:6 -J ````"];
    let jobs = requests.map(|request| {
        let outcome = scheduler.predict(request);
        report::build_job_with_suggestion(request, &outcome, &timeline, &analysis)
    });
    let labelled_jobs: Vec<_> = requests.into_iter().map(str::to_owned).zip(&jobs).collect();
    assert_snapshot!(markdown::format_report(&analysis, &labelled_jobs));
}

#[test]
fn differences_between_requests() {
    let analysis = analyse_mixed_cluster();
    let cluster = &analysis.cluster;
    let scheduler = Scheduler::idle(cluster);
    let mut lines = Vec::new();
    for (request_a, request_b) in [
        ("--gpus=1", "--gpus=1"),
        ("--gres=gpu:1", "--gpus=1"),
        ("--gres=gpu:2", "--gpus=2"),
        ("--gres=gpu:3", "--gpus=3"),
        ("--gres=gpu:5", "--gpus=5"),
        ("--gres=gpu:5", "--gres=gpu:6"),
        ("-N2 --gres=gpu:2", "-N2 --gpus=2"),
        ("-N2 --gres=gpu:2", "-N2 --gpus=4"),
        ("--gres=gpu:2 --mem=900G", "--gpus=2"),
        ("--gres=gpu:2 -p nosuch", "--gpus=2"),
        ("--gres=gpu:2 --exclusive", "--gpus=2"),
        ("--gres=gpu:2 -w vega2", "--gpus=2"),
        ("--gres=gpu:2 -x vega1", "--gpus=2"),
        ("#!/bin/sh\n#SBATCH --gpus=1\nsrun --gpus=2 ./a", "--gpus=1"),
        ("-n1", "-n1 --gpus-per-task=1"),
        ("--gpus=2", "--sockets-per-node=2 --gpus-per-socket=1"),
        ("--gpus=1", "--gpus=1 -c4"),
        ("--gpus=1 --mem=100", "--gpus=1 --mem=200"),
        (
            "srun -N1 -n2 --gres=gpu:2",
            "srun -N1 -n2 --gres=gpu:2 --gpu-bind=single:1",
        ),
    ] {
        let outcome_a = scheduler.predict(request_a);
        let outcome_b = scheduler.predict(request_b);
        let difference = explain::format_outcome_difference(&outcome_a, &outcome_b, cluster);
        lines.push(format!("A: {request_a}\nB: {request_b}\n{difference}\n"));
    }
    assert_snapshot!(lines.join("\n"));
}

#[test]
fn request_form_scripts() {
    let analysis = analyse_mixed_cluster();
    let format_script = |form: &RequestForm, partition_name| {
        let form = RequestForm {
            binds_tasks: false,
            ..form.clone()
        };
        match form.build_script(get_partition(partition_name, &analysis), &analysis) {
            Ok(script) => script.get_command().format_request(false),
            Err(error) => error.to_string(),
        }
    };
    let filled_form = RequestForm {
        node_count: "2".into(),
        gpus_per_node: "3".into(),
        gres_type: "t4".into(),
        has_task_per_gpu: false,
        cpus_per_gpu: "2".into(),
        gigabytes_per_gpu: "1.5".into(),
        ..RequestForm::default()
    };
    let scripts = [
        format_script(&RequestForm::default(), "main"),
        format_script(&filled_form, "extra"),
        // This partition has no t4.
        format_script(&filled_form, "main"),
        format_script(
            &RequestForm {
                node_count: "1.5".into(),
                ..filled_form.clone()
            },
            "main",
        ),
        format_script(
            &RequestForm {
                gigabytes_per_gpu: "NaN".into(),
                ..filled_form
            },
            "main",
        ),
    ];
    assert_snapshot!(scripts.join("\n\n"));
}

#[test]
fn request_form_lists_the_gpu_types_of_a_partition() {
    let analysis = analyse_mixed_cluster();
    let list_types = |name| form::list_gpu_types(get_partition(name, &analysis), &analysis.cluster);
    assert_eq!(list_types("main"), ["a100"]);
    assert_eq!(list_types("extra"), ["a100", "t4"]);
}

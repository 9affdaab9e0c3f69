//! Small cases of the allocator's rules, and its invariants on random jobs. The lab's recordings
//! compare it with real Slurm at scale.

mod common;

use gresmap_slurm::config::ConsumableResource;
use gresmap_slurm::job::{Decision, GresAllocation, NodeAllocation, PendingReason};
use gresmap_slurm::registration::Gres;
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::state::NodeUsage;
use gresmap_slurm::{Cluster, CoreIndex, GpuIndex, Node, Release, Scheduler};
use gresmap_testing::build_seeded_config;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestCaseResult;

/// Two nodes, each with two sockets of eight cores, and four GPUs.
const SLURM_CONF: &str = "NodeName=n[1-2] Sockets=2 CoresPerSocket=8 RealMemory=64000 Gres=gpu:4";

/// Two GPUs on each socket.
const GRES_CONF: &str = "Name=gpu File=/dev/nvidia[0-1] Cores=0-7\n\
                         Name=gpu File=/dev/nvidia[2-3] Cores=8-15";

fn build_cluster(release: &str, slurm_conf: &str, gres_conf: &str) -> Cluster {
    let files = [("slurm.conf", slurm_conf), ("gres.conf", gres_conf)];
    common::build_cluster(release, &files)
}

fn format_outcome(outcome: &JobOutcome, cluster: &Cluster) -> String {
    match &outcome.status {
        JobStatus::Pending(reason) => format!("{reason:?}"),
        JobStatus::Rejected(error) => error.to_string(),
        _ => outcome
            .grants()
            .iter()
            .map(|allocation| {
                let name = cluster.node(allocation.node).name;
                let gpus = allocation.gpu_indexes(cluster);
                format!("{name} cores {} GPUs {gpus}", allocation.cores)
            })
            .join("; "),
    }
}

/// The outcome of `command` on the idle nodes of [`SLURM_CONF`].
fn predict_on_idle_cluster(release: &str, gres_conf: &str, command: &str) -> String {
    let cluster = build_cluster(release, SLURM_CONF, gres_conf);
    format_outcome(&Scheduler::idle(&cluster).predict(command), &cluster)
}

/// A gres.conf in which each GPU has one of `link_rows` as its `Links=`.
fn format_linked_gres_conf(link_rows: [&str; 4]) -> String {
    link_rows
        .iter()
        .enumerate()
        .map(|(minor, row)| format!("Name=gpu File=/dev/nvidia{minor} Cores=0-15 Links={row}\n"))
        .collect()
}

#[test]
fn gres_counts_per_node_and_gpus_per_job() {
    assert_eq!(
        predict_on_idle_cluster("26.05", GRES_CONF, "-N2 --gres=gpu:2"),
        "n1 cores 0 GPUs 0-1; n2 cores 0 GPUs 0-1"
    );
    assert_eq!(
        predict_on_idle_cluster("26.05", GRES_CONF, "-N2 --gpus=4"),
        "n1 cores 0 GPUs 0-2; n2 cores 0 GPUs 0"
    );
}

#[test]
fn each_job_uses_the_socket_with_most_free_cores() {
    let cluster = build_cluster("26.05", SLURM_CONF, GRES_CONF);
    let mut scheduler = Scheduler::idle(&cluster);
    for expected in [
        "n1 cores 0 GPUs 0",
        "n1 cores 8 GPUs 2",
        "n1 cores 1 GPUs 1",
    ] {
        let outcome = scheduler.submit("-N1 -n1 --gres=gpu:1");
        assert_eq!(format_outcome(&outcome, &cluster), expected);
    }
}

#[test]
fn gres_option_avoids_a_linked_pair_in_new_releases() {
    let gres_conf = format_linked_gres_conf(["-1,4,0,0", "4,-1,0,0", "0,0,-1,4", "0,0,4,-1"]);
    for (release, command, expected) in [
        ("26.05", "--gres=gpu:2", "n1 cores 0 GPUs 0,2"),
        ("22.05", "--gres=gpu:2", "n1 cores 0 GPUs 0-1"),
        ("26.05", "--gpus=2", "n1 cores 0 GPUs 0-1"),
    ] {
        let actual = predict_on_idle_cluster(release, &gres_conf, command);
        assert_eq!(actual, expected, "`{command}` on Slurm {release}");
    }
}

#[test]
fn reversed_links_make_one_gpu_unselectable() {
    let gres_conf = format_linked_gres_conf(["0,0,0,-1", "0,0,-1,0", "0,-1,0,0", "-1,0,0,0"]);
    assert_eq!(
        predict_on_idle_cluster("24.11", &gres_conf, "--gres=gpu:4"),
        "n1 cores 0 GPUs 0-2"
    );
    assert_eq!(
        predict_on_idle_cluster("26.05", &gres_conf, "--gres=gpu:4"),
        format!("{:?}", PendingReason::NeverSchedulable)
    );
}

#[test]
fn submit_errors_have_slurms_messages() {
    for (command, expected) in [
        (
            "--gres=gpu:5",
            "Requested node configuration is not available",
        ),
        (
            "--gres=fpga",
            "Invalid generic resource (gres) specification",
        ),
        (
            "--gres=gpu:1 --gpus-per-node=1",
            "--gpus-per-node and --gres=gpu are mutually exclusive.",
        ),
        ("-n0", "Invalid numeric value \"0\" for --ntasks."),
        ("--colour", "unrecognized option '--colour'"),
    ] {
        let actual = predict_on_idle_cluster("26.05", GRES_CONF, command);
        assert_eq!(actual, expected, "{command}");
    }
}

#[test]
fn equivalent_commands_and_scripts_get_the_same_allocation() {
    for command in [
        "salloc -N 1 -n2 -G2",
        "me@login:~$ sbatch --nodes 1 --ntasks=2 \\\n --gpus=2 --job-n=x -t 5 job.sh --gpus=9",
        "#!/bin/bash\r\n#SBATCH -N1 -n2 # two tasks\r\n\r\n#SBATCH --gpus=2\r\n\
         hostname\r\n#SBATCH --gpus=9",
    ] {
        let actual = predict_on_idle_cluster("26.05", GRES_CONF, command);
        assert_eq!(actual, "n1 cores 0-1 GPUs 0-1", "{command}");
    }
}

#[test]
fn caveat_appears_only_where_it_could_change_the_outcome() {
    let slurm_conf = format!("PreemptType=preempt/qos\n{SLURM_CONF}");
    let cluster = build_cluster("26.05", &slurm_conf, GRES_CONF);
    let mut scheduler = Scheduler::idle(&cluster);
    let list_conditions =
        |scheduler: &Scheduler, command| scheduler.predict(command).unmodelled_conditions;
    assert_eq!(
        list_conditions(&scheduler, "--licenses=r"),
        ["--licenses=r"]
    );
    assert_eq!(list_conditions(&scheduler, "--licenses=r -c999"), [""; 0]);
    while !scheduler.submit("--exclusive").grants().is_empty() {}
    assert_eq!(
        list_conditions(&scheduler, "-n1"),
        ["PreemptType=preempt/qos"]
    );
}

#[test]
fn retries_are_skipped_and_reported_only_on_thousands_of_nodes() {
    for (node_count, expects_skipped_retries) in [(200, false), (3000, true)] {
        let slurm_conf = format!(
            "SelectTypeParameters=CR_Core,CR_LLN\n\
             NodeName=n[1-{node_count}] Sockets=2 CoresPerSocket=8 Gres=gpu:4"
        );
        let cluster = build_cluster("26.05", &slurm_conf, GRES_CONF);
        let outcome =
            Scheduler::idle(&cluster).predict("--gpus=1 -c12 --gres-flags=enforce-binding");
        assert_eq!(outcome.status.name(), "rejected");
        assert_eq!(
            outcome.decisions.contains(&Decision::RetriesSkipped),
            expects_skipped_retries,
            "{node_count} nodes"
        );
    }
}

/// A random count is appended to each.
const NUMERIC_OPTIONS: &[&str] = &[
    "-N",
    "-n",
    "-c",
    "--gres=gpu:",
    "--gres=gpu:a:",
    "--gres=shard:",
    "--gres=scratch:",
    "--gpus=",
    "--gpus-per-task=",
    "--gpus-per-socket=",
    "--sockets-per-node=",
    "--ntasks-per-node=",
    "--ntasks-per-socket=",
    "--ntasks-per-core=",
    "--ntasks-per-gpu=",
    "--cpus-per-gpu=",
    "--threads-per-core=",
    "--mem=100",
    "--mem-per-cpu=10",
    "--mem-per-gpu=100",
];

const FLAGS: &[&str] = &[
    "",
    "",
    "--exclusive",
    "--gres-flags=enforce-binding",
    "-m block:block",
    "--gpu-bind=closest",
    "-w m1",
];

const SELECT_TYPE_PARAMETERS: &[&str] = &[
    "CR_Core_Memory",
    "CR_CPU_Memory",
    "CR_Socket_Memory",
    "CR_Core_Memory,CR_ONE_TASK_PER_CORE,CR_LLN",
];

fn generate_command() -> impl Strategy<Value = String> {
    let count = prop_oneof![
        12 => 1u64..7,
        1 => Just(65_000),
        1 => Just(4_000_000_000),
        1 => Just(u64::MAX),
    ];
    let option =
        (select(NUMERIC_OPTIONS), count).prop_map(|(option, count)| format!("{option}{count}"));
    let options = prop::collection::vec(option, 0..4);
    (select(&["salloc", "srun"][..]), options, select(FLAGS))
        .prop_map(|(program, options, flag)| format!("{program} {} {flag}", options.join(" ")))
}

/// A job to submit, and optionally a job to cancel after that.
#[derive(Clone, Debug)]
struct TimelineEvent {
    command: String,
    cancelled_job_index: Option<usize>,
}

fn generate_event() -> impl Strategy<Value = TimelineEvent> {
    let cancelled_job_index = prop::option::weighted(0.3, 0usize..7);
    (generate_command(), cancelled_job_index).prop_map(|(command, cancelled_job_index)| {
        TimelineEvent {
            command,
            cancelled_job_index,
        }
    })
}

/// [`SLURM_CONF`] and two nodes with threads, a specialized core, typed GPUs, shards and a
/// count-only GRES.
fn build_mixed_cluster(release: Release, select_type_parameters: &str) -> Cluster {
    let slurm_conf = format!(
        "SelectTypeParameters={select_type_parameters}\n\
         DefMemPerCPU=500\n\
         {SLURM_CONF}\n\
         NodeName=m[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CoreSpecCount=1 \
         RealMemory=9000 Gres=gpu:a:1,gpu:b:2,shard:6,scratch:8"
    );
    let gres_conf = format!(
        "{}\n\
         NodeName=m[1-2] Name=gpu Type=a File=/dev/a0 Cores=4-7\n\
         NodeName=m[1-2] Name=gpu Type=b File=/dev/b[0-1] Cores=0-3",
        GRES_CONF.replace("Name", "NodeName=n[1-2] Name")
    );
    build_cluster(&release.to_string(), &slurm_conf, &gres_conf)
}

/// Checks that `usage` has exactly the cores of `allocations`, and that they exceed no resource of
/// `node`.
fn check_node(
    node: Node,
    usage: &NodeUsage,
    allocations: &[&NodeAllocation],
    allocates_sockets: bool,
) -> TestCaseResult {
    for core in (0..node.definition.shape.core_count()).map(CoreIndex) {
        let job_count = allocations
            .iter()
            .filter(|allocation| allocation.cores.contains(core))
            .count();
        let is_specialized = node.definition.reserved_cores.contains(core);
        // Under `CR_Socket`, one job can hold a specialized core.
        let is_left_to_system = is_specialized && !(allocates_sockets && job_count == 1);
        prop_assert_eq!(
            job_count + usize::from(is_left_to_system),
            usize::from(usage.is_core_in_use(core))
        );
    }
    let memory_mb: u64 = allocations.iter().map(|item| item.memory_mb).sum();
    prop_assert!(memory_mb <= node.definition.memory_mb);
    for (gres_index, gres) in node.class.registration.gres.iter().enumerate() {
        let gres_allocations: Vec<&GresAllocation> = allocations
            .iter()
            .flat_map(|allocation| &allocation.gres)
            .filter(|allocation| allocation.gres_index == gres_index)
            .collect();
        check_gres(gres, &gres_allocations)?;
    }
    Ok(())
}

fn check_gres(gres: &Gres, allocations: &[&GresAllocation]) -> TestCaseResult {
    let total_count: u64 = allocations.iter().map(|allocation| allocation.count).sum();
    prop_assert!(total_count <= gres.total_count);
    for (device_index, device) in (0..).zip(&gres.devices) {
        let allocated_count: u64 = allocations
            .iter()
            .flat_map(|allocation| &allocation.devices)
            .filter(|allocation| allocation.device == GpuIndex(device_index))
            .map(|allocation| allocation.count)
            .sum();
        prop_assert!(allocated_count <= device.capacity);
    }
    Ok(())
}

/// Runs `events` and checks every node after each, then releases every job and checks that the
/// cluster is idle.
fn check_timeline(cluster: &Cluster, events: &[TimelineEvent]) -> TestCaseResult {
    let mut scheduler = Scheduler::idle(cluster);
    let mut jobs: Vec<Vec<NodeAllocation>> = Vec::new();
    for event in events {
        jobs.push(scheduler.submit(&event.command).grants().to_vec());
        if let Some(job_index) = event.cancelled_job_index
            && let Some(allocations) = jobs.get_mut(job_index)
        {
            scheduler.release_allocations(&std::mem::take(allocations));
        }
        for node in cluster.slurm_conf.node_ids() {
            let allocations: Vec<&NodeAllocation> = jobs
                .iter()
                .flatten()
                .filter(|allocation| allocation.node == node)
                .collect();
            check_node(
                cluster.node(node),
                scheduler.node_usage(node),
                &allocations,
                cluster.slurm_conf.policy.consumable_resource == ConsumableResource::Socket,
            )?;
        }
    }

    for allocations in &jobs {
        scheduler.release_allocations(allocations);
    }
    let idle_scheduler = Scheduler::idle(cluster);
    for node in cluster.slurm_conf.node_ids() {
        prop_assert_eq!(scheduler.node_usage(node), idle_scheduler.node_usage(node));
    }
    Ok(())
}

proptest! {
    #![proptest_config(build_seeded_config(1500))]

    #[test]
    fn usage_matches_the_allocations_of_running_jobs(
        release in select(Release::ALL.to_vec()),
        select_type_parameters in select(SELECT_TYPE_PARAMETERS),
        events in prop::collection::vec(generate_event(), 1..12),
    ) {
        check_timeline(&build_mixed_cluster(release, select_type_parameters), &events)?;
    }
}

//! Specialized cores: those of a node, a job's own, and their effect under `CR_Socket`.

use std::ops::Range;

use gresmap_base::IdSet;
use gresmap_slurm::job::Decision;
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::scontrol::{Tres, TresSelection, TresUnits};
use gresmap_slurm::state::{DrainAction, DrainedResources};
use gresmap_slurm::{Cluster, Scheduler};

const ALLOWS_USAGE: &str = "AllowSpecResourcesUsage=YES";
const SOCKET_ALLOCATION: &str = "SelectTypeParameters=CR_Socket_Memory";

/// One node with two sockets of four cores, and a GPU on each socket.
fn build_cluster(settings: &str, node_pairs: &str) -> Cluster {
    let slurm_conf = format!(
        "TaskPlugin=task/affinity\nDefMemPerCPU=100\n{settings}\n\
         NodeName=n1 Sockets=2 CoresPerSocket=4 RealMemory=9000 Gres=gpu:2 {node_pairs}"
    );
    let gres_conf = "Name=gpu File=/dev/nvidia0 Cores=0-3\nName=gpu File=/dev/nvidia1 Cores=4-7";
    Cluster::of_texts(&slurm_conf, gres_conf, None, "26.05".parse().unwrap())
}

fn format_cores(outcome: &JobOutcome) -> String {
    match &outcome.status {
        JobStatus::Running(allocations) => allocations[0].cores.to_string(),
        status => status.name().to_owned(),
    }
}

#[track_caller]
fn assert_cores(settings: &str, node_pairs: &str, cases: &[(&str, &str)]) {
    let cluster = build_cluster(settings, node_pairs);
    for (command, expected) in cases {
        let outcome = Scheduler::idle(&cluster).predict(command);
        assert_eq!(format_cores(&outcome), *expected, "{command}");
    }
}

#[test]
fn core_spec_count_takes_the_last_cores_unless_the_first_are_configured() {
    assert_cores("", "CoreSpecCount=3", &[("--exclusive", "0-2,4-5")]);
    let setting = "SchedulerParameters=spec_cores_first";
    assert_cores(setting, "CoreSpecCount=3", &[("--exclusive", "2-3,5-7")]);
}

#[test]
fn cpu_spec_list_names_cores_where_cpus_counts_cores() {
    assert_cores(
        "",
        "ThreadsPerCore=2 CpuSpecList=0-1",
        &[("--exclusive", "1-7")],
    );
    assert_cores(
        "",
        "ThreadsPerCore=2 CPUs=8 CpuSpecList=0-1",
        &[("--exclusive", "2-7")],
    );
}

#[test]
fn core_spec_replaces_the_nodes_specialized_cores() {
    assert_cores(
        ALLOWS_USAGE,
        "CpuSpecList=0,4",
        &[
            ("-S0", "0-7"),
            ("-S1", "1-7"),
            ("-S3", "1-3,5-6"),
            ("--thread-spec=3", "1-3,5-6"),
            ("-S8", "rejected"),
            ("-S1 --thread-spec=1", "rejected"),
        ],
    );
}

#[test]
fn core_spec_is_ignored_unless_the_cluster_allows_it() {
    let cluster = build_cluster("", "CpuSpecList=0,4");
    let outcome = Scheduler::idle(&cluster).predict("-S0");
    assert_eq!(format_cores(&outcome), "1");
    assert!(outcome.decisions.contains(&Decision::SpecializationIgnored));
}

#[test]
fn job_with_core_spec_has_the_node_to_itself_until_it_ends() {
    let cluster = build_cluster(ALLOWS_USAGE, "CpuSpecList=0,4");
    let mut scheduler = Scheduler::idle(&cluster);
    for command in ["-S0", "-S4"] {
        let outcome = scheduler.submit(command);
        assert_eq!(format_cores(&scheduler.predict("-n1")), "pending");
        scheduler.release_allocations(outcome.grants());
        assert_eq!(format_cores(&scheduler.predict("--exclusive")), "1-3,5-7");
    }
    scheduler.submit("-n1");
    assert_eq!(format_cores(&scheduler.predict("-S0")), "pending");
}

#[test]
fn thread_spec_removes_the_last_threads_from_the_tasks() {
    let cluster = build_cluster(ALLOWS_USAGE, "ThreadsPerCore=2");
    let scheduler = Scheduler::idle(&cluster);
    let outcome = scheduler.predict("srun --thread-spec=2 -n2");
    let tasks = outcome.steps[0].tasks.as_ref().unwrap();
    assert_eq!(tasks[0].cpu_ids.as_ref().unwrap().to_string(), "0-6");
    // The step gets only the seven cores that its 14 CPUs need.
    assert_eq!(tasks[1].cpu_ids.as_ref().unwrap().to_string(), "8-13");
    assert_eq!(
        format_cores(&scheduler.predict("--thread-spec=2 -n15")),
        "rejected"
    );
}

#[test]
fn socket_with_specialized_cores_fails_only_the_test_at_submission() {
    assert_cores(
        SOCKET_ALLOCATION,
        "CpuSpecList=0",
        &[
            ("salloc --gres=gpu:1", "4-7"),
            ("sbatch --gres=gpu:1", "rejected"),
            ("sbatch -n1", "1-3"),
        ],
    );
}

#[test]
fn whole_socket_includes_the_specialized_cores_above_the_selection() {
    assert_cores(SOCKET_ALLOCATION, "CoreSpecCount=2", &[("-n1", "0-3")]);
    assert_cores(
        SOCKET_ALLOCATION,
        "CpuSpecList=0",
        &[("-n1 -m block:block", "0-3")],
    );
}

#[test]
fn socket_with_specialized_cores_has_a_caveat_until_the_partition_runs_a_job() {
    let cluster = build_cluster(SOCKET_ALLOCATION, "CpuSpecList=0");
    let mut scheduler = Scheduler::idle(&cluster);
    assert_eq!(scheduler.predict("-n1").unmodelled_options.len(), 1);
    let first_outcome = scheduler.submit("--gres=gpu:1");
    assert_eq!(format_cores(&first_outcome), "4-7");
    // Socket 0 has as many free GPUs as socket 1, so a first job could not use the node.
    assert_eq!(first_outcome.unmodelled_options.len(), 1);
    assert!(scheduler.predict("-n1").unmodelled_options.is_empty());
}

#[test]
fn caveat_is_given_only_if_the_partitions_first_job_would_differ() {
    let cluster = build_cluster(SOCKET_ALLOCATION, "CpuSpecList=0");
    // The last job gets socket 1 in either case.
    for (command, has_caveat) in [
        ("salloc -n6", true),
        ("salloc -c4 --cores-per-socket=4", false),
    ] {
        let outcome = Scheduler::idle(&cluster).predict(command);
        assert!(!outcome.grants().is_empty(), "{command}");
        assert_eq!(!outcome.is_fully_modelled(), has_caveat, "{command}");
    }
}

fn drain_cpus(scheduler: &mut Scheduler, cluster: &Cluster, cpu_ids: Range<u32>) {
    let node = cluster.slurm_conf.node_index("n1").unwrap();
    let selection = TresSelection {
        tres: Tres::Cpu,
        units: TresUnits::Indexes(IdSet::from_range(cpu_ids)),
    };
    let drained = DrainedResources::default()
        .apply_action(cluster.node(node), DrainAction::Drain, &selection)
        .unwrap();
    scheduler.set_drained_resources(node, &drained);
}

#[test]
fn socket_with_drained_cores_is_available_with_a_caveat() {
    let cluster = build_cluster(SOCKET_ALLOCATION, "");
    let mut scheduler = Scheduler::idle(&cluster);
    drain_cpus(&mut scheduler, &cluster, 0..1);
    let outcome = scheduler.predict("salloc --exclusive -n6");
    assert_eq!(format_cores(&outcome), "1-7");
    assert!(!outcome.is_fully_modelled());
    let outcome = scheduler.predict("salloc -n1 -m block:block");
    assert_eq!(format_cores(&outcome), "0-3");
}

#[test]
fn oversubscribing_job_must_fit_on_the_complete_sockets() {
    let settings = format!("{SOCKET_ALLOCATION}\nPartitionName=p Nodes=ALL OverSubscribe=FORCE:2");
    let cluster = build_cluster(&settings, "");
    let mut scheduler = Scheduler::idle(&cluster);
    drain_cpus(&mut scheduler, &cluster, 0..1);
    assert_eq!(format_cores(&scheduler.predict("salloc -n6")), "pending");
    assert_eq!(format_cores(&scheduler.predict("salloc -c3")), "1-3");
}

#[test]
fn specialization_replaces_the_value_of_exclusive() {
    let cluster = build_cluster(ALLOWS_USAGE, "");
    for (command, expected) in [("--exclusive=topo", true), ("--exclusive=topo -S1", false)] {
        let outcome = Scheduler::idle(&cluster).predict(command);
        let sharing = &outcome.grants()[0].sharing;
        assert_eq!(sharing.is_topology_exclusive, expected, "{command}");
    }
}

#[test]
fn task_budget_does_not_limit_the_gpus_of_whole_sockets() {
    for (resource, expected) in [("CR_Core", [4, 2]), ("CR_Socket", [3, 3])] {
        let slurm_conf = format!(
            "SelectTypeParameters={resource}\nDefCpuPerGPU=1\n\
             NodeName=n[1-2] CoresPerSocket=8 Gres=gpu:4"
        );
        let gres_conf = "Name=gpu File=/dev/nvidia[0-3]";
        let cluster = Cluster::of_texts(&slurm_conf, gres_conf, None, "26.11".parse().unwrap());
        let outcome = Scheduler::idle(&cluster).predict("salloc -n6 --gpus-per-task=1");
        let grants = outcome.grants().iter();
        let gpu_counts: Vec<usize> = grants
            .map(|grant| grant.gpu_indexes(&cluster).len())
            .collect();
        assert_eq!(gpu_counts, expected, "{resource}");
    }
}

#[test]
fn later_job_has_a_caveat_only_if_an_uncertain_placement_changes_it() {
    let cluster = build_cluster(SOCKET_ALLOCATION, "CpuSpecList=0");
    let mut scheduler = Scheduler::idle(&cluster);
    let first = scheduler.submit("salloc -n1");
    assert_eq!(first.unmodelled_options.len(), 1);
    assert_eq!(
        scheduler.predict("salloc -n1").unmodelled_conditions.len(),
        1
    );
    assert!(
        scheduler
            .predict("salloc -n7")
            .unmodelled_conditions
            .is_empty()
    );

    scheduler.release_allocations(first.grants());
    assert!(
        scheduler
            .predict("salloc -n1")
            .unmodelled_conditions
            .is_empty()
    );
}

//! The CPUs and nodes of a step's tasks: `--cpu-bind`, its defaults, and `--distribution`.

use std::sync::Arc;

use gresmap_base::Line;
use gresmap_hardware::{Format, Machine};
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::step::Task;
use gresmap_slurm::{Cluster, Scheduler};
use gresmap_testing::build_seeded_config;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;

/// Slurm's CPU ids `2c` and `2c + 1` are the OS's `c` and `c + 8`.
const SHAPE: &str = "Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=64000";

/// Each socket has two NUMA nodes of two cores.
fn build_machine() -> Arc<Machine> {
    let rows = (0..16).map(|cpu| format!("{cpu},{},{},{}", cpu % 8, cpu % 8 / 4, cpu % 8 / 2));
    let text = format!("# CPU,Core,Socket,Node\n{}", rows.format("\n"));
    Arc::new(Format::LscpuTable.read(&Line::split(&text, 0), &mut Vec::new()))
}

/// The hardware is known for n1 only. `lines` follow the node line of n[1-3].
fn build_cluster(release: &str, lines: &str) -> Cluster {
    let slurm_conf = format!(
        "SelectType=select/cons_tres\nTaskPlugin=task/affinity\nDefMemPerCPU=100\n\
         NodeName=n[1-3] {SHAPE} {lines}"
    );
    Cluster::of_texts(
        &slurm_conf,
        "",
        Some(build_machine()),
        release.parse().unwrap(),
    )
}

fn get_tasks(outcome: &JobOutcome) -> &[Task] {
    outcome.steps[0].tasks.as_ref().unwrap()
}

/// Returns each task's CPUs in Slurm's numbering, or else the error with its detail.
fn format_masks(cluster: &Cluster, options: &str) -> String {
    let outcome = Scheduler::idle(cluster).predict(&format!("srun {options}"));
    if let JobStatus::Rejected(error) | JobStatus::StepFailed(_, error) = &outcome.status {
        return error.detail().unwrap_or_else(|| error.to_string());
    }
    let format_mask = |task: &Task| match &task.cpu_ids {
        Some(cpus) => cpus.to_string(),
        None if task.has_unknown_cpus => "unknown".to_owned(),
        None => "unbound".to_owned(),
    };
    get_tasks(&outcome).iter().map(format_mask).join(" ")
}

#[track_caller]
fn assert_masks(release: &str, lines: &str, cases: &[(&str, &str)]) {
    let cluster = build_cluster(release, lines);
    for (options, expected) in cases {
        assert_eq!(format_masks(&cluster, options), *expected, "{options}");
    }
}

/// Compares the node number of each rank.
#[track_caller]
fn assert_rank_nodes(cases: &[(&str, &str)]) {
    let cluster = build_cluster("26.05", "");
    for (command, expected) in cases {
        let outcome = Scheduler::idle(&cluster).predict(command);
        let tasks = get_tasks(&outcome).iter();
        let actual = tasks.map(|task| task.node_index.index() + 1).join("");
        assert_eq!(actual, *expected, "{command}");
    }
}

#[test]
fn maps_and_masks_name_os_cpus_and_repeat() {
    assert_masks(
        "26.05",
        "",
        &[
            ("-N1 -n4 -c4 --cpu-bind=map_cpu:7,0,15", "14 0 15 14"),
            ("-N1 -n4 -c4 --cpu-bind=V,MapCpu=1*3,2", "2 2 2 4"),
            (
                "-N1 -n4 -c4 --cpu-bind=mask_cpu:0x0101*2,f0,verbose",
                "0-1 0-1 8,10,12,14 0-1",
            ),
            ("-N1 -n2 --cpu-bind=mask_cpu:0", "0-1 0-1"),
        ],
    );
}

#[test]
fn list_with_a_cpu_outside_the_step_fails() {
    let expected = "CPU binding outside of job step allocation, allocated CPUs are: 0x0101.";
    assert_masks(
        "26.05",
        "",
        &[
            ("-n2 --cpu-bind=map_cpu:0,1", expected),
            ("-n1 --cpu-bind=map_cpu:0,99999999999", expected),
            ("-n2 --exclusive --cpu-bind=mask_cpu:3", expected),
        ],
    );
}

#[test]
fn invalid_binding_gives_the_steps_cpus_before_22_05() {
    assert_masks(
        "21.08",
        "",
        &[
            ("-N1 -n2 --cpu-bind=map_cpu:0,1", "0-1 0-1"),
            ("-N1 -n2 --cpu-bind=mask_cpu:3,2", "0 0-1"),
            ("-N1 -n2 --cpu-bind=rank_ldom", "0-1 0-1"),
        ],
    );
}

#[test]
fn numa_modes_need_the_whole_node_except_ldoms() {
    assert_masks(
        "26.05",
        "",
        &[
            ("-N1 -n4 -c4 --cpu-bind=rank_ldom", "0-3 4-7 8-11 12-15"),
            ("-N1 -n2 -c8 --cpu-bind=map_ldom:3,5", "12-15 4-7"),
            ("-N1 -n2 -c8 --cpu-bind=mask_ldom:0x9,2", "0-3,12-15 4-7"),
            ("-n1 --cpu-bind=ldoms", "0-3"),
            (
                "-n1 --cpu-bind=v,rank_ldom",
                "Entire node must be allocated for verbose,rank_ldom",
            ),
        ],
    );
}

#[test]
fn none_binds_to_the_step_unless_it_has_the_whole_node() {
    assert_masks(
        "26.05",
        "",
        &[
            ("-n2 -c2 --cpu-bind=none", "0-3 0-3"),
            ("-N1 -n2 -c8 --cpu-bind=none", "unbound unbound"),
            ("--exclusive --cpu-bind=no", "unbound"),
        ],
    );
}

#[test]
fn rank_is_ignored_since_24_11() {
    let options = "-N1 -n2 -c8 --cpu-bind=rank";
    assert_masks("24.05", "", &[(options, "0 2")]);
    assert_masks("24.11", "", &[(options, "0-7 8-15")]);
}

#[test]
fn invalid_values_give_slurms_messages() {
    assert_masks(
        "26.05",
        "",
        &[
            (
                "--cpu-bind=numa",
                "unrecognized --cpu-bind argument \"numa\"",
            ),
            (
                "--cpu-bind=boards",
                "unrecognized --cpu-bind argument \"boards\"",
            ),
            (
                "--cpu-bind=mask_cpu:f*2,f0*2",
                "unrecognized --cpu-bind argument \"f0*2\"",
            ),
            (
                "--cpu-bind=map_cpu",
                "missing list for \"--cpu-bind=map_cpu:<list>\"",
            ),
            (
                "--cpu-bind=map_cpu:0-3",
                "Failed to validate number: 0-3, the offending character is -",
            ),
            ("--cpu-bind=map_cpu:1*0", "Invalid map_cpu multiplier: 0"),
            (
                "-B 1:x",
                "Invalid numeric value \"x\" for second arg of -B.",
            ),
            ("-m fcyclic", "Invalid --distribution specification"),
            (
                "-m block:block:block:block",
                "Invalid --distribution specification",
            ),
            ("-m plane=2,Pack", "Invalid --distribution specification"),
            (
                "-m arbitrary -N1 -w n1",
                "--nodes is incompatible with --distribution=arbitrary",
            ),
            (
                "-m arbitrary -n3 -w n1,n2",
                "Task count specification invalid",
            ),
        ],
    );
}

#[test]
fn binding_by_os_ids_is_withheld_without_hardware() {
    assert_masks(
        "26.05",
        "",
        &[
            ("-w n2 -n2 --cpu-bind=map_cpu:0,1", "unknown unknown"),
            ("-w n2 -n1 --cpu-bind=ldoms", "unknown"),
            (
                "-w n2 -n1 --cpu-bind=mask_cpu:f",
                "CPU binding outside of job step allocation",
            ),
        ],
    );
    let cluster = build_cluster("26.05", "");
    let scheduler = Scheduler::idle(&cluster);
    for (node, expected_count) in [("n1", 0), ("n2", 1)] {
        let outcome = scheduler.predict(&format!("srun -w {node} --cpu-bind=ldoms"));
        assert_eq!(outcome.unmodelled_options.len(), expected_count);
    }
}

#[test]
fn default_comes_from_nodes_then_partition_then_cluster() {
    let partition = "\nPartitionName=p Nodes=ALL Default=YES CpuBind=core";
    let cluster = "\nTaskPluginParam=Verbose,Sockets";
    for (lines, expected) in [
        (cluster.to_owned(), "0-3 0-3"),
        (format!("{cluster}{partition}"), "0-1 2-3"),
        (format!("CpuBind=none{cluster}{partition}"), "0-3 0-3"),
        (format!("CpuBind=core,thread{partition}"), "0-1 2-3"),
    ] {
        let explicit_case = ("-n2 -c2 --cpu-bind=threads", "0-1 2-3");
        assert_masks(
            "26.05",
            &lines,
            &[("-n2 -c2 --cpu-bind=verbose", expected), explicit_case],
        );
    }
}

#[test]
fn autobind_applies_only_where_no_unit_matches() {
    assert_masks("26.05", "", &[("-n1 -c3", "0-3")]);
    let cases = [("-n1 -c3", "0-2"), ("-n1", "0-1")];
    assert_masks("26.05", "\nTaskPluginParam=autobind=threads", &cases);
}

#[test]
fn extra_node_info_sets_the_task_count_and_the_unit() {
    assert_masks(
        "26.05",
        "",
        &[
            ("-B 1:2:1 -m block:block", "0 2"),
            ("-n2 -c2 -B 1", "0-3 0-3"),
            ("-n2 -c2 -B '*:2' --hint=nomultithread", "0-1 2-3"),
            (
                "-B 3",
                "Socket, core and/or thread specification can not be satisfied",
            ),
        ],
    );
}

#[test]
fn cpus_that_count_cores_give_each_task_whole_cores() {
    assert_masks(
        "26.05",
        "CPUs=8",
        &[
            ("-n2 -c2", "0-3 4-7"),
            ("-n2 -c2 --cpu-bind=threads", "0,2 4,6"),
            (
                "-N1 -n2 -c2 --hint=nomultithread",
                "More processors requested than permitted",
            ),
            (
                "--threads-per-core=2",
                "Requested node configuration is not available",
            ),
        ],
    );
}

#[test]
fn cpus_per_task_alone_gives_as_many_tasks_as_fit() {
    for release in ["22.05", "26.05"] {
        assert_masks(release, "", &[("-N1 -c8 --exclusive", "0-7 8-15")]);
    }
    let cases = [(
        "-c2 --threads-per-core=1",
        "More processors requested than permitted",
    )];
    assert_masks("24.11", "\nSelectTypeParameters=CR_CPU", &cases);
}

#[test]
fn second_level_orders_tasks_over_sockets_and_third_level_is_ignored() {
    assert_masks(
        "26.05",
        "",
        &[
            ("-N1 -n4 -c4 -m block:block:cyclic", "0-3 4-7 8-11 12-15"),
            ("-N1 -n4 -c4 -m '*:*:block'", "0-3 8-11 4-7 12-15"),
            ("-N1 -n2 -c8 -m block:fcyclic", "0-3,8-11 4-7,12-15"),
        ],
    );
}

#[test]
fn first_level_assigns_ranks_to_nodes() {
    assert_rank_nodes(&[
        ("srun -N3 -n7 --exclusive -m cyclic", "1231231"),
        ("srun -N3 -n7 --exclusive -m plane=2", "1122331"),
        ("srun -N3 -n4 --exclusive -m plane=2", "1123"),
        ("srun -N3 -n7 --exclusive -m block,Pack", "1111123"),
        ("srun -N3 -n7 --exclusive -m block,NoPack", "1112233"),
        ("srun -m arbitrary -w n3,n1,n3,n3", "3133"),
        ("sbatch -m arbitrary -w n2,n1,n2 --wrap='srun -n3 a'", "212"),
        ("sbatch -N2 -n4 --wrap='srun -m arbitrary -w n2,n1 a'", "21"),
    ]);
}

#[test]
fn arbitrary_distribution_allocates_the_cpus_of_each_nodes_tasks() {
    let cluster = build_cluster("26.05", "");
    let outcome = Scheduler::idle(&cluster).predict("salloc -c2 -m arbitrary -w n3,n1,n3,n3");
    let cpu_counts = outcome
        .grants()
        .iter()
        .map(|allocation| allocation.cpu_count);
    assert_eq!(cpu_counts.collect_vec(), [2, 6]);
}

#[test]
fn least_loaded_selection_rejects_an_arbitrary_distribution_since_26_05() {
    for (release, expected) in [("24.11", "running"), ("26.05", "rejected")] {
        let cluster = build_cluster(release, "\nSelectTypeParameters=CR_Core,CR_LLN");
        let outcome = Scheduler::idle(&cluster).predict("salloc -m arbitrary -w n2,n1");
        assert_eq!(outcome.status.name(), expected, "{release}");
    }
}

#[test]
fn salloc_rejects_a_plane_distribution_that_leaves_a_node_empty() {
    let cluster = build_cluster("26.05", "");
    let scheduler = Scheduler::idle(&cluster);
    for (options, expected) in [
        ("-n4", "rejected"),
        ("-n5", "running"),
        ("--ntasks-per-node=4", "rejected"),
    ] {
        let outcome = scheduler.predict(&format!("salloc -N3 -m plane=2 {options}"));
        assert_eq!(outcome.status.name(), expected, "{options}");
    }
}

proptest! {
    #![proptest_config(build_seeded_config(512))]

    #[test]
    fn tasks_stay_within_the_jobs_cpus(
        release in select(&["21.08", "24.05", "26.05"]),
        node_pairs in select(&["", "CPUs=8", "CoreSpecCount=3"]),
        task_count in 1..10,
        cpus_per_task in 1..6,
        mode in "cores|threads|sockets|none|rank|one_thread|map_cpu:[0-9],1[0-9]|mask_cpu:0x[0-9a-f]{1,5}",
        distribution in "block:(block|cyclic|fcyclic)|plane=[1-3]",
        option in select(&["", "--exclusive", "--hint=nomultithread", "--ntasks-per-core=1"]),
    ) {
        let cluster = build_cluster(release, node_pairs);
        let outcome = Scheduler::idle(&cluster).predict(&format!(
            "srun -w n1 -N1 -n{task_count} -c{cpus_per_task} --cpu-bind={mode} -m {distribution} {option}"
        ));
        if let [allocation] = outcome.grants() {
            prop_assert_eq!(get_tasks(&outcome).len(), task_count as usize);
            for cpus in get_tasks(&outcome).iter().filter_map(|task| task.cpu_ids.as_ref()) {
                prop_assert!(!cpus.is_empty() && cpus.is_subset(&allocation.cpu_ids(&cluster)));
            }
        }
    }

    #[test]
    fn no_value_causes_a_panic(
        value in "(map|mask)_(cpu|ldom)[:=][0-9a-fx*,;é]{0,12}|\\PC{0,8}",
        option in "|--thread-spec=[0-9]{1,2}|-S[0-9]|-B [0-9*:-]{1,5}",
    ) {
        let cluster = build_cluster("26.05", "\nAllowSpecResourcesUsage=YES");
        let outcome = Scheduler::idle(&cluster).predict(&format!("srun -n2 {option} '--cpu-bind={value}'"));
        prop_assert_eq!(outcome.steps.is_empty(), outcome.grants().is_empty());
    }
}

#[test]
fn overcommitted_tasks_are_bound_to_whole_numa_nodes() {
    assert_masks(
        "26.05",
        "",
        &[("-N1 -n3 -O --cpu-bind=ldoms", "0-3 0-3 0-3")],
    );
}

#[test]
fn whole_conflicts_with_exact_and_yields_to_a_cpu_count() {
    let conflict = "--exact and --whole are mutually exclusive.";
    assert_masks(
        "26.05",
        "",
        &[
            ("-n1 --whole --exact", conflict),
            ("-n1 --whole --exclusive", conflict),
            (
                "-n1 -c2 --whole --exclusive=allocation --cpu-bind=none",
                "0-1",
            ),
        ],
    );
}

#[test]
fn hint_variable_yields_only_to_a_cpu_bind_that_binds() {
    let cluster = build_cluster("26.05", "");
    for (binding, expected_core_count) in [("verbose", 4), ("verbose,cores", 2)] {
        let command = format!("SLURM_HINT=nomultithread srun -n1 -c4 --cpu-bind={binding}");
        let outcome = Scheduler::idle(&cluster).predict(&command);
        assert_eq!(
            outcome.grants()[0].cores.len(),
            expected_core_count,
            "{binding}"
        );
    }
}

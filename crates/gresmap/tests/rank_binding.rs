//! `gresmap::binding`: the options that give each rank its own GPU and the cores near it.

mod common;

use std::process::Command;

use common::{Replacements, analyze_for_release, build_fixture};
use gresmap::binding::{BindingGoal, BindingMethod, Launch, solve_binding};
use gresmap::{Analysis, Scheduler, Source, Timeline, explain, report};
use gresmap_testing::build_seeded_config;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;

const CORES_PER_NUMA_NODE: usize = 4;
const NUMA_NODE_COUNT: usize = 4;

/// Two nodes with two sockets of two NUMA nodes each. `numa_nodes` has that of each GPU.
fn analyze_machine(numa_nodes: &[usize], release: &str) -> Analysis {
    let format_cpus = |numa_node: usize| {
        let first = numa_node * CORES_PER_NUMA_NODE;
        format!("{first}-{}", first + CORES_PER_NUMA_NODE - 1)
    };
    let mut hardware = "Thread(s) per core: 1\nCore(s) per socket: 8\nSocket(s): 2\n".to_owned();
    for numa_node in 0..NUMA_NODE_COUNT {
        hardware += &format!("NUMA node{numa_node} CPU(s): {}\n", format_cpus(numa_node));
    }
    let labels = (0..numa_nodes.len()).map(|index| format!("GPU{index}"));
    hardware += &format!("\t{}\tCPU Affinity\n", labels.format("\t"));
    let mut gres_conf = String::new();
    for (index, &numa_node) in numa_nodes.iter().enumerate() {
        let cells = (0..numa_nodes.len()).map(|peer| if peer == index { "X" } else { "SYS" });
        hardware += &format!(
            "GPU{index}\t{}\t{}\n",
            cells.format("\t"),
            format_cpus(numa_node)
        );
        let cores = ["0-7", "8-15"][numa_node / 2];
        gres_conf += &format!("Name=gpu File=/dev/nvidia{index} Cores={cores}\n");
    }
    let slurm_conf = format!(
        "TaskPlugin=task/affinity\nSelectTypeParameters=CR_Core\n\
         NodeName=vega[1-2] Sockets=2 CoresPerSocket=8 Gres=gpu:{}\n",
        numa_nodes.len()
    );
    let sources = [
        Source::file("slurm.conf", slurm_conf),
        Source::file("gres.conf", gres_conf),
        Source::pasted(hardware),
    ];
    analyze_for_release(release, &sources)
}

fn analyze_fixture(release: &str, replacements: Replacements, cgroup_conf: &str) -> Analysis {
    let mut sources = build_fixture(replacements);
    sources.push(Source::file("cgroup.conf", cgroup_conf));
    analyze_for_release(release, &sources)
}

fn bind_ranks(goal: &BindingGoal, analysis: &Analysis) -> report::Binding {
    let binding = solve_binding(goal, analysis).unwrap();
    report::build_binding(&binding, false, &analysis.cluster)
}

fn format_error(goal: &BindingGoal, analysis: &Analysis) -> String {
    let error = solve_binding(goal, analysis).unwrap_err();
    explain::format_binding_error(&error, goal, &analysis.cluster)
}

/// Returns the standard output of `program` under `wrapper`.
fn run_wrapper(wrapper: &str, local_rank: usize, gpu_list: &str, program: &str) -> String {
    let output = Command::new("sh")
        .args(["-c", wrapper, "bind.sh", "sh", "-c", program])
        .env("SLURM_LOCALID", local_rank.to_string())
        .env("CUDA_VISIBLE_DEVICES", gpu_list)
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
fn a_balanced_node_needs_only_a_gpu_per_task() {
    let analysis = analyze_fixture("26.11", &[], "ConstrainDevices=no");
    let binding = bind_ranks(&BindingGoal::default(), &analysis);
    assert_eq!(
        binding.command,
        "srun --nodes=1 --ntasks-per-node=4 --cpus-per-task=4 --gpus-per-task=1"
    );
    assert_eq!(binding.method, BindingMethod::Options);
    assert!(binding.shortfalls.is_empty());
}

#[test]
fn constrained_peers_stay_visible_through_task_sharing() {
    let analysis = analyze_fixture("24.11", &[], "ConstrainDevices=yes");
    let binding = bind_ranks(&BindingGoal::default(), &analysis);
    assert!(binding.command.ends_with("--gres-flags=allow-task-sharing"));
    assert_eq!(binding.wrapper, None);
}

#[test]
fn a_release_without_task_sharing_gets_a_wrapper_that_selects_from_slurms_list() {
    let analysis = analyze_fixture("23.02", &[], "ConstrainDevices=yes");
    let binding = bind_ranks(&BindingGoal::default(), &analysis);
    assert!(!binding.command.contains("bind=") && !binding.command.contains("per-task=1"));
    assert!(binding.shortfalls.is_empty());
    let wrapper = binding.wrapper.unwrap();
    for (local_rank, rank) in binding.ranks.iter().enumerate() {
        let value = run_wrapper(
            &wrapper,
            local_rank,
            "U0,U1,U2,U3",
            "echo $CUDA_VISIBLE_DEVICES",
        );
        assert_eq!(value, format!("U{}", rank.gpu.unwrap()));
    }
    assert_eq!(run_wrapper(&wrapper, 4, "0,1,2,3", "echo started"), "");
}

#[test]
fn without_the_affinity_plugin_the_wrapper_sets_only_the_cpus() {
    let replacements = [("task/affinity,task/cgroup", "task/none")];
    let binding = bind_ranks(
        &BindingGoal::default(),
        &analyze_fixture("26.11", &replacements, ""),
    );
    let wrapper = binding.wrapper.unwrap();
    assert!(wrapper.contains("  3) cpus=6-7,14-15 ;;") && wrapper.contains("exec taskset"));
    assert!(!wrapper.contains("CUDA_VISIBLE_DEVICES"));
}

#[test]
fn gpus_on_some_numa_nodes_get_masks() {
    let binding = bind_ranks(&BindingGoal::default(), &analyze_machine(&[1, 3], "26.11"));
    assert_eq!(binding.method, BindingMethod::CpuMasks);
    assert!(
        binding
            .command
            .contains("--exclusive=allocation --cpu-bind=mask_cpu:0xF0,0xF000")
    );
}

#[test]
fn a_part_of_a_node_is_never_exclusive_and_names_what_it_lacks() {
    let goal = BindingGoal {
        gpus_per_node: Some(1),
        ..BindingGoal::default()
    };
    let binding = bind_ranks(&goal, &analyze_machine(&[1, 3], "26.11"));
    assert!(
        binding
            .command
            .ends_with("--gres=gpu:1 --gres-flags=enforce-binding")
    );
    assert!(binding.shortfalls[0].contains("4 cores outside their GPU's NUMA node"));
}

#[test]
fn a_script_repeats_the_cpu_count_where_srun_does_not_inherit_it() {
    let goal = BindingGoal {
        launch: Launch::Script,
        ..BindingGoal::default()
    };
    let format_step = |release| bind_ranks(&goal, &analyze_machine(&[0, 1, 2, 3], release)).command;
    assert!(format_step("23.02").contains("--cpus-per-task=4"));
    assert!(!format_step("23.11").contains("--cpus-per-task"));
}

#[test]
fn other_hardware_is_excluded_by_a_feature_or_by_name() {
    let other_node =
        "NodeName=lyra1 Sockets=2 CoresPerSocket=16 RealMemory=8000 Gres=gpu:a100:4\nPartitionName";
    let mut replacements = vec![("PartitionName", other_node)];
    let analysis = analyze_fixture("26.11", &replacements, "");
    let goal = BindingGoal {
        node_count: 2,
        ..BindingGoal::default()
    };
    assert!(
        bind_ranks(&goal, &analysis)
            .command
            .contains("--exclude=lyra1")
    );
    replacements.push(("ThreadsPerCore=2", "ThreadsPerCore=2 Features=rome"));
    let analysis = analyze_fixture("26.11", &replacements, "");
    assert!(
        bind_ranks(&goal, &analysis)
            .command
            .contains("--constraint=rome")
    );
}

#[test]
fn limits_reduce_the_cores_and_a_large_default_memory_is_replaced() {
    let limited = analyze_fixture(
        "26.11",
        &[("Default=YES", "Default=YES MaxCPUsPerNode=8")],
        "",
    );
    assert!(
        bind_ranks(&BindingGoal::default(), &limited)
            .command
            .contains("--cpus-per-task=2")
    );
    let oversized = analyze_fixture("26.11", &[("DefMemPerCPU=100", "DefMemPerCPU=1000")], "");
    assert!(
        bind_ranks(&BindingGoal::default(), &oversized)
            .command
            .contains("--mem=0")
    );
}

#[test]
fn an_impossible_goal_is_refused_with_its_numbers() {
    let analysis = analyze_fixture("26.11", &[], "");
    let format_changed_goal = |change: fn(&mut BindingGoal)| {
        let mut goal = BindingGoal::default();
        change(&mut goal);
        format_error(&goal, &analysis)
    };
    assert!(format_changed_goal(|goal| goal.node_count = 3).contains("has 2 (vega[1-2])"));
    assert!(
        format_changed_goal(|goal| goal.tasks_per_gpu = u32::MAX.into()).contains("jobs can use 8")
    );
    assert!(
        format_changed_goal(|goal| goal.gres_type = Some("h100".into()))
            .ends_with("types are a100.")
    );
}

proptest! {
    #![proptest_config(build_seeded_config(60))]

    /// The printed command is submitted again, and compared with the generated hardware.
    #[test]
    fn each_rank_gets_its_gpu_and_disjoint_local_cores(
        numa_nodes in prop::collection::vec(0..NUMA_NODE_COUNT, 2..=4),
        tasks_per_gpu in 1..=2_usize,
        release in select(&["26.11", "25.05", "24.11", "23.02", "22.05"][..]),
        launch in select(&[Launch::Srun, Launch::Script][..]),
    ) {
        let max_gpu_count = numa_nodes.iter().counts().into_values().max().unwrap();
        prop_assume!(max_gpu_count * tasks_per_gpu <= CORES_PER_NUMA_NODE);
        let analysis = analyze_machine(&numa_nodes, release);
        let goal = BindingGoal {
            node_count: 2,
            tasks_per_gpu: tasks_per_gpu as u64,
            launch,
            ..BindingGoal::default()
        };
        let request = bind_ranks(&goal, &analysis).request;
        let outcome = Scheduler::idle(&analysis.cluster).predict(&request);
        let job = report::build_job(&outcome, &Timeline::from_analysis(&analysis), &analysis);
        let task_counts = job.tasks.iter().counts_by(|task| (&task.node, &task.gpus));
        prop_assert_eq!(task_counts.len(), 2 * numa_nodes.len(), "{}", request);
        prop_assert!(task_counts.values().all(|&count| count == tasks_per_gpu));

        let mut used_cores = Vec::new();
        for task in outcome.steps[0].tasks.as_ref().unwrap() {
            let gpu = task.visible_devices(&analysis.cluster).gpus.first().unwrap();
            for core in task.cpu_ids.as_ref().unwrap().iter() {
                let numa_node = core as usize / CORES_PER_NUMA_NODE;
                prop_assert_eq!(numa_node, numa_nodes[gpu.0 as usize], "{}", request);
                used_cores.push((task.node_index, core));
            }
        }
        prop_assert!(used_cores.iter().all_unique(), "{}", request);
    }
}

//! Formats script warnings. Each gives the numbers, the consequence and the remedy.

use std::ops::RangeInclusive;

use gresmap_base::format_count;
use gresmap_simulation::script_checks::{DeviceProblem, IdleCause, LauncherProblem, ScriptProblem};
use gresmap_slurm::Cluster;
use gresmap_slurm::request::LauncherKind;
use itertools::Itertools;

/// Puts the script's `line`, if there is one, before `sentence`.
pub fn prefix_line(line: Option<usize>, sentence: &str) -> String {
    match line {
        Some(line) => format!("Line {line}: {sentence}"),
        None => sentence.to_owned(),
    }
}

/// Formats `problem`, whose node belongs to `cluster`.
pub fn format_script_problem(problem: &ScriptProblem, cluster: &Cluster) -> String {
    match problem {
        ScriptProblem::Launcher(kind, problem) => format_launcher_problem(*kind, problem, cluster),
        ScriptProblem::Devices {
            variable,
            numbers,
            node,
            problem,
        } => format!(
            "The script sets `{variable}={}`. {}",
            numbers.iter().join(","),
            format_device_problem(problem, cluster.node(*node).name)
        ),
        ScriptProblem::IdleGpus {
            used_count,
            allocated_count,
            cause,
        } => format!(
            "The job holds {} and leaves {} idle: {}",
            format_count(allocated_count, "GPU"),
            allocated_count - used_count,
            format_idle_cause(cause, *used_count)
        ),
        ScriptProblem::FewCpus {
            node,
            cpu_count,
            gpu_count,
            job_cpu_count,
            node_cpus_per_gpu,
        } => {
            let remedy = match job_cpu_count {
                Some(count) => {
                    format!("The job has {count} there: give `srun` its own `--cpus-per-task`.")
                }
                None => format!(
                    "The node has {node_cpus_per_gpu} for each GPU: raise `--cpus-per-task`, or \
                     use `--cpus-per-gpu={node_cpus_per_gpu}` in its place."
                ),
            };
            format!(
                "On {}, {gpu_count} GPUs share {}, so they wait for data. {remedy}",
                cluster.node(*node).name,
                format_count(cpu_count, "CPU")
            )
        }
        ScriptProblem::LowMemory {
            node,
            memory_mb,
            gpu_count,
            node_memory_per_gpu_mb,
        } => format!(
            "On {}, the job has {memory_mb} MB of memory for {}, so it may run out of memory. The \
             node has {node_memory_per_gpu_mb} MB for each GPU: raise `--mem`, or use \
             `--mem-per-gpu` in its place.",
            cluster.node(*node).name,
            format_count(gpu_count, "GPU")
        ),
        ScriptProblem::ExcludedNic {
            variable,
            node,
            gpu,
            near_nic,
        } => format!(
            "On {}, `{variable}` leaves GPU IDX {gpu} only NICs in another NUMA node, which slows \
             its traffic to other nodes. Allow its nearest, {near_nic}, if that is on the same fabric.",
            cluster.node(*node).name
        ),
        ScriptProblem::FarNic {
            node,
            gpus,
            near_gpus,
        } => format!(
            "On {}, GPU IDX {gpus} has no NIC in its NUMA node, which slows its traffic to other \
             nodes, and IDX {near_gpus} has one. Put the job's GPUs on fewer nodes, or request \
             whole nodes and use those GPUs.",
            cluster.node(*node).name
        ),
    }
}

fn format_launcher_problem(
    kind: LauncherKind,
    problem: &LauncherProblem,
    cluster: &Cluster,
) -> String {
    let node_option = kind.format_node_count_option();
    let process_option = kind.format_process_option();
    match problem {
        LauncherProblem::RepeatedOnNode { node, copy_count } => format!(
            "`srun` starts `{kind}` {copy_count} times on {}, and each copy starts its own \
             processes. Use `--ntasks-per-node=1` with all of a node's GPUs and CPUs, or run the \
             program without `{kind}`.",
            cluster.node(*node).name
        ),
        LauncherProblem::RepeatedRemoteLauncher { copy_count } => format!(
            "`srun` starts `{kind}` {copy_count} times, and each copy starts the processes of the \
             whole job. Run it once, without `srun`."
        ),
        LauncherProblem::NodeCount {
            node_range,
            copy_count,
            job_node_count,
            has_srun,
        } => {
            let consequence = if node_range.start() > copy_count {
                "it waits for the others until it times out"
            } else if *node_range.end() == 1 {
                "the copies do not form one run"
            } else {
                "the surplus ones wait or fail"
            };
            let (actual, remedy) = match *has_srun {
                false if node_range.contains(job_node_count) => (
                    "without `srun` it runs only on the first node".to_owned(),
                    format!("Start it with `srun --ntasks={job_node_count} --ntasks-per-node=1`"),
                ),
                false => (
                    format!("the job has {}", format_count(job_node_count, "node")),
                    format!(
                        "Use `{node_option}=$SLURM_JOB_NUM_NODES`, under `srun` if it has several"
                    ),
                ),
                true => (
                    format!("`srun` starts it as {}", format_count(copy_count, "task")),
                    format!(
                        "Start one task on each node, with `{node_option}=$SLURM_JOB_NUM_NODES`"
                    ),
                ),
            };
            format!(
                "`{kind}` expects {} (`{node_option}`), but {actual}, so {consequence}. {remedy}.",
                format_node_range(node_range)
            )
        }
        LauncherProblem::TooManyNodes {
            node_count,
            job_node_count,
        } => format!(
            "`{kind}` is to start processes on {node_count} nodes, but the job has \
             {job_node_count}. Use `{node_option}=$SLURM_JOB_NUM_NODES`."
        ),
        LauncherProblem::ConstantRank { rank, copy_count } => format!(
            "All {copy_count} copies of `{kind}` have the node rank {rank}, so they never form one \
             run. The script expands variables once, before `srun`: use \
             `srun bash -c '{kind} {}=$SLURM_PROCID …'`{}.",
            kind.format_rank_option(),
            match kind {
                LauncherKind::Deepspeed => "",
                _ => ", or `--rdzv_backend=c10d`",
            }
        ),
        LauncherProblem::TooManyProcesses {
            node,
            process_count,
            gpu_count,
        } => format!(
            "`{kind}` starts {process_count} processes on {}, but sees {} there, so some get an \
             invalid or a duplicate device. Lower `{process_option}` to {gpu_count} for each node, \
             or give it {process_count} GPUs.",
            cluster.node(*node).name,
            format_count(gpu_count, "GPU")
        ),
        LauncherProblem::MissingSlot {
            node,
            slot,
            gpu_count,
        } => format!(
            "`{kind} --include` names device {slot}, but it sees {} on {}, numbered from 0. \
             Remove `--include`, or request more GPUs.",
            format_count(gpu_count, "GPU"),
            cluster.node(*node).name
        ),
        LauncherProblem::TooManyRanks {
            rank_count,
            slot_count,
        } => format!(
            "`{kind}` starts {rank_count} ranks, but the job has {}, so MPI refuses to start or \
             oversubscribes its CPUs. Request `--ntasks={rank_count}`, or leave the count to MPI.",
            format_count(slot_count, "slot")
        ),
    }
}

fn format_node_range(range: &RangeInclusive<u64>) -> String {
    if range.start() == range.end() {
        return format_count(range.start(), "node");
    }
    format!("{} to {} nodes", range.start(), range.end())
}

fn format_device_problem(problem: &DeviceProblem, node_name: &str) -> String {
    match problem {
        DeviceProblem::Replaced { slurm_numbers } => format!(
            "`srun` replaces that, with `{}` for the first task on {node_name}. Remove it, and \
             choose GPUs with srun's `--gpus-per-task` or `--gpu-bind`.",
            slurm_numbers.iter().join(",")
        ),
        DeviceProblem::Nonexistent { gpu_count: 0 } => format!(
            "On {node_name} the command can open no GPU. Request GPUs with `--gres` or `--gpus`."
        ),
        DeviceProblem::Nonexistent { gpu_count } => format!(
            "On {node_name} the command can open {}, numbered from 0, so a number above {} names \
             none. Remove it: Slurm lists the job's GPUs itself.",
            format_count(gpu_count, "GPU"),
            gpu_count - 1
        ),
        DeviceProblem::Unconfined {
            job_gpus,
            is_constraint_known,
        } => format!(
            "{} `ConstrainDevices=yes`, those numbers count all GPUs of {node_name}, so the job \
             can take another job's. It holds {}. Remove it: Slurm lists the job's GPUs itself.",
            if *is_constraint_known {
                "Without"
            } else {
                "Unless cgroup.conf has"
            },
            if job_gpus.is_empty() {
                "none".to_owned()
            } else {
                format!("IDX {job_gpus} now, and others on a busy node")
            }
        ),
    }
}

fn format_idle_cause(cause: &IdleCause, used_count: u64) -> String {
    match cause {
        IdleCause::ProcessCount(kind) => format!(
            "`{kind}` starts {} in all. Unless each drives several GPUs, raise `{}`, or request \
             fewer GPUs.",
            format_count(used_count, "rank"),
            kind.format_process_option()
        ),
        IdleCause::MissingSrun => {
            "without `srun`, a command runs only on the first node. Start it \
             with `srun`, or request `--nodes=1`."
                .to_owned()
        }
        IdleCause::Setting(variable) => format!(
            "`{variable}` leaves its commands {used_count}. Remove it, or request fewer GPUs."
        ),
        IdleCause::StepOptions { task_count } => format!(
            "`srun` gives {used_count} to its {}. Give it more tasks or GPUs, run steps together \
             with `&`, or request fewer GPUs.",
            format_count(task_count, "task")
        ),
    }
}

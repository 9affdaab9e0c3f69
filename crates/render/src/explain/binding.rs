//! Words a binding: the purpose of its options, what it lacks, and why there is none.

use gresmap_base::format_count;
use gresmap_simulation::binding::{Binding, BindingError, BindingGoal, BindingMethod, Launch};
use gresmap_simulation::form::list_gpu_types;
use gresmap_slurm::request::{OptionName, RequestOption};
use gresmap_slurm::{Cluster, Scheduler};
use itertools::{Itertools, chain};

use super::{format_caveat, format_headline, format_reasons};
use crate::wrapper_script::list_named_nics;

/// Further kinds of node are not listed.
const MAX_LISTED_GROUPS: usize = 8;

pub fn format_binding_error(error: &BindingError, goal: &BindingGoal, cluster: &Cluster) -> String {
    match error {
        BindingError::NoMatchingNode => format_missing_gpus(goal, cluster),
        BindingError::TooFewEqualNodes(groups) => {
            let descriptions = groups.iter().take(MAX_LISTED_GROUPS).map(|nodes| {
                let hostlist = cluster.format_hostlist(nodes.iter().copied());
                format!("{} ({hostlist})", nodes.len())
            });
            format!(
                "One binding needs {} equal nodes that are up. The partition has {}.",
                goal.node_count,
                descriptions.format(", ")
            )
        }
        BindingError::TooFewCores {
            node,
            required_count,
            usable_count,
        } => format!(
            "The tasks of a node need {required_count} cores, and jobs can use {usable_count} on {}.",
            cluster.node(*node).name
        ),
        BindingError::JobBlocked { options, outcome } => {
            let mut sentences = vec![format!(
                "Even on the idle cluster, `{}` is not certain to start. {}.",
                options.iter().format(" "),
                format_headline(outcome, cluster).trim_end_matches('.')
            )];
            let idle = Scheduler::idle(cluster);
            sentences.extend(
                format_reasons(outcome, idle.state(), cluster)
                    .into_iter()
                    .take(1),
            );
            sentences.extend(format_caveat(outcome, cluster));
            sentences.join(" ")
        }
    }
}

fn format_missing_gpus(goal: &BindingGoal, cluster: &Cluster) -> String {
    let noun = match &goal.gres_type {
        Some(gres_type) => format!("`{gres_type}` GPU"),
        None => "GPU".to_owned(),
    };
    let mut message = format!(
        "No node of the partition is up, and has {} with `File=` or AutoDetect.",
        format_count(goal.gpus_per_node.unwrap_or(1), &noun)
    );
    let partitions = cluster.slurm_conf.partitions.iter();
    let types: Vec<&str> = partitions
        .flat_map(|partition| list_gpu_types(partition, cluster))
        .unique()
        .collect();
    if (goal.gres_type.as_deref()).is_some_and(|name| !types.contains(&name)) {
        message += &match types.is_empty() {
            true => " The cluster's GPUs have no type.".to_owned(),
            false => format!(" The cluster's types are {}.", types.join(", ")),
        };
    }
    message
}

/// Says what each binding option is for.
pub(crate) fn list_option_purposes(binding: &Binding) -> Vec<String> {
    let command = &binding.command;
    let mut purposes: Vec<String> = chain(&command.job_options, &command.step_options)
        .filter_map(describe_option)
        .collect();
    if binding.wrapper.binds_gpus {
        purposes.push(
            "The wrapper selects each task's GPU, since no option does that on these nodes \
             while its peers stay visible."
                .to_owned(),
        );
    }
    if binding.wrapper.binds_cpus {
        purposes.push(
            "The wrapper sets each task's CPUs, since `TaskPlugin` lacks `task/affinity`."
                .to_owned(),
        );
    }
    purposes
}

fn describe_option(option: &RequestOption) -> Option<String> {
    let mode = option.value.split(':').next().unwrap_or_default();
    let purpose = match (option.name, mode) {
        (OptionName::Constraint | OptionName::Exclude, _) => {
            return Some(format!(
                "`--{}` keeps the job off nodes with other hardware.",
                option.name
            ));
        }
        (OptionName::GpuBind, "map_gpu") => {
            return Some("`map_gpu` lists the GPU of each task of a node.".to_owned());
        }
        (OptionName::CpuBind, "mask_cpu") => {
            return Some("`mask_cpu` lists the OS CPUs of each task of a node.".to_owned());
        }
        (OptionName::CpusPerGpu, _) => "lets the step reach the cores of the masks",
        (OptionName::GpusPerTask, _) => "binds each task to a GPU of its own",
        (OptionName::GpuBind, _) => "binds that many tasks to each GPU",
        (OptionName::CpuBind, _) => "keeps each task on its own cores",
        (OptionName::Distribution, "block,nopack") => {
            "keeps `CR_Pack_Nodes` from filling the first node with tasks"
        }
        (OptionName::Distribution, _) => "fills one socket with tasks before the next",
        (OptionName::Exclusive, "allocation") => {
            "gives the job and its step all cores of each node"
        }
        (OptionName::Exclusive, _) => "keeps other jobs from taking the cores near the GPUs",
        (OptionName::Mem, "0") => "takes all memory, since the default is more than a node has",
        (OptionName::GresFlags, "enforce-binding") => "waits for cores on the GPUs' sockets",
        (OptionName::GresFlags, _) => {
            "lets tasks open each other's GPUs under `ConstrainDevices=yes`"
        }
        _ => return None,
    };
    Some(format!("`{option}` {purpose}."))
}

/// Describes each part of the goal that `binding` misses.
pub(crate) fn list_shortfalls(binding: &Binding, cluster: &Cluster) -> Vec<String> {
    let shortfalls = binding.shortfalls;
    let mut sentences = Vec::new();
    if shortfalls.lacks_own_gpu {
        sentences.push(match binding.layout.gpu_variable {
            Some(_) => "No option gives each task one GPU.".to_owned(),
            None => {
                "`Flags=` in gres.conf sets no variable, so tasks cannot tell their GPU.".to_owned()
            }
        });
    }
    if shortfalls.shares_cores {
        let cause = if cluster.slurm_conf.policy.binds_cpus {
            "No option separates them on these nodes."
        } else {
            "Add `task/affinity` to `TaskPlugin`, so that Slurm binds them."
        };
        sentences.push(format!("Tasks share cores. {cause}"));
    }
    if shortfalls.hides_peers {
        sentences
            .push("Under `ConstrainDevices=yes`, tasks cannot open each other's GPUs.".to_owned());
    }
    // The cores of tasks that are not bound are counted once for each task.
    if !shortfalls.shares_cores {
        sentences.extend(describe_distant_cores(binding));
    }
    if shortfalls.depends_on_other_jobs {
        sentences.push("On a node that runs other jobs, the tasks can get other cores.".to_owned());
    }
    sentences
}

fn describe_distant_cores(binding: &Binding) -> Option<String> {
    let other_socket_count = binding.shortfalls.other_socket_core_count;
    let distant_count = other_socket_count + binding.shortfalls.same_socket_core_count;
    if distant_count == 0 {
        return None;
    }
    let cause = if !binding.takes_all_gpus {
        "Slurm chooses cores by socket, and a job can name its own only if it has the whole node."
    } else if binding.is_limited_by_hardware {
        "The GPUs have too few local cores."
    } else if binding.layout.os_cores.is_none() {
        "Masks could correct that, and need the nodes' `lscpu` output."
    } else if binding.command.launch == Launch::Srun {
        "An `srun` that creates its job cannot reach all cores here. One in a batch script may reach more."
    } else {
        "Slurm gives the step too few of the local ones."
    };
    Some(format!(
        "The tasks of a node have {} outside their GPU's NUMA node, {other_socket_count} on another socket. {cause}",
        format_count(distant_count, "core")
    ))
}

/// Lists what a user of `binding` should know. `sets_nic` says that a NIC variable was requested.
pub(crate) fn list_binding_notes(
    binding: &Binding,
    sets_nic: bool,
    cluster: &Cluster,
) -> Vec<String> {
    let layout = &binding.layout;
    let node = cluster.node(binding.node);
    let mut notes = list_program_notes(binding);
    if layout.gpus.iter().any(|gpu| gpu.local_cores.is_none()) {
        notes.push("The input does not say which cores are near each GPU. Add `nvidia-smi topo -m` and `lscpu`.".to_owned());
    } else if layout.os_cores.is_none() {
        notes.push("Locality follows `Cores=`, which can be wider than a NUMA node. Add `nvidia-smi topo -m` and `lscpu`.".to_owned());
    }
    let has_ambiguous_ids = (node.class.matching_core_numbering())
        .is_some_and(|numbering| !numbering.has_unambiguous_os_ids);
    if has_ambiguous_ids
        && (binding.method == BindingMethod::CpuMasks || binding.wrapper.binds_cpus)
    {
        notes.push("Which OS CPUs are threads of one core is assumed. Add `lscpu -p`.".to_owned());
    }
    if binding.layout_count > 1 {
        notes.push(format!(
            "The job can run on {} kinds of node, and was tried on {}.",
            binding.layout_count, node.name
        ));
    }
    notes.extend(describe_nics(binding, sets_nic).map(str::to_owned));
    notes
}

/// Lists what the program that runs under `binding` must allow for.
pub(crate) fn list_program_notes(binding: &Binding) -> Vec<String> {
    let mut notes = Vec::new();
    if binding.ranks.len() > 1 && !binding.shortfalls.lacks_own_gpu {
        notes.push(
            "Each task sees its GPU as device 0, so the program must not select one by rank."
                .to_owned(),
        );
    }
    notes.extend(describe_cpu_count(binding));
    notes
}

/// Masks can give a task fewer CPUs than the job requests for it.
fn describe_cpu_count(binding: &Binding) -> Option<String> {
    let requested_count = binding.requested_cpu_count?;
    let cpu_count = binding.ranks.first()?.cpu_ids.as_ref()?.len() as u64;
    let threads_per_cpu =
        u64::from(binding.layout.shape.threads_per_core) / binding.layout.cpus_per_core;
    let bound_count = cpu_count / threads_per_cpu;
    (bound_count < requested_count).then(|| {
        format!(
            "`--cpus-per-task={requested_count}` only lets the step reach the cores. Each task has {}, \
             so do not take its thread count from `SLURM_CPUS_PER_TASK`.",
            format_count(bound_count, "CPU")
        )
    })
}

fn describe_nics(binding: &Binding, sets_nic: bool) -> Option<&'static str> {
    let has_nics = binding.layout.gpus.iter().any(|gpu| gpu.nic.is_some());
    match (sets_nic, list_named_nics(binding)) {
        (true, Some(_)) => {
            Some("The wrapper names each task's NIC to UCX. NCCL finds it from the GPU.")
        }
        (true, None) if !binding.takes_all_gpus => {
            Some("No NIC is set: which GPUs the job gets depends on other jobs.")
        }
        (true, None) => Some(
            "No NIC is set: that needs one near each GPU in `nvidia-smi topo -m`, with its legend.",
        ),
        (false, _) if has_nics => {
            Some("NCCL and UCX find the nearest NIC from a task's GPU and cores.")
        }
        (false, _) => None,
    }
}

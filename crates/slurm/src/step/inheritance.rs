//! The request of an `srun` in a script, whose job's options reach it through the environment.

use itertools::Itertools;

use crate::job::{Job, NodeAllocation, check_option_conflicts};
use crate::request::{
    BindingError, GresError, MergedOptions, NodeRange, OptionName, Request, StepCommand,
    SubmitError, VariableChange, parse_gres_requests,
};
use crate::{Cluster, ReleaseFeatures};

/// Returns `environment` after a script has made `changes` to it.
pub(crate) fn apply_variable_changes(
    environment: &[(String, String)],
    changes: &[(String, VariableChange)],
) -> Vec<(String, String)> {
    let mut environment = environment.to_vec();
    for (name, change) in changes {
        let previous_count = environment.len();
        environment.retain(|(existing_name, _)| existing_name != name);
        match change {
            VariableChange::Assign(_) if environment.len() == previous_count => {}
            VariableChange::Assign(value) | VariableChange::Export(value) => {
                environment.push((name.clone(), value.clone()));
            }
            VariableChange::Unset => {}
        }
    }
    environment
}

/// Returns the request of `command`, which runs in `environment` within the job of `job_request`.
pub(crate) fn resolve_step_request(
    command: &StepCommand,
    environment: &[(String, String)],
    job_request: &Request,
    job: &Job,
    allocations: &[NodeAllocation],
    cluster: &Cluster,
) -> Result<Request, SubmitError> {
    let MergedOptions {
        mut options,
        inherited_names,
    } = job_request.merge_step_options(command, environment)?;
    let is_inherited = |name| inherited_names.contains(&name);
    let has_explicit_gpus = !is_inherited(OptionName::Gpus)
        && options.iter().any(|option| option.name == OptionName::Gpus);
    if has_explicit_gpus && is_inherited(OptionName::GpusPerNode) {
        options.retain(|option| option.name != OptionName::GpusPerNode);
    }
    let mut step = job_request.create_step(command, options)?;
    check_option_conflicts(&step, &job.policy, job.features)?;
    if step.distribution.is_arbitrary {
        inherit_arbitrary_nodes(&mut step, job_request, &inherited_names, job.features)?;
    }
    reconcile_counts(&mut step, &inherited_names);
    if step.disables_gres
        && step.cpus_per_gpu.is_some()
        && (step.gpus.is_some() || step.gpus_per_node.is_some())
        && !step.sharing.is_overcommitted
    {
        return Err(GresError::NotAllocated("gpu".to_owned()).into());
    }
    if step.disables_gres {
        copy_gres_options(&Request::default(), &mut step);
    }
    // srun counts the CPUs of a packed step without the GRES that only the controller adds.
    if is_inherited(OptionName::Nodes) {
        apply_node_packing(&mut step, job, allocations, cluster);
    }
    if !step.disables_gres && !has_gres_options(&step) {
        copy_gres_options(job_request, &mut step);
    }
    Ok(step)
}

/// The node list of an arbitrary distribution overrides the inherited counts. A step without one
/// uses that of its job, if the job's distribution is arbitrary too.
fn inherit_arbitrary_nodes(
    step: &mut Request,
    job_request: &Request,
    inherited_names: &[OptionName],
    features: &ReleaseFeatures,
) -> Result<(), SubmitError> {
    if inherited_names.contains(&OptionName::Ntasks) {
        step.task_count = None;
    }
    if inherited_names.contains(&OptionName::Nodes) {
        step.node_range = None;
    }
    if step.node_range.is_some() && features.allocates_for_arbitrary_tasks {
        return Err(BindingError::ArbitraryWithNodeCount.into());
    }
    if step.nodelist.is_none()
        && step.task_count.is_none()
        && features.arbitrary_steps_need_own_count
    {
        return Err(BindingError::ArbitraryWithoutTaskCount.into());
    }
    if step.nodelist.is_none() && job_request.distribution.is_arbitrary {
        step.nodelist.clone_from(&job_request.nodelist);
    }
    Ok(())
}

/// Resolves the conflicts between the counts of nodes, of tasks, and of tasks per node.
fn reconcile_counts(step: &mut Request, inherited_names: &[OptionName]) {
    let inherits_nodes = inherited_names.contains(&OptionName::Nodes);
    let inherits_tasks = inherited_names.contains(&OptionName::Ntasks);
    let (Some(range), Some(task_count)) = (step.node_range, step.task_count) else {
        return;
    };
    let range = NodeRange {
        min: range.min.min(task_count),
        max: range.max.min(task_count),
    };
    step.node_range = Some(range);
    let Some(tasks_per_node) = step.tasks_per_node else {
        return;
    };
    if inherits_tasks && !inherits_nodes {
        step.task_count = None;
    } else if task_count > range.max.saturating_mul(tasks_per_node) {
        step.tasks_per_node = None;
    }
}

/// A packed step does not keep its job's node count. If the job has the same CPUs on every node, the
/// step takes only as many nodes as its CPUs need.
fn apply_node_packing(
    step: &mut Request,
    job: &Job,
    allocations: &[NodeAllocation],
    cluster: &Cluster,
) {
    let step_cpus = count_packed_cpus(step, job, cluster);
    let packs_nodes = step
        .distribution
        .minimizes_node_count(job.policy.packs_nodes);
    let (true, Some(range), Some(task_count)) =
        (packs_nodes, &mut step.node_range, step.task_count)
    else {
        return;
    };
    step.tasks_per_node
        .take_if(|per_node| task_count > *per_node);
    range.min = 1;
    if let Ok(node_cpus) = allocations
        .iter()
        .map(|allocation| {
            job.count_usable_cpus(cluster.node(allocation.node), allocation.cpu_count)
        })
        .all_equal_value()
        && step_cpus > 0
    {
        let node_count = step_cpus.div_ceil(node_cpus.max(1)).min(range.max.into());
        range.max = node_count as u32;
        range.min = range.max;
    }
}

/// Returns the CPUs that determine the node count of a packed step, or 0 if it is overcommitted.
/// Quirk: with `--cpus-per-gpu`, a per-node GPU count is counted for one node.
fn count_packed_cpus(step: &Request, job: &Job, cluster: &Cluster) -> u64 {
    if step.sharing.is_overcommitted {
        return 0;
    }
    let task_count = u64::from(step.task_count.unwrap_or(1));
    let (Some(cpus_per_gpu), true) = (step.cpus_per_gpu, job.features.steps_follow_cpus_per_gpu)
    else {
        return task_count * u64::from(step.cpus_per_task.unwrap_or(1));
    };
    parse_gres_requests(step, &cluster.slurm_conf.gres_types, job.features)
        .unwrap_or_default()
        .iter()
        .filter(|gres| gres.is_gpu())
        .map(|gres| {
            gres.per_job
                .max(gres.per_node)
                .max(gres.per_task.saturating_mul(task_count))
        })
        .fold(0, u64::saturating_add)
        .saturating_mul(cpus_per_gpu.into())
}

fn has_gres_options(request: &Request) -> bool {
    request.gres.is_some()
        || request.gpus.is_some()
        || request.gpus_per_node.is_some()
        || request.gpus_per_socket.is_some()
        || request.gpus_per_task.is_some()
        || request.tres_per_task.is_some()
}

/// The controller gives a step that requests no GRES those of its job.
fn copy_gres_options(source: &Request, step: &mut Request) {
    step.gres.clone_from(&source.gres);
    step.gpus.clone_from(&source.gpus);
    step.gpus_per_node.clone_from(&source.gpus_per_node);
    step.gpus_per_socket.clone_from(&source.gpus_per_socket);
    step.gpus_per_task.clone_from(&source.gpus_per_task);
    step.tres_per_task.clone_from(&source.tres_per_task);
}

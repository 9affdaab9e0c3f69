//! Finds nodes whose CPUs or memory run out before their GPUs do.

use gresmap_base::{ConfigFinding, format_count};
use gresmap_slurm::Node;
use gresmap_slurm::config::{
    ConsumableResource, MemorySpec, Oversubscription, Partition, SelectType, SlurmConf,
};
use itertools::Itertools;

use crate::model::Analysis;

gresmap_base::rules! {
    /// With the default CPUs and memory, one-GPU jobs fill a node while some of its GPUs are idle.
    ///
    /// Where memory is a consumable resource, a job without `--mem` gets all of a node's memory unless `DefMemPerGPU`,
    /// `DefMemPerCPU` or `DefMemPerNode` is set. A default that is too large has the same effect, as does
    /// `DefCpuPerGPU`. Exclusive partitions and excerpts are not checked, and a job_submit plugin is not modelled.
    DEFAULTS_STRAND_GPUS = "defaults-strand-gpus", Advice;

    /// A node has more GPUs than it has cores to allocate.
    ///
    /// Every job needs a core, or a CPU or socket if `SelectTypeParameters` says so. A node line without `CPUs=`,
    /// `Sockets=` and `CoresPerSocket=` has one core. Copy the values from `slurmd -C`.
    FEWER_CORES_THAN_GPUS = "fewer-cores-than-gpus", Advice;
}

/// Returns at most one finding for each partition, and one for each node class.
pub(super) fn check_capacity(analysis: &Analysis) -> Vec<ConfigFinding> {
    let cluster = &analysis.cluster;
    let slurm_conf = &cluster.slurm_conf;
    if !analysis.has_complete_slurm_conf() || slurm_conf.policy.select_type == SelectType::Linear {
        return Vec::new();
    }
    let mut findings = Vec::new();
    let mut is_class_shared = vec![false; cluster.classes.len()];
    let mut limits = Vec::new();
    for partition in slurm_conf
        .partitions
        .iter()
        .filter(|partition| !partition.is_exclusive)
    {
        let class_indexes = partition
            .node_indexes
            .iter()
            .map(|&node| cluster.class_indexes()[node]);
        let mut limit = None;
        for class_index in class_indexes.dedup() {
            is_class_shared[class_index] = true;
            let node = cluster.node(cluster.classes[class_index].node_indexes[0]);
            limit = limit.or_else(|| check_defaults(node, partition, slurm_conf));
        }
        limits.extend(limit);
    }
    findings.extend(
        limits
            .into_iter()
            .unique_by(|finding| finding.message.clone()),
    );
    for (class, is_shared) in cluster.classes.iter().zip(is_class_shared) {
        if is_shared {
            let finding = check_core_count(cluster.node(class.node_indexes[0]), slurm_conf);
            findings.extend(finding.map(|finding| finding.with_nodes(&class.hostlist)));
        }
    }
    findings
}

fn check_defaults(
    node: Node,
    partition: &Partition,
    slurm_conf: &SlurmConf,
) -> Option<ConfigFinding> {
    let defaults = partition.defaults;
    let policy = slurm_conf.policy.with_partition(partition.sharing);
    let definition = node.definition;
    let gpu_count = definition.gres_count("gpu");
    let cpu_count = u64::from(definition.cpu_count);
    let memory_mb = definition
        .memory_mb
        .saturating_sub(definition.reserved_memory_mb);
    let job_cpu_count = u64::from(defaults.cpus_per_gpu.unwrap_or(1));
    let job_memory = match (
        defaults.memory_per_gpu,
        defaults.memory.or(defaults.max_memory),
    ) {
        _ if !policy.tracks_memory => None,
        (Some(amount), _) => Some(("DefMemPerGPU", amount)),
        (None, Some(MemorySpec::PerNode(amount))) => Some(("DefMemPerNode", amount)),
        (None, Some(MemorySpec::PerCpu(amount))) => {
            Some(("DefMemPerCPU", amount.saturating_mul(job_cpu_count)))
        }
        (None, None | Some(MemorySpec::WholeNode)) => Some(("DefMemPerNode", memory_mb)),
    };
    let jobs_per_core = match partition.sharing.oversubscription {
        Oversubscription::Forced(count) => u64::from(count),
        _ => 1,
    };
    let job_capacity = cpu_count / job_cpu_count * jobs_per_core;
    let message = match job_memory {
        _ if gpu_count < 2 => return None,
        Some((_, amount)) if amount == memory_mb => "A job without `--mem` gets all of a node's \
            memory, so one job runs at a time and the other GPUs are idle. Set `DefMemPerGPU` or \
            `DefMemPerCPU`."
            .to_owned(),
        Some((key, amount)) if amount.saturating_mul(gpu_count) > memory_mb => format!(
            "A one-GPU job gets {amount} MB by default, so `RealMemory` suffices for {} of \
             {gpu_count} GPUs. Lower `{key}`.",
            memory_mb / amount
        ),
        _ if job_cpu_count > 1 && job_capacity < gpu_count => format!(
            "With `DefCpuPerGPU={job_cpu_count}`, {} suffice for {job_capacity} of {gpu_count} GPUs.",
            format_count(cpu_count, "CPU")
        ),
        _ => return None,
    };
    let span = definition.entry.first_pair().span;
    Some(DEFAULTS_STRAND_GPUS.create_finding(message).with_span(span))
}

fn check_core_count(node: Node, slurm_conf: &SlurmConf) -> Option<ConfigFinding> {
    let shape = node.class.registration.shape;
    let (unit_count, unit) = match slurm_conf.policy.consumable_resource {
        ConsumableResource::Cpu => (node.definition.cpu_count, "CPU"),
        ConsumableResource::Core => (shape.core_count(), "core"),
        ConsumableResource::Socket => (shape.socket_count, "socket"),
    };
    let gpu_count = node.definition.gres_count("gpu");
    if u64::from(unit_count) >= gpu_count {
        return None;
    }
    let message = format!(
        "The node line gives {} for {gpu_count} GPUs. Each job takes at least one {unit}, so \
         one-GPU jobs cannot use every GPU.",
        format_count(unit_count, unit)
    );
    let finding = FEWER_CORES_THAN_GPUS.create_finding(message);
    Some(finding.with_span(node.definition.entry.first_pair().span))
}

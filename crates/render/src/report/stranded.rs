//! The report of `gresmap stranded`.

use gresmap_analysis::Analysis;
use gresmap_simulation::Timeline;
use gresmap_simulation::stranded::{
    Cause, NodeBreakdown, Shortage, count_by_partition, list_stranded_nodes,
};
use gresmap_simulation::usage::count_held_gpus;
use gresmap_slurm::Cluster;
use gresmap_slurm::job::NodeAllocation;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Stranded {
    /// The idle GPUs that remain, for want of CPUs or memory, once `--gres=gpu:1` jobs with the
    /// partitions' defaults have been started until none fits.
    pub stranded_gpus: u64,
    /// The idle GPUs of the nodes that accept jobs, with the stranded ones.
    pub idle_gpus: u64,
    /// Those that have stranded GPUs.
    pub nodes: Vec<StrandedNode>,
    /// Those that have GPUs and start jobs.
    pub partitions: Vec<StrandedPartition>,
    /// The host list of the busy nodes that are left out, since the input does not show which of
    /// their GPUs are in use.
    pub unknown_nodes: Option<String>,
    pub assumptions: Vec<String>,
    /// The Slurm release that the answers are for.
    pub release: &'static str,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StrandedNode {
    pub name: String,
    pub stranded_gpus: u64,
    pub idle_gpus: u64,
    /// The IDX of the stranded GPUs. Empty if they have no device files.
    pub gpu_indexes: String,
    pub free_cpus: u64,
    pub free_mem_mb: u64,
    /// What the next job lacks.
    pub shortage: Shortage,
    /// The partition of that job.
    pub partition: String,
    /// What that job gets on the node while it is idle. Null if it does not start even then.
    pub default_job: Option<HeldResources>,
    /// Null if the defaults strand as many GPUs without the node's jobs.
    pub cause: Option<StrandingJob>,
}

/// The job whose share of the scarce resource most exceeds its share of the node's GPUs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StrandingJob {
    /// Null for the usage that none of the pasted jobs accounts for.
    pub job_id: Option<u64>,
    pub user: Option<String>,
    #[serde(flatten)]
    pub resources: HeldResources,
}

/// What a job holds on one node.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HeldResources {
    pub gpus: u64,
    pub cpus: u64,
    pub mem_mb: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StrandedPartition {
    pub name: String,
    /// The idle GPUs that its own jobs do not get. Those of another partition may get some.
    pub stranded_gpus: u64,
    pub idle_gpus: u64,
}

/// Reports the stranded GPUs of `analysis` in the state of `timeline`.
pub fn build_stranded(analysis: &Analysis, timeline: &Timeline) -> Stranded {
    let cluster = &analysis.cluster;
    let survey = timeline.survey_stranded_gpus(analysis);
    let nodes = list_stranded_nodes(analysis, timeline).into_iter();
    let partitions = count_by_partition(analysis, timeline).into_iter();
    let unknown_nodes = survey.unknown_nodes.iter().copied();
    Stranded {
        stranded_gpus: survey.gpu_count,
        idle_gpus: survey.idle_gpu_count,
        nodes: nodes
            .map(|node| build_node(&node, timeline, cluster))
            .collect(),
        partitions: partitions
            .map(|count| StrandedPartition {
                name: cluster.slurm_conf.partitions[count.partition_index]
                    .name
                    .clone(),
                stranded_gpus: count.stranded_gpu_count,
                idle_gpus: count.idle_gpu_count,
            })
            .collect(),
        unknown_nodes: Some(cluster.format_hostlist(unknown_nodes)).filter(|list| !list.is_empty()),
        assumptions: analysis.assumptions.clone(),
        release: cluster.release.as_str(),
    }
}

fn build_node(breakdown: &NodeBreakdown, timeline: &Timeline, cluster: &Cluster) -> StrandedNode {
    let node = cluster.node(breakdown.node);
    let usage = timeline.state().node_usage(breakdown.node);
    let stranding = breakdown.stranding;
    let default_allocation = breakdown.default_allocation.as_ref();
    StrandedNode {
        name: node.name.to_owned(),
        stranded_gpus: stranding.gpu_count,
        idle_gpus: stranding.gpu_count + stranding.usable_gpu_count,
        gpu_indexes: stranding.gpus.to_string(),
        free_cpus: usage.count_free_cpus(node),
        free_mem_mb: usage.free_memory_mb(node),
        shortage: stranding.shortage,
        partition: cluster.slurm_conf.partitions[stranding.partition_index]
            .name
            .clone(),
        default_job: default_allocation.map(|allocation| summarize_allocation(allocation, cluster)),
        cause: match breakdown.cause {
            Cause::Defaults => None,
            Cause::Job { job, allocation } => Some(StrandingJob {
                job_id: job.map(|job| job.id),
                user: allocation
                    .owner
                    .user
                    .clone()
                    .filter(|user| !user.is_empty()),
                resources: summarize_allocation(allocation, cluster),
            }),
        },
    }
}

fn summarize_allocation(allocation: &NodeAllocation, cluster: &Cluster) -> HeldResources {
    HeldResources {
        gpus: count_held_gpus(allocation, cluster),
        cpus: allocation.cpu_count,
        mem_mb: allocation.memory_mb,
    }
}

//! The state of a running cluster, and the slurm.conf lines that describe it.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::drained_tres::DrainedTres;
use super::dynamic_node::DynamicNodeCommand;
use super::job::JobSnapshot;
use super::node::NodeSnapshot;
use super::queue::QueuedJob;
use crate::accounting::{PolicyOutput, SitePolicy};
use crate::config::SlurmConf;
use crate::hostlist;
use crate::sacct::JobHistory;
use crate::syntax::quote_value;

/// A running cluster, as far as scontrol's output describes it.
#[derive(Clone, Debug, Default)]
pub struct ClusterSnapshot {
    /// The settings that the model reads, as lines of slurm.conf.
    pub setting_lines: Vec<String>,
    /// The settings that the model reads, as lines of cgroup.conf.
    pub cgroup_lines: Vec<String>,
    /// The partitions, as lines of slurm.conf.
    pub partition_lines: Vec<String>,
    pub nodes: Vec<NodeSnapshot>,
    pub drained_tres: Vec<DrainedTres>,
    /// The jobs that hold resources.
    pub jobs: Vec<JobSnapshot>,
    /// The jobs of every state, from scontrol and from squeue.
    pub queue: Vec<QueuedJob>,
    /// Slurm's version, such as `24.11.5`.
    pub version: Option<String>,
    /// The partition that sinfo marks with `*`.
    pub default_partition: Option<String>,
    pub dynamic_node_commands: Vec<DynamicNodeCommand>,
    pub gaps: Vec<SnapshotGap>,
    pub policy: PolicyOutput,
    /// One for each output of sacct.
    pub job_histories: Vec<Arc<JobHistory>>,
}

/// What one of the outputs omits, and scontrol's text has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SnapshotGap {
    /// sinfo shows a busy node without its allocated CPUs or GRES.
    NodeUsage,
    /// A partition is from scontrol's JSON.
    PartitionSettings,
}

impl ClusterSnapshot {
    /// Appends the contents of `other`. The first version that is known is kept.
    pub fn merge(&mut self, other: &Self) {
        self.setting_lines.extend_from_slice(&other.setting_lines);
        self.cgroup_lines.extend_from_slice(&other.cgroup_lines);
        self.partition_lines
            .extend_from_slice(&other.partition_lines);
        self.nodes.extend_from_slice(&other.nodes);
        self.drained_tres.extend_from_slice(&other.drained_tres);
        self.jobs.extend_from_slice(&other.jobs);
        self.queue.extend_from_slice(&other.queue);
        self.policy.merge(&other.policy);
        self.job_histories.extend_from_slice(&other.job_histories);
        self.dynamic_node_commands
            .extend_from_slice(&other.dynamic_node_commands);
        for &gap in &other.gaps {
            self.add_gap(gap);
        }
        if self.version.is_none() {
            self.version.clone_from(&other.version);
        }
        if self.default_partition.is_none() {
            self.default_partition.clone_from(&other.default_partition);
        }
    }

    /// Resolves the accounting records and the reservations against `slurm_conf`.
    pub fn build_site_policy(&self, slurm_conf: &SlurmConf) -> SitePolicy {
        let unplaced_jobs = self.jobs.iter().filter(|job| job.nodes.is_empty());
        SitePolicy {
            has_live_settings: !self.setting_lines.is_empty(),
            has_running_jobs: self.jobs.iter().any(|job| !job.nodes.is_empty()),
            pending_job_count: (unplaced_jobs.count() + self.iter_pending_jobs().count()) as u64,
            ..SitePolicy::new(&self.policy, slurm_conf)
        }
    }

    pub(super) fn add_gap(&mut self, gap: SnapshotGap) {
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }

    /// Removes the rows of sinfo for the nodes that scontrol shows too.
    pub fn remove_superseded_nodes(&mut self) {
        if !self.nodes.iter().any(|node| node.is_from_sinfo) {
            return;
        }
        let shown_nodes = self.nodes.iter().filter(|node| !node.is_from_sinfo);
        let shown_names: FxHashSet<String> = shown_nodes.map(|node| node.name.clone()).collect();
        self.nodes
            .retain(|node| !node.is_from_sinfo || !shown_names.contains(&node.name));
        if !self.nodes.iter().any(|node| node.is_from_sinfo) {
            self.gaps.retain(|&gap| gap != SnapshotGap::NodeUsage);
        }
    }

    pub fn iter_pending_jobs(&self) -> impl Iterator<Item = &QueuedJob> + Clone {
        self.queue.iter().filter(|job| job.state.is_pending())
    }

    /// Keeps one entry of `queue` for each job: the last of scontrol, or else the last of squeue.
    pub fn remove_superseded_jobs(&mut self) {
        let mut jobs_by_id: IndexMap<String, QueuedJob> = IndexMap::new();
        for job in std::mem::take(&mut self.queue) {
            let previous = jobs_by_id.get(&job.id);
            if job.has_complete_request() || !previous.is_some_and(QueuedJob::has_complete_request)
            {
                jobs_by_id.insert(job.id.clone(), job);
            }
        }
        self.queue = jobs_by_id.into_values().collect();
    }

    /// Whether a node is `DEGRADED`, and the output does not say which of its resources are drained.
    pub fn lacks_drained_tres(&self) -> bool {
        let names: FxHashSet<&String> = self
            .drained_tres
            .iter()
            .map(|drained| &drained.node_name)
            .collect();
        self.nodes
            .iter()
            .any(|node| node.state.contains("DEGRADED") && !names.contains(&node.name))
    }

    /// Whether the output is enough for the line of some node in slurm.conf.
    pub fn defines_nodes(&self) -> bool {
        self.nodes.iter().any(|node| node.has_definition)
    }

    /// The nodes with a definition, in Slurm's order. A node that is shown twice counts once.
    fn list_defined_nodes(&self) -> Vec<&NodeSnapshot> {
        let mut nodes = self
            .nodes
            .iter()
            .filter(|node| node.has_definition)
            .collect_vec();
        nodes.sort_by(|a, b| hostlist::compare_natural(&a.name, &b.name));
        nodes.dedup_by_key(|node| &node.name);
        nodes
    }

    /// Formats a line of slurm.conf for each distinct definition among the selected nodes.
    pub fn format_node_lines(&self, is_selected: &dyn Fn(&NodeSnapshot) -> bool) -> String {
        let mut names_by_definition: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for node in self.list_defined_nodes() {
            if is_selected(node) {
                names_by_definition
                    .entry(node.format_definition())
                    .or_default()
                    .push(&node.name);
            }
        }
        names_by_definition
            .into_iter()
            .map(|(definition, names)| {
                format!("NodeName={}{definition}\n", hostlist::compress(names))
            })
            .collect()
    }

    /// Formats the partition lines of a slurm.conf for this cluster.
    pub fn format_partition_lines(&self) -> String {
        if self.partition_lines.is_empty() {
            return infer_partition_lines(
                &self.list_defined_nodes(),
                self.default_partition.as_deref(),
            );
        }
        self.partition_lines.join("\n")
    }
}

/// Formats one line for each partition that `nodes` belong to, in order of first occurrence.
fn infer_partition_lines(nodes: &[&NodeSnapshot], default_partition: Option<&str>) -> String {
    let mut names_by_partition: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for node in nodes {
        for partition in node.list_partitions().unique() {
            names_by_partition
                .entry(partition)
                .or_default()
                .push(&node.name);
        }
    }
    names_by_partition
        .into_iter()
        .map(|(partition, names)| {
            let default = if default_partition == Some(partition) {
                " Default=YES"
            } else {
                ""
            };
            let partition = quote_value(partition);
            format!(
                "PartitionName={partition} Nodes={}{default}\n",
                hostlist::compress(names)
            )
        })
        .collect()
}

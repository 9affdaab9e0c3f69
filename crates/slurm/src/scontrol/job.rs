//! One running job in the output of `scontrol -d show job`.

use gresmap_base::{IdSet, Span};

use super::gres_usage::GresUsage;
use super::queue::list_tres_items;
use super::record::{Field, Record, parse_count, strip_id};
use super::sharing::SharingSnapshot;

/// The states in which a job holds resources.
const ALLOCATED_STATES: [&str; 3] = ["RUNNING", "COMPLETING", "CONFIGURING"];

/// The keys of a job's record that are read, or that identify the record.
pub(super) const PARSED_KEYS: [&str; 17] = [
    "JobId",
    "JobName",
    "Name",
    "UserId",
    "Account",
    "QOS",
    "JobState",
    "Partition",
    "TresPerNode",
    "OverSubscribe",
    "Exclusive",
    "MCS_label",
    "Nodes",
    "CPU_IDs",
    "Mem",
    "GRES",
    "GRES_IDX",
];

/// A job that holds resources.
#[derive(Clone, Debug)]
pub struct JobSnapshot {
    pub id: u64,
    /// The span of the job's first line.
    pub span: Span,
    /// `None` if the record does not name it, as for `account` and `qos`.
    pub user: Option<String>,
    pub account: Option<String>,
    pub qos: Option<String>,
    pub partition: String,
    pub sharing: SharingSnapshot,
    /// The GPUs that `--gres` or `--gpus-per-node` requested.
    pub gpus_per_node: Option<u64>,
    /// Empty if scontrol ran without `-d`.
    pub nodes: Vec<JobNode>,
}

/// The resources that a job holds on each node of `hostlist`.
#[derive(Clone, Debug, Default)]
pub struct JobNode {
    pub hostlist: String,
    pub cpu_ids: IdSet<u32>,
    /// scontrol's JSON has these in place of `cpu_ids`.
    pub socket_cores: Vec<SocketCore>,
    pub memory_mb: u64,
    pub gres: Vec<GresUsage>,
}

#[derive(Clone, Copy, Debug)]
pub struct SocketCore {
    pub socket_index: u32,
    /// The index among the cores of the socket.
    pub core_index: u32,
}

impl JobSnapshot {
    /// Returns `None` for a job that holds no resources or has no valid id.
    pub(super) fn from_record(record: &Record) -> Option<Self> {
        if !ALLOCATED_STATES.contains(&record.get("JobState")?) {
            return None;
        }
        Some(Self {
            id: record.get("JobId")?.parse().ok()?,
            span: record.span,
            user: record.get("UserId").map(|user| strip_id(user).to_owned()),
            account: record.get("Account").map(str::to_lowercase),
            qos: record.get("QOS").map(str::to_lowercase),
            partition: record.get("Partition").unwrap_or_default().to_owned(),
            sharing: SharingSnapshot::from_record(record),
            gpus_per_node: record.get("TresPerNode").and_then(count_requested_gpus),
            nodes: parse_job_nodes(record),
        })
    }
}

/// Parses the details of `-d`, in which each `Nodes=` is followed by the resources on those nodes.
fn parse_job_nodes(record: &Record) -> Vec<JobNode> {
    let mut nodes: Vec<JobNode> = Vec::new();
    for &Field { key, value } in &record.fields {
        match (key, nodes.last_mut()) {
            ("Nodes", _) => nodes.push(JobNode {
                hostlist: value.to_owned(),
                ..JobNode::default()
            }),
            ("CPU_IDs", Some(node)) => node.cpu_ids = IdSet::parse(value).unwrap_or_default(),
            ("Mem", Some(node)) => node.memory_mb = parse_count(value),
            ("GRES" | "GRES_IDX", Some(node)) => node.gres = GresUsage::parse_list(value),
            _ => {}
        }
    }
    nodes
}

fn count_requested_gpus(tres_per_node: &str) -> Option<u64> {
    GresUsage::parse_list(&list_tres_items(tres_per_node).join(","))
        .iter()
        .filter(|usage| usage.name == "gpu")
        .map(|usage| usage.count)
        .reduce(u64::saturating_add)
}

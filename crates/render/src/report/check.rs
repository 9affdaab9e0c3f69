//! The report of `gresmap check`: the registration of each node, and the findings.

use gresmap_analysis::{Analysis, ControllerStatus};
use gresmap_input::set_aside::SetAsideFile;
use gresmap_slurm::registration::GresRecord;
use gresmap_slurm::{Cluster, NodeId, hostlist};
use serde::{Serialize, Serializer};

use super::finding::{Finding, build_findings};
use super::ticket::{Ticket, list_tickets};

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Check<'a> {
    /// The path of this cluster's slurm.conf, if the input has several. Each has a line of output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<&'a str>,
    pub release: String,
    /// `up`, `fatal` if slurmctld would exit, or `unknown` if one of its files could not be checked.
    pub controller: &'static str,
    /// By name, in Slurm's order.
    #[serde(serialize_with = "serialize_as_map")]
    #[cfg_attr(
        feature = "schema",
        schemars(with = "std::collections::BTreeMap<String, Node>")
    )]
    pub nodes: Vec<(&'a str, Node<'a>)>,
    pub findings: Vec<Finding<'a>>,
    /// The first 100 refused and pending jobs of the input, if it has any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pending_jobs: Vec<Ticket>,
    pub assumptions: &'a [String],
    /// The files that have no part in the answers, if there are any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub set_aside: Vec<SetAsideFile>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Node<'a> {
    /// `up`, `invalid`, `drain`, `down`, `dead`, or `unknown` if the GPU driver has failed or
    /// gres.conf could not be checked. A node that scontrol shows as out of service is never `up`.
    pub state: &'static str,
    /// `state` in Slurm's words, such as `DRAIN+INVALID_REG`. `up` and `unknown` stay as they are.
    pub slurm_state: &'static str,
    pub reason: Option<String>,
    pub gres: Option<String>,
    pub cpus: u32,
    pub sockets: u32,
    pub cores_per_socket: u32,
    pub threads_per_core: u32,
    pub memory_mb: u64,
    pub partitions: Vec<&'a str>,
    /// The GPUs' rows of `slurmd -G`.
    pub gpus: Vec<Gpu<'a>>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Gpu<'a> {
    #[serde(rename = "type")]
    pub gres_type: Option<&'a str>,
    pub file: String,
    pub cores: Option<&'a str>,
    pub links: Option<&'a str>,
}

fn serialize_as_map<S: Serializer>(
    nodes: &[(&str, Node)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(nodes.iter().map(|(name, node)| (name, node)))
}

/// Builds the report of every node and every finding.
pub fn build_check(analysis: &Analysis) -> Check<'_> {
    let cluster = &analysis.cluster;
    let node_names = cluster.nodes().map(|node| node.name);
    Check {
        cluster: None,
        release: cluster.release.to_string(),
        controller: match analysis.predict_controller_status() {
            ControllerStatus::Up => "up",
            ControllerStatus::Fatal => "fatal",
            ControllerStatus::Unknown => "unknown",
        },
        nodes: node_names.zip(build_nodes(analysis)).collect(),
        findings: build_findings(analysis),
        pending_jobs: list_tickets(analysis),
        assumptions: &analysis.assumptions,
        set_aside: analysis.input.set_aside_files(),
    }
}

/// Builds the report of each node, in node order. The nodes of a class differ only in `state`,
/// `reason` and `partitions`, so the other fields are computed once per class.
fn build_nodes(analysis: &Analysis) -> Vec<Node<'_>> {
    let cluster = &analysis.cluster;
    let class_reports: Vec<Node> = cluster
        .classes
        .iter()
        .map(|class| build_node(cluster, class.node_indexes[0]))
        .collect();
    let mut reports: Vec<Node> = analysis
        .list_node_statuses()
        .into_iter()
        .zip(cluster.class_indexes())
        .map(|(status, &class)| Node {
            state: status.state_name(),
            slurm_state: status.format_state(),
            reason: status.reason,
            ..class_reports[class].clone()
        })
        .collect();
    for partition in &cluster.slurm_conf.partitions {
        for &node in &partition.node_indexes {
            reports[node].partitions.push(&partition.name);
        }
    }
    reports
}

/// Builds the report of one node, with `partitions` left empty.
pub fn build_node(cluster: &Cluster, node_id: NodeId) -> Node<'_> {
    let node = cluster.node(node_id);
    let registration = &node.class.registration;
    let gpu_records = registration
        .gres_records
        .iter()
        .filter(|record| record.name == "gpu");
    Node {
        state: registration.state.name(),
        slurm_state: registration.state.slurm_name(),
        reason: cluster.format_node_reason(node_id),
        gres: registration.gres_text(),
        cpus: node.definition.cpu_count,
        sockets: registration.shape.socket_count,
        cores_per_socket: registration.shape.cores_per_socket,
        threads_per_core: registration.shape.threads_per_core,
        memory_mb: node.definition.memory_mb,
        partitions: Vec::new(),
        gpus: gpu_records.map(build_gpu).collect(),
    }
}

fn build_gpu(record: &GresRecord) -> Gpu<'_> {
    Gpu {
        gres_type: record.gres_type.as_deref(),
        file: record
            .file_text
            .as_deref()
            .map_or_else(|| hostlist::compress(&record.files), str::to_owned),
        cores: record.cores.as_deref(),
        links: record.links.as_deref(),
    }
}

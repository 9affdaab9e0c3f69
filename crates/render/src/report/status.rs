//! The totals of a cluster: its nodes by state, its GPUs by use, and its findings.

use gresmap_analysis::{Analysis, ControllerStatus};
use gresmap_base::Severity;
use gresmap_simulation::Timeline;
use gresmap_slurm::config::NodeState;
use gresmap_slurm::{Cluster, GpuIndex, NodeId};

const UP: &str = "up";
const UNKNOWN: &str = "unknown";
const UNAVAILABLE: &str = "unavailable";

/// The totals after the commands of a timeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterStatus {
    /// Why the states of the nodes and the use of the GPUs are withheld.
    pub controller_problem: Option<&'static str>,
    pub node_count: u64,
    /// The states that occur, with `up` first.
    pub node_states: Vec<LabelledCount>,
    /// As slurm.conf configures them. A MIG slice is one GPU.
    pub gpu_count: u64,
    /// Allocated and free, then stranded, unavailable and unknown if they occur.
    pub gpu_states: Vec<LabelledCount>,
    pub error_count: usize,
    pub warning_count: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LabelledCount {
    pub label: &'static str,
    pub count: u64,
    /// What is counted is of no use to jobs, or not known to be in service.
    pub is_problem: bool,
}

/// Counts the nodes, GPUs and findings of `analysis` in the state of `timeline`.
pub fn build_cluster_status(analysis: &Analysis, timeline: &Timeline) -> ClusterStatus {
    let cluster = &analysis.cluster;
    let count_findings = |severity| {
        let findings = analysis.findings.iter();
        findings.filter(|item| item.severity == severity).count()
    };
    let mut status = ClusterStatus {
        controller_problem: match analysis.predict_controller_status() {
            ControllerStatus::Up => None,
            ControllerStatus::Fatal => Some("slurmctld will not start"),
            ControllerStatus::Unknown => Some("slurmctld has a file that was not checked"),
        },
        node_count: cluster.slurm_conf.node_count() as u64,
        node_states: Vec::new(),
        gpu_count: (cluster
            .nodes()
            .map(|node| node.definition.gres_count("gpu")))
        .fold(0, u64::saturating_add),
        gpu_states: Vec::new(),
        error_count: count_findings(Severity::Error),
        warning_count: count_findings(Severity::Warning),
    };
    if status.controller_problem.is_some() {
        return status;
    }

    status.node_states = vec![LabelledCount::new(UP, false)];
    status.gpu_states = vec![
        LabelledCount::new("allocated", false),
        LabelledCount::new("free", false),
    ];
    let survey = timeline.survey_stranded_gpus(analysis);
    add_count(&mut status.gpu_states, "stranded", survey.gpu_count);
    let nodes = cluster.slurm_conf.node_ids();
    for (node, state) in nodes.zip(list_node_states(analysis, timeline)) {
        add_count(&mut status.node_states, state, 1);
        let stranded_count = survey.count_stranded_gpus(node);
        count_node_gpus(
            node,
            state,
            stranded_count,
            cluster,
            timeline,
            &mut status.gpu_states,
        );
    }
    status.node_states.retain(|state| state.count > 0);
    status
}

impl LabelledCount {
    fn new(label: &'static str, is_problem: bool) -> Self {
        Self {
            label,
            count: 0,
            is_problem,
        }
    }
}

/// A `label` that `counts` lacks is added as a problem, unless `count` is 0.
fn add_count(counts: &mut Vec<LabelledCount>, label: &'static str, count: u64) {
    match counts.iter_mut().find(|item| item.label == label) {
        Some(item) => item.count = item.count.saturating_add(count),
        None if count > 0 => counts.push(LabelledCount {
            count,
            ..LabelledCount::new(label, true)
        }),
        None => {}
    }
}

/// Returns the label of each node's state, in node order.
fn list_node_states(analysis: &Analysis, timeline: &Timeline) -> Vec<&'static str> {
    let nodes = analysis.cluster.slurm_conf.node_ids();
    let mut states = Vec::new();
    for (node, status) in nodes.zip(analysis.list_node_statuses()) {
        // scontrol can show a node that is up as reserved, or under maintenance.
        let is_withheld = status.state == Some(NodeState::Up) && !timeline.state().is_up(node);
        states.push(if is_withheld {
            UNAVAILABLE
        } else {
            status.format_state()
        });
    }
    for failed in timeline.failed_nodes() {
        states[failed.node] = failed.state.slurm_name();
    }
    states
}

/// A GPU that a job holds is allocated, even if it or its node is drained.
fn count_node_gpus(
    node_id: NodeId,
    state: &'static str,
    stranded_count: u64,
    cluster: &Cluster,
    timeline: &Timeline,
    counts: &mut Vec<LabelledCount>,
) {
    let node = cluster.node(node_id);
    let usage = timeline.state().node_usage(node_id);
    let is_allocated = |gpu: &GpuIndex| usage.is_gpu_in_use(node, *gpu);
    let gpus = (0..node.class.registration.gpus().len() as u32).map(GpuIndex);
    let allocated_count = gpus.filter(is_allocated).count() as u64;
    let idle_count = (node.definition.gres_count("gpu")).saturating_sub(allocated_count);
    add_count(counts, "allocated", allocated_count);
    match state {
        UP => {
            let drained_gpus = usage.drained().list_gpus(node);
            let drained_count = drained_gpus.iter().filter(|gpu| !is_allocated(gpu)).count() as u64;
            add_count(
                counts,
                "free",
                idle_count.saturating_sub(drained_count + stranded_count),
            );
            add_count(counts, UNAVAILABLE, drained_count);
        }
        UNKNOWN => add_count(counts, UNKNOWN, idle_count),
        _ => add_count(counts, UNAVAILABLE, idle_count),
    }
}

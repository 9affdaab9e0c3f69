//! The result of analysing the input for one Slurm release.

use std::sync::Arc;

use gresmap_base::{Finding, SourceMap, Span};
use gresmap_hardware::{CoreNumbering, FailureCause, Machine};
use gresmap_input::Input;
use gresmap_input::file_faults::FileFault;
use gresmap_input::logs::LogSummary;
use gresmap_slurm::scontrol::ClusterSnapshot;
use gresmap_slurm::{Cluster, NodeClass, NodeClassId, NodeId, Release, ReleaseBasis};

use crate::inventory::HardwareProfile;

/// The options of an analysis.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// `None` selects the release that the input names, or else the default.
    pub release: Option<Release>,
    /// For each machine whose output names no node, the host list of its nodes. An empty host list
    /// matches the machine to the node definition that fits it.
    pub node_assignments: Vec<String>,
}

/// Everything that follows from the input. The default value is the analysis of no input.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    pub input: Input,
    /// Resolves the token spans in `cluster` to lines of `input`.
    pub source_map: SourceMap,
    /// Each distinct kind of hardware.
    pub profiles: Arc<[HardwareProfile]>,
    /// The names of the nodes of each NVLink domain, from `nvidia-smi -q` or from a planned rack.
    pub nvlink_domains: Arc<[Vec<String>]>,
    /// The cluster as Slurm would register it. If the input defines no nodes, they are inferred.
    pub cluster: Arc<Cluster>,
    /// Why the cluster has its release.
    pub release_basis: ReleaseBasis,
    pub node_source: NodeSource,
    /// The nodes, ascending, whose hardware is only inferred from the output of other nodes.
    pub nodes_with_assumed_hardware: Vec<NodeId>,
    pub has_gres_conf: bool,
    /// The configuration files that are missing, unreadable, templates or wrongly encoded.
    pub file_faults: Vec<FileFault>,
    /// The paths of included files that were not given.
    pub missing_includes: Vec<String>,
    /// One for each node class, then one for each hardware profile that matches no class.
    pub node_summaries: Vec<NodeSummary>,
    /// The parsed output of `scontrol show`.
    pub snapshot: ClusterSnapshot,
    pub log_summary: LogSummary,
    /// Sorted by severity, errors first.
    pub findings: Vec<Finding>,
    /// The findings that `# gresmap: allow` comments suppress.
    pub suppressed_findings: Vec<Finding>,
    /// One sentence for each value that was assumed because the input does not give it.
    pub assumptions: Vec<String>,
}

/// Where the cluster's node definitions come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NodeSource {
    SlurmConf,
    /// The output of `scontrol show node`.
    Scontrol,
    /// Generated from the hardware.
    #[default]
    Generated,
}

/// Nodes that are equivalent in both configuration and hardware.
#[derive(Clone, Debug)]
pub struct NodeSummary {
    /// `None` if nothing names the nodes.
    pub hostlist: Option<String>,
    /// An index into [`Analysis::profiles`].
    pub profile_index: Option<usize>,
    pub class_index: Option<NodeClassId>,
    pub core_numbering: Option<Arc<CoreNumbering>>,
}

impl From<Release> for Settings {
    fn from(release: Release) -> Self {
        Self {
            release: Some(release),
            ..Self::default()
        }
    }
}

impl Analysis {
    /// Whether the input defines nodes, in slurm.conf or in scontrol's output.
    pub fn has_node_definitions(&self) -> bool {
        self.node_source != NodeSource::Generated
    }

    /// Whether the input has a whole slurm.conf that slurmctld accepts, with its included files.
    pub(crate) fn has_complete_slurm_conf(&self) -> bool {
        let slurm_conf = &self.cluster.slurm_conf;
        self.node_source == NodeSource::SlurmConf
            && self.missing_includes.is_empty()
            && !slurm_conf.is_excerpt
            && !slurm_conf.has_fatal_error
    }

    /// Whether a configuration file was given as a template, or could not be read.
    pub fn has_unknown_file(&self) -> bool {
        self.file_faults.iter().any(FileFault::is_content_unknown)
    }

    pub fn machine(&self, summary: &NodeSummary) -> Option<&Machine> {
        Some(&self.profiles[summary.profile_index?].machine)
    }

    pub fn node_class(&self, summary: &NodeSummary) -> Option<&NodeClass> {
        Some(&self.cluster.classes[summary.class_index?])
    }

    /// Whether the nodes of `summary` lack the vendor's tool because they have no GPUs, as when one
    /// command is run on a whole cluster: other nodes show GPUs, and their own line has none.
    pub fn is_cpu_only(&self, summary: &NodeSummary) -> bool {
        let (Some(machine), Some(class)) = (self.machine(summary), self.node_class(summary)) else {
            return false;
        };
        let lacks_tool = machine
            .find_tool_failure()
            .is_some_and(|failure| failure.cause == FailureCause::CommandNotFound);
        let definition = &self.cluster.slurm_conf.node_definitions[class.definition_index];
        if !lacks_tool || !self.has_node_definitions() || definition.gres_count("gpu") > 0 {
            return false;
        }
        let mut gpu_classes = self.cluster.classes.iter().filter(|other| {
            other
                .machine_index
                .is_some_and(|index| !self.profiles[index].machine.gpus.is_empty())
        });
        gpu_classes.clone().next().is_some()
            && gpu_classes.all(|other| other.definition_index != class.definition_index)
    }

    /// The span of the first pair of each gres.conf line that applies to `node`, or `None` for a
    /// line that was inferred.
    pub fn resolve_gres_line_spans(&self, node: NodeId) -> Vec<Option<Span>> {
        self.cluster
            .group_gres_lines(self.cluster.find_group(node))
            .map(|line| self.source_map.resolve(line.entry.first_pair().span))
            .collect()
    }
}

impl NodeSummary {
    pub fn title(&self) -> &str {
        self.hostlist.as_deref().unwrap_or("This node")
    }
}

//! The input of the generator.

use std::sync::Arc;

use gresmap_hardware::{CoreNumbering, Machine};
use gresmap_slurm::config::{GresConf, GresItem, GresLine, NodeDefinition, SlurmConf};
use rustc_hash::FxHashSet;

/// The configuration that the generated files replace.
pub(crate) struct ExistingFiles<'a> {
    pub slurm_conf: &'a SlurmConf,
    /// `None` if no gres.conf was given.
    pub gres_conf: Option<&'a GresConf>,
    /// The nodes with `State=CLOUD`, if the release does not allow AutoDetect on those.
    pub cloud_nodes: FxHashSet<&'a str>,
    /// The input configures a cluster, which the generated settings could disturb.
    pub has_cluster: bool,
    pub has_missing_includes: bool,
    /// The names of the nodes of each NVLink domain.
    pub nvlink_domains: &'a [Vec<String>],
}

/// Nodes with the same hardware, for which lines are generated.
pub(crate) struct GenerationTarget<'a> {
    pub node_names: Vec<String>,
    /// False if `node_names` is a placeholder.
    pub is_named: bool,
    pub machine: &'a Arc<Machine>,
    pub core_numbering: Option<&'a CoreNumbering>,
    /// The nodes' existing line in slurm.conf.
    pub definition: Option<&'a NodeDefinition>,
    /// Empty unless several equivalent lines define the nodes. Each is regenerated separately,
    /// because their addresses differ.
    pub equivalent_definitions: Vec<GroupDefinition<'a>>,
    /// The existing lines of gres.conf that apply to the nodes.
    pub gres_lines: Vec<&'a GresLine>,
    /// The nodes lack the vendor's tool because they have no GPUs.
    pub is_cpu_only: bool,
    /// A `Gres=` value to write instead of the one that the hardware gives.
    pub gres_override: Option<Vec<GresItem>>,
    /// GPUs of one model that the existing files give no type do not get one.
    pub keeps_untyped_gpus: bool,
    /// The edits cannot write the nodes' lines, so no setting may rely on their hardware.
    pub is_skipped: bool,
}

/// An existing node line, and the names of the target's nodes that it defines.
pub(crate) struct GroupDefinition<'a> {
    pub definition: &'a NodeDefinition,
    pub node_names: Vec<String>,
}

impl<'a> GenerationTarget<'a> {
    pub(crate) fn new(
        node_names: Vec<String>,
        machine: &'a Arc<Machine>,
        core_numbering: Option<&'a CoreNumbering>,
    ) -> Self {
        Self {
            node_names,
            is_named: true,
            machine,
            core_numbering,
            definition: None,
            equivalent_definitions: Vec::new(),
            gres_lines: Vec::new(),
            is_cpu_only: false,
            gres_override: None,
            keeps_untyped_gpus: false,
            is_skipped: false,
        }
    }

    /// Whether the hardware comes from the catalogue, and so has no device files.
    pub(super) fn is_planned(&self) -> bool {
        self.machine.plan.is_some()
    }
}

/// The node name for a hardware profile that the input does not name.
pub(crate) fn format_placeholder_name(profile_index: usize) -> String {
    format!("node{:02}", profile_index + 1)
}

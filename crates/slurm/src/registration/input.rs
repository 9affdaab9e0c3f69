//! Everything that the registration of one node depends on.

use gresmap_base::{ConfigFinding, TokenSpan};
use gresmap_hardware::{CoreNumbering, Machine};

use super::record::GresRecord;
use super::socket_unit::SocketUnit;
use crate::ReleaseFeatures;
use crate::config::{GresLine, NodeDefinition, NodeState};
use crate::syntax::Entry;

/// An error on which slurmd exits.
pub(super) type FatalError = Box<ConfigFinding>;

pub struct RegistrationInput<'a> {
    pub node_name: &'a str,
    /// The names in `GresTypes` that can affect this node. `None` if that setting is empty.
    pub gres_types: Option<Vec<&'a String>>,
    pub definition: &'a NodeDefinition,
    pub socket_unit: SocketUnit,
    /// With `config_overrides`, the node line is not compared with the hardware.
    pub has_config_overrides: bool,
    /// The state that a `DownNodes=` line gives the node.
    pub down_nodes_state: Option<NodeState>,
    /// The node's lines of gres.conf. `None` if that file cannot be parsed.
    pub gres_lines: Option<Vec<&'a GresLine>>,
    pub machine: Option<&'a Machine>,
    pub core_numbering: Option<&'a CoreNumbering>,
    /// False if no gres.conf was given, in which case the contents of the real one are unknown.
    pub has_gres_conf: bool,
    pub release_features: &'static ReleaseFeatures,
}

impl RegistrationInput<'_> {
    pub fn gres_types(&self) -> impl Iterator<Item = &String> {
        self.gres_types.iter().flatten().copied()
    }

    /// The names in `GresTypes` of which the node's `Gres=` counts at least one.
    pub fn configured_gres_names(&self) -> impl Iterator<Item = &String> {
        self.gres_types()
            .filter(|name| self.definition.gres_count(name) > 0)
    }

    /// Whether slurmctld accepts fewer of a GRES than the node's `Gres=` counts.
    pub fn skips_gres_count(&self) -> bool {
        self.has_config_overrides && self.release_features.overrides_skip_gres_count
    }

    /// The first pair of the line that `record` comes from.
    pub fn record_span(&self, record: &GresRecord) -> Option<TokenSpan> {
        Some(self.get_record_entry(record)?.first_pair().span)
    }

    /// The line of gres.conf that `record` comes from.
    pub fn get_record_entry(&self, record: &GresRecord) -> Option<&Entry> {
        Some(&self.gres_lines.as_ref()?[record.line_index?].entry)
    }
}

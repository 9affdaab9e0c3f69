//! A switch, block or ring as either file writes it, and the checks that all of them share.

use gresmap_base::{ConfigFinding, Rule, TokenSpan};
use rustc_hash::FxHashMap;

use crate::config::node_table::NodeTable;
use crate::config::rules;
use crate::syntax::KeyValue;
use crate::{NodeId, ReleaseFeatures, hostlist};

/// The error is one on which slurmctld exits, unless its severity is lower.
pub(super) type TopologyResult<T> = Result<T, Box<ConfigFinding>>;

#[derive(Clone, Copy)]
pub struct TopologyContext<'a> {
    pub nodes: &'a NodeTable,
    /// False if `nodes` may be incomplete, in which case no unit has too few.
    pub has_all_nodes: bool,
    pub features: &'a ReleaseFeatures,
}

pub(super) struct UnitDefinition {
    pub name: KeyValue,
    pub nodes: Option<KeyValue>,
    /// The switches below a switch.
    pub children: Option<KeyValue>,
}

#[derive(Clone, Copy)]
pub(super) struct UnitType {
    pub name: &'static str,
    plural_name: &'static str,
    rule: Rule,
}

impl UnitType {
    pub const SWITCH: Self = Self {
        name: "switch",
        plural_name: "switches",
        rule: rules::BAD_SWITCH,
    };
    pub const BLOCK: Self = Self {
        name: "block",
        plural_name: "blocks",
        rule: rules::BAD_BLOCK,
    };
    pub const RING: Self = Self {
        name: "ring",
        plural_name: "rings",
        rule: rules::BAD_RING,
    };
    pub const TORUS: Self = Self {
        name: "torus",
        plural_name: "toruses",
        rule: rules::BAD_TORUS,
    };

    pub fn report_error(self, span: TokenSpan, message: &str) -> Box<ConfigFinding> {
        let message = format!("slurmctld will not start. {message}");
        Box::new(self.rule.create_finding(message).with_span(span))
    }

    /// Reports a topology without any unit.
    pub fn report_empty(self, span: TokenSpan, message: &str) -> Box<ConfigFinding> {
        let finding = self.report_error(span, message).with_slurm_message(format!(
            "No {} configured, failed to create context for topology plugin",
            self.plural_name
        ));
        Box::new(finding)
    }

    /// Maps each name to the index of its unit. No name may repeat.
    pub fn index_names(self, units: &[UnitDefinition]) -> TopologyResult<FxHashMap<&str, usize>> {
        let mut index_by_name = FxHashMap::default();
        for (index, UnitDefinition { name, .. }) in units.iter().enumerate() {
            if index_by_name.insert(&*name.value, index).is_some() {
                let message = format!("Two lines define the {} `{}`.", self.name, name.value);
                return Err(self.report_error(name.span, &message));
            }
        }
        Ok(index_by_name)
    }

    pub fn expand_list(self, list: &KeyValue) -> TopologyResult<Vec<String>> {
        hostlist::expand(&list.value).map_err(|error| {
            self.report_error(list.span, &format!("Its list cannot be read: {error}."))
        })
    }

    /// The nodes of `unit`, in the order of its list. Slurm ignores names that are not nodes.
    pub fn resolve_nodes(
        self,
        unit: &UnitDefinition,
        context: TopologyContext,
    ) -> TopologyResult<Vec<NodeId>> {
        let Some(list) = &unit.nodes else {
            return Ok(Vec::new());
        };
        let names = self.expand_list(list)?;
        let nodes = names.iter().filter_map(|name| context.nodes.find(name));
        Ok(nodes.collect())
    }
}

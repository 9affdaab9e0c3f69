//! Reads the topologies of topology.yaml.

use std::sync::Arc;

use gresmap_base::{ConfigFinding, Severity};

use super::blocks::{build_blocks, check_block_sizes, parse_block_size};
use super::model::{BlockLayout, Topology, TopologyLayout};
use super::rings::build_rings;
use super::torus::build_toruses;
use super::tree::build_switches;
use super::units::{TopologyContext, TopologyResult, UnitDefinition, UnitType};
use super::yaml_validation::{report_file_error, validate_document};
use crate::ReleaseBasis;
use crate::config::rules;
use crate::schema::TOPOLOGY_YAML;
use crate::syntax::{YamlDocument, YamlError, YamlErrorKind, YamlNode, YamlValue};

/// The keys that select a plugin.
const LAYOUT_KEYS: [&str; 5] = ["block", "flat", "ring", "torus3d", "tree"];

struct YamlReader<'a> {
    context: TopologyContext<'a>,
    release_basis: ReleaseBasis,
    findings: &'a mut Vec<ConfigFinding>,
}

/// Returns the topologies with the default one first, or nothing if the file cannot be read.
pub fn parse_topology_yaml(
    document: &YamlDocument,
    context: TopologyContext,
    release_basis: ReleaseBasis,
    findings: &mut Vec<ConfigFinding>,
) -> Vec<Topology> {
    let root = match &document.root {
        Ok(root) => root,
        Err(error) => {
            findings.push(report_yaml_error(error));
            return Vec::new();
        }
    };
    if let Some(span) = document.next_document_span {
        let message = "Slurm ignores this second document. Remove the `---` above it.";
        findings.push(
            rules::TOPOLOGY_IGNORED
                .create_finding(message)
                .with_span(span),
        );
    }
    if !validate_document(root, context.features.release, findings) {
        return Vec::new();
    }
    if root.items().is_empty() {
        findings.push(report_file_error(root.span, "The file has no topology."));
    }
    let mut reader = YamlReader {
        context,
        release_basis,
        findings,
    };
    let records = sort_topology_records(root);
    let topologies = records
        .into_iter()
        .map(|record| reader.read_topology(record));
    topologies.collect()
}

/// The records with `cluster_default`, then the others.
pub(super) fn sort_topology_records(root: &YamlNode) -> Vec<&YamlNode> {
    let is_default =
        |record: &&YamlNode| record.get("cluster_default").is_some_and(YamlNode::is_true);
    let (mut records, others): (Vec<_>, Vec<_>) = root.items().iter().partition(is_default);
    records.extend(others);
    records
}

fn report_yaml_error(error: &YamlError) -> ConfigFinding {
    let message = error.kind.to_string();
    match error.kind {
        YamlErrorKind::TooDeep => rules::PAST_LIMIT
            .create_finding(message)
            .with_span(error.span),
        YamlErrorKind::Alias => report_file_error(error.span, &message)
            .with_slurm_message("YAML parser does not support aliases"),
        _ => report_file_error(error.span, &message),
    }
}

impl YamlReader<'_> {
    fn read_topology(&mut self, record: &YamlNode) -> Topology {
        let name = record.get("topology").and_then(YamlNode::as_text);
        let mut topology = Topology::unknown(name.map_or_default(Arc::clone), TopologyLayout::Flat);
        match self.read_layout(record, &mut topology.layout) {
            Ok(()) => topology.is_known = true,
            Err(finding) => self.findings.push(*finding),
        }
        topology.enables_one_node_select = self
            .get_supported(record, "enable_one_node_select")
            .is_some_and(YamlNode::is_true);
        topology
    }

    /// The value of `key` in the record of a topology, if the release has that key.
    fn get_supported<'n>(&self, record: &'n YamlNode, key: &str) -> Option<&'n YamlNode> {
        TOPOLOGY_YAML.find_spec(key, self.context.features.release)?;
        record.get(key)
    }

    /// On an error, `layout` is left with its plugin and no units.
    fn read_layout(
        &mut self,
        record: &YamlNode,
        layout: &mut TopologyLayout,
    ) -> TopologyResult<()> {
        let context = self.context;
        let (key, node) = self.select_plugin(record)?;
        match key {
            "tree" => {
                *layout = TopologyLayout::Tree(Vec::new());
                let units = self.read_units(node, "switches", "switch", UnitType::SWITCH)?;
                *layout = TopologyLayout::Tree(build_switches(&units, context)?);
            }
            "block" => {
                *layout = TopologyLayout::Block(BlockLayout::default());
                let sizes = self.read_block_sizes(node)?;
                let units = self.read_units(node, "blocks", "block", UnitType::BLOCK)?;
                *layout = TopologyLayout::Block(build_blocks(&units, sizes, context)?);
            }
            "ring" => {
                *layout = TopologyLayout::Ring(Vec::new());
                let units = self.read_units(node, "rings", "ring", UnitType::RING)?;
                *layout = TopologyLayout::Ring(build_rings(&units, context)?);
            }
            "torus3d" => {
                *layout = TopologyLayout::Torus(Vec::new());
                let units = self.read_units(node, "toruses", "name", UnitType::TORUS)?;
                let records = node.get_items("toruses");
                *layout = TopologyLayout::Torus(build_toruses(records, &units, context)?);
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns the one of [`LAYOUT_KEYS`] that is set, with its value.
    fn select_plugin<'n>(
        &self,
        record: &'n YamlNode,
    ) -> TopologyResult<(&'static str, &'n YamlNode)> {
        let mut selected = LAYOUT_KEYS.into_iter().filter_map(|key| {
            let node = self.get_supported(record, key)?;
            let is_set = match &node.value {
                YamlValue::Mapping(fields) => key == "flat" || !fields.is_empty(),
                YamlValue::Scalar(_) | YamlValue::Sequence(_) => node.is_true(),
            };
            is_set.then_some((key, node))
        });
        let finding = match (selected.next(), selected.next()) {
            (Some(plugin), None) => return Ok(plugin),
            (Some((first, _)), Some((second, _))) => report_file_error(
                record.span,
                &format!("This topology has both `{first}` and `{second}`."),
            ),
            (None, _) if self.release_basis == ReleaseBasis::InputIsNewer => {
                let message = "This topology has no type that gresmap knows. \
                               The input comes from a later release, which may have more.";
                let finding = rules::BAD_TOPOLOGY_YAML.create_finding(message);
                finding
                    .with_span(record.span)
                    .with_severity(Severity::Warning)
            }
            (None, _) => report_file_error(
                record.span,
                "This topology needs a type, such as `tree`, `block` or `flat: true`.",
            )
            .with_slurm_message("Failed to initialize topology plugin"),
        };
        Err(Box::new(finding))
    }

    /// Reads the list `list_key` of `layout`, whose records have their name in `name_key`.
    fn read_units(
        &mut self,
        layout: &YamlNode,
        list_key: &str,
        name_key: &str,
        unit_type: UnitType,
    ) -> TopologyResult<Vec<UnitDefinition>> {
        let features = self.context.features;
        let records = layout.get_items(list_key);
        if records.is_empty() && features.rejects_empty_topology {
            let message = format!("This topology has no {} in `{list_key}`.", unit_type.name);
            return Err(unit_type.report_empty(layout.span, &message));
        }
        let mut units = Vec::new();
        for record in records {
            let get_pair = |key: &str| {
                let pair = record.get_pair(key)?;
                (features.keeps_empty_yaml_values || !pair.value.is_empty()).then_some(pair)
            };
            let Some(name) = get_pair(name_key) else {
                let message = format!("This {} needs a name in `{name_key}`.", unit_type.name);
                return Err(unit_type.report_error(record.span, &message));
            };
            let nodes = get_pair("nodes");
            let mut children = get_pair("children");
            if let Some(list) = children.take_if(|_| nodes.is_some())
                && !list.value.is_empty()
            {
                let message = "Slurm ignores `children`, since the switch has the key `nodes`.";
                let finding = rules::TOPOLOGY_IGNORED.create_finding(message);
                self.findings.push(finding.with_span(list.span));
            }
            units.push(UnitDefinition {
                name,
                nodes,
                children,
            });
        }
        Ok(units)
    }

    fn read_block_sizes(&self, layout: &YamlNode) -> TopologyResult<Vec<usize>> {
        let nodes = layout.get_items("block_sizes").iter();
        let mut items: Vec<_> = nodes
            .filter_map(|node| node.to_pair("block_sizes"))
            .collect();
        items.retain(|item| !item.value.is_empty());
        if self.context.features.checks_yaml_block_sizes {
            check_block_sizes(&items)?;
        }
        Ok(items.iter().map(parse_block_size).collect())
    }
}

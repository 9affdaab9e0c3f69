//! Writes a MIG plan as mig-parted's YAML.

use gresmap_base::{Edit, Line};
use itertools::Itertools;

use super::directive::Directive;
use super::model::{MigConfig, MigEntry, NodeSelection, ParsedMigConfig, RequestedMode};
use super::parse::parse_mig_plan;

/// The name of each of `configs` must be a plain YAML scalar.
pub fn format_mig_plan(configs: &[MigConfig]) -> String {
    let mut text = "version: v1\nmig-configs:\n".to_owned();
    for config in configs {
        let directive = config.nodes.clone().map(Directive::Nodes);
        text += &format_line(&format!("  {}:", config.name), directive);
        text.extend(config.entries.iter().map(format_entry));
    }
    text
}

fn format_line(code: &str, directive: Option<Directive>) -> String {
    match directive {
        Some(directive) => format!("{code}  {directive}\n"),
        None => format!("{code}\n"),
    }
}

fn format_entry(entry: &MigEntry) -> String {
    let mut text = match &entry.gpu_indexes {
        Some(indexes) => format!("    - devices: [{}]\n", indexes.iter().join(", ")),
        None => "    - devices: all\n".to_owned(),
    };
    if !entry.pci_ids.is_empty() {
        let mut ids = entry.pci_ids.iter().map(|id| format!("\"0x{id:08X}\""));
        text += &format!("      device-filter: [{}]\n", ids.join(", "));
    }
    let disabled_line = "      mig-enabled: false";
    let requests = match &entry.mode {
        RequestedMode::Whole => return text + &format_line(disabled_line, None),
        RequestedMode::Shards(count) => {
            return text + &format_line(disabled_line, Some(Directive::Shards(*count)));
        }
        RequestedMode::Mig(requests) => requests,
    };
    text += "      mig-enabled: true\n      mig-devices:\n";
    for request in requests {
        let slots = &request.start_slots;
        text += &format_line(
            &format!("        \"{}\": {}", request.name, request.count),
            (!slots.is_empty()).then(|| Directive::Slots(slots.clone())),
        );
    }
    text
}

/// Returns the plan in `lines` without its names and other comments. What is invalid stays invalid.
pub fn redact_mig_plan(lines: &[Line], map_hostlist: &dyn Fn(&str) -> String) -> String {
    let mut configs = Vec::new();
    for (number, parsed) in (1..).zip(parse_mig_plan(lines, &mut Vec::new()).configs) {
        let mut config = parsed.config;
        config.name = format!("config-{number}");
        if let Some(NodeSelection::Hostlist(list)) = &mut config.nodes {
            *list = map_hostlist(list);
        }
        configs.push(config);
    }
    format_mig_plan(&configs).trim_end().to_owned()
}

impl ParsedMigConfig {
    /// The edit that makes the configuration apply to `nodes`.
    pub fn create_selection_edit(&self, nodes: NodeSelection) -> Edit {
        let separator = if self.config.nodes.is_some() {
            ""
        } else {
            "  "
        };
        let directive = Directive::Nodes(nodes);
        Edit::new(self.selection_span, format!("{separator}{directive}"))
    }
}

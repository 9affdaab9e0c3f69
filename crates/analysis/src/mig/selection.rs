//! Selects the configuration of a MIG plan that applies to each node.

use gresmap_base::{Finding, Severity};
use gresmap_input::mig_plan::{BAD_MIG_PLAN, MigPlan, NodeSelection, ParsedMigConfig};
use gresmap_input::parsed::SectionContent;
use gresmap_input::{Input, ParsedSection};
use gresmap_slurm::hostlist::{self, MAX_NAMES};
use rustc_hash::FxHashMap;

/// The selected configurations that are valid.
#[derive(Default)]
pub(super) struct SelectedConfigs<'a> {
    pub configs: Vec<&'a ParsedMigConfig>,
    /// This and the next two have indexes in `configs`, in descending precedence.
    pub index_by_node: FxHashMap<String, usize>,
    all_nodes_index: Option<usize>,
    /// The only configuration of a file without a comment.
    implicit_index: Option<usize>,
    /// A file or a selected configuration has an error, and is not in `configs`.
    pub has_invalid_config: bool,
}

pub(crate) fn list_plans(input: &Input) -> impl Iterator<Item = (&ParsedSection, &MigPlan)> {
    input
        .sections()
        .filter_map(|section| match &section.content {
            SectionContent::MigPlan(plan) => Some((&**section, plan)),
            _ => None,
        })
}

impl<'a> SelectedConfigs<'a> {
    pub fn new(input: &'a Input, findings: &mut Vec<Finding>) -> Self {
        let mut selected = Self::default();
        for (section, plan) in list_plans(input) {
            findings.extend(check_selection(plan));
            selected.has_invalid_config |= plan.is_invalid;
            for parsed in &plan.configs {
                // `clush -b` names the nodes whose configuration mig-parted exported.
                let label = section.origin.hostlist.clone().map(NodeSelection::Hostlist);
                let nodes = match &parsed.config.nodes {
                    None if plan.has_implicit_selection() => label,
                    None | Some(NodeSelection::None) => continue,
                    nodes => nodes.clone(),
                };
                if let Some(error) = &parsed.error {
                    findings.push(error.clone());
                    selected.has_invalid_config = true;
                } else if let Err(message) = selected.add_config(parsed, nodes) {
                    let finding = BAD_MIG_PLAN.create_finding(message);
                    findings.push(finding.with_span(parsed.name_span));
                    selected.has_invalid_config = true;
                }
            }
        }
        selected
    }

    /// `nodes` is `None` for an implicit selection.
    fn add_config(
        &mut self,
        parsed: &'a ParsedMigConfig,
        nodes: Option<NodeSelection>,
    ) -> Result<(), String> {
        let index = self.configs.len();
        if let Some(NodeSelection::Hostlist(list)) = nodes {
            if self.index_by_node.len() > MAX_NAMES {
                return Err(format!("gresmap plans at most {MAX_NAMES} nodes."));
            }
            let names = hostlist::expand(&list)
                .map_err(|_| "The host list of this configuration is invalid, or too long.")?;
            let mut known_names = names
                .iter()
                .filter(|&name| self.index_by_node.contains_key(name));
            if let Some(name) = known_names.next() {
                return Err(format!("Another configuration applies to `{name}` too."));
            }
            self.index_by_node
                .extend(names.into_iter().map(|name| (name, index)));
        } else {
            let default_index = match nodes {
                Some(_) => &mut self.all_nodes_index,
                None => &mut self.implicit_index,
            };
            if default_index.is_some() {
                return Err("Another configuration applies to all nodes too. \
                            Add `# gresmap: nodes HOSTLIST` after the name of each."
                    .to_owned());
            }
            *default_index = Some(index);
        }
        self.configs.push(parsed);
        Ok(())
    }

    /// Whether no configuration is selected, valid or invalid.
    pub fn is_empty(&self) -> bool {
        self.configs.is_empty() && !self.has_invalid_config
    }

    pub fn find_index(&self, node_name: &str) -> Option<usize> {
        let index = self.index_by_node.get(node_name).copied();
        index.or(self.all_nodes_index).or(self.implicit_index)
    }
}

/// Reports a file with several configurations and no `nodes` comment.
fn check_selection(plan: &MigPlan) -> Option<Finding> {
    let [first, _, ..] = &*plan.configs else {
        return None;
    };
    if plan.configs.iter().any(|item| item.config.nodes.is_some()) {
        return None;
    }
    let message = format!(
        "The file has {} configurations and selects none, so it is not applied. \
         Add `# gresmap: nodes ALL`, or a host list, after the name of one.",
        plan.configs.len()
    );
    let finding = BAD_MIG_PLAN.create_finding(message);
    Some(
        finding
            .with_severity(Severity::Warning)
            .with_span(first.name_span),
    )
}

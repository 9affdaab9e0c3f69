//! Resolves the `Nodes=` list of a partition, which can name nodes and node sets, and call
//! functions.

use gresmap_base::{ConfigFinding, Severity};
use rustc_hash::FxHashMap;

use super::hostlist_functions::FunctionError;
use super::node_table::expand_node_names;
use super::rules;
use super::slurm_conf::SlurmConf;
use crate::syntax::{Entry, KeyValue};
use crate::{NodeId, ReleaseFeatures, hostlist};

#[derive(Clone, Copy)]
pub(super) struct PartitionNodeResolver<'a> {
    pub config: &'a SlurmConf,
    /// The first `NodeSet=` line of each name.
    pub node_sets: &'a FxHashMap<&'a str, &'a Entry>,
    /// Every node line was given, so an undefined name is an error.
    pub is_complete: bool,
    pub features: &'a ReleaseFeatures,
}

impl PartitionNodeResolver<'_> {
    /// Returns the nodes in ascending order.
    pub fn resolve(&self, list: &KeyValue, findings: &mut Vec<ConfigFinding>) -> Vec<NodeId> {
        // The functions of a node set are evaluated only if the partition's own list has one.
        let evaluates_functions = hostlist::has_function_call(&list.value)
            && !self.features.hostlist_functions.is_empty();
        self.resolve_list(list, evaluates_functions, findings)
    }

    fn resolve_list(
        &self,
        list: &KeyValue,
        evaluates_functions: bool,
        findings: &mut Vec<ConfigFinding>,
    ) -> Vec<NodeId> {
        if list.value.eq_ignore_ascii_case("ALL") {
            return self.config.node_ids().collect();
        }
        let mut nodes = Vec::new();
        let mut undefined_names = Vec::new();
        for name in expand_node_names(list, findings) {
            if let Some(node) = self.config.node_index(&name) {
                nodes.push(node);
            } else if let Some(node_set) = self.node_sets.get(name.as_str()) {
                nodes.extend(self.resolve_node_set(node_set, evaluates_functions, findings));
            } else if evaluates_functions && hostlist::has_function_call(&name) {
                match self.config.evaluate_hostlist_function(&name, self.features) {
                    Ok(selected) => nodes.extend(selected),
                    Err(error) => findings.push(self.report_function(error).with_span(list.span)),
                }
            } else {
                undefined_names.push(name);
            }
        }
        if !undefined_names.is_empty() {
            findings.push(self.report_undefined(&undefined_names).with_span(list.span));
        }
        nodes.sort();
        nodes.dedup();
        nodes
    }

    fn resolve_node_set(
        &self,
        node_set: &Entry,
        evaluates_functions: bool,
        findings: &mut Vec<ConfigFinding>,
    ) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        if let Some(list) = node_set.get("Nodes") {
            // A node set cannot contain another.
            let resolver = PartitionNodeResolver {
                node_sets: &FxHashMap::default(),
                ..*self
            };
            nodes = resolver.resolve_list(list, evaluates_functions, findings);
        }
        if let Some(feature) = node_set.get("Feature") {
            nodes.extend(self.config.list_nodes_with_feature(&feature.value));
        }
        nodes
    }

    /// Slurm logs an error and starts.
    fn report_function(&self, error: FunctionError) -> ConfigFinding {
        let severity = if self.is_complete {
            Severity::Warning
        } else {
            Severity::Advice
        };
        rules::UNDEFINED_NODE
            .create_finding(format!(
                "An item with braces {error}, so it adds no node here."
            ))
            .with_severity(severity)
    }

    fn report_undefined(&self, names: &[String]) -> ConfigFinding {
        let prefix = format!("No `NodeName=` line defines {}", hostlist::compress(names));
        if self.is_complete {
            rules::UNDEFINED_NODE
                .create_finding(format!("{prefix}, so slurmctld will not start."))
                .with_severity(Severity::Error)
        } else {
            rules::UNDEFINED_NODE
                .create_finding(format!("{prefix}, so they are left out here."))
                .with_severity(Severity::Advice)
        }
    }
}

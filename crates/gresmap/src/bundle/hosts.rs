//! The hosts that the results of an input refer to.

use gresmap_analysis::Analysis;
use gresmap_input::files::ConfigFiles;
use gresmap_slurm::hostlist;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// The keys that give a node another name, in slurm.conf and in scontrol's output.
const ALIAS_KEYS: [&str; 3] = ["NodeHostname", "NodeAddr", "BcastAddr"];

#[derive(Default)]
pub(super) struct KnownHosts {
    /// The configured nodes and the nodes of the hardware output, in Slurm's order.
    pub nodes: Vec<String>,
    /// `nodes`, and the hosts that have a gres.conf or a GRES table of their own.
    pub names: FxHashSet<String>,
    /// The host lists of the nodes' host names and addresses.
    pub aliases: FxHashSet<String>,
    /// The nodes that slurm.conf or scontrol defines.
    pub defined_nodes: FxHashSet<String>,
    /// The names that gresmap gave to machines without one.
    pub generated_names: FxHashSet<String>,
    /// The nodes whose host list has text after its last bracket, which old releases reject.
    pub suffixed_nodes: FxHashSet<String>,
}

impl KnownHosts {
    pub fn new(analyses: &[&Analysis]) -> Self {
        let mut hosts = Self::default();
        for analysis in analyses {
            hosts.add_nodes(analysis);
            hosts.add_scopes(analysis);
            hosts.add_aliases(analysis);
        }
        hosts
            .nodes
            .retain(|name| !hosts.generated_names.contains(name));
        hosts
            .nodes
            .sort_by(|left, right| hostlist::compare_natural(left, right));
        hosts.nodes.dedup();
        hosts.names.extend(hosts.nodes.iter().cloned());
        hosts
    }

    /// Numbers the distinct names of the nodes without a definition, less their trailing digits.
    /// Such nodes are expected to have the same hardware if that part is equal.
    pub fn index_name_prefixes(&self) -> FxHashMap<&str, usize> {
        self.nodes
            .iter()
            .filter(|name| !self.defined_nodes.contains(*name))
            .map(|name| strip_number(name))
            .unique()
            .zip(0..)
            .collect()
    }

    fn add_nodes(&mut self, analysis: &Analysis) {
        let slurm_conf = &analysis.cluster.slurm_conf;
        let node_names = slurm_conf.node_ids().map(|node| slurm_conf.node_name(node));
        self.nodes.extend(node_names.clone().map(str::to_owned));
        let listed_nodes = analysis.snapshot.nodes.iter();
        self.nodes
            .extend(listed_nodes.map(|node| node.name.clone()));
        if analysis.has_node_definitions() {
            self.defined_nodes.extend(node_names.map(str::to_owned));
        }
        for profile in analysis.profiles.iter() {
            let names = profile.node_names.iter().cloned();
            if profile.has_placeholder_name {
                self.generated_names.extend(names);
            } else if profile.has_explicit_names {
                self.nodes.extend(names);
            } else {
                self.names.extend(names);
            }
        }
        for definition in &slurm_conf.node_definitions {
            let list = &definition.entry.first_pair().value;
            if hostlist::has_text_after_brackets(list) {
                self.suffixed_nodes
                    .extend(hostlist::expand(list).unwrap_or_default());
            }
        }
    }

    fn add_aliases(&mut self, analysis: &Analysis) {
        let sources = analysis.input.sources.iter();
        for word in sources.flat_map(|source| source.text.split_ascii_whitespace()) {
            if let Some((key, list)) = word.split_once('=')
                && ALIAS_KEYS
                    .iter()
                    .any(|alias| alias.eq_ignore_ascii_case(key))
            {
                self.aliases.insert(list.to_owned());
            }
        }
    }

    fn add_scopes(&mut self, analysis: &Analysis) {
        let files = ConfigFiles::new(&analysis.input, &analysis.snapshot).provided;
        let tables = &analysis.log_summary.gres_tables;
        let file_scopes = files.iter().filter_map(|file| file.node_scope);
        let table_scopes = tables.iter().filter_map(|table| table.hostlist.as_deref());
        for list in file_scopes.chain(table_scopes) {
            self.names
                .extend(hostlist::expand(list).unwrap_or_default());
        }
    }
}

pub(super) fn strip_number(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}

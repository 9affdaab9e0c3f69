//! Collects the lines of every gres.conf, and checks their keys.

use std::sync::Arc;

use gresmap_base::{ConfigFinding, Edit, Fix, Severity, TokenSpan};
use rustc_hash::FxHashSet;

use super::gres_line::GresLine;
use super::include::{ResolvedFiles, RootFile};
use super::slurm_conf::SlurmConf;
use super::syntax_errors::{report_rejected_key, validate_statement};
use super::unknown_keys::{KeyScope, check_key, report_unknown_key};
use crate::schema::lookup::contains_key;
use crate::schema::spelling::suggest_spelling;
use crate::schema::{ConfigKind, KeyTable};
use crate::syntax::{Entry, KeyValue};
use crate::{NodeId, ReleaseSelection, hostlist};

const FIRST_KEYS: &[&str] = &["NodeName", "Name", "AutoDetect"];

#[derive(Clone, Debug, Default)]
pub struct GresConf {
    /// In Slurm's order: the lines without `NodeName=` first.
    pub lines: Vec<GresLine>,
    /// A file for all nodes has an error on which slurmd exits.
    has_fatal_error: bool,
    /// The nodes whose own file has such an error.
    nodes_with_fatal_error: FxHashSet<NodeId>,
    pub files: Vec<GresConfFile>,
}

/// One of the gres.conf files. Each node can have its own.
#[derive(Clone, Debug)]
pub struct GresConfFile {
    /// Where a new last line would be inserted.
    pub end_span: TokenSpan,
    /// The host list of the nodes that have the file, or `None` for all nodes.
    pub node_scope: Option<String>,
}

/// The nodes that have one gres.conf.
struct NodeScope {
    hostlist: Arc<str>,
    nodes: FxHashSet<NodeId>,
}

impl GresConf {
    /// Returns `None` if `files` has no gres.conf.
    pub(super) fn parse(
        files: &ResolvedFiles,
        slurm_conf: &SlurmConf,
        selection: ReleaseSelection,
        findings: &mut Vec<ConfigFinding>,
    ) -> Option<Self> {
        let mut gres_conf = Self::default();
        let common_scope = find_common_scope(files, slurm_conf);
        for root in files.roots_of_kind(ConfigKind::Gres) {
            let node_scope = root.node_scope.or(common_scope.as_deref());
            let mut file_findings = Vec::new();
            gres_conf.add_file(root, node_scope, slurm_conf, selection, &mut file_findings);
            if file_findings
                .iter()
                .any(|finding| finding.severity == Severity::Error)
            {
                gres_conf.has_fatal_error |= node_scope.is_none();
                let nodes = slurm_conf.resolve_hostlist(node_scope.unwrap_or_default());
                gres_conf.nodes_with_fatal_error.extend(nodes);
            }
            findings.append(&mut file_findings);
        }
        if gres_conf.files.is_empty() {
            return None;
        }
        gres_conf
            .lines
            .sort_by_key(|line| line.entry.first_pair().has_key("NodeName"));
        Some(gres_conf)
    }

    pub fn is_fatal_for_any_node(&self) -> bool {
        self.has_fatal_error || !self.nodes_with_fatal_error.is_empty()
    }

    /// Whether the slurmd of `node` would exit on reading its file.
    pub fn is_fatal_for(&self, node: NodeId) -> bool {
        self.has_fatal_error || self.nodes_with_fatal_error.contains(&node)
    }

    fn add_file(
        &mut self,
        root: &RootFile,
        node_scope: Option<&str>,
        slurm_conf: &SlurmConf,
        selection: ReleaseSelection,
        findings: &mut Vec<ConfigFinding>,
    ) {
        let scope = node_scope.map(|list| NodeScope {
            hostlist: list.into(),
            nodes: slurm_conf.resolve_hostlist(list).collect(),
        });
        self.files.push(GresConfFile {
            end_span: root.end_span,
            node_scope: node_scope.map(str::to_owned),
        });
        // Most lines have the keys of the previous one, which need not be checked again.
        let mut valid_keys_hash = None;
        for statement in &root.statements {
            let Some(entry) = validate_statement(statement, ConfigKind::Gres, findings) else {
                continue;
            };
            if !contains_key(FIRST_KEYS, &entry.first_pair().key) {
                findings.push(report_invalid_first_key(entry.first_pair(), selection));
                continue;
            }
            if valid_keys_hash != Some(entry.keys_hash()) {
                match check_later_keys(entry, selection) {
                    Some(finding) => findings.push(finding),
                    None => valid_keys_hash = Some(entry.keys_hash()),
                }
            }
            self.lines.push(GresLine {
                entry: entry.clone(),
                hostlist: resolve_line_nodes(entry, scope.as_ref(), slurm_conf),
            });
        }
    }
}

fn report_invalid_first_key(pair: &KeyValue, selection: ReleaseSelection) -> ConfigFinding {
    if suggest_spelling(FIRST_KEYS, &pair.key).is_none() {
        let hint = "A line of gres.conf starts with `NodeName=`, `Name=` or `AutoDetect=`.";
        return report_rejected_key(pair, hint);
    }
    let scope = KeyScope {
        known_keys: FIRST_KEYS,
        has_key: &|_| false,
    };
    report_unknown_key(pair, &scope, selection)
}

/// The host list of the nodes that have no gres.conf of their own. `None` if that is all of them.
fn find_common_scope(files: &ResolvedFiles, slurm_conf: &SlurmConf) -> Option<String> {
    let nodes_with_own_file: FxHashSet<NodeId> = files
        .roots_of_kind(ConfigKind::Gres)
        .filter_map(|root| root.node_scope)
        .flat_map(|list| slurm_conf.resolve_hostlist(list))
        .collect();
    if nodes_with_own_file.is_empty() {
        return None;
    }
    let names = slurm_conf
        .node_ids()
        .filter(|node| !nodes_with_own_file.contains(node))
        .map(|node| slurm_conf.node_name(node));
    Some(hostlist::compress(names))
}

/// Reports the first key that cannot follow the line's first.
fn check_later_keys(entry: &Entry, selection: ReleaseSelection) -> Option<ConfigFinding> {
    let first_pair = entry.first_pair();
    if first_pair.has_key("AutoDetect") {
        let next_pair = entry.remaining_pairs().first()?;
        let gap = first_pair
            .span
            .collapse_to_end()
            .extend_to(next_pair.span.collapse_to_start());
        let finding = report_rejected_key(next_pair, "`AutoDetect=` stands alone on its line.");
        let mut fix = Fix::new_safe("Start a new line", [Edit::new(gap, "\n")]);
        if entry.has_explicit_key("NodeName") {
            let consequence = "`AutoDetect=` then applies to all nodes, not only to this line's.";
            fix.consequence = Some(consequence.to_owned());
        }
        return Some(finding.with_fix(fix.mark_line_local()));
    }
    let mut pairs = entry.remaining_pairs().iter();
    pairs.find_map(|pair| {
        check_key(
            pair,
            KeyTable::Gres,
            &|key| entry.has_explicit_key(key),
            selection,
        )
    })
}

/// The host list that `entry` applies to. A line applies only to nodes that have its file.
fn resolve_line_nodes(
    entry: &Entry,
    scope: Option<&NodeScope>,
    slurm_conf: &SlurmConf,
) -> Option<Arc<str>> {
    let first_pair = entry.first_pair();
    if !first_pair.has_key("NodeName") {
        return scope.map(|scope| Arc::clone(&scope.hostlist));
    }
    let Some(scope) = scope else {
        return Some(Arc::clone(&first_pair.value));
    };
    let names = slurm_conf
        .resolve_hostlist(&first_pair.value)
        .filter(|node| scope.nodes.contains(node))
        .map(|node| slurm_conf.node_name(node));
    Some(hostlist::compress(names).into())
}

//! Replaces `Include` statements with the statements of the included files.

use gresmap_base::{ConfigFinding, TokenSpan};

pub use super::include_targets::IncludeTargets;
use super::rules;
use crate::schema::ConfigKind;
use crate::syntax::{ConfigFile, Statement, YamlDocument};

/// The maximum number of `Include` statements that are expanded, which bounds exponential growth.
pub const MAX_INCLUDES: usize = 2_000;
const MAX_DEPTH: usize = 32;
/// The maximum number of statements that come from files that were already included.
const MAX_REPEATED_STATEMENTS: usize = 100_000;

/// A configuration file, and what is known about its role.
#[derive(Clone, Copy, Debug)]
pub struct ConfigSource<'a> {
    /// The path by which an `Include` statement would name it.
    pub name: Option<&'a str>,
    /// `None` if it has only comments and `Include` statements.
    pub kind: Option<ConfigKind>,
    /// If nodes have different gres.conf files, the host list of those that have this one. A
    /// gres.conf without it is for the nodes that have none of their own.
    pub node_scope: Option<&'a str>,
    pub file: &'a ConfigFile,
}

pub struct ResolvedFiles<'a> {
    pub roots: Vec<RootFile<'a>>,
    /// The paths of included files that were not given.
    pub missing_paths: Vec<String>,
    /// The paths of all included files.
    pub include_paths: Vec<String>,
    /// A file of another kind than slurm.conf was given by name.
    pub has_auxiliary_file: bool,
}

/// A file that no other includes, with its `Include` statements expanded.
pub struct RootFile<'a> {
    pub kind: ConfigKind,
    pub node_scope: Option<&'a str>,
    pub statements: Vec<&'a Statement>,
    pub yaml: Option<&'a YamlDocument>,
    pub is_abridged: bool,
    /// Where a new last line would be inserted.
    pub end_span: TokenSpan,
}

struct IncludeResolver<'a, 'f> {
    sources: &'a [ConfigSource<'a>],
    targets: IncludeTargets<'a>,
    /// The replacement for `%c` in a path.
    cluster_name: String,
    is_expanded: Vec<bool>,
    /// The indexes of the sources that are being expanded, outermost first.
    stack: Vec<usize>,
    include_count: usize,
    repeated_statement_count: usize,
    missing_paths: Vec<String>,
    include_paths: Vec<String>,
    findings: &'f mut Vec<ConfigFinding>,
}

/// The statements of a root file so far, and the first known kind among the files they are from.
#[derive(Default)]
struct Expansion<'a> {
    statements: Vec<&'a Statement>,
    kind: Option<ConfigKind>,
}

impl<'a> ConfigSource<'a> {
    pub fn unnamed(kind: ConfigKind, file: &'a ConfigFile) -> Self {
        Self {
            name: None,
            kind: Some(kind),
            node_scope: None,
            file,
        }
    }
}

impl<'a> ResolvedFiles<'a> {
    pub fn roots_of_kind(&self, kind: ConfigKind) -> impl Iterator<Item = &RootFile<'a>> {
        self.roots.iter().filter(move |root| root.kind == kind)
    }

    /// The last topology.yaml.
    pub fn find_topology_yaml(&self) -> Option<&'a YamlDocument> {
        self.roots.iter().rev().find_map(|root| root.yaml)
    }

    /// The statements of every file of `kind`, in order.
    pub fn statements(&self, kind: ConfigKind) -> impl Iterator<Item = &'a Statement> {
        self.roots_of_kind(kind)
            .flat_map(|root| &root.statements)
            .copied()
    }
}

pub fn resolve_includes<'a>(
    sources: &'a [ConfigSource<'a>],
    findings: &mut Vec<ConfigFinding>,
) -> ResolvedFiles<'a> {
    let mut resolver = IncludeResolver {
        sources,
        targets: IncludeTargets::new(sources.iter().map(|source| source.name)),
        cluster_name: find_cluster_name(sources).unwrap_or_default(),
        is_expanded: vec![false; sources.len()],
        stack: Vec::new(),
        include_count: 0,
        repeated_statement_count: 0,
        missing_paths: Vec::new(),
        include_paths: Vec::new(),
        findings,
    };
    let mut roots = Vec::new();
    for index in resolver.order_root_candidates() {
        if resolver.is_expanded[index] {
            continue;
        }
        let mut expansion = Expansion::default();
        resolver.expand_source(index, &mut expansion);
        if let Some(kind) = expansion.kind {
            roots.push(RootFile {
                kind,
                node_scope: sources[index].node_scope,
                statements: expansion.statements,
                yaml: sources[index].file.yaml.as_ref(),
                is_abridged: sources[index].file.is_abridged,
                end_span: sources[index].file.end_span,
            });
        }
    }
    ResolvedFiles {
        roots,
        missing_paths: resolver.missing_paths,
        include_paths: resolver.include_paths,
        has_auxiliary_file: sources.iter().any(|source| {
            source.name.is_some() && source.kind.is_some_and(|kind| kind != ConfigKind::Slurm)
        }),
    }
}

/// Replaces `%c` in the `path` of an `Include` statement.
pub fn substitute_cluster_name(path: &str, cluster_name: &str) -> String {
    path.replace("%c", &cluster_name.to_ascii_lowercase())
}

fn find_cluster_name(sources: &[ConfigSource]) -> Option<String> {
    let mut statements = sources.iter().flat_map(|source| &source.file.statements);
    let pair = statements.find_map(|statement| statement.entry()?.get("ClusterName"))?;
    Some(pair.value.to_string())
}

impl<'a> IncludeResolver<'a, '_> {
    /// Every source index, with the included sources last. Those remain candidates so that a cycle
    /// of files that only include each other is still reported.
    fn order_root_candidates(&self) -> Vec<usize> {
        let mut is_included = vec![false; self.sources.len()];
        for (includer, source) in self.sources.iter().enumerate() {
            for path in source.file.list_include_paths() {
                for index in self.find_sources(path, includer) {
                    is_included[index] = true;
                }
            }
        }
        let mut indexes: Vec<usize> = (0..self.sources.len()).collect();
        indexes.sort_by_key(|&index| is_included[index]);
        indexes
    }

    /// The sources that `path` names in the source with the index `includer`.
    fn find_sources(&self, path: &str, includer: usize) -> Vec<usize> {
        let path = substitute_cluster_name(path, &self.cluster_name);
        let includer_paths = self.sources[includer].file.list_include_paths();
        self.targets
            .find(&path, self.sources[includer].name, includer_paths)
    }

    fn expand_source(&mut self, index: usize, expansion: &mut Expansion<'a>) {
        let source = &self.sources[index];
        if self.is_expanded[index] {
            self.repeated_statement_count += source.file.statements.len();
        }
        self.is_expanded[index] = true;
        self.stack.push(index);
        expansion.kind = expansion.kind.or(source.kind);
        for statement in &source.file.statements {
            match statement {
                Statement::Include { path, span } => {
                    self.expand_include(path, *span, index, expansion)
                }
                Statement::Line { .. } => expansion.statements.push(statement),
            }
        }
        self.stack.pop();
    }

    fn expand_include(
        &mut self,
        path: &str,
        span: TokenSpan,
        includer: usize,
        expansion: &mut Expansion<'a>,
    ) {
        let targets = self.find_sources(path, includer);
        self.include_count += 1;
        self.include_paths
            .push(substitute_cluster_name(path, &self.cluster_name));
        if targets.is_empty() {
            let message = if path.contains('*') {
                format!(
                    "Slurm does not expand the wildcard in `{path}`, and reads no file for it. Include each file by name."
                )
            } else {
                format!(
                    "`{path}` was not given, so whatever it sets is missing here. Add it as a file."
                )
            };
            self.findings.push(
                rules::INCLUDE_NOT_GIVEN
                    .create_finding(message)
                    .with_span(span),
            );
            self.missing_paths
                .push(substitute_cluster_name(path, &self.cluster_name));
            return;
        }
        let is_cycle = targets.iter().any(|target| self.stack.contains(target));
        if is_cycle || self.is_past_limit() {
            let message = format!(
                "`{path}` includes itself, or there are over {MAX_INCLUDES} includes, \
                 or they nest over {MAX_DEPTH} deep."
            );
            self.findings
                .push(rules::INCLUDE_CYCLE.create_finding(message).with_span(span));
            return;
        }
        for target in targets {
            self.expand_source(target, expansion);
        }
    }

    fn is_past_limit(&self) -> bool {
        self.stack.len() > MAX_DEPTH
            || self.include_count > MAX_INCLUDES
            || self.repeated_statement_count > MAX_REPEATED_STATEMENTS
    }
}

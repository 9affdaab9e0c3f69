//! Decides which findings the `# gresmap: allow` comments suppress.

use gresmap_base::Finding;
use gresmap_input::suppression::{Suppression, SuppressionScope};
use gresmap_slurm::NodeId;
use gresmap_slurm::config::SlurmConf;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::Analysis;

gresmap_base::rules! {
    /// A `# gresmap: allow` comment silences nothing.
    ///
    /// The fault is gone, the rule's name is misspelt, or the comment is not on the finding's line or just above it.
    /// It also shows when the input lacks the hardware that the rule needs.
    UNUSED_ALLOW = "unused-allow", Advice;
}

/// Every suppression comment of the input.
pub(super) struct Suppressions<'a> {
    slurm_conf: &'a SlurmConf,
    comments: Vec<&'a Suppression>,
    by_rule: FxHashMap<&'a str, RuleSuppressions>,
}

/// The scopes of the comments that name one rule.
#[derive(Default)]
pub(super) struct RuleSuppressions {
    covers_all_nodes: bool,
    /// Pairs of a source index and a line number.
    lines: FxHashSet<(usize, usize)>,
    /// For each node, the ascending indexes of the comments whose host list has it.
    comment_indexes_by_node: FxHashMap<NodeId, Vec<usize>>,
}

impl<'a> Suppressions<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        let slurm_conf = &analysis.cluster.slurm_conf;
        let comments: Vec<&Suppression> = analysis.input.suppressions().collect();
        let mut by_rule: FxHashMap<&str, RuleSuppressions> = FxHashMap::default();
        for (index, comment) in comments.iter().enumerate() {
            for rule in &comment.rules {
                let suppressions = by_rule.entry(rule).or_default();
                suppressions.add_comment(index, comment, slurm_conf);
            }
        }
        Self {
            slurm_conf,
            comments,
            by_rule,
        }
    }

    /// Returns `None` if no comment names `rule`.
    pub fn find_for_rule(&self, rule: &str) -> Option<&RuleSuppressions> {
        self.by_rule.get(rule)
    }

    /// Whether a comment suppresses `finding` for all of its nodes.
    pub fn covers(&self, finding: &Finding) -> bool {
        let Some(suppressions) = self.find_for_rule(finding.rule) else {
            return false;
        };
        let hostlist = finding.nodes.as_deref().unwrap_or_default();
        let nodes: Vec<NodeId> = self.slurm_conf.resolve_hostlist(hostlist).collect();
        suppressions.covers(finding, &nodes)
    }

    /// Reports each comment that names a rule with no finding in `suppressed_findings`.
    pub fn check_unused(&self, suppressed_findings: &[Finding]) -> Vec<Finding> {
        let used_rules: FxHashSet<&str> = suppressed_findings
            .iter()
            .map(|finding| finding.rule)
            .collect();
        let is_unused = |rule: &&String| !used_rules.contains(rule.as_str());
        let mut findings = Vec::new();
        for comment in &self.comments {
            if let Some(rule) = comment.rules.iter().find(is_unused) {
                let message =
                    format!("This comment allows `{rule}`, but silences no such finding.");
                findings.push(UNUSED_ALLOW.create_finding(message).with_span(comment.span));
            }
        }
        findings
    }
}

impl RuleSuppressions {
    fn add_comment(&mut self, index: usize, comment: &Suppression, slurm_conf: &SlurmConf) {
        match &comment.scope {
            SuppressionScope::Lines(lines) => {
                let source_index = comment.span.source_index;
                self.lines
                    .extend(lines.clone().map(|line| (source_index, line)));
            }
            SuppressionScope::AllNodes => self.covers_all_nodes = true,
            SuppressionScope::Nodes(hostlist) => {
                for node in slurm_conf.resolve_hostlist(hostlist) {
                    self.comment_indexes_by_node
                        .entry(node)
                        .or_default()
                        .push(index);
                }
            }
        }
    }

    /// Whether one comment suppresses `finding` for all of `nodes`.
    pub fn covers(&self, finding: &Finding, nodes: &[NodeId]) -> bool {
        let mut spans = finding.spans();
        self.covers_all_nodes
            || spans.any(|span| self.lines.contains(&(span.source_index, span.line)))
            || self.has_comment_for_nodes(nodes)
    }

    fn has_comment_for_nodes(&self, nodes: &[NodeId]) -> bool {
        let list_comments = |node| {
            self.comment_indexes_by_node
                .get(node)
                .map_or(&[][..], Vec::as_slice)
        };
        let has_all_nodes = |index| {
            nodes
                .iter()
                .all(|node| list_comments(node).binary_search(index).is_ok())
        };
        nodes
            .first()
            .is_some_and(|node| list_comments(node).iter().any(has_all_nodes))
    }
}

//! A diagnostic, as plain data.

use crate::fix::Fix;
use crate::rule::{Rule, Severity};
use crate::source::Span;

/// A diagnostic about the input.
///
/// `S` is the type of its locations. The configuration model reports a
/// [`TokenSpan`](crate::TokenSpan), which a [`SourceMap`](crate::SourceMap) resolves to a [`Span`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding<S = Span> {
    pub severity: Severity,
    /// The name of its [`Rule`].
    pub rule: &'static str,
    pub message: String,
    /// The primary location.
    pub span: Option<S>,
    /// The secondary locations.
    pub related: Vec<S>,
    /// The exact text that Slurm logs or shows.
    pub slurm_says: Option<String>,
    /// A command whose output would confirm or refute the finding.
    pub command: Option<&'static str>,
    /// The affected nodes, as a host list.
    pub nodes: Option<String>,
    pub fix: Option<Fix<S>>,
    /// What to do or to check, in order.
    pub steps: Vec<String>,
    /// For a finding about log messages: host lists, each with the message count of every node
    /// in it.
    pub seen: Vec<(String, usize)>,
}

impl Rule {
    /// Creates a finding of this rule, with the rule's default severity and no location.
    pub fn create_finding<S>(self, message: impl Into<String>) -> Finding<S> {
        Finding {
            severity: self.severity,
            rule: self.name,
            message: message.into(),
            span: None,
            related: Vec::new(),
            slurm_says: None,
            command: None,
            nodes: None,
            fix: None,
            steps: Vec::new(),
            seen: Vec::new(),
        }
    }
}

impl<S> Finding<S> {
    pub fn has_rule(&self, rule: Rule) -> bool {
        self.rule == rule.name
    }

    /// Overrides the rule's default severity.
    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    pub fn with_span(mut self, span: impl Into<Option<S>>) -> Self {
        self.span = span.into();
        self
    }

    pub fn with_related_span(mut self, span: impl Into<Option<S>>) -> Self {
        self.related.extend(span.into());
        self
    }

    pub fn with_slurm_message(mut self, text: impl Into<String>) -> Self {
        self.slurm_says = Some(text.into());
        self
    }

    pub fn with_follow_up_command(mut self, command: &'static str) -> Self {
        self.command = Some(command);
        self
    }

    pub fn with_nodes(mut self, hostlist: impl Into<String>) -> Self {
        self.nodes = Some(hostlist.into());
        self
    }

    pub fn with_fix(mut self, fix: impl Into<Option<Fix<S>>>) -> Self {
        self.fix = fix.into();
        self
    }
}

impl<S: Copy> Finding<S> {
    /// The primary location, then the secondary ones.
    pub fn spans(&self) -> impl Iterator<Item = S> + '_ {
        self.span.into_iter().chain(self.related.iter().copied())
    }

    /// Converts every location with `convert`.
    ///
    /// A location for which `convert` returns `None` is dropped, and the first remaining one
    /// becomes the primary location. The fix is dropped unless all of its edits convert.
    pub fn convert_spans<T>(self, convert: impl Fn(S) -> Option<T>) -> Finding<T> {
        let mut spans = self
            .span
            .into_iter()
            .chain(self.related)
            .filter_map(&convert);
        Finding {
            severity: self.severity,
            rule: self.rule,
            message: self.message,
            span: spans.next(),
            related: spans.collect(),
            slurm_says: self.slurm_says,
            command: self.command,
            nodes: self.nodes,
            fix: self.fix.and_then(|fix| fix.convert_spans(&convert)),
            steps: self.steps,
            seen: self.seen,
        }
    }
}

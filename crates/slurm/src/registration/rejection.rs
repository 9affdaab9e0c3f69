//! slurmctld's objections to a registration.

use gresmap_base::{ConfigFinding, Rule, Severity, TokenSpan};

/// A drain reason, which may contain the node's name.
#[derive(Clone, Debug)]
pub(super) struct DrainReason {
    /// The text between the occurrences of the name. It has at least one element.
    segments: Vec<String>,
}

/// One objection. It makes the registration invalid if its finding is an error.
pub(super) struct Rejection {
    pub finding: ConfigFinding,
    /// Slurm gives no reason for some rejections.
    pub reason: Option<DrainReason>,
}

impl DrainReason {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            segments: vec![text.into()],
        }
    }

    /// The reason that consists of `prefix`, the node's name and `suffix`.
    pub fn with_node_name(prefix: impl Into<String>, suffix: impl Into<String>) -> Self {
        Self {
            segments: vec![prefix.into(), suffix.into()],
        }
    }

    /// Appends a comma and `next`.
    pub fn append(mut self, mut next: Self) -> Self {
        let last_segment = self.segments.pop().unwrap_or_default();
        next.segments[0].insert_str(0, &format!("{last_segment}, "));
        self.segments.append(&mut next.segments);
        self
    }

    pub fn format(&self, node_name: &str) -> String {
        self.segments.join(node_name)
    }
}

impl Rejection {
    /// `cause` is one or more sentences.
    pub fn new(rule: Rule, cause: &str, span: impl Into<Option<TokenSpan>>) -> Self {
        let message = format!("slurmctld drains the node as invalid. {cause}");
        Self {
            finding: rule.create_finding(message).with_span(span),
            reason: None,
        }
    }

    pub fn with_reason(mut self, reason: DrainReason) -> Self {
        self.reason = Some(reason);
        self
    }

    pub fn is_error(&self) -> bool {
        self.finding.severity == Severity::Error
    }

    /// The finding, with the reason for `node_name` as Slurm's message.
    pub fn into_finding(self, node_name: &str) -> ConfigFinding {
        ConfigFinding {
            slurm_says: self.reason.map(|reason| reason.format(node_name)),
            ..self.finding
        }
    }
}

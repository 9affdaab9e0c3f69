//! A change to the input that removes a finding, and whether it is safe to apply unattended.

use crate::source::Span;

/// The smallest change to the input that removes a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix<S = Span> {
    /// What the fix does, in the imperative.
    pub title: String,
    pub edits: Vec<Edit<S>>,
    /// What an unsafe fix loses or guesses, in whole sentences. `None` for a safe fix, which keeps
    /// every node, GPU, type name, setting and running job, and guesses nothing.
    pub consequence: Option<String>,
    /// The fix follows from the edited line alone, so it is right even if other lines are missing
    /// or did not parse.
    pub is_line_local: bool,
    /// The edited text may be right for another release, so the fix needs the release to be known.
    pub is_release_specific: bool,
}

/// Replaces `span` with `text`, which may contain line breaks. A line that becomes blank is
/// removed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit<S = Span> {
    pub span: S,
    pub text: String,
}

impl<S> Edit<S> {
    pub fn new(span: S, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { span, text }
    }
}

impl<S> Fix<S> {
    pub fn new_safe(title: impl Into<String>, edits: impl Into<Vec<Edit<S>>>) -> Self {
        Self {
            title: title.into(),
            edits: edits.into(),
            consequence: None,
            is_line_local: false,
            is_release_specific: false,
        }
    }

    pub fn new_unsafe(
        title: impl Into<String>,
        edits: impl Into<Vec<Edit<S>>>,
        consequence: impl Into<String>,
    ) -> Self {
        Self {
            consequence: Some(consequence.into()),
            ..Self::new_safe(title, edits)
        }
    }

    pub fn is_safe(&self) -> bool {
        self.consequence.is_none()
    }

    /// Sets [`Self::is_line_local`].
    pub fn mark_line_local(mut self) -> Self {
        self.is_line_local = true;
        self
    }

    /// Sets [`Self::is_release_specific`].
    pub fn mark_release_specific(mut self) -> Self {
        self.is_release_specific = true;
        self
    }

    /// Converts the span of every edit. Returns `None` if `convert` does for any of them.
    pub fn convert_spans<T>(self, convert: impl Fn(S) -> Option<T>) -> Option<Fix<T>> {
        let mut edits = Vec::with_capacity(self.edits.len());
        for edit in self.edits {
            edits.push(Edit::new(convert(edit.span)?, edit.text));
        }
        Some(Fix {
            title: self.title,
            edits,
            consequence: self.consequence,
            is_line_local: self.is_line_local,
            is_release_specific: self.is_release_specific,
        })
    }
}

//! Parses the comments that suppress a rule: `# gresmap: allow RULE` for one statement, and
//! `# gresmap: allow RULE on NODES` for nodes.

use std::ops::RangeInclusive;

use gresmap_base::{Line, Span, strip_prefix_ignore_case};
use gresmap_slurm::syntax;

/// How many lines from a comment are searched for the statement that it applies to.
const MAX_STATEMENT_DISTANCE: usize = 64;

/// One `# gresmap: allow` comment.
#[derive(Clone, Debug)]
pub struct Suppression {
    /// Rule names, in lower case.
    pub rules: Vec<String>,
    /// The line that has the comment.
    pub span: Span,
    pub scope: SuppressionScope,
}

#[derive(Clone, Debug)]
pub enum SuppressionScope {
    /// The line numbers of one statement, in the comment's source.
    Lines(RangeInclusive<usize>),
    AllNodes,
    /// A host list.
    Nodes(String),
}

impl Suppression {
    pub(crate) fn parse_all(lines: &[Line]) -> Vec<Self> {
        (0..lines.len())
            .filter_map(|index| Self::parse(&lines[index..]))
            .collect()
    }

    /// Parses the comment on the first of `lines`.
    pub fn parse(lines: &[Line]) -> Option<Self> {
        let line = lines.first()?;
        let (_, comment) = line.text.split_once('#')?;
        let directive = strip_prefix_ignore_case(comment.trim_start(), "gresmap:")?;
        let arguments = strip_prefix_ignore_case(directive.trim_start(), "allow ")?;
        let (rules, after_on) = arguments.split_once(" on ").unwrap_or((arguments, ""));
        let scope = match after_on.split_whitespace().next() {
            Some(hostlist) if hostlist.eq_ignore_ascii_case("ALL") => SuppressionScope::AllNodes,
            Some(hostlist) => SuppressionScope::Nodes(hostlist.to_owned()),
            None => SuppressionScope::Lines(find_statement_lines(lines)),
        };
        Some(Self {
            rules: rules
                .split(',')
                .filter_map(|rule| rule.split_whitespace().next())
                .map(str::to_ascii_lowercase)
                .collect(),
            span: line.span(),
            scope,
        })
    }
}

/// The line numbers of the first statement in `lines`, or else of the first line.
fn find_statement_lines(lines: &[Line]) -> RangeInclusive<usize> {
    let lines = &lines[..lines.len().min(MAX_STATEMENT_DISTANCE)];
    let Some(start_index) = lines.iter().position(has_code) else {
        return lines[0].number..=lines[0].number;
    };
    let first_line = &lines[start_index];
    let last_line = lines[start_index..]
        .iter()
        .find(|line| !syntax::has_line_continuation(line.text))
        .unwrap_or(first_line);
    first_line.number..=last_line.number
}

fn has_code(line: &Line) -> bool {
    let (code, _) = syntax::strip_comment_and_continuation(line.text);
    !code.trim().is_empty()
}

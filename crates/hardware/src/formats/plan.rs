//! The line that describes a planned machine.

use gresmap_base::Line;

use super::error::{ErrorSink, ParseError};
use super::fields::split_field;
use crate::catalog::MachinePlan;
use crate::machine::Machine;

const KEY: &str = "Planned machine";

pub fn matches_line(key: &str) -> bool {
    key.eq_ignore_ascii_case(KEY)
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    for line in lines {
        match find_plan_text(line.text).map(str::parse::<MachinePlan>) {
            Some(Ok(plan)) => *machine = plan.build_machine(),
            Some(Err(error)) => errors.report(line, ParseError::InvalidPlan(&error)),
            None => {}
        }
    }
}

pub fn redact_line(line: &str) -> Option<String> {
    find_plan_text(line).map(|text| format!("{KEY}: {text}"))
}

/// Returns the text between the key and any comment.
fn find_plan_text(line: &str) -> Option<&str> {
    let (key, value) = split_field(line)?;
    let text = value.split('#').next().unwrap_or_default();
    matches_line(key).then_some(text.trim_end())
}

impl MachinePlan {
    /// Formats the line that [`crate::Format::Plan`] reads.
    pub fn format_line(&self) -> String {
        format!("{KEY}: {self}")
    }
}

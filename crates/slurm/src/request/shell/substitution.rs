//! Evaluates the commands with which scripts list numbers and nodes.

use super::quoting::has_shell_expansion;
use crate::hostlist;

/// A longer sequence is not evaluated.
const MAX_SEQUENCE_LENGTH: usize = 4096;

/// Returns the output of `pipeline`, with spaces between its lines. Its variables are expanded, and
/// its quotes are removed.
pub(super) fn evaluate_pipeline(pipeline: &str) -> Option<String> {
    if has_shell_expansion(pipeline) {
        return None;
    }
    let mut commands = pipeline.split('|');
    let mut lines = evaluate_source(commands.next()?)?;
    for filter in commands {
        lines = apply_filter(filter, &lines)?.to_vec();
    }
    Some(lines.join(" "))
}

/// Returns the numbers of `{FIRST..LAST}` or `{FIRST..LAST..STEP}`.
pub(super) fn expand_brace_range(word: &str) -> Option<Vec<String>> {
    let bounds: Vec<&str> = word.strip_circumfix('{', '}')?.split("..").collect();
    let (first, last, step) = match bounds[..] {
        [first, last] => (first, last, "1"),
        [first, last, step] => (first, last, step),
        _ => return None,
    };
    // A descending range is rare, and is not evaluated.
    list_numbers(first, step, last).filter(|numbers| !numbers.is_empty())
}

fn evaluate_source(command: &str) -> Option<Vec<String>> {
    match command.split_whitespace().collect::<Vec<_>>()[..] {
        ["seq", last] => list_numbers("1", "1", last),
        ["seq", first, last] => list_numbers(first, "1", last),
        ["seq", first, step, last] => list_numbers(first, step, last),
        ["scontrol", "show", "hostname" | "hostnames", list] => hostlist::expand(list)
            .ok()
            .filter(|names| names.len() <= MAX_SEQUENCE_LENGTH),
        _ => None,
    }
}

/// Applies `head -n COUNT`, `tail -n COUNT`, `tail -n +NUMBER` or `sed -n NUMBERp` to `lines`.
fn apply_filter<'a>(command: &str, lines: &'a [String]) -> Option<&'a [String]> {
    let (program, arguments) = command.trim().split_once(' ')?;
    let argument = arguments.trim_start_matches(['-', 'n', ' ']);
    let number: usize = argument.trim_end_matches('p').parse().ok()?;
    match program {
        "head" => lines.get(..number.min(lines.len())),
        "tail" if argument.starts_with('+') => lines.get(number.saturating_sub(1)..),
        "tail" => lines.get(lines.len().saturating_sub(number)..),
        "sed" if argument.ends_with('p') => lines.get(number.checked_sub(1)?..number),
        _ => None,
    }
}

fn list_numbers(first: &str, step: &str, last: &str) -> Option<Vec<String>> {
    let step: usize = step.parse().ok().filter(|&step| step > 0)?;
    let range = first.parse::<i32>().ok()?..=last.parse().ok()?;
    let numbers = range.step_by(step).take(MAX_SEQUENCE_LENGTH + 1);
    let numbers: Vec<String> = numbers.map(|number| number.to_string()).collect();
    (numbers.len() <= MAX_SEQUENCE_LENGTH).then_some(numbers)
}

//! Removes what copying adds to a command or script: line numbers, quoting, indentation, prompts.

use std::ops::Range;

use super::program::Program;

/// What mail, `cat -n`, `grep -n`, diffs and code viewers put before each line.
const MARGIN_CHARACTERS: &str = "0123456789 \t>:|│.+";
/// A line that starts with one of these is configuration, and ends a script that is pasted above it.
const CONFIGURATION_KEYS: [&str; 6] = [
    "AutoDetect=",
    "ClusterName=",
    "GresTypes=",
    "Name=gpu",
    "NodeName=",
    "PartitionName=",
];

/// Returns `text` as it was before it was copied, with Unix line endings.
pub(super) fn clean_pasted_text(text: &str) -> String {
    let text = text.replace('\u{feff}', "").replace('\u{a0}', " ");
    let lines: Vec<&str> = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("```"))
        .collect();
    let margin = find_margin(&lines);
    let mut cleaned = String::with_capacity(text.len());
    for line in lines {
        cleaned.extend([strip_margin(line, margin), "\n"]);
    }
    cleaned
}

/// Returns the byte range of the first job script in `text`: from its `#!` line, or else its first
/// `#SBATCH` line, to the next prompt, error of sbatch, file header or line of Slurm's configuration.
pub fn find_job_script(text: &str) -> Option<Range<usize>> {
    if !text.contains("#SBATCH") {
        return None;
    }
    let mut start = None;
    let mut has_directive = false;
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let content = line.trim_start_matches(|c| MARGIN_CHARACTERS.contains(c) || c == '\u{feff}');
        let is_boundary = is_login_prompt(line)
            || content.starts_with("sbatch: ")
            || line.starts_with("==> ")
            || line.starts_with("```")
            || CONFIGURATION_KEYS
                .iter()
                .any(|key| content.starts_with(key));
        if is_boundary && has_directive {
            break;
        } else if is_boundary {
            start = None;
        } else if content.starts_with("#SBATCH") {
            start.get_or_insert(offset);
            has_directive = true;
        } else if content.starts_with("#!") && !has_directive {
            start.get_or_insert(offset);
        }
        offset += line.len();
    }
    Some(start.filter(|_| has_directive)?..offset)
}

/// Returns `text` without its prompt, if it is one command that submits a job and nothing else.
pub fn find_submit_command(text: &str) -> Option<&str> {
    let command = strip_prompt(text.trim()).trim_start();
    Program::from_path(command.split_whitespace().next()?)?;
    let mut previous_lines = command.lines().rev().skip(1);
    previous_lines
        .all(|line| line.trim_end().ends_with('\\'))
        .then_some(command)
}

pub(super) fn starts_script(line: &str) -> bool {
    line.starts_with("#!") || line.starts_with("#SBATCH")
}

/// Whether `line` starts with a prompt that no line of a script resembles.
pub(super) fn is_login_prompt(line: &str) -> bool {
    let prompt = line[..line.len() - strip_prompt(line).len()].trim();
    prompt == "$" || (prompt.contains('@') && prompt.ends_with(['$', '#']))
}

/// Returns the command that follows the prompt of `line`, or else all of `line`.
pub(super) fn strip_prompt(line: &str) -> &str {
    let mut markers = line.match_indices(['$', '#', '%', '>']);
    let Some((offset, marker)) = markers.find(|(offset, _)| {
        let mut suffix = line[offset + 1..].chars();
        suffix.next().is_none_or(char::is_whitespace)
    }) else {
        return line;
    };
    let head = line[..offset].trim_start();
    let is_prompt = if head.is_empty() {
        marker != "#"
    } else {
        (head.contains('@') || !head.contains(' '))
            && !head.starts_with(['-', '#'])
            && !head.ends_with(' ')
            && !head.contains(['=', '"', '\''])
            && head
                .split(' ')
                .all(|word| Program::from_path(word).is_none())
    };
    if is_prompt { &line[offset + 1..] } else { line }
}

/// Returns the text before the `#` of the script's first line.
fn find_margin<'a>(lines: &[&'a str]) -> &'a str {
    let split_margin = |line: &'a str| {
        let content = line.trim_start_matches(|c| MARGIN_CHARACTERS.contains(c));
        line.split_at(line.len() - content.len())
    };
    let Some(index) = lines
        .iter()
        .position(|line| starts_script(split_margin(line).1))
    else {
        return "";
    };
    let margin = split_margin(lines[index]).0;
    // A selection often starts after the indentation of its first line.
    let mut later_lines = lines[index + 1..]
        .iter()
        .filter(|line| !line.trim().is_empty());
    if margin.is_empty()
        && later_lines
            .clone()
            .all(|line| line.starts_with([' ', '\t']))
    {
        return later_lines.next().map_or("", |line| split_margin(line).0);
    }
    margin
}

fn strip_margin<'a>(line: &'a str, margin: &str) -> &'a str {
    if margin.trim().is_empty() {
        return line.strip_prefix(margin).unwrap_or(line);
    }
    let has_numbers = margin.contains(|c: char| c.is_ascii_digit());
    line.trim_start_matches(|c: char| {
        c.is_whitespace() || margin.contains(c) || (has_numbers && c.is_ascii_digit())
    })
}

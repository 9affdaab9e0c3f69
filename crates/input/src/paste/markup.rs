//! Removes line numbers and the backticks of inline code.

use std::borrow::Cow;

use gresmap_base::Line;
use gresmap_hardware::Format;
use gresmap_slurm::{sacct, syntax};

use super::kind::SectionKind;
use super::source::is_conf_path;

/// `cat -n` and `nl` right-align the number in this many columns, and follow it with a tab.
const CAT_NUMBER_WIDTH: usize = 6;

struct NumberedText<'a> {
    number: u32,
    content: &'a str,
    has_cat_layout: bool,
}

/// Returns `lines` without their markup. Slurm would read the markup of a `.conf` file, so the
/// lines are unchanged if `source_name` is one.
pub fn strip_markup<'lines, 'a>(
    lines: &'lines [Line<'a>],
    source_name: Option<&str>,
) -> Cow<'lines, [Line<'a>]> {
    let mut stripped = Cow::Borrowed(lines);
    if source_name.is_some_and(is_conf_path) {
        return stripped;
    }
    let mut index = 0;
    while let Some(&line) = lines.get(index) {
        let run = &lines[index..index + count_numbered_lines(&lines[index..])];
        if run.is_empty() {
            if let Some(code) = strip_backticks(line) {
                stripped.to_mut()[index] = code;
            }
        } else if has_line_numbers(run) {
            for line in &mut stripped.to_mut()[index..index + run.len()] {
                if let Some(text) = split_number(line.text) {
                    *line = line.with_suffix(text.content);
                }
            }
        }
        index += run.len().max(1);
    }
    stripped
}

/// Counts the leading `lines` whose numbers increase, with the blank lines among them.
fn count_numbered_lines(lines: &[Line]) -> usize {
    let mut previous_number = None;
    let mut line_count = 0;
    for (index, line) in lines.iter().enumerate() {
        match split_number(line.text) {
            Some(text) if Some(text.number) > previous_number => {
                previous_number = Some(text.number);
                line_count = index + 1;
            }
            None if line_count > 0 && line.text.trim().is_empty() => {}
            _ => break,
        }
    }
    line_count
}

/// Whether the numbers of `run` are line numbers, and not the index column of a table.
fn has_line_numbers(run: &[Line]) -> bool {
    let mut texts = run.iter().filter_map(|line| split_number(line.text));
    let is_index = |text: NumberedText| {
        text.number == 0 || (!text.has_cat_layout && sacct::is_row(text.content))
    };
    if texts.clone().next().is_none_or(is_index) {
        return false;
    }
    texts.any(|text| {
        text.has_cat_layout
            || match SectionKind::from_line(text.content, "") {
                None | Some(SectionKind::Hardware(Format::Csv | Format::LscpuTable)) => false,
                Some(kind) => kind.is_config() || run.len() > 1,
            }
    })
}

/// Splits a line as `cat -n`, `nl`, `grep -n`, `less -N`, `bat` or an editor prints it.
fn split_number(line: &str) -> Option<NumberedText<'_>> {
    let text = line.trim_ascii_start();
    let digit_count = text.bytes().take_while(u8::is_ascii_digit).count();
    if digit_count == 0 {
        return None;
    }
    let (digits, rest) = text.split_at(digit_count);
    let content = match rest.bytes().next() {
        None => rest,
        Some(b'\t') => &rest[1..],
        Some(b' ') => rest.trim_start().strip_prefix('│').unwrap_or(&rest[1..]),
        // A time, a date or a range continues with a digit.
        Some(b':' | b'-') if !rest[1..].starts_with(|c: char| c.is_ascii_digit()) => &rest[1..],
        Some(_) => return None,
    };
    Some(NumberedText {
        number: digits.parse().ok()?,
        content,
        has_cat_layout: rest.starts_with('\t') && line.len() - rest.len() == CAT_NUMBER_WIDTH,
    })
}

/// Returns the statement of a line that is inline code, or that starts or ends a span of it.
fn strip_backticks(line: Line) -> Option<Line> {
    let text = line.text.trim_ascii_end();
    let text = text.strip_suffix(['.', ',']).unwrap_or(text);
    let unindented = text.trim_start_matches([' ', '\t', '-', '*']);
    if !unindented.starts_with('`') && !text.ends_with('`') {
        return None;
    }
    let start = unindented.trim_start_matches('`');
    let code = start.trim_end_matches('`');
    if code.contains('`') || !syntax::is_statement(code) {
        return None;
    }
    Some(Line {
        text: code,
        prefix_length: line.prefix_length + text.len() - start.len(),
        ..line
    })
}

//! Detects the configuration lines that a mail program or a ticket system wrapped.

use gresmap_base::Line;
use gresmap_slurm::{schema, syntax};

use super::section::Section;

/// No program wraps text at fewer columns than this.
pub const MIN_WRAP_WIDTH: usize = 60;

/// Sets [`Line::is_wrapped`] on each line of `section` that the next line continues.
pub fn mark_wrapped_lines(section: &mut Section) {
    if section.is_verbatim || section.is_template || !section.kind.is_config() {
        return;
    }
    let mut record_start = "";
    let mut is_previous_wrapped = false;
    for index in 1..section.lines.len() {
        let next_text = section.lines[index].text;
        let line = &mut section.lines[index - 1];
        if !is_previous_wrapped || schema::is_record_start(line.text) {
            record_start = line.text;
        }
        line.is_wrapped = could_overflow(line, next_text)
            && !has_comment_or_continuation(line.text)
            && schema::is_record_continuation(record_start, next_text);
        is_previous_wrapped = line.is_wrapped;
    }
}

/// Wrapping moves the first word of `next_text` down only if it does not fit at the end of `line`.
fn could_overflow(line: &Line, next_text: &str) -> bool {
    let line_width = line.prefix_length + line.text.trim_end().len();
    let word_width = next_text.split_whitespace().next().map_or(0, str::len);
    line_width + 1 + word_width > MIN_WRAP_WIDTH
}

fn has_comment_or_continuation(text: &str) -> bool {
    let (code, has_continuation) = syntax::strip_comment_and_continuation(text);
    has_continuation || code != text.trim_end()
}

//! The lines that the scanner has not yet assigned to a section.

use std::cell::Cell;

use gresmap_base::Line;

use super::prose::is_prose;

/// The scanner asks about these lines once for each further line, so the answers are incremental.
#[derive(Default)]
pub struct PendingLines<'a> {
    lines: Vec<Line<'a>>,
    /// This many leading lines are known not to be prose.
    non_prose_count: Cell<usize>,
    /// This many leading lines are known not to be blank.
    non_blank_count: Cell<usize>,
}

impl<'a> PendingLines<'a> {
    pub fn as_slice(&self) -> &[Line<'a>] {
        &self.lines
    }

    pub fn push(&mut self, line: Line<'a>) {
        self.lines.push(line);
    }

    /// Removes and returns the lines from `index` on.
    pub fn split_off(&mut self, index: usize) -> Vec<Line<'a>> {
        self.reset_counts();
        self.lines.split_off(index)
    }

    pub fn move_into(&mut self, target: &mut Vec<Line<'a>>) {
        self.reset_counts();
        target.append(&mut self.lines);
    }

    pub fn has_prose(&self) -> bool {
        self.has_match(&self.non_prose_count, is_prose)
    }

    pub fn has_blank_line(&self) -> bool {
        self.has_match(&self.non_blank_count, |text| text.trim().is_empty())
    }

    /// Resumes the search after the `checked_count` lines that did not match, and updates that count.
    fn has_match(&self, checked_count: &Cell<usize>, is_match: fn(&str) -> bool) -> bool {
        for line in &self.lines[checked_count.get()..] {
            if is_match(line.text) {
                return true;
            }
            checked_count.update(|count| count + 1);
        }
        false
    }

    fn reset_counts(&self) {
        self.non_prose_count.set(0);
        self.non_blank_count.set(0);
    }
}

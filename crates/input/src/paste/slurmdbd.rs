//! Finds the lines of slurmdbd.conf in a paste. It shares some keys with slurm.conf, and often
//! follows it with no prompt in between.

use std::ops::Range;

use gresmap_base::{Line, strip_prefix_ignore_case};
use gresmap_slurm::schema::{
    ConfigKind, SLURMDBD_KEY_PREFIXES, SLURMDBD_SHARED_KEYS, contains_key,
};
use gresmap_slurm::syntax;

use super::prompt::Prompt;

/// Fewer of its own keys among other configuration are more likely a mistake in that file.
const MIN_EMBEDDED_KEY_COUNT: usize = 3;

/// Returns the ascending index ranges of `lines` that are a slurmdbd.conf.
pub fn find_slurmdbd_ranges(lines: &[Line]) -> Vec<Range<usize>> {
    if !lines.iter().any(|line| has_slurmdbd_key(line.text)) {
        return Vec::new();
    }
    let mut ranges = Vec::new();
    let mut start = 0;
    for run in lines.split(|line| !fits_slurmdbd_conf(line.text)) {
        let end = start + run.len();
        let mut neighbors = [start.checked_sub(1), Some(end)]
            .into_iter()
            .filter_map(|index| lines.get(index?));
        let is_embedded = neighbors.any(|line| syntax::is_statement(line.text));
        let key_count = run
            .iter()
            .filter(|line| has_slurmdbd_key(line.text))
            .count();
        if key_count >= MIN_EMBEDDED_KEY_COUNT || (key_count > 0 && !is_embedded) {
            let is_statement = |line: &Line| syntax::is_statement(line.text);
            let first = run.iter().position(is_statement).unwrap_or(0);
            let last = run.iter().rposition(is_statement).unwrap_or(0);
            ranges.push(start + first..start + last + 1);
        }
        start = end + 1;
    }
    ranges
}

/// Whether `text` sets a key that only slurmdbd.conf has.
fn has_slurmdbd_key(text: &str) -> bool {
    let text = text.trim_start();
    SLURMDBD_KEY_PREFIXES
        .iter()
        .any(|prefix| strip_prefix_ignore_case(text, prefix).is_some())
        && syntax::is_statement(text)
}

fn fits_slurmdbd_conf(text: &str) -> bool {
    let text = text.trim();
    if text.is_empty() || text.starts_with('#') {
        return Prompt::parse(text).is_none();
    }
    let Some((key, _)) = text.split_once('=') else {
        return false;
    };
    syntax::is_statement(text)
        && (ConfigKind::detect_from_line(text).is_none()
            || contains_key(SLURMDBD_SHARED_KEYS, key.trim_end()))
}

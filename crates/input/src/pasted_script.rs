//! Finds a job script in a paste that also has the job's output.

use std::ops::Range;

use gresmap_slurm::request;

use crate::{logs, probe};

/// A script can name an error after one of these words.
const QUOTING_WORDS: [&str; 4] = ["#", "echo", "grep", "egrep"];
const TRACEBACK_HEADER: &str = "Traceback (most recent call last)";

/// Returns the byte range of the first job script in `text`, without any output directly below it.
pub fn find_job_script(text: &str) -> Option<Range<usize>> {
    let range = request::find_job_script(text)?;
    let lines = text[range.clone()].split_inclusive('\n');
    let script_lines = lines.take_while(|line| !starts_job_output(line));
    let length: usize = script_lines.map(str::len).sum();
    Some(range.start..range.start + length)
}

fn starts_job_output(line: &str) -> bool {
    let is_output =
        line.contains(TRACEBACK_HEADER) || probe::is_probe_line(line) || logs::is_job_error(line);
    let mut words = line.split_whitespace();
    is_output && !line.starts_with('#') && !words.any(|word| QUOTING_WORDS.contains(&word))
}

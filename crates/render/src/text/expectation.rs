//! Formats the result of `--expect`.

use gresmap_base::format_count;
use itertools::Itertools;

use crate::report::{Expectation, Verdict};

/// Formats a line for each job that fails its expectation, and then the totals.
pub fn format_expectations(expectations: &[Expectation], expected: &[Verdict]) -> String {
    let expected_text = expected.iter().join(" or ");
    let mut output = String::new();
    let mut met_count = 0;
    for job in expectations {
        let name = job.name.lines().next().unwrap_or_default();
        if job.is_met {
            met_count += 1;
        } else if expected.contains(&job.verdict) {
            output += &format!("FAILED {name}: {}\n", format_count(job.flaw_count, "flaw"));
        } else {
            output += &format!("FAILED {name}: {}, expected {expected_text}\n", job.verdict);
        }
    }
    let total = format_count(expectations.len(), "job");
    output + &format!("{met_count} of {total} as expected ({expected_text}).\n")
}

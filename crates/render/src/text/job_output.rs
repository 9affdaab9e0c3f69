//! Formats the report of a job's errors and of the probe.

use gresmap_base::format_count;

use super::layout::format_table;
use crate::report::{JobOutput, PROBE_HEADINGS, ProbeTask};

/// Formats a paragraph for each kind of error, and a table for each step that ran the probe.
pub fn format_job_output(output: &JobOutput) -> String {
    let mut sections = Vec::new();
    for error in &output.errors {
        sections.push(format!(
            "Error: {}\n  {}: {}\n  {}\n",
            error.message,
            format_count(error.message_count, "message"),
            error.meaning,
            error.explanation
        ));
    }
    for probe in &output.probes {
        let mut text = format!(
            "Probe of step {}.{}\n  {}\n",
            probe.job_id, probe.step_id, probe.summary
        );
        text += &format_table(
            &PROBE_HEADINGS,
            probe.tasks.iter().map(ProbeTask::format_cells),
        );
        for note in &probe.notes {
            text += &format!("  - {note}\n");
        }
        sections.push(text);
    }
    sections.join("\n")
}

//! Compares what a job printed with its predicted placement: its errors, and the probe's lines.

mod errors;
mod probe;
mod real_allocation;

use gresmap_analysis::Analysis;
use gresmap_input::paste::SectionKind;

pub use errors::{Diagnosis, ErrorCause, diagnose_error, list_job_errors};
pub use probe::{
    ProbeComparison, ProbeField, ProbeObstacle, ProbedStep, TaskComparison, TaskPrediction,
    compare_probe, find_recorded_request, list_probed_steps,
};
pub use real_allocation::{PredictionBasis, predict_finished_job};

/// Whether the input has an error that only a job prints, or a line of the probe.
pub fn has_job_output(analysis: &Analysis) -> bool {
    let mut sections = analysis.input.sections();
    !analysis.log_summary.job_errors.is_empty()
        || sections.any(|section| section.kind == SectionKind::Probe)
}

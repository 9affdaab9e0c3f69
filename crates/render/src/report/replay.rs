//! The report of `gresmap replay`.

use gresmap_analysis::Analysis;
use gresmap_simulation::replay::{PolicyEffect, ReplayOutcome, ShapeUsage, Usage};
use gresmap_slurm::sacct::format_time;
use itertools::Itertools;
use serde::Serialize;

use crate::explain::list_replay_notes;

const HOUR_SECONDS: f64 = 3600.0;
/// Of the shapes of jobs, only the first are reported.
const MAX_SHAPES: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Replay {
    /// The first start of a job, in the time zone of sacct's output.
    pub start: String,
    /// The last end of a job.
    pub end: String,
    /// Each run of a requeued job counts.
    pub job_count: u64,
    #[serde(flatten)]
    pub recorded: GpuUsage,
    /// The same jobs under the files of `--after`.
    pub after: Option<ReplayAfter>,
    /// What the replay does not model, and the rows that it could not follow exactly.
    pub notes: Vec<String>,
    pub assumptions: Vec<String>,
    /// The Slurm release that the answers are for.
    pub release: &'static str,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GpuUsage {
    /// A GPU is used while a job holds it, whole or as shares.
    pub used_gpu_hours: f64,
    /// With the stranded ones.
    pub idle_gpu_hours: f64,
    pub stranded_gpu_hours: f64,
    /// The part of `stranded_gpu_hours` that the defaults cause without any job.
    pub stranded_by_defaults_gpu_hours: f64,
    /// The shapes whose jobs stranded the most GPU-hours, at most 100.
    pub worst_shapes: Vec<RequestShape>,
    /// Consecutive intervals of equal length from `start` to `end`. The last may be shorter.
    pub samples: Vec<UsageSample>,
}

/// The mean GPUs of one interval.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct UsageSample {
    pub start: String,
    pub used_gpus: f64,
    /// With the stranded ones.
    pub idle_gpus: f64,
    pub stranded_gpus: f64,
}

/// The jobs that have one partition and the same recorded totals.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RequestShape {
    pub partition: Option<String>,
    pub nodes: u32,
    pub gres: String,
    pub cpus: u32,
    pub mem_mb: Option<u64>,
    pub job_count: u64,
    /// Those that they stranded, or for jobs that did not fit those that they had used.
    pub gpu_hours: f64,
    /// The job with the most of `gpu_hours`.
    pub example_job_id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReplayAfter {
    #[serde(flatten)]
    pub usage: GpuUsage,
    /// The jobs that would have fitted on no nodes at their start. They are left out of the hours.
    pub unfitted_job_count: u64,
    /// Their shapes, the most jobs first, at most 100.
    pub unfitted_shapes: Vec<RequestShape>,
    /// The jobs that would have fitted only on other nodes.
    pub moved_job_count: u64,
    /// The jobs that the new defaults give other CPUs or memory.
    pub resized_job_count: u64,
}

/// `analysis` is that of the recorded configuration.
pub fn build_replay(outcome: &ReplayOutcome, analysis: &Analysis) -> Replay {
    Replay {
        start: format_time(outcome.period.start),
        end: format_time(outcome.period.end),
        job_count: outcome.counts.total,
        recorded: build_usage(&outcome.recorded),
        after: outcome.after.as_ref().map(build_after),
        notes: list_replay_notes(outcome),
        assumptions: analysis.assumptions.clone(),
        release: analysis.cluster.release.as_str(),
    }
}

fn build_usage(usage: &Usage) -> GpuUsage {
    let samples = usage.samples.iter().map(|sample| UsageSample {
        start: format_time(sample.start_time),
        used_gpus: sample.gpus.used,
        idle_gpus: sample.gpus.idle,
        stranded_gpus: sample.gpus.stranded,
    });
    GpuUsage {
        used_gpu_hours: usage.total.used / HOUR_SECONDS,
        idle_gpu_hours: usage.total.idle / HOUR_SECONDS,
        stranded_gpu_hours: usage.total.stranded / HOUR_SECONDS,
        stranded_by_defaults_gpu_hours: usage.stranded_by_defaults / HOUR_SECONDS,
        worst_shapes: build_shapes(&usage.stranding_shapes),
        samples: samples.collect(),
    }
}

fn build_after(effect: &PolicyEffect) -> ReplayAfter {
    ReplayAfter {
        usage: build_usage(&effect.usage),
        unfitted_job_count: effect.count_unfitted_jobs(),
        unfitted_shapes: build_shapes(&effect.unfitted_shapes),
        moved_job_count: effect.moved_job_count,
        resized_job_count: effect.resized_job_count,
    }
}

fn build_shapes(shapes: &[ShapeUsage]) -> Vec<RequestShape> {
    let shapes = shapes.iter().take(MAX_SHAPES).map(|usage| RequestShape {
        partition: usage.partition.clone(),
        nodes: usage.shape.node_count,
        gres: usage.shape.gres.iter().join(","),
        cpus: usage.shape.cpu_count,
        mem_mb: usage.shape.memory_mb,
        job_count: usage.job_count,
        gpu_hours: usage.gpu_seconds / HOUR_SECONDS,
        example_job_id: usage.example_job_id.clone(),
    });
    shapes.collect()
}

//! The result of a replay.

use std::ops::Range;

use gresmap_slurm::sacct::{HistoryError, JobShape};

use crate::timeline::PreconditionError;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    #[error("The input has no output of sacct with its header.")]
    NoHistory,
    #[error(transparent)]
    History(#[from] HistoryError),
    #[error(
        "Line {0} is no row of its sacct header, and no other has a job. Times must be in sacct's \
         default format, or in seconds since 1970."
    )]
    InvalidRows(usize),
    #[error("The output of sacct has no job that ran for a second or more.")]
    NoJobs,
    #[error("No job in the output of sacct ran on a node that the configuration defines.")]
    UnknownNodes,
    #[error(
        "A replay needs the cluster's nodes. Add slurm.conf, or the output of `scontrol show node`."
    )]
    NoNodes,
    #[error(transparent)]
    Precondition(#[from] PreconditionError),
    #[error("The new files define no nodes. Give the whole slurm.conf with its change.")]
    NoNodesAfter,
    #[error("With the new files: {0}")]
    PreconditionAfter(PreconditionError),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReplayOutcome {
    /// From the first start to the last end, in the seconds of a
    /// [`JobRecord`](gresmap_slurm::sacct::JobRecord).
    pub period: Range<i64>,
    pub counts: RecordCounts,
    pub recorded: Usage,
    /// `None` unless another configuration was given.
    pub after: Option<PolicyEffect>,
}

/// Numbers of runs. A requeued job has several.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RecordCounts {
    /// Those that were replayed.
    pub total: u64,
    /// Those of them that hold a GPU or a share of one.
    pub with_gpus: u64,
    /// Those of them that had not ended.
    pub running: u64,
    /// Those of them without a node list, whose nodes were chosen.
    pub without_nodes: u64,
    /// Those of them that the allocator refused, and that took what was free on their nodes.
    pub conflicting: u64,
    /// Those with nodes that the configuration lacks. Their part on other nodes was replayed.
    pub with_unknown_nodes: u64,
    /// The 1-based numbers of the rows that could not be parsed.
    pub invalid_line_numbers: Vec<usize>,
}

/// The use of the GPUs under one configuration.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// In GPU-seconds.
    pub total: Capacity,
    /// Consecutive intervals that cover the period.
    pub samples: Vec<Sample>,
    /// The GPU-seconds that are stranded without any job's part in it.
    pub stranded_by_defaults: f64,
    /// The shapes whose jobs stranded GPUs, the most GPU-seconds first.
    pub stranding_shapes: Vec<ShapeUsage>,
}

/// An amount of GPUs or of GPU-seconds, by state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Capacity {
    pub used: f64,
    pub idle: f64,
    /// A part of `idle`.
    pub stranded: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub start_time: i64,
    /// The mean GPUs until the next sample.
    pub gpus: Capacity,
}

/// The jobs that have one partition and one shape.
#[derive(Clone, Debug, PartialEq)]
pub struct ShapeUsage {
    pub partition: Option<String>,
    pub shape: JobShape,
    pub job_count: u64,
    pub gpu_seconds: f64,
    /// The job with the most of `gpu_seconds`.
    pub example_job_id: String,
}

/// The same jobs under another configuration.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PolicyEffect {
    pub usage: Usage,
    /// The jobs that got other CPUs or memory from the defaults.
    pub resized_job_count: u64,
    /// The jobs that fitted only on other nodes.
    pub moved_job_count: u64,
    /// The shapes of the jobs that fitted on no nodes at their start, the most jobs first. Their
    /// GPU-seconds are those that they used in the record.
    pub unfitted_shapes: Vec<ShapeUsage>,
}

impl ReplayError {
    /// Whether the output of another sacct command would resolve it.
    pub fn needs_other_output(&self) -> bool {
        matches!(
            self,
            Self::NoHistory | Self::History(_) | Self::InvalidRows(_) | Self::NoJobs
        )
    }
}

impl Capacity {
    pub(super) fn add_scaled(&mut self, other: Self, factor: f64) {
        self.used += other.used * factor;
        self.idle += other.idle * factor;
        self.stranded += other.stranded * factor;
    }
}

impl PolicyEffect {
    pub fn count_unfitted_jobs(&self) -> u64 {
        self.unfitted_shapes.iter().map(|item| item.job_count).sum()
    }
}

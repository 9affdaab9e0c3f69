//! Predicts `--gres=gpu:N` and `--gpus=N` for each GPU count N.

use gresmap_analysis::Analysis;
use gresmap_slurm::Scheduler;
use gresmap_slurm::config::Partition;
use gresmap_slurm::scheduler::JobOutcome;

use crate::partitions::{format_request, iter_node_definitions};
use crate::timeline::Timeline;
use crate::warnings::{PlacementWarning, find_placement_warnings};

/// The largest GPU count of a sweep.
const MAX_GPU_COUNT: u64 = 32;

/// The predictions for one GPU count.
#[derive(Clone, Debug, PartialEq)]
pub struct SweepPoint {
    pub gpu_count: u64,
    /// The prediction for `--gres=gpu:N`.
    pub per_node: Prediction,
    /// The prediction for `--gpus=N`.
    pub per_job: Prediction,
}

/// A request and its predicted outcome.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    pub request: String,
    pub outcome: JobOutcome,
    pub warnings: Vec<PlacementWarning>,
}

/// Predicts both requests in `partition` for each GPU count, from 1 to one more than its largest
/// node has.
pub fn sweep_gpu_counts(
    partition: &Partition,
    analysis: &Analysis,
    timeline: &Timeline,
) -> Vec<SweepPoint> {
    let cluster = &analysis.cluster;
    let scheduler = timeline.scheduler(cluster);
    let predict_options = |options: String| {
        predict_request(
            format_request(&options, partition, cluster),
            &scheduler,
            analysis,
        )
    };
    let max_gpus_per_node = iter_node_definitions(partition, cluster)
        .map(|definition| definition.gres_count("gpu"))
        .max()
        .unwrap_or(0);
    let last_gpu_count = max_gpus_per_node.saturating_add(1).min(MAX_GPU_COUNT);
    (1..=last_gpu_count)
        .map(|gpu_count| SweepPoint {
            gpu_count,
            per_node: predict_options(format!("--gres=gpu:{gpu_count}")),
            per_job: predict_options(format!("--gpus={gpu_count}")),
        })
        .collect()
}

fn predict_request(request: String, scheduler: &Scheduler, analysis: &Analysis) -> Prediction {
    let outcome = scheduler.predict(&request);
    let warnings = find_placement_warnings(&outcome, scheduler.state(), analysis);
    Prediction {
        request,
        outcome,
        warnings,
    }
}

//! The table that compares `--gres=gpu:N` with `--gpus=N`.

use gresmap_analysis::Analysis;
use gresmap_simulation::Timeline;
use gresmap_simulation::sweep::{Prediction, sweep_gpu_counts};
use gresmap_slurm::Cluster;
use gresmap_slurm::config::Partition;

use crate::{explain, markdown};

/// The column headings of the table.
pub const SWEEP_HEADINGS: [&str; 3] = ["N", "--gres=gpu:N", "--gpus=N"];

/// The results of both requests for one GPU count.
#[derive(Clone, Debug, PartialEq)]
pub struct SweepRow {
    pub gpu_count: u64,
    /// The result of `--gres=gpu:N`.
    pub per_node: SweepCell,
    /// The result of `--gpus=N`.
    pub per_job: SweepCell,
}

/// The result of one request.
#[derive(Clone, Debug, PartialEq)]
pub struct SweepCell {
    pub request: String,
    /// The allocation, or the reason that there is none.
    pub summary: String,
    /// The first placement warning.
    pub warning: Option<String>,
}

impl SweepRow {
    /// Whether the two cells show different results.
    pub fn has_difference(&self) -> bool {
        self.per_node.summary != self.per_job.summary
    }
}

/// Builds a row for each GPU count, from 1 to one more than the partition's largest node has.
pub fn build_sweep_table(
    partition: &Partition,
    analysis: &Analysis,
    timeline: &Timeline,
) -> Vec<SweepRow> {
    sweep_gpu_counts(partition, analysis, timeline)
        .into_iter()
        .map(|point| SweepRow {
            gpu_count: point.gpu_count,
            per_node: build_cell(point.per_node, &analysis.cluster),
            per_job: build_cell(point.per_job, &analysis.cluster),
        })
        .collect()
}

/// Formats `rows` as a Markdown table.
pub fn format_sweep_markdown(rows: &[SweepRow]) -> String {
    let format_cell = |cell: &SweepCell| match &cell.warning {
        Some(warning) => format!("{}. {warning}", cell.summary),
        None => cell.summary.clone(),
    };
    let rows: Vec<Vec<String>> = rows
        .iter()
        .map(|row| {
            vec![
                row.gpu_count.to_string(),
                format_cell(&row.per_node),
                format_cell(&row.per_job),
            ]
        })
        .collect();
    markdown::format_table(&SWEEP_HEADINGS, &rows)
}

fn build_cell(prediction: Prediction, cluster: &Cluster) -> SweepCell {
    let jobs = prediction.outcome.list_known_allocations();
    let summary = match jobs.first().copied().unwrap_or_default() {
        [] => explain::format_headline(&prediction.outcome, cluster),
        [allocation] => format!(
            "{}: GPU IDX {}, core {}",
            cluster.node(allocation.node).name,
            allocation.gpu_indexes(cluster),
            allocation.cores
        ),
        allocations => explain::format_gpu_total(allocations, cluster),
    };
    let first_warning = prediction.warnings.first();
    SweepCell {
        request: prediction.request,
        summary,
        warning: first_warning.map(|warning| explain::format_warning(warning, cluster)),
    }
}

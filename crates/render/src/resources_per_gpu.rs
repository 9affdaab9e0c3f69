//! The table of per-GPU limits.

use gresmap_base::format_count;
use gresmap_simulation::form::format_memory;
use gresmap_simulation::per_gpu_limits::{PerGpuLimits, TrialFailure, find_per_gpu_limits};
use gresmap_slurm::Cluster;
use gresmap_slurm::config::Partition;
use itertools::Itertools;

use crate::{explain, markdown};

/// The column headings of the table.
pub const HEADINGS: [&str; 5] = [
    "Nodes",
    "GPUs",
    "Cores per GPU",
    "Memory per GPU",
    "Options",
];

/// Builds a row under [`HEADINGS`] for each kind of GPU node in `partition`.
pub fn build_rows(partition: &Partition, cluster: &Cluster) -> Vec<Vec<String>> {
    let limits = find_per_gpu_limits(partition, cluster);
    limits.iter().map(|item| build_row(item, cluster)).collect()
}

/// Formats the `rows` of [`build_rows`] as Markdown, for a site's documentation.
pub fn format_markdown(rows: &[Vec<String>]) -> String {
    markdown::format_table(&HEADINGS, rows)
}

fn build_row(limits: &PerGpuLimits, cluster: &Cluster) -> Vec<String> {
    let definition = cluster.node(limits.nodes[0]).definition;
    let mut row = vec![
        cluster.format_hostlist(limits.nodes.iter().copied()),
        match limits.size {
            Err(TrialFailure::TooManyGroups) => "-".into(),
            _ => definition.gres_by_name("gpu").join(", "),
        },
    ];
    row.extend(match &limits.size {
        Ok(size) => [
            size.core_count.to_string(),
            size.memory_mb.map_or_else(|| "-".into(), format_memory),
            size.format_options(),
        ],
        Err(failure) => ["-".into(), "-".into(), format_failure(failure, cluster)],
    });
    row
}

fn format_failure(failure: &TrialFailure, cluster: &Cluster) -> String {
    match failure {
        TrialFailure::TooManyGroups => "Not tried: too many kinds of node".to_owned(),
        TrialFailure::TooManyGpus => "Not tried: too many GPUs".to_owned(),
        TrialFailure::JobBlocked {
            running_count: 0,
            outcome,
        } => explain::format_headline(outcome, cluster),
        TrialFailure::JobBlocked {
            running_count,
            outcome,
        } => format!(
            "After {} of one core, the next is {}",
            format_count(running_count, "job"),
            explain::format_headline(outcome, cluster)
        ),
    }
}

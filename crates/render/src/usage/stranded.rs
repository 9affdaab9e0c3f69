//! Summarises the stranded GPUs by node, partition and job.

use std::cmp::Reverse;

use gresmap_base::format_count;
use gresmap_slurm::hostlist;
use indexmap::IndexMap;

use super::summary::{SummaryTable, UsageSummary};
use crate::explain::describe_shortage;
use crate::map::format_memory_size;
use crate::report::{HeldResources, Stranded, StrandedNode, StrandingJob};

const MAX_ROWS: usize = 50;

pub fn summarize_stranded(report: &Stranded) -> UsageSummary {
    let mut tables = Vec::new();
    if report.partitions.iter().any(|item| item.stranded_gpus > 0) {
        tables = vec![
            build_cause_table(&report.nodes),
            build_node_table(&report.nodes),
            build_partition_table(report),
        ];
    }
    let unknown_note = report.unknown_nodes.iter().map(|hostlist| {
        format!(
            "Left out, since the output does not show which of their GPUs are in use: {hostlist}. \
             `scontrol -d show node` settles it."
        )
    });
    UsageSummary::new(format_headline(report), tables, unknown_note.collect())
}

fn format_headline(report: &Stranded) -> String {
    let idle_gpus = format_count(report.idle_gpus, "idle GPU");
    match report.stranded_gpus {
        0 if report.unknown_nodes.is_some() => "No GPU is known to be stranded.".to_owned(),
        0 if report.idle_gpus == 0 => "No GPU is idle on a node that accepts jobs.".to_owned(),
        0 => format!("No GPU is stranded, of {idle_gpus}."),
        count => format!(
            "{count} of {idle_gpus} {} stranded: `--gres=gpu:1` jobs with the default CPUs and \
             memory do not start there.",
            if count == 1 { "is" } else { "are" }
        ),
    }
}

/// A job on several nodes has one row, with what it holds on the first.
fn build_cause_table(nodes: &[StrandedNode]) -> SummaryTable {
    let mut nodes_by_cause: IndexMap<String, Vec<&StrandedNode>> = IndexMap::new();
    for node in nodes {
        nodes_by_cause
            .entry(format_cause(node))
            .or_default()
            .push(node);
    }
    nodes_by_cause.sort_by_cached_key(|_, nodes| Reverse(count_stranded_gpus(nodes)));
    let rows = nodes_by_cause.into_iter().map(|(cause, nodes)| {
        let job_resources = nodes[0].cause.as_ref().map(|job| job.resources);
        vec![
            cause,
            count_stranded_gpus(&nodes).to_string(),
            format_hostlist(&nodes),
            format_resources(job_resources.or(nodes[0].default_job)),
        ]
    });
    let headings = ["Cause", "Stranded", "Nodes", "Holds on the first"];
    SummaryTable::new("By cause", &headings, rows.collect(), MAX_ROWS)
}

/// Nodes whose other cells are equal share a row.
fn build_node_table(nodes: &[StrandedNode]) -> SummaryTable {
    let mut nodes_by_cells: IndexMap<Vec<String>, Vec<&StrandedNode>> = IndexMap::new();
    for node in nodes {
        let default_job = node.default_job;
        let cells = vec![
            format!("{} of {}", node.stranded_gpus, node.idle_gpus),
            node.gpu_indexes.clone(),
            describe_shortage(node.shortage).to_owned(),
            format_amounts(node.free_cpus, node.free_mem_mb),
            default_job.map_or("never starts".to_owned(), |job| {
                format_amounts(job.cpus, job.mem_mb)
            }),
        ];
        nodes_by_cells.entry(cells).or_default().push(node);
    }
    nodes_by_cells.sort_by_cached_key(|_, nodes| Reverse(count_stranded_gpus(nodes)));
    let rows = nodes_by_cells.into_iter().map(|(mut cells, nodes)| {
        cells.insert(0, format_hostlist(&nodes));
        cells
    });
    let headings = [
        "Nodes",
        "Stranded",
        "IDX",
        "Short of",
        "Free",
        "A default job",
    ];
    SummaryTable::new("By node", &headings, rows.collect(), MAX_ROWS)
}

fn build_partition_table(report: &Stranded) -> SummaryTable {
    let rows = report.partitions.iter().map(|partition| {
        vec![
            format_partition_name(&partition.name),
            partition.stranded_gpus.to_string(),
            partition.idle_gpus.to_string(),
        ]
    });
    let headings = ["Partition", "Stranded for its jobs", "Idle"];
    SummaryTable::new("By partition", &headings, rows.collect(), MAX_ROWS)
}

fn count_stranded_gpus(nodes: &[&StrandedNode]) -> u64 {
    nodes.iter().map(|node| node.stranded_gpus).sum()
}

fn format_hostlist(nodes: &[&StrandedNode]) -> String {
    hostlist::compress(nodes.iter().map(|node| &node.name))
}

fn format_cause(node: &StrandedNode) -> String {
    let Some(StrandingJob { job_id, user, .. }) = &node.cause else {
        return format!("defaults of {}", format_partition_name(&node.partition));
    };
    match (job_id, user) {
        (None, _) => "jobs that are not listed".to_owned(),
        (Some(id), None) => format!("job {id}"),
        (Some(id), Some(user)) => format!("job {id} ({user})"),
    }
}

/// The partition that an excerpt is taken to have has no name.
fn format_partition_name(name: &str) -> String {
    if name.is_empty() { "all nodes" } else { name }.to_owned()
}

fn format_resources(resources: Option<HeldResources>) -> String {
    resources.map_or("-".to_owned(), |held| {
        let amounts = format_amounts(held.cpus, held.mem_mb);
        format!("{}, {amounts}", format_count(held.gpus, "GPU"))
    })
}

fn format_amounts(cpu_count: u64, memory_mb: u64) -> String {
    let memory = format_memory_size(memory_mb);
    format!("{}, {memory}", format_count(cpu_count, "CPU"))
}

//! Finds signs of misplaced links in the output of a running Slurm.

use gresmap_base::{Finding, format_count};
use gresmap_input::logs::LoggedGresTable;
use gresmap_slurm::config::LinkList;
use gresmap_slurm::scontrol::{JobNode, JobSnapshot};
use gresmap_slurm::{Cluster, Release, Scheduler};

use crate::collect::COLLECT_COMMAND;
use crate::model::Analysis;

gresmap_base::rules! {
    /// slurmd's own table has a GPU's -1 in another GPU's column of `Links`.
    ///
    /// Before 21.08, AutoDetect sorted GPUs by device file and left the columns in PCI order. Where minor numbers run
    /// against PCI order, the -1s then lie on the anti-diagonal, and jobs get fewer GPUs than they ask for. Upgrade, or
    /// turn AutoDetect off and write gres.conf out.
    TABLE_LINKS_MISPLACED = "table-links-misplaced", Warning;

    /// A running job holds fewer GPUs on a node than it asked for.
    ///
    /// Slurm does that without a word when `Links=` has a -1 in the wrong column. `slurmd -G` on the node shows it.
    JOB_SHORT_OF_GPUS = "job-short-of-gpus", Warning;
}

/// The maximum number of findings of each rule.
const MAX_FINDINGS: usize = 20;

const WORKAROUND: &str = "AutoDetect does this before 21.08, where minor numbers run against PCI \
                          order. It is fixed in 21.08. Until then, write gres.conf out.";

pub(super) fn check_snapshot(analysis: &Analysis) -> Vec<Finding> {
    let release = analysis.cluster.release;
    let tables = analysis.log_summary.gres_tables.iter();
    let table_findings = tables.filter_map(|table| check_table_links(table, release));
    let job_findings = analysis.snapshot.jobs.iter().filter_map(check_job_gpus);
    table_findings
        .take(MAX_FINDINGS)
        .chain(job_findings.take(MAX_FINDINGS))
        .collect()
}

fn check_job_gpus(job: &JobSnapshot) -> Option<Finding> {
    let requested_count = job.gpus_per_node?;
    let node = job
        .nodes
        .iter()
        .find(|node| (1..requested_count).contains(&count_gpus(node)))?;
    let message = format!(
        "Job {} asked for {} per node and holds {}. \
         Slurm does that when a GPU's `Links` has its -1 in another GPU's column. {WORKAROUND}",
        job.id,
        format_count(requested_count, "GPU"),
        count_gpus(node)
    );
    let finding = JOB_SHORT_OF_GPUS
        .create_finding(message)
        .with_span(job.span)
        .with_nodes(&node.hostlist)
        .with_follow_up_command("slurmd -G");
    Some(finding)
}

fn count_gpus(node: &JobNode) -> u64 {
    let items = node.gres.iter().filter(|item| item.name == "gpu");
    items.map(|item| item.count).fold(0, u64::saturating_add)
}

fn check_table_links(table: &LoggedGresTable, release: Release) -> Option<Finding> {
    let self_indexes: Vec<usize> = table
        .rows
        .iter()
        .map(|row| LinkList::parse(row.links.as_ref()?).find_self_index())
        .collect::<Option<_>>()?;
    let gpu_count = self_indexes.len();
    let has_one_file_per_row = table.rows.iter().all(|row| !row.file.contains([',', '[']));
    if !has_one_file_per_row || self_indexes.iter().copied().eq(0..gpu_count) {
        return None;
    }

    let location = if self_indexes.iter().copied().eq((0..gpu_count).rev()) {
        "on the anti-diagonal"
    } else {
        "in other GPUs' columns"
    };
    let cluster = build_test_cluster(table, release);
    let message = format!(
        "slurmd's table has the -1s of `Links` {location}. \
         So on Slurm {release} {}, while {}. {WORKAROUND}",
        describe_outcome(&cluster, &format!("--gres=gpu:{gpu_count}"), gpu_count),
        describe_outcome(&cluster, &format!("-N1 --gpus={gpu_count}"), gpu_count)
    );
    let mut finding = TABLE_LINKS_MISPLACED
        .create_finding(message)
        .with_span(table.span)
        .with_follow_up_command(COLLECT_COMMAND);
    finding.nodes.clone_from(&table.hostlist);
    Some(finding)
}

/// A cluster of one single-socket node with the links of `table`, to show their effect on jobs.
fn build_test_cluster(table: &LoggedGresTable, release: Release) -> Cluster {
    let mut table = table.clone();
    for row in &mut table.rows {
        row.gres_type = None;
        row.cores = Some("0-63".to_owned());
    }
    let slurm_conf = format!(
        "NodeName=n Sockets=1 CoresPerSocket=64 Gres=gpu:{}",
        table.rows.len()
    );
    Cluster::of_texts(&slurm_conf, &table.to_gres_conf(), None, release)
}

fn describe_outcome(cluster: &Cluster, request: &str, requested_count: usize) -> String {
    let outcome = Scheduler::idle(cluster).predict(request);
    let allocated_count: usize = outcome
        .grants()
        .iter()
        .map(|grant| grant.gpu_indexes(cluster).len())
        .sum();
    if allocated_count == 0 {
        format!("`{request}` never starts")
    } else if allocated_count < requested_count {
        format!(
            "`{request}` gets {} and its step fails",
            format_count(allocated_count, "GPU")
        )
    } else {
        format!("`{request}` works")
    }
}

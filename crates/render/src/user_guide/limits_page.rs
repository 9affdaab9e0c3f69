//! The page with the CPUs and memory per GPU, and the limits of each QOS.

use gresmap_base::format_count;
use gresmap_simulation::form::{NameChoices, list_qos};
use gresmap_simulation::per_gpu_limits::find_per_gpu_limits;
use gresmap_slurm::Cluster;
use gresmap_slurm::accounting::{AccountingRecord, Limit, LimitKind, QosFlag};
use gresmap_slurm::config::{Partition, format_memory};
use itertools::Itertools;

use super::names::{format_node_gpus, format_partition_name};
use crate::explain::format_limit_amount;
use crate::markdown::{format_code_span, join_table_cells};

const INTRODUCTION: &str = "# Limits per GPU\n\nA node runs a job on each of its GPUs at once if \
    no job takes more than this for a GPU. A job that takes more can leave GPUs that nobody can use. \
    The options are `--cpus-per-gpu` and `--mem-per-gpu`.\n";
const HEADINGS: [&str; 3] = ["Node", "CPUs", "Memory"];

pub(super) fn format_limits_page(partitions: &[&Partition], cluster: &Cluster) -> String {
    let mut page = INTRODUCTION.to_owned();
    for partition in partitions {
        let limits = find_per_gpu_limits(partition, cluster);
        if limits.is_empty() {
            continue;
        }
        page += &format!("\n## {}\n\n", format_partition_name(partition));
        let rows = limits.iter().filter_map(|limits| {
            let size = limits.size.as_ref().ok()?;
            let definition = cluster.node(limits.nodes[0]).definition;
            let cores = format_count(definition.shape.core_count(), "core");
            Some(vec![
                format!("{}, {cores}", format_node_gpus(definition)),
                size.cpu_count.to_string(),
                size.memory_mb.map_or_else(|| "-".to_owned(), format_memory),
            ])
        });
        let rows = rows.unique().collect_vec();
        page += &if partition.is_exclusive {
            "Every job gets whole nodes.\n".to_owned()
        } else if rows.is_empty() {
            "No size was found with which jobs of one GPU fill a node.\n".to_owned()
        } else {
            join_table_cells(&HEADINGS, &rows)
        };
    }
    page + &format_qos_sections(partitions, cluster)
}

/// Has a section for each QOS with limits that a job in `partitions` can select or is subject to.
fn format_qos_sections(partitions: &[&Partition], cluster: &Cluster) -> String {
    let enforcement = cluster.slurm_conf.policy.access.enforcement;
    if enforcement.is_some_and(|enforcement| !enforcement.checks_limits)
        || (enforcement.is_none() && !cluster.slurm_conf.is_excerpt)
    {
        return String::new();
    }
    let database = &cluster.site_policy.database;
    let mut sections = Vec::new();
    for partition in partitions {
        let record = (partition.access.qos.as_ref()).and_then(|name| database.find_qos(name));
        let heading = format!("Jobs in {}", format_partition_name(partition));
        sections.extend(record.and_then(|record| format_qos_section(&heading, record)));
    }
    let names = partitions
        .iter()
        .flat_map(|partition| match list_qos(partition, None, cluster) {
            NameChoices::Listed { names, .. } => names,
            NameChoices::Unused | NameChoices::Unlisted => Vec::new(),
        });
    for record in names.unique().filter_map(|name| database.find_qos(&name)) {
        let heading = format!("Jobs with the QOS {}", format_code_span(&record.qos_name));
        sections.extend(format_qos_section(&heading, record));
    }
    sections.concat()
}

fn format_qos_section(heading: &str, record: &AccountingRecord) -> Option<String> {
    if record.limits.is_empty() || record.has_flag(QosFlag::Relative) {
        return None;
    }
    let limits = record.limits.iter();
    let items = limits.map(|limit| format!("- {}\n", describe_limit(limit)));
    Some(format!("\n## {heading}\n\n{}", items.format("")))
}

fn describe_limit(limit: &Limit) -> String {
    let subject = match limit.kind {
        LimitKind::GroupJobs => "Running jobs of all users",
        LimitKind::GroupSubmissions => "Submitted jobs of all users",
        LimitKind::GroupTres => "All running jobs together",
        LimitKind::UserJobs => "Running jobs of a user",
        LimitKind::UserSubmissions => "Submitted jobs of a user",
        LimitKind::UserTres => "A user's running jobs together",
        LimitKind::AccountJobs => "Running jobs of an account",
        LimitKind::AccountSubmissions => "Submitted jobs of an account",
        LimitKind::AccountTres => "An account's running jobs together",
        LimitKind::JobTres | LimitKind::MinTres => "One job",
        LimitKind::NodeTres => "One job on one node",
        LimitKind::WallTime => "The time limit of a job",
        LimitKind::JobTresMinutes => "One job, multiplied by its minutes",
    };
    let bound = match limit.kind {
        LimitKind::MinTres => "at least",
        _ => "at most",
    };
    let amount = format_limit_amount(limit.kind, &limit.tres, limit.amount);
    match limit.tres.as_str() {
        "" => format!("{subject}: {bound} {amount}"),
        tres => {
            let value = format_code_span(&format!("{tres}={amount}"));
            format!("{subject}: {bound} {value}")
        }
    }
}

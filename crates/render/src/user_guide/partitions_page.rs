//! The first page of a site's manual: the notes, and the public partitions.

use gresmap_analysis::Analysis;
use gresmap_base::format_count;
use gresmap_simulation::form::{NameChoices, RequestForm, list_accounts, list_qos};
use gresmap_slurm::Cluster;
use gresmap_slurm::config::{MemorySpec, Partition, format_memory, format_time_limit};
use indexmap::IndexMap;
use itertools::Itertools;

use super::names::{format_node_gpus, format_partition_name};
use super::site_text::SiteText;
use crate::map::format_memory_size;
use crate::markdown::{escape_text, format_code_span, join_table_cells};

/// Further accounts or QOS of a partition are only counted.
const MAX_LISTED_NAMES: usize = 20;
const TIME_EXPLANATION: &str = "The longest time is that of a job with the default QOS, or with \
    the first that its partition requires.";
const LINKS: &str = "- [Example job scripts](examples.md)\n- [Limits per GPU](limits.md)\n\
    - [Maps of the nodes](nodes.md)";

pub(super) fn format_partitions_page(
    partitions: &[&Partition],
    site_text: &SiteText,
    analysis: &Analysis,
) -> String {
    let cluster = &analysis.cluster;
    let mut page = String::from("# Partitions\n\n");
    for paragraph in site_text.list_paragraphs() {
        page += &format!("{}\n\n", escape_text(&paragraph));
    }
    let mut rows = Vec::new();
    let mut sections = String::new();
    for partition in partitions {
        let name = format_partition_name(partition);
        let max_time = RequestForm::default().format_max_time(partition, cluster);
        let max_time = max_time.unwrap_or_else(|| "-".to_owned());
        sections += &format!("\n## {name}\n\n");
        for fact in list_facts(partition, cluster) {
            sections += &format!("- {fact}\n");
        }
        rows.push(vec![name, format_gpu_totals(partition, cluster), max_time]);
    }
    page += &join_table_cells(&["Partition", "GPUs", "Longest time"], &rows);
    format!("{page}\n{TIME_EXPLANATION}\n\n{LINKS}\n{sections}")
}

fn format_gpu_totals(partition: &Partition, cluster: &Cluster) -> String {
    let mut totals: IndexMap<Option<&str>, u64> = IndexMap::new();
    for &node in &partition.node_indexes {
        for item in cluster.node(node).definition.gres_by_name("gpu") {
            let total = totals.entry(item.gres_type.as_deref()).or_default();
            *total = total.saturating_add(item.count);
        }
    }
    if totals.is_empty() {
        return "none".to_owned();
    }
    let mut items = totals
        .into_iter()
        .map(|(gres_type, count)| match gres_type {
            Some(gres_type) => format!("{count} × {}", format_code_span(gres_type)),
            None => count.to_string(),
        });
    items.join(", ")
}

fn list_facts(partition: &Partition, cluster: &Cluster) -> Vec<String> {
    let mut facts = Vec::new();
    if partition.is_default && !partition.is_assumed {
        facts.push("Jobs that name no partition run here.".to_owned());
    }
    facts.extend(describe_nodes(partition, cluster));
    if partition.is_exclusive {
        facts.push("Every job gets whole nodes.".to_owned());
    }
    if partition.min_nodes > 1 {
        facts.push(format!(
            "A job needs at least {} nodes.",
            partition.min_nodes
        ));
    }
    let node_count = partition.node_indexes.len();
    if let Some(count) = (partition.max_nodes).filter(|&count| (count as usize) < node_count) {
        facts.push(format!(
            "A job has at most {}.",
            format_count(count, "node")
        ));
    }
    let default_minutes = partition.access.default_time_minutes;
    if let Some(minutes) = default_minutes.filter(|minutes| (1..u64::MAX).contains(minutes)) {
        let minutes = minutes.min(partition.max_time_minutes.unwrap_or(u64::MAX));
        facts.push(format!(
            "The default time limit is {}.",
            format_time_limit(minutes)
        ));
    }
    facts.extend(describe_default_memory(partition));
    facts.extend(describe_access(partition, cluster));
    facts
}

/// Has one sentence for the nodes of each size.
fn describe_nodes(partition: &Partition, cluster: &Cluster) -> Vec<String> {
    let slurm_conf = &cluster.slurm_conf;
    let get_definition_index = |node: &_| slurm_conf.definition_index(*node);
    let mut node_counts: IndexMap<String, usize> = IndexMap::new();
    let runs = (partition.node_indexes)
        .chunk_by(|left, right| get_definition_index(left) == get_definition_index(right));
    for nodes in runs {
        let definition = cluster.node(nodes[0]).definition;
        let mut amounts = vec![format_node_gpus(definition)];
        amounts.push(format_count(definition.shape.core_count(), "core"));
        // Without `RealMemory=`, a node has 1 MB.
        if definition.memory_mb > 1 {
            let size = format_memory_size(definition.usable_memory_mb());
            amounts.push(format!("{size} of memory"));
        }
        amounts.retain(|amount| !amount.is_empty());
        *node_counts.entry(amounts.join(", ")).or_default() += nodes.len();
    }
    let sizes = node_counts.into_iter();
    sizes
        .map(|(size, count)| format!("{}: {size}.", format_count(count, "node")))
        .collect()
}

fn describe_default_memory(partition: &Partition) -> Option<String> {
    let (megabytes, unit) = match (partition.defaults.memory_per_gpu, partition.defaults.memory) {
        (Some(megabytes), _) => (megabytes, "GPU"),
        (None, Some(MemorySpec::PerCpu(megabytes))) => (megabytes, "CPU"),
        (None, Some(MemorySpec::PerNode(megabytes))) => (megabytes, "node"),
        _ => return None,
    };
    let size = format_memory(megabytes);
    Some(format!("The default memory is {size} per {unit}."))
}

pub(super) fn describe_access(partition: &Partition, cluster: &Cluster) -> Vec<String> {
    let access = &partition.access;
    let mut sentences = Vec::new();
    if !access.groups.is_empty() {
        sentences.push("Only members of certain groups may use it.".to_owned());
    }
    if !access.accounts.is_empty()
        && let NameChoices::Listed { names, .. } = list_accounts(partition, cluster)
    {
        let names = format_names(&names);
        sentences.push(format!("Its accounts, for `--account`, are {names}."));
    }
    if let NameChoices::Listed { names, is_required } = list_qos(partition, None, cluster)
        && (is_required || names.len() > 1)
    {
        let verb = if is_required { "must" } else { "can" };
        let names = format_names(&names);
        sentences.push(format!("A job {verb} select a QOS with `--qos`: {names}."));
    }
    sentences
}

fn format_names(names: &[String]) -> String {
    let listed_names = names.iter().take(MAX_LISTED_NAMES);
    let list = listed_names.map(|name| format_code_span(name)).join(", ");
    match names.len().saturating_sub(MAX_LISTED_NAMES) {
        0 => list,
        other_count => format!("{list} and {other_count} more"),
    }
}

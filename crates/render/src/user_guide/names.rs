//! Names GPUs and partitions in Markdown.

use gresmap_base::format_count;
use gresmap_slurm::config::{NodeDefinition, Partition};
use itertools::Itertools;

use crate::markdown::format_code_span;

/// Formats the GPUs of one node, such as "4 × `a100`".
pub(super) fn format_node_gpus(definition: &NodeDefinition) -> String {
    let mut items = definition
        .gres_by_name("gpu")
        .map(|item| match &item.gres_type {
            Some(gres_type) => format!("{} × {}", item.count, format_code_span(gres_type)),
            None => format_count(item.count, "GPU"),
        });
    items.join(", ")
}

pub(super) fn format_partition_name(partition: &Partition) -> String {
    if partition.is_assumed {
        return "All nodes".to_owned();
    }
    format_code_span(&partition.name)
}

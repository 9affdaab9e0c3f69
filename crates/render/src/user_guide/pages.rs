//! The files of a site's manual. Their names are fixed or numbered, and never come from the input.

use gresmap_analysis::Analysis;
use gresmap_base::format_count;
use gresmap_simulation::partitions::list_public_partitions;
use gresmap_slurm::config::Partition;
use gresmap_slurm::{NodeId, Scheduler};
use itertools::Itertools;

use super::examples_page::format_examples_page;
use super::limits_page::format_limits_page;
use super::names::{format_node_gpus, format_partition_name};
use super::partitions_page::format_partitions_page;
use super::site_text::SiteText;
use crate::map::{UserMap, render_svg_document};
use crate::markdown::format_code_span;

/// Further public partitions are only counted.
const MAX_PARTITIONS: usize = 100;
/// Further kinds of GPU node are only counted.
const MAX_NODE_MAPS: usize = 64;
/// A static image is scaled and not wrapped. At this width, it is still legible on a phone.
const MAP_WIDTH: i32 = 420;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ManualFile {
    pub name: String,
    pub text: String,
}

impl ManualFile {
    fn new(name: impl Into<String>, text: String) -> Self {
        let name = name.into();
        Self { name, text }
    }
}

/// Builds the pages about the public partitions of `analysis`, and then their images.
pub fn build_manual_files(analysis: &Analysis, site_text: &SiteText) -> Vec<ManualFile> {
    let mut public_partitions = list_public_partitions(&analysis.cluster);
    let partitions = (public_partitions.by_ref().take(MAX_PARTITIONS)).collect_vec();
    let index = format_partitions_page(&partitions, site_text, analysis)
        + &format_omission(public_partitions.count(), "more partition");
    let limits = format_limits_page(&partitions, &analysis.cluster);
    let examples = format_examples_page(&partitions, &site_text.presets, analysis);
    let mut files = vec![
        ManualFile::new("index.md", index),
        ManualFile::new("limits.md", limits),
        ManualFile::new("examples.md", examples),
    ];
    files.extend(build_node_files(&partitions, analysis));
    files
}

fn format_omission(count: usize, noun: &str) -> String {
    match count {
        0 => String::new(),
        _ => format!("\nThis page omits {}.\n", format_count(count, noun)),
    }
}

/// Builds nodes.md, and a map for each kind of GPU node that can run jobs.
fn build_node_files(partitions: &[&Partition], analysis: &Analysis) -> Vec<ManualFile> {
    let cluster = &analysis.cluster;
    let scheduler = Scheduler::idle(cluster);
    let groups: Vec<Vec<NodeId>> = partitions
        .iter()
        .flat_map(|partition| partition.node_indexes.iter().copied())
        .filter(|&node| scheduler.state().is_up(node))
        .filter(|&node| cluster.node(node).definition.gres_count("gpu") > 0)
        .sorted()
        .dedup()
        .into_group_map_by(|&node| cluster.class_indexes()[node])
        .into_values()
        .sorted()
        .collect();
    let mut page = String::from("# GPU nodes\n");
    let mut images = Vec::new();
    for (nodes, number) in groups.iter().take(MAX_NODE_MAPS).zip(1..) {
        let map = UserMap::from_idle_nodes(nodes.clone(), analysis);
        let has_node = |partition: &Partition| {
            (nodes.iter()).any(|node| partition.node_indexes.binary_search(node).is_ok())
        };
        let partition_names = (partitions.iter())
            .filter(|partition| !partition.is_assumed && has_node(partition))
            .map(|partition| format_partition_name(partition))
            .join(", ");
        let image_name = format!("nodes-{number}.svg");
        page += &format!(
            "\n## {}\n\n{} with {}{}.\n\n\
             [![The sockets, cores and GPUs of one of these nodes]({image_name})]({image_name})\n",
            format_code_span(&map.format_title(analysis)),
            format_count(nodes.len(), "node"),
            format_node_gpus(cluster.node(nodes[0]).definition),
            match partition_names.as_str() {
                "" => String::new(),
                names => format!(", in {names}"),
            }
        );
        let image = render_svg_document(vec![map.draw(analysis, MAP_WIDTH)]);
        images.push(ManualFile::new(image_name, image));
    }
    if groups.is_empty() {
        page += "\nNo public partition has a GPU node that can run jobs.\n";
    }
    page += &format_omission(groups.len() - images.len(), "more node type");
    images.insert(0, ManualFile::new("nodes.md", page));
    images
}

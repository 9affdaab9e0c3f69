//! Chooses the partitions that suggestions, the sweep, the form and the per-GPU limits use.

use gresmap_slurm::config::{NodeDefinition, Partition, PartitionState};
use gresmap_slurm::request::{OptionName, RequestOption};
use gresmap_slurm::{Cluster, Request};
use itertools::Itertools;

/// Lists the partitions that are advertised to users, in slurm.conf order. Those that only some
/// groups or accounts may use come last.
pub fn list_public_partitions(cluster: &Cluster) -> impl Iterator<Item = &Partition> {
    let partitions = cluster.slurm_conf.partitions.iter();
    let public = partitions.filter(|partition| {
        partition.state == PartitionState::Up
            && (partition.is_default || !partition.is_hidden)
            && !partition.access.is_root_only
            && !partition.access.requires_reservation
    });
    let unrestricted = public.clone().filter(|item| !has_member_list(item));
    unrestricted.chain(public.filter(|item| has_member_list(item)))
}

fn has_member_list(partition: &Partition) -> bool {
    let accounts = &partition.access.accounts;
    !partition.access.groups.is_empty() || (!accounts.is_empty() && !accounts.is_denial)
}

/// Lists the public partitions that have GPUs.
pub fn list_gpu_partitions(cluster: &Cluster) -> impl Iterator<Item = &Partition> {
    list_public_partitions(cluster).filter(|partition| has_gpus(partition, cluster))
}

/// Returns the first of these that has GPUs: the partition called `selected_name`, one that
/// `request` names, the default one, and a public one.
pub fn choose_gpu_partition<'a>(
    selected_name: &str,
    request: &str,
    cluster: &'a Cluster,
) -> Option<&'a Partition> {
    let request = Request::parse_for_release(request, cluster.release).ok();
    let requested_names =
        (request.as_ref()).and_then(|request| request.get_option(OptionName::Partition));
    let partitions = &cluster.slurm_conf.partitions;
    std::iter::once(selected_name)
        .chain(requested_names.iter().flat_map(|names| names.split(',')))
        .filter_map(|name| partitions.iter().find(|partition| partition.has_name(name)))
        .chain(find_default_partition(cluster))
        .find(|partition| has_gpus(partition, cluster))
        .or_else(|| list_gpu_partitions(cluster).next())
}

fn find_default_partition(cluster: &Cluster) -> Option<&Partition> {
    let mut partitions = cluster.slurm_conf.partitions.iter();
    partitions.rfind(|partition| partition.is_default)
}

pub(crate) fn has_gpus(partition: &Partition, cluster: &Cluster) -> bool {
    iter_node_definitions(partition, cluster).any(|definition| definition.gres_count("gpu") > 0)
}

/// Iterates over the definitions of the partition's nodes. One may occur more than once.
pub(crate) fn iter_node_definitions<'a>(
    partition: &'a Partition,
    cluster: &'a Cluster,
) -> impl Iterator<Item = &'a NodeDefinition> {
    let slurm_conf = &cluster.slurm_conf;
    let nodes = partition.node_indexes.iter();
    let indexes = nodes.map(|&node| slurm_conf.definition_index(node)).dedup();
    indexes.map(|index| &slurm_conf.node_definitions[index])
}

/// Returns the option that selects `partition`, or `None` if it is the default one.
pub(crate) fn build_partition_option(
    partition: &Partition,
    cluster: &Cluster,
) -> Option<RequestOption> {
    let default_index = find_default_partition(cluster).map(|default| default.index);
    let is_default = default_index == Some(partition.index);
    (!is_default).then(|| RequestOption::new(OptionName::Partition, &partition.name))
}

/// Formats `options` as a request that runs in `partition`.
pub(crate) fn format_request(options: &str, partition: &Partition, cluster: &Cluster) -> String {
    match build_partition_option(partition, cluster) {
        Some(option) => format!("{option} {options}"),
        None => options.to_owned(),
    }
}

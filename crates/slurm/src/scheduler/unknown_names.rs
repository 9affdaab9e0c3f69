//! Finds the names in a request that the cluster does not have, and those that were likely meant.

use itertools::Itertools;

use crate::config::{NodeDefinition, Partition};
use crate::request::{Constraint, list_requested_gres};
use crate::schema::spelling::suggest_spelling;
use crate::{Cluster, Request, hostlist, limits};

/// The unknown names of one request that are reported.
const MAX_UNKNOWN_NAMES: usize = 8;
/// A shorter part of a name does not identify it.
const MIN_PART_LENGTH: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NameClass {
    Partition,
    Feature,
    Gres,
    /// The types of the GRES of this name.
    GresType(String),
    Node,
    Qos,
    /// The accounts of this user.
    Account(String),
    Reservation,
}

/// A name that does not exist, or that no node of the job's partitions has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownName {
    pub class: NameClass,
    pub name: String,
    pub nearest_name: Option<String>,
    /// Of a type or a feature, those in the job's partitions. Nodes are one host list.
    pub known_names: Vec<String>,
    /// The partitions whose nodes do have the type or the feature.
    pub other_partitions: Vec<String>,
}

impl NameClass {
    /// The names of this class in the input. Empty if the input does not have all of them.
    pub fn list_names<'a>(&self, cluster: &'a Cluster) -> Vec<&'a str> {
        let slurm_conf = &cluster.slurm_conf;
        let database = &cluster.site_policy.database;
        let names: Vec<&str> = match self {
            Self::Partition => (slurm_conf.partitions.iter())
                .map(|partition| partition.name.as_str())
                .collect(),
            Self::Feature | Self::GresType(_) => (slurm_conf.node_definitions.iter())
                .flat_map(|definition| self.list_node_names(definition))
                .collect(),
            Self::Gres => slurm_conf.gres_types.iter().map(String::as_str).collect(),
            Self::Node => cluster.nodes().map(|node| node.name).collect(),
            Self::Qos if database.lists_every_qos() => (database.iter_qos())
                .map(|record| record.qos_name.as_str())
                .collect(),
            Self::Qos => Vec::new(),
            Self::Account(user) => (database.list_associations(user).into_iter())
                .map(|record| record.account.as_str())
                .collect(),
            Self::Reservation => (cluster.site_policy.list_reservations().iter())
                .map(|reservation| reservation.name.as_str())
                .collect(),
        };
        names.into_iter().unique().collect()
    }

    fn list_node_names<'a>(&self, definition: &'a NodeDefinition) -> Vec<&'a str> {
        match self {
            Self::GresType(name) => (definition.gres.iter())
                .filter(|item| item.name == *name)
                .filter_map(|item| item.gres_type.as_deref())
                .collect(),
            _ => (definition.features.iter().map(String::as_str))
                .filter(|feature| !feature.is_empty())
                .collect(),
        }
    }

    /// The types or features of the nodes of `partition`.
    fn list_partition_names<'a>(
        &self,
        partition: &Partition,
        cluster: &'a Cluster,
    ) -> Vec<&'a str> {
        let slurm_conf = &cluster.slurm_conf;
        let nodes = partition.node_indexes.iter();
        let indexes = nodes.map(|&node| slurm_conf.definition_index(node)).dedup();
        indexes
            .flat_map(|index| self.list_node_names(&slurm_conf.node_definitions[index]))
            .collect()
    }
}

impl UnknownName {
    /// Returns `None` if the cluster has `name`, or if the input has no name of `class`.
    pub fn check(class: NameClass, name: &str, cluster: &Cluster) -> Option<Self> {
        let known_names = class.list_names(cluster);
        let mut partitions = cluster.slurm_conf.partitions.iter();
        let is_partition =
            class == NameClass::Partition && partitions.any(|item| item.has_name(name));
        if known_names.is_empty() || is_partition || known_names.contains(&name) {
            return None;
        }
        let mut unknown = Self::new(class, name, &known_names);
        if unknown.class == NameClass::Node {
            unknown.known_names = vec![hostlist::compress(known_names)];
        }
        Some(unknown)
    }

    /// [`Self::check`] for a type or a feature, which a node of `partitions` must have.
    fn check_on_nodes(
        class: NameClass,
        name: &str,
        partitions: &[&Partition],
        cluster: &Cluster,
    ) -> Option<Self> {
        let list_names = |partition| class.list_partition_names(partition, cluster);
        let mut known_names = (partitions.iter().copied())
            .flat_map(list_names)
            .unique()
            .collect_vec();
        if known_names.contains(&name) {
            return None;
        }
        let other_partitions = (cluster.slurm_conf.partitions.iter())
            .filter(|partition| list_names(partition).contains(&name))
            .map(|partition| partition.name.clone())
            .collect_vec();
        if other_partitions.is_empty() {
            known_names = class.list_names(cluster);
        }
        let mut unknown = Self::new(class, name, &known_names);
        unknown
            .nearest_name
            .take_if(|_| !other_partitions.is_empty());
        unknown.other_partitions = other_partitions;
        Some(unknown)
    }

    fn new(class: NameClass, name: &str, known_names: &[&str]) -> Self {
        Self {
            class,
            name: name.to_owned(),
            nearest_name: find_nearest_name(name, known_names).map(str::to_owned),
            known_names: known_names.iter().map(|&name| name.to_owned()).collect(),
            other_partitions: Vec::new(),
        }
    }
}

pub(super) fn list_unknown_names(request: &Request, cluster: &Cluster) -> Vec<UnknownName> {
    let mut unknown_names = Vec::new();
    let mut check_list = |class: NameClass, list: Option<&str>| {
        let names = list.into_iter().flat_map(|list| list.split(','));
        let names = names.take(MAX_UNKNOWN_NAMES);
        unknown_names
            .extend(names.filter_map(|name| UnknownName::check(class.clone(), name, cluster)));
    };
    let access = &request.access;
    let to_lowercase = |name: Option<&str>| name.map(str::to_lowercase);
    check_list(NameClass::Partition, request.partition.as_deref());
    check_list(NameClass::Reservation, access.reservation.as_deref());
    check_list(
        NameClass::Qos,
        to_lowercase(access.qos.as_deref()).as_deref(),
    );
    if let Some(user) = to_lowercase(access.job_user()) {
        let account = to_lowercase(access.account.as_deref());
        check_list(NameClass::Account(user), account.as_deref());
    }
    for list in [&request.nodelist, &request.exclude] {
        if limits::resolve_node_list(list.as_deref(), cluster).is_err() {
            let names = hostlist::expand(list.as_deref().unwrap_or_default()).unwrap_or_default();
            let is_unknown = |name: &&String| cluster.slurm_conf.node_index(name).is_none();
            check_list(
                NameClass::Node,
                names.iter().find(is_unknown).map(String::as_str),
            );
        }
    }
    unknown_names.extend(list_unknown_node_names(request, cluster));
    unknown_names.truncate(MAX_UNKNOWN_NAMES);
    unknown_names
}

/// The unknown GRES, types and features of `request`.
fn list_unknown_node_names(request: &Request, cluster: &Cluster) -> Vec<UnknownName> {
    let features = cluster.release.features();
    let partitions = limits::resolve_partitions(request, cluster)
        .unwrap_or_else(|_| cluster.slurm_conf.partitions.iter().collect());
    let check_on_nodes =
        |class, name| UnknownName::check_on_nodes(class, name, &partitions, cluster);
    let mut unknown_names = Vec::new();
    let requested_gres = list_requested_gres(request, features).into_iter().unique();
    for (name, gres_type) in requested_gres.take(MAX_UNKNOWN_NAMES) {
        let unknown = UnknownName::check(NameClass::Gres, name, cluster)
            .or_else(|| check_on_nodes(NameClass::GresType(name.to_owned()), gres_type?));
        unknown_names.extend(unknown);
    }
    for text in [&request.constraint, &request.node_choice.preferred_features] {
        let text = text.as_deref().unwrap_or_default();
        let constraint = Constraint::parse(text, features).unwrap_or_default();
        let names = constraint.feature_names.into_iter().unique();
        for name in names.take(MAX_UNKNOWN_NAMES) {
            let unknown = check_on_nodes(NameClass::Feature, name);
            // One alternative of `a|b` may be in another partition.
            let is_required =
                |unknown: &UnknownName| unknown.other_partitions.is_empty() || !text.contains('|');
            unknown_names.extend(unknown.filter(is_required));
        }
    }
    unknown_names
}

/// The name that differs from `name` in case, by a typo, or by a prefix or suffix.
fn find_nearest_name<'a>(name: &str, known_names: &[&'a str]) -> Option<&'a str> {
    let mut names = known_names.iter().copied();
    let lowercase_name = name.to_lowercase();
    let overlaps = |known: &&str| {
        let known = known.to_lowercase();
        known.len().min(name.len()) >= MIN_PART_LENGTH
            && (known.contains(&lowercase_name) || lowercase_name.contains(&known))
    };
    (names.clone().find(|known| known.eq_ignore_ascii_case(name)))
        .or_else(|| Some(suggest_spelling(known_names, name)?.word))
        .or_else(|| names.find(overlaps))
}

//! Builds a [`Cluster`] by registering one node of each class.

use std::sync::Arc;

use gresmap_base::Severity;
use gresmap_hardware::{CoreNumbering, CpuShape, Machine};
use rustc_hash::FxHashMap;

use super::classes::{NodeClass, NodeGroup, build_groups, classify_groups};
use super::cloud::check_cloud_autodetect;
use super::model::Cluster;
use crate::Release;
use crate::config::{ConfigSource, Configuration, GresLine, NodeDefinition, is_shared_gres};
use crate::registration::{Registration, RegistrationInput, SocketUnit};
use crate::schema::ConfigKind;

/// The known machines, and which one each node is.
#[derive(Clone, Copy, Debug, Default)]
pub struct NodeHardware<'a> {
    pub machines: &'a [Arc<Machine>],
    /// Indexes into `machines`, in node order. A node past the end has no machine.
    pub machine_index_by_node: &'a [Option<usize>],
}

/// What a core numbering depends on. Classes with the same key share one.
#[derive(PartialEq, Eq, Hash)]
struct CoreNumberingKey {
    machine_index: usize,
    configured_shape: Option<CpuShape>,
}

struct ClassBuilder<'a> {
    machines: &'a [Arc<Machine>],
    core_numberings: FxHashMap<CoreNumberingKey, Option<Arc<CoreNumbering>>>,
}

impl Cluster {
    /// Builds a cluster from the text of its files. `machine` is the hardware of the first node.
    pub fn of_texts(
        slurm_conf: &str,
        gres_conf: &str,
        machine: Option<Arc<Machine>>,
        release: Release,
    ) -> Self {
        let slurm_file = ConfigKind::Slurm.parse_generated(slurm_conf);
        let gres_file = ConfigKind::Gres.parse_generated(gres_conf);
        let sources = [
            ConfigSource::unnamed(ConfigKind::Slurm, &slurm_file),
            ConfigSource::unnamed(ConfigKind::Gres, &gres_file),
        ];
        let hardware = NodeHardware {
            machines: machine.as_slice(),
            machine_index_by_node: &[machine.is_some().then_some(0)],
        };
        Self::register_nodes(
            Configuration::from_sources(&sources, release),
            hardware,
            release,
        )
    }

    /// Registers every node as slurmd and slurmctld of `release` would.
    pub fn register_nodes(
        configuration: Configuration,
        hardware: NodeHardware,
        release: Release,
    ) -> Self {
        let slurm_conf = configuration.slurm_conf;
        let gres_conf = configuration.gres_conf;
        let groups = build_groups(
            &slurm_conf,
            gres_conf.as_ref(),
            hardware.machine_index_by_node,
        );
        let groups_by_class = classify_groups(&groups, &slurm_conf, gres_conf.as_ref());
        let mut cluster = Self::without_classes(release, slurm_conf, gres_conf, groups);
        let mut builder = ClassBuilder {
            machines: hardware.machines,
            core_numberings: FxHashMap::default(),
        };
        for group_indexes in groups_by_class {
            let mut class = builder.build_class(&cluster, group_indexes);
            if let Some(finding) = check_cloud_autodetect(&cluster, &class) {
                cluster.slurm_conf.has_fatal_error |= finding.severity == Severity::Error;
                class.findings.push(finding);
            }
            cluster.add_class(class);
        }
        cluster
    }
}

impl ClassBuilder<'_> {
    fn build_class(&mut self, cluster: &Cluster, group_indexes: Vec<usize>) -> NodeClass {
        let group = &cluster.groups[group_indexes[0]];
        let definition = &cluster.slurm_conf.node_definitions[group.definition_index];
        let core_numbering = self.find_core_numbering(group, definition);
        let input = self.build_registration_input(cluster, group, core_numbering.as_deref());
        let (registration, findings) = Registration::from_input(&input);
        let node_indexes = cluster.collect_group_nodes(&group_indexes);
        NodeClass {
            hostlist: cluster.format_hostlist(node_indexes.iter().copied()),
            node_indexes,
            group_indexes,
            definition_index: group.definition_index,
            machine_index: group.machine_index,
            core_numbering,
            registration: Arc::new(registration),
            findings,
        }
    }

    fn find_core_numbering(
        &mut self,
        group: &NodeGroup,
        definition: &NodeDefinition,
    ) -> Option<Arc<CoreNumbering>> {
        let key = CoreNumberingKey {
            machine_index: group.machine_index?,
            configured_shape: definition.explicit_shape(),
        };
        let core_numbering = self.core_numberings.entry(key).or_insert_with_key(|key| {
            let machine = &self.machines[key.machine_index];
            CoreNumbering::from_machine(machine, key.configured_shape)
                .ok()
                .map(Arc::new)
        });
        core_numbering.clone()
    }

    fn build_registration_input<'a>(
        &'a self,
        cluster: &'a Cluster,
        group: &NodeGroup,
        core_numbering: Option<&'a CoreNumbering>,
    ) -> RegistrationInput<'a> {
        let slurm_conf = &cluster.slurm_conf;
        let node = group.node_indexes[0];
        let definition = &slurm_conf.node_definitions[group.definition_index];
        let gres_lines: Vec<&GresLine> = cluster.group_gres_lines(group).collect();
        let relevant_gres_types = slurm_conf
            .gres_types
            .iter()
            .filter(|name| is_gres_relevant(name, definition, &gres_lines))
            .collect();
        RegistrationInput {
            node_name: slurm_conf.node_name(node),
            gres_types: (!slurm_conf.gres_types.is_empty()).then_some(relevant_gres_types),
            definition,
            socket_unit: SocketUnit::from_config(slurm_conf, Some(definition)),
            has_config_overrides: slurm_conf
                .has_slurmd_parameter(Some(definition), "config_overrides"),
            down_nodes_state: slurm_conf.down_nodes_state(node),
            gres_lines: (!slurm_conf.has_slurmd_error && !cluster.is_gres_conf_fatal_for(node))
                .then_some(gres_lines),
            machine: group.machine_index.map(|index| &*self.machines[index]),
            core_numbering,
            has_gres_conf: group.gres_line_indexes.is_some(),
            release_features: cluster.release.features(),
        }
    }
}

/// Whether the GRES `name` can affect the registration of a node with these lines.
fn is_gres_relevant(name: &str, definition: &NodeDefinition, gres_lines: &[&GresLine]) -> bool {
    let mut line_names = gres_lines.iter().filter_map(|line| line.name());
    name == "gpu"
        || is_shared_gres(name)
        || definition.gres_by_name(name).next().is_some()
        || line_names.any(|pair| pair.value.eq_ignore_ascii_case(name))
}

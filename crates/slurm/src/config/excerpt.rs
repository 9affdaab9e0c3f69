//! Assumes the settings that an excerpt of slurm.conf omits.

use itertools::Itertools;

use super::partition::Partition;
use super::policy::{JobDefaults, MemorySpec};
use super::slurm_conf::SlurmConf;
use super::topology::{BlockLayout, NodeUnit, Topology, TopologyLayout};

const UNTRACKED_MEMORY_ASSUMPTION: &str = "`SelectTypeParameters=CR_Core`";

impl SlurmConf {
    /// Replaces an excerpt's assumption that memory is not tracked, for a live cluster that has
    /// allocated memory. The default amount is unknown, so the minimum is assumed.
    pub fn assume_tracked_memory(&mut self) {
        let mut assumptions = self.assumptions.iter_mut();
        let Some(assumption) = assumptions.find(|text| *text == UNTRACKED_MEMORY_ASSUMPTION) else {
            return;
        };
        *assumption = "`SelectTypeParameters=CR_Core_Memory` with `DefMemPerCPU=1`".to_owned();
        self.policy.tracks_memory = true;
        for partition in &mut self.partitions {
            partition.defaults.memory = Some(MemorySpec::PerCpu(1));
        }
    }

    /// Makes `blocks` the only topology. If `sizes` is empty, the first block gives the base size.
    pub fn assume_blocks(&mut self, blocks: Vec<NodeUnit>, sizes: Vec<usize>) {
        let first_node_count = blocks.first().map_or(0, |block| block.node_indexes.len());
        let layout = BlockLayout {
            base_size: sizes.first().copied().unwrap_or(first_node_count),
            sizes,
            blocks,
            is_assumed: true,
        };
        self.topologies = vec![Topology {
            name: Topology::DEFAULT_NAME.into(),
            layout: TopologyLayout::Block(layout),
            is_known: true,
            enables_one_node_select: false,
        }];
        if !self.release.features().minimizes_block_groups {
            let setting = format!("TopologyPlugin={}", self.topologies[0].layout.plugin_name());
            for partition in &mut self.partitions {
                partition.unmodelled_settings.push(setting.clone());
            }
        }
    }
}

/// Fills in `config`, which must have a node, and records each assumption in it.
pub(super) fn complete_excerpt(config: &mut SlurmConf, job_defaults: JobDefaults) {
    if config.setting("GresTypes").is_none() {
        let items = config
            .node_definitions
            .iter()
            .flat_map(|definition| &*definition.gres);
        config.gres_types = items.map(|item| &item.name).unique().cloned().collect();
        if !config.gres_types.is_empty() {
            config
                .assumptions
                .push(format!("`GresTypes={}`", config.gres_types.join(",")));
        }
    }
    if config.setting("SelectType").is_none() {
        config
            .assumptions
            .push("`SelectType=select/cons_tres`".to_owned());
    }
    if config.setting("TaskPlugin").is_none() {
        config.policy.binds_cpus = true;
        config.policy.constrains_devices = None;
        config
            .assumptions
            .push("`TaskPlugin=task/cgroup,task/affinity`".to_owned());
    }
    if config.partitions.is_empty() {
        config.partitions.push(Partition {
            name: Partition::ASSUMED_NAME.to_owned(),
            is_assumed: true,
            node_indexes: config.node_ids().collect(),
            defaults: job_defaults,
            ..Partition::default()
        });
        config
            .assumptions
            .push("one partition of all nodes".to_owned());
    }
    if !config
        .partitions
        .iter()
        .any(|partition| partition.is_default)
    {
        config.partitions[0].is_default = true;
    }
    // If memory were tracked without a default amount, each job would take all of a node's memory.
    let has_default_memory = config
        .partitions
        .iter()
        .any(|partition| partition.defaults.memory.is_some());
    if config.setting("SelectTypeParameters").is_none() && !has_default_memory {
        config.policy.tracks_memory = false;
        config
            .assumptions
            .push(UNTRACKED_MEMORY_ASSUMPTION.to_owned());
    }
}

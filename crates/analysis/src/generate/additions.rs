//! The files beyond gres.conf and the node lines: what a GPU cluster needs in order to run well.

use gresmap_slurm::config::Partition;

use super::accounting::build_tracked_tres;
use super::blocks::BlockPlan;
use super::confinement::{add_task_plugins, list_cgroup_settings};
use super::files::GeneratedFile;
use super::job_defaults::add_resource_settings;
use super::options::GeneratorOptions;
use super::plan::GenerationPlan;
use super::setting::SettingList;
use super::target::{ExistingFiles, GenerationTarget};
use super::topology::add_topology;

#[derive(Debug)]
pub(crate) struct ClusterAdditions {
    pub slurm_settings: SettingList,
    /// `None` if slurm.conf has a partition, or an included file that was not given may have one.
    pub partition_line: Option<String>,
    pub cgroup_settings: SettingList,
    pub block_plan: BlockPlan,
    pub topology_file: Option<GeneratedFile>,
}

impl ClusterAdditions {
    pub(super) fn new(
        targets: &[GenerationTarget],
        plans: &[GenerationPlan],
        files: &ExistingFiles,
        options: &GeneratorOptions,
    ) -> Self {
        let slurm_conf = files.slurm_conf;
        let mut list = SettingList::default();
        let limits_memory =
            add_resource_settings(&mut list, slurm_conf, plans, options.writes_gpu_defaults);
        add_task_plugins(&mut list, slurm_conf);
        list.settings.extend(build_tracked_tres(slurm_conf, plans));
        let block_plan = BlockPlan::new(files.nvlink_domains, targets, slurm_conf);
        let topology_file = add_topology(&mut list, &block_plan, slurm_conf);

        let lacks_partition =
            slurm_conf.statements.partitions.is_empty() && !files.has_missing_includes;
        Self {
            slurm_settings: list,
            partition_line: lacks_partition.then(|| {
                format!(
                    "PartitionName={} Nodes=ALL Default=YES",
                    Partition::ASSUMED_NAME
                )
            }),
            cgroup_settings: list_cgroup_settings(slurm_conf, limits_memory),
            block_plan,
            topology_file,
        }
    }

    /// False if the topology file lacks some nodes.
    pub(super) fn is_complete(&self) -> bool {
        self.topology_file.is_none() || self.block_plan.undetermined_nodes.is_empty()
    }
}

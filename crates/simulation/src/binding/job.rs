//! The size of the job, and its options for each candidate.

use gresmap_slurm::Cluster;
use gresmap_slurm::request::{OptionName, RequestOption, srun_inherits_task_cpus};

use super::candidate::{Candidate, CoreRequest, CpuBinding, GpuBinding};
use super::command::{BindingCommand, Launch};
use super::goal::BindingGoal;
use super::nodes::NodeSelection;
use crate::form::format_memory;

/// A job whose counts are settled, without its binding.
#[derive(Clone)]
pub(super) struct UnboundJob<'a> {
    pub goal: &'a BindingGoal,
    pub selection: &'a NodeSelection<'a>,
    pub partition_option: Option<RequestOption>,
    /// It can be less than that of `goal`, while candidates are compared.
    pub node_count: u64,
    pub cores_per_task: usize,
    pub cpus_per_task: u64,
    /// 0 requests all of a node's memory.
    pub memory_mb: Option<u64>,
}

impl UnboundJob<'_> {
    pub fn count_node_tasks(&self) -> u64 {
        self.selection.gpus_per_node * self.goal.tasks_per_gpu
    }

    /// Builds the options of `candidate`, except its lists. Returns `None` if it does not apply.
    pub fn build_command(&self, candidate: Candidate, cluster: &Cluster) -> Option<BindingCommand> {
        let is_applicable = self.is_applicable(candidate, cluster);
        is_applicable.then(|| self.collect_options(candidate, cluster))
    }

    pub fn collect_options(&self, candidate: Candidate, cluster: &Cluster) -> BindingCommand {
        BindingCommand {
            launch: self.goal.launch,
            job_options: self.list_job_options(candidate, cluster),
            step_options: self.list_step_options(candidate, cluster),
        }
    }

    fn is_applicable(&self, candidate: Candidate, cluster: &Cluster) -> bool {
        let takes_all_gpus = self.selection.takes_all_gpus;
        let binds_cpus = cluster.slurm_conf.policy.binds_cpus;
        let has_os_ids = self.selection.groups[0].layout.os_cores.is_some();
        let allows_core_request = match candidate.core_request {
            CoreRequest::Plain | CoreRequest::EnforceBinding => true,
            CoreRequest::Exclusive => takes_all_gpus,
            // A plain `srun --exclusive` gives its step only one CPU for each task.
            CoreRequest::WholeStep => {
                candidate.names_cpus()
                    && (self.goal.launch == Launch::Script
                        || cluster.release.features().has_exclusive_allocation)
            }
            CoreRequest::WideTasks => candidate.names_cpus(),
            CoreRequest::WideGpus => candidate.cpu_binding == CpuBinding::Masks,
        };
        let allows_cpu_binding = match candidate.cpu_binding {
            CpuBinding::Default => true,
            CpuBinding::Cores | CpuBinding::Block | CpuBinding::BlockOfCores => binds_cpus,
            CpuBinding::Masks => takes_all_gpus && has_os_ids && binds_cpus,
            // task/cgroup can confine the step, and the wrapper must stay within its cores.
            CpuBinding::Wrapper => {
                takes_all_gpus && has_os_ids && !binds_cpus && self.has_whole_step(candidate)
            }
        };
        let allows_gpu_binding = match candidate.gpu_binding {
            GpuBinding::Unbound | GpuBinding::Single | GpuBinding::Wrapper => true,
            GpuBinding::PerTask => self.goal.tasks_per_gpu == 1,
            GpuBinding::Map => takes_all_gpus,
        };
        allows_core_request && allows_cpu_binding && allows_gpu_binding
    }

    /// Returns the value of `--cpus-per-task`, if `candidate` has that option.
    pub fn count_requested_cpus(&self, candidate: Candidate) -> Option<u64> {
        match candidate.core_request {
            CoreRequest::WholeStep | CoreRequest::WideGpus => None,
            CoreRequest::WideTasks => Some(self.divide_cpus(self.count_node_tasks())),
            _ => Some(self.cpus_per_task),
        }
    }

    /// Returns the CPUs of each of `part_count` equal parts of a node's cores.
    fn divide_cpus(&self, part_count: u64) -> u64 {
        let layout = &self.selection.groups[0].layout;
        layout.usable_cores.len() as u64 / part_count * layout.cpus_per_core
    }

    fn has_whole_step(&self, candidate: Candidate) -> bool {
        match self.count_requested_cpus(candidate) {
            Some(cpu_count) => cpu_count * self.count_node_tasks() == self.divide_cpus(1),
            None => candidate.core_request == CoreRequest::WholeStep,
        }
    }

    fn list_job_options(&self, candidate: Candidate, cluster: &Cluster) -> Vec<RequestOption> {
        let selection = self.selection;
        let mut options = Vec::from_iter(self.partition_option.clone());
        options.extend_from_slice(&self.goal.policy_options);
        options.extend(selection.restriction.clone());
        let mut add_option = |name, value: String| options.push(RequestOption::new(name, value));
        add_option(OptionName::Nodes, self.node_count.to_string());
        add_option(
            OptionName::NtasksPerNode,
            self.count_node_tasks().to_string(),
        );
        if let Some(cpu_count) = self.count_requested_cpus(candidate) {
            add_option(OptionName::CpusPerTask, cpu_count.to_string());
        }
        if candidate.core_request == CoreRequest::WideGpus {
            let cpu_count = self.divide_cpus(1) / selection.gpus_per_node;
            add_option(OptionName::CpusPerGpu, cpu_count.to_string());
        }

        let mut gres_items = Vec::new();
        if candidate.gpu_binding == GpuBinding::PerTask {
            let type_prefix =
                (selection.gres_type.as_ref()).map_or_default(|name| format!("{name}:"));
            add_option(OptionName::GpusPerTask, format!("{type_prefix}1"));
        } else {
            gres_items = self.list_gpu_items(cluster);
        }
        // Under `ConstrainDevices=yes`, a job cannot open the NICs that it does not request.
        let nic_count = selection.groups[0].layout.nic_gres_count;
        if selection.takes_all_gpus && nic_count > 0 {
            gres_items.push(format!("nic:{nic_count}"));
        }
        if !gres_items.is_empty() {
            add_option(OptionName::Gres, gres_items.join(","));
        }
        match self.memory_mb {
            Some(0) => add_option(OptionName::Mem, "0".to_owned()),
            Some(megabytes) => add_option(OptionName::Mem, format_memory(megabytes)),
            None => {}
        }
        if candidate.core_request == CoreRequest::EnforceBinding {
            add_option(OptionName::GresFlags, "enforce-binding".to_owned());
        }
        if candidate.core_request == CoreRequest::WholeStep && self.goal.launch == Launch::Srun {
            add_option(OptionName::Exclusive, "allocation".to_owned());
        } else if candidate.is_exclusive() {
            add_option(OptionName::Exclusive, String::new());
        }
        options
    }

    fn list_step_options(&self, candidate: Candidate, cluster: &Cluster) -> Vec<RequestOption> {
        let features = cluster.release.features();
        let mut options = Vec::new();
        let mut add_option = |name, value: &str| options.push(RequestOption::new(name, value));
        if self.goal.launch == Launch::Script
            && !srun_inherits_task_cpus(cluster.release)
            && let Some(cpu_count) = self.count_requested_cpus(candidate)
        {
            add_option(OptionName::CpusPerTask, &cpu_count.to_string());
        }
        if let Some(distribution) = self.choose_distribution(candidate, cluster) {
            add_option(OptionName::Distribution, distribution);
        }
        if matches!(
            candidate.cpu_binding,
            CpuBinding::Cores | CpuBinding::BlockOfCores
        ) {
            add_option(OptionName::CpuBind, "cores");
        }
        if candidate.gpu_binding == GpuBinding::Single {
            add_option(
                OptionName::GpuBind,
                &format!("single:{}", self.goal.tasks_per_gpu),
            );
        }
        let binds_gpus = !matches!(
            candidate.gpu_binding,
            GpuBinding::Unbound | GpuBinding::Wrapper
        );
        let may_hide_peers = cluster.slurm_conf.policy.constrains_devices != Some(false)
            && self.selection.gpus_per_node > 1;
        if binds_gpus && may_hide_peers && features.has_tres_binding {
            add_option(OptionName::GresFlags, "allow-task-sharing");
        }
        options
    }

    /// Under `CR_Pack_Nodes`, an exclusive job has more tasks on its first node than it asks for.
    fn choose_distribution(&self, candidate: Candidate, cluster: &Cluster) -> Option<&'static str> {
        let is_block = matches!(
            candidate.cpu_binding,
            CpuBinding::Block | CpuBinding::BlockOfCores
        );
        let is_packed = cluster.slurm_conf.policy.packs_nodes
            && candidate.is_exclusive()
            && self.node_count > 1;
        match (is_block, is_packed) {
            (true, true) => Some("block:block,nopack"),
            (true, false) => Some("block:block"),
            (false, true) => Some("block,nopack"),
            (false, false) => None,
        }
    }

    /// Lists the items of `--gres` for the GPUs. Some releases fail a step that requests a node's
    /// GPUs of several types with one count.
    fn list_gpu_items(&self, cluster: &Cluster) -> Vec<String> {
        let selection = self.selection;
        let gpu_count = selection.gpus_per_node;
        if let Some(gres_type) = &selection.gres_type {
            return vec![format!("gpu:{gres_type}:{gpu_count}")];
        }
        let definition = cluster.node(selection.groups[0].nodes[0]).definition;
        let items: Vec<String> = definition
            .gres_by_name("gpu")
            .map(ToString::to_string)
            .collect();
        let needs_types = cluster.release.features().checks_steps_against_first_type;
        if needs_types && selection.takes_all_gpus && items.len() > 1 {
            return items;
        }
        vec![format!("gpu:{gpu_count}")]
    }
}

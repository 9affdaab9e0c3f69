//! Where each command of a job runs, and which GPUs it sees there.

use gresmap_analysis::Analysis;
use gresmap_base::IdSet;
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::registration::GpuVariable;
use gresmap_slurm::request::{DeviceSetting, DeviceVariable, Workload};
use gresmap_slurm::scheduler::JobOutcome;
use gresmap_slurm::step::{Task, find_step_tasks};
use gresmap_slurm::{Cluster, GpuIndex, NodeId};
use indexmap::IndexMap;

/// No further step is checked once the earlier ones have this many tasks in total.
const MAX_CHECKED_TASKS: usize = 400_000;

/// A running job whose allocation is known.
pub(crate) struct JobPlacement<'a> {
    pub outcome: &'a JobOutcome,
    pub analysis: &'a Analysis,
    pub cluster: &'a Cluster,
    /// Those whose tasks are known. A heterogeneous job has none.
    pub workloads: Vec<PlacedWorkload<'a>>,
}

pub(crate) struct PlacedWorkload<'a> {
    pub workload: &'a Workload,
    /// Empty for a command without `srun`.
    pub tasks: &'a [Task],
    /// It is not empty.
    pub nodes: Vec<NodeCopies<'a>>,
}

/// The copies of a command on one node: the tasks of a step, or the command of the script itself.
pub(crate) struct NodeCopies<'a> {
    pub allocation: &'a NodeAllocation,
    /// The script's list of GPUs that the node's runtime reads, even if `srun` replaces it.
    pub setting: Option<&'a DeviceSetting>,
    /// It is not empty.
    pub copies: Vec<CommandCopy<'a>>,
}

pub(crate) struct CommandCopy<'a> {
    /// `None` for a command without `srun`.
    pub task: Option<&'a Task>,
    /// The GPUs that Slurm lists for it.
    pub slurm_gpus: IdSet<GpuIndex>,
    /// Those that it sees after the script's setting, or `None` if that value is unknown.
    pub gpus: Option<IdSet<GpuIndex>>,
}

impl<'a> JobPlacement<'a> {
    /// Returns `None` unless the job runs on known resources.
    pub fn new(outcome: &'a JobOutcome, analysis: &'a Analysis) -> Option<Self> {
        if outcome.has_unknown_allocation || outcome.grants().is_empty() {
            return None;
        }
        let mut job = Self {
            outcome,
            analysis,
            cluster: &analysis.cluster,
            workloads: Vec::new(),
        };
        if !outcome.later_components.is_empty() {
            return Some(job);
        }
        let allocations = outcome.grants().iter();
        let allocations_by_node = allocations.map(|item| (item.node, item)).collect();
        let mut task_count = 0;
        for workload in &outcome.script.workloads {
            if task_count <= MAX_CHECKED_TASKS
                && let Some(placed) = job.place_workload(workload, &allocations_by_node)
            {
                task_count += placed.tasks.len();
                job.workloads.push(placed);
            }
        }
        Some(job)
    }

    pub fn allocations(&self) -> &'a [NodeAllocation] {
        self.outcome.grants()
    }

    /// Whether `workloads` is all that the job runs.
    pub fn has_all_workloads(&self) -> bool {
        let script = &self.outcome.script;
        script.is_complete && script.workloads.len() == self.workloads.len()
    }

    /// Whether the job has shards or MPS shares, several of whose processes share a GPU by design.
    pub fn has_shared_gpus(&self) -> bool {
        let mut requests = self.outcome.gres_requests.iter();
        requests.any(|request| request.is_shared())
    }

    fn place_workload(
        &self,
        workload: &'a Workload,
        allocations_by_node: &IndexMap<NodeId, &'a NodeAllocation>,
    ) -> Option<PlacedWorkload<'a>> {
        let mut tasks: &[Task] = &[];
        let mut tasks_by_node: IndexMap<NodeId, Vec<Option<&Task>>> = IndexMap::new();
        match workload.step_index {
            Some(index) => tasks = find_step_tasks(&self.outcome.steps, index)?,
            None => _ = tasks_by_node.insert(self.allocations()[0].node, vec![None]),
        }
        for task in tasks {
            let node_tasks = tasks_by_node.entry(task.node_index).or_default();
            node_tasks.push(Some(task));
        }
        let mut nodes = Vec::new();
        for (node, node_tasks) in tasks_by_node {
            let mut copies = NodeCopies {
                allocation: allocations_by_node.get(&node)?,
                setting: self.find_gpu_setting(workload, node),
                copies: Vec::new(),
            };
            for task in node_tasks {
                copies.add_copy(task, self.cluster);
            }
            nodes.push(copies);
        }
        (!nodes.is_empty()).then_some(PlacedWorkload {
            workload,
            tasks,
            nodes,
        })
    }

    /// Returns the last setting of a variable that Slurm sets on `node`, or that filters AMD's list.
    fn find_gpu_setting(&self, workload: &'a Workload, node: NodeId) -> Option<&'a DeviceSetting> {
        let registration = &self.cluster.node(node).class.registration;
        let variables = &registration.environment.variables;
        let is_read = |setting: &&DeviceSetting| match setting.variable.to_gpu_variable() {
            Some(variable) => variables.contains(&variable),
            None => {
                setting.variable == DeviceVariable::HipVisibleDevices
                    && variables.contains(&GpuVariable::RocrVisibleDevices)
            }
        };
        workload.settings.iter().rfind(is_read)
    }
}

impl<'a> NodeCopies<'a> {
    pub fn node(&self) -> NodeId {
        self.allocation.node
    }

    /// Whether `srun` replaces `setting` for `copy`, as it does for a task that has GPUs.
    pub fn is_setting_replaced(&self, copy: &CommandCopy) -> bool {
        self.setting.is_some_and(|setting| {
            !setting.is_set_in_task
                && setting.variable.to_gpu_variable().is_some()
                && copy.task.is_some()
                && !copy.slurm_gpus.is_empty()
        })
    }

    /// Returns the GPUs that the numbers in `setting` count for `copy`, in order.
    pub fn list_numbered_gpus(&self, copy: &CommandCopy, cluster: &Cluster) -> IdSet<GpuIndex> {
        let is_filter = |setting: &DeviceSetting| setting.variable.to_gpu_variable().is_none();
        if self.setting.is_some_and(is_filter) {
            return copy.slurm_gpus.clone();
        }
        if cluster.slurm_conf.policy.constrains_devices != Some(true) {
            let gpu_count = cluster.node(self.node()).class.registration.gpus().len();
            return IdSet::from_range(0..gpu_count as u32);
        }
        let devices = copy.task.map(|task| &task.constrained_devices);
        let accessible_gpus = devices.and_then(|devices| devices.accessible_gpus.clone());
        accessible_gpus.unwrap_or_else(|| self.allocation.gpu_indexes(cluster))
    }

    /// Returns the GPUs that any copy sees, or `None` if those of one are unknown.
    pub fn collect_visible_gpus(&self) -> Option<IdSet<GpuIndex>> {
        let mut gpus = Vec::new();
        for copy in &self.copies {
            gpus.extend(copy.gpus.as_ref()?.iter());
        }
        Some(gpus.into_iter().collect())
    }

    /// Whether two copies are known to see the same GPU.
    pub fn has_common_gpu(&self) -> bool {
        let gpu_lists = self.copies.iter().filter_map(|copy| copy.gpus.as_ref());
        let total_count: usize = gpu_lists.map(IdSet::len).sum();
        self.collect_visible_gpus()
            .is_some_and(|gpus| gpus.len() < total_count)
    }

    fn add_copy(&mut self, task: Option<&'a Task>, cluster: &Cluster) {
        let slurm_gpus = match task {
            Some(task) => task.visible_devices(cluster).gpus.clone(),
            None => self.allocation.gpu_indexes(cluster),
        };
        let mut copy = CommandCopy {
            task,
            gpus: Some(slurm_gpus.clone()),
            slurm_gpus,
        };
        if let Some(setting) = self.setting
            && !self.is_setting_replaced(&copy)
        {
            let numbered_gpus = self.list_numbered_gpus(&copy, cluster);
            // A runtime ignores the list from its first invalid number on.
            copy.gpus = setting.list_gpu_numbers().map(|numbers| {
                let find_gpu = |number| numbered_gpus.iter().nth(number as usize);
                numbers.into_iter().map_while(find_gpu).collect()
            });
        }
        self.copies.push(copy);
    }
}

impl PlacedWorkload<'_> {
    pub fn count_copies(&self) -> u64 {
        self.tasks.len().max(1) as u64
    }
}

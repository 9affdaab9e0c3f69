//! The state of a cluster with its requests, indexed by node.

use gresmap_analysis::Analysis;
use gresmap_base::IdSet;
use gresmap_simulation::Timeline;
use gresmap_simulation::timeline::RunningJob;
use gresmap_slurm::job::{JobOwner, NodeAllocation};
use gresmap_slurm::{CoreIndex, GpuIndex, NodeId};

use super::overlay::{
    AllocationOverlay, HoldingJob, REQUEST_LABELS, RequestOutcomes, ResourceSet, StepBindings,
    TaskBinding,
};
use super::steps::{DrawableStep, StepChoice, list_drawable_steps};
use super::view::NodeView;

/// What maps are drawn from: the cluster at the end of a timeline, and the outcomes of requests.
pub struct MapScene<'a> {
    pub(super) analysis: &'a Analysis,
    pub(super) timeline: &'a Timeline,
    pub(super) outcomes: RequestOutcomes<'a>,
    pub(super) step: Option<DrawableStep<'a>>,
    /// Indexed by node. `None` for a node that nothing affects.
    activities: Vec<Option<Box<NodeActivity<'a>>>>,
}

#[derive(Default)]
struct NodeActivity<'a> {
    running: Vec<RunningAllocation<'a>>,
    requests: [Vec<&'a NodeAllocation>; REQUEST_LABELS.len()],
    /// The ranks of the shown step's tasks.
    ranks: Vec<u32>,
    outage_state: Option<&'a str>,
}

struct RunningAllocation<'a> {
    /// `None` if the job is not known.
    job: Option<&'a RunningJob>,
    allocation: &'a NodeAllocation,
}

impl<'a> MapScene<'a> {
    pub fn new(
        analysis: &'a Analysis,
        timeline: &'a Timeline,
        outcomes: RequestOutcomes<'a>,
        step_choice: StepChoice,
    ) -> Self {
        let node_ids = analysis.cluster.slurm_conf.node_ids();
        let mut scene = Self {
            analysis,
            timeline,
            outcomes,
            step: step_choice.select(&list_drawable_steps(outcomes)).cloned(),
            activities: node_ids.map(|_| None).collect(),
        };
        scene.index_running_jobs();
        scene.index_requests();
        scene.index_outages();
        scene
    }

    fn get_or_insert_activity(&mut self, node: NodeId) -> &mut NodeActivity<'a> {
        self.activities[node].get_or_insert_default()
    }

    fn index_running_jobs(&mut self) {
        for (job, allocation) in self.timeline.iter_allocations() {
            let activity = self.get_or_insert_activity(allocation.node);
            activity.running.push(RunningAllocation { job, allocation });
        }
    }

    fn index_requests(&mut self) {
        for (request_index, outcome) in self.outcomes.into_iter().enumerate() {
            let Some(outcome) = outcome else { continue };
            for allocation in outcome.list_known_allocations().into_iter().flatten() {
                self.get_or_insert_activity(allocation.node).requests[request_index]
                    .push(allocation);
            }
        }
        let tasks = self.step.as_ref().map_or_default(|step| step.tasks);
        for (rank, task) in (0..).zip(tasks) {
            self.get_or_insert_activity(task.node_index)
                .ranks
                .push(rank);
        }
    }

    fn index_outages(&mut self) {
        let analysis = self.analysis;
        for snapshot in &analysis.snapshot.nodes {
            if snapshot.is_unavailable()
                && let Some(node) = analysis.cluster.slurm_conf.node_index(&snapshot.name)
            {
                self.get_or_insert_activity(node).outage_state = Some(&snapshot.state);
            }
        }
        for failed in self.timeline.failed_nodes() {
            self.get_or_insert_activity(failed.node).outage_state = Some(failed.state.slurm_name());
        }
    }

    /// Creates the view of a single node.
    pub fn build_node_view(&self, node: NodeId) -> NodeView {
        NodeView {
            // The node summaries start with one for each node class, in class order.
            summary_index: self.analysis.cluster.class_indexes()[node].index(),
            node_indexes: vec![node],
            overlay: self.build_overlay(node),
        }
    }

    /// Returns the name of the state of `node`, if it accepts no jobs.
    pub(super) fn find_outage_state(&self, node: NodeId) -> Option<&'a str> {
        if self.timeline.state().is_up(node) {
            return None;
        }
        let reported_state = self.activities[node]
            .as_ref()
            .and_then(|activity| activity.outage_state);
        let registration = &self.analysis.cluster.node(node).class.registration;
        Some(reported_state.unwrap_or(registration.state.slurm_name()))
    }

    pub(super) fn find_stranded_gpus(&self, node: NodeId) -> Option<&'a IdSet<GpuIndex>> {
        let survey = self.timeline.survey_stranded_gpus(self.analysis);
        Some(&survey.get_stranding(node)?.gpus)
    }

    /// Returns the resources that each request gets on `node`.
    pub(super) fn collect_requests(&self, node: NodeId) -> [ResourceSet; REQUEST_LABELS.len()] {
        let Some(activity) = &self.activities[node] else {
            return Default::default();
        };
        let requests = activity.requests.each_ref();
        requests
            .map(|allocations| ResourceSet::from_allocations(allocations, &self.analysis.cluster))
    }

    pub(super) fn build_overlay(&self, node_id: NodeId) -> AllocationOverlay {
        let cluster = &self.analysis.cluster;
        let node = cluster.node(node_id);
        let usage = self.timeline.state().node_usage(node_id);
        let lost_gpus = self
            .timeline
            .lost_gpus()
            .filter(|lost| lost.node == node_id);
        let mut overlay = AllocationOverlay {
            requests: self.collect_requests(node_id),
            lost_gpus: lost_gpus.map(|lost| lost.gpu).collect(),
            outage_state: self.find_outage_state(node_id).map(str::to_owned),
            ..AllocationOverlay::default()
        };
        if let Some(activity) = &self.activities[node_id] {
            let allocations: Vec<_> = activity
                .running
                .iter()
                .map(|running| running.allocation)
                .collect();
            overlay.busy = ResourceSet::from_allocations(&allocations, cluster);
            overlay.jobs = activity
                .running
                .iter()
                .filter_map(|running| self.describe_job(running))
                .collect();
            overlay.step = self.collect_bindings(&activity.ranks);
        }
        if let Some(gpus) = self.find_stranded_gpus(node_id) {
            let is_requested = |gpu| {
                overlay
                    .requests
                    .iter()
                    .any(|request| request.gpus.contains(gpu))
            };
            overlay.stranded_gpus = gpus.iter().filter(|&gpu| !is_requested(gpu)).collect();
        }
        if !usage.drained().is_empty() {
            overlay.drained_gpus = usage.drained().list_gpus(node);
            overlay.drained_cores = (0..node.class.registration.shape.core_count())
                .map(CoreIndex)
                .filter(|&core| usage.is_core_in_use(core) && !overlay.busy.cores.contains(core))
                .filter(|&core| !node.definition.reserved_cores.contains(core))
                .collect();
        }
        overlay
    }

    fn describe_job(&self, running: &RunningAllocation) -> Option<HoldingJob> {
        let user = &running.allocation.owner.user;
        let is_user_known = *user != JobOwner::unknown().user;
        Some(HoldingJob {
            id: running.job?.id,
            user: user
                .as_ref()
                .filter(|_| is_user_known)
                .map(ToString::to_string),
            resources: ResourceSet::from_allocations(&[running.allocation], &self.analysis.cluster),
        })
    }

    fn collect_bindings(&self, ranks: &[u32]) -> Option<StepBindings> {
        let step = self.step.as_ref()?;
        if ranks.is_empty() {
            return None;
        }
        let cluster = &self.analysis.cluster;
        let tasks = ranks.iter().map(|&rank| {
            let task = &step.tasks[rank as usize];
            let shape = cluster.node(task.node_index).class.registration.shape;
            let cpu_ids = task.cpu_ids.iter().flat_map(IdSet::iter);
            TaskBinding {
                rank,
                cores: cpu_ids
                    .map(|cpu_id| CoreIndex(cpu_id / shape.threads_per_core))
                    .collect(),
                gpus: task.visible_devices(cluster).gpus.clone(),
            }
        });
        Some(StepBindings {
            request_index: step.id.request_index,
            label: step.label.clone(),
            tasks: tasks.collect(),
        })
    }
}

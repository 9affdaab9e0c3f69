//! The map of a node for the cluster's users. It has none of Slurm's own numbers.

use gresmap_analysis::Analysis;
use gresmap_base::IdSet;
use gresmap_simulation::Timeline;
use gresmap_simulation::binding::Binding;
use gresmap_slurm::scheduler::JobOutcome;
use gresmap_slurm::{GpuIndex, NodeId};
use itertools::Itertools;

use super::diagram::gpu_card::CardDevices;
use super::diagram::node_diagram::NodeDiagram;
use super::layout::node_map::draw_node_map;
use super::options::{CoreLabels, DrawOptions};
use super::overlay::AllocationOverlay;
use super::scene::MapScene;
use super::steps::{StepChoice, list_drawable_steps};
use super::svg::element::SvgElement;
use super::view::NodeView;

/// The job's further nodes get no map.
const MAX_JOB_MAPS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct UserMap(NodeView);

impl UserMap {
    /// The column headings of [`Self::list_task_rows`].
    pub const TASK_HEADINGS: [&str; 3] = ["Task", "Cores", "GPU"];

    /// The map of idle `nodes`, which are of one class.
    pub fn from_idle_nodes(nodes: Vec<NodeId>, analysis: &Analysis) -> Self {
        Self(NodeView {
            summary_index: analysis.cluster.class_indexes()[nodes[0]].index(),
            node_indexes: nodes,
            overlay: AllocationOverlay::default(),
        })
    }

    /// Lists a map for each node of the job, with the tasks of its first step. `timeline` is idle.
    pub fn list_job_maps(
        outcome: &JobOutcome,
        timeline: &Timeline,
        analysis: &Analysis,
    ) -> Vec<Self> {
        let outcomes = [Some(outcome), None];
        let steps = list_drawable_steps(outcomes);
        let step = StepChoice::Automatic.select(&steps).or(steps.first());
        let step_choice = step.map_or(StepChoice::NoStep, |step| StepChoice::Step(step.id));
        let scene = MapScene::new(analysis, timeline, outcomes, step_choice);
        let allocations = outcome.list_known_allocations().into_iter().flatten();
        let nodes = allocations.map(|allocation| allocation.node).unique();
        let views = nodes.take(MAX_JOB_MAPS).map(|node| {
            let mut view = scene.build_node_view(node);
            view.overlay = AllocationOverlay {
                requests: view.overlay.requests,
                step: view.overlay.step,
                ..AllocationOverlay::default()
            };
            Self(view)
        });
        views.collect()
    }

    /// Gives the tasks the cores and GPUs that they have after the wrapper script of `binding`.
    /// Returns `None` if those are not known for this node.
    pub fn apply_wrapper(mut self, binding: &Binding) -> Option<Self> {
        if !binding.takes_all_gpus && self.0.node_indexes != [binding.node] {
            return None;
        }
        let step = self.0.overlay.step.as_mut()?;
        for (task, rank) in step.tasks.iter_mut().zip(&binding.ranks) {
            if let Some(cpu_ids) = &rank.cpu_ids {
                task.cores = binding.layout.list_cores(cpu_ids);
            }
            if let Some(gpu) = rank.gpu {
                task.gpus = IdSet::from_iter([gpu]);
            }
        }
        Some(self)
    }

    pub fn format_title(&self, analysis: &Analysis) -> String {
        let nodes = self.0.node_indexes.iter().copied();
        analysis.cluster.format_hostlist(nodes)
    }

    pub fn draw(&self, analysis: &Analysis, width: i32) -> SvgElement {
        let options = DrawOptions {
            width,
            core_labels: CoreLabels::TaskRank,
        };
        draw_node_map(&self.build_diagram(analysis), &self.0.overlay, options)
    }

    /// Lists the tasks of the node under [`Self::TASK_HEADINGS`].
    pub fn list_task_rows(&self, analysis: &Analysis) -> Vec<[String; 3]> {
        let diagram = self.build_diagram(analysis);
        let tasks = self.0.overlay.step.iter().flat_map(|step| &step.tasks);
        let rows = tasks.map(|task| {
            let cores = match task.cores.len() {
                0 => "-".to_owned(),
                core_count => core_count.to_string(),
            };
            let gpus = format_gpu_names(&task.gpus, &diagram);
            [task.rank.to_string(), cores, gpus]
        });
        rows.collect()
    }

    fn build_diagram<'a>(&self, analysis: &'a Analysis) -> NodeDiagram<'a> {
        let node = self.0.node_indexes.first().copied();
        let title = self.format_title(analysis);
        let mut diagram = NodeDiagram::new(analysis, self.0.summary_index, node, title);
        diagram.is_for_users = true;
        // The phrases after the CPU shape are about the input.
        diagram.summary_phrases.truncate(1);
        for card in &mut diagram.cards {
            card.name = format!("GPU {}", card.number);
            card.tooltip.clone_from(&card.name);
            card.details.clear();
            card.line_spans.clear();
        }
        diagram
    }
}

fn format_gpu_names(gpus: &IdSet<GpuIndex>, diagram: &NodeDiagram) -> String {
    let mut names = Vec::new();
    for card in &diagram.cards {
        match &card.devices {
            CardDevices::Whole(gpu) if gpus.contains(*gpu) => names.push(card.name.clone()),
            CardDevices::Slices(slices) => {
                let slices = slices.iter().filter(|slice| gpus.contains(slice.index));
                names.extend(slices.map(|slice| format!("{} of {}", slice.profile, card.name)));
            }
            _ => {}
        }
    }
    if names.is_empty() {
        return "-".to_owned();
    }
    names.join(", ")
}

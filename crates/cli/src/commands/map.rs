//! `gresmap map`: prints the maps of the nodes, or the cluster overview, as SVG.

use anyhow::{Result, ensure};
use clap::Args;
use gresmap::JobOutcome;
use gresmap::map::{
    ClusterOverview, CoreLabels, DEFAULT_WIDTH, DrawOptions, Grouping, MapScene, StepChoice,
    list_drawable_steps, render_svg_document,
};

use super::common::build_missing_hardware_error;
use crate::arguments::{InputArguments, RequestArguments};
use crate::input::LoadedInput;
use crate::output::CommandOutput;

/// The `limit` of [`MapScene::build_views`].
const MAX_VIEWS_PER_CATEGORY: usize = 64;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    requests: RequestArguments,
    /// Label cores with the OS's CPU ids, not Slurm's indexes
    #[arg(long)]
    os_ids: bool,
    /// Label cores with the ranks of the tasks that are bound to them
    #[arg(long, conflicts_with = "os_ids")]
    ranks: bool,
    /// The step whose tasks are painted: such as A2 for the first request's second, or none
    #[arg(long, default_value_t)]
    step: StepChoice,
    /// Draw the whole cluster, a tile for each node
    #[arg(long)]
    cluster: bool,
    /// Group the cluster by partition, block, switch or hardware
    #[arg(long, value_name = "UNIT", requires = "cluster")]
    group_by: Option<Grouping>,
    /// The width to wrap at
    #[arg(long, value_name = "PIXELS", default_value_t = DEFAULT_WIDTH, value_parser = clap::value_parser!(i32).range(240..=4000))]
    width: i32,
}

impl Arguments {
    fn get_core_labels(&self) -> CoreLabels {
        if self.os_ids {
            CoreLabels::OsCpuId
        } else if self.ranks {
            CoreLabels::TaskRank
        } else {
            CoreLabels::CoreIndex
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let input = LoadedInput::from_arguments(&arguments.input)?;
    let analysis = &input.analysis;
    if analysis.node_summaries.is_empty() {
        return Err(build_missing_hardware_error());
    }
    arguments.requests.check_map_limit()?;

    let timeline = input.run_document_timeline(analysis);
    let scheduler = timeline.scheduler(&analysis.cluster);
    let outcomes: Vec<JobOutcome> = input
        .list_requests(&arguments.requests)
        .iter()
        .map(|request| scheduler.predict(request))
        .collect();
    let outcomes = [outcomes.first(), outcomes.get(1)];
    if let StepChoice::Step(id) = arguments.step {
        let steps = list_drawable_steps(outcomes);
        ensure!(
            steps.iter().any(|step| step.id == id),
            "--step={} names no step whose tasks are known",
            arguments.step
        );
    }
    let scene = MapScene::new(analysis, &timeline, outcomes, arguments.step);
    let maps = if arguments.cluster {
        let overview = ClusterOverview::new(&scene, arguments.group_by.unwrap_or_default(), "");
        vec![overview.draw(None, arguments.width)]
    } else {
        let options = DrawOptions {
            width: arguments.width,
            core_labels: arguments.get_core_labels(),
        };
        let views = scene.build_views(MAX_VIEWS_PER_CATEGORY);
        views
            .iter()
            .map(|view| view.draw(analysis, options))
            .collect()
    };
    Ok(CommandOutput::verbatim(render_svg_document(maps)))
}

//! The page of job scripts. Each was tried in the allocator.

use gresmap_analysis::Analysis;
use gresmap_simulation::binding::WRAPPER_PATH;
use gresmap_simulation::example_jobs::{
    ExampleJob, ExampleKind, is_certain_to_run, list_example_jobs,
};
use gresmap_slurm::config::Partition;
use gresmap_slurm::scheduler::JobOutcome;
use gresmap_slurm::{Cluster, Scheduler};
use itertools::Itertools;

use super::answer::{format_resources, list_caveats};
use super::names::format_partition_name;
use super::partitions_page::describe_access;
use super::script::UserScript;
use super::site_text::Preset;
use crate::markdown::{escape_sentence, escape_text, format_code_block, format_code_span};

const INTRODUCTION: &str = "Save a script as `job.sh`, put your command in place of `./program`, \
    set the time that it needs, and submit it with `sbatch job.sh`. Each script starts in a \
    simulation of the idle cluster.";
/// A shell highlighter would show the `#SBATCH` lines as faint comments.
const SCRIPT_LANGUAGE: &str = "text";

/// A script that runs, with its heading in Markdown.
struct Example {
    heading: String,
    script: UserScript,
    outcome: JobOutcome,
}

pub(super) fn format_examples_page(
    partitions: &[&Partition],
    presets: &[Preset],
    analysis: &Analysis,
) -> String {
    let cluster = &analysis.cluster;
    let mut sections = String::new();
    let mut caveats = Vec::new();
    let mut add_section = |heading: &str, sentences: Vec<String>, examples: Vec<Example>| {
        if examples.is_empty() {
            return;
        }
        sections += &format!("\n## {heading}\n");
        if !sentences.is_empty() {
            sections += &format!("\n{}\n", sentences.join(" "));
        }
        for example in examples {
            sections += &format_example(&example, cluster);
            caveats.extend(list_caveats(&example.outcome, cluster));
        }
    };
    add_section("Presets", Vec::new(), try_presets(presets, analysis));
    for partition in partitions {
        let jobs = list_example_jobs(partition, analysis).into_iter();
        let examples = jobs.map(|job| Example {
            heading: format_heading(&job),
            script: UserScript::new(&job.script, cluster),
            outcome: job.outcome,
        });
        let heading = format_partition_name(partition);
        add_section(
            &heading,
            describe_access(partition, cluster),
            examples.collect(),
        );
    }
    if sections.is_empty() {
        return "# Job scripts\n\nNo example is certain to run in a public partition.\n".to_owned();
    }
    let caveats = caveats.iter().unique();
    let caveats = caveats.map(|caveat| format!("\n{}\n", escape_sentence(caveat)));
    format!(
        "# Job scripts\n\n{INTRODUCTION}\n{}{sections}",
        caveats.format("")
    )
}

fn try_presets(presets: &[Preset], analysis: &Analysis) -> Vec<Example> {
    let scheduler = Scheduler::idle(&analysis.cluster);
    let examples = presets.iter().map(|preset| Example {
        heading: escape_text(&preset.title),
        script: UserScript {
            text: preset.request.clone(),
            ..UserScript::default()
        },
        outcome: scheduler.predict(&preset.request),
    });
    examples
        .filter(|example| is_certain_to_run(&example.outcome, &analysis.cluster))
        .collect()
}

fn format_heading(job: &ExampleJob) -> String {
    let title = match job.kind {
        ExampleKind::OneGpu => "One GPU",
        ExampleKind::WholeNode => "A whole node",
        ExampleKind::SeveralNodes => "Several nodes",
        ExampleKind::MigSlice => "One MIG slice",
        ExampleKind::Shard => "One shard of a GPU",
    };
    match job.gres_type {
        Some(gres_type) => format!("{title}: {}", format_code_span(gres_type)),
        None => title.to_owned(),
    }
}

fn format_example(example: &Example, cluster: &Cluster) -> String {
    let script = &example.script;
    let mut sentences = vec![format_resources(&example.outcome, cluster)];
    sentences.extend_from_slice(&script.notes);
    let mut text = format!(
        "\n### {}\n\n{}\n\n{}",
        example.heading,
        escape_sentence(&sentences.join(" ")),
        format_code_block(SCRIPT_LANGUAGE, &script.text)
    );
    if let Some(wrapper) = &script.wrapper {
        let block = format_code_block(SCRIPT_LANGUAGE, wrapper);
        text += &format!("\nSave this as `{WRAPPER_PATH}`, and make it executable:\n\n{block}");
    }
    text
}

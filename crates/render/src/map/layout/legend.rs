//! The legend of a node's map. It explains only what that map draws.

use gresmap_base::IdSet;

use super::context::Context;
use super::cores::{MAX_CORE_STRIPES, shows_request_cores};
use super::interconnect::{describe_links, draw_link_path};
use crate::map::diagram::gpu_card::CardDevices;
use crate::map::diagram::interconnect::Interconnect;
use crate::map::marks::{Legend, REQUEST_CLASSES, SWATCH, draw_chip};
use crate::map::options::CoreLabels;
use crate::map::overlay::StepBindings;
use crate::map::svg::block::{Block, Spacing};
use crate::map::svg::element::SvgElement;
use crate::map::svg::text::TextStyle;

/// The colors of further tasks are named only by the tooltips, or by [`CoreLabels::TaskRank`].
const MAX_LISTED_TASKS: usize = 64;

pub(super) fn draw_legend(width: i32, context: Context) -> Block {
    let mut legend = Legend::new(width);
    if let Some(step) = &context.overlay.step {
        add_tasks(&mut legend, step, width, context);
    }
    add_usage(&mut legend, context);
    add_hardware(&mut legend, context);
    if context.diagram.is_for_users {
        legend.add_note("Each small box is a core.");
        legend.add_note("GPUs have the node's numbers, which a job can see differently.");
        return legend.draw_entries();
    }
    add_numberings(&mut legend, context);
    legend.draw(context.diagram.release)
}

fn add_tasks(legend: &mut Legend, step: &StepBindings, width: i32, context: Context) {
    let heading = if context.diagram.is_for_users {
        "Tasks:".to_owned()
    } else {
        format!("Tasks of {}:", step.label)
    };
    let mut blocks = vec![Block::text(TextStyle::Faint, &heading, width)];
    for task in step.tasks.iter().take(MAX_LISTED_TASKS) {
        blocks.push(draw_chip(
            "task",
            &task.rank.to_string(),
            &[task.rank],
            width,
        ));
    }
    if step.tasks.len() > MAX_LISTED_TASKS {
        let text = format!("and {} more", step.tasks.len() - MAX_LISTED_TASKS);
        blocks.push(Block::text(TextStyle::Faint, &text, width));
    }
    legend.add_block(Block::flow(blocks, width, Spacing { x: 2, y: 1 }));
}

fn add_usage(legend: &mut Legend, context: Context) {
    let Context {
        diagram, overlay, ..
    } = context;
    let tasks = overlay.step.as_ref().map_or_default(|step| &step.tasks[..]);
    for (index, (label, resources)) in overlay.labeled_requests().enumerate() {
        if resources.cores.is_empty() {
            continue;
        }
        let mut text = context.format_request_name(label);
        if !tasks.is_empty() && shows_request_cores(index, context) {
            let count_tasks = |core| {
                tasks
                    .iter()
                    .filter(|task| task.cores.contains(core))
                    .count()
            };
            if resources
                .cores
                .iter()
                .any(|core| count_tasks(core) > MAX_CORE_STRIPES)
            {
                legend.add_entry("", SvgElement::rect("many-tasks", SWATCH, 2), "many tasks");
            }
            if resources.cores.iter().any(|core| count_tasks(core) == 0) {
                text += ", no task bound";
            } else if diagram.is_for_users {
                // No core has the request's own color.
                continue;
            }
        }
        legend.add_frame(&format!("core {}", REQUEST_CLASSES[index]), &text);
    }
    if !overlay.busy.cores.is_empty() || !overlay.busy.gpus.is_empty() || overlay.busy.memory_mb > 0
    {
        legend.add_frame("core busy", "in use");
    }
    if !overlay.stranded_gpus.is_empty() {
        legend.add_frame("stranded", "stranded: no CPUs or memory for a default job");
    }
    if !overlay.drained_cores.is_empty() {
        legend.add_frame("core drained", "drained");
    }
    if diagram
        .definition
        .is_some_and(|definition| !definition.reserved_cores.is_empty())
    {
        legend.add_frame("core reserved", "reserved for the system");
    }
    if diagram
        .class
        .is_some_and(|class| !class.registration.restricted_cores.is_empty())
    {
        legend.add_frame("core restricted", "reserved for GPU jobs");
    }
}

fn add_hardware(legend: &mut Legend, context: Context) {
    let diagram = context.diagram;
    let mut domains = diagram.sockets.iter().flat_map(|socket| &socket.domains);
    if domains.any(|domain| !domain.cache_groups.is_empty()) {
        legend.add_frame("cache", "L3");
    }
    if !diagram.nic_names.is_empty() {
        legend.add_frame("nic", "NIC");
    }
    if let Interconnect::Links(links) = &diagram.interconnect {
        let link_counts: IdSet<u32> = links.iter().map(|link| link.link_count).collect();
        for link_count in link_counts.iter() {
            let swatch = draw_link_path(
                format!("M0 {}h{}", SWATCH.height / 2, SWATCH.width),
                link_count,
            );
            legend.add_entry("", swatch, &describe_links(link_count, diagram.vendor));
        }
    }
}

fn add_numberings(legend: &mut Legend, context: Context) {
    let diagram = context.diagram;
    let has_cores = diagram.numbering.is_some() || diagram.class.is_some();
    legend.add_note(match context.core_labels {
        _ if !has_cores => "Add lscpu to see the cores",
        CoreLabels::CoreIndex => "Cores by Slurm's index",
        CoreLabels::OsCpuId => "Cores by first OS CPU id",
        CoreLabels::TaskRank => "Cores by task rank",
    });
    let mut devices = diagram.cards.iter().map(|card| &card.devices);
    if devices
        .clone()
        .any(|devices| !matches!(devices, CardDevices::Unregistered))
    {
        legend.add_note("IDX: Slurm's GPU index");
    }
    if devices.any(|devices| !matches!(devices, CardDevices::Whole(_))) {
        legend.add_note(&format!("GPUn: {}'s index", diagram.vendor.smi_tool_name()));
    }
}

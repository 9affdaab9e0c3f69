//! Draws the cores of a domain as a grid of cells, in a frame for each L3 cache.

use gresmap_base::IdSet;
use gresmap_slurm::CoreIndex;

use super::context::Context;
use crate::map::diagram::sockets::NumaDomain;
use crate::map::highlight_keys::format_task_keys;
use crate::map::marks::{REQUEST_CLASSES, format_tasks, paint_tasks};
use crate::map::options::CoreLabels;
use crate::map::svg::block::{Block, Spacing};
use crate::map::svg::element::SvgElement;
use crate::map::svg::geometry::Rect;

const CELL_HEIGHT: i32 = 17;
const CELL_GAP: i32 = 1;
const DIGIT_WIDTH: i32 = 7;
const CACHE_PADDING: Spacing = Spacing { x: 1, y: 1 };
const CACHE_GAP: Spacing = Spacing { x: 4, y: 3 };
/// A domain is at least wide enough for its cores to fit in this many rows.
const PREFERRED_ROW_COUNT: usize = 6;
/// A core with more tasks has one neutral color.
pub(super) const MAX_CORE_STRIPES: usize = 4;

/// Returns the width that the cores of `domain` need in [`PREFERRED_ROW_COUNT`] rows.
pub(super) fn compute_grid_width(domain: &NumaDomain, context: Context) -> i32 {
    let column_count = domain.cores.len().div_ceil(PREFERRED_ROW_COUNT) as i32;
    column_count * (compute_cell_width(context) + CELL_GAP)
}

/// All cells of a map fit its longest label.
fn compute_cell_width(context: Context) -> i32 {
    let diagram = context.diagram;
    let max_label = match (
        context.core_labels,
        diagram.numbering,
        &context.overlay.step,
    ) {
        (CoreLabels::TaskRank, _, Some(step)) => step.tasks.last().map(|task| task.rank),
        (CoreLabels::OsCpuId, Some(numbering), _) => numbering
            .cores
            .iter()
            .filter_map(|core| core.threads.first())
            .map(|cpu| cpu.0)
            .max(),
        _ => {
            let last_domain = diagram
                .sockets
                .iter()
                .flat_map(|socket| &socket.domains)
                .rev();
            last_domain
                .filter_map(|domain| domain.cores.last())
                .map(|core| core.0)
                .next()
        }
    };
    let digit_count = max_label.unwrap_or(0).max(1).ilog10() as i32 + 1;
    (digit_count * DIGIT_WIDTH + 1).max(20)
}

pub(super) fn draw_cores(domain: &NumaDomain, width: i32, context: Context) -> Block {
    if domain.cache_groups.is_empty() {
        return draw_grid(&domain.cores, width, context);
    }
    let caches = domain.cache_groups.iter().map(|cores| {
        let grid = draw_grid(cores, width - 2 * CACHE_PADDING.x, context);
        let tooltip = if context.diagram.is_for_users {
            "These cores share an L3 cache".to_owned()
        } else {
            format!("Cores {cores} share an L3 cache")
        };
        grid.frame("cache", CACHE_PADDING, 3).with_tooltip(tooltip)
    });
    Block::flow(caches.collect(), width, CACHE_GAP)
}

/// Uses the fewest columns that need no more rows than the full `width` would.
fn draw_grid(cores: &IdSet<CoreIndex>, width: i32, context: Context) -> Block {
    let cell = Rect::from_size(compute_cell_width(context), CELL_HEIGHT);
    let pitch = cell.width + CELL_GAP;
    let max_column_count = ((width + CELL_GAP) / pitch).max(1) as usize;
    let row_count = cores.len().div_ceil(max_column_count).max(1);
    let column_count = cores.len().div_ceil(row_count) as i32;
    let cells = cores.iter().map(|core| draw_core(core, cell, context));
    Block::flow(
        cells.collect(),
        column_count * pitch,
        Spacing {
            x: CELL_GAP,
            y: CELL_GAP,
        },
    )
}

fn draw_core(core: CoreIndex, bounds: Rect, context: Context) -> Block {
    let mut classes = vec!["core"];
    let mut ranks = Vec::new();
    let mut states = Vec::new();
    if context.diagram.has_matching_core_count {
        ranks = context
            .overlay
            .list_ranks(&|task| task.cores.contains(core));
        collect_core_state(core, context, &mut classes, &mut states);
    }
    let mut children = vec![SvgElement::rect("frame", bounds, 2)];
    if !ranks.is_empty() {
        classes.push("painted");
        states.push(format_tasks(&ranks));
        children.extend(paint_tasks(&ranks, bounds, MAX_CORE_STRIPES));
    }
    children.push(SvgElement::label(
        "",
        bounds.center_x(),
        CELL_HEIGHT / 2 + 4,
        format_label(core, &ranks, context),
    ));
    let mut cell = Block::new(bounds.width, bounds.height, &classes.join(" "), children)
        .with_attribute("data-core", core);
    if !ranks.is_empty() {
        cell = cell.with_attribute("data-is", format_task_keys(&ranks));
    }
    if states.is_empty() {
        return cell;
    }
    if context.diagram.is_for_users {
        return cell.with_tooltip(states.join(", "));
    }
    cell.with_tooltip(format!("Core {core}: {}", states.join(", ")))
}

/// Appends the CSS classes of `core`, and the phrases of its tooltip.
fn collect_core_state(
    core: CoreIndex,
    context: Context,
    classes: &mut Vec<&str>,
    states: &mut Vec<String>,
) {
    let Context {
        diagram, overlay, ..
    } = context;
    let mut add_state = |class, phrase: &str| {
        classes.push(class);
        states.push(phrase.to_owned());
    };
    if diagram
        .definition
        .is_some_and(|definition| definition.reserved_cores.contains(core))
    {
        add_state("reserved", "reserved for the system");
    }
    let restrictions = diagram
        .class
        .map_or_default(|class| &class.registration.restricted_cores[..]);
    if restrictions
        .iter()
        .any(|restriction| restriction.cores.contains(core))
    {
        add_state("restricted", "reserved for GPU jobs");
    }
    if overlay.drained_cores.contains(core) {
        add_state("drained", "drained");
    }
    if let Some(holders) = overlay.format_holders(&|resources| resources.cores.contains(core)) {
        add_state("busy", &holders);
    }
    for (index, (label, resources)) in overlay.labeled_requests().enumerate() {
        if resources.cores.contains(core) && shows_request_cores(index, context) {
            add_state(REQUEST_CLASSES[index], &context.format_request_name(label));
        }
    }
}

/// While the tasks of one request are painted, the cores of the other are not.
pub(super) fn shows_request_cores(request_index: usize, context: Context) -> bool {
    context
        .overlay
        .step
        .as_ref()
        .is_none_or(|step| step.request_index == request_index)
}

fn format_label(core: CoreIndex, ranks: &[u32], context: Context) -> String {
    match (context.core_labels, context.diagram.numbering) {
        (CoreLabels::TaskRank, _) => match ranks {
            [] => String::new(),
            [rank] => rank.to_string(),
            _ => "*".to_owned(),
        },
        (CoreLabels::OsCpuId, Some(numbering)) => numbering.cores[core.0 as usize]
            .threads
            .first()
            .map_or_default(|cpu| cpu.to_string()),
        _ => core.to_string(),
    }
}

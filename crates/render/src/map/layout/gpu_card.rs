//! Draws a GPU card with the allocation state of its devices.

use gresmap_slurm::GpuIndex;
use itertools::Itertools;

use super::context::Context;
use crate::map::diagram::gpu_card::{CardDevices, GpuCard, MigSlice};
use crate::map::diagram::node_diagram::NodeDiagram;
use crate::map::highlight_keys::{format_gpu_key, format_line_key};
use crate::map::marks::{Meter, draw_badges, draw_chip, format_tasks};
use crate::map::overlay::AllocationOverlay;
use crate::map::registered_gpus::{ShareCapacity, find_share_capacity};
use crate::map::svg::block::{Block, Spacing};
use crate::map::svg::element::SvgElement;
use crate::map::svg::text::{LINE_HEIGHT, TextStyle};

pub(super) const MAX_CARD_WIDTH: i32 = 210;
const MIN_CARD_WIDTH: i32 = 92;
/// It fits the index, the profile and both badges of a slice in one line.
const MIN_MIG_CARD_WIDTH: i32 = 160;
const PADDING: Spacing = Spacing { x: 5, y: 4 };
const SLICE_PADDING: Spacing = Spacing { x: 3, y: 1 };
const ITEM_GAP: Spacing = Spacing { x: 6, y: 0 };
const METER_HEIGHT: i32 = 8;
/// The meter of more shares is not divided.
const MAX_DIVIDED_SHARES: u64 = 24;

/// Returns the width in which no number or device file of a card is wrapped.
pub(super) fn compute_min_card_width(diagram: &NodeDiagram) -> i32 {
    let mut width = MIN_CARD_WIDTH;
    for card in &diagram.cards {
        if matches!(card.devices, CardDevices::Slices(_)) {
            width = width.max(MIN_MIG_CARD_WIDTH);
        }
        for detail in card
            .details
            .iter()
            .filter(|detail| detail.style != TextStyle::Alert)
        {
            width = width.max(detail.style.measure(&detail.text) + 2 * PADDING.x);
        }
    }
    width.min(MIN_MIG_CARD_WIDTH)
}

/// Draws what is inside a card of `card_width`.
pub(super) fn draw_card_content(card: &GpuCard, card_width: i32, context: Context) -> Block {
    let width = card_width - 2 * PADDING.x;
    let mut heading = vec![Block::text(TextStyle::Bold, &card.name, width)];
    let mut details = Vec::new();
    if let Some(model) = &card.model
        && context.diagram.common_model.is_none()
    {
        details.push(Block::text(TextStyle::Bold, model, width).grow(width, 0));
    }
    details.extend(
        card.details
            .iter()
            .map(|detail| Block::text(detail.style, &detail.text, width)),
    );
    let usage = match &card.devices {
        CardDevices::Unregistered => Block::stack(Vec::new(), 0),
        &CardDevices::Whole(gpu) => {
            heading.extend(draw_request_badges(gpu, context));
            // The line is kept while it is empty, so that the map's height does not follow the requests.
            Block::flow(list_usage_blocks(gpu, width, context), width, ITEM_GAP)
                .grow(0, LINE_HEIGHT)
        }
        CardDevices::Slices(slices) => {
            heading.push(Block::text(TextStyle::Faint, "MIG", width));
            Block::stack(
                slices
                    .iter()
                    .map(|slice| draw_slice(slice, width, context))
                    .collect(),
                2,
            )
        }
    };
    let blocks = vec![
        Block::flow(heading, width, Spacing { x: 3, y: 0 }),
        Block::flow(details, width, Spacing { x: 10, y: 0 }),
        usage,
    ];
    Block::stack(blocks, 1).grow(width, 0)
}

/// Frames `content`, in a group with the attributes that the style sheet and the page read.
pub(super) fn draw_card(card: &GpuCard, content: Block, context: Context) -> Block {
    let indexes = card.collect_indexes();
    let request_labels: String = context
        .overlay
        .labeled_requests()
        .filter(|(_, resources)| resources.gpus.overlaps(&indexes))
        .map(|(label, _)| label)
        .collect();
    let mut class = "gpu".to_owned();
    if !indexes.is_empty() && indexes.iter().all(|gpu| is_fully_busy(gpu, context)) {
        class += " busy";
    }
    if let CardDevices::Whole(gpu) = card.devices {
        class += &format_state_classes(gpu, context.overlay);
    }
    let mut line_keys = card
        .line_spans
        .iter()
        .map(|span| format_line_key(span.source_index, span.line));
    let block = content
        .frame(&class, PADDING, 6)
        .with_tooltip(&card.tooltip)
        .with_attribute("data-gpu", card.number)
        .with_attribute("data-held", request_labels)
        .with_attribute(
            "data-is",
            format_gpu_key(context.diagram.summary_index, card.number),
        )
        .with_attribute("data-about", line_keys.join(" "));
    match card.devices {
        CardDevices::Whole(gpu) => block.with_attribute("data-idx", gpu),
        _ => block,
    }
}

fn draw_slice(slice: &MigSlice, width: i32, context: Context) -> Block {
    let gpu = slice.index;
    let width = width - 2 * SLICE_PADDING.x;
    let mut blocks = vec![Block::text(TextStyle::Plain, &slice.profile, width)];
    let mut tooltip = slice.profile.clone();
    if !context.diagram.is_for_users {
        let name = format!("IDX {gpu}");
        blocks.insert(0, Block::text(TextStyle::Bold, &name, width));
        tooltip = format!("Slurm {name} {tooltip}");
    }
    blocks.extend(draw_request_badges(gpu, context));
    blocks.extend(list_usage_blocks(gpu, width, context));
    let busy_class = if is_fully_busy(gpu, context) {
        " busy"
    } else {
        ""
    };
    let class = format!(
        "slice{busy_class}{}",
        format_state_classes(gpu, context.overlay)
    );
    Block::flow(blocks, width, Spacing { x: 4, y: 1 })
        .grow(width, 0)
        .frame(&class, SLICE_PADDING, 3)
        .with_tooltip(tooltip)
        .with_attribute("data-idx", gpu)
}

fn draw_request_badges(gpu: GpuIndex, context: Context) -> Vec<Block> {
    if context.diagram.is_for_users {
        return Vec::new();
    }
    draw_badges(context.overlay, &|resources| resources.gpus.contains(gpu))
}

fn find_shares<'a>(gpu: GpuIndex, context: Context<'a>) -> Option<ShareCapacity<'a>> {
    find_share_capacity(context.diagram.class?, gpu)
}

fn is_fully_busy(gpu: GpuIndex, context: Context) -> bool {
    let share_capacity = find_shares(gpu, context).map_or(0, |shares| shares.count);
    context.overlay.busy.has_whole_gpu(gpu, share_capacity)
}

/// Returns the CSS classes for the requests that get `gpu` and for its state, each after a space.
fn format_state_classes(gpu: GpuIndex, overlay: &AllocationOverlay) -> String {
    let mut classes = String::new();
    for (class, resources) in [" held-a", " held-b"].into_iter().zip(&overlay.requests) {
        if resources.gpus.contains(gpu) {
            classes += class;
        }
    }
    if overlay.lost_gpus.contains(gpu) || overlay.drained_gpus.contains(gpu) {
        classes += " failed";
    } else if overlay.stranded_gpus.contains(gpu) {
        classes += " stranded";
    }
    classes
}

/// Lists the shares of `gpu`, its failure, the jobs that hold it, and the tasks that get it.
fn list_usage_blocks(gpu: GpuIndex, width: i32, context: Context) -> Vec<Block> {
    let overlay = context.overlay;
    let mut blocks = Vec::new();
    if let Some(shares) = find_shares(gpu, context) {
        blocks.push(draw_shares(gpu, shares, width, context));
    }
    if overlay.lost_gpus.contains(gpu) {
        blocks.push(Block::text(TextStyle::Alert, "dropped off", width));
    } else if overlay.drained_gpus.contains(gpu) {
        blocks.push(Block::text(TextStyle::Alert, "drained", width));
    } else if overlay.stranded_gpus.contains(gpu) {
        blocks.push(Block::text(TextStyle::Bold, "stranded", width));
    }
    if let Some(holders) = overlay.format_holders(&|resources| resources.gpus.contains(gpu)) {
        blocks.push(Block::text(TextStyle::Bold, &holders, width));
    }
    let ranks = overlay.list_ranks(&|task| task.gpus.contains(gpu));
    if !ranks.is_empty() {
        blocks.push(draw_chip("task", &format_tasks(&ranks), &ranks, width));
    }
    blocks
}

/// Draws a meter with a segment for each share, above text such as `shard:4, 3 in use, A 1`.
fn draw_shares(gpu: GpuIndex, shares: ShareCapacity, width: i32, context: Context) -> Block {
    let meter = Meter::new(shares.count, context.overlay, &|resources| {
        resources.count_shares(gpu)
    });
    let mut bar = meter.draw("meter", width, METER_HEIGHT);
    if shares.count <= MAX_DIVIDED_SHARES {
        let count = shares.count as i32;
        let dividers =
            (1..count).map(|index| format!("M{} 0v{METER_HEIGHT}", width * index / count));
        bar.element
            .children
            .push(SvgElement::path("divider", dividers.collect()));
    }
    let mut phrases = vec![format!("{}:{}", shares.gres_name, shares.count)];
    if !context.diagram.is_for_users {
        phrases.extend(meter.list_amounts(|count| count.to_string()));
    }
    let text = Block::text(TextStyle::Plain, &phrases.join(", "), width);
    Block::stack(vec![bar, text], 1).with_attribute("class", "shares")
}

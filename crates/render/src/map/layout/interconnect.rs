//! Draws the interconnect below the GPU cards, as one arc for each linked pair or as one bar.
//!
//! Arcs between several rows of cards would cross the sockets. Such a map has a row of small boxes,
//! one for each GPU, and the links start from those.

use gresmap_base::format_count;
use gresmap_hardware::{SmiIndex, Vendor};

use super::band::CardPosition;
use super::context::{Context, GAP};
use crate::map::diagram::gpu_card::CardDevices;
use crate::map::diagram::interconnect::{GpuLink, Interconnect};
use crate::map::highlight_keys::format_gpu_key;
use crate::map::svg::block::{Block, Spacing};
use crate::map::svg::element::SvgElement;
use crate::map::svg::geometry::{Point, Rect};
use crate::map::svg::text::{LINE_HEIGHT, TextStyle};

const STUB_HEIGHT: i32 = 7;
const BAR_PADDING: Spacing = Spacing { x: 6, y: 2 };
const ENDPOINT_HEIGHT: i32 = 18;
const MAX_ENDPOINT_WIDTH: i32 = 100;
/// With more pairs than this, only the stroke widths and the tooltips show the link counts.
const MAX_LABELED_PAIRS: usize = 8;
/// The depth of the arc between neighbors.
const MIN_ARC_DEPTH: i32 = 11;
const MAX_ARC_DEPTH: i32 = 120;

/// `rows` has the cards of each row of a map of `width`.
pub(super) fn draw_interconnect(rows: &[Vec<CardPosition>], width: i32, context: Context) -> Block {
    // The cards of the last row are the only ones that links can reach.
    let adjacent_cards = rows
        .last()
        .filter(|cards| cards.len() == context.diagram.cards.len());
    let name = context.diagram.vendor.interconnect_name();
    let label = match context.diagram.interconnect {
        Interconnect::Links(ref links) if links.is_empty() => return Block::stack(Vec::new(), 0),
        Interconnect::Links(ref links) => {
            return match adjacent_cards {
                Some(cards) => draw_arcs(links, cards, width, context),
                None => draw_link_panel(links, width, context),
            };
        }
        Interconnect::Switched { link_count } => {
            format!(
                "NVSwitch · each GPU has {} (NV{link_count})",
                format_count(link_count, name)
            )
        }
        Interconnect::FullMesh { link_count } => {
            format!(
                "{name} mesh · each pair of GPUs has {}",
                format_count(link_count, "link")
            )
        }
        Interconnect::TooManyPairs { pair_count } => format!("{name} · {pair_count} linked pairs"),
    };
    draw_bar(
        &label,
        adjacent_cards.map_or_default(|cards| &cards[..]),
        width,
    )
}

/// Draws a bar with a short link up to each of `cards`.
fn draw_bar(label: &str, cards: &[CardPosition], width: i32) -> Block {
    let content_width = width - 2 * BAR_PADDING.x;
    let text = Block::text(TextStyle::Plain, label, content_width);
    let centered_text = text.element.translate((content_width - text.width) / 2, 0);
    let bar = Block::new(content_width, text.height, "", vec![centered_text]).frame(
        "nvswitch",
        BAR_PADDING,
        4,
    );
    let stubs = cards
        .iter()
        .map(|card| format!("M{} 0v{STUB_HEIGHT}", card.left + card.width / 2));
    let children = vec![
        SvgElement::path("nvlink", stubs.collect()).with_attribute("stroke-width", 4),
        bar.element.translate(0, STUB_HEIGHT),
    ];
    Block::new(width, STUB_HEIGHT + bar.height, "", children)
}

fn draw_link_panel(links: &[GpuLink], width: i32, context: Context) -> Block {
    let diagram = context.diagram;
    let pitch = ((width + GAP) / diagram.cards.len() as i32).clamp(GAP, MAX_ENDPOINT_WIDTH);
    let box_width = pitch - GAP / 2;
    let fits = |text: &str| TextStyle::Plain.measure(text) <= box_width;
    let shows_names = diagram.cards.iter().all(|card| fits(&card.name));
    let mut positions = Vec::new();
    let mut boxes = Vec::new();
    for (index, card) in (0..).zip(&diagram.cards) {
        let bounds = Rect {
            x: index * pitch,
            y: 0,
            width: box_width,
            height: ENDPOINT_HEIGHT,
        };
        let number = match card.devices {
            CardDevices::Whole(gpu) if !diagram.is_for_users => gpu.to_string(),
            _ => card.number.to_string(),
        };
        let label = if shows_names { &card.name } else { &number };
        let mut children = vec![
            SvgElement::tooltip(&card.name),
            SvgElement::rect("frame", bounds, 4),
        ];
        if fits(label) {
            children.push(SvgElement::label("middle", bounds.center_x(), 13, label));
        }
        let key = format_gpu_key(diagram.summary_index, card.number);
        boxes.push(SvgElement::group("endpoint", children).with_attribute("data-is", key));
        positions.push(CardPosition {
            card_number: SmiIndex(card.number),
            left: bounds.x,
            width: box_width,
        });
    }
    let title = format!("{} between the GPUs", diagram.vendor.interconnect_name());
    let blocks = vec![
        Block::new(0, 2 * GAP, "", Vec::new()),
        Block::text(TextStyle::Bold, &title, width).grow(0, LINE_HEIGHT + 2),
        Block::new(width, ENDPOINT_HEIGHT, "", boxes),
        draw_arcs(links, &positions, width, context),
    ];
    Block::stack(blocks, 0)
}

/// Draws `links` below `cards`, which has every card from left to right.
fn draw_arcs(links: &[GpuLink], cards: &[CardPosition], width: i32, context: Context) -> Block {
    let mut columns = vec![0; cards.len()];
    for (column, card) in cards.iter().enumerate() {
        columns[card.card_number.0 as usize] = column;
    }
    let is_labeled = links.len() <= MAX_LABELED_PAIRS;
    let depth_step = if is_labeled { LINE_HEIGHT } else { 7 };
    let mut arcs = Vec::new();
    let mut labels = Vec::new();
    let mut label_centers: Vec<Point> = Vec::new();
    let mut height = 0;
    for &link in links {
        let (Some(&from), Some(&to)) = (
            columns.get(link.from.0 as usize),
            columns.get(link.to.0 as usize),
        ) else {
            continue;
        };
        let start_x = locate_port(link.from, to, links, cards, &columns);
        let end_x = locate_port(link.to, from, links, cards, &columns);
        let depth =
            (MIN_ARC_DEPTH + depth_step * (from.abs_diff(to) as i32 - 1)).min(MAX_ARC_DEPTH);
        // A cubic curve reaches three quarters of the distance to its control points.
        let control_y = depth * 4 / 3;
        let path_data = format!("M{start_x} 0C{start_x} {control_y} {end_x} {control_y} {end_x} 0");
        arcs.push(draw_arc(link, path_data, context));
        height = height.max(depth + LINE_HEIGHT / 2);

        let center = Point {
            x: start_x.midpoint(end_x),
            y: depth,
        };
        let text = format_link_type(link.link_count, context.diagram.vendor);
        let label_width = TextStyle::Plain.measure(&text);
        let overlaps = |other: &Point| {
            (other.x - center.x).abs() <= label_width + 2 * GAP
                && (other.y - center.y).abs() < LINE_HEIGHT
        };
        let is_inside = (label_width / 2..width - label_width / 2).contains(&center.x);
        if is_labeled && is_inside && !label_centers.iter().any(overlaps) {
            label_centers.push(center);
            labels.push(SvgElement::label(
                "link-label",
                center.x,
                center.y + 4,
                text,
            ));
        }
    }
    arcs.extend(labels);
    Block::new(width, height, "", arcs)
}

/// Returns the x at which the arc to `peer_column` leaves the card of `gpu`. Longer arcs start nearer
/// the middle, so that the arcs of one card do not cross.
fn locate_port(
    gpu: SmiIndex,
    peer_column: usize,
    links: &[GpuLink],
    cards: &[CardPosition],
    columns: &[usize],
) -> i32 {
    let column = columns[gpu.0 as usize];
    let get_sort_key = |other: usize| (other > column, usize::MAX - other);
    let mut port_count = 0;
    let mut port_index = 0;
    for peer in links.iter().filter_map(|link| link.find_peer(gpu)) {
        port_count += 1;
        if columns
            .get(peer.0 as usize)
            .is_some_and(|&other| get_sort_key(other) < get_sort_key(peer_column))
        {
            port_index += 1;
        }
    }
    cards[column].left + cards[column].width * (port_index + 1) / (port_count + 1)
}

fn draw_arc(link: GpuLink, path_data: String, context: Context) -> SvgElement {
    let diagram = context.diagram;
    let [from, to] = [link.from, link.to].map(|number| &diagram.cards[number.0 as usize]);
    let tooltip = format!(
        "{} to {}: {}",
        from.name,
        to.name,
        describe_links(link.link_count, diagram.vendor)
    );
    let keys = [from, to].map(|card| format_gpu_key(diagram.summary_index, card.number));
    draw_link_path(path_data, link.link_count)
        .with_attribute("data-about", keys.join(" "))
        .with_children([SvgElement::tooltip(tooltip)])
}

/// Draws a path whose stroke width grows with the square root of `link_count`.
pub(super) fn draw_link_path(path_data: String, link_count: u32) -> SvgElement {
    let width_in_tenths = (link_count.min(18) * 225 - 100).isqrt();
    let stroke_width = format!("{}.{}", width_in_tenths / 10, width_in_tenths % 10);
    SvgElement::path("nvlink", path_data).with_attribute("stroke-width", stroke_width)
}

/// Formats a cell of the vendor's topology matrix, such as `NV12`.
fn format_link_type(link_count: u32, vendor: Vendor) -> String {
    match vendor {
        Vendor::Nvidia => format!("NV{link_count}"),
        Vendor::Amd | Vendor::Intel => vendor.interconnect_name().to_owned(),
    }
}

pub(super) fn describe_links(link_count: u32, vendor: Vendor) -> String {
    match vendor {
        Vendor::Nvidia => format_count(link_count, "NVLink"),
        Vendor::Amd | Vendor::Intel => vendor.interconnect_name().to_owned(),
    }
}

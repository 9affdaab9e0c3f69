//! Lays out a whole map: the header, the rows of sockets, the interconnect and the legend.

use gresmap_base::format_count;

use super::band::{compute_band_widths, draw_row};
use super::context::{Context, GAP};
use super::gpu_card::MAX_CARD_WIDTH;
use super::header::draw_header;
use super::interconnect::draw_interconnect;
use super::legend::draw_legend;
use super::wrapping::{Band, wrap_sockets};
use crate::map::diagram::node_diagram::NodeDiagram;
use crate::map::options::{CoreLabels, DrawOptions, clamp_width};
use crate::map::overlay::AllocationOverlay;
use crate::map::svg::block::Block;
use crate::map::svg::element::SvgElement;

const ROW_GAP: i32 = 10;
const SECTION_GAP: i32 = 7;

pub fn draw_node_map(
    diagram: &NodeDiagram,
    overlay: &AllocationOverlay,
    options: DrawOptions,
) -> SvgElement {
    let context = Context::new(diagram, overlay, options.core_labels);
    let width = compute_content_width(options.width);
    let rows = wrap_sockets(context, width);
    let card_width = compute_card_width(&rows, width);
    let mut row_blocks = Vec::new();
    let mut card_rows = Vec::new();
    for bands in &rows {
        let row = draw_row(bands, width, card_width, context);
        row_blocks.push(row.block);
        card_rows.push(row.cards);
    }
    let hardware = vec![
        Block::stack(row_blocks, ROW_GAP),
        draw_interconnect(&card_rows, width, context),
    ];
    let sections = vec![
        draw_header(width, context),
        Block::stack(hardware, 0),
        draw_legend(width, context),
    ];
    let description = format!(
        "Map of {}: {}, {}",
        diagram.title,
        format_count(diagram.cards.len(), "GPU"),
        diagram.summary_phrases.join(", ")
    );
    Block::stack(sections, SECTION_GAP)
        .grow(width, 0)
        .into_svg(&description)
}

pub fn fits_in_one_row(diagram: &NodeDiagram, width: i32) -> bool {
    let overlay = AllocationOverlay::default();
    let context = Context::new(diagram, &overlay, CoreLabels::default());
    width == clamp_width(width) && wrap_sockets(context, compute_content_width(width)).len() <= 1
}

fn compute_content_width(map_width: i32) -> i32 {
    clamp_width(map_width) - 2 * Block::SVG_MARGIN
}

/// Returns the greatest width at which the cards of every band fit below it.
fn compute_card_width(rows: &[Vec<Band>], width: i32) -> i32 {
    let mut card_width = MAX_CARD_WIDTH;
    for bands in rows {
        for (band, band_width) in bands.iter().zip(compute_band_widths(bands, width)) {
            if let Some(pitch) = (band_width + GAP).checked_div(band.count_gpus()) {
                card_width = card_width.min(pitch - GAP);
            }
        }
    }
    card_width
}

//! Draws one row of sockets: their domains, the PCIe bridges below those, and then the GPU cards.

use gresmap_hardware::SmiIndex;

use super::context::{Context, GAP, compute_span};
use super::domain::{DOMAIN_PADDING, draw_domain_content};
use super::gpu_card::{draw_card, draw_card_content};
use super::pcie::{PcieLayout, draw_wire};
use super::wrapping::{BAND_GAP, Band, SOCKET_PADDING, stretch_widths};
use crate::map::svg::block::Block;
use crate::map::svg::element::SvgElement;
use crate::map::svg::geometry::{Point, Rect};
use crate::map::svg::text::{LINE_HEIGHT, TextStyle};

/// The space for the wires between the sockets and the first devices.
const WIRE_HEIGHT: i32 = 12;
const SOCKET_TITLE_HEIGHT: i32 = LINE_HEIGHT + 4;

/// The horizontal position of one GPU card in its row.
#[derive(Clone, Copy)]
pub(super) struct CardPosition {
    pub card_number: SmiIndex,
    pub left: i32,
    pub width: i32,
}

pub(super) struct DrawnRow {
    pub block: Block,
    pub cards: Vec<CardPosition>,
}

/// A band with its position in the row, and the content of its domains.
struct PlacedBand<'a> {
    band: &'a Band<'a>,
    left: i32,
    width: i32,
    /// Parallel to the band's parts.
    domains: Vec<PlacedDomain>,
}

struct PlacedDomain {
    left: i32,
    width: i32,
    content: Block,
}

/// Returns the width of each of `bands` in a row of `width`.
pub(super) fn compute_band_widths(bands: &[Band], width: i32) -> Vec<i32> {
    let min_widths: Vec<i32> = bands.iter().map(|band| band.min_width).collect();
    stretch_widths(&min_widths, BAND_GAP, width)
}

pub(super) fn draw_row(bands: &[Band], width: i32, card_width: i32, context: Context) -> DrawnRow {
    let mut placed_bands = Vec::new();
    let mut left = 0;
    for (band, band_width) in bands.iter().zip(compute_band_widths(bands, width)) {
        placed_bands.push(PlacedBand::new(band, left, band_width, context));
        left += band_width + BAND_GAP;
    }
    let socket_height = placed_bands
        .iter()
        .map(PlacedBand::measure_height)
        .max()
        .unwrap_or(0);

    let mut pcie = PcieLayout::new(card_width, context);
    let mut sockets = Vec::new();
    let mut wires = Vec::new();
    for band in placed_bands {
        wires.extend(band.place_devices(socket_height, card_width, &mut pcie));
        sockets.push(band.draw_socket(socket_height));
    }
    let drawn_pcie = pcie.finish();

    let cards = &context.diagram.cards;
    let get_card = |position: &CardPosition| &cards[position.card_number.0 as usize];
    let contents: Vec<Block> = drawn_pcie
        .cards
        .iter()
        .map(|position| draw_card_content(get_card(position), card_width, context))
        .collect();
    let content_height = contents
        .iter()
        .map(|content| content.height)
        .max()
        .unwrap_or(0);
    let mut height = socket_height;
    let mut card_elements = Vec::new();
    for (position, content) in drawn_pcie.cards.iter().zip(contents) {
        let card = draw_card(get_card(position), content.grow(0, content_height), context);
        height = drawn_pcie.cards_top + card.height;
        card_elements.push(card.element.translate(position.left, drawn_pcie.cards_top));
    }
    let layers = [wires, sockets, drawn_pcie.elements, card_elements];
    let layers = layers.map(|layer| SvgElement::group("", layer));
    DrawnRow {
        block: Block::new(width, height, "", layers.into()),
        cards: drawn_pcie.cards,
    }
}

impl<'a> PlacedBand<'a> {
    fn new(band: &'a Band, left: i32, width: i32, context: Context) -> Self {
        let padding = if band.title.is_some() {
            SOCKET_PADDING
        } else {
            0
        };
        let min_widths: Vec<i32> = band.parts.iter().map(|part| part.min_width).collect();
        let domain_widths = stretch_widths(&min_widths, GAP, width - 2 * padding);
        let mut domains = Vec::new();
        let mut domain_left = left + padding;
        for (part, width) in band.parts.iter().zip(domain_widths) {
            domains.push(PlacedDomain {
                left: domain_left,
                width,
                content: draw_domain_content(part, width - 2 * DOMAIN_PADDING.x, context),
            });
            domain_left += width + GAP;
        }
        Self {
            band,
            left,
            width,
            domains,
        }
    }

    /// The height of the socket's box outside its domains.
    fn measure_frame_height(&self) -> i32 {
        if self.band.title.is_some() {
            SOCKET_TITLE_HEIGHT + SOCKET_PADDING
        } else {
            0
        }
    }

    fn measure_height(&self) -> i32 {
        let content_heights = self.domains.iter().map(|domain| domain.content.height);
        self.measure_frame_height() + content_heights.max().unwrap_or(0) + 2 * DOMAIN_PADDING.y
    }

    /// Puts the trees of each domain as nearly below it as the others allow, and returns the wires
    /// that lead to them.
    fn place_devices(
        &self,
        socket_height: i32,
        card_width: i32,
        pcie: &mut PcieLayout,
    ) -> Vec<SvgElement> {
        let mut wires = Vec::new();
        let mut remaining_count = self.band.count_gpus();
        let mut left = self.left;
        for (part, domain) in self.band.parts.iter().zip(&self.domains) {
            let gpu_count = part.devices.count_gpus();
            if gpu_count == 0 {
                continue;
            }
            let centered_left =
                domain.left + (domain.width - compute_span(gpu_count, card_width)) / 2;
            let max_left = self.left + self.width - compute_span(remaining_count, card_width);
            left = centered_left.min(max_left).max(left);
            remaining_count -= gpu_count;
            for tree in &part.devices.trees {
                let tree_width = compute_span(tree.count_gpus(), card_width);
                let end = Point {
                    x: left + tree_width / 2,
                    y: socket_height + WIRE_HEIGHT,
                };
                let start_x = end
                    .x
                    .min(domain.left + domain.width - 4 * GAP)
                    .max(domain.left + 4 * GAP);
                wires.push(draw_wire(
                    Point {
                        x: start_x,
                        y: socket_height,
                    },
                    end,
                ));
                pcie.place_tree(tree, left, end.y);
                left += tree_width + GAP;
            }
        }
        wires
    }

    fn draw_socket(self, height: i32) -> SvgElement {
        let content_height = height - self.measure_frame_height() - 2 * DOMAIN_PADDING.y;
        let mut children = Vec::new();
        let mut top = 0;
        if let Some(title) = &self.band.title {
            let bounds = Rect {
                x: self.left,
                y: 0,
                width: self.width,
                height,
            };
            let inset = SOCKET_PADDING + DOMAIN_PADDING.x;
            let text = TextStyle::Bold.shorten(title, self.width - 2 * inset);
            children.push(SvgElement::rect("socket", bounds, 8));
            children.push(SvgElement::label(
                "bold",
                self.left + inset,
                LINE_HEIGHT - 1,
                text,
            ));
            top = SOCKET_TITLE_HEIGHT;
        }
        for domain in self.domains {
            let content = domain
                .content
                .grow(domain.width - 2 * DOMAIN_PADDING.x, content_height);
            children.push(
                content
                    .frame("domain", DOMAIN_PADDING, 5)
                    .element
                    .translate(domain.left, top),
            );
        }
        SvgElement::group("", children)
    }
}

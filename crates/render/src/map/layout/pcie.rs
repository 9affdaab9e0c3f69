//! Draws PCIe trees. A bridge is a bar as wide as the GPUs below it, and lists its NICs.

use gresmap_base::IdSet;
use gresmap_hardware::PcieBridge;
use gresmap_slurm::GpuIndex;

use super::band::CardPosition;
use super::context::{Context, GAP, compute_span};
use crate::map::diagram::device_tree::{Bridge, DeviceTree};
use crate::map::marks::{draw_chip, format_tasks};
use crate::map::svg::block::{Block, Spacing};
use crate::map::svg::element::SvgElement;
use crate::map::svg::geometry::Point;
use crate::map::svg::text::TextStyle;

const BRIDGE_PADDING: Spacing = Spacing { x: 4, y: 3 };
/// The length of the wire below a bridge.
const LEVEL_GAP: i32 = 8;

/// The trees of one row. Their cards all start below the deepest bridge.
pub(super) struct PcieLayout<'a> {
    context: Context<'a>,
    card_width: i32,
    elements: Vec<SvgElement>,
    cards: Vec<CardPosition>,
    /// For each of `cards`, the end of the wire above it.
    wire_ends: Vec<Point>,
}

pub(super) struct DrawnPcie {
    pub elements: Vec<SvgElement>,
    pub cards: Vec<CardPosition>,
    pub cards_top: i32,
}

impl<'a> PcieLayout<'a> {
    pub fn new(card_width: i32, context: Context<'a>) -> Self {
        Self {
            context,
            card_width,
            elements: Vec::new(),
            cards: Vec::new(),
            wire_ends: Vec::new(),
        }
    }

    /// Adds `tree` below a wire that ends at its middle, at `top`.
    pub fn place_tree(&mut self, tree: &DeviceTree, mut left: i32, top: i32) {
        let width = compute_span(tree.count_gpus(), self.card_width);
        let bridge = match *tree {
            DeviceTree::Gpu(card_number) => {
                self.cards.push(CardPosition {
                    card_number,
                    left,
                    width,
                });
                self.wire_ends.push(Point {
                    x: left + width / 2,
                    y: top,
                });
                return;
            }
            DeviceTree::Bridge(ref bridge) => bridge,
        };
        let block = draw_bridge(bridge, width, self.context);
        let bottom = top + block.height;
        self.elements.push(block.element.translate(left, top));
        for child in &bridge.devices.trees {
            let child_width = compute_span(child.count_gpus(), self.card_width);
            let x = left + child_width / 2;
            self.elements.push(draw_wire(
                Point { x, y: bottom },
                Point {
                    x,
                    y: bottom + LEVEL_GAP,
                },
            ));
            self.place_tree(child, left, bottom + LEVEL_GAP);
            left += child_width + GAP;
        }
    }

    pub fn finish(mut self) -> DrawnPcie {
        let cards_top = self.wire_ends.iter().map(|end| end.y).max().unwrap_or(0);
        for end in self.wire_ends.into_iter().filter(|end| end.y < cards_top) {
            self.elements.push(draw_wire(
                end,
                Point {
                    y: cards_top,
                    ..end
                },
            ));
        }
        DrawnPcie {
            elements: self.elements,
            cards: self.cards,
            cards_top,
        }
    }
}

pub(super) fn draw_wire(start: Point, end: Point) -> SvgElement {
    SvgElement::path(
        "pcie",
        format!("M{} {}L{} {}", start.x, start.y, end.x, end.y),
    )
}

fn draw_bridge(bridge: &Bridge, width: i32, context: Context) -> Block {
    let (label, tooltip) = match bridge.kind {
        PcieBridge::Host => ("host bridge", "PHB: these meet at a PCIe host bridge"),
        PcieBridge::MultipleSwitches => (
            "PCIe switches",
            "PXB: these meet across several PCIe switches",
        ),
        PcieBridge::Switch => ("PCIe switch", "PIX: these share one PCIe switch"),
    };
    let suffix = if bridge.is_continued {
        ", continued"
    } else {
        ""
    };
    let content_width = width - 2 * BRIDGE_PADDING.x;
    let mut blocks = vec![Block::text(
        TextStyle::Faint,
        &format!("{label}{suffix}"),
        content_width,
    )];
    blocks.extend(draw_nics(&bridge.devices.nics, content_width, context));
    let content = Block::flow(blocks, content_width, Spacing { x: 4, y: 2 });
    content
        .grow(content_width, 0)
        .frame("bridge", BRIDGE_PADDING, 4)
        .with_tooltip(tooltip)
}

/// Draws each NIC in the colors of the tasks that have a GPU to which it is nearest.
pub(super) fn draw_nics(nic_indexes: &[usize], max_width: i32, context: Context) -> Vec<Block> {
    let diagram = context.diagram;
    let chips = nic_indexes.iter().map(|nic_index| {
        let name = &diagram.nic_names[*nic_index];
        let mut near_gpus: Vec<GpuIndex> = Vec::new();
        for card in diagram
            .cards
            .iter()
            .filter(|card| card.nearest_nics.contains(nic_index))
        {
            near_gpus.extend(card.collect_indexes().iter());
        }
        let near_gpus: IdSet<GpuIndex> = near_gpus.into_iter().collect();
        let ranks = context
            .overlay
            .list_ranks(&|task| task.gpus.overlaps(&near_gpus));
        let mut tooltip = format!("NIC {name}");
        if !ranks.is_empty() {
            tooltip += &format!(": nearest to a GPU of {}", format_tasks(&ranks));
        }
        draw_chip("nic", name, &ranks, max_width).with_tooltip(tooltip)
    });
    chips.collect()
}

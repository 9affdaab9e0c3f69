//! Draws what is above the sockets: the title, the memory, and what belongs to no socket.

use gresmap_base::format_count;

use super::context::Context;
use super::pcie::draw_nics;
use crate::map::diagram::memory::MemoryNode;
use crate::map::highlight_keys::format_gpu_key;
use crate::map::marks::{Meter, draw_chip, format_memory_size};
use crate::map::svg::block::{Block, Spacing};
use crate::map::svg::text::TextStyle;

const PHRASE_GAP: Spacing = Spacing { x: 14, y: 1 };
const CHIP_GAP: Spacing = Spacing { x: 4, y: 2 };
const METER_WIDTH: i32 = 56;
const METER_HEIGHT: i32 = 10;

pub(super) fn draw_header(width: i32, context: Context) -> Block {
    let lines = vec![
        Block::flow(list_phrases(width, context), width, PHRASE_GAP),
        draw_memory_nodes(width, context),
        draw_detached_nics(width, context),
    ];
    Block::stack(lines, 3)
}

fn list_phrases(width: i32, context: Context) -> Vec<Block> {
    let diagram = context.diagram;
    let title = TextStyle::Title.shorten(&diagram.title, width);
    let mut blocks =
        vec![Block::text(TextStyle::Title, &title, width).with_tooltip(&diagram.title)];
    if let Some(state) = &context.overlay.outage_state {
        blocks.push(Block::text(
            TextStyle::Alert,
            &format!("State: {state}"),
            width,
        ));
    }
    if let Some(model) = &diagram.common_model {
        blocks.push(Block::text(
            TextStyle::Plain,
            &format!("{} × {model}", diagram.cards.len()),
            width,
        ));
    }
    blocks.extend(
        diagram
            .summary_phrases
            .iter()
            .map(|phrase| Block::text(TextStyle::Faint, phrase, width)),
    );
    blocks.extend(draw_memory(width, context));
    blocks
}

/// Draws the memory that Slurm can allocate, or else the hardware's.
fn draw_memory(width: i32, context: Context) -> Option<Block> {
    let diagram = context.diagram;
    // Without `RealMemory=`, a node has 1 MB.
    let Some(definition) = diagram
        .definition
        .filter(|definition| definition.memory_mb > 1)
    else {
        let text = format!("Memory {}", format_memory_size(diagram.memory_mb?));
        return Some(Block::text(TextStyle::Faint, &text, width));
    };
    let usable_mb = definition
        .memory_mb
        .saturating_sub(definition.reserved_memory_mb);
    let meter = Meter::new(usable_mb, context.overlay, &|resources| resources.memory_mb);
    let mut phrases = vec![format!("RealMemory={}", definition.memory_mb)];
    if definition.reserved_memory_mb > 0 {
        phrases.push(format!(
            "{} reserved",
            format_memory_size(definition.reserved_memory_mb)
        ));
    }
    phrases.extend(meter.list_amounts(format_memory_size));
    if let Some(memory_mb) = diagram.memory_mb {
        phrases.push(format!(
            "The hardware has {}",
            format_memory_size(memory_mb)
        ));
    }
    let text = format!("Memory {}", format_memory_size(usable_mb));
    let blocks = vec![
        Block::text(TextStyle::Faint, &text, width - METER_WIDTH - CHIP_GAP.x),
        meter.draw("meter", METER_WIDTH, METER_HEIGHT),
    ];
    let row = Block::row(blocks, CHIP_GAP.x).with_attribute("class", "memory");
    if diagram.is_for_users {
        return Some(row);
    }
    Some(row.with_tooltip(phrases.join("\n")))
}

fn draw_memory_nodes(width: i32, context: Context) -> Block {
    let nodes = context.diagram.memory_nodes.iter();
    let chips = nodes.map(|node| draw_memory_node(node, width, context));
    draw_labeled_chips("Without CPUs:", chips.collect(), width)
}

fn draw_memory_node(node: &MemoryNode, width: i32, context: Context) -> Block {
    let mut text = format!("NUMA {}", node.ids);
    match node.memory_mb {
        Some(0) => text += " · no memory",
        Some(size) if node.ids.len() > 1 => {
            text += &format!(" · {} each", format_memory_size(size))
        }
        Some(size) => text += &format!(" · {}", format_memory_size(size)),
        None => {}
    }
    let Some(gpu) = node.gpu else {
        return draw_chip("memory-node", &text, &[], width);
    };
    text += &format!(
        " · memory of {}",
        context.diagram.cards[gpu.0 as usize].name
    );
    let key = format_gpu_key(context.diagram.summary_index, gpu.0);
    draw_chip("memory-node", &text, &[], width).with_attribute("data-about", key)
}

fn draw_detached_nics(width: i32, context: Context) -> Block {
    let diagram = context.diagram;
    let suffix = if diagram.has_topology_matrix {
        " near no GPU"
    } else {
        ""
    };
    let label = format!(
        "{}{suffix}:",
        format_count(diagram.detached_nics.len(), "NIC")
    );
    draw_labeled_chips(
        &label,
        draw_nics(&diagram.detached_nics, width, context),
        width,
    )
}

/// Returns an empty block if there are no `chips`.
fn draw_labeled_chips(label: &str, mut chips: Vec<Block>, width: i32) -> Block {
    if !chips.is_empty() {
        chips.insert(0, Block::text(TextStyle::Faint, label, width));
    }
    Block::flow(chips, width, CHIP_GAP)
}

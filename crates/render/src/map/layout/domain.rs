//! Draws the content of a NUMA domain's box: its heading, its cores, and the NICs directly below it.

use super::context::Context;
use super::cores::{compute_grid_width, draw_cores};
use super::pcie::draw_nics;
use super::wrapping::DomainPart;
use crate::map::diagram::sockets::NumaDomain;
use crate::map::marks::format_memory_size;
use crate::map::svg::block::{Block, Spacing};
use crate::map::svg::text::TextStyle;

pub(super) const DOMAIN_PADDING: Spacing = Spacing { x: 3, y: 3 };
const MIN_WIDTH: i32 = 92;
const HEADING_GAP: Spacing = Spacing { x: 8, y: 0 };

/// Returns the width below which the box of `domain` would be too tall.
pub(super) fn compute_domain_width(domain: &NumaDomain, context: Context) -> i32 {
    MIN_WIDTH.max(compute_grid_width(domain, context) + 2 * DOMAIN_PADDING.x)
}

pub(super) fn draw_domain_content(part: &DomainPart, width: i32, context: Context) -> Block {
    let domain = part.domain;
    if part.is_continued {
        let text = match domain.title.as_str() {
            "" if context.diagram.is_for_users => "The same cores, continued".to_owned(),
            "" => format!("Cores {}, continued", domain.cores),
            title => format!("{title}, continued"),
        };
        return Block::text(TextStyle::Faint, &text, width);
    }
    let blocks = vec![
        draw_heading(domain, width, context),
        draw_cores(domain, width, context),
        Block::flow(
            draw_nics(&part.devices.nics, width, context),
            width,
            Spacing { x: 2, y: 2 },
        ),
    ];
    Block::stack(blocks, 2)
}

/// A list of CPUs that needs several lines is only in the tooltip, unless no cores are drawn.
fn draw_heading(domain: &NumaDomain, width: i32, context: Context) -> Block {
    let mut blocks = Vec::new();
    let mut tooltip_lines = Vec::new();
    if !domain.title.is_empty() {
        blocks.push(Block::text(TextStyle::Bold, &domain.title, width));
        tooltip_lines.push(domain.title.clone());
    }
    if let Some(memory_mb) = domain.memory_mb {
        blocks.push(Block::text(
            TextStyle::Plain,
            &format_memory_size(memory_mb),
            width,
        ));
    }
    if !domain.cores.is_empty() && !context.diagram.is_for_users {
        tooltip_lines.push(format!("Cores {}", domain.cores));
    }
    if !domain.cpus.is_empty() {
        let text = format!("OS CPUs {}", domain.cpus);
        if domain.cores.is_empty() || TextStyle::Faint.measure(&text) <= width {
            blocks.push(Block::text(TextStyle::Faint, &text, width));
        }
        tooltip_lines.push(text);
    }
    Block::flow(blocks, width, HEADING_GAP).with_tooltip(tooltip_lines.join("\n"))
}

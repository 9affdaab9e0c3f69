//! Elements with a known size, which are composed without overlapping.

use std::fmt::Display;

use super::element::SvgElement;
use super::geometry::Rect;
use super::text::TextStyle;

/// An element that is drawn within `width` and `height` from the origin.
pub struct Block {
    pub width: i32,
    pub height: i32,
    pub element: SvgElement,
}

/// The distances between the blocks of [`Block::flow`], or around the content of a frame.
#[derive(Clone, Copy)]
pub struct Spacing {
    pub x: i32,
    pub y: i32,
}

impl Block {
    /// The space around a whole map, which holds the outer half of its strokes.
    pub const SVG_MARGIN: i32 = 2;

    pub fn new(width: i32, height: i32, class: &str, children: Vec<SvgElement>) -> Self {
        let element = SvgElement::group(class, children);
        Self {
            width,
            height,
            element,
        }
    }

    /// Text that is wrapped at `max_width`.
    pub fn text(style: TextStyle, text: &str, max_width: i32) -> Self {
        let mut width = 0;
        let mut height = 0;
        let mut labels = Vec::new();
        for line in style.wrap(text, max_width) {
            width = width.max(style.measure(&line));
            height += style.line_height();
            let baseline = height - style.line_height() / 4;
            labels.push(SvgElement::label(style.css_class(), 0, baseline, line));
        }
        Self::new(width, height, "", labels)
    }

    /// Places `blocks` from left to right, in rows of at most `max_width`. The blocks of a row are
    /// centered vertically.
    pub fn flow(blocks: Vec<Self>, max_width: i32, gap: Spacing) -> Self {
        Self::wrap_rows(blocks, max_width, gap, |spare_height| spare_height / 2)
    }

    /// [`Self::flow`], with the blocks of a row aligned at its top.
    pub fn flow_from_top(blocks: Vec<Self>, max_width: i32, gap: Spacing) -> Self {
        Self::wrap_rows(blocks, max_width, gap, |_| 0)
    }

    fn wrap_rows(
        blocks: Vec<Self>,
        max_width: i32,
        gap: Spacing,
        compute_offset: fn(i32) -> i32,
    ) -> Self {
        let mut rows: Vec<Vec<Self>> = Vec::new();
        let mut right = 0;
        for block in blocks {
            match rows.last_mut() {
                Some(row) if right + gap.x + block.width <= max_width => {
                    right += gap.x + block.width;
                    row.push(block);
                }
                _ => {
                    right = block.width;
                    rows.push(vec![block]);
                }
            }
        }
        let mut children = Vec::new();
        let mut width = 0;
        let mut top = 0;
        for row in rows {
            let row_height = row.iter().map(|block| block.height).max().unwrap_or(0);
            let mut left = 0;
            for block in row {
                width = width.max(left + block.width);
                children.push(
                    block
                        .element
                        .translate(left, top + compute_offset(row_height - block.height)),
                );
                left += block.width + gap.x;
            }
            top += row_height + gap.y;
        }
        Self::new(width, (top - gap.y).max(0), "", children)
    }

    /// Places `blocks` side by side.
    pub fn row(blocks: Vec<Self>, gap: i32) -> Self {
        Self::flow(blocks, i32::MAX, Spacing { x: gap, y: 0 })
    }

    /// Places `blocks` one below another. An empty one takes no space, and stays in the tree so that
    /// the page can update the others in place.
    pub fn stack(blocks: Vec<Self>, gap: i32) -> Self {
        let mut children = Vec::new();
        let mut width = 0;
        let mut top = 0;
        for block in blocks {
            width = width.max(block.width);
            children.push(block.element.translate(0, top));
            if block.height > 0 {
                top += block.height + gap;
            }
        }
        Self::new(width, (top - gap).max(0), "", children)
    }

    /// Enlarges the block to at least `width` and `height`. Its content stays at the origin.
    pub fn grow(mut self, width: i32, height: i32) -> Self {
        self.width = self.width.max(width);
        self.height = self.height.max(height);
        self
    }

    /// Returns a group of `class`, with a `.frame` rectangle behind the block.
    pub fn frame(self, class: &str, padding: Spacing, corner_radius: i32) -> Self {
        let bounds = Rect::from_size(self.width + 2 * padding.x, self.height + 2 * padding.y);
        let children = vec![
            SvgElement::rect("frame", bounds, corner_radius),
            self.element.translate(padding.x, padding.y),
        ];
        Self::new(bounds.width, bounds.height, class, children)
    }

    pub fn with_tooltip(mut self, text: impl Display) -> Self {
        self.element.children.insert(0, SvgElement::tooltip(text));
        self
    }

    pub fn with_attribute(mut self, name: &'static str, value: impl Display) -> Self {
        self.element = self.element.with_attribute(name, value);
        self
    }

    /// Returns the `<svg>` element of a whole map.
    pub fn into_svg(self, description: &str) -> SvgElement {
        let margin = Self::SVG_MARGIN;
        SvgElement::svg_root(
            self.width + 2 * margin,
            self.height + 2 * margin,
            description,
        )
        .with_children([self.element.translate(margin, margin)])
    }
}

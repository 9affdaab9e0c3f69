//! The small graphics that node maps and the cluster overview share.

use gresmap_base::IdSet;
use gresmap_slurm::Release;

use super::highlight_keys::format_task_keys;
use super::overlay::{AllocationOverlay, REQUEST_LABELS, ResourceSet};
use super::svg::block::{Block, Spacing};
use super::svg::element::SvgElement;
use super::svg::geometry::Rect;
use super::svg::text::{LINE_HEIGHT, TextStyle};

/// The CSS class of each request of [`REQUEST_LABELS`].
pub(super) const REQUEST_CLASSES: [&str; REQUEST_LABELS.len()] = ["a", "b"];
pub(super) const SWATCH: Rect = Rect {
    x: 0,
    y: 0,
    width: 14,
    height: 11,
};
const LEGEND_GAP: Spacing = Spacing { x: 12, y: 1 };

/// The amounts of one resource that a bar shows.
pub(super) struct Meter {
    pub capacity: u64,
    pub busy: u64,
    pub requests: [u64; REQUEST_LABELS.len()],
}

impl Meter {
    pub fn new(
        capacity: u64,
        overlay: &AllocationOverlay,
        get_amount: &dyn Fn(&ResourceSet) -> u64,
    ) -> Self {
        Self {
            capacity,
            busy: get_amount(&overlay.busy),
            requests: overlay.requests.each_ref().map(get_amount),
        }
    }

    /// Draws the busy amount, and then that of the requests. They are alternatives, so they start
    /// at the same point and divide the height.
    pub fn draw(&self, class: &str, width: i32, height: i32) -> Block {
        let to_pixels = |amount: u64| {
            let scaled = u128::from(amount.min(self.capacity)) * width as u128;
            scaled.div_ceil(self.capacity.max(1).into()) as i32
        };
        let mut children = vec![SvgElement::rect("track", Rect::from_size(width, height), 1)];
        let busy_width = to_pixels(self.busy);
        if busy_width > 0 {
            children.push(SvgElement::rect(
                "used",
                Rect::from_size(busy_width, height),
                1,
            ));
        }
        let request_count = self.requests.iter().filter(|&&amount| amount > 0).count() as i32;
        let mut y = 0;
        for (class, amount) in REQUEST_CLASSES.into_iter().zip(self.requests) {
            if amount == 0 {
                continue;
            }
            let request_width = to_pixels(amount).max(2);
            let bounds = Rect {
                x: busy_width.min(width - request_width),
                y,
                width: request_width,
                height: height / request_count,
            };
            children.push(SvgElement::rect(&format!("mark {class}"), bounds, 1));
            y += bounds.height;
        }
        Block::new(width, height, class, children)
    }

    /// Lists the amounts that are not 0, such as `3 in use` and `A 1`.
    pub fn list_amounts(&self, format_amount: fn(u64) -> String) -> Vec<String> {
        let mut parts = Vec::new();
        if self.busy > 0 {
            parts.push(format!("{} in use", format_amount(self.busy)));
        }
        for (label, amount) in REQUEST_LABELS.into_iter().zip(self.requests) {
            if amount > 0 {
                parts.push(format!("{label} {}", format_amount(amount)));
            }
        }
        parts
    }
}

pub(crate) fn format_memory_size(megabytes: u64) -> String {
    match megabytes {
        0..1024 => format!("{megabytes} MiB"),
        1024..10_240 if !megabytes.is_multiple_of(1024) => {
            let tenths = (megabytes * 10 + 512) / 1024;
            format!("{}.{} GiB", tenths / 10, tenths % 10)
        }
        _ => format!("{} GiB", megabytes.saturating_add(512) / 1024),
    }
}

/// Draws a lettered badge for each request whose resources satisfy `is_held`.
pub(super) fn draw_badges(
    overlay: &AllocationOverlay,
    is_held: &dyn Fn(&ResourceSet) -> bool,
) -> Vec<Block> {
    let bounds = Rect::from_size(LINE_HEIGHT, LINE_HEIGHT);
    let mut badges = Vec::new();
    for (class, (label, resources)) in REQUEST_CLASSES.into_iter().zip(overlay.labeled_requests()) {
        if is_held(resources) {
            let children = vec![
                SvgElement::rect(&format!("mark {class}"), bounds, 3),
                SvgElement::label("", bounds.center_x(), 11, label),
            ];
            badges.push(Block::new(bounds.width, bounds.height, "badge", children));
        }
    }
    badges
}

/// Fills `bounds` with a stripe in the color of each of `ranks`, or with one neutral color if there
/// are more than `max_stripe_count`.
pub(super) fn paint_tasks(ranks: &[u32], bounds: Rect, max_stripe_count: usize) -> Vec<SvgElement> {
    if ranks.len() > max_stripe_count {
        return vec![SvgElement::rect("many-tasks", bounds, 2)];
    }
    let count = ranks.len() as i32;
    let stripes = (0..).zip(ranks).map(|(index, &rank)| {
        let left = bounds.width * index / count;
        let stripe = Rect {
            x: bounds.x + left,
            width: bounds.width * (index + 1) / count - left,
            ..bounds
        };
        SvgElement::rect("stripe", stripe, if count == 1 { 2 } else { 0 })
            .with_attribute("fill", format_task_color(rank))
    });
    stripes.collect()
}

/// Hues advance by about the golden angle, so that nearby ranks differ most. Every color is light,
/// for dark text in both themes.
fn format_task_color(rank: u32) -> String {
    const LIGHTNESS_PERCENTS: [u32; 3] = [72, 84, 66];
    let hue = (210 + rank % 360 * 137) % 360;
    let lightness = LIGHTNESS_PERCENTS[rank as usize / 7 % LIGHTNESS_PERCENTS.len()];
    format!("hsl({hue}, 80%, {lightness}%)")
}

/// Draws `text` on a small rounded rectangle. That has the color of a single one of `ranks`, and
/// several are stripes below the text.
pub(super) fn draw_chip(class: &str, text: &str, ranks: &[u32], max_width: i32) -> Block {
    const PADDING: Spacing = Spacing { x: 3, y: 0 };
    const STRIPE_HEIGHT: i32 = 4;
    const MAX_STRIPE_COUNT: usize = 16;
    let label = Block::text(TextStyle::Plain, text, max_width - 2 * PADDING.x);
    let mut bounds = Rect::from_size(label.width + 2 * PADDING.x, label.height);
    let mut chip = match ranks {
        [] => return label.frame(class, PADDING, 3),
        [_] => label.frame(&format!("{class} painted"), PADDING, 3),
        _ => {
            bounds.y = label.height;
            bounds.height = STRIPE_HEIGHT;
            label
                .grow(0, bounds.y + STRIPE_HEIGHT)
                .frame(class, PADDING, 3)
        }
    };
    chip.element
        .children
        .splice(1..1, paint_tasks(ranks, bounds, MAX_STRIPE_COUNT));
    chip.with_attribute("data-is", format_task_keys(ranks))
}

/// The entries that explain the graphics of one map.
pub(super) struct Legend {
    entries: Vec<Block>,
    width: i32,
}

impl Legend {
    pub fn new(width: i32) -> Self {
        Self {
            entries: Vec::new(),
            width,
        }
    }

    pub fn add_block(&mut self, entry: Block) {
        self.entries.push(entry);
    }

    pub fn add_note(&mut self, text: &str) {
        self.add_block(Block::text(TextStyle::Faint, text, self.width));
    }

    /// `swatch` is drawn within [`SWATCH`].
    pub fn add_entry(&mut self, class: &str, swatch: SvgElement, text: &str) {
        let swatch = Block::new(SWATCH.width, SWATCH.height, class, vec![swatch]);
        let label = Block::text(TextStyle::Faint, text, self.width - 2 * SWATCH.width);
        self.add_block(Block::row(vec![swatch, label], 4));
    }

    /// Adds a swatch that looks like the `.frame` of a group of `class`.
    pub fn add_frame(&mut self, class: &str, text: &str) {
        self.add_entry(class, SvgElement::rect("frame", SWATCH, 2), text);
    }

    pub fn draw(mut self, release: Release) -> Block {
        self.add_note(&format!("Slurm {release}"));
        self.draw_entries()
    }

    pub fn draw_entries(self) -> Block {
        let legend = Block::flow(self.entries, self.width, LEGEND_GAP);
        legend.with_attribute("class", "legend")
    }
}

/// Formats `task 3` or `tasks 0-7`. A list that is longer than a line is only counted.
pub(super) fn format_tasks(ranks: &[u32]) -> String {
    const MAX_LIST_LENGTH: usize = 12;
    let list = ranks.iter().copied().collect::<IdSet<u32>>().to_string();
    match ranks {
        [rank] => format!("task {rank}"),
        _ if list.len() > MAX_LIST_LENGTH => format!("{} tasks", ranks.len()),
        _ => format!("tasks {list}"),
    }
}

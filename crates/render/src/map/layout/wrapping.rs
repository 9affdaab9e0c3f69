//! Divides the sockets of a node into rows that fit a width.

use super::context::{Context, GAP, compute_span};
use super::domain::compute_domain_width;
use super::gpu_card::compute_min_card_width;
use crate::map::diagram::device_tree::DeviceGroup;
use crate::map::diagram::sockets::NumaDomain;

/// The space between two bands of a row.
pub(super) const BAND_GAP: i32 = 8;
/// The space between a socket's box and its domains.
pub(super) const SOCKET_PADDING: i32 = 4;

/// A socket, or the part of it that fits in one row, above its devices.
pub(super) struct Band<'a> {
    /// The heading of the socket's box. `None` if there is no such box.
    pub title: Option<String>,
    pub parts: Vec<DomainPart<'a>>,
    pub min_width: i32,
}

/// A domain, with those of its devices that fit in one row.
pub(super) struct DomainPart<'a> {
    pub domain: &'a NumaDomain,
    /// An earlier part has the cores of the domain.
    pub is_continued: bool,
    pub devices: DeviceGroup,
    pub min_width: i32,
}

impl Band<'_> {
    pub fn count_gpus(&self) -> i32 {
        count_gpus(&self.parts)
    }
}

/// Returns the rows of bands, each of which is at most `width` wide.
pub(super) fn wrap_sockets<'a>(context: Context<'a>, width: i32) -> Vec<Vec<Band<'a>>> {
    let card_width = compute_min_card_width(context.diagram).min(width);
    let measure_parts = |parts: &[DomainPart]| {
        let domains_width: i32 = parts.iter().map(|part| part.min_width + GAP).sum();
        (domains_width - GAP + 2 * SOCKET_PADDING).max(compute_span(count_gpus(parts), card_width))
    };
    let mut bands = Vec::new();
    for socket in &context.diagram.sockets {
        let domains = socket.domains.iter();
        let parts = domains.flat_map(|domain| split_domain(domain, card_width, width, context));
        for (index, parts) in split_evenly(parts.collect(), width, &measure_parts)
            .into_iter()
            .enumerate()
        {
            bands.push(Band {
                title: match &socket.title {
                    Some(_) if parts.iter().all(|part| part.is_continued) => None,
                    Some(title) if index > 0 => Some(format!("{title}, continued")),
                    title => title.clone(),
                },
                min_width: measure_parts(&parts),
                parts,
            });
        }
    }
    split_evenly(bands, width, &measure_bands)
}

/// Returns the least width of `bands` side by side.
fn measure_bands(bands: &[Band]) -> i32 {
    bands
        .iter()
        .map(|band| band.min_width + BAND_GAP)
        .sum::<i32>()
        - BAND_GAP
}

fn count_gpus(parts: &[DomainPart]) -> i32 {
    parts.iter().map(|part| part.devices.count_gpus()).sum()
}

fn split_domain<'a>(
    domain: &'a NumaDomain,
    card_width: i32,
    width: i32,
    context: Context,
) -> Vec<DomainPart<'a>> {
    let gpu_count = domain.devices.count_gpus().max(1) as u32;
    let row_count = gpu_count.div_ceil(((width + GAP) / (card_width + GAP)) as u32);
    let groups = domain.devices.split(gpu_count.div_ceil(row_count) as i32);
    let parts = groups
        .into_iter()
        .enumerate()
        .map(|(index, devices)| DomainPart {
            domain,
            is_continued: index > 0,
            devices,
            min_width: compute_domain_width(domain, context).min(width - 2 * SOCKET_PADDING),
        });
    parts.collect()
}

/// Splits `items` into the fewest runs that `measure` finds at most `max_width` wide, and makes the
/// widest run as narrow as it can be.
fn split_evenly<T>(items: Vec<T>, max_width: i32, measure: &dyn Fn(&[T]) -> i32) -> Vec<Vec<T>> {
    let list_run_lengths = |width: i32| {
        let mut lengths = Vec::new();
        let mut rest = &items[..];
        while !rest.is_empty() {
            let extra_count = (2..=rest.len())
                .take_while(|&length| measure(&rest[..length]) <= width)
                .count();
            lengths.push(1 + extra_count);
            rest = &rest[1 + extra_count..];
        }
        lengths
    };
    let run_count = list_run_lengths(max_width).len();
    let mut low = 0;
    let mut high = max_width;
    while run_count > 1 && low < high {
        let middle = low.midpoint(high);
        if list_run_lengths(middle).len() > run_count {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    let lengths = list_run_lengths(high);
    let mut items = items.into_iter();
    lengths
        .into_iter()
        .map(|length| items.by_ref().take(length).collect())
        .collect()
}

/// Widens each of `min_widths` in proportion, so that with `gap` between them they fill `width`.
pub(super) fn stretch_widths(min_widths: &[i32], gap: i32, width: i32) -> Vec<i32> {
    let min_total: i32 = min_widths.iter().sum();
    let total = width - gap * (min_widths.len() as i32 - 1);
    let mut min_right = 0;
    let widths = min_widths.iter().map(|min_width| {
        let left = min_right * total / min_total;
        min_right += min_width;
        min_right * total / min_total - left
    });
    widths.collect()
}

//! Plots the used, stranded and other idle GPUs of a replay over time.

use std::fmt::Write;

use super::marks::{Legend, SWATCH};
use super::options::clamp_width;
use super::svg::block::Block;
use super::svg::element::SvgElement;
use super::svg::text::{LINE_HEIGHT, TextStyle};
use crate::report::{GpuUsage, Replay, UsageSample};

const AREA_HEIGHT: i32 = 110;
const LABEL_GAP: i32 = 6;
const PLOT_GAP: i32 = 8;
/// The width that each label of the time axis has at least.
const TIME_LABEL_WIDTH: i32 = 170;

/// One of the stacked areas.
struct Series {
    class: &'static str,
    label: &'static str,
    /// The GPUs up to its upper edge.
    get_top: fn(&UsageSample) -> f64,
}

/// The highest first, so that each is drawn over the previous one.
const SERIES: [Series; 3] = [
    Series {
        class: "idle-area",
        label: "idle and usable",
        get_top: |sample| sample.used_gpus + sample.idle_gpus,
    },
    Series {
        class: "stranded-area",
        label: "stranded",
        get_top: |sample| sample.used_gpus + sample.stranded_gpus,
    },
    Series {
        class: "used",
        label: "used",
        get_top: |sample| sample.used_gpus,
    },
];

/// Draws one plot for each configuration of `report`, on the same scales, `width` pixels wide.
pub fn draw_usage_plot(report: &Replay, width: i32) -> SvgElement {
    let width = clamp_width(width) - 2 * Block::SVG_MARGIN;
    let mut plots = vec![("GPUs, as recorded", &report.recorded)];
    plots.extend((report.after.iter()).map(|after| ("GPUs, after the change", &after.usage)));
    let samples = plots.iter().flat_map(|(_, usage)| &usage.samples);
    let max_gpu_count = samples.map(SERIES[0].get_top).fold(1.0, f64::max).round();

    let mut legend = Legend::new(width);
    for series in SERIES.iter().rev() {
        legend.add_entry("", SvgElement::rect(series.class, SWATCH, 1), series.label);
    }
    let mut blocks = vec![legend.draw_entries()];
    for (title, usage) in plots {
        let title = Block::text(TextStyle::Bold, title, width);
        blocks.push(Block::stack(
            vec![title, draw_areas(usage, max_gpu_count, width)],
            4,
        ));
    }
    let description = format!(
        "Used, stranded and idle GPUs from {} to {}",
        report.start, report.end
    );
    Block::stack(blocks, PLOT_GAP).into_svg(&description)
}

fn draw_areas(usage: &GpuUsage, max_gpu_count: f64, width: i32) -> Block {
    let max_label = max_gpu_count.to_string();
    let left = TextStyle::Faint.measure(&max_label) + LABEL_GAP;
    let area_width = width - left;
    let mut children = vec![
        SvgElement::label("faint", 0, LINE_HEIGHT * 3 / 4, &max_label),
        SvgElement::label("faint", 0, AREA_HEIGHT, 0),
    ];
    for series in &SERIES {
        let heights = (usage.samples.iter()).map(|sample| (series.get_top)(sample) / max_gpu_count);
        let path = SvgElement::path(series.class, format_area(heights, area_width));
        children.push(path.translate(left, 0));
    }
    let sample_count = usage.samples.len();
    let label_count = (area_width / TIME_LABEL_WIDTH).max(1) as usize;
    for index in (0..sample_count).step_by(sample_count.div_ceil(label_count).max(1)) {
        let time = &usage.samples[index].start;
        let x = left + area_width * index as i32 / sample_count as i32;
        if x + LABEL_GAP + TextStyle::Faint.measure(time) <= width {
            children.extend([
                SvgElement::path("tick", format!("M{x} {AREA_HEIGHT}v{LINE_HEIGHT}")),
                SvgElement::label(
                    "faint",
                    x + LABEL_GAP / 2,
                    AREA_HEIGHT + LINE_HEIGHT - 1,
                    time,
                ),
            ]);
        }
    }
    Block::new(width, AREA_HEIGHT + LINE_HEIGHT + 2, "usage-plot", children)
}

/// Returns the path of a step for each of `heights`, which are fractions of the area's height.
fn format_area(heights: impl ExactSizeIterator<Item = f64>, width: i32) -> String {
    let step_width = f64::from(width) / heights.len() as f64;
    let mut path = format!("M0 {AREA_HEIGHT}");
    for (number, height) in (1..).zip(heights) {
        let y = f64::from(AREA_HEIGHT) * (1.0 - height.min(1.0));
        // Writing to a string cannot fail.
        let _ = write!(path, "V{y:.1}H{:.1}", step_width * f64::from(number));
    }
    format!("{path}V{AREA_HEIGHT}Z")
}

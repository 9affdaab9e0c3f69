//! Summarises a replay: its GPU-hours, and the shapes of the jobs that stand out.

use gresmap_base::format_count;

use super::summary::{SummaryTable, UsageSummary};
use crate::map::format_memory_size;
use crate::report::{GpuUsage, Replay, ReplayAfter, RequestShape};

const MAX_SHAPE_ROWS: usize = 10;
const STRANDED_HEADING: &str = "Stranded GPU-hours";

pub fn summarize_replay(report: &Replay) -> UsageSummary {
    let recorded = &report.recorded;
    let mut headline = format!(
        "{} from {} to {} used {} of the GPU-hours, and {} were stranded.",
        format_count(report.job_count, "job"),
        report.start,
        report.end,
        format_percentage(recorded.used_gpu_hours, recorded),
        format_percentage(recorded.stranded_gpu_hours, recorded),
    );
    let mut tables = vec![
        build_hours_table(report),
        build_shape_table(
            "Worst request shapes",
            &recorded.worst_shapes,
            STRANDED_HEADING,
        ),
    ];
    if let Some(after) = &report.after {
        headline += &format_effect(after);
        let worst_shapes = &after.usage.worst_shapes;
        tables.extend([
            build_shape_table(
                "Would not have fitted",
                &after.unfitted_shapes,
                "Used GPU-hours",
            ),
            build_shape_table(
                "Worst request shapes after the change",
                worst_shapes,
                STRANDED_HEADING,
            ),
        ]);
    }
    UsageSummary::new(headline, tables, report.notes.clone())
}

fn format_effect(after: &ReplayAfter) -> String {
    format!(
        " After the change, {} would be stranded, and {} would not have fitted at their time.",
        format_percentage(after.usage.stranded_gpu_hours, &after.usage),
        format_count(after.unfitted_job_count, "job"),
    )
}

fn build_hours_table(report: &Replay) -> SummaryTable {
    let after = report.after.as_ref();
    let build_row = |label: &str, get_hours: fn(&GpuUsage) -> f64| {
        let usages = [Some(&report.recorded), after.map(|after| &after.usage)];
        let cells = usages
            .into_iter()
            .flatten()
            .map(|usage| format_hours(get_hours(usage)));
        std::iter::once(label.to_owned()).chain(cells).collect()
    };
    let mut rows: Vec<Vec<String>> = vec![
        build_row("GPU-hours used", |usage| usage.used_gpu_hours),
        build_row("GPU-hours idle", |usage| usage.idle_gpu_hours),
        build_row("Of those, stranded", |usage| usage.stranded_gpu_hours),
        build_row("Stranded by the defaults alone", |usage| {
            usage.stranded_by_defaults_gpu_hours
        }),
    ];
    let mut headings = vec!["", "Recorded"];
    if let Some(after) = after {
        headings.push("After");
        for (label, count) in [
            ("Jobs that do not fit", after.unfitted_job_count),
            ("Jobs on other nodes", after.moved_job_count),
            ("Jobs that the defaults resize", after.resized_job_count),
        ] {
            rows.push(vec![label.to_owned(), "-".to_owned(), count.to_string()]);
        }
    }
    SummaryTable::new("Totals", &headings, rows, usize::MAX)
}

fn build_shape_table(
    title: &str,
    shapes: &[RequestShape],
    hours_heading: &'static str,
) -> SummaryTable {
    let format_optional = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
    let rows = shapes.iter().map(|shape| {
        vec![
            format_optional(shape.partition.clone()),
            shape.nodes.to_string(),
            format_optional(Some(shape.gres.clone()).filter(|gres| !gres.is_empty())),
            shape.cpus.to_string(),
            format_optional(shape.mem_mb.map(format_memory_size)),
            shape.job_count.to_string(),
            format_hours(shape.gpu_hours),
            shape.example_job_id.clone(),
        ]
    });
    let headings = [
        "Partition",
        "Nodes",
        "GRES",
        "CPUs",
        "Memory",
        "Jobs",
        hours_heading,
        "Example",
    ];
    SummaryTable::new(title, &headings, rows.collect(), MAX_SHAPE_ROWS)
}

fn format_hours(hours: f64) -> String {
    format!("{hours:.1}")
}

/// Formats `hours` as a part of all GPU-hours of `usage`.
fn format_percentage(hours: f64, usage: &GpuUsage) -> String {
    let total_hours = usage.used_gpu_hours + usage.idle_gpu_hours;
    format!("{:.1}%", 100.0 * hours / total_hours.max(f64::MIN_POSITIVE))
}

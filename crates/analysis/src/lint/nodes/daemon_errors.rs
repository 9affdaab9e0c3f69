//! Adds a fix to each error whose cause the daemons' own message identifies.

use gresmap_base::{ConfigFinding, Rule};
use gresmap_slurm::config::{GresItem, GresLine, is_shared_gres};
use gresmap_slurm::registration::SocketUnit;
use gresmap_slurm::registration::rules::*;

use super::fix_plans::{self, report_hardware_mismatch};
use super::links_misplaced::report_wrong_links;
use crate::fix::{Assignment, ConfigEdit, FixEffect, FixPlan};
use crate::generate::subtract_memory_margin;
use crate::lint::configured_gpu::IndexedLine;
use crate::lint::context::NodeContext;
use crate::lint::gpu_editor::GpuEditor;
use crate::lint::gpu_effects::list_removals;
use crate::lint::violation::Violation;

/// A copy of the daemons' finding for the first of `rules` that has one.
fn find_first_error(context: &NodeContext, rules: &[Rule]) -> Option<ConfigFinding> {
    rules
        .iter()
        .find_map(|&rule| context.find_daemon_error(rule))
        .cloned()
}

/// The line of gres.conf that `finding` is about as a whole.
fn find_line<'a>(finding: &ConfigFinding, context: &NodeContext<'a>) -> Option<&'a GresLine> {
    let mut lines = context.gres_lines.iter().map(|indexed| indexed.line);
    lines.find(|line| finding.span == Some(line.entry.first_pair().span))
}

/// The GRES that a finding about a count or a line concerns.
fn find_gres_name<'a>(finding: &ConfigFinding, context: &NodeContext<'a>) -> Option<&'a str> {
    if finding.has_rule(COUNT_TOO_LOW) {
        return context.class.registration.underreported_gres.as_deref();
    }
    Some(&find_line(finding, context)?.name()?.value)
}

/// Whether `finding` is only about a line without `NodeName=` whose GRES other nodes have and these
/// do not. Such a line is meant for those nodes.
pub(super) fn is_for_other_nodes(finding: &ConfigFinding, context: &NodeContext) -> bool {
    if !finding.has_rule(GRES_NOT_ON_NODE_LINE) {
        return false;
    }
    let Some(line) = find_line(finding, context) else {
        return false;
    };
    let Some(name) = line.name() else {
        return false;
    };
    let mut definitions = context.cluster.slurm_conf.node_definitions.iter();
    line.hostlist.is_none()
        && context.definition.gres_count(&name.value) == 0
        && definitions.any(|definition| definition.gres_count(&name.value) > 0)
}

pub(super) fn check_autodetect(context: &NodeContext) -> Option<Violation> {
    if context.is_explicit()
        && context.gpu_lines.is_empty()
        && let Some(finding) = context.find_daemon_error(AUTODETECT_IGNORED)
    {
        return Some(Violation::without_plan(finding.clone()));
    }
    let finding = context.find_daemon_error(DIFFERS_FROM_DETECTED)?.clone();
    Some(Violation::new(
        finding.with_related_span(context.find_autodetect_span()),
        "Turn AutoDetect off for these nodes",
        fix_plans::disable_autodetect(GpuEditor::new(context), context),
    ))
}

pub(super) fn check_rejected_lines(context: &NodeContext) -> Option<Violation> {
    let rules = [
        DEVICE_FILE_MISSING,
        DEVICE_FILE_REPEATED,
        LINES_UNALIKE,
        TYPED_AND_UNTYPED,
    ];
    let finding = find_first_error(context, &rules)?;
    if find_gres_name(&finding, context).is_some_and(|name| name != "gpu") {
        return Some(Violation::without_plan(finding));
    }
    Some(report_hardware_mismatch(
        context,
        finding,
        "List each GPU once, alike in both files",
    ))
}

pub(super) fn check_gpu_count(context: &NodeContext) -> Option<Violation> {
    let find_gpu_error = |rule| {
        context.class.findings.iter().find(|finding| {
            finding.has_rule(rule)
                && find_gres_name(finding, context).is_none_or(|name| name == "gpu")
                && !is_for_other_nodes(finding, context)
        })
    };
    let rules = [
        COUNT_TOO_LOW,
        GRES_NOT_ON_NODE_LINE,
        DETECTED_GPUS_IGNORED,
        TYPE_ERASED,
    ];
    let finding = rules.into_iter().find_map(find_gpu_error)?;
    let fix_title = if finding.has_rule(TYPE_ERASED) {
        "Give `Gres=` the type"
    } else {
        "Make both files count the same GPUs"
    };
    let type_span = context
        .gpus
        .first()
        .and_then(|gpu| context.find_key_span(gpu, &["Type"]));
    Some(report_hardware_mismatch(
        context,
        finding.clone().with_related_span(type_span),
        fix_title,
    ))
}

/// For a shared GRES, the fix keeps the count in slurm.conf, since any count is valid. For any
/// other, it keeps the lines of gres.conf.
pub(super) fn check_other_gres_counts(context: &NodeContext) -> Option<Violation> {
    let rules = [SHARES_UNDIVIDABLE, COUNT_TOO_LOW, GRES_NOT_ON_NODE_LINE];
    let finding = context.class.findings.iter().find(|finding| {
        rules.iter().any(|&rule| finding.has_rule(rule)) && !is_for_other_nodes(finding, context)
    })?;
    let Some(name) = find_gres_name(finding, context) else {
        return Some(Violation::without_plan(finding.clone()));
    };
    let mut lines = context.gres_lines.clone();
    lines.retain(|indexed| indexed.line.name().is_some_and(|pair| &*pair.value == name));
    // The count of a line with a type is for each GPU, so no total can replace it.
    if is_shared_gres(name)
        && context.cluster.release.features().has_typed_shares
        && lines.iter().any(|indexed| {
            indexed.line.entry.get("Type").is_some() && indexed.line.files().is_none()
        })
    {
        return Some(Violation::without_plan(finding.clone()));
    }
    let configured_count = context.definition.gres_count(name);
    let plan = if is_shared_gres(name) && configured_count > 0 {
        replace_with_total_count(&lines, configured_count)
    } else {
        context.plan_gres_change(name, count_lines(name, &lines))
    };
    Some(Violation::new(
        finding.clone().with_related_span(context.gres_span()),
        format!("Make both files count the same `{name}`"),
        plan,
    ))
}

/// Replaces `lines` with one line that has `count` and no file.
fn replace_with_total_count(lines: &[IndexedLine], count: u64) -> FixPlan {
    let Some((first, others)) = lines.split_first() else {
        return FixPlan::default();
    };
    let mut assignments = vec![Assignment::set("Count", count)];
    for key in ["File", "Files"] {
        if first.line.entry.has_explicit_key(key) {
            assignments.push(Assignment::remove(key));
        }
    }
    let mut edits = vec![ConfigEdit::ReplaceGresLine {
        line_index: first.index,
        variants: vec![assignments],
    }];
    for other in others {
        edits.push(ConfigEdit::ReplaceGresLine {
            line_index: other.index,
            variants: Vec::new(),
        });
    }
    let mut effects = vec![FixEffect::SharedCountReplaced(count)];
    effects.extend(list_removals(&edits));
    FixPlan {
        edits,
        effects,
        ..FixPlan::default()
    }
}

/// The items of a `Gres=` that counts `lines`, which are all for the GRES `name`.
fn count_lines(name: &str, lines: &[IndexedLine]) -> Vec<GresItem> {
    let mut items = Vec::new();
    for IndexedLine { line, .. } in lines {
        let gres_type = match line.entry.get("Type") {
            Some(pair) if !is_shared_gres(name) => Some(pair.value.to_string()),
            _ => None,
        };
        let count = line.parse_devices(name).unwrap_or_default().count;
        GresItem::merge_into(&mut items, GresItem::new(name, gres_type, count));
    }
    items
}

pub(super) fn check_cores(context: &NodeContext) -> Option<Violation> {
    let finding = find_first_error(context, &[CORES_NOT_A_SOCKET, CORES_OUT_OF_RANGE])?;
    if context.is_explicit() {
        return Some(Violation::new(
            finding,
            "Write whole sockets",
            fix_plans::correct_cores(context),
        ));
    }
    let finding = finding.with_related_span(context.find_autodetect_span());
    if let Some(inventory) = context.inventory_with_files() {
        return Some(Violation::new(
            finding,
            "Turn AutoDetect off, and list the GPUs with whole sockets",
            fix_plans::list_detected_gpus(context, inventory).mark_release_specific(),
        ));
    }
    if let Some(core_numbering) = context.core_numbering
        && let Some(shape) = SocketUnit::NumaNode.compute_shape(core_numbering)
        && shape != context.definition.shape
    {
        let plan = fix_plans::select_socket_unit(context, SocketUnit::NumaNode)
            .chain(fix_plans::set_node_shape(context, shape));
        return Some(Violation::new(
            finding,
            "Count each NUMA node as a socket",
            plan.mark_release_specific(),
        ));
    }
    Some(Violation::without_plan(finding))
}

pub(super) fn check_links(context: &NodeContext) -> Option<Violation> {
    let finding = find_first_error(context, &[LINKS_TOO_LONG, LINKS_IGNORED])?;
    Some(report_wrong_links(context, finding))
}

pub(super) fn check_memory(context: &NodeContext) -> Option<Violation> {
    let finding = context.find_daemon_error(TOO_LITTLE_MEMORY)?.clone();
    let memory_mb = subtract_memory_margin(context.machine?.memory_mb?);
    let edit = ConfigEdit::UpdateNodeLine(vec![Assignment::set("RealMemory", memory_mb)]);
    Some(Violation::new(
        finding,
        format!("Write `RealMemory={memory_mb}`"),
        FixPlan::with_effect([edit], FixEffect::MemoryLowered(memory_mb)).mark_hardware_use(),
    ))
}

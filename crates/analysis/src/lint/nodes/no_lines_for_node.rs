use gresmap_slurm::Cluster;
use itertools::Itertools;

use super::fix_plans::report_hardware_mismatch;
use crate::fix::{Assignment, ConfigEdit, FixEffect, FixPlan};
use crate::lint::configured_gpu::IndexedLine;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// `Gres=` counts GPUs, and gres.conf has no line for the node.
    ///
    /// slurmd reports none, and the node drains with `0 < N`. gres.conf's `NodeName=` takes Slurm's node names, in
    /// their exact case and padding, and knows no `DEFAULT`, `ALL` or node sets. The fix renames lines that reach no
    /// node, or else adds lines.
    RULE = "no-lines-for-node", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let cluster = context.cluster;
    if !context.is_explicit()
        || !context.gpu_lines.is_empty()
        || context.configured_gpu_count() == 0
        || cluster.gres_conf.is_none()
    {
        return None;
    }
    let mut finding = RULE
        .create_finding("No line of gres.conf gives these nodes a GPU.")
        .with_span(context.gres_span());

    let misaddressed_lines = find_misaddressed_lines(cluster);
    let Some(first) = misaddressed_lines.first() else {
        let fix_title = match context.inventory {
            Some(_) => "List the GPUs in gres.conf",
            None => "List the GPUs in gres.conf, with the usual device files",
        };
        return Some(report_hardware_mismatch(context, finding, fix_title));
    };
    let node_name = first.line.entry.first_pair();
    finding.message += &format!(" Its lines for `{}` reach no node.", node_name.value);
    finding.related.push(node_name.span);
    let assignment = Assignment::set("NodeName", &context.class.hostlist);
    let edits: Vec<ConfigEdit> = misaddressed_lines
        .iter()
        .map(|indexed| ConfigEdit::update_gres_line(indexed.index, assignment.clone()))
        .collect();
    Some(Violation::new(
        finding,
        "Address those lines to these nodes",
        FixPlan::with_effect(
            edits,
            FixEffect::LinesReaddressed(node_name.value.to_string()),
        ),
    ))
}

/// The lines whose `NodeName=` matches no node, if they are clearly meant for one class: they all
/// have the same host list, and only one class lacks lines.
fn find_misaddressed_lines(cluster: &Cluster) -> Vec<IndexedLine<'_>> {
    let slurm_conf = &cluster.slurm_conf;
    let classes_without_gpus = cluster.classes.iter().filter(|class| {
        let definition = &slurm_conf.node_definitions[class.definition_index];
        class.registration.gres_records.is_empty() && definition.gres_count("gpu") > 0
    });
    if classes_without_gpus.take(2).count() != 1 {
        return Vec::new();
    }
    let mut lines = Vec::new();
    for (index, line) in cluster.gres_lines().iter().enumerate() {
        let first_pair = line.entry.first_pair();
        if first_pair.has_key("NodeName")
            && slurm_conf
                .resolve_hostlist(&first_pair.value)
                .next()
                .is_none()
        {
            lines.push(IndexedLine { index, line });
        }
    }
    if !lines
        .iter()
        .map(|indexed| &indexed.line.entry.first_pair().value)
        .all_equal()
    {
        return Vec::new();
    }
    lines
}

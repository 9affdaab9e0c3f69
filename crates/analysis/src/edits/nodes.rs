//! The edits of the node lines and of gres.conf.

use std::collections::BTreeMap;

use gresmap_base::Edit;
use gresmap_slurm::NodeClass;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::editor::FileEditor;
use crate::fix::{ConfigEdit, FixPlan, LineDependents, PlannedFix, build_fix};
use crate::generate::Generation;
use crate::lint::plan_node_update;
use crate::model::Analysis;

struct ClassPlan<'a> {
    class: &'a NodeClass,
    node_names: &'a [String],
    plan: FixPlan,
}

/// Queues the edits of each node class, unless an earlier class changes one of the same lines.
pub(super) fn edit_nodes(editor: &mut FileEditor, analysis: &Analysis, generation: &Generation) {
    let cluster = &analysis.cluster;
    let dependents = LineDependents::new(cluster);
    let mut edited_lines = FxHashSet::default();
    for class_plans in group_plans(editor, analysis, generation).into_values() {
        let planned_fixes = class_plans.iter().map(|item| PlannedFix {
            plan: &item.plan,
            group_indexes: &item.class.group_indexes,
        });
        let classes = class_plans.iter().map(|item| item.class);
        let node_indexes = classes.flat_map(|class| &class.node_indexes).copied();
        let nodes = cluster.format_hostlist(node_indexes.sorted());
        let subject = format!("the lines of `{nodes}`");
        let fix = build_fix(
            &subject,
            &planned_fixes.collect_vec(),
            &dependents,
            analysis,
        );
        let consequence = fix.as_ref().and_then(|fix| fix.consequence.clone());
        let Some(edits) = editor.resolve_fix(&subject, fix, analysis) else {
            for item in &class_plans {
                editor.skip_nodes(item.node_names);
            }
            continue;
        };
        // Any number of new lines can follow one line.
        let lines = edits
            .iter()
            .filter(|edit| !edit.text.starts_with('\n'))
            .map(|edit: &Edit| (edit.span.source_index, edit.span.line))
            .collect_vec();
        if lines.iter().any(|line| edited_lines.contains(line)) {
            continue;
        }
        edited_lines.extend(lines);
        editor.push_edits(edits);
        if let Some(consequence) = consequence {
            editor.add_consequence(format!("`{nodes}`: {consequence}"));
        }
    }
}

/// The plans that have edits, grouped by those edits.
fn group_plans<'a>(
    editor: &mut FileEditor,
    analysis: &'a Analysis,
    generation: &'a Generation,
) -> BTreeMap<Vec<ConfigEdit>, Vec<ClassPlan<'a>>> {
    let summaries = analysis.node_summaries.iter();
    let summaries = summaries.filter(|summary| summary.profile_index.is_some());
    let mut plans_by_edits: BTreeMap<_, Vec<ClassPlan>> = BTreeMap::new();
    for (summary, values) in summaries.zip(&generation.nodes) {
        let Some(class) = analysis.node_class(summary) else {
            continue;
        };
        let omission = format!("The lines of `{}` are not edited.", class.hostlist);
        let node_names = &values.node_names;
        let Some(hardware) = &values.hardware else {
            editor.skip_nodes(node_names);
            editor.report_omission(format!(
                "{omission} The comments marked INCOMPLETE in the generated files say why."
            ));
            continue;
        };
        match plan_node_update(analysis, class, hardware) {
            Ok(plan) if plan.edits.is_empty() => {}
            Ok(plan) => {
                let class_plans = plans_by_edits.entry(plan.edits.clone()).or_default();
                class_plans.push(ClassPlan {
                    class,
                    node_names,
                    plan,
                });
            }
            Err(error) => {
                editor.skip_nodes(node_names);
                editor.report_omission(format!("{omission} {error}"));
            }
        }
    }
    plans_by_edits
}

/// Notes the nodes that the edits add, and that no partition of the admin's includes.
pub(super) fn report_unpartitioned_nodes(
    editor: &mut FileEditor,
    before: &Analysis,
    after: &Analysis,
) {
    let slurm_conf = &after.cluster.slurm_conf;
    let partitions = slurm_conf.partitions.iter();
    let members: FxHashSet<_> = partitions.flat_map(|item| &item.node_indexes).collect();
    let nodes = slurm_conf.node_ids().filter(|node| {
        let name = slurm_conf.node_name(*node);
        !members.contains(node) && before.cluster.slurm_conf.node_index(name).is_none()
    });
    let list = after.cluster.format_hostlist(nodes);
    if !list.is_empty() {
        editor.add_note(format!(
            "Add `{list}` to a partition, or no job can run there."
        ));
    }
}

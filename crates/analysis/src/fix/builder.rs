//! Turns a fix plan for some node groups into text edits. A line that other nodes share is split.

use std::collections::{BTreeMap, BTreeSet};

use gresmap_base::{Edit, Fix, TokenSpan};
use gresmap_slurm::syntax::quote_value;
use gresmap_slurm::{Cluster, NodeGroup};
use itertools::Itertools;

use super::default_lines::find_exclusive_defaults;
use super::line_dependents::LineDependents;
use super::plan::{Assignment, ConfigEdit, FixPlan};
use super::rewriting::{LineSplit, rewrite_entry, set_node_name, split_entry};
use crate::model::equivalence::translate_gres_line;
use crate::model::{Analysis, NodeSource};

/// Keys whose lists have one item for each node of the line, so that the line cannot be split.
const PER_NODE_KEYS: [&str; 4] = ["NodeAddr", "NodeHostname", "BcastAddr", "Port"];

/// The maximum number of sentences in a fix's consequence.
const MAX_EFFECTS: usize = 8;

/// The plan of one node class, and the groups that it is for.
#[derive(Clone, Copy)]
pub(crate) struct PlannedFix<'a> {
    pub plan: &'a FixPlan,
    pub group_indexes: &'a [usize],
}

struct FixBuilder<'a> {
    cluster: &'a Cluster,
    dependents: &'a LineDependents,
    /// The groups that the current edit is for.
    group_indexes: Vec<usize>,
    edits: Vec<Edit<TokenSpan>>,
    replaced_lines: BTreeSet<usize>,
    /// The GRES name of each line for all nodes that was given a `NodeName=`.
    narrowed_names: Vec<Option<&'a str>>,
}

/// Builds one fix for all of `planned_fixes`, whose plans must have the same edits of existing
/// gres.conf lines. Returns `None` if that is not possible, or needs an edit of text that was not
/// given.
pub(crate) fn build_fix(
    title: &str,
    planned_fixes: &[PlannedFix],
    dependents: &LineDependents,
    analysis: &Analysis,
) -> Option<Fix<TokenSpan>> {
    let mut all_groups = Vec::new();
    let mut groups_by_other_edits: BTreeMap<Vec<&ConfigEdit>, Vec<usize>> = BTreeMap::new();
    for planned in planned_fixes {
        all_groups.extend(planned.group_indexes);
        let other_edits = planned
            .plan
            .edits
            .iter()
            .filter(|edit| !edit.is_line_edit());
        let groups = groups_by_other_edits.entry(other_edits.collect());
        groups.or_default().extend(planned.group_indexes);
    }
    let mut builder = FixBuilder {
        cluster: &analysis.cluster,
        dependents,
        group_indexes: all_groups,
        edits: Vec::new(),
        replaced_lines: BTreeSet::new(),
        narrowed_names: Vec::new(),
    };
    builder.add_edits(&planned_fixes.first()?.plan.list_line_edits())?;
    builder.narrow_sibling_lines();
    for (edits, group_indexes) in groups_by_other_edits {
        builder.group_indexes = group_indexes;
        builder.add_edits(&edits)?;
    }

    let mut edits = builder.edits;
    if analysis.node_source == NodeSource::Generated {
        // Generated node lines are derived from gres.conf, so they need no edit.
        edits.retain(|edit| !edit.span.is_generated());
    }
    if edits.is_empty() {
        return None;
    }
    let mut plans = planned_fixes.iter().map(|planned| planned.plan);
    Some(Fix {
        consequence: describe_effects(plans.clone()),
        is_release_specific: plans.any(|plan| plan.is_release_specific),
        ..Fix::new_safe(title, edits)
    })
}

/// Returns `None` if no plan has an effect.
fn describe_effects<'a>(plans: impl Iterator<Item = &'a FixPlan>) -> Option<String> {
    let mut effects = plans.flat_map(|plan| &plan.effects).unique();
    let mut text = effects.by_ref().take(MAX_EFFECTS).join(" ");
    if text.is_empty() {
        return None;
    }
    if effects.next().is_some() {
        text += " Other nodes have further changes, which the diff shows.";
    }
    Some(text)
}

/// A method that returns `None` has found that the plan cannot be applied.
impl FixBuilder<'_> {
    fn add_edits(&mut self, edits: &[&ConfigEdit]) -> Option<()> {
        for edit in edits {
            match edit {
                ConfigEdit::ReplaceGresLine {
                    line_index,
                    variants,
                } => self.replace_gres_line(*line_index, variants)?,
                ConfigEdit::AddGresLine(text) => self.add_gres_line(text)?,
                ConfigEdit::UpdateNodeLine(assignments) => self.update_node_lines(assignments)?,
                ConfigEdit::UpdateSetting { key, value } => {
                    let edit = self.cluster.slurm_conf.create_setting_edit(key, value)?;
                    if !self.edits.contains(&edit) {
                        self.edits.push(edit);
                    }
                }
            }
        }
        Some(())
    }

    fn replace_gres_line(
        &mut self,
        class_line_index: usize,
        variants: &[Vec<Assignment>],
    ) -> Option<()> {
        let cluster = self.cluster;
        let groups_by_line = self.partition_groups(|group| {
            let class = cluster.node(group.node_indexes[0]).class;
            let first_group = &cluster.groups[class.group_indexes[0]];
            translate_gres_line(class_line_index, first_group, group).unwrap_or(class_line_index)
        });
        for (line_index, group_indexes) in groups_by_line {
            // If a node has the same line twice, an equivalent node may have the two in either order.
            if !self.replaced_lines.insert(line_index) {
                return None;
            }
            let line = &cluster.gres_lines()[line_index];
            let Some(split) =
                self.find_split(&group_indexes, &self.dependents.groups_by_line[line_index])
            else {
                self.edits.extend(rewrite_entry(&line.entry, variants));
                continue;
            };
            if !line.entry.first_pair().has_key("NodeName") {
                self.narrowed_names
                    .push(line.name().map(|pair| &*pair.value));
            }
            self.edits
                .extend(split_entry(&line.entry, variants, &split));
        }
        Some(())
    }

    fn add_gres_line(&mut self, text: &str) -> Option<()> {
        let groups_by_file = self
            .partition_groups(|group| self.dependents.file_index_by_node[group.node_indexes[0]]);
        for (file_index, group_indexes) in groups_by_file {
            let file = &self.cluster.gres_conf.as_ref()?.files[file_index?];
            let hostlist = quote_value(&self.format_hostlist(&group_indexes));
            self.edits.push(Edit {
                span: file.end_span,
                text: format!("\nNodeName={hostlist} {text}"),
            });
        }
        Some(())
    }

    fn update_node_lines(&mut self, assignments: &[Assignment]) -> Option<()> {
        let definitions = &self.cluster.slurm_conf.node_definitions;
        let mut unsplit_indexes = BTreeSet::new();
        for (index, group_indexes) in self.partition_groups(|group| group.definition_index) {
            let entry = &definitions[index].entry;
            let dependents = &self.dependents.groups_by_definition[index];
            let Some(split) = self.find_split(&group_indexes, dependents) else {
                unsplit_indexes.insert(index);
                continue;
            };
            if PER_NODE_KEYS.iter().any(|key| entry.get(key).is_some()) {
                return None;
            }
            self.edits
                .extend(split_entry(entry, &[assignments.to_vec()], &split));
        }

        let mut edited_defaults = BTreeSet::new();
        for Assignment { key, value } in assignments {
            for (span, pair) in find_exclusive_defaults(definitions, &unsplit_indexes, key) {
                self.edits.push(pair.create_value_edit(value.as_ref()?));
                edited_defaults.insert(span);
            }
        }
        for index in unsplit_indexes {
            let entry = &definitions[index].entry;
            let mut line_assignments = assignments.to_vec();
            line_assignments.retain(|assignment| {
                let pair = entry.get(assignment.key);
                pair.is_none_or(|pair| !edited_defaults.contains(&pair.span))
            });
            self.edits.extend(rewrite_entry(entry, &[line_assignments]));
        }
        Some(())
    }

    /// Slurm orders the lines without `NodeName=` first. To keep the order of one GRES's lines, all
    /// of them get a `NodeName=` if one does.
    fn narrow_sibling_lines(&mut self) {
        if self.narrowed_names.is_empty() {
            return;
        }
        for (line_index, line) in self.cluster.gres_lines().iter().enumerate() {
            if line.entry.first_pair().has_key("Name")
                && self
                    .narrowed_names
                    .contains(&line.name().map(|pair| &*pair.value))
                && !self.replaced_lines.contains(&line_index)
            {
                let hostlist = self.format_hostlist(&self.dependents.groups_by_line[line_index]);
                self.edits.push(set_node_name(&line.entry, &hostlist));
            }
        }
    }

    /// Partitions the groups to fix by `get_key`. Each list of group indexes is ascending.
    fn partition_groups<K: Ord>(
        &self,
        get_key: impl Fn(&NodeGroup) -> K,
    ) -> BTreeMap<K, Vec<usize>> {
        let mut groups_by_key: BTreeMap<K, Vec<usize>> = BTreeMap::new();
        for &group_index in &self.group_indexes {
            let key = get_key(&self.cluster.groups[group_index]);
            groups_by_key.entry(key).or_default().push(group_index);
        }
        for group_indexes in groups_by_key.values_mut() {
            group_indexes.sort();
        }
        groups_by_key
    }

    /// Returns `None` if `changed_groups` includes all `dependent_groups` of a line.
    fn find_split(
        &self,
        changed_groups: &[usize],
        dependent_groups: &[usize],
    ) -> Option<LineSplit> {
        let mut unchanged_groups = dependent_groups.to_vec();
        unchanged_groups.retain(|group_index| changed_groups.binary_search(group_index).is_err());
        if unchanged_groups.is_empty() {
            return None;
        }
        Some(LineSplit {
            changed_hostlist: self.format_hostlist(changed_groups),
            unchanged_hostlist: self.format_hostlist(&unchanged_groups),
        })
    }

    fn format_hostlist(&self, group_indexes: &[usize]) -> String {
        self.cluster
            .format_hostlist(self.cluster.collect_group_nodes(group_indexes))
    }
}

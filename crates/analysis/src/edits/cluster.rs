//! The edits that concern the whole cluster: settings, new nodes, the partition and new files.

use gresmap_base::{Edit, TokenSpan};
use gresmap_slurm::hostlist;
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::syntax::{Entry, quote_value};

use super::editor::{FileEditor, append_lines};
use super::topology::edit_topology;
use crate::fix::{LineDependents, set_node_name};
use crate::generate::topology::TOPOLOGY_PLUGIN_KEY;
use crate::generate::{GeneratedFile, Generation, Setting, SettingList, format_cgroup_conf};
use crate::model::{Analysis, NodeSource};

pub(super) fn edit_cluster(editor: &mut FileEditor, analysis: &Analysis, generation: &Generation) {
    let additions = &generation.additions;
    let slurm_conf = &analysis.cluster.slurm_conf;
    if analysis.node_source != NodeSource::SlurmConf {
        editor.report_omission(
            "No slurm.conf with node lines was given, so take its lines from the generated files."
                .to_owned(),
        );
        if slurm_conf.statements.cgroup.is_some() {
            edit_cgroup_conf(editor, analysis, &additions.cgroup_settings);
        }
        return;
    }

    let selects_blocks = edit_topology(editor, analysis, generation);
    for list in [&generation.required_settings, &additions.slurm_settings] {
        let settings = list.settings.iter().filter(|setting| {
            setting.needs_edit() && (selects_blocks || setting.key != TOPOLOGY_PLUGIN_KEY)
        });
        for setting in settings {
            let edit = slurm_conf.create_setting_edit(setting.key, &setting.value);
            if add_setting_edit(editor, analysis, setting, edit)
                && slurm_conf.is_excerpt
                && setting.existing.is_none()
            {
                editor.add_note(
                    "slurm.conf is an excerpt, so the rest of it may have the added settings already."
                        .to_owned(),
                );
            }
        }
        add_notes(editor, list);
    }
    add_records(editor, analysis, generation);

    if slurm_conf.statements.cgroup.is_some() {
        edit_cgroup_conf(editor, analysis, &additions.cgroup_settings);
    } else {
        let file = format_cgroup_conf(&additions.cgroup_settings, slurm_conf, false);
        editor.add_file(&file, analysis);
        for setting in &additions.cgroup_settings.settings {
            add_consequence(editor, setting);
        }
        report_new_file(editor, ConfigKind::Cgroup);
    }
    if !analysis.has_gres_conf {
        add_gres_conf(editor, analysis, generation);
    }
}

/// The generated file has no lines for the GPU nodes whose hardware is unknown, and would drain them.
fn add_gres_conf(editor: &mut FileEditor, analysis: &Analysis, generation: &Generation) {
    let cluster = &analysis.cluster;
    let has_unknown_gpus = cluster.classes.iter().any(|class| {
        let definition = &cluster.slurm_conf.node_definitions[class.definition_index];
        class.machine_index.is_none() && definition.gres_count("gpu") > 0
    });
    if has_unknown_gpus {
        editor.report_omission(
            "Give your gres.conf too. A new one would lack the GPU nodes whose hardware was not given."
                .to_owned(),
        );
        return;
    }
    let kind = ConfigKind::Gres;
    let text = generation.config.gres_conf.clone();
    editor.add_file(&GeneratedFile { kind, text }, analysis);
    report_new_file(editor, kind);
}

fn report_new_file(editor: &mut FileEditor, kind: ConfigKind) {
    editor.add_note(format!(
        "No {} was given, so it is a new file. If you have one, give it too.",
        kind.file_name()
    ));
}

fn edit_cgroup_conf(editor: &mut FileEditor, analysis: &Analysis, list: &SettingList) {
    for setting in list.settings.iter().filter(|setting| setting.needs_edit()) {
        let edit = append_lines(ConfigKind::Cgroup, &setting.format_pair(), analysis);
        add_setting_edit(editor, analysis, setting, edit);
    }
    add_notes(editor, list);
}

/// Returns whether `edit` was queued.
fn add_setting_edit(
    editor: &mut FileEditor,
    analysis: &Analysis,
    setting: &Setting,
    edit: Option<Edit<TokenSpan>>,
) -> bool {
    let subject = format!("`{}`", setting.key);
    let is_queued = editor.add_edits(&subject, edit.map(|edit| vec![edit]), analysis);
    if is_queued {
        add_consequence(editor, setting);
    }
    is_queued
}

fn add_consequence(editor: &mut FileEditor, setting: &Setting) {
    if let Some(effect) = setting.effect {
        let change = match &setting.existing {
            Some(pair) if setting.value.is_empty() => format!("`{pair}` is removed"),
            Some(pair) => format!("`{}` replaces `{pair}`", setting.format_pair()),
            None => format!("`{}` is new", setting.format_pair()),
        };
        editor.add_consequence(format!("{change}. {effect}"));
    }
}

fn add_notes(editor: &mut FileEditor, list: &SettingList) {
    for note in &list.notes {
        editor.add_note(capitalize_sentence(note));
    }
}

/// Converts a note, which follows `CHECK:` in a generated file, to a sentence.
pub(super) fn capitalize_sentence(note: &str) -> String {
    let mut sentence = note.to_owned();
    if let Some(first_letter) = sentence.get_mut(..1) {
        first_letter.make_ascii_uppercase();
    }
    sentence
}

/// Adds the GPU nodes that slurm.conf lacks, and any partition, beside its last node line.
fn add_records(editor: &mut FileEditor, analysis: &Analysis, generation: &Generation) {
    let slurm_conf = &analysis.cluster.slurm_conf;
    let summaries = analysis.node_summaries.iter();
    let summaries = summaries.filter(|summary| summary.profile_index.is_some());
    let mut text = String::new();
    for (summary, values) in summaries.zip(&generation.nodes) {
        let has_gpus = analysis
            .machine(summary)
            .is_some_and(|machine| !machine.gpus.is_empty());
        if summary.class_index.is_some() || !has_gpus {
            continue;
        }
        let nodes = hostlist::compress(&values.node_names);
        if !values.is_named || values.hardware.is_none() {
            editor.skip_nodes(&values.node_names);
        }
        match &values.hardware {
            _ if !values.is_named => editor.report_omission(
                "Some hardware output matches no node. Name its nodes with `--match` or on the page."
                    .to_owned(),
            ),
            Some(hardware) => {
                text += &format!("\nNodeName={} {}", quote_value(&nodes), hardware.node_attributes);
                editor.add_consequence(format!(
                    "The nodes `{nodes}` are added, which every daemon must learn of."
                ));
            }
            None => editor.report_omission(format!(
                "`{nodes}` is not added, since its hardware output is incomplete."
            )),
        }
    }
    if !text.is_empty() {
        restrict_common_lines(editor, analysis);
    }
    if let Some(line) = &generation.additions.partition_line {
        text += &format!("\n{line}");
    }
    if !text.is_empty() {
        let last_line = slurm_conf.node_definitions.last();
        let edits = last_line.map(|line| vec![insert_records(&text, &line.entry, analysis)]);
        editor.add_edits("the new node and partition lines", edits, analysis);
    }
}

/// Inserts `text`, which starts with a line break, below `entry`. If `entry` has a continuation,
/// whose indentation the new lines would copy, it is inserted above.
fn insert_records(text: &str, entry: &Entry, analysis: &Analysis) -> Edit<TokenSpan> {
    let (first_span, end_span) = (entry.first_pair().span, entry.end_span());
    if analysis
        .source_map
        .is_on_same_line(first_span.first_token(), end_span.last_token())
    {
        return Edit::new(end_span.line_end(), text);
    }
    Edit::new(
        first_span.collapse_to_start(),
        format!("{}\n", text.trim_start()),
    )
}

/// Gives each device line of gres.conf that applies to all nodes the `NodeName=` of those that use
/// it now, so that new nodes do not inherit it.
fn restrict_common_lines(editor: &mut FileEditor, analysis: &Analysis) {
    let cluster = &analysis.cluster;
    let dependents = LineDependents::new(cluster);
    let mut edits = Vec::new();
    for (line, group_indexes) in std::iter::zip(cluster.gres_lines(), &dependents.groups_by_line) {
        if line.hostlist.is_none() && line.name().is_some() && !group_indexes.is_empty() {
            let nodes = cluster.format_hostlist(cluster.collect_group_nodes(group_indexes));
            edits.push(set_node_name(&line.entry, &nodes));
        }
    }
    if analysis.has_gres_conf && !edits.is_empty() {
        editor.add_edits("the lines of gres.conf", Some(edits), analysis);
    }
}

//! The lines that define the node, partition or included file at a cursor.

use std::sync::Arc;

use gresmap_base::Span;
use gresmap_input::parsed::SectionContent;
use gresmap_input::paste::SectionKind;
use gresmap_slurm::config::include::{IncludeTargets, substitute_cluster_name};
use gresmap_slurm::hostlist;
use gresmap_slurm::request::DirectiveCursor;
use gresmap_slurm::scheduler::NameClass;
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::syntax::{ConfigFile, parse_include_path};
use rustc_hash::FxHashSet;

use super::completion::get_name_class;
use super::cursor::{Cursor, Language};
use crate::{Analysis, Input, ParsedSection};

const NODE_KEYS: &[&str] = &["NodeName", "NodeSet"];
const PARTITION_KEYS: &[&str] = &["PartitionName"];
const SWITCH_KEYS: &[&str] = &["SwitchName"];

/// A host list has one definition for each `NodeName=` line with one of its nodes.
pub fn find_definitions(cursor: &Cursor) -> Vec<Span> {
    let line = &cursor.text[cursor.find_word(|c| c != '\n')];
    if let Some(path) = parse_include_path(line.trim()) {
        return find_included_files(path, cursor);
    }
    let value_range = cursor.find_word(|c| !c.is_whitespace() && !"=\"'".contains(c));
    let list = find_list_item(
        &cursor.text[value_range.clone()],
        cursor.offset - value_range.start,
    );
    let line_before = cursor.get_line_before(value_range.start);
    let keys = match cursor.language {
        Language::Script => find_keys_for_option(line_before, cursor),
        Language::Config(_) => find_keys_for_key(line_before),
    };
    find_records(keys, list, cursor.analysis)
}

/// Returns the item of the comma-separated `list` at `offset`. Commas in brackets do not separate.
fn find_list_item(list: &str, offset: usize) -> &str {
    let mut start = 0;
    let mut is_in_brackets = false;
    for (index, character) in list.char_indices() {
        match character {
            '[' | ']' => is_in_brackets = character == '[',
            ',' if is_in_brackets => {}
            ',' if index < offset => start = index + 1,
            ',' => return &list[start..index],
            _ => {}
        }
    }
    &list[start..]
}

/// Returns the keys of the records that the value after `line_before` can name.
fn find_keys_for_option(line_before: &str, cursor: &Cursor) -> &'static [&'static str] {
    let release = cursor.analysis.cluster.release;
    let Some(DirectiveCursor::Value(option, _)) = DirectiveCursor::locate(line_before, release)
    else {
        return &[];
    };
    match get_name_class(option) {
        Some(NameClass::Partition) => PARTITION_KEYS,
        Some(NameClass::Node) => NODE_KEYS,
        _ => &[],
    }
}

/// Returns the keys of the records that the value after `line_before` can name.
fn find_keys_for_key(line_before: &str) -> &'static [&'static str] {
    let key = line_before
        .trim_end_matches([' ', '\t', '=', ':', '"', '\''])
        .rsplit(|c: char| !c.is_ascii_alphanumeric())
        .next();
    match key.unwrap_or_default().to_ascii_lowercase().as_str() {
        "nodename" | "nodes" | "downnodes" | "allocnodes" | "suspendexcnodes" => NODE_KEYS,
        "partitionname" | "alternate" | "suspendexcparts" => PARTITION_KEYS,
        "switches" => SWITCH_KEYS,
        _ => &[],
    }
}

/// Finds the lines that start with one of `keys`, and define a name of the host list `list`.
fn find_records(keys: &[&str], list: &str, analysis: &Analysis) -> Vec<Span> {
    let names: FxHashSet<String> = hostlist::expand(list)
        .unwrap_or_default()
        .into_iter()
        .collect();
    let mut spans = Vec::new();
    for (section, file) in analysis.input.sections().filter_map(get_config_file) {
        // A `NodeName=` of gres.conf refers to nodes, and defines none.
        if section.kind == SectionKind::Config(Some(ConfigKind::Gres)) {
            continue;
        }
        for statement in file.statements() {
            if let Some(pair) = statement.pairs().first()
                && keys.iter().any(|key| pair.has_key(key))
                && hostlist::expand(&pair.value)
                    .is_ok_and(|defined| defined.iter().any(|name| names.contains(name)))
            {
                let span = analysis.source_map.resolve(pair.span);
                spans.extend(span.map(|span| analysis.input.unmask_span(span)));
            }
        }
    }
    spans
}

fn find_included_files(path: &str, cursor: &Cursor) -> Vec<Span> {
    let input = &cursor.analysis.input;
    let Some(source_index) = cursor.source_index else {
        return Vec::new();
    };
    let own_sections = input.get_source_sections(source_index).iter();
    let own_paths = own_sections
        .filter_map(get_config_file)
        .flat_map(|(_, file)| file.list_include_paths());
    let names = input.sources.iter().map(|source| source.name.as_deref());
    let includer = input.sources[source_index].name.as_deref();
    let path = substitute_cluster_name(path, find_cluster_name(input).unwrap_or_default());
    let targets = IncludeTargets::new(names).find(&path, includer, own_paths);
    targets.into_iter().map(Span::source_start).collect()
}

pub(super) fn find_cluster_name(input: &Input) -> Option<&str> {
    let mut files = input.sections().filter_map(get_config_file);
    files.find_map(|(_, file)| file.list_values("ClusterName").next())
}

fn get_config_file(section: &Arc<ParsedSection>) -> Option<(&ParsedSection, &ConfigFile)> {
    match &section.content {
        SectionContent::Config(file) => Some((section, file)),
        _ => None,
    }
}

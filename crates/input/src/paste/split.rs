//! Splits a source into sections: removes quoting, groups lines by prefix, and scans each group.

use std::ops::Range;

use gresmap_base::Line;

use super::kind::SectionKind;
use super::markup::strip_markup;
use super::prefixes::split_by_prefix;
use super::prose::remove_ellipses;
use super::scanner::scan_sections;
use super::section::Section;
use super::source::{is_conf_or_copy, is_conf_path};
use super::templates::mark_templates;
use super::unread::{is_unread_file, mark_unread_pasted_files};
use super::wrapping::mark_wrapped_lines;
use super::yaml::{YAML_SECTION, is_verbatim_yaml};
use crate::origin::Origin;
use crate::role::{detect_derived_config_kind, has_template_tag};

/// Returns the sections of `lines`, in order. Their line ranges cover all of `lines`, which must
/// be consecutive. `source_name` is `None` for a paste.
pub fn split_sections<'a>(
    mut lines: Vec<Line<'a>>,
    source_name: Option<&'a str>,
) -> Vec<Section<'a>> {
    if let Some(path) = source_name
        && is_verbatim_yaml(&lines, path)
    {
        return vec![create_file_section(YAML_SECTION, path, &lines)];
    }
    for line in &mut lines {
        *line = strip_quoting(*line);
    }
    let mut sections = scan_blocks(&strip_markup(&lines, source_name), source_name);
    if let Some(path) = source_name
        && (sections.is_empty() || is_unread_file(&sections, path))
    {
        let config_kind = detect_derived_config_kind(path);
        let kind = config_kind.map_or(SectionKind::Other, |_| SectionKind::Config(config_kind));
        sections = vec![create_file_section(kind, path, &lines)];
    }
    mark_unread_pasted_files(&mut sections);
    let is_conf_file = source_name.is_some_and(is_conf_path);
    if is_conf_file && has_only_file_content(&sections, lines.len()) {
        merge_unrecognized_sections(&mut sections);
    }
    mark_templates(&mut sections);
    let first_line_index = lines.first().map_or(0, |line| line.number - 1);
    assign_line_ranges(
        &mut sections,
        first_line_index..first_line_index + lines.len(),
    );

    let is_config_file = is_conf_file
        || (source_name.is_some()
            && sections
                .iter()
                .all(|section| section.kind.is_config() && section.origin.host.is_none()));
    for section in &mut sections {
        // The prefix of a line in `lines` is only quoting, never a node or file name.
        section.is_quoted = section
            .lines
            .iter()
            .any(|line| has_prefix(&lines[line.number - 1 - first_line_index]));
        section.is_verbatim = is_config_file && !section.lines.iter().any(has_prefix);
        if section.kind.is_config() && !source_name.is_some_and(is_conf_or_copy) {
            remove_ellipses(section);
        }
        mark_wrapped_lines(section);
    }
    sections
}

/// Removes a byte-order mark, mail quoting or a Markdown fence from `line`.
pub(super) fn strip_quoting(line: Line) -> Line {
    let mut text = line.text.trim_start_matches('\u{feff}');
    while let Some(rest) = text.strip_prefix('>') {
        text = rest.strip_prefix(' ').unwrap_or(rest);
    }
    if text.starts_with("```") {
        Line { text: "", ..line }
    } else {
        line.with_suffix(text)
    }
}

/// Whether text was removed from the start of `line`. The first line is exempt, because its prefix
/// may be a byte-order mark.
fn has_prefix(line: &Line) -> bool {
    line.prefix_length > 0 && line.number > 1
}

/// Scans each prefixed block. Only the start of each section's `line_range` is valid.
fn scan_blocks<'a>(lines: &[Line<'a>], source_name: Option<&'a str>) -> Vec<Section<'a>> {
    let mut sections = Vec::new();
    for block in split_by_prefix(lines, source_name) {
        let block_sections = scan_sections(&block.lines, block.origin);
        for (index, mut section) in block_sections.into_iter().enumerate() {
            if index == 0 || block.has_prefix {
                section.line_range.start = block.start_line_index;
            }
            sections.push(section);
        }
    }
    sections
}

/// Returns one section for all `lines` of the file at `path`.
pub fn create_file_section<'a>(
    kind: SectionKind,
    path: &'a str,
    lines: &[Line<'a>],
) -> Section<'a> {
    let strip_byte_order_mark =
        |line: &Line<'a>| line.with_suffix(line.text.trim_start_matches('\u{feff}'));
    Section {
        kind,
        line_range: 0..lines.len(),
        lines: lines.iter().map(strip_byte_order_mark).collect(),
        origin: Origin {
            file: Some(path),
            ..Origin::default()
        },
        is_verbatim: true,
        is_quoted: false,
        is_abridged: false,
        is_template: lines.iter().any(|line| has_template_tag(line.text)),
    }
}

/// Whether all `line_count` lines are configuration or unrecognised text, with no sign of pasting.
fn has_only_file_content(sections: &[Section], line_count: usize) -> bool {
    let content_line_count = sections
        .iter()
        .filter(|section| section.kind.is_config() || section.kind == SectionKind::Other)
        .flat_map(|section| &section.lines)
        .filter(|line| !has_prefix(line))
        .count();
    content_line_count == line_count
}

/// Merges unrecognised text into the configuration around it. Slurm parses that text too, and
/// rejects it.
fn merge_unrecognized_sections(sections: &mut Vec<Section>) {
    sections.dedup_by(|section, previous| {
        if previous.kind == SectionKind::Other {
            previous.kind = section.kind;
        } else if section.kind != SectionKind::Other {
            return false;
        }
        previous.lines.append(&mut section.lines);
        true
    });
}

/// Extends each section's `line_range` to the start of the next one, so that together they cover
/// `source_range`. Sections that start at the same line get the same range.
fn assign_line_ranges(sections: &mut [Section], source_range: Range<usize>) {
    let Some(first_start) = sections.first().map(|section| section.line_range.start) else {
        return;
    };
    let mut range = source_range.end..source_range.end;
    for section in sections.iter_mut().rev() {
        if section.line_range.start != range.start {
            range = section.line_range.start..range.start;
        }
        section.line_range = range.clone();
        if range.start == first_start {
            section.line_range.start = source_range.start;
        }
    }
}

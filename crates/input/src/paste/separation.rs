//! Splits a paste into separate sources, which together give the same analysis.

use std::ops::Range;

use gresmap_base::Line;
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::secrets::{Syntax, mask_secrets};
use rustc_hash::FxHashMap;

use super::kind::SectionKind;
use super::scanner::is_blank_or_comment;
use super::section::Section;
use super::source::{MAX_BYTES, Source};
use super::split::split_sections;
use crate::paths::{get_file_name, join_host};

/// In a paste with more sections, such as a fleet's, adjacent command outputs stay together.
const MAX_SEPARATE_SECTIONS: usize = 200;

/// The lines of a paste, in two forms that have the same indexes.
struct PastedLines<'a> {
    /// As pasted, with their line endings.
    original: Vec<&'a str>,
    /// As the parsers read them.
    parsed: Vec<Line<'a>>,
}

/// Returns one source for each configuration file and each command's output in `text`.
///
/// A configuration file that needs no repair loses the prompt or fence around it, and is named if
/// that prompt has its path. Every other source has no name and keeps all of its bytes.
pub fn split_paste(text: &str) -> Vec<Source> {
    let paste = Source::pasted(text);
    if text.len() > MAX_BYTES {
        return vec![paste];
    }
    let normalized_text = paste.normalize_text();
    let masked_text = mask_secrets(&normalized_text, Syntax::Config);
    let lines = PastedLines {
        original: text.split_inclusive('\n').collect(),
        parsed: Line::split(&masked_text, 0),
    };
    // The counts differ if lines end in a bare carriage return.
    if lines.original.len() != lines.parsed.len() {
        return vec![Source::pasted(text)];
    }
    let sections = split_sections(lines.parsed.clone(), None);
    let groups = group_sections(&sections, &lines);
    if groups.is_empty() {
        return vec![Source::pasted(text)];
    }

    let first_sections = groups.iter().map(|group| &group[0]);
    let configs: Vec<&Section> = first_sections
        .filter(|section| section.kind.is_config())
        .collect();
    let mut sources = Vec::new();
    for group in groups {
        let file = match group {
            [section] => extract_file(section, &configs, &lines),
            _ => None,
        };
        let text = || lines.original[get_line_range(group)].concat();
        sources.push(file.unwrap_or_else(|| Source::pasted(text())));
    }
    sources
}

/// Groups the sections that cannot be separated: the parts of one file with everything between
/// them, and those that depend on a prompt or a header in an earlier section.
fn group_sections<'s, 'a>(
    sections: &'s [Section<'a>],
    lines: &PastedLines,
) -> Vec<&'s [Section<'a>]> {
    let mut last_index_by_file = FxHashMap::default();
    for (index, section) in sections.iter().enumerate() {
        if section.kind.is_config() {
            last_index_by_file.insert(get_file_key(section), index);
        }
    }

    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut start: usize = 0;
    let mut end = 0;
    for (index, section) in sections.iter().enumerate() {
        let last_index = last_index_by_file.get(&get_file_key(section));
        end = end.max(last_index.map_or(index, |&last_index| last_index) + 1);
        let is_interleaved = sections
            .get(index + 1)
            .is_some_and(|next| next.line_range == section.line_range);
        if index + 1 < end || is_interleaved {
            continue;
        }
        let continues_output = sections.len() > MAX_SEPARATE_SECTIONS
            && !sections[start.saturating_sub(1)].kind.is_config()
            && !sections[start].kind.is_config();
        match ranges.last_mut() {
            Some(previous)
                if continues_output || !is_self_contained(&sections[start..end], lines) =>
            {
                previous.end = end;
            }
            _ => ranges.push(start..end),
        }
        start = end;
    }
    ranges.into_iter().map(|range| &sections[range]).collect()
}

fn get_file_key<'a>(section: &Section<'a>) -> [Option<&'a str>; 3] {
    [
        Some(section.kind.name()),
        section.origin.file,
        get_label(section),
    ]
}

fn get_label<'a>(section: &Section<'a>) -> Option<&'a str> {
    section.origin.hostlist.or(section.origin.host)
}

fn get_line_range(sections: &[Section]) -> Range<usize> {
    sections[0].line_range.start..sections[sections.len() - 1].line_range.end
}

/// Whether the lines of `sections` give the same sections without the text around them.
fn is_self_contained(sections: &[Section], lines: &PastedLines) -> bool {
    let rescanned = split_sections(renumber(&lines.parsed[get_line_range(sections)]), None);
    rescanned.len() == sections.len()
        && rescanned.iter().zip(sections).all(|(left, right)| {
            left.kind == right.kind
                && left.origin == right.origin
                && left.is_template == right.is_template
                && left.line_range.len() == right.line_range.len()
        })
}

fn renumber<'a>(lines: &[Line<'a>]) -> Vec<Line<'a>> {
    let numbered_lines = lines.iter().zip(1..);
    numbered_lines
        .map(|(&line, number)| Line { number, ..line })
        .collect()
}

/// Returns the configuration file of `section`, unless it is only readable as a paste. `configs`
/// has a section of each configuration file of the paste.
fn extract_file(section: &Section, configs: &[&Section], lines: &PastedLines) -> Option<Source> {
    if !section.kind.is_config()
        || section.is_template
        || section.is_abridged
        || exists_on_other_host(section, configs)
    {
        return None;
    }
    let range = find_content_range(section, lines)?;
    let file = Source {
        name: format_path(section),
        text: lines.original[range.clone()].concat(),
    };

    let is_repaired = Source::pasted(&file.text).normalize_text() != file.text;
    let rescanned = split_sections(renumber(&lines.parsed[range]), section.origin.file);
    let is_same_section = matches!(&*rescanned, [only] if only.kind == section.kind);
    (is_same_section && !is_repaired).then_some(file)
}

/// The path of a gres.conf has its host, because one from another node may be pasted later.
fn format_path(section: &Section) -> Option<String> {
    let path = section.origin.file?;
    match section.origin.host {
        Some(host) if section.kind == SectionKind::Config(Some(ConfigKind::Gres)) => {
            Some(join_host(host, path))
        }
        _ => Some(path.to_owned()),
    }
}

/// Whether `configs` has a file of the same name from another host. Only their prompts or headers
/// then say which nodes have which.
fn exists_on_other_host(section: &Section, configs: &[&Section]) -> bool {
    let get_name = |section: &Section<'_>| {
        get_file_name(section.origin.file.unwrap_or(section.kind.name())).to_owned()
    };
    let name = get_name(section);
    let mut other_hosts = configs
        .iter()
        .filter(|other| get_label(other) != get_label(section));
    other_hosts.any(|other| get_name(other) == name)
}

/// Returns the indexes of the statements of `section`, with the comments and blank lines around
/// them. Returns `None` if a statement had to be repaired or has a prefix.
fn find_content_range(section: &Section, lines: &PastedLines) -> Option<Range<usize>> {
    let mut range: Option<Range<usize>> = None;
    for line in &section.lines {
        if is_blank_or_comment(line.text) {
            continue;
        }
        let index = line.number - 1;
        let previous_end = range.as_ref().map_or(index, |range| range.end);
        let mut lines_between = lines.parsed[previous_end..index].iter();
        if line.is_wrapped
            || line.text != lines.parsed[index].text
            || !lines_between.all(|line| is_blank_or_comment(line.text))
        {
            return None;
        }
        range.get_or_insert(index..index).end = index + 1;
    }

    let mut range = range?;
    while range.end < section.line_range.end && is_blank_or_comment(lines.parsed[range.end].text) {
        range.end += 1;
    }
    let is_leading_line = |index: usize| {
        let text = lines.parsed[index].text;
        // Root's prompt looks like a comment.
        let is_prompt = index + 1 < section.lines[0].number
            && section.origin.file.is_some_and(|path| text.contains(path));
        is_blank_or_comment(text) && !is_prompt
    };
    while range.start > section.line_range.start && is_leading_line(range.start - 1) {
        range.start -= 1;
    }
    Some(range)
}

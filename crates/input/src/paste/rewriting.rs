//! Rewrites the lines of a source's sections, and reduces the prompts, headers and prefixes around
//! them to the origin that they state. The result splits into the same sections.

use gresmap_base::Line;
use gresmap_slurm::scontrol::slurmd_line;
use gresmap_slurm::secrets::{Syntax, find_secrets};

use super::encoding::EncodingFault;
use super::headers::{Header, Subject};
use super::kind::SectionKind;
use super::markup::strip_markup;
use super::prefixes::is_grep_path;
use super::prompt::Prompt;
use super::section::Section;
use super::source::{NO_BREAK_SPACE, Source, is_conf_path};
use super::split::{create_file_section, split_sections, strip_quoting};

/// The escape sequence that resets the terminal's colours.
const COLOR_RESET: &str = "\x1b[0m";

/// The replacements for the parts of a source.
pub trait SourceRewriter {
    /// Returns the replacement of each line of `section`, or `None` to remove that line.
    fn rewrite_section(&self, section: &Section) -> Vec<Option<String>>;
    /// Maps the host list of a header or a prefix.
    fn map_hostlist(&self, hostlist: &str) -> String;
    /// Maps the host of a prompt, which need not be a node.
    fn map_prompt_host(&self, host: &str) -> String;
    fn map_path(&self, path: &str) -> String;
    /// Maps a password or a key, before the source is split.
    fn map_secret(&self, secret: &str) -> String;
}

/// What becomes of one line of the source.
#[derive(Clone, PartialEq)]
enum LineFate {
    /// It is in no section.
    Framing,
    Removed,
    Replaced(String),
}

/// Returns the new text of `source`, which has index `source_index`, or `None` if `rewriter`
/// removes all of its sections. With `file_kind`, the whole source is one section of that kind.
pub fn rewrite_source(
    source: &Source,
    source_index: usize,
    file_kind: Option<SectionKind>,
    rewriter: &dyn SourceRewriter,
) -> Option<String> {
    let text = replace_secrets(&source.normalize_text(), rewriter);
    let lines = Line::split(&text, source_index);
    let mut fates = vec![LineFate::Framing; lines.len()];
    let mut has_content = false;
    let sections = match file_kind {
        Some(kind) => vec![create_file_section(kind, source.display_name(), &lines)],
        None => split_sections(lines.clone(), source.name.as_deref()),
    };
    for section in sections {
        // An empty configuration file differs from a missing one.
        has_content |= section.kind.is_config();
        for (line, content) in section.lines.iter().zip(rewriter.rewrite_section(&section)) {
            let index = line.number - 1;
            has_content |= content.is_some();
            fates[index] = content.map_or(LineFate::Removed, |content| {
                LineFate::Replaced(
                    rewrite_prefix(lines[index], line, &section, rewriter) + &content,
                )
            });
        }
    }
    if !has_content {
        return None;
    }
    rewrite_framing(&lines, &mut fates, source, rewriter);
    Some(restore_paste_damage(join_lines(fates), source))
}

/// The parsers read a secret as one word, whatever spaces or pairs it has.
fn replace_secrets(text: &str, rewriter: &dyn SourceRewriter) -> String {
    let mut replaced = String::with_capacity(text.len());
    let mut offset = 0;
    for secret in find_secrets(text, Syntax::Config) {
        let start = secret.line_offset + secret.range.start;
        replaced += &text[offset..start];
        offset = secret.line_offset + secret.range.end;
        replaced += &rewriter.map_secret(text[start..offset].trim_matches('"'));
    }
    replaced + &text[offset..]
}

/// Rewrites the part of `original` before `line`, which is that line as `section` has it.
fn rewrite_prefix(
    original: Line,
    line: &Line,
    section: &Section,
    rewriter: &dyn SourceRewriter,
) -> String {
    let quoting = get_quoting(original);
    let label = &original.text[quoting.len().min(line.prefix_length)..line.prefix_length];
    match (section.origin.file, section.origin.hostlist) {
        _ if label.is_empty() => quoting.to_owned(),
        (Some(path), _) if label.starts_with(path) && is_grep_path(path) => {
            format!("{quoting}{}:", rewriter.map_path(path))
        }
        (_, Some(hostlist)) if label.contains(hostlist) => {
            format!("{quoting}{}: ", rewriter.map_hostlist(hostlist))
        }
        _ => quoting.to_owned(),
    }
}

fn get_quoting(line: Line<'_>) -> &str {
    &line.text[..strip_quoting(line).prefix_length]
}

/// Replaces the prompts and headers. A header without output is removed.
fn rewrite_framing(
    lines: &[Line],
    fates: &mut [LineFate],
    source: &Source,
    rewriter: &dyn SourceRewriter,
) {
    let unquoted_lines: Vec<Line> = lines.iter().copied().map(strip_quoting).collect();
    let plain_lines = strip_markup(&unquoted_lines, source.name.as_deref());
    let get_text = |index: usize| plain_lines.get(index).map_or("", |line| line.text);
    let is_conf_file = is_conf_path(source.display_name());
    let mut has_output = false;
    for index in (0..lines.len()).rev() {
        let quoting = get_quoting(lines[index]);
        if fates[index] != LineFate::Framing {
            has_output |= fates[index] != LineFate::Removed;
        } else if let Some(header) = Header::parse(&plain_lines[index..])
            && fates[index..index + header.line_count]
                .iter()
                .all(|fate| *fate == LineFate::Framing)
        {
            match header.subject {
                Subject::Hostlist(hostlist) if std::mem::take(&mut has_output) => {
                    let header = format_clush_header(&rewriter.map_hostlist(hostlist));
                    fates[index] = LineFate::Replaced(header);
                }
                Subject::Hostlist(_) => {}
                Subject::File(path) => {
                    let header = format!("==> {} <==", rewriter.map_path(path));
                    fates[index] = LineFate::Replaced(header);
                }
            }
        } else if let Some(prompt) = Prompt::parse(get_text(index))
            && !(prompt.could_be_comment && is_conf_file)
        {
            fates[index] =
                LineFate::Replaced(format!("{quoting}{}", format_prompt(prompt, rewriter)));
            has_output = true;
            if prompt.is_slurmd_c && get_text(index + 1).starts_with("NodeName=") {
                // The prompt identifies the output, which otherwise only its trailer does.
                let trailer_indexes = (index + 2..lines.len())
                    .take_while(|&index| slurmd_line::is_trailer_line(get_text(index)));
                for trailer_index in trailer_indexes {
                    fates[trailer_index] = LineFate::Removed;
                }
            }
        }
    }
}

/// The three lines with which `clush -b` introduces the output of `hostlist`.
pub fn format_clush_header(hostlist: &str) -> String {
    format!("---------------\n{hostlist}\n---------------")
}

/// The command is elided, unless the splitter reads it.
fn format_prompt(prompt: Prompt, rewriter: &dyn SourceRewriter) -> String {
    let login = prompt
        .host
        .map_or_default(|host| format!("user@{}", rewriter.map_prompt_host(host)));
    let command = match prompt.file {
        Some(path) => format!("cat {}", rewriter.map_path(path)),
        None if prompt.is_slurmd_c => "slurmd -C".to_owned(),
        None => "...".to_owned(),
    };
    format!("{login}$ {command}")
}

/// Joins the replaced lines. A run of blank lines becomes one, and leading ones are removed.
fn join_lines(fates: Vec<LineFate>) -> String {
    let mut text = String::new();
    let mut is_previous_blank = true;
    for fate in fates {
        let LineFate::Replaced(line) = fate else {
            continue;
        };
        if !(line.is_empty() && is_previous_blank) {
            text.extend([&line, "\n"]);
        }
        is_previous_blank = line.is_empty();
    }
    text
}

/// Normalization removed the damage that `paste-repaired` reports, so one instance is put back.
fn restore_paste_damage(mut text: String, source: &Source) -> String {
    if source.has_pasted_no_break_spaces() {
        text = text.replacen(' ', NO_BREAK_SPACE, 1);
    }
    if source.is_conf_with_carriage_returns() {
        text = text.replace('\n', "\r");
        if EncodingFault::detect(source, &[]) == Some(EncodingFault::CommentedStatements) {
            text.insert_str(0, "#\r");
        }
    }
    if is_conf_path(source.display_name()) && source.text.starts_with('\u{feff}') {
        text.insert(0, '\u{feff}');
    }
    if source.text.contains("\x1b[") {
        text += COLOR_RESET;
    }
    text
}

//! Classifies one file that was found in a directory.
//!
//! The rule is stricter than for a file that the user names: only Slurm's own files are
//! configuration, and any other file counts only for the command output that it holds.

use gresmap_base::Line;
use gresmap_slurm::schema::ConfigKind;

use crate::defined_nodes::DefinedNodes;
use crate::paste::{SectionKind, Source, split_sections};
use crate::paths::{get_file_name, list_directories};
use crate::role::{self, FileRole};
use crate::set_aside::SetAsideReason;

/// Raw key material has no header, so this many leading characters are examined.
const KEY_PROBE_CHARACTERS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoundFile {
    Configuration,
    /// Configuration in a directory of examples or templates. It is read only if the input has no
    /// other, and [`is_unrendered_template`] is false.
    Fallback(SetAsideReason),
    /// Possible output in such a directory. It is read only if no file outside them is.
    FallbackOutput(SetAsideReason),
    /// It is read if [`check_for_output`] accepts its start.
    PossibleOutput,
    SetAside(SetAsideReason),
}

/// The command output in a file.
pub struct ExtractedOutput {
    /// The file, with its configuration lines blank.
    pub source: Source,
    pub had_configuration: bool,
}

/// Classifies the file at `relative_path` below the directory that the user named. A file or
/// directory that is named after one of `nodes` belongs to that node, whatever the name means.
pub fn classify_found_file(relative_path: &str, nodes: &DefinedNodes) -> FoundFile {
    let marked_directories = list_directories(relative_path)
        .map(|name| nodes.strip_node_name(name))
        .filter_map(|name| Some((name, role::classify_directory(name)?)));
    match FileRole::from_path(relative_path) {
        FileRole::Auxiliary(reason) => FoundFile::SetAside(reason),
        FileRole::OtherConf if !is_node_gres_conf(relative_path, nodes) => {
            FoundFile::SetAside(SetAsideReason::NotIncluded)
        }
        FileRole::Standard(_) | FileRole::OtherConf => {
            match marked_directories.map(|(_, reason)| reason).min() {
                Some(SetAsideReason::Backup) => FoundFile::SetAside(SetAsideReason::Backup),
                Some(reason) => FoundFile::Fallback(reason),
                None => FoundFile::Configuration,
            }
        }
        // Current output is often kept under the date of its collection, or with the documentation.
        FileRole::Unknown => {
            let reasons = marked_directories.filter(|&(name, reason)| {
                reason != SetAsideReason::Documentation && !role::has_date(name)
            });
            match reasons.map(|(_, reason)| reason).min() {
                Some(SetAsideReason::Backup) => FoundFile::SetAside(SetAsideReason::Backup),
                Some(reason) => FoundFile::FallbackOutput(reason),
                None => FoundFile::PossibleOutput,
            }
        }
    }
}

/// Whether the file name is like `gres.conf.NODE` or `gres-NODE.conf`.
fn is_node_gres_conf(path: &str, nodes: &DefinedNodes) -> bool {
    role::detect_derived_config_kind(path) == Some(ConfigKind::Gres)
        && nodes.find_in_path(get_file_name(path)).is_some()
}

pub fn is_unrendered_template(source: &Source) -> bool {
    role::has_template_syntax(&source.text)
}

/// Returns the reason if `source` is a key, a copy of a key or not text, and so must not be stored.
pub fn find_unstorable_reason(source: &Source) -> Option<SetAsideReason> {
    use SetAsideReason::{Backup, Binary, Key};

    let mut path = source.display_name();
    while FileRole::from_path(path) == FileRole::Auxiliary(Backup)
        && let Some(original) = path
            .strip_suffix('~')
            .or(path.rsplit_once('.').map(|pair| pair.0))
    {
        path = original;
    }
    let role = FileRole::from_path(path);
    if role.is_standard() {
        return None;
    }
    if role == FileRole::Auxiliary(Key) {
        return Some(Key);
    }
    if let FileRole::Auxiliary(reason @ (Key | Binary)) = FileRole::from_file("", &source.text) {
        return Some(reason);
    }
    // About half of all random bytes are invalid UTF-8.
    let characters = source.text.chars().take(KEY_PROBE_CHARACTERS);
    let invalid_characters = characters
        .clone()
        .filter(|&item| item == char::REPLACEMENT_CHARACTER);
    (invalid_characters.count() * 5 > characters.count()).then_some(Binary)
}

/// Succeeds if `start`, the first bytes of the file at `path`, has hardware output, scontrol's
/// output or Slurm's messages.
pub fn check_for_output(path: &str, start: &str) -> Result<(), SetAsideReason> {
    if let FileRole::Auxiliary(reason) = FileRole::from_file(path, start) {
        return Err(reason);
    }
    // A bundle or a JSON report quotes output, and is not output itself.
    if start.starts_with("{\"") {
        return Err(SetAsideReason::Code);
    }
    if start.trim().is_empty() {
        return Err(SetAsideReason::Empty);
    }
    let source = Source::file(path, start);
    let text = source.normalize_text();
    let sections = split_sections(Line::split(&text, 0), Some(path));
    let mut kinds = sections.iter().map(|section| section.kind);
    // A note that quotes one of Slurm's messages is not a log.
    let can_be_log = kinds.clone().next() == Some(SectionKind::Log)
        || get_file_name(path).to_ascii_lowercase().contains("log");
    let mut outputs = kinds.clone().filter(|kind| kind.is_output());
    if outputs.any(|kind| kind != SectionKind::Log || can_be_log) {
        Ok(())
    } else if kinds.any(SectionKind::is_config) {
        Err(SetAsideReason::ConfigurationInText)
    } else {
        Err(SetAsideReason::Unrelated)
    }
}

/// Blanks the configuration lines of `source`. The other lines keep their numbers.
pub fn extract_output(source: Source) -> ExtractedOutput {
    let Some(text) = blank_configuration(&source) else {
        return ExtractedOutput {
            source,
            had_configuration: false,
        };
    };
    ExtractedOutput {
        source: Source { text, ..source },
        had_configuration: true,
    }
}

/// Returns `None` if `source` has no configuration.
fn blank_configuration(source: &Source) -> Option<String> {
    if !source.text.contains('=')
        && !source.text.contains("topology:")
        && !source.text.to_ascii_lowercase().contains("include")
    {
        return None;
    }
    let text = source.normalize_text();
    let sections = split_sections(Line::split(&text, 0), source.name.as_deref());
    let mut config_lines = sections
        .iter()
        .filter(|section| section.kind.is_config())
        .flat_map(|section| &section.lines)
        .peekable();
    config_lines.peek()?;
    let mut lines: Vec<&str> = text.lines().collect();
    for line in config_lines {
        lines[line.number - 1] = "";
    }
    Some(lines.join("\n") + "\n")
}

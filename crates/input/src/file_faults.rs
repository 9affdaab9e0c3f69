//! Finds the configuration files that the input has, and whose content gresmap or Slurm lacks.

use gresmap_base::{Finding, Severity, Span};
use gresmap_slurm::schema::ConfigKind;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::parsed::{ParsedSection, SectionContent};
use crate::paste::EncodingFault;
use crate::paste::{ReadError, SectionKind};
use crate::paste_errors::TEXT_NOT_READ;
use crate::paths::get_file_name;
use crate::role::detect_config_kind;
use crate::sources::Input;

gresmap_base::rules! {
    /// A `.conf` file has an encoding or line endings that Slurm cannot read.
    ///
    /// Slurm exits with `Parse error in file` on UTF-16 and on a UTF-8 byte-order mark. It takes a carriage return for
    /// a space, so a file with no line feed is one line, which its first comment ends. The other findings and the
    /// what-ifs are for the converted text. If only your copy is encoded so, give it under a name such as `gres.txt`.
    FILE_ENCODING = "file-encoding", Error;

    /// A configuration file is a template, with the tags of Jinja, Go or ERB.
    ///
    /// Its values depend on variables that gresmap does not have, so none of its lines is checked, and no file is
    /// assumed in its place. Give the rendered file. A template is set aside if that file is given too.
    TEMPLATE_NOT_RENDERED = "template-not-rendered", Error;
}

#[derive(Clone, Debug)]
pub struct FileFault {
    pub kind: ConfigKind,
    /// The host list that the file is labelled with.
    pub label: Option<String>,
    pub cause: FileFaultCause,
    span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFaultCause {
    /// A command reported that the file does not exist.
    Missing,
    /// A command failed to print the file.
    Unreadable,
    Template,
    Encoding(EncodingFault),
}

impl FileFault {
    /// Whether the file exists, and gresmap does not have its statements.
    pub fn is_content_unknown(&self) -> bool {
        matches!(
            self.cause,
            FileFaultCause::Unreadable | FileFaultCause::Template
        )
    }

    /// Whether the daemon that reads the file exits.
    pub fn is_fatal(&self) -> bool {
        match self.cause {
            FileFaultCause::Encoding(EncodingFault::CommentedStatements) => {
                self.kind == ConfigKind::Slurm
            }
            FileFaultCause::Encoding(_) => true,
            _ => false,
        }
    }

    /// Returns `None` for a missing file, which is a fact and not an error of the input.
    pub fn create_finding(&self) -> Option<Finding> {
        let name = self.kind.file_name();
        let finding = match self.cause {
            FileFaultCause::Missing => return None,
            FileFaultCause::Unreadable => TEXT_NOT_READ
                .create_finding("This configuration file could not be read, so it was not checked.")
                .with_severity(Severity::Error),
            FileFaultCause::Template => TEMPLATE_NOT_RENDERED.create_finding(format!(
                "This is a template of {name}, so it was not checked. Give the rendered file."
            )),
            FileFaultCause::Encoding(fault) => {
                let mut finding = FILE_ENCODING.create_finding(fault.description());
                let step = "Save it with line feeds, as UTF-8 without a byte-order mark.";
                finding.steps.push(step.to_owned());
                finding
            }
        };
        Some(finding.with_span(self.span))
    }
}

pub fn find_file_faults(input: &Input) -> Vec<FileFault> {
    let mut faults = Vec::new();
    let mut errors = Vec::new();
    for section in input.sections() {
        match &section.content {
            SectionContent::ReadError(error) => errors.push((section, error)),
            SectionContent::Config(_) => faults.extend(check_config_section(section, input)),
            _ => {}
        }
    }
    // One file may consist of several sections.
    faults.dedup_by(|next, first| {
        (next.span.source_index, next.kind, next.cause, &next.label)
            == (
                first.span.source_index,
                first.kind,
                first.cause,
                &first.label,
            )
    });
    if errors.is_empty() {
        return faults;
    }
    let read_files: FxHashSet<(&str, Option<&str>)> = input
        .sections()
        .filter(|section| section.kind.is_config())
        .map(|section| (section.kind.name(), get_label(section)))
        .collect();
    let read_names: Vec<&str> = read_files.iter().map(|&(name, _)| name).unique().collect();
    for (section, error) in errors {
        // A second attempt, with sudo or another path, may have succeeded.
        let name = get_file_name(&error.path);
        let is_read = match get_label(section) {
            None => read_names.contains(&name),
            label => read_files.contains(&(name, label)) || read_files.contains(&(name, None)),
        };
        if !is_read {
            faults.extend(check_read_error(error, get_label(section), input));
        }
    }
    faults
}

fn get_label(section: &ParsedSection) -> Option<&str> {
    let origin = &section.origin;
    origin.hostlist.as_deref().or(origin.host.as_deref())
}

fn check_config_section(section: &ParsedSection, input: &Input) -> Option<FileFault> {
    let SectionKind::Config(kind) = section.kind else {
        return None;
    };
    let cause = if section.is_template {
        FileFaultCause::Template
    } else {
        FileFaultCause::Encoding(input.get_encoding_fault(section.source_index)?)
    };
    Some(FileFault {
        kind: kind.unwrap_or(ConfigKind::Slurm),
        label: input.get_node_scope(section).map(str::to_owned),
        cause,
        span: Span {
            line: section.line_range.start + 1,
            ..Span::source_start(section.source_index)
        },
    })
}

/// Returns `None` if Slurm does not read the file of `error`.
fn check_read_error(error: &ReadError, label: Option<&str>, input: &Input) -> Option<FileFault> {
    let mut includes = input.missing_includes().iter();
    let kind = match detect_config_kind(&error.path) {
        Some(kind) => kind,
        None if includes
            .any(|include| get_file_name(&include.path) == get_file_name(&error.path)) =>
        {
            ConfigKind::Slurm
        }
        None => return None,
    };
    Some(FileFault {
        kind,
        label: label.map(str::to_owned),
        cause: if error.is_missing {
            FileFaultCause::Missing
        } else {
            FileFaultCause::Unreadable
        },
        span: error.span,
    })
}

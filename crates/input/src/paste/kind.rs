//! Classifies a line by its content.

use gresmap_hardware::{Format, is_other_report_header};
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::scontrol::{Entity, Listing, slurmd_line};

use super::read_error::find_failed_path;
use crate::mig_plan::MIG_PLAN_FILE_NAME;
use crate::{logs, probe};

/// The type of text in a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    Hardware(Format),
    /// The output of `slurmd -C`, or the log line in which slurmd describes its hardware.
    SlurmdLine,
    /// `None` until a line shows which file it is.
    Config(Option<ConfigKind>),
    Scontrol(Entity),
    Listing(Listing),
    /// `scontrol create` or `slurmd -Z`.
    DynamicNodeCommand,
    /// Any message of Slurm's programs: logs, errors, drain reasons and `slurmd -G`.
    Log,
    /// What the tasks of a step print under the probe.
    Probe,
    /// mig-parted's YAML.
    MigPlan,
    /// The lines of slurmdbd.conf, which are set aside.
    Slurmdbd,
    /// The error that a program printed in place of a configuration file.
    ReadError,
    Other,
}

impl SectionKind {
    /// Returns `None` if `line` could belong to any section. `next_line` is the next line that is
    /// not blank.
    pub fn from_line(line: &str, next_line: &str) -> Option<Self> {
        let text = line.trim();
        if probe::is_probe_line(text) {
            return Some(Self::Probe);
        }
        if logs::is_entry_start(text) {
            if slurmd_line::is_startup_log_line(text) {
                return Some(Self::SlurmdLine);
            }
            return Some(Self::Log);
        }
        if text.contains(".conf") && find_failed_path(text).is_some() {
            return Some(Self::ReadError);
        }
        if let Some(entity) = Entity::detect_from_first_lines(line, next_line) {
            return Some(Self::Scontrol(entity));
        }
        if let Some(listing) = Listing::detect_from_first_lines(line, next_line) {
            return Some(Self::Listing(listing));
        }
        if slurmd_line::is_trailer_line(text)
            || (text.starts_with("CPUs=") && slurmd_line::is_startup_log_line(text))
        {
            return Some(Self::SlurmdLine);
        }
        let is_comment = text.starts_with('#');
        if text.contains('=') {
            if let Some(config_kind) = ConfigKind::detect_from_line(text) {
                return Some(Self::Config(Some(config_kind)));
            }
            if is_comment {
                return None;
            }
            if slurmd_line::is_startup_log_line(text) {
                return Some(Self::SlurmdLine);
            }
        }
        if let Some(format) = Format::detect_from_lines(text, next_line) {
            if format == Format::Csv && is_other_report_header(text) {
                return Some(Self::Other);
            }
            return Some(Self::Hardware(format));
        }
        if !is_comment && logs::is_unprefixed_message(text) {
            return Some(Self::Log);
        }
        None
    }

    /// A name that is short enough for a tab label.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hardware(format) => format.name(),
            Self::SlurmdLine => "slurmd's hardware line",
            Self::Config(config_kind) => config_kind.unwrap_or(ConfigKind::Slurm).file_name(),
            Self::Scontrol(entity) => entity.command(),
            Self::Listing(listing) => listing.command(),
            Self::DynamicNodeCommand => "dynamic nodes",
            Self::Log => "Slurm's messages",
            Self::Probe => "probe",
            Self::MigPlan => MIG_PLAN_FILE_NAME,
            Self::Slurmdbd => "slurmdbd.conf",
            Self::ReadError => "read error",
            Self::Other => "other text",
        }
    }

    pub(crate) fn is_config(self) -> bool {
        matches!(self, Self::Config(_))
    }

    pub(crate) fn is_hardware(self) -> bool {
        matches!(self, Self::Hardware(_) | Self::SlurmdLine)
    }

    /// Whether it is the output of a command, or a log.
    pub(crate) fn is_output(self) -> bool {
        !matches!(
            self,
            Self::Config(_) | Self::Slurmdbd | Self::ReadError | Self::Other
        )
    }
}

//! The outputs of `scontrol show`: how each is recognised and parsed.

use gresmap_base::Line;

use super::drained_tres::{self, DrainedTres};
use super::job::{self, JobSnapshot};
use super::node::{self, NodeSnapshot};
use super::queue::{self, QueuedJob};
use super::record::split_records;
use super::settings::{format_partition_line, has_scontrol_alignment, parse_settings};
use super::snapshot::ClusterSnapshot;
use crate::schema::{is_modelled_key, is_record_start};

/// The argument of `scontrol show`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entity {
    Config,
    Node,
    Partition,
    Job,
}

impl Entity {
    /// Returns the entity whose output starts with `line`. That line can resemble slurm.conf, so
    /// `next_line` is also examined.
    pub fn detect_from_first_lines(line: &str, next_line: &str) -> Option<Self> {
        let first_key = line
            .trim_start()
            .split_once('=')
            .map_or(line, |(key, _)| key);
        match first_key {
            "NodeName" if line.contains(" Arch=") || has_key(line, next_line, " CPUAlloc=") => {
                Some(Self::Node)
            }
            "NodeName" if line.contains(" TresName=") => Some(Self::Node),
            "PartitionName" if is_partition_start(line, next_line) => Some(Self::Partition),
            "JobId" if line.contains(" JobName=") || line.contains(" Name=") => Some(Self::Job),
            "JobId" if line.contains(" JobState=") => Some(Self::Job),
            _ if line.trim_start().starts_with("Configuration data as of") => Some(Self::Config),
            _ if has_scontrol_alignment(line, next_line) => Some(Self::Config),
            _ => None,
        }
    }

    /// Whether `line` can continue this entity's output. `follows_blank` is set if the line before
    /// it is blank.
    pub fn accepts_continuation(self, line: &str, follows_blank: bool) -> bool {
        if self == Self::Config {
            return line.contains(" = ")
                || line.trim_end().ends_with(" =")
                || line.trim_end().ends_with("Configuration:")
                || line.starts_with("Slurmctld(");
        }
        !follows_blank
            && line.contains('=')
            && (line.starts_with([' ', '\t']) || !is_record_start(line))
    }

    /// Returns the command that prints this entity.
    pub fn command(self) -> &'static str {
        match self {
            Self::Config => "scontrol show config",
            Self::Node => "scontrol show node",
            Self::Partition => "scontrol show partition",
            Self::Job => "scontrol show job",
        }
    }

    /// Whether the value of `key` is read from this entity's output, or the key identifies it.
    pub fn is_parsed_key(self, key: &str) -> bool {
        let is_setting = || key == "JobDefaults" || is_modelled_key(key);
        match self {
            Self::Config => key == "SLURM_VERSION" || is_setting(),
            Self::Node => node::is_parsed_key(key) || drained_tres::PARSED_KEYS.contains(&key),
            Self::Partition => {
                matches!(key, "AllowGroups" | "Hidden" | "TotalCPUs") || is_setting()
            }
            Self::Job => job::PARSED_KEYS.contains(&key) || queue::PARSED_KEYS.contains(&key),
        }
    }

    /// Parses `lines` as the output of [`Self::command`].
    pub fn parse_output(self, lines: &[Line]) -> ClusterSnapshot {
        let mut snapshot = ClusterSnapshot::default();
        match self {
            Self::Config => parse_settings(lines, &mut snapshot),
            Self::Node => {
                for record in split_records(lines, "NodeName=") {
                    if snapshot.version.is_none() {
                        snapshot.version = record.get("Version").map(str::to_owned);
                    }
                    snapshot
                        .drained_tres
                        .extend(DrainedTres::list_from_record(&record));
                    if record.get("TresName").is_none() {
                        snapshot.nodes.extend(NodeSnapshot::from_record(&record));
                    }
                }
            }
            Self::Partition => {
                for record in split_records(lines, "PartitionName=") {
                    snapshot
                        .partition_lines
                        .push(format_partition_line(&record));
                }
            }
            Self::Job => {
                for record in split_records(lines, "JobId=") {
                    snapshot.jobs.extend(JobSnapshot::from_record(&record));
                    snapshot
                        .queue
                        .extend(QueuedJob::from_record(&record, false));
                }
            }
        }
        snapshot
    }
}

/// Whether `line` starts scontrol's one-line or multi-line form of a partition.
fn is_partition_start(line: &str, next_line: &str) -> bool {
    let is_single_word = !line.trim().contains(' ');
    line.contains(" TotalCPUs=") || (is_single_word && has_key(line, next_line, " AllowGroups="))
}

/// Whether `line` contains `pattern`, which is ` Key=`, or `next_line` starts with that key.
fn has_key(line: &str, next_line: &str, pattern: &str) -> bool {
    line.contains(pattern) || next_line.trim_start().starts_with(pattern.trim_start())
}

//! The descriptions of a running cluster other than the text of `scontrol show`.

use std::sync::Arc;

use gresmap_base::{Finding, Line};
use gresmap_hardware::rules::UNREADABLE_OUTPUT;

use super::entity::Entity;
use super::policy::{NameKind, PolicyFormat};
use super::queue::squeue;
use super::snapshot::ClusterSnapshot;
use super::{json, sinfo, sinfo_table};
use crate::sacct::{self, JobHistory};

/// Returns the replacement of a value, given its entity and its key in scontrol's text.
pub type ValueMapper<'a> = &'a dyn Fn(Entity, &str, &str) -> String;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Listing {
    SinfoTable,
    SqueueTable,
    ScontrolJson,
    Policy(PolicyFormat),
    Sacct,
}

impl Listing {
    pub fn detect_from_first_lines(line: &str, next_line: &str) -> Option<Self> {
        if json::is_document_start(line, next_line) {
            Some(Self::ScontrolJson)
        } else if sacct::is_header(line, next_line) {
            Some(Self::Sacct)
        } else if let Some(format) = PolicyFormat::detect_from_first_lines(line, next_line) {
            Some(Self::Policy(format))
        } else if squeue::is_header(line) {
            Some(Self::SqueueTable)
        } else {
            sinfo_table::is_header(line).then_some(Self::SinfoTable)
        }
    }

    /// Whether `line` is part of the output, even if it resembles another type of text.
    pub fn accepts_continuation(self, line: &str) -> bool {
        match self {
            Self::SinfoTable => false,
            Self::SqueueTable => squeue::is_row(line),
            Self::ScontrolJson => json::accepts_continuation(line),
            Self::Policy(format) => format.accepts_continuation(line),
            Self::Sacct => sacct::is_row(line),
        }
    }

    pub fn command(self) -> &'static str {
        match self {
            Self::SinfoTable => "sinfo",
            Self::SqueueTable => "squeue",
            Self::ScontrolJson => "scontrol --json",
            Self::Policy(format) => format.command(),
            Self::Sacct => "sacct",
        }
    }

    /// `lines` is not empty.
    pub fn parse_output(self, lines: &[Line], findings: &mut Vec<Finding>) -> ClusterSnapshot {
        match self {
            Self::SinfoTable => sinfo::parse_table(lines),
            Self::SqueueTable => ClusterSnapshot {
                queue: squeue::parse_table(lines),
                ..ClusterSnapshot::default()
            },
            Self::Policy(format) => ClusterSnapshot {
                policy: format.parse_output(lines),
                ..ClusterSnapshot::default()
            },
            Self::Sacct => ClusterSnapshot {
                job_histories: Vec::from_iter(JobHistory::from_lines(lines).map(Arc::new)),
                ..ClusterSnapshot::default()
            },
            Self::ScontrolJson => json::parse_document(lines).unwrap_or_else(|| {
                let message = "This JSON is truncated or invalid, so none of it was read.";
                findings.push(
                    UNREADABLE_OUTPUT
                        .create_finding(message)
                        .with_span(lines[0].span()),
                );
                ClusterSnapshot::default()
            }),
        }
    }

    /// Returns the replacement of each of `lines`, which together keep only the values that are
    /// read. `lines` is not empty.
    pub fn rewrite_output(
        self,
        lines: &[Line],
        map_value: ValueMapper,
        map_name: &dyn Fn(NameKind, &str) -> String,
    ) -> Vec<Option<String>> {
        match self {
            Self::SinfoTable => sinfo::rewrite_table(lines, map_value),
            Self::SqueueTable => squeue::rewrite_table(lines, map_value),
            Self::Policy(format) => {
                let mut rewritten = vec![None; lines.len()];
                rewritten[0] = Some(format.rewrite_output(lines, map_name));
                rewritten
            }
            Self::Sacct => {
                let mut rewritten = vec![None; lines.len()];
                rewritten[0] = JobHistory::from_lines(lines)
                    .map(|history| sacct::rewrite_table(&history, map_name));
                rewritten
            }
            Self::ScontrolJson => {
                let mut rewritten = vec![None; lines.len()];
                rewritten[0] = Some(json::rewrite_document(lines, map_value));
                rewritten
            }
        }
    }
}

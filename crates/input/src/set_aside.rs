//! Input that has no part in the answers, and why.

use serde::Serialize;

/// A file, or part of one, that is not analysed, quoted or edited.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SetAsideFile {
    pub file: String,
    pub reason: SetAsideReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum SetAsideReason {
    OtherCluster,
    Unassigned,
    NotIncluded,
    ConfigurationInText,
    Unreadable,
    TooLarge,
    Duplicate,
    OtherProgram,
    Key,
    Backup,
    Template,
    Example,
    Empty,
    Documentation,
    Code,
    Binary,
    Unrelated,
}

impl SetAsideReason {
    /// A heading for the files that have this reason.
    pub fn description(self) -> &'static str {
        match self {
            Self::OtherCluster => "of another cluster, or another copy of it",
            Self::Unassigned => "a gres.conf of no known node",
            Self::NotIncluded => "named by no Include line",
            Self::ConfigurationInText => "configuration lines outside Slurm's files",
            Self::Unreadable => "unreadable",
            Self::TooLarge => "too large",
            Self::Duplicate => "a second copy",
            Self::OtherProgram => "for another daemon or plugin",
            Self::Key => "key",
            Self::Backup => "backup",
            Self::Template => "template",
            Self::Example => "example",
            Self::Empty => "empty",
            Self::Documentation => "documentation",
            Self::Code => "script or data",
            Self::Binary => "not text",
            Self::Unrelated => "no configuration or known output",
        }
    }
}

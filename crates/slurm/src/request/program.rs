//! The Slurm commands that submit a job.

use strum::{Display, EnumString};

/// A Slurm command that submits a job. `Display` gives its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Program {
    /// Also assumed for options without a program.
    #[default]
    Salloc,
    Sbatch,
    Srun,
}

impl Program {
    /// Returns the program that `path` runs, with or without a directory.
    pub(super) fn from_path(path: &str) -> Option<Self> {
        path.rsplit('/').next()?.parse().ok()
    }
}

/// Whether `word` starts with a hyphen, or with a dash that a word processor made of one.
pub(super) fn starts_with_dash(word: &str) -> bool {
    word.starts_with(['-', '‐', '‑', '‒', '–', '—', '―', '−'])
}

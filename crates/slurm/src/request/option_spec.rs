//! The columns of the option table: an option's class, and its syntax by program and release.

use super::program::Program::{self, Salloc, Sbatch, Srun};
use crate::{Release, ReleaseRange};

pub(super) const ALL: ProgramSet = ProgramSet::new(&[Salloc, Sbatch, Srun]);
pub(super) const SALLOC: ProgramSet = ProgramSet::new(&[Salloc]);
pub(super) const SBATCH: ProgramSet = ProgramSet::new(&[Sbatch]);
pub(super) const SRUN: ProgramSet = ProgramSet::new(&[Srun]);
pub(super) const SALLOC_SBATCH: ProgramSet = ProgramSet::new(&[Salloc, Sbatch]);
pub(super) const SALLOC_SRUN: ProgramSet = ProgramSet::new(&[Salloc, Srun]);
pub(super) const SBATCH_SRUN: ProgramSet = ProgramSet::new(&[Sbatch, Srun]);
/// Every program, through Slurm's plugin for OCI containers.
pub(super) const RUNTIME_PLUGIN: ProgramSet = ProgramSet {
    provider: Provider::BundledPlugin,
    ..ALL
};
/// Every program, at a site that has the Pyxis plugin.
pub(super) const PYXIS: ProgramSet = ProgramSet {
    provider: Provider::SitePlugin,
    ..ALL
};

/// How an option bears on gresmap's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OptionClass {
    Modelled,
    /// It cannot change where or whether a job runs, so its value is not read.
    Irrelevant,
    /// It can change where or whether a job runs, so the answer names it in a caveat.
    NotModelled,
    /// It can delay a job, and does not change what the job gets. The caveat names it.
    Deferring,
}

/// Whether an option takes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Argument {
    None,
    /// The value must be attached to the option, as in `--exclusive=user`.
    Optional,
    Required,
}

/// A row of the option table.
pub(super) struct OptionSpec {
    pub class: OptionClass,
    /// The short form.
    pub letter: Option<char>,
    /// A program and release that none of these covers lacks the option.
    pub syntaxes: &'static [OptionSyntax],
}

/// The syntax of an option in some programs and releases.
pub(super) struct OptionSyntax {
    pub accepted_by: ProgramSet,
    pub releases: ReleaseRange,
    pub argument: Argument,
}

/// The programs that accept an option.
#[derive(Clone, Copy)]
pub(super) struct ProgramSet {
    pub programs: &'static [Program],
    pub provider: Provider,
}

/// What defines an option. The error for an ambiguous abbreviation lists options in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Provider {
    Client,
    BundledPlugin,
    /// Most sites lack the option, so it is never a candidate for an abbreviation.
    SitePlugin,
}

/// The program and release whose options a command is parsed with.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    /// `None` for options without a program, which may be those of any program.
    pub program: Option<Program>,
    pub release: Release,
}

impl OptionSpec {
    pub const fn new(class: OptionClass, syntaxes: &'static [OptionSyntax]) -> Self {
        Self {
            class,
            letter: None,
            syntaxes,
        }
    }

    pub const fn with_letter(self, letter: char) -> Self {
        Self {
            letter: Some(letter),
            ..self
        }
    }

    /// Returns `None` if `dialect` lacks the option.
    pub fn find_syntax(&self, dialect: Dialect) -> Option<&'static OptionSyntax> {
        self.syntaxes.iter().find(|syntax| {
            let programs = syntax.accepted_by.programs;
            syntax.releases.contains(dialect.release)
                && dialect
                    .program
                    .is_none_or(|program| programs.contains(&program))
        })
    }

    /// Whether every release has the option, with the same syntax.
    pub fn is_in_every_release(&self) -> bool {
        self.syntaxes
            .iter()
            .all(|syntax| syntax.releases == ReleaseRange::ALL)
    }
}

impl ProgramSet {
    const fn new(programs: &'static [Program]) -> Self {
        Self {
            programs,
            provider: Provider::Client,
        }
    }

    pub const fn flag(self) -> OptionSyntax {
        self.with_argument(Argument::None)
    }

    pub const fn optional(self) -> OptionSyntax {
        self.with_argument(Argument::Optional)
    }

    pub const fn required(self) -> OptionSyntax {
        self.with_argument(Argument::Required)
    }

    const fn with_argument(self, argument: Argument) -> OptionSyntax {
        OptionSyntax {
            accepted_by: self,
            releases: ReleaseRange::ALL,
            argument,
        }
    }
}

impl OptionSyntax {
    pub const fn since(self, first: Release) -> Self {
        Self {
            releases: self.releases.since(first),
            ..self
        }
    }

    pub const fn until(self, last: Release) -> Self {
        Self {
            releases: self.releases.until(last),
            ..self
        }
    }
}

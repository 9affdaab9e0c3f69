//! Loads the two sides of an edit, for `--before` and `--after` or from a document.

use std::path::PathBuf;

use anyhow::Result;
use gresmap::compare::{AlignedSides, SideInput, align_sides};
use gresmap::{Analysis, ConfigKind};

use super::loader::LoadedInput;
use crate::arguments::InputArguments;

pub struct EditInput {
    before: Baseline,
    after: LoadedInput,
    /// See [`SideInput::is_complete`].
    is_after_complete: bool,
}

enum Baseline {
    Files {
        input: Box<LoadedInput>,
        is_complete: bool,
    },
    /// The sources that a document had before its change.
    Document(Box<Analysis>),
}

impl EditInput {
    /// The files of `shared` apply to both sides.
    pub fn from_paths(
        shared: &InputArguments,
        before_paths: &[PathBuf],
        after_paths: &[PathBuf],
    ) -> Result<Self> {
        let settings = shared.to_settings();
        let shared = LoadedInput::from_paths(&shared.files, shared)?;
        let before = shared.with_additional_paths(before_paths, &settings)?;
        Self::load_after(before, before_paths, &shared, after_paths)
    }

    /// The files of `arguments` are the old side.
    pub fn from_replacements(arguments: &InputArguments, after_paths: &[PathBuf]) -> Result<Self> {
        let before = LoadedInput::from_arguments(arguments)?;
        Self::load_after(
            before,
            &arguments.files,
            &LoadedInput::default(),
            after_paths,
        )
    }

    fn load_after(
        before: LoadedInput,
        before_paths: &[PathBuf],
        shared: &LoadedInput,
        after_paths: &[PathBuf],
    ) -> Result<Self> {
        let settings = before.to_settings_for(before.analysis.cluster.release);
        Ok(Self {
            after: shared.with_additional_paths(after_paths, &settings)?,
            is_after_complete: has_config_directory(after_paths),
            before: Baseline::Files {
                input: Box::new(before),
                is_complete: has_config_directory(before_paths),
            },
        })
    }

    /// Compares the sources of a bundle or workspace with those before its change, as the page
    /// does. The files beside the document apply to both sides.
    pub fn from_document(input: LoadedInput) -> Self {
        let settings = input.to_settings_for(input.analysis.cluster.release);
        let shared_sources = &input.analysis.input.sources[..input.paths.len()];
        let sources = [shared_sources, &input.document.before].concat();
        let baseline = input.session.clone().update(&sources, &settings);
        Self {
            before: Baseline::Document(Box::new(baseline)),
            after: input,
            is_after_complete: true,
        }
    }

    pub fn align_sides(&self) -> AlignedSides<'_> {
        let (analysis, is_complete, set_aside_files) = match &self.before {
            Baseline::Files { input, is_complete } => {
                (&input.analysis, *is_complete, input.list_set_aside_files())
            }
            Baseline::Document(analysis) => (&**analysis, false, analysis.input.set_aside_files()),
        };
        let before = SideInput {
            analysis,
            is_complete,
            set_aside_files: &set_aside_files,
        };
        let after = SideInput {
            analysis: &self.after.analysis,
            is_complete: self.is_after_complete,
            set_aside_files: &self.after.list_set_aside_files(),
        };
        let settings = self
            .after
            .to_settings_for(self.after.analysis.cluster.release);
        let mut session = self.after.session.clone();
        align_sides(before, after, |sources| session.update(sources, &settings))
    }

    /// The input whose document has the jobs and the requests that the arguments do not give.
    pub fn get_scenario_input(&self) -> &LoadedInput {
        match &self.before {
            Baseline::Files { input, .. } if input.has_document() => input,
            _ => &self.after,
        }
    }

    pub fn list_inputs(&self) -> Vec<&LoadedInput> {
        match &self.before {
            Baseline::Files { input, .. } => vec![input, &self.after],
            Baseline::Document(_) => vec![&self.after],
        }
    }
}

/// Whether one of `paths` is a directory with a slurm.conf.
fn has_config_directory(paths: &[PathBuf]) -> bool {
    let file_name = ConfigKind::Slurm.file_name();
    paths.iter().any(|path| path.join(file_name).is_file())
}

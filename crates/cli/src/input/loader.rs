//! Loads the arguments as one cluster, or as each of several, and analyzes them.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use file_id::get_file_id;
use gresmap::document::Document;
use gresmap::files::{Content, InputFile, SetAsideFile, SetAsideReason};
use gresmap::{Analysis, Session, Settings, text};
use gresmap_files::{ClusterFiles, FileSet, ResolvedFiles, STDIN_PATH, find_top_level_cluster};
use itertools::Itertools;

use crate::arguments::InputArguments;
use crate::job_scripts::list_found_scripts;
use crate::output::print_to_stderr;

/// The files of one cluster with their analysis.
#[derive(Default)]
pub struct LoadedInput {
    /// The path of each source of `analysis` that is a file. Those of documents follow them.
    pub paths: Vec<PathBuf>,
    /// Those of `paths` that were found in a directory, and are not Slurm's own files.
    pub substitute_paths: Vec<PathBuf>,
    pub analysis: Analysis,
    /// The settings of `analysis`: the command line's, and otherwise those of `document`.
    pub settings: Settings,
    /// The last bundle, saved workspace or link among the arguments. Empty if there is none.
    pub document: Arc<Document>,
    /// The session that produced `analysis`. Its caches speed up a second analysis.
    pub session: Session,
    /// The path of its slurm.conf, if the arguments have several clusters.
    pub cluster_path: Option<String>,
    /// The files of the arguments, without those that they include.
    arguments: FileSet,
    /// The files that `analysis` has no source for, or only part of one.
    pub unread_files: Vec<SetAsideFile>,
}

/// The arguments with their dependencies read.
enum Loaded {
    OneCluster(Box<LoadedInput>),
    SeveralClusters(Vec<ClusterFiles>),
}

impl LoadedInput {
    /// Loads the files of `arguments`, or standard input if there are none, as one cluster.
    pub fn from_arguments(arguments: &InputArguments) -> Result<Self> {
        Self::from_paths(&list_argument_paths(arguments)?, arguments)
    }

    /// [`Self::from_arguments`] for a command that reads the job scripts among the files, which are
    /// therefore not reported as set aside.
    pub fn from_arguments_with_scripts(arguments: &InputArguments) -> Result<Self> {
        let paths = list_argument_paths(arguments)?;
        Self::from_plans(arguments)?.load_paths(&paths, &arguments.to_settings(), true)
    }

    /// Loads each cluster in the files of `arguments` separately.
    pub fn load_each_cluster(arguments: &InputArguments) -> Result<Vec<Self>> {
        let settings = arguments.to_settings();
        let mut file_set = create_planned_file_set(arguments)?;
        file_set.add_arguments(&list_argument_paths(arguments)?)?;
        let clusters = match load_files(file_set, Session::default(), &settings)? {
            Loaded::OneCluster(input) => return Ok(vec![*input]),
            Loaded::SeveralClusters(clusters) => clusters,
        };
        let has_several = clusters.len() > 1;
        let mut inputs = Vec::new();
        for cluster in clusters {
            let path = cluster.slurm_conf_path.to_string_lossy().into_owned();
            inputs.push(Self {
                cluster_path: has_several.then_some(path),
                ..load_cluster(cluster.file_set, &settings)?
            });
        }
        Ok(inputs)
    }

    /// Loads the files and directories in `paths` as one cluster, with the options of `arguments`.
    pub fn from_paths(paths: &[PathBuf], arguments: &InputArguments) -> Result<Self> {
        Self::from_plans(arguments)?.with_additional_paths(paths, &arguments.to_settings())
    }

    fn from_plans(arguments: &InputArguments) -> Result<Self> {
        Ok(Self {
            arguments: create_planned_file_set(arguments)?,
            ..Self::default()
        })
    }

    /// Returns the files of `self` followed by those in `additional_paths`, analyzed together.
    /// Prints the files that are newly set aside to standard error.
    ///
    /// Fails if they are several clusters, or if all of `additional_paths` is set aside.
    pub fn with_additional_paths(
        &self,
        additional_paths: &[PathBuf],
        settings: &Settings,
    ) -> Result<Self> {
        self.load_paths(additional_paths, settings, false)
    }

    fn load_paths(
        &self,
        additional_paths: &[PathBuf],
        settings: &Settings,
        reads_scripts: bool,
    ) -> Result<Self> {
        let mut file_set = self.arguments.clone();
        let indexes = file_set.add_arguments(additional_paths)?;
        let added_paths: Vec<PathBuf> = indexes
            .into_iter()
            .map(|index| file_set.files[index].location.path.clone())
            .collect();
        let input = match load_files(file_set, self.session.clone(), settings)? {
            Loaded::OneCluster(input) => *input,
            Loaded::SeveralClusters(clusters) => load_top_level_cluster(clusters, settings)?,
        };
        let roots = input.analysis.input.conflicting_clusters();
        if !roots.is_empty() {
            return Err(build_several_clusters_error(
                roots.iter().map(|root| root.file.clone()),
            ));
        }

        let mut set_aside_files = input.list_set_aside_files();
        let mut omitted_names: HashSet<String> = self
            .list_set_aside_files()
            .into_iter()
            .map(|file| file.file)
            .collect();
        if reads_scripts && input.uses_any(&added_paths) {
            let scripts = list_found_scripts(&input.analysis.input, &input.unread_files)?;
            omitted_names.extend(scripts.into_iter().map(|script| script.file));
        }
        set_aside_files.retain(|file| !omitted_names.contains(&file.file));
        print_to_stderr(&text::format_set_aside_files(&set_aside_files).unwrap_or_default());
        if !added_paths.is_empty() && !input.uses_any(&added_paths) {
            let paths = additional_paths
                .iter()
                .map(|path| path.display())
                .join(", ");
            bail!("there is nothing to read in {paths}: every file was set aside");
        }
        Ok(input)
    }

    /// The files that have no part in the answers, whether or not they were opened.
    pub fn list_set_aside_files(&self) -> Vec<SetAsideFile> {
        let mut files = self.analysis.input.set_aside_files();
        files.extend_from_slice(&self.unread_files);
        files
    }

    /// Returns the document among the arguments, with all sources and the settings in effect.
    pub fn to_document(&self) -> Document {
        Document {
            sources: self.analysis.input.sources.clone(),
            release: (self.settings.release).map_or_default(|release| release.to_string()),
            matches: self.settings.node_assignments.clone(),
            ..(*self.document).clone()
        }
    }

    /// Returns the path under which the file at `path` is part of the input, even if it is set
    /// aside. A file that merely lies in a directory, such as an earlier output, is not.
    pub fn find_same_file(&self, path: &Path) -> Option<&Path> {
        let file_id = get_file_id(path).ok()?;
        let files = self.arguments.files.iter();
        let argument_paths = files
            .filter(|file| !is_unrelated(file))
            .map(|file| &file.location.path);
        argument_paths
            .chain(&self.paths)
            .chain(self.arguments.documents.iter().map(|file| &file.path))
            .map(|path| match path.to_str() {
                Some(STDIN_PATH) => Path::new("/dev/stdin"),
                _ => path,
            })
            .find(|path| get_file_id(path).is_ok_and(|other_id| other_id == file_id))
    }

    /// Whether the analysis uses a file at one of `paths`, under any of its names.
    fn uses_any(&self, paths: &[PathBuf]) -> bool {
        let file_ids: HashSet<_> = paths.iter().map(|path| get_file_id(path).ok()).collect();
        let input = &self.analysis.input;
        self.paths.iter().enumerate().any(|(index, path)| {
            input.get_set_aside_reason(index).is_none()
                && file_ids.contains(&get_file_id(path).ok())
        })
    }

    /// `file_set` is `arguments` with its dependencies.
    fn analyze(
        arguments: FileSet,
        file_set: &FileSet,
        mut session: Session,
        settings: &Settings,
    ) -> Result<Self> {
        let paths = file_set.list_read_files().map(|(path, _)| path.to_owned());
        let document_file = file_set.documents.last();
        let settings = match document_file {
            Some(file) => file.complete_settings(settings)?,
            None => settings.clone(),
        };
        Ok(Self {
            paths: paths.collect(),
            substitute_paths: file_set.list_substitute_paths(),
            analysis: session.update(&file_set.list_sources(), &settings),
            settings,
            document: document_file.map_or_default(|file| Arc::clone(&file.document)),
            session,
            cluster_path: None,
            arguments,
            unread_files: file_set.list_set_aside_files().collect(),
        })
    }
}

/// Returns the set with the plans of `arguments`, and none of their files yet.
fn create_planned_file_set(arguments: &InputArguments) -> Result<FileSet> {
    Ok(FileSet {
        planned_sources: arguments.list_planned_sources()?,
        ..FileSet::default()
    })
}

fn list_argument_paths(arguments: &InputArguments) -> Result<Vec<PathBuf>> {
    if !arguments.files.is_empty() || arguments.has_plans() {
        return Ok(arguments.files.clone());
    }
    ensure!(
        !io::stdin().is_terminal(),
        "name some files or a directory, or pipe text in"
    );
    Ok(vec![STDIN_PATH.into()])
}

fn load_files(arguments: FileSet, mut session: Session, settings: &Settings) -> Result<Loaded> {
    let file_set = match arguments.resolve(&mut |sources| session.parse(sources))? {
        ResolvedFiles::OneCluster(file_set) => file_set,
        ResolvedFiles::SeveralClusters(clusters) => return Ok(Loaded::SeveralClusters(clusters)),
    };
    let input = LoadedInput::analyze(arguments, &file_set, session, settings)?;
    Ok(Loaded::OneCluster(Box::new(input)))
}

/// Loads one of [`ResolvedFiles::SeveralClusters`].
fn load_cluster(arguments: FileSet, settings: &Settings) -> Result<LoadedInput> {
    let mut session = Session::default();
    let file_set = arguments.resolve_as_cluster(&mut |sources| session.parse(sources))?;
    LoadedInput::analyze(arguments, &file_set, session, settings)
}

/// Loads the cluster that the arguments stand for, with the files of the others set aside.
fn load_top_level_cluster(
    mut clusters: Vec<ClusterFiles>,
    settings: &Settings,
) -> Result<LoadedInput> {
    let index = match find_top_level_cluster(&clusters) {
        Some(index) => index,
        None if clusters.len() == 1 => 0,
        None => {
            let paths = clusters
                .iter()
                .map(|cluster| cluster.slurm_conf_path.display().to_string());
            return Err(build_several_clusters_error(paths));
        }
    };
    let mut file_set = clusters.swap_remove(index).file_set;
    let mut paths: HashSet<PathBuf> = file_set
        .files
        .iter()
        .map(|file| file.location.path.clone())
        .collect();
    for file in clusters
        .into_iter()
        .flat_map(|cluster| cluster.file_set.files)
    {
        if paths.insert(file.location.path.clone()) {
            let content = Content::SetAside(SetAsideReason::OtherCluster);
            file_set.files.push(InputFile { content, ..file });
        }
    }
    load_cluster(file_set, settings)
}

fn build_several_clusters_error(
    mut slurm_conf_paths: impl Iterator<Item = String>,
) -> anyhow::Error {
    anyhow::anyhow!(
        "the input has several clusters, and this command takes one. Name the directory or the \
         files of one of: {}",
        slurm_conf_paths.join(", ")
    )
}

fn is_unrelated(file: &InputFile) -> bool {
    use SetAsideReason::{Code, Empty, Unrelated};
    matches!(file.content, Content::SetAside(Code | Empty | Unrelated))
}

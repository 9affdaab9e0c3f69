//! Reads the selected files that the library's rules for directories accept.

use std::collections::BTreeSet;
use std::sync::Arc;

use gresmap::files::{self, Content, InputFile, Location, SetAsideFile, detect_config_kind};
use gresmap::{ConfigKind, Input, Source};

use super::cache::FileCache;
use super::error::ReadError;
use super::listing::Selection;
use crate::state::input::Sources;

pub enum FileContents {
    /// The JSON of the first selected file that is a saved workspace. The other files are ignored.
    SavedWorkspace(String),
    Files {
        sources: Vec<Source>,
        /// The files that are not among `sources`, or only in part.
        set_aside_files: Vec<SetAsideFile>,
    },
}

/// `open_sources` are the user's earlier files, whose includes and nodes may name selected files.
pub async fn read_selection(
    selection: Selection,
    open_sources: Sources,
) -> Result<FileContents, ReadError> {
    let mut cache = FileCache::default();
    let locations = selection.list_files(&mut cache).await?;
    let mut files = read_locations(&locations, &mut cache).await?;
    if let Some(json) = files.iter().find_map(find_saved_workspace) {
        return Ok(FileContents::SavedWorkspace(json.to_owned()));
    }
    // Without a file that is set aside there is nothing more to read, and no need to parse.
    if files.iter().any(|file| file.to_set_aside_file().is_some()) {
        let other_sources = remove_superseded_sources(open_sources, &files);
        files = read_dependencies(&files, &other_sources, &mut cache).await?;
    }

    let mut sources = Vec::new();
    let mut set_aside_files = Vec::new();
    for mut file in files {
        let source = file.content.source();
        if let Some(reason) = source.and_then(|source| files::find_unstorable_reason(source)) {
            file.content = Content::SetAside(reason);
        }
        set_aside_files.extend(file.to_set_aside_file());
        sources.extend(file.content.source().map(|source| Source::clone(source)));
    }
    Ok(FileContents::Files {
        sources,
        set_aside_files,
    })
}

async fn read_locations(
    locations: &[Location],
    cache: &mut FileCache,
) -> Result<Vec<InputFile>, ReadError> {
    loop {
        let mut files = Vec::new();
        for location in locations {
            files.push(InputFile {
                content: files::read_file(cache, location)?,
                location: location.clone(),
            });
        }
        if !cache.load_requested_files().await {
            return Ok(files);
        }
    }
}

async fn read_dependencies(
    files: &[InputFile],
    other_sources: &[Arc<Source>],
    cache: &mut FileCache,
) -> Result<Vec<InputFile>, ReadError> {
    let mut previous = Input::default();
    loop {
        let mut files = files.to_vec();
        files::read_dependencies(cache, &mut files, other_sources, &mut |sources| {
            previous = Input::parse(sources, &previous);
            previous.clone()
        })?;
        if !cache.load_requested_files().await {
            return Ok(files);
        }
    }
}

/// An earlier version of a file would satisfy the `Include` that names the new one. So a new
/// slurm.conf supersedes all of `sources`, and any other file those with its name.
fn remove_superseded_sources(mut sources: Sources, files: &[InputFile]) -> Sources {
    let mut read_sources = files.iter().filter_map(|file| file.content.source());
    if read_sources
        .any(|source| detect_config_kind(source.display_name()) == Some(ConfigKind::Slurm))
    {
        return Vec::new();
    }
    let mut names = BTreeSet::new();
    for file in files {
        names.insert(get_file_name(&file.location.path.to_string_lossy()).to_owned());
    }
    sources.retain(|source| !names.contains(get_file_name(source.display_name())));
    sources
}

fn get_file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A document that merely lies in a directory is not opened.
fn find_saved_workspace(file: &InputFile) -> Option<&str> {
    let source = file.content.source()?;
    let is_document = source.text.trim_start().starts_with("{\"gresmap\"")
        || (source.display_name().ends_with(".json") && source.text.contains("\"gresmap\""));
    (is_document && file.location.relative_path.is_none()).then_some(&source.text)
}

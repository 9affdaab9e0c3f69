//! Reads the files that the configuration itself makes relevant.

use std::slice;
use std::sync::Arc;

use gresmap_slurm::schema::ConfigKind;

use super::classification::{FoundFile, classify_found_file, is_unrendered_template};
use super::listing::Location;
use super::reading::{Content, FileSystem, IncludedFile, InputFile, read_found_file};
use crate::defined_nodes::DefinedNodes;
use crate::paste::Source;
use crate::role::{detect_config_kind, detect_derived_config_kind};
use crate::set_aside::SetAsideReason;
use crate::sources::Input;

/// Each round reads one more level of includes. Slurm's parser refuses deeper nesting anyway.
const MAX_ROUNDS: usize = 40;

/// Reads the fallbacks, templates, included files, node files and substitutes that `files` need.
/// Returns the sources of `files`, followed by `other_sources`, as `parse` parses them.
pub fn read_dependencies<F: FileSystem>(
    file_system: &mut F,
    files: &mut Vec<InputFile>,
    other_sources: &[Arc<Source>],
    parse: &mut dyn FnMut(&[Arc<Source>]) -> Input,
) -> Result<Input, F::Error> {
    let mut parse_files = |files: &[InputFile]| {
        let sources: Vec<Arc<Source>> = iter_sources(files).chain(other_sources).cloned().collect();
        parse(&sources)
    };
    read_fallback_files(file_system, files)?;
    read_unrendered_templates(file_system, files)?;
    let mut input = parse_files(files);
    for _ in 0..MAX_ROUNDS {
        if !read_included_files(file_system, files, &input)?
            && !read_node_files(file_system, files, &input)?
            && !read_substitutes(file_system, files, &input)?
        {
            break;
        }
        input = parse_files(files);
    }
    Ok(input)
}

fn iter_sources(files: &[InputFile]) -> impl Iterator<Item = &Arc<Source>> {
    files.iter().filter_map(|file| file.content.source())
}

/// Reads the configuration among the examples and templates, if there is no other. Their command
/// output is read with it, if nothing else was read.
fn read_fallback_files<F: FileSystem>(
    file_system: &mut F,
    files: &mut [InputFile],
) -> Result<(), F::Error> {
    if iter_sources(files).any(|source| detect_config_kind(source.display_name()).is_some()) {
        return Ok(());
    }
    let has_other_source = iter_sources(files).next().is_some();
    for InputFile { location, content } in files {
        let Some(relative_path) = &location.relative_path else {
            continue;
        };
        match classify_found_file(relative_path, &DefinedNodes::default()) {
            FoundFile::Fallback(_) if file_system.is_file(&location.path) => {
                let source = file_system.read_required(&location.path)?;
                if !is_unrendered_template(&source) {
                    *content = source.into();
                }
            }
            FoundFile::FallbackOutput(_) if !has_other_source => {
                *content = read_found_file(file_system, &location.path, FoundFile::PossibleOutput)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Reads each template beside a slurm.conf whose rendered file is missing, so that it is reported
/// and no file is assumed in its place.
fn read_unrendered_templates<F: FileSystem>(
    file_system: &mut F,
    files: &mut [InputFile],
) -> Result<(), F::Error> {
    let mut read_kinds = Vec::new();
    let mut slurm_conf_paths = Vec::new();
    for InputFile { location, content } in files.iter() {
        let kind = content
            .source()
            .and_then(|source| detect_config_kind(source.display_name()));
        read_kinds.extend(kind);
        if kind == Some(ConfigKind::Slurm) {
            slurm_conf_paths.push(location.path.clone());
        }
    }
    for InputFile { location, content } in files {
        if matches!(content, Content::SetAside(SetAsideReason::Template))
            && slurm_conf_paths
                .iter()
                .any(|path| path.parent() == location.path.parent())
            && let Some(kind) = detect_derived_config_kind(&location.path.to_string_lossy())
            && !read_kinds.contains(&kind)
        {
            *content = file_system.read_required(&location.path)?.into();
        }
    }
    Ok(())
}

/// Returns whether a file was read.
fn read_included_files<F: FileSystem>(
    file_system: &mut F,
    files: &mut Vec<InputFile>,
    input: &Input,
) -> Result<bool, F::Error> {
    let mut has_read_file = false;
    for IncludedFile { path, file_index } in file_system.locate_includes(files, input) {
        if file_index.is_some_and(|index| matches!(files[index].content, Content::Whole(_))) {
            continue;
        }
        let file = InputFile {
            content: file_system.read_required(&path)?.into(),
            location: Location {
                path,
                relative_path: None,
            },
        };
        match file_index {
            Some(index) => files[index] = file,
            None => files.push(file),
        }
        has_read_file = true;
    }
    Ok(has_read_file)
}

/// Reads the files that were set aside for a name that turns out to be a node's, such as
/// `archive/gres.conf` or `gres-maple.conf`. Returns whether a file was read.
fn read_node_files<F: FileSystem>(
    file_system: &mut F,
    files: &mut [InputFile],
    input: &Input,
) -> Result<bool, F::Error> {
    let mut nodes = None;
    let mut has_read_file = false;
    for InputFile { location, content } in files {
        let (Content::SetAside(_), Some(relative_path)) = (&content, &location.relative_path)
        else {
            continue;
        };
        let nodes = nodes.get_or_insert_with(|| input.collect_defined_nodes());
        let classification = classify_found_file(relative_path, nodes);
        if classification != classify_found_file(relative_path, &DefinedNodes::default()) {
            *content = read_found_file(file_system, &location.path, classification)?;
            has_read_file |= content.source().is_some();
        }
    }
    Ok(has_read_file)
}

/// If `input` has no slurm.conf, reads each file that was set aside although it has one, such as a
/// saved terminal transcript. Returns whether a file was read.
fn read_substitutes<F: FileSystem>(
    file_system: &mut F,
    files: &mut [InputFile],
    input: &Input,
) -> Result<bool, F::Error> {
    use SetAsideReason::{ConfigurationInText, NotIncluded};

    if input.has_slurm_conf() {
        return Ok(false);
    }
    let mut has_read_file = false;
    for InputFile { location, content } in files {
        let is_candidate = matches!(
            content,
            Content::OutputOnly(_) | Content::SetAside(ConfigurationInText | NotIncluded)
        );
        if !is_candidate || !file_system.is_file(&location.path) {
            continue;
        }
        let source = Arc::new(file_system.read_required(&location.path)?);
        if !is_unrendered_template(&source)
            && Input::parse(slice::from_ref(&source), &Input::default()).has_slurm_conf()
        {
            *content = Content::Substitute(source);
            has_read_file = true;
        }
    }
    Ok(has_read_file)
}

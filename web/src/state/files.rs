//! Adds files to the input, in place of their earlier versions.

use std::collections::BTreeSet;
use std::sync::Arc;

use gresmap::files::{InputMethod, Relation, SourceSummary, relate_versions};
use gresmap::{ConfigKind, Input, Source};

use super::input::Sources;
use super::view_state::ReplacedFile;

#[derive(Default)]
pub struct AddedFiles {
    /// The index that the first new file has among the sources.
    pub first_index: usize,
    pub replaced_files: Vec<ReplacedFile>,
    /// The title of the file that had all the lines of a new one, which was not added.
    pub containing_file: Option<String>,
}

/// `parsed` is the parse of `sources`.
pub fn add_files(
    sources: &mut Sources,
    parsed: &Input,
    files: Vec<Source>,
    input_method: InputMethod,
) -> AddedFiles {
    let files: Sources = files.into_iter().map(Arc::new).collect();
    if sources.is_empty() {
        *sources = files;
        return AddedFiles::default();
    }

    let parsed_files = Input::parse(&files, &Input::default());
    let relations = relate_versions(parsed, &parsed_files, input_method);
    let mut added = AddedFiles {
        first_index: match relations.first() {
            Some(&(Relation::Supersedes(index) | Relation::ExcerptOf(index))) => index,
            _ => sources.len(),
        },
        ..AddedFiles::default()
    };
    let mut names = UsedNames::new(sources);
    for (file, relation) in files.into_iter().zip(relations) {
        let index = match relation {
            Relation::Supersedes(index) => index,
            Relation::ExcerptOf(index) => {
                added.containing_file = Some(parsed.summarize_source(index).title);
                continue;
            }
            Relation::Unrelated => {
                let name = file
                    .name
                    .as_ref()
                    .and_then(|name| names.reserve(name, input_method));
                sources.push(rename_source(file, name));
                continue;
            }
        };
        let previous = Arc::clone(&sources[index]);
        if previous.text != file.text {
            let summary = parsed.summarize_source(index);
            let name = format_backup_name(&previous, &summary)
                .and_then(|name| names.reserve(&name, InputMethod::Opened));
            let is_slurm_conf = summary.find_config_kind() == Some(ConfigKind::Slurm);
            added.replaced_files.push(ReplacedFile {
                unnamed_slurm_conf_index: (is_slurm_conf && file.name.is_none()).then_some(index),
                title: summary.title,
                source: rename_source(Arc::clone(&previous), name),
            });
        }
        sources[index] = file;
    }
    added
}

/// Returns the name under which a superseded `source` is set aside, or `None` if it needs none.
fn format_backup_name(source: &Source, summary: &SourceSummary) -> Option<String> {
    let is_set_aside = source.name.is_some() || summary.find_config_kind().is_some();
    is_set_aside.then(|| format!("{}.old", summary.file_name))
}

pub fn rename_source(source: Arc<Source>, name: Option<String>) -> Arc<Source> {
    if source.name == name {
        return source;
    }
    let text = Arc::unwrap_or_clone(source).text;
    Arc::new(Source { name, text })
}

/// Keeps the names of files distinct.
#[derive(Default)]
pub struct UsedNames(BTreeSet<String>);

impl UsedNames {
    fn new(sources: &Sources) -> Self {
        let mut names = Self::default();
        for source in sources {
            names.0.extend(source.name.clone());
        }
        names
    }

    /// A pasted file needs no name, so it gets none if its own is in use.
    fn reserve(&mut self, name: &str, input_method: InputMethod) -> Option<String> {
        if input_method == InputMethod::Pasted && self.0.contains(name) {
            return None;
        }
        Some(self.reserve_numbered(name))
    }

    /// Returns `name`, or else the first of `STEM (2).EXTENSION` and so on that is not in use.
    pub fn reserve_numbered(&mut self, name: &str) -> String {
        let extension_offset = name
            .rfind('.')
            .filter(|&offset| !name[offset..].contains('/'));
        let (stem, extension) = name.split_at(extension_offset.unwrap_or(name.len()));
        let mut candidate = name.to_owned();
        let mut number = 1;
        while !self.0.insert(candidate.clone()) {
            number += 1;
            candidate = format!("{stem} ({number}){extension}");
        }
        candidate
    }
}

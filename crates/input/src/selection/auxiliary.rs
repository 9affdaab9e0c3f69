//! Sets aside the files that are no configuration: other daemons' files, keys, documentation,
//! scripts, templates and empty files.

use gresmap_slurm::schema::ConfigKind;
use rustc_hash::FxHashSet;

use super::state::{Selection, Selector};
use crate::parsed::ParsedSource;
use crate::paste::SectionKind;
use crate::role::{self, FileRole};
use crate::set_aside::{SetAsideFile, SetAsideReason};

/// What the ordinary sources provide. A file that is usually set aside is read if they do not,
/// because then it is what the user meant.
struct OrdinaryInput<'a> {
    has_output: bool,
    has_configuration: bool,
    config_kinds: Vec<ConfigKind>,
    has_slurm_conf: bool,
    has_standard_file: bool,
    paths: FxHashSet<&'a str>,
}

pub fn set_aside_auxiliary_files(selector: &Selector, selection: &mut Selection) {
    let ordinary_input = OrdinaryInput::new(selector);
    let included_sources: FxHashSet<usize> = selector
        .documents
        .iter()
        .filter(|document| document.is_included)
        .map(|document| document.source_index)
        .collect();
    for (source_index, parsed) in selector.parsed_sources.iter().enumerate() {
        if !included_sources.contains(&source_index)
            && let Some(path) = &selector.sources[source_index].name
            && let Some(reason) = ordinary_input.find_reason(path, parsed)
        {
            selection.set_aside_source(source_index, reason);
        } else if !included_sources.contains(&source_index) {
            set_aside_sections(source_index, parsed, selection);
        }
    }
}

impl<'a> OrdinaryInput<'a> {
    fn new(selector: &Selector<'a>) -> Self {
        let documents = selector.documents.iter();
        let mut documents = documents.filter(|document| is_ordinary(document.role));
        let mut parsed_sources = selector.parsed_sources.iter();
        let mut paths = FxHashSet::default();
        if parsed_sources.clone().any(|parsed| is_backup(parsed.role)) {
            let sources = selector.sources.iter();
            paths.extend(sources.filter_map(|source| source.name.as_deref()));
        }
        Self {
            has_output: parsed_sources.any(|parsed| parsed.has_output && is_ordinary(parsed.role)),
            has_configuration: documents.clone().next().is_some(),
            config_kinds: ConfigKind::ALL
                .into_iter()
                .filter(|&kind| documents.clone().any(|document| document.kind == kind))
                .collect(),
            has_standard_file: documents
                .clone()
                .any(|document| document.role.is_standard()),
            has_slurm_conf: documents.any(|document| {
                document.role == FileRole::Standard(ConfigKind::Slurm)
                    || document.is_complete_slurm_conf()
            }),
            paths,
        }
    }

    /// Returns `None` if the source at `path` is read, as far as this step can tell.
    fn find_reason(&self, path: &str, parsed: &ParsedSource) -> Option<SetAsideReason> {
        use SetAsideReason::{Backup, Code, Documentation, Example, Template};

        if let Some(reason) = parsed.role.get_unconditional_reason() {
            return Some(reason);
        }
        let mut kinds = parsed.sections.iter().map(|section| section.kind);
        let has_configuration = kinds.clone().any(SectionKind::is_config);
        if parsed.is_empty && !has_configuration {
            return Some(SetAsideReason::Empty);
        }
        let is_recognized = has_configuration || parsed.has_output;
        if !is_recognized && kinds.any(|kind| kind == SectionKind::Slurmdbd) {
            return Some(SetAsideReason::OtherProgram);
        }
        let has_other_input = self.has_configuration || self.has_output;
        let FileRole::Auxiliary(reason) = parsed.role else {
            let is_unused_conf = parsed.role == FileRole::OtherConf
                && !is_recognized
                && !parsed.sections.is_empty()
                && self.has_standard_file;
            return is_unused_conf.then_some(SetAsideReason::NotIncluded);
        };
        let is_set_aside = match reason {
            Documentation if role::is_readme(path) => has_other_input,
            Documentation => {
                !parsed.has_output && (self.has_configuration || !is_recognized && has_other_input)
            }
            Code => has_other_input,
            Template => has_other_input && !self.lacks_rendered_file(path),
            Example => self.has_slurm_conf || (!is_recognized && has_other_input),
            Backup if has_configuration => false,
            Backup => (!is_recognized && has_other_input) || self.has_original(path),
            _ => false,
        };
        is_set_aside.then_some(reason)
    }

    /// Whether the template at `path` is of one of Slurm's files, and nothing else provides that.
    fn lacks_rendered_file(&self, path: &str) -> bool {
        role::detect_derived_config_kind(path)
            .is_some_and(|kind| !self.config_kinds.contains(&kind))
    }

    /// Whether the input has the file that the backup at `path` was made from.
    fn has_original(&self, path: &str) -> bool {
        path.strip_suffix('~')
            .or_else(|| Some(path.rsplit_once('.')?.0))
            .is_some_and(|original| self.paths.contains(original))
    }
}

fn is_ordinary(role: FileRole) -> bool {
    is_backup(role) || !matches!(role, FileRole::Auxiliary(_))
}

fn is_backup(role: FileRole) -> bool {
    role == FileRole::Auxiliary(SetAsideReason::Backup)
}

/// Sets aside the sections of a paste that hold another daemon's file or a key.
fn set_aside_sections(source_index: usize, parsed: &ParsedSource, selection: &mut Selection) {
    for (section_index, section) in parsed.sections.iter().enumerate() {
        let set_aside = if section.kind == SectionKind::Slurmdbd {
            SetAsideFile {
                file: section.kind.name().to_owned(),
                reason: SetAsideReason::OtherProgram,
            }
        } else if !section.kind.is_output()
            && let Some(path) = &section.origin.file
            && let Some(reason) = FileRole::from_path(path).get_unconditional_reason()
        {
            let file = path.clone();
            SetAsideFile { file, reason }
        } else {
            continue;
        };
        selection
            .set_aside_sections
            .insert((source_index, section_index), set_aside);
    }
}

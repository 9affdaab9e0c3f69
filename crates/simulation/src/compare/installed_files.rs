//! Names the files that a rollout installs. An edit may be in a file that another includes.

use gresmap_analysis::Analysis;
use gresmap_input::Source;
use gresmap_input::paste::SectionKind;
use gresmap_slurm::config::include::IncludeTargets;
use gresmap_slurm::schema::ConfigKind;
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// The names of `changed_files` and the paths of the changed files that they include. One of
/// `changed_files` is omitted if only what it includes has changed.
pub(super) fn list_installed_files(
    before: &Analysis,
    after: &Analysis,
    changed_files: &[ConfigKind],
) -> Vec<String> {
    let old_sources = before.input.sources.iter();
    let old_texts: FxHashSet<&str> = old_sources.map(|source| source.text.as_str()).collect();
    let is_changed = |source: &Source| !old_texts.contains(source.text.as_str());
    let sources = &after.input.sources;
    let include_targets = IncludeTargets::new(sources.iter().map(|source| source.name.as_deref()));

    let include_paths = &after.cluster.slurm_conf.statements.include_paths;
    let include_paths = include_paths.iter().map(String::as_str);
    let mut changed_includes = Vec::new();
    for path in include_paths.clone().unique() {
        let mut targets = include_targets
            .find(path, None, include_paths.clone())
            .into_iter();
        if targets.any(|index| is_changed(&sources[index])) {
            changed_includes.push(path.to_owned());
        }
    }

    let has_changed_root = |kind| {
        after.input.sections().any(|section| {
            section.kind == SectionKind::Config(Some(kind))
                && !after.input.is_included(section.source_index)
                && is_changed(&sources[section.source_index])
        })
    };
    let mut files = Vec::new();
    for &kind in changed_files {
        if !is_removed(after, kind) && (changed_includes.is_empty() || has_changed_root(kind)) {
            files.push(kind.file_name().to_owned());
        }
    }
    files.extend(changed_includes);
    files
}

/// The names of those `changed_files` that `after` has no text for.
pub(super) fn list_removed_files(after: &Analysis, changed_files: &[ConfigKind]) -> Vec<String> {
    changed_files
        .iter()
        .filter(|&&kind| is_removed(after, kind))
        .map(|kind| kind.file_name().to_owned())
        .collect()
}

/// The aligned sides represent a deleted file by an empty one.
fn is_removed(after: &Analysis, kind: ConfigKind) -> bool {
    // An empty topology.yaml is an error, so a deleted one is absent.
    if kind == ConfigKind::TopologyYaml {
        return after.cluster.slurm_conf.statements.topology_yaml.is_none();
    }
    let sources = &after.input.sources;
    let mut sections = after
        .input
        .sections()
        .filter(|section| section.kind == SectionKind::Config(Some(kind)))
        .peekable();
    sections.peek().is_some()
        && sections.all(|section| sources[section.source_index].text.is_empty())
}

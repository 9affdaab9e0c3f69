//! Parses every file that an `Include` names as configuration, whatever its name and content.

use std::sync::Arc;

use gresmap_slurm::config::include::{IncludeTargets, substitute_cluster_name};
use gresmap_slurm::syntax::ConfigFile;
use itertools::Itertools;

use crate::parsed::{ParsedSource, SectionContent};
use crate::paste::Source;

/// Returns `parsed_sources`, with each included file that is not one section of configuration
/// parsed again as one.
pub(crate) fn parse_included_files(
    sources: &[Arc<Source>],
    parsed_sources: &[Arc<ParsedSource>],
) -> Vec<Arc<ParsedSource>> {
    let mut result = parsed_sources.to_vec();
    let candidates: Vec<usize> = (0..sources.len())
        .filter(|&index| !parsed_sources[index].has_output)
        .collect();
    if !candidates
        .iter()
        .any(|&index| needs_parsing(&parsed_sources[index]))
    {
        return result;
    }
    let include_targets = IncludeTargets::new(
        candidates
            .iter()
            .map(|&index| sources[index].name.as_deref()),
    );
    let files = list_config_files(parsed_sources);
    let cluster_name = files
        .iter()
        .find_map(|(_, file)| file.list_values("ClusterName").next());
    let mut targets = Vec::new();
    for (includer, file) in files {
        for path in file.list_include_paths().unique() {
            let path = substitute_cluster_name(path, cluster_name.unwrap_or_default());
            targets.extend(include_targets.find(&path, includer, file.list_include_paths()));
        }
    }
    for index in targets
        .into_iter()
        .unique()
        .map(|target| candidates[target])
    {
        if needs_parsing(&parsed_sources[index]) {
            result[index] = Arc::new(parsed_sources[index].parse_as_config(&sources[index], index));
        }
    }
    result
}

/// Whether `parsed` has text that is not configuration, and no sign of being a paste.
fn needs_parsing(parsed: &ParsedSource) -> bool {
    let mut sections = parsed.sections.iter();
    !parsed.role.is_standard()
        && sections
            .clone()
            .all(|section| section.origin.host.is_none())
        && sections.any(|section| !section.kind.is_config())
}

/// Lists each configuration section with its path.
fn list_config_files(parsed_sources: &[Arc<ParsedSource>]) -> Vec<(Option<&str>, &ConfigFile)> {
    let mut files = Vec::new();
    for section in parsed_sources.iter().flat_map(|parsed| &parsed.sections) {
        if let SectionContent::Config(file) = &section.content {
            files.push((section.origin.file.as_deref(), file));
        }
    }
    files
}

//! Decides what a file that only one side of an edit has means for the other side.

use std::borrow::Cow;
use std::sync::Arc;

use gresmap_analysis::{Analysis, NodeSource};
use gresmap_input::paste::SectionKind;
use gresmap_input::set_aside::{SetAsideFile, SetAsideReason};
use gresmap_input::{ParsedSection, Source};
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::scontrol::Listing;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::assumptions::{ChangeAssumption, Side, has_file};

/// One side of an edit, as it was given.
#[derive(Clone, Copy, Debug)]
pub struct SideInput<'a, 'f> {
    pub analysis: &'a Analysis,
    /// It is a whole configuration directory, so a file that it lacks does not exist.
    pub is_complete: bool,
    pub set_aside_files: &'f [SetAsideFile],
}

/// Both sides of an edit, each with the files that it is taken to have.
#[derive(Debug)]
pub struct AlignedSides<'a> {
    pub before: Cow<'a, Analysis>,
    pub after: Cow<'a, Analysis>,
    pub assumptions: Vec<ChangeAssumption>,
}

/// Completes each side from the other. `analyze` analyses sources with the settings of both.
///
/// A new side that is not complete replaces only the files that it has. A file that a complete side
/// lacks is empty. Hardware output holds for both sides.
pub fn align_sides<'a>(
    before: SideInput<'a, '_>,
    after: SideInput<'a, '_>,
    mut analyze: impl FnMut(&[Arc<Source>]) -> Analysis,
) -> AlignedSides<'a> {
    let old = before.analysis;
    let new = after.analysis;
    let mut assumptions = Vec::from_iter(describe_uncompared_files(before, after));
    let mut old_additions = Vec::new();
    let mut new_additions = Vec::new();
    if has_hardware(old) != has_hardware(new) {
        assumptions.push(ChangeAssumption::HardwareUnchanged);
        old_additions = extract_sources(new, is_hardware);
        new_additions = extract_sources(old, is_hardware);
    }
    for file in [ConfigKind::Gres, ConfigKind::Cgroup, ConfigKind::Topology] {
        let (side, additions) = match (has_file(old, file), has_file(new, file)) {
            (true, false) if after.is_complete => (Side::After, &mut new_additions),
            (false, true) if before.is_complete => (Side::Before, &mut old_additions),
            _ => continue,
        };
        additions.push(Arc::new(Source::file(file.file_name(), "")));
        assumptions.push(ChangeAssumption::FileAbsent { file, side });
    }
    // An empty topology.yaml is an error, so none is added in place of an absent one.
    let file = ConfigKind::TopologyYaml;
    let absent_side = match (has_file(old, file), has_file(new, file)) {
        (true, false) if after.is_complete => Some(Side::After),
        (false, true) => Some(Side::Before),
        _ => None,
    };
    assumptions.extend(absent_side.map(|side| ChangeAssumption::FileAbsent { file, side }));
    if !after.is_complete {
        let kept_files = list_kept_files(old, new);
        assumptions.extend(describe_kept_files(&kept_files));
        let kept: FxHashSet<_> = kept_files.into_iter().map(std::ptr::from_ref).collect();
        let is_kept = |section: &ParsedSection| kept.contains(&std::ptr::from_ref(section));
        new_additions.extend(extract_sources(old, is_kept));
    }

    let mut sides = AlignedSides {
        before: extend_analysis(Cow::Borrowed(old), old_additions, &mut analyze),
        after: extend_analysis(Cow::Borrowed(new), new_additions, &mut analyze),
        assumptions,
    };
    if !after.is_complete {
        sides.after = keep_included_files(old, sides.after, &mut sides.assumptions, &mut analyze);
    }
    sides
}

fn describe_uncompared_files(before: SideInput, after: SideInput) -> Option<ChangeAssumption> {
    let names: Vec<String> = (before.set_aside_files.iter())
        .chain(after.set_aside_files)
        .filter(|file| file.reason == SetAsideReason::OtherProgram)
        .map(|file| get_base_name(&file.file).to_owned())
        .unique()
        .collect();
    (!names.is_empty()).then_some(ChangeAssumption::FilesNotCompared(names))
}

fn extend_analysis<'a>(
    analysis: Cow<'a, Analysis>,
    additions: Vec<Arc<Source>>,
    analyze: &mut impl FnMut(&[Arc<Source>]) -> Analysis,
) -> Cow<'a, Analysis> {
    if additions.is_empty() {
        return analysis;
    }
    let mut sources = analysis.input.sources.clone();
    sources.extend(additions);
    Cow::Owned(analyze(&sources))
}

/// Adds the files of `old` that `new` includes and lacks, and then those that they include.
fn keep_included_files<'a>(
    old: &Analysis,
    mut new: Cow<'a, Analysis>,
    assumptions: &mut Vec<ChangeAssumption>,
    analyze: &mut impl FnMut(&[Arc<Source>]) -> Analysis,
) -> Cow<'a, Analysis> {
    let mut tried_names: FxHashSet<String> = FxHashSet::default();
    loop {
        let names: FxHashSet<String> = (new.missing_includes.iter())
            .map(|path| get_base_name(path).to_owned())
            .filter(|name| tried_names.insert(name.clone()))
            .collect();
        let is_missing = |section: &ParsedSection| {
            get_config_kind(section).is_some() && names.contains(get_file_name(section))
        };
        let sections = list_sections(old).filter(|section| is_missing(section));
        let kept_files: Vec<&ParsedSection> = sections.collect();
        if kept_files.is_empty() {
            return new;
        }
        assumptions.extend(describe_kept_files(&kept_files));
        new = extend_analysis(new, extract_sources(old, is_missing), analyze);
    }
}

/// Lists the configuration files of `old` that no file includes, and that `new` does not replace.
fn list_kept_files<'a>(old: &'a Analysis, new: &Analysis) -> Vec<&'a ParsedSection> {
    let included_names: FxHashSet<&str> = [old, new]
        .iter()
        .flat_map(|side| &side.cluster.slurm_conf.statements.include_paths)
        .map(|path| get_base_name(path))
        .collect();
    let is_root_of = |section: &ParsedSection, kind| {
        get_config_kind(section) == Some(kind) && !included_names.contains(get_file_name(section))
    };
    let mut kept_files = Vec::new();
    for kind in ConfigKind::ALL {
        let new_paths: FxHashSet<&str> = list_sections(new)
            .filter(|section| is_root_of(section, kind))
            .map(get_node_path)
            .collect();
        let (replaced, others): (Vec<_>, Vec<_>) = list_sections(old)
            .filter(|section| is_root_of(section, kind))
            .partition(|section| new_paths.contains(get_node_path(section)));
        // Of one gres.conf for each node, a new one replaces only that of its node.
        if new_paths.is_empty() || (kind == ConfigKind::Gres && !replaced.is_empty()) {
            kept_files.extend(others);
        }
    }
    // Without any slurm.conf, scontrol's output defines the nodes.
    if old.node_source == NodeSource::Scontrol
        && !list_sections(new).any(|section| is_root_of(section, ConfigKind::Slurm))
        && !new.has_node_definitions()
    {
        let is_scontrol = |section: &&ParsedSection| {
            matches!(
                section.kind,
                SectionKind::Scontrol(_) | SectionKind::Listing(_)
            ) && !is_policy_output(section)
        };
        kept_files.extend(list_sections(old).filter(is_scontrol));
    }
    // No configuration file replaces the accounting database or the reservations.
    if !list_sections(new).any(is_policy_output) {
        kept_files.extend(list_sections(old).filter(|section| is_policy_output(section)));
    }
    kept_files
}

fn is_policy_output(section: &ParsedSection) -> bool {
    matches!(section.kind, SectionKind::Listing(Listing::Policy(_)))
}

fn describe_kept_files(sections: &[&ParsedSection]) -> impl Iterator<Item = ChangeAssumption> {
    let names = sections.iter().map(|section| {
        let file_name = get_file_name(section);
        if file_name.ends_with(".conf") {
            file_name
        } else {
            section.kind.name()
        }
    });
    names
        .unique()
        .map(|name| ChangeAssumption::FileUnchanged(name.to_owned()))
}

/// The sources of `analysis` that have a selected section, with all their other lines blank.
fn extract_sources(
    analysis: &Analysis,
    is_selected: impl Fn(&ParsedSection) -> bool,
) -> Vec<Arc<Source>> {
    let selected = list_sections(analysis).filter(|section| is_selected(section));
    let mut sources = Vec::new();
    for (source_index, sections) in &selected.chunk_by(|section| section.source_index) {
        let source = &analysis.input.sources[source_index];
        let lines: Vec<&str> = source.text.lines().collect();
        let mut kept_lines = vec![""; lines.len()];
        for section in sections {
            let end = section.line_range.end.min(lines.len());
            let range = section.line_range.start.min(end)..end;
            kept_lines[range.clone()].copy_from_slice(&lines[range]);
        }
        sources.push(Arc::new(Source {
            name: source.name.clone(),
            text: kept_lines.join("\n"),
        }));
    }
    sources
}

fn list_sections(analysis: &Analysis) -> impl Iterator<Item = &ParsedSection> {
    analysis.input.sections().map(Arc::as_ref)
}

fn is_hardware(section: &ParsedSection) -> bool {
    section.machine().is_some()
}

fn has_hardware(analysis: &Analysis) -> bool {
    list_sections(analysis).any(is_hardware)
}

/// A file with only comments and `Include` lines counts as slurm.conf.
fn get_config_kind(section: &ParsedSection) -> Option<ConfigKind> {
    match section.kind {
        SectionKind::Config(kind) => Some(kind.unwrap_or(ConfigKind::Slurm)),
        _ => None,
    }
}

fn get_file_name(section: &ParsedSection) -> &str {
    get_base_name(section.origin.file.as_deref().unwrap_or_default())
}

fn get_base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The last two components of the section's path, such as `gpu01/gres.conf`.
fn get_node_path(section: &ParsedSection) -> &str {
    let path = section.origin.file.as_deref().unwrap_or_default();
    match path.rmatch_indices(['/', '\\']).nth(1) {
        Some((index, _)) => &path[index + 1..],
        None => path,
    }
}

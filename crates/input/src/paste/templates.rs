//! Marks the sections that belong to a template of a configuration file.

use super::kind::SectionKind;
use super::section::Section;
use crate::role::{detect_derived_config_kind, has_template_tag};

/// Sets [`Section::is_template`]. A tag makes a template of its whole file, which prose and other
/// tags may have divided into several sections.
pub fn mark_templates(sections: &mut [Section]) {
    let is_text =
        |section: &Section| section.kind.is_config() || section.kind == SectionKind::Other;
    for run in sections
        .chunk_by_mut(|left, right| is_text(left) && is_text(right) && left.origin == right.origin)
    {
        let mut template_kinds = Vec::new();
        for index in 0..run.len() {
            if has_tag(&run[index])
                && let Some(kind) = find_file_kind(run, index)
            {
                run[index].kind = kind;
                if !template_kinds.contains(&kind) {
                    template_kinds.push(kind);
                }
            }
        }
        for section in run {
            section.is_template = template_kinds.contains(&section.kind);
        }
    }
}

/// A sentence may mention a tag, so unrecognised text counts only if a line starts with one.
fn has_tag(section: &Section) -> bool {
    let mut texts = section.lines.iter().map(|line| line.text);
    match section.kind {
        SectionKind::Config(_) => texts.any(has_template_tag),
        SectionKind::Other => {
            texts.any(|text| text.trim_start().starts_with(['{', '<']) && has_template_tag(text))
        }
        _ => false,
    }
}

/// The kind of the configuration file that `run[index]` is part of, by its neighbours or its path.
fn find_file_kind(run: &[Section], index: usize) -> Option<SectionKind> {
    let neighbours = [index, index + 1, index.saturating_sub(1)].map(|index| run.get(index));
    let mut kinds = neighbours.into_iter().flatten().map(|section| section.kind);
    kinds.find(|kind| kind.is_config()).or_else(|| {
        let kind = detect_derived_config_kind(run[index].origin.file?)?;
        Some(SectionKind::Config(Some(kind)))
    })
}

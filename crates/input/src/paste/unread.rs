//! Finds the configuration files that were given, and in which no statement was recognised.

use gresmap_base::Line;
use rustc_hash::FxHashSet;

use super::kind::SectionKind;
use super::read_error::is_error_message;
use super::section::Section;
use crate::origin::Origin;
use crate::role::detect_config_kind;

/// Whether the file `source_name` has one of Slurm's names, and `sections` have nothing that can
/// stand for it.
pub fn is_unread_file(sections: &[Section], source_name: &str) -> bool {
    detect_config_kind(source_name).is_some()
        && sections.iter().all(|section| {
            use SectionKind::{Hardware, Log, Other};
            matches!(section.kind, Hardware(_) | Log | Other)
        })
}

/// Marks the unrecognised text of a pasted configuration file as that file, if it is all that the
/// file has. Slurm's parser then reports it, unless it is the error of a command, and no
/// file is assumed in its place.
pub fn mark_unread_pasted_files(sections: &mut [Section]) {
    let read_origins: FxHashSet<_> = sections
        .iter()
        .filter(|section| section.kind != SectionKind::Other)
        .filter(|section| section.origin.file.and_then(detect_config_kind).is_some())
        .map(|section| get_origin_key(section.origin))
        .collect();
    for section in sections {
        if section.kind == SectionKind::Other
            && let Some(kind) = section.origin.file.and_then(detect_config_kind)
            && !read_origins.contains(&get_origin_key(section.origin))
        {
            if section.lines.iter().any(|line| is_error_message(line.text)) {
                section.kind = SectionKind::ReadError;
            } else if !section.lines.iter().all(is_comment_or_prose) {
                section.kind = SectionKind::Config(Some(kind));
            }
        }
    }
}

/// An author may follow an empty file with sentences, or elide all of a file.
fn is_comment_or_prose(line: &Line) -> bool {
    !line.text.contains(char::is_alphanumeric)
        || line.text.trim_start().starts_with('#')
        || super::prose::is_prose(line.text)
}

fn get_origin_key(origin: Origin<&str>) -> [Option<&str>; 3] {
    [origin.hostlist, origin.host, origin.file]
}

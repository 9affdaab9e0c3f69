//! Lists the files that have no part in the answers.

use gresmap_input::set_aside::SetAsideFile;
use itertools::Itertools;

use super::layout::format_bullet_list;

/// Further files with the same reason are only counted.
const MAX_NAMES_PER_REASON: usize = 20;

/// Returns one line for each reason, with the names of its files.
pub fn describe_set_aside_files(files: &[SetAsideFile]) -> Vec<String> {
    let files_by_reason = files.iter().into_group_map_by(|file| file.reason);
    let mut lines = Vec::new();
    for (reason, files) in files_by_reason
        .into_iter()
        .sorted_by_key(|&(reason, _)| reason)
    {
        let mut names = files
            .iter()
            .take(MAX_NAMES_PER_REASON)
            .map(|file| &file.file);
        let mut line = names.join(", ");
        if files.len() > MAX_NAMES_PER_REASON {
            line += &format!(" and {} more", files.len() - MAX_NAMES_PER_REASON);
        }
        lines.push(format!("{line} ({})", reason.description()));
    }
    lines
}

/// Formats `files` as a list. Returns `None` if there are none.
pub fn format_set_aside_files(files: &[SetAsideFile]) -> Option<String> {
    if files.is_empty() {
        return None;
    }
    Some(format_bullet_list(
        "Set aside",
        &describe_set_aside_files(files),
    ))
}

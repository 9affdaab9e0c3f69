//! Separates copies of slurm.conf that were pasted with nothing in between.

use gresmap_base::{Line, strip_prefix_ignore_case};
use gresmap_slurm::schema::{ConfigKind, is_record_start};

use super::kind::SectionKind;
use super::section::Section;
use super::source::is_conf_path;

/// Returns `section`, split before the settings of each further slurm.conf. One file may repeat
/// `ClusterName`, so a further file is a `ClusterName` with node lines both before and after it.
pub fn split_concatenated_files(mut section: Section) -> Vec<Section> {
    let is_slurm_conf = section.kind == SectionKind::Config(Some(ConfigKind::Slurm));
    if !is_slurm_conf || section.origin.file.is_some_and(is_conf_path) {
        return vec![section];
    }
    let mut sections = Vec::new();
    for index in find_file_starts(&section.lines).into_iter().rev() {
        let lines = section.lines.split_off(index);
        let start_index = lines[0].number - 1;
        sections.push(Section {
            line_range: start_index..start_index,
            lines,
            ..section
        });
    }
    sections.push(section);
    sections.reverse();
    sections
}

fn find_file_starts(lines: &[Line]) -> Vec<usize> {
    let Some(last_node_index) = lines.iter().rposition(|line| has_key(line, "NodeName")) else {
        return Vec::new();
    };
    let mut starts = Vec::new();
    let mut has_cluster_name = false;
    let mut has_nodes = false;
    // The first setting after the most recent node or partition.
    let mut settings_start = None;
    for (index, line) in lines[..last_node_index].iter().enumerate() {
        if is_record_start(line.text) {
            has_nodes |= has_cluster_name && has_key(line, "NodeName");
            settings_start = None;
        } else if ConfigKind::detect_from_line(line.text.trim()).is_some() {
            let start = *settings_start.get_or_insert(index);
            if has_key(line, "ClusterName") {
                if has_nodes {
                    starts.push(start);
                }
                has_cluster_name = true;
                has_nodes = false;
            }
        }
    }
    starts
}

fn has_key(line: &Line, key: &str) -> bool {
    strip_prefix_ignore_case(line.text.trim_start(), key)
        .is_some_and(|rest| rest.trim_start().starts_with('='))
}

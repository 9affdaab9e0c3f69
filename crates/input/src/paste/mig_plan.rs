//! Finds mig-parted's YAML in pasted text, at any indentation.

use gresmap_base::Line;

use super::headers::Header;
use super::kind::SectionKind;
use super::prompt::Prompt;
use super::yaml::{is_blank_or_comment, measure_indentation};

pub const CONFIGS_KEY: &str = "mig-configs:";
const VERSION_KEY: &str = "version:";

/// Returns the line count of the plan with which `lines` start.
pub fn count_mig_plan_lines(lines: &[Line]) -> Option<usize> {
    let first_text = lines.first()?.text;
    let has_key = |text: &str, key| text.trim_ascii_start().starts_with(key);
    let mut start_index = 0;
    if has_key(first_text, VERSION_KEY) {
        start_index = (1..lines.len()).find(|&index| !is_blank_or_comment(lines[index].text))?;
    }
    if !has_key(lines[start_index].text, CONFIGS_KEY) {
        return None;
    }
    let indentation = measure_indentation(first_text);
    let mut has_version = start_index > 0;
    let mut line_count = start_index + 1;
    for (index, line) in lines.iter().enumerate().skip(line_count) {
        if Prompt::parse(line.text).is_some() || Header::parse(&lines[index..]).is_some() {
            break;
        }
        let is_nested = measure_indentation(line.text) > indentation;
        let code = line.text.split('#').next().unwrap_or_default();
        if code.trim().is_empty() && !(is_nested && line.text.contains('#')) {
            continue;
        }
        if !has_version && has_key(code, VERSION_KEY) {
            has_version = true;
        } else if !is_nested || SectionKind::from_line(code, "").is_some() {
            break;
        }
        line_count = index + 1;
    }
    Some(line_count)
}

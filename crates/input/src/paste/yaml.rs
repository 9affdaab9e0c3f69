//! Finds topology.yaml in pasted text.

use gresmap_base::Line;
use gresmap_slurm::schema::{ConfigKind, TOPOLOGY_YAML};

use super::headers::Header;
use super::kind::SectionKind;
use super::prompt::Prompt;
use super::prose::is_prose;
use crate::role::detect_config_kind;

pub const YAML_SECTION: SectionKind = SectionKind::Config(Some(ConfigKind::TopologyYaml));

/// Consecutive lines that have the form of YAML.
pub struct YamlRun {
    pub line_count: usize,
    /// The lines name a topology and have another of its keys, as no other YAML file does.
    pub is_topology: bool,
}

pub fn is_topology_yaml_path(path: &str) -> bool {
    detect_config_kind(path) == Some(ConfigKind::TopologyYaml)
}

/// Whether `lines`, which are the file at `path`, are topology.yaml with no sign of pasting.
pub fn is_verbatim_yaml(lines: &[Line], path: &str) -> bool {
    let is_pasted = |index: usize| {
        Prompt::parse(lines[index].text).is_some_and(|prompt| !prompt.could_be_comment)
            || Header::parse(&lines[index..]).is_some()
    };
    is_topology_yaml_path(path) && !(0..lines.len()).any(is_pasted)
}

/// Whether `text` can be the first line of a topology.
pub fn is_topology_start(text: &str) -> bool {
    let text = text.trim_ascii_start();
    (text.starts_with('-') || text.starts_with("topology:")) && has_topology_key(text)
}

/// Returns the run with which `lines` start. With `is_named`, a prompt or a header has named the
/// file, so the first line can be anything.
pub fn find_yaml_run(lines: &[Line], is_named: bool) -> Option<YamlRun> {
    let mut code_lines = lines.iter().filter(|line| !is_blank_or_comment(line.text));
    let first_text = lines.first()?.text;
    if is_blank_or_comment(first_text) || first_text.starts_with("cat: ") {
        return None;
    }
    let start_text = match first_text.trim_ascii_end() {
        "---" => code_lines.nth(1)?.text,
        _ => first_text,
    };
    if !is_topology_start(start_text)
        && (!is_named || (is_prose(first_text) && parse_key(first_text).is_none()))
    {
        return None;
    }
    let indentation = measure_indentation(start_text);
    let mut line_count = 1;
    for (index, line) in lines.iter().enumerate().skip(1) {
        if Prompt::parse(line.text).is_some() || Header::parse(&lines[index..]).is_some() {
            break;
        } else if is_continuation(line.text, indentation, is_named) {
            line_count = index + 1;
        } else if !is_blank_or_comment(line.text) {
            break;
        }
    }
    let mut texts = lines[..line_count].iter().map(|line| line.text);
    let has_name = texts
        .clone()
        .any(|text| parse_key(text) == Some("topology"));
    let has_other_key = texts.any(|text| {
        parse_key(text).is_some_and(|key| key != "topology" && is_known_key(key))
            || (has_topology_key(text) && text.contains('{'))
    });
    Some(YamlRun {
        line_count,
        is_topology: is_named || (has_name && has_other_key),
    })
}

/// `indentation` is that of the first topology.
fn is_continuation(text: &str, indentation: usize, is_named: bool) -> bool {
    if is_blank_or_comment(text) {
        return false;
    }
    if parse_key(text).is_some_and(is_known_key) || text.trim_ascii_end() == "---" {
        return true;
    }
    let is_nested = measure_indentation(text) > indentation;
    let is_item = text.trim_ascii_start().starts_with("- ") && parse_key(text).is_some();
    SectionKind::from_line(text, "").is_none()
        && (is_nested || is_item || (is_named && !is_prose(text)))
}

/// The first key of `text`, after any dashes and brackets.
fn parse_key(text: &str) -> Option<&str> {
    let (key, _) = text
        .trim_start_matches([' ', '\t', '-', '[', '{'])
        .split_once(':')?;
    let key = key.trim_matches(['"', '\'']);
    let is_word = key
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_word.then_some(key)
}

fn has_topology_key(text: &str) -> bool {
    let mut specs = TOPOLOGY_YAML.list_specs().iter();
    parse_key(text).is_some_and(|key| specs.any(|spec| spec.name == key))
}

fn is_known_key(key: &str) -> bool {
    TOPOLOGY_YAML.find_nested_spec(key).is_some()
}

pub fn is_blank_or_comment(text: &str) -> bool {
    matches!(text.trim_start().chars().next(), None | Some('#'))
}

pub fn measure_indentation(text: &str) -> usize {
    text.len() - text.trim_ascii_start().len()
}

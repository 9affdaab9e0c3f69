//! The documentation of the key or option at a cursor.

use std::ops::Range;

use gresmap_slurm::request::{DirectiveCursor, SbatchOption};
use gresmap_slurm::schema::{ConfigKind, get_key_documentation};

use super::cursor::{Cursor, Language};
use super::option_documentation::describe_option;

#[derive(Clone, Debug, PartialEq)]
pub struct Hover {
    /// The byte range of the key or option.
    pub range: Range<usize>,
    pub markdown: String,
}

pub fn find_hover(cursor: &Cursor) -> Option<Hover> {
    match cursor.language {
        Language::Config(kind) => find_key_hover(cursor, kind),
        Language::Script => find_option_hover(cursor),
    }
}

fn find_key_hover(cursor: &Cursor, kind: ConfigKind) -> Option<Hover> {
    let range = cursor.find_word(|c| c.is_ascii_alphanumeric() || c == '_');
    let key = &cursor.text[range.clone()];
    let rest = cursor.text[range.end..].trim_start_matches([' ', '\t', '+']);
    let documentation = match kind {
        ConfigKind::TopologyYaml if rest.starts_with(':') => {
            get_key_documentation(&format!("{key}:"))?
        }
        _ if rest.starts_with('=') => get_key_documentation(key)?,
        _ => return None,
    };
    Some(Hover {
        markdown: format!("`{key}`: {documentation}"),
        range,
    })
}

fn find_option_hover(cursor: &Cursor) -> Option<Hover> {
    let release = cursor.analysis.cluster.release;
    let range = cursor.find_word(|c| c.is_ascii_alphanumeric() || c == '-');
    let line = cursor.get_line_before(range.end);
    let DirectiveCursor::Name(word) = DirectiveCursor::locate(line, release)? else {
        return None;
    };
    let option = SbatchOption::find_by_word(word, release)?;
    let short_form = option
        .letter
        .map_or_default(|letter| format!("`-{letter}`, "));
    let value = if option.requires_value { "=VALUE" } else { "" };
    let description = describe_option(option);
    Some(Hover {
        markdown: format!("{short_form}`--{}{value}`: {description}", option.name),
        range,
    })
}

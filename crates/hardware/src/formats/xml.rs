//! `nvidia-smi -q -x`, which has the entries of `nvidia-smi -q` as elements.
//!
//! Tags are scanned one by one, because pasted XML is often filtered or truncated, and an XML
//! parser would reject it.

use gresmap_base::{Line, strip_prefix_ignore_case};

use super::error::{ErrorSink, ParseError};
use super::fields::starts_with_any;
use super::query::{self, QueryEntry, QueryKey};
use crate::machine::Machine;

const IDENTIFYING_TAGS: [&str; 7] = [
    "<!DOCTYPE nvidia",
    "<nvidia_smi_log",
    "<gpu id=",
    "<product_name>",
    "<minor_number>",
    "<cliqueId>",
    "<clusterUuid>",
];

/// An XML declaration belongs to the document that follows it.
pub fn matches_line(line: &str, next_line: &str) -> bool {
    if line.starts_with("<?xml") {
        return line.contains("<nvidia_smi_log") || matches_line(next_line.trim_start(), "");
    }
    line.starts_with('<') && starts_with_any(line, &IDENTIFYING_TAGS)
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let mut entries = Vec::new();
    for line in lines {
        let mut fragments = line.text.split('<').skip(1).peekable();
        while let Some(fragment) = fragments.next()
            && let Some((tag, content)) = fragment.split_once('>')
        {
            if let Some(address) = strip_prefix_ignore_case(tag, "gpu id=") {
                entries.push(QueryEntry {
                    line,
                    key: QueryKey::GpuHeader,
                    value: address.trim_matches(['"', '\'', ' ']),
                });
            } else if let Some(key) = QueryKey::parse(tag.trim_start_matches("pci_")) {
                if fragments.peek().is_some() {
                    let value = content.trim();
                    entries.push(QueryEntry { line, key, value });
                } else {
                    errors.report(line, ParseError::UnclosedElement { tag });
                }
            }
        }
    }
    query::apply_entries(&entries, machine, errors);
}

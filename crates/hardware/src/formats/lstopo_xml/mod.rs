//! The XML that `lstopo --of xml` writes in hwloc 1, 2 and 3: CPUs, NUMA nodes, memory, GPUs and
//! NICs.

mod elements;
mod pci;
mod tree;

pub use elements::redact_lines;
pub use tree::parse_output;

/// `line` is trimmed. An XML declaration belongs to the document that follows it.
pub fn matches_line(line: &str, next_line: &str) -> bool {
    if line.starts_with("<?xml") {
        return is_document_start(line) || is_document_start(next_line);
    }
    line.starts_with('<')
        && (is_document_start(line)
            || (line.starts_with("<object type=\"")
                && (line.contains("cpuset=\"") || line.contains("pci_busid=\""))))
}

/// Whether `line` is an element inside the document, or the rest of a wrapped one.
pub fn is_inner_line(line: &str) -> bool {
    let text = line.trim();
    let is_wrapped = text.contains("set=\"0x") || text.ends_with("\">") || text.ends_with("\"/>");
    (text.starts_with('<') || is_wrapped) && !text.starts_with("<?xml")
}

fn is_document_start(line: &str) -> bool {
    line.contains("<!DOCTYPE topology SYSTEM \"hwloc")
        || line.contains("<topology version=\"")
        || line.contains("<object type=\"Machine\"")
}

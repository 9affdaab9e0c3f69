//! Reduces lstopo's XML to the elements and attributes that are read.
//!
//! A pull parser is used, because pasted XML is often truncated.

use gresmap_base::Line;
use quick_xml::Reader;
use quick_xml::escape::{escape, unescape};
use quick_xml::events::{BytesStart, Event};

use super::pci::classify_os_device;

const SET_KEYS: [&str; 4] = ["cpuset", "complete_cpuset", "nodeset", "complete_nodeset"];
const MODEL_KEYS: [&str; 2] = ["GPUModel", "LevelZeroModel"];

pub struct Element {
    /// The index of the line on which the tag ends.
    pub line_index: usize,
    pub kind: ElementKind,
}

pub enum ElementKind {
    /// The start of an `<object>`. An empty one is followed by its end too.
    ObjectStart(Object),
    ObjectEnd,
    /// The `<info>` with the product name of the enclosing OS device.
    Model(String),
}

pub struct Object {
    attributes: Vec<(&'static str, String)>,
}

impl Object {
    /// Returns the empty string for a missing attribute.
    pub fn get_attribute(&self, key: &str) -> &str {
        let mut attributes = self.attributes.iter();
        attributes
            .find(|(name, _)| *name == key)
            .map_or("", |(_, value)| value)
    }

    fn from_tag(tag: &BytesStart) -> Self {
        let object_type = find_attribute(tag, "type").unwrap_or_default();
        let keys: &[&str] = match object_type.as_str() {
            "Machine" | "Package" | "Socket" => &SET_KEYS,
            "NUMANode" | "PU" => &["os_index"],
            "Cache" => &["depth"],
            "PCIDev" => &["pci_busid", "pci_type"],
            "OSDev" => &["name"],
            _ => &[],
        };
        let mut attributes = vec![("type", object_type)];
        for &key in keys.iter().chain(&["local_memory"]) {
            // The name of a network interface can contain its MAC address.
            if let Some(value) = find_attribute(tag, key)
                && (key != "name" || classify_os_device(&value).is_some())
            {
                attributes.push((key, value));
            }
        }
        Self { attributes }
    }
}

/// Returns the elements of `lines`, up to the end of the document or its first syntax error.
pub fn parse_elements(lines: &[Line]) -> Vec<Element> {
    let mut text = String::new();
    let mut line_ends = Vec::with_capacity(lines.len());
    for line in lines {
        text += line.text;
        text.push('\n');
        line_ends.push(text.len() as u64);
    }
    let mut reader = Reader::from_str(&text);
    let config = reader.config_mut();
    config.expand_empty_elements = true;
    config.check_end_names = false;
    config.allow_unmatched_ends = true;
    config.allow_dangling_amp = true;

    let mut elements = Vec::new();
    while let Ok(event) = reader.read_event() {
        let kind = match event {
            Event::Start(tag) if tag.name().0 == "object" => {
                ElementKind::ObjectStart(Object::from_tag(&tag))
            }
            Event::Start(tag) if let Some(model) = parse_model(&tag) => ElementKind::Model(model),
            Event::End(tag) if tag.name().0 == "object" => ElementKind::ObjectEnd,
            Event::End(tag) if tag.name().0 == "topology" => break,
            Event::Eof => break,
            _ => continue,
        };
        let line_index = line_ends.partition_point(|&end| end < reader.buffer_position());
        elements.push(Element { line_index, kind });
    }
    elements
}

/// Returns the replacement of each of `lines`, which has only what [`parse_elements`] returns.
pub fn redact_lines(lines: &[Line]) -> Vec<Option<String>> {
    let mut redacted = vec![None; lines.len()];
    let first_index = lines.iter().position(|line| line.text.contains('<'));
    if let Some(index) = first_index {
        redacted[index] = Some("<?xml version=\"1.0\"?><topology version=\"2.0\">".to_owned());
    }
    for element in parse_elements(lines) {
        let Some(line) = redacted.get_mut(element.line_index) else {
            continue;
        };
        let text: &mut String = line.get_or_insert_default();
        match element.kind {
            ElementKind::ObjectStart(object) => {
                *text += "<object";
                for (key, value) in &object.attributes {
                    *text += &format!(" {key}=\"{}\"", escape(value));
                }
                text.push('>');
            }
            ElementKind::ObjectEnd => *text += "</object>",
            ElementKind::Model(model) => {
                *text += &format!("<info name=\"GPUModel\" value=\"{}\"/>", escape(model));
            }
        }
    }
    redacted
}

fn parse_model(tag: &BytesStart) -> Option<String> {
    let name = find_attribute(tag, "name")?;
    if tag.name().0 != "info" || !MODEL_KEYS.contains(&name.as_str()) {
        return None;
    }
    find_attribute(tag, "value")
}

/// Line breaks in the value are removed, since only a terminal adds them.
fn find_attribute(tag: &BytesStart, key: &str) -> Option<String> {
    let mut attributes = tag.attributes();
    let attribute = attributes
        .with_checks(false)
        .map_while(Result::ok)
        .find(|attribute| attribute.key.0 == key)?;
    Some(unescape(&attribute.value).ok()?.replace('\n', ""))
}

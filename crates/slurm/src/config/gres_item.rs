//! The `Gres=` list of a node line.

use std::fmt;

use gresmap_base::{ConfigFinding, Fix, IdSet, Severity};
use itertools::Itertools;

use super::number::parse_gres_count;
use super::rules;
use crate::ReleaseFeatures;
use crate::syntax::KeyValue;

/// Slurm tracks at most this many devices of one name on a node.
pub(crate) const MAX_GPUS: u64 = 1024;

/// The maximum count of an item. It is low enough that a sum of counts cannot overflow.
const MAX_COUNT: u64 = u64::MAX >> 12;

/// `name[:type][:no_consume]:count`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GresItem {
    pub name: String,
    pub gres_type: Option<String>,
    pub count: u64,
    pub is_no_consume: bool,
    /// The `(S:0-1)` that scontrol shows. Slurm ignores it in a file.
    pub sockets: IdSet<u32>,
}

/// The parsed value of `Gres=`.
#[derive(Default)]
pub(super) struct GresList {
    /// The counts of items with the same name and type are added up.
    pub items: Vec<GresItem>,
    /// One for each item that was dropped or reduced.
    pub findings: Vec<ConfigFinding>,
}

/// Whether the GRES `name` is a share of a GPU on the releases that have its plugin.
pub fn is_shared_gres(name: &str) -> bool {
    name == "shard" || name == "mps"
}

impl ReleaseFeatures {
    /// Whether the GRES `name` is a share of a GPU on this release.
    pub fn is_shared_gres(&self, name: &str) -> bool {
        is_shared_gres(name) && (self.has_shard_plugin || name != "shard")
    }
}

impl GresItem {
    pub fn new(name: &str, gres_type: Option<String>, count: u64) -> Self {
        Self {
            name: name.to_owned(),
            gres_type,
            count,
            is_no_consume: false,
            sockets: IdSet::default(),
        }
    }

    /// Adds the count of `item` to the element of `items` with its name and type, which is appended
    /// if there is none. Returns that element.
    pub fn merge_into(items: &mut Vec<Self>, item: Self) -> &mut Self {
        let count = item.count;
        let existing_index = items
            .iter()
            .position(|other| other.name == item.name && other.gres_type == item.gres_type);
        let merged = match existing_index {
            Some(index) => &mut items[index],
            None => items.push_mut(Self { count: 0, ..item }),
        };
        merged.count = merged.count.saturating_add(count).min(MAX_COUNT);
        merged
    }

    /// Parses one item. If its count is invalid, the error is its name.
    fn parse(text: &str) -> Result<Self, &str> {
        let without_sockets = text.split('(').next().unwrap_or(text);
        let mut fields: Vec<&str> = without_sockets.split(':').collect();
        let name = fields.remove(0);
        let is_no_consume = |field: &&str| field.eq_ignore_ascii_case("no_consume");
        let has_no_consume = fields.iter().any(is_no_consume);
        fields.retain(|field| !is_no_consume(field));
        let count = match fields.pop_if(|field| starts_with_digit(field)) {
            Some(field) => parse_gres_count(field).ok_or(name)?,
            None => 1,
        };
        let sockets = text
            .split_once("(S:")
            .and_then(|(_, list)| IdSet::parse(&list.trim_end_matches(')').replace(';', ",")));
        Ok(Self {
            name: name.to_owned(),
            gres_type: fields.first().map(|&field| field.to_owned()),
            count,
            is_no_consume: has_no_consume,
            sockets: sockets.unwrap_or_default(),
        })
    }
}

impl GresList {
    pub fn parse(pair: &KeyValue) -> Self {
        let mut list = Self::default();
        // After an invalid item, Slurm drops every later item with the same name.
        let mut dropped_names = Vec::new();
        for text in pair.value.split(',').filter(|text| !text.is_empty()) {
            match GresItem::parse(text) {
                Ok(item) if !dropped_names.contains(&item.name.as_str()) => {
                    list.add(item, text, pair)
                }
                Ok(item) => list
                    .findings
                    .push(report_dropped_item(text, &item.name, pair)),
                Err(name) => {
                    list.findings.push(report_dropped_item(text, name, pair));
                    dropped_names.push(name);
                }
            }
            if list.items.len() == MAX_GPUS as usize {
                let message = format!("gresmap reads at most {MAX_GPUS} items of `Gres=`.");
                list.findings.push(report_limit(message, pair));
                break;
            }
        }
        list
    }

    fn add(&mut self, item: GresItem, text: &str, pair: &KeyValue) {
        let merged = GresItem::merge_into(&mut self.items, item);
        if merged.name == "gpu" && merged.count > MAX_GPUS {
            let message = format!(
                "`{text}` counts {} GPUs. gresmap reads at most {MAX_GPUS} of a type on a node.",
                merged.count
            );
            self.findings.push(report_limit(message, pair));
            merged.count = MAX_GPUS;
        }
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|character: char| character.is_ascii_digit())
}

fn report_limit(message: String, pair: &KeyValue) -> ConfigFinding {
    rules::PAST_LIMIT
        .create_finding(message)
        .with_severity(Severity::Warning)
        .with_span(pair.span)
}

fn report_dropped_item(text: &str, name: &str, pair: &KeyValue) -> ConfigFinding {
    let message = format!(
        "Slurm drops `{text}` and every later `{name}` item. \
         A last field that starts with a digit must be a count."
    );
    let corrected = pair.value.split(',').map(append_missing_count).join(",");
    let fix = Fix::new_unsafe(
        "Add a count",
        [pair.create_value_edit(&corrected)],
        "The count of 1 is a guess. A node that then reports fewer devices is drained.",
    );
    rules::BAD_GRES_ITEM
        .create_finding(message)
        .with_span(pair.span)
        .with_slurm_message(format!("Bad GRES configuration: {text}"))
        .with_fix(fix.mark_line_local())
}

/// Appends `:1` to an item whose last field Slurm would mistake for a count.
fn append_missing_count(item: &str) -> String {
    let last_field = item.rsplit(':').next().unwrap_or(item);
    let is_invalid_count = starts_with_digit(last_field)
        && parse_gres_count(last_field).is_none()
        && !last_field.contains('(');
    if is_invalid_count {
        format!("{item}:1")
    } else {
        item.to_owned()
    }
}

impl fmt::Display for GresItem {
    /// Writes the item as Slurm does, with a suffix for a count that is a multiple of 1024.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)?;
        if let Some(gres_type) = &self.gres_type {
            write!(formatter, ":{gres_type}")?;
        }
        if self.is_no_consume {
            formatter.write_str(":no_consume")?;
        }
        let mut count = self.count;
        let mut suffix = "";
        for next_suffix in ["K", "M", "G", "T", "P"] {
            if count > 0 && count.is_multiple_of(1024) {
                count /= 1024;
                suffix = next_suffix;
            }
        }
        write!(formatter, ":{count}{suffix}")
    }
}

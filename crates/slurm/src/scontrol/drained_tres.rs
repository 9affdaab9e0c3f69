//! The drained devices, CPUs and memory of a node, as scontrol shows and selects them.

use std::fmt;

use gresmap_base::IdSet;
use itertools::Itertools;

use super::record::Record;
use crate::config::parse_gres_count;

/// The key of a node's drained resources in `scontrol show node`.
pub const DRAINED_TRES_KEY: &str = "DrainedTRES";

/// The keys of `scontrol show drainedtres` that are read.
pub(super) const PARSED_KEYS: [&str; 3] = ["TresName", "Index", "Count"];

/// Some units of one resource. `Display` gives its form in `DrainedTRES=`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TresSelection {
    pub tres: Tres,
    pub units: TresUnits,
}

/// A trackable resource of a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tres {
    Cpu,
    Memory,
    Gres {
        name: String,
        gres_type: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TresUnits {
    All,
    /// Slurm's indexes of devices, or its CPU ids.
    Indexes(IdSet<u32>),
    /// Megabytes, or units of a GRES without devices.
    Count(u64),
}

/// Resources that are drained on one node of a running cluster.
#[derive(Clone, Debug)]
pub struct DrainedTres {
    pub node_name: String,
    pub selection: TresSelection,
}

impl Tres {
    /// Parses `cpu`, `mem` or `gres/NAME[:TYPE]`.
    pub fn parse(text: &str) -> Option<Self> {
        let Some((prefix, gres)) = text.split_once('/') else {
            return match text.to_ascii_lowercase().as_str() {
                "cpu" => Some(Self::Cpu),
                "mem" | "memory" => Some(Self::Memory),
                _ => None,
            };
        };
        let is_name_character = |c: char| c.is_ascii_alphanumeric() || "_-+.:".contains(c);
        if !prefix.eq_ignore_ascii_case("gres") || !gres.chars().all(is_name_character) {
            return None;
        }
        let mut parts = gres.splitn(2, ':').map(str::to_owned);
        Some(Self::Gres {
            name: parts.next()?,
            gres_type: parts.next(),
        })
    }
}

impl TresUnits {
    /// Parses the value of `Index=`.
    pub fn parse_indexes(text: &str) -> Option<Self> {
        if text.eq_ignore_ascii_case("all") {
            return Some(Self::All);
        }
        let indexes = IdSet::parse(text)?;
        (!indexes.is_empty()).then_some(Self::Indexes(indexes))
    }

    /// Parses the value of `Count=`.
    pub fn parse_count(text: &str) -> Option<Self> {
        if text.eq_ignore_ascii_case("all") {
            return Some(Self::All);
        }
        parse_gres_count(text).map(Self::Count)
    }
}

impl TresSelection {
    /// Parses the value of `DrainedTRES=`, and skips each item's reason, which is free text:
    /// `gres/gpu(IDX:0,2)(ECC errors),mem(CNT:4096)(bad DIMM)`.
    pub fn parse_list(list: &str) -> Vec<Self> {
        list.split("),").filter_map(Self::parse_item).collect()
    }

    fn parse_item(item: &str) -> Option<Self> {
        let (name, details) = item.split_once('(')?;
        let units = match details.split(')').next()?.split_once(':')? {
            ("IDX", indexes) => TresUnits::parse_indexes(indexes)?,
            ("CNT", count) => TresUnits::parse_count(count)?,
            _ => return None,
        };
        let tres = Tres::parse(name)?;
        Some(Self { tres, units })
    }

    /// Parses `DrainedTRES=` in a `line` of `scontrol show node`, if it has that key.
    pub fn parse_line(line: &str) -> Vec<Self> {
        line.split_once("DrainedTRES=")
            .map_or_default(|(_, list)| Self::parse_list(list))
    }

    /// Formats a value of `DrainedTRES=` without reasons.
    pub fn format_list(selections: &[Self]) -> String {
        selections.iter().join(",")
    }

    pub(super) fn from_values(name: &str, indexes: &str, count: &str) -> Option<Self> {
        Some(Self {
            tres: Tres::parse(name)?,
            units: TresUnits::parse_indexes(indexes).or(TresUnits::parse_count(count))?,
        })
    }
}

impl DrainedTres {
    /// `record` is a node, or a line of `scontrol show drainedtres`.
    pub(super) fn list_from_record(record: &Record) -> Vec<Self> {
        let get_value = |key| record.get(key).unwrap_or_default();
        let mut selections = Vec::new();
        for line in record.lines {
            selections.extend(TresSelection::parse_line(line.text));
        }
        if record.lines.is_empty() {
            selections = TresSelection::parse_list(get_value(DRAINED_TRES_KEY));
        }
        let [name, indexes, count] = PARSED_KEYS.map(get_value);
        selections.extend(TresSelection::from_values(name, indexes, count));
        let create_entry = |selection| Self {
            node_name: get_value("NodeName").to_owned(),
            selection,
        };
        selections.into_iter().map(create_entry).collect()
    }
}

impl fmt::Display for Tres {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => formatter.write_str("cpu"),
            Self::Memory => formatter.write_str("mem"),
            Self::Gres {
                name,
                gres_type: None,
            } => write!(formatter, "gres/{name}"),
            Self::Gres {
                name,
                gres_type: Some(gres_type),
            } => write!(formatter, "gres/{name}:{gres_type}"),
        }
    }
}

impl fmt::Display for TresSelection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tres = &self.tres;
        match &self.units {
            TresUnits::All => write!(formatter, "{tres}(IDX:ALL)"),
            TresUnits::Indexes(indexes) => write!(formatter, "{tres}(IDX:{indexes})"),
            TresUnits::Count(count) => write!(formatter, "{tres}(CNT:{count})"),
        }
    }
}

//! One node in the output of `scontrol -d show node`.

use gresmap_base::Span;
use itertools::Itertools;

use super::gres_usage::{GresUsage, split_gres_items};
use super::record::Record;
use crate::config::NodeState;
use crate::hostlist;
use crate::syntax::quote_value;

/// The names of one node attribute in scontrol's output and in slurm.conf.
#[derive(Debug)]
struct AttributeKeys {
    scontrol: &'static str,
    slurm_conf: &'static str,
}

/// The attributes of a node's definition, other than `Gres`.
static ATTRIBUTE_KEYS: [AttributeKeys; 13] = [
    AttributeKeys::new("CPUTot", "CPUs"),
    AttributeKeys::new("Sockets", "Sockets"),
    AttributeKeys::new("CoresPerSocket", "CoresPerSocket"),
    AttributeKeys::new("ThreadsPerCore", "ThreadsPerCore"),
    AttributeKeys::new("RealMemory", "RealMemory"),
    AttributeKeys::new("MemSpecLimit", "MemSpecLimit"),
    AttributeKeys::new("CoreSpecCount", "CoreSpecCount"),
    AttributeKeys::new("CPUSpecList", "CpuSpecList"),
    AttributeKeys::new("CpuBind", "CpuBind"),
    AttributeKeys::new("RestrictedCoresPerGPU", "RestrictedCoresPerGPU"),
    AttributeKeys::new("MaxDrainedTres", "MaxDrainedTres"),
    AttributeKeys::new("Weight", "Weight"),
    AttributeKeys::new("ActiveFeatures", "Features"),
];

/// The other keys of a node's record that are read, or that identify the record.
const STATE_KEYS: [&str; 11] = [
    "NodeName",
    "Arch",
    "Version",
    "Partitions",
    "Gres",
    "State",
    "CPUAlloc",
    "AllocMem",
    "GresUsed",
    "CfgTRES",
    "AllocTRES",
];

/// The parts of a node's state with which it accepts no new jobs. `*` means not responding.
const UNAVAILABLE_STATES: [&str; 9] = [
    "DRAIN",
    "DOWN",
    "FAIL",
    "INVAL",
    "MAINT",
    "RESERVED",
    "FUTURE",
    "NOT_RESPONDING",
    "*",
];

#[derive(Clone, Debug)]
struct Attribute {
    keys: &'static AttributeKeys,
    /// Quoted for slurm.conf.
    value: String,
}

/// The definition and the state of one node.
#[derive(Clone, Debug)]
pub struct NodeSnapshot {
    pub name: String,
    /// The span of the node's first line.
    pub span: Span,
    attributes: Vec<Attribute>,
    /// Separated by commas.
    partitions: String,
    /// The value of `Gres=`, such as `gpu:a100:4(S:0-1)`.
    pub gres: Option<String>,
    /// Such as `IDLE+DRAIN`.
    pub state: String,
    pub reason: Option<String>,
    pub allocated_cpu_count: u64,
    pub allocated_memory_mb: u64,
    pub allocated_gres: Vec<GresUsage>,
    /// If false, `allocated_gres` can lack the GPUs that jobs hold.
    pub shows_gpu_usage: bool,
    pub is_from_sinfo: bool,
    /// The CPUs, the memory and the GRES are all known.
    pub has_definition: bool,
}

impl AttributeKeys {
    const fn new(scontrol: &'static str, slurm_conf: &'static str) -> Self {
        Self {
            scontrol,
            slurm_conf,
        }
    }
}

impl NodeSnapshot {
    /// Returns `None` if `record` has no valid node name.
    pub(super) fn from_record(record: &Record) -> Option<Self> {
        let name = record
            .get("NodeName")
            .filter(|name| hostlist::is_node_name(name))?;
        Some(Self {
            name: name.to_owned(),
            span: record.span,
            attributes: parse_attributes(record),
            partitions: record.get("Partitions").unwrap_or_default().to_owned(),
            gres: record.get("Gres").map(str::to_owned),
            state: record.get("State").unwrap_or_default().to_owned(),
            reason: parse_reason(record),
            allocated_cpu_count: record.get_count("CPUAlloc"),
            allocated_memory_mb: record.get_count("AllocMem"),
            allocated_gres: parse_allocated_gres(record),
            shows_gpu_usage: shows_gpu_usage(record),
            is_from_sinfo: false,
            has_definition: true,
        })
    }

    pub(super) fn with_name(&self, name: String) -> Self {
        Self {
            name,
            ..self.clone()
        }
    }

    pub(super) fn add_partitions(&mut self, other: &Self) {
        self.partitions = format!("{},{}", self.partitions, other.partitions);
    }

    /// Whether `scontrol create` or `slurmd -Z` added the node.
    pub fn is_dynamic(&self) -> bool {
        self.state.contains("DYNAMIC_NORM")
    }

    /// Whether the node accepts no new jobs.
    pub fn is_unavailable(&self) -> bool {
        UNAVAILABLE_STATES
            .iter()
            .any(|state| self.state.contains(state))
    }

    /// Whether only a reservation makes the node [unavailable](Self::is_unavailable).
    pub fn is_only_reserved(&self) -> bool {
        self.is_unavailable() && self.find_outage_state().is_none()
    }

    pub fn is_cloud(&self) -> bool {
        self.state.contains("CLOUD")
    }

    /// The state of a node that is invalid, drained, down or not responding, and `None` for any other.
    pub fn find_outage_state(&self) -> Option<NodeState> {
        let has_flag = |flag| self.state.contains(flag);
        if has_flag("INVAL") {
            Some(NodeState::InvalidRegistration)
        } else if has_flag("DRAIN") || has_flag("FAIL") {
            Some(NodeState::Drained)
        } else if self.state.starts_with("DOWN")
            || has_flag("FUTURE")
            || has_flag("NOT_RESPONDING")
            || has_flag("*")
        {
            Some(NodeState::Down)
        } else {
            None
        }
    }

    pub(super) fn list_partitions(&self) -> impl Iterator<Item = &str> {
        self.partitions.split(',').filter(|name| !name.is_empty())
    }

    /// Formats the pairs that follow `NodeName=` in slurm.conf, each with a leading space.
    pub(super) fn format_definition(&self) -> String {
        let mut definition = String::new();
        for attribute in &self.attributes {
            definition.extend([" ", attribute.keys.slurm_conf, "=", &attribute.value]);
        }
        if let Some(list) = &self.gres {
            // A comma in an item's socket list, as in `(S:0,2)`, would split the item.
            let items = split_gres_items(list)
                .map(|item| item.replace(',', ";"))
                .join(",");
            definition += &format!(" Gres={}", quote_value(&items));
        }
        definition
    }
}

/// `Reason` is excluded, because its value has several words.
pub(super) fn is_parsed_key(key: &str) -> bool {
    STATE_KEYS.contains(&key) || ATTRIBUTE_KEYS.iter().any(|keys| keys.scontrol == key)
}

fn parse_attributes(record: &Record) -> Vec<Attribute> {
    ATTRIBUTE_KEYS
        .iter()
        .filter_map(|keys| {
            // scontrol appends derived details in parentheses.
            let value = record.get(keys.scontrol)?.split('(').next()?;
            Some(Attribute {
                keys,
                value: quote_value(value).to_string(),
            })
        })
        .collect()
}

/// Returns the text of `Reason=`, which extends to the `[user@time]` at the end of its line.
fn parse_reason(record: &Record) -> Option<String> {
    if record.lines.is_empty() {
        return record.get("Reason").map(str::to_owned);
    }
    let (_, text) = record
        .lines
        .iter()
        .find_map(|line| line.text.split_once("Reason="))?;
    let reason = text.rsplit_once(" [").map_or(text, |(reason, _)| reason);
    Some(reason.trim().to_owned())
}

/// Parses `GresUsed=`. Without `-d`, it uses the untyped counts in `AllocTRES=`.
fn parse_allocated_gres(record: &Record) -> Vec<GresUsage> {
    if let Some(list) = record.get("GresUsed") {
        return GresUsage::parse_list(list);
    }
    let list = record
        .get("AllocTRES")
        .unwrap_or_default()
        .split(',')
        .filter_map(|item| item.strip_prefix("gres/"))
        .filter(|item| !item.contains(':'))
        .map(|item| item.replace('=', ":"))
        .join(",");
    GresUsage::parse_list(&list)
}

/// Without `-d`, scontrol shows the GPUs in use only if accounting tracks them.
fn shows_gpu_usage(record: &Record) -> bool {
    let has_gpus = |key| {
        record
            .get(key)
            .is_some_and(|list| list.contains("gres/gpu"))
    };
    record.get("GresUsed").is_some() || has_gpus("CfgTRES") || has_gpus("AllocTRES")
}

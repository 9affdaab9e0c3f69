//! The `NodeName=` line of slurm.conf for one target.

use gresmap_hardware::CpuShape;
use gresmap_slurm::config::NodeDefinition;
use gresmap_slurm::hostlist;
use gresmap_slurm::syntax::{KeyValue, quote_value};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::gres_lines::INVALID_MIG_PLAN_REASON;
use super::line::GeneratedLine;
use super::plan::GenerationPlan;
use super::target::GenerationTarget;

/// The keys that the hardware determines. Any other key is copied from the existing line.
const HARDWARE_KEYS: [&str; 10] = [
    "NodeName",
    "CPUs",
    "Procs",
    "Boards",
    "Sockets",
    "SocketsPerBoard",
    "CoresPerSocket",
    "ThreadsPerCore",
    "RealMemory",
    "Gres",
];

/// The keys whose value can be a list with one item for each node of the line.
const PER_NODE_KEYS: [&str; 4] = ["NodeAddr", "NodeHostname", "BcastAddr", "Port"];

/// The comments, and then the line for `node_names`, which is incomplete if the CPU shape or the
/// GPU count is unknown.
///
/// `definition` is the line to replace: the target's definition, or an equivalent one.
pub(super) fn build_node_lines(
    plan: &GenerationPlan,
    definition: Option<&NodeDefinition>,
    node_names: &[String],
) -> Vec<GeneratedLine> {
    let target = plan.target;
    let mut lines = Vec::new();
    let memory_mb = compute_real_memory_mb(target);
    if memory_mb.is_none() {
        lines.push(GeneratedLine::comment(
            "Add RealMemory=, or jobs can have only 1 MB. `grep MemTotal /proc/meminfo` gives it.",
        ));
    } else if memory_mb != get_configured_memory_mb(target) {
        lines.push(GeneratedLine::comment(
            "RealMemory is a little under the machine's, which shrinks with some kernel and \
             firmware updates.",
        ));
    }
    if !target.is_named {
        lines.push(GeneratedLine::comment(
            "Put the node's own name in place of this one.",
        ));
    }
    if plan.shape.is_none() {
        lines.push(GeneratedLine::comment(
            "INCOMPLETE: the sockets, cores and threads are not settled. Paste `lscpu -p`.",
        ));
    }
    if plan.keeps_existing_gpus && target.machine.has_invalid_mig_plan {
        lines.push(GeneratedLine::comment(format!(
            "INCOMPLETE: {INVALID_MIG_PLAN_REASON}"
        )));
    } else if plan.has_unknown_gpu_count() {
        lines.push(GeneratedLine::comment(
            "INCOMPLETE: the number of GPUs is not known, because the vendor's tool failed.",
        ));
    }
    if let Some(definition) = definition {
        lines.extend(describe_changes(plan, definition));
    }
    let attributes = format_node_attributes(plan, definition, node_names);
    let is_complete = plan.shape.is_some() && !plan.has_unknown_gpu_count();
    lines.push(GeneratedLine::setting(attributes, is_complete));
    lines
}

/// The comments about the values of `definition` that are not kept.
fn describe_changes(plan: &GenerationPlan, definition: &NodeDefinition) -> Vec<GeneratedLine> {
    let mut lines = Vec::new();
    let configured = definition.shape;
    if definition.has_explicit_shape && plan.shape.is_some_and(|shape| shape != configured) {
        lines.push(GeneratedLine::check(format!(
            "your line has Sockets={} CoresPerSocket={} ThreadsPerCore={}, which slurmd does not \
             detect.",
            configured.socket_count, configured.cores_per_socket, configured.threads_per_core
        )));
    }
    if definition.has_invalid_gres {
        lines.push(GeneratedLine::check(
            "the items of your Gres= that Slurm cannot parse are left out.",
        ));
    }
    lines
}

/// The node line without its `NodeName=`. Keys other than [`HARDWARE_KEYS`] are `definition`'s.
pub(super) fn format_node_attributes(
    plan: &GenerationPlan,
    definition: Option<&NodeDefinition>,
    node_names: &[String],
) -> String {
    let mut pairs = match plan.shape {
        Some(shape) => format_shape_pairs(shape, definition),
        None => vec!["Sockets=? CoresPerSocket=? ThreadsPerCore=?".to_owned()],
    };
    if let Some(memory_mb) = compute_real_memory_mb(plan.target) {
        pairs.push(format!("RealMemory={memory_mb}"));
    }
    let unknown_item = plan.has_unknown_gpu_count().then(|| "gpu:?".to_owned());
    let known_items = plan.gres.iter().map(ToString::to_string);
    let gres = unknown_item.into_iter().chain(known_items).join(",");
    if !gres.is_empty() {
        pairs.push(format!("Gres={}", quote_value(&gres)));
    }
    let parameters = format_node_parameters(plan, definition);
    if let Some(value) = &parameters {
        pairs.push(format!("Parameters={}", quote_value(value)));
    }
    if let Some(definition) = definition {
        for pair in definition.entry.pairs() {
            if parameters.is_some() && pair.has_key("Parameters") {
                continue;
            }
            if let Some(list) = select_node_values(pair, definition, node_names) {
                pairs.push(pair.format_with_value(&list));
            } else if !HARDWARE_KEYS.iter().any(|key| pair.has_key(key)) {
                pairs.push(pair.to_string());
            }
        }
    }
    pairs.join(" ")
}

/// The `Parameters=` that selects the plan's own socket unit, and keeps those of `definition`.
/// Returns `None` if the plan has no such unit.
pub(super) fn format_node_parameters(
    plan: &GenerationPlan,
    definition: Option<&NodeDefinition>,
) -> Option<String> {
    let parameter = plan.own_socket_unit?.slurmd_parameter()?;
    let existing = definition.and_then(|definition| definition.entry.get("Parameters"));
    Some(match existing {
        Some(pair) => format!("{},{parameter}", pair.value),
        None => parameter.to_owned(),
    })
}

/// Writes each count that `definition` has, since an omitted key would be inherited from
/// `NodeName=DEFAULT`. `CPUs=` still counts cores if it did, which makes a core one CPU.
fn format_shape_pairs(shape: CpuShape, definition: Option<&NodeDefinition>) -> Vec<String> {
    let find_definition_with = |keys: [&str; 2]| {
        definition.filter(|definition| keys.iter().any(|key| definition.entry.get(key).is_some()))
    };
    let mut pairs = Vec::new();
    if let Some(definition) = find_definition_with(["CPUs", "Procs"]) {
        let cpu_count = if definition.cpu_count == shape.core_count() {
            shape.core_count()
        } else {
            shape.cpu_count()
        };
        pairs.push(format!("CPUs={cpu_count}"));
    }
    if let Some(definition) = find_definition_with(["Boards", "SocketsPerBoard"]) {
        let board_count = definition
            .entry
            .get("Boards")
            .and_then(|pair| pair.value.parse().ok())
            .filter(|&count| count > 0 && shape.socket_count.is_multiple_of(count))
            .unwrap_or(1);
        let sockets_per_board = shape.socket_count / board_count;
        pairs.push(format!(
            "Boards={board_count} SocketsPerBoard={sockets_per_board}"
        ));
    } else {
        pairs.push(format!("Sockets={}", shape.socket_count));
    }
    pairs.push(format!("CoresPerSocket={}", shape.cores_per_socket));
    pairs.push(format!("ThreadsPerCore={}", shape.threads_per_core));
    pairs
}

/// If `pair` lists a value for each node of `definition`, returns those of `node_names`, in the
/// natural order of the names. That is the order of the generated `NodeName=`.
fn select_node_values(
    pair: &KeyValue,
    definition: &NodeDefinition,
    node_names: &[String],
) -> Option<String> {
    if !PER_NODE_KEYS.iter().any(|key| pair.has_key(key)) {
        return None;
    }
    let line_names = hostlist::expand(&definition.entry.first_pair().value).ok()?;
    let is_port_range = pair.has_key("Port") && !pair.value.contains('[');
    let values = if is_port_range {
        hostlist::expand(&format!("[{}]", pair.value)).ok()?
    } else {
        hostlist::expand(&pair.value).ok()?
    };
    let sorted_names = node_names
        .iter()
        .sorted_by(|left, right| hostlist::compare_natural(left, right));
    if values.len() < line_names.len() || sorted_names.clone().eq(&line_names) {
        return None;
    }
    let value_by_name: FxHashMap<&String, &String> = line_names.iter().zip(&values).collect();
    let selected: Option<Vec<&String>> = sorted_names
        .map(|name| value_by_name.get(name).copied())
        .collect();
    Some(hostlist::compress(selected?))
}

/// The `RealMemory=` of the target's existing line, if it has one.
fn get_configured_memory_mb(target: &GenerationTarget) -> Option<u64> {
    let definition = target.definition?;
    let has_real_memory = definition.entry.get("RealMemory").is_some();
    has_real_memory.then_some(definition.memory_mb)
}

/// The configured `RealMemory=` if the machine registers with it, or else the machine's memory minus
/// a margin.
pub(super) fn compute_real_memory_mb(target: &GenerationTarget) -> Option<u64> {
    let physical_mb = target.machine.memory_mb;
    if let Some(configured_mb) = get_configured_memory_mb(target)
        && let Some(definition) = target.definition
        && physical_mb.is_none_or(|physical_mb| definition.required_memory_mb() <= physical_mb)
    {
        return Some(configured_mb);
    }
    physical_mb
        .or(target.machine.numa_memory_mb)
        .map(subtract_memory_margin)
}

/// Subtracts at least 1% and rounds down, so that nodes a few megabytes apart share a line.
pub(crate) fn subtract_memory_margin(memory_mb: u64) -> u64 {
    let step_mb = if memory_mb >= 20_000 { 1000 } else { 100 };
    (memory_mb / 100 * 99 / step_mb * step_mb).max(1)
}

//! Checks the lines of slurm.conf that define nodes, node sets, controllers and power actions
//! against each other and against the settings.

use gresmap_base::{ConfigFinding, Severity};
use itertools::Itertools;

use super::entries_by_type::EntriesByType;
use super::node::NodeDefinition;
use super::node_shape::create_cpu_count_fix;
use super::policy::SelectType;
use super::rules;
use super::setting_values::{SettingValues, is_placeholder};
use super::slurm_conf::SlurmConf;
use crate::release::ReleaseRange;
use crate::schema::expand_ports;
use crate::syntax::{Entry, KeyValue};
use crate::{Release, hostlist};

/// The releases in which a node set cannot have the name of a node.
const UNIQUE_SET_NAME_RELEASES: ReleaseRange = ReleaseRange::ALL.since(Release::V24_11);
/// The releases in which `CPUs=` cannot count the sockets of a node with several cores in each.
const CPU_PER_CORE_RELEASES: ReleaseRange = ReleaseRange::ALL.until(Release::V22_05);
/// The releases that start without the nodes past `MaxNodeCount`.
const NODE_DROPPING_RELEASES: ReleaseRange = ReleaseRange::ALL
    .since(Release::V23_11)
    .until(Release::V24_05);
/// The releases in which `MaxNodeCount=0` is a limit.
const ZERO_NODE_LIMIT_RELEASES: ReleaseRange = ReleaseRange::ALL.since(Release::V23_02);
/// The releases in which every build rejects a line with more addresses than nodes.
const EXACT_ADDRESS_COUNT_RELEASES: ReleaseRange = ReleaseRange::ALL.since(Release::V24_11);
/// The keys of a node line that have one item for each node, or one for all.
const PER_NODE_KEYS: [&str; 4] = ["NodeAddr", "NodeHostname", "BcastAddr", "Port"];

pub(super) fn check_records(
    config: &SlurmConf,
    entries: &EntriesByType,
    release: Release,
    findings: &mut Vec<ConfigFinding>,
) {
    findings.extend(check_duplicate_controller(&config.settings));
    findings.extend(check_max_node_count(config, release));
    findings.extend(entries.settings.iter().filter_map(check_power_action));
    let definitions = config.node_definitions.iter();
    findings.extend(
        definitions
            .clone()
            .filter_map(|definition| check_list_lengths(&definition.entry, release)),
    );
    let settings = SettingValues { config };
    if CPU_PER_CORE_RELEASES.contains(release)
        && settings.get_value("SelectType").is_some()
        && config.policy.select_type != SelectType::Linear
    {
        findings.extend(definitions.filter_map(check_cpu_count).take(1));
    }
    if UNIQUE_SET_NAME_RELEASES.contains(release) {
        let names = entries.node_sets.iter().map(Entry::first_pair);
        findings.extend(names.filter_map(|name| check_node_set_name(name, config)));
    }
}

fn report_conflict(pair: &KeyValue, cause: &str, slurm_message: String) -> ConfigFinding {
    rules::CONFLICTING_SETTINGS
        .create_finding(format!("slurmctld will not start. {cause}"))
        .with_span(pair.span)
        .with_slurm_message(slurm_message)
}

fn check_duplicate_controller(settings: &[KeyValue]) -> Option<ConfigFinding> {
    fn get_host<'a>(pair: &&'a KeyValue) -> &'a str {
        pair.value.split('(').next().unwrap_or_default()
    }
    let controllers = settings
        .iter()
        .filter(|pair| pair.has_key("SlurmctldHost") && !is_placeholder(&pair.value));
    let pair = controllers.duplicates_by(get_host).next()?;
    let host = get_host(&pair);
    let cause = format!("`SlurmctldHost` names `{host}` twice.");
    Some(report_conflict(
        pair,
        &cause,
        format!("Duplicate SlurmctldHost records: {host}"),
    ))
}

fn check_max_node_count(config: &SlurmConf, release: Release) -> Option<ConfigFinding> {
    let pair = config.setting("MaxNodeCount")?;
    let limit = SettingValues { config }.parse_number("MaxNodeCount")?;
    let node_count = config.node_count();
    if node_count as u64 <= limit || (limit == 0 && !ZERO_NODE_LIMIT_RELEASES.contains(release)) {
        return None;
    }
    let cause = format!("`{pair}` is less than the {node_count} nodes that are defined.");
    let slurm_message = format!("Attempting to create node record past MaxNodeCount:{limit}");
    let mut finding = report_conflict(pair, &cause, slurm_message);
    if NODE_DROPPING_RELEASES.contains(release) {
        finding.message = format!("slurmctld drops the nodes past the limit. {cause}");
        finding.severity = Severity::Warning;
    }
    Some(finding)
}

fn check_power_action(entry: &Entry) -> Option<ConfigFinding> {
    let name = entry.first_pair();
    if !name.has_key("PowerAction") {
        return None;
    }
    let has_location = entry.get("Location").is_some_and(|pair| {
        pair.contains_any_item(&["slurmctld", "slurmd"]) || is_placeholder(&pair.value)
    });
    if has_location && entry.get("Program").is_some() {
        return None;
    }
    let cause = "A `PowerAction` needs `Program=`, and a `Location=` of `slurmctld` or `slurmd`.";
    Some(report_conflict(
        name,
        cause,
        format!("PowerAction '{}' requires", name.value),
    ))
}

fn check_list_lengths(entry: &Entry, release: Release) -> Option<ConfigFinding> {
    PER_NODE_KEYS.into_iter().find_map(|key| {
        let pair = entry
            .get(key)
            .filter(|pair| pair.value.contains([',', '[', '-']))?;
        let is_port_list = key == "Port";
        let items = if is_port_list {
            expand_ports(&pair.value)?
        } else {
            hostlist::expand(&pair.value).ok()?
        };
        if items.len() <= 1 {
            return None;
        }
        let node_count = hostlist::expand(&entry.first_pair().value).ok()?.len();
        let rejects_surplus = is_port_list || EXACT_ADDRESS_COUNT_RELEASES.contains(release);
        if items.len() == node_count || (items.len() > node_count && !rejects_surplus) {
            return None;
        }
        let cause = format!(
            "`{key}` has {} items, and `NodeName` has {node_count}.",
            items.len()
        );
        Some(report_conflict(
            pair,
            &cause,
            format!("{key} count must equal that of NodeName records"),
        ))
    })
}

fn check_cpu_count(definition: &NodeDefinition) -> Option<ConfigFinding> {
    let shape = definition.shape;
    if [shape.core_count(), shape.cpu_count()].contains(&definition.cpu_count) {
        return None;
    }
    let pair = definition.entry.get_with_alias("CPUs", "Procs")?;
    let cause = format!(
        "`{pair}` counts the sockets. In this release it must count the cores or the threads."
    );
    let slurm_message = format!(
        "CPUs={} doesn't match neither Sockets",
        definition.cpu_count
    );
    let fix = create_cpu_count_fix(&definition.entry, pair, shape.cpu_count());
    Some(report_conflict(pair, &cause, slurm_message).with_fix(fix))
}

fn check_node_set_name(name: &KeyValue, config: &SlurmConf) -> Option<ConfigFinding> {
    config.node_index(&name.value)?;
    let cause = format!(
        "`{}` is the name of both a node set and a node.",
        name.value
    );
    let slurm_message = format!(
        "NodeSet with name {} overlaps with an existing NodeName",
        name.value
    );
    Some(report_conflict(name, &cause, slurm_message))
}

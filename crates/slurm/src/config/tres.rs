//! Checks the trackable resources (TRES) that accounting and weights name.

use gresmap_base::{ConfigFinding, Severity, strip_prefix_ignore_case};
use itertools::Itertools;

use super::entries_by_type::EntriesByType;
use super::rules;
use super::setting_values::{SettingValues, is_placeholder};
use crate::schema::contains_key;
use crate::syntax::KeyValue;

const BUILT_IN_TRES: [&str; 8] = [
    "cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages",
];
/// The prefixes of the TRES that a site defines, and that only slurmdbd can number.
const TRES_PREFIXES: [&str; 5] = ["bb/", "fs/", "gres/", "ic/", "license/"];
/// Tracking `gres/gpu` also tracks these.
const GPU_USAGE_TRES: [&str; 2] = ["gres/gpumem", "gres/gpuutil"];

/// `weighs_priority` is whether the priority plugin reads `PriorityWeightTRES`.
pub(super) fn check_tres(
    settings: SettingValues,
    entries: &EntriesByType,
    weighs_priority: bool,
    findings: &mut Vec<ConfigFinding>,
) {
    findings.extend(check_tracked_tres(settings));
    let priority_weights = settings
        .config
        .setting("PriorityWeightTRES")
        .filter(|_| weighs_priority);
    let partition_weights = entries
        .partitions
        .iter()
        .filter_map(|entry| entry.get("TRESBillingWeights"));
    let node_weights = entries
        .nodes
        .iter()
        .filter_map(|entry| entry.get("TRESWeights"));
    let weights = priority_weights
        .into_iter()
        .chain(partition_weights)
        .chain(node_weights);
    for pair in weights.unique_by(|pair| &*pair.value) {
        findings.extend(check_weights(pair, settings));
    }
}

pub fn is_built_in_tres(name: &str) -> bool {
    contains_key(&BUILT_IN_TRES, name)
}

/// Whether `name` is of a class of TRES that a site defines, such as `license/`.
pub fn has_tres_prefix(name: &str) -> bool {
    TRES_PREFIXES
        .iter()
        .any(|prefix| strip_prefix_ignore_case(name, prefix).is_some())
}

fn lacks_slurmdbd(settings: SettingValues) -> bool {
    settings.get_value("AccountingStorageType").is_some() && !settings.config.uses_slurmdbd()
}

fn check_tracked_tres(settings: SettingValues) -> Option<ConfigFinding> {
    let span = settings.config.setting("AccountingStorageTRES")?.span;
    let mut names = settings
        .get_value("AccountingStorageTRES")?
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty() && !is_built_in_tres(name));
    if let Some(name) = names.clone().find(|name| !has_tres_prefix(name)) {
        let finding = rules::BAD_VALUE
            .create_finding(format!("`{name}` is not a TRES, so slurmctld will not start. A GRES is written as `gres/{name}`."))
            .with_slurm_message(format!("Unknown tres type '{name}'"));
        return Some(finding.with_span(span));
    }
    let name = names.next().filter(|_| lacks_slurmdbd(settings))?;
    let finding = rules::CONFLICTING_SETTINGS
        .create_finding(format!("Tracking `{name}` needs `AccountingStorageType=accounting_storage/slurmdbd`, so slurmctld will not start."))
        .with_slurm_message(format!("slurmdbd is required to run with TRES {name}. Either setup slurmdbd or remove this TRES from your configuration."));
    Some(finding.with_span(span))
}

fn check_weights(pair: &KeyValue, settings: SettingValues) -> Option<ConfigFinding> {
    if is_placeholder(&pair.value) {
        return None;
    }
    let mut items = pair.value.split(',').filter(|item| !item.is_empty());
    let finding = items.find_map(|item| check_weight(item, settings))?;
    let slurm_message = format!("failed to parse tres weights str '{}'", pair.value);
    Some(
        finding
            .with_span(pair.span)
            .with_slurm_message(slurm_message),
    )
}

fn check_weight(item: &str, settings: SettingValues) -> Option<ConfigFinding> {
    let (name, weight) = item.split_once('=').unwrap_or((item, ""));
    let is_built_in = is_built_in_tres(name);
    let unit = weight.trim_start_matches(|c: char| c.is_ascii_digit() || "+-.eE".contains(c));
    let is_number = unit.len() < weight.len()
        && (unit.is_empty()
            || unit.starts_with(|c: char| "KMGTP".contains(c.to_ascii_uppercase())));
    if !is_number || !(is_built_in || has_tres_prefix(name)) {
        let message = format!(
            "`{item}` is not a TRES with a weight, such as `CPU=1.0` or `GRES/gpu=8`, so slurmctld will not start."
        );
        return Some(rules::BAD_VALUE.create_finding(message));
    }
    let tracking_name = if contains_key(&GPU_USAGE_TRES, name) {
        "gres/gpu"
    } else {
        name
    };
    if is_built_in || !settings.lacks_items("AccountingStorageTRES", &[name, tracking_name]) {
        return None;
    }
    let message = format!("`{name}` has a weight but is not in `AccountingStorageTRES`");
    if lacks_slurmdbd(settings) {
        return Some(
            rules::CONFLICTING_SETTINGS
                .create_finding(format!("{message}, so slurmctld will not start.")),
        );
    }
    // The database keeps every TRES that any cluster has ever tracked.
    let finding = rules::CONFLICTING_SETTINGS.create_finding(format!(
        "{message}. slurmctld starts only if the database already has it."
    ));
    Some(finding.with_severity(Severity::Warning))
}

//! Checks the rules of slurm.conf that span several keys or lines.

use gresmap_base::ConfigFinding;
use itertools::Itertools;

use super::entries_by_type::EntriesByType;
use super::records::check_records;
use super::rules;
use super::setting_values::SettingValues;
use super::slurm_conf::SlurmConf;
use super::tres::check_tres;
use crate::Release;
use crate::release::ReleaseRange;
use crate::syntax::Entry;

/// The releases in which `PriorityType` defaults to priority/multifactor.
const MULTIFACTOR_DEFAULT_RELEASES: ReleaseRange = ReleaseRange::ALL.since(Release::V23_11);
/// The releases that look up the QOS of a partition even without slurmdbd.
const QOS_LOOKUP_RELEASES: ReleaseRange = ReleaseRange::ALL.since(Release::V25_11);

pub(super) fn check_combinations(
    config: &SlurmConf,
    entries: &EntriesByType,
    release: Release,
    findings: &mut Vec<ConfigFinding>,
) {
    let settings = SettingValues { config };
    let weighs_priority = settings.has_item("PriorityType", &["priority/multifactor"])
        || (settings.is_unset("PriorityType") && MULTIFACTOR_DEFAULT_RELEASES.contains(release));
    check_tres(settings, entries, weighs_priority, findings);
    findings.extend(report_duplicate_partitions(&entries.partitions));
    check_records(config, entries, release, findings);
    if QOS_LOOKUP_RELEASES.contains(release)
        && settings.get_value("AccountingStorageType").is_some()
        && !config.uses_slurmdbd()
    {
        findings.extend(entries.partitions.iter().find_map(report_partition_qos));
    }
}

fn report_duplicate_partitions(partitions: &[Entry]) -> impl Iterator<Item = ConfigFinding> {
    let duplicates = partitions
        .iter()
        .map(Entry::first_pair)
        .duplicates_by(|pair| &*pair.value);
    duplicates.map(|pair| {
        rules::CONFLICTING_SETTINGS
            .create_finding(format!(
                "The partition `{}` is defined twice, so slurmctld will not start.",
                pair.value
            ))
            .with_span(pair.span)
            .with_slurm_message(format!("duplicate entry for partition {}", pair.value))
    })
}

/// Reports the QOS of a partition on a cluster without slurmdbd, which has no QOS at all.
fn report_partition_qos(partition: &Entry) -> Option<ConfigFinding> {
    // Each key, with its name in Slurm's error.
    let keys = [
        ("QOS", "qos"),
        ("AllowQos", "AllowQOS"),
        ("DenyQos", "DenyQOS"),
    ];
    let (pair, name) = keys.into_iter().find_map(|(key, name)| {
        let pair = partition.get(key)?;
        let is_all = key != "QOS" && pair.value.eq_ignore_ascii_case("ALL");
        (!pair.value.is_empty() && !is_all).then_some((pair, name))
    })?;
    let finding = rules::CONFLICTING_SETTINGS
        .create_finding("A QOS exists only in slurmdbd, which `AccountingStorageType` does not select, so slurmctld will not start.")
        .with_slurm_message(format!("Partition {} has an invalid {name} ({}), please check your configuration", partition.first_pair().value, pair.value));
    Some(finding.with_span(pair.span))
}

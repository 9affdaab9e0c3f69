//! Evaluates the schema's conflicts on the settings of slurm.conf and cgroup.conf.

use gresmap_base::{ConfigFinding, strip_prefix_ignore_case};

use super::rules;
use super::setting_values::SettingValues;
use super::slurm_conf::SlurmConf;
use crate::Release;
use crate::schema::{CONFLICTS, Condition, Conflict};

/// Reports each conflict of `release`, and records in `config` which daemon would exit.
pub(super) fn check_conflicts(
    config: &mut SlurmConf,
    release: Release,
    findings: &mut Vec<ConfigFinding>,
) {
    // An invalid value would also satisfy the conditions that its key lacks an item.
    if findings
        .iter()
        .any(|finding| finding.has_rule(rules::BAD_VALUE))
    {
        return;
    }
    for conflict in CONFLICTS {
        if conflict.releases.contains(release)
            && let Some(finding) = check_conflict(conflict, SettingValues { config })
        {
            config.has_slurmd_error |= conflict.is_slurmd_only;
            config.has_fatal_error |= !conflict.is_slurmd_only;
            findings.push(finding);
        }
    }
}

fn check_conflict(conflict: &Conflict, settings: SettingValues) -> Option<ConfigFinding> {
    let pair = settings.find_pair(conflict.conditions.first()?.get_key())?;
    let mut conditions = conflict.conditions.iter();
    if !conditions.all(|&condition| is_satisfied(condition, settings)) {
        return None;
    }
    let daemon = if conflict.is_slurmd_only {
        "slurmd"
    } else {
        "slurmctld"
    };
    let mut finding = rules::CONFLICTING_SETTINGS
        .create_finding(format!("{daemon} will not start. {}", conflict.message))
        .with_span(pair.span);
    if !conflict.slurm_message.is_empty() {
        finding = finding.with_slurm_message(conflict.slurm_message);
    }
    Some(finding)
}

/// Returns `false` if the input does not determine the setting.
fn is_satisfied(condition: Condition, settings: SettingValues) -> bool {
    match condition {
        Condition::Set(key) => settings
            .find_pair(key)
            .is_some_and(|pair| !pair.value.is_empty()),
        Condition::Unset(key) => settings.is_unset(key),
        Condition::Has(key, items) => settings.has_item(key, items),
        Condition::HasSeveral(key, items) => settings.count_items(key, items) > 1,
        Condition::Lacks(key, items) => settings.lacks_items(key, items),
        Condition::Below(key, bound) => settings
            .parse_number(key)
            .is_some_and(|number| number < bound),
        Condition::Above(key, bound) => settings.parse_number(key) > Some(bound),
        Condition::Exceeds(key, other_key) => settings
            .parse_number(other_key)
            .is_some_and(|bound| settings.parse_number(key) > Some(bound)),
        Condition::HasItemAbove(key, prefix, bound) => {
            let items = settings.get_value(key).unwrap_or_default().split(',');
            let mut numbers = items
                .filter_map(|item| strip_prefix_ignore_case(item, prefix)?.parse::<u64>().ok());
            numbers.any(|number| number > bound)
        }
    }
}

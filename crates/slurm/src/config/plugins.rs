//! Reports a plugin that the release does not ship.

use gresmap_base::{ConfigFinding, Severity};

use super::rules;
use super::slurm_conf::SlurmConf;
use super::values::{
    create_item_fix, find_value_type, list_effective_pairs, list_word_names, suggest_word,
};
use crate::schema::{KeyTable, PluginSet, ValueType};
use crate::syntax::KeyValue;
use crate::{ReleaseBasis, ReleaseSelection};

/// Checks the plugins that `settings` name, and records in `config` which daemon would exit.
pub(super) fn check_plugins(
    config: &mut SlurmConf,
    settings: &[KeyValue],
    table: KeyTable,
    selection: ReleaseSelection,
    findings: &mut Vec<ConfigFinding>,
) {
    let may_have_other_plugins =
        config.setting("PluginDir").is_some() || selection.basis == ReleaseBasis::InputIsNewer;
    for pair in list_effective_pairs(settings) {
        if config.uses_topology_yaml && pair.has_key("TopologyPlugin") {
            continue;
        }
        let Some(ValueType::Plugins(plugins)) = find_value_type(pair, table, selection.release)
        else {
            continue;
        };
        let Some(finding) = check_plugin(pair, plugins, may_have_other_plugins, selection) else {
            continue;
        };
        if finding.severity == Severity::Error {
            config.has_slurmd_error |= plugins.is_slurmd_only;
            config.has_fatal_error |= !plugins.is_slurmd_only && !plugins.is_client_only;
        }
        findings.push(finding);
    }
}

fn check_plugin(
    pair: &KeyValue,
    plugins: &PluginSet,
    may_have_other_plugins: bool,
    selection: ReleaseSelection,
) -> Option<ConfigFinding> {
    let release = selection.release;
    let item = plugins.find_missing_plugin(&pair.value, release)?;
    let name = item.rsplit('/').next().unwrap_or(item);
    let names = list_word_names(plugins.words, release);
    let other_word = plugins.find_word(item);
    let suggestion = suggest_word(&names, name).filter(|_| other_word.is_none());
    let is_unknown = suggestion.is_none() && other_word.is_none() && name != "none";
    if is_unknown && plugins.is_extensible {
        return None;
    }

    let daemon = if plugins.is_slurmd_only {
        "slurmd"
    } else if plugins.is_client_only {
        "Slurm's commands"
    } else {
        "slurmctld"
    };
    if is_unknown && may_have_other_plugins {
        let message = format!(
            "Slurm {release} ships no `{item}`. {daemon} will not start unless that plugin is installed."
        );
        let finding = rules::BAD_SETTING
            .create_finding(message)
            .with_span(pair.span);
        return Some(finding.with_severity(Severity::Warning));
    }
    let hint = match other_word {
        Some(word) => format!("It exists {}.", word.releases),
        None => format!(
            "Its `{}/` plugins are {}.",
            plugins.plugin_type,
            names.join(", ")
        ),
    };
    let mut finding = rules::BAD_SETTING
        .create_finding(format!(
            "{daemon} will not start: Slurm {release} has no `{item}`. {hint}"
        ))
        .with_span(pair.span);
    finding.slurm_says = plugins.slurm_message.map(str::to_owned);
    finding.fix = suggestion.map(|word| {
        let replacement = if plugins.requires_type || name != item {
            format!("{}/{word}", plugins.plugin_type)
        } else {
            word.to_owned()
        };
        create_item_fix(pair, item, &replacement)
    });
    Some(finding)
}

//! Reports a setting or plugin that this release lacks, and translates it if it has a successor.

use gresmap_base::{ConfigFinding, Edit, Fix, TokenSpan};

use super::rules;
use super::slurm_conf::SlurmConf;
use super::unknown_keys::{create_removal_fix, report_unsupported_key};
use crate::release::ReleaseRange;
use crate::schema::KeyTable;
use crate::schema::spelling::suggest_spelling;
use crate::syntax::KeyValue;
use crate::{Release, ReleaseFeatures, ReleaseSelection};

/// Removed settings that supplied the default of another, each with that other setting.
const SUCCESSORS: [(&str, &str); 5] = [
    ("DefaultStorageHost", "AccountingStorageHost"),
    ("DefaultStoragePass", "AccountingStoragePass"),
    ("DefaultStoragePort", "AccountingStoragePort"),
    ("DefaultStorageUser", "AccountingStorageUser"),
    ("DefaultStorageLoc", "JobCompLoc"),
];

/// A key that the parser still knows, and on which the daemons exit.
struct FatalSetting {
    key: &'static str,
    releases: ReleaseRange,
    slurm_message: &'static str,
}

const FATAL_SETTINGS: [FatalSetting; 5] = [
    FatalSetting {
        key: "AccountingStorageLoc",
        releases: ReleaseRange::ALL,
        slurm_message: "The AccountingStorageLoc option has been removed.",
    },
    FatalSetting {
        key: "AccountingStoreJobComment",
        releases: ReleaseRange::ALL.since(Release::V21_08),
        slurm_message: "The AccountingStoreJobComment option has been removed",
    },
    FatalSetting {
        key: "CgroupReleaseAgentDir",
        releases: ReleaseRange::ALL.since(Release::V22_05),
        slurm_message: "Support for CgroupReleaseAgentDir option has been removed.",
    },
    FatalSetting {
        key: "MemLimitEnforce",
        releases: ReleaseRange::ALL,
        slurm_message: "Invalid parameter MemLimitEnforce.",
    },
    FatalSetting {
        key: "SallocDefaultCommand",
        releases: ReleaseRange::ALL,
        slurm_message: "SallocDefaultCommand has been removed.",
    },
];

/// Whether the release rejects `pair` although its parser knows the key and the value.
pub(super) fn is_removed_setting(pair: &KeyValue, features: &ReleaseFeatures) -> bool {
    let is_cons_res = pair.has_key("SelectType") && pair.value.ends_with("cons_res");
    (is_cons_res && !features.has_cons_res)
        || FATAL_SETTINGS
            .iter()
            .any(|setting| pair.has_key(setting.key) && setting.releases.contains(features.release))
}

/// Reports a removed setting of slurm.conf or cgroup.conf that has an error message of its own.
pub(super) fn check_fatal_setting(
    pair: &KeyValue,
    config: &SlurmConf,
    release: Release,
) -> Option<ConfigFinding> {
    let setting = FATAL_SETTINGS
        .iter()
        .find(|setting| pair.has_key(setting.key) && setting.releases.contains(release))?;
    let fix = translate_setting(pair, config).unwrap_or_else(|| create_removal_fix(pair));
    let finding = rules::BAD_SETTING
        .create_finding(format!(
            "Slurm will not start: `{}` has been removed.",
            pair.key
        ))
        .with_span(pair.span)
        .with_slurm_message(setting.slurm_message);
    Some(finding.with_fix(fix.mark_release_specific()))
}

pub(super) fn check_removed_settings(
    config: &SlurmConf,
    selection: ReleaseSelection,
    findings: &mut Vec<ConfigFinding>,
) {
    let features = selection.release.features();
    for pair in &config.settings {
        let spec = KeyTable::Setting
            .find_spec(&pair.key)
            .or_else(|| KeyTable::Record.find_spec(&pair.key));
        if let Some(spec) = spec
            && !spec.releases.contains(selection.release)
        {
            let fix = translate_setting(pair, config).unwrap_or_else(|| create_removal_fix(pair));
            let finding = report_unsupported_key(pair, spec.releases, selection);
            findings.push(finding.with_fix(fix.mark_release_specific()));
        } else {
            findings.extend(check_fatal_setting(pair, config, selection.release));
        }
    }
    findings.extend(check_select_type(config, features));
    findings.extend(check_fast_schedule(config));
}

fn translate_setting(pair: &KeyValue, config: &SlurmConf) -> Option<Fix<TokenSpan>> {
    if pair.has_key("AccountingStoreJobComment") && pair.is_true() {
        return Some(Fix::new_safe(
            "Write `AccountingStoreFlags=job_comment`",
            replace_with_item(pair, config, "AccountingStoreFlags", "job_comment"),
        ));
    }
    if pair.has_key("MemLimitEnforce") && pair.is_true() {
        return Some(Fix::new_unsafe(
            "Write `JobAcctGatherParams=OverMemoryKill`",
            replace_with_item(pair, config, "JobAcctGatherParams", "OverMemoryKill"),
            "Slurm then ends a step that exceeds its memory. \
             Use this only if cgroups do not constrain memory.",
        ));
    }
    let &(_, successor) = SUCCESSORS.iter().find(|(key, _)| pair.has_key(key))?;
    if config.setting(successor).is_some() {
        return None;
    }
    Some(Fix::new_unsafe(
        format!("Write `{successor}`"),
        [pair.create_key_edit(successor)],
        format!(
            "`{}` was the default for both accounting and job completion. \
             Only `{successor}` gets its value.",
            pair.key
        ),
    ))
}

/// The edits that replace `pair` with `item` in the list that is the value of `key`.
fn replace_with_item(
    pair: &KeyValue,
    config: &SlurmConf,
    key: &str,
    item: &str,
) -> Vec<Edit<TokenSpan>> {
    let Some(list) = config.setting(key) else {
        return vec![Edit::new(pair.span, format!("{key}={item}"))];
    };
    let mut edits = vec![pair.create_removal_edit()];
    if !list.contains_item(item) {
        edits.push(list.create_value_edit(&format!("{},{item}", list.value)));
    }
    edits
}

fn check_select_type(config: &SlurmConf, features: &ReleaseFeatures) -> Option<ConfigFinding> {
    let pair = config.setting("SelectType")?;
    let plugin = pair.value.trim_start_matches("select/");
    let is_old_plugin = matches!(plugin, "cons_res" | "cray_aries");
    let exists =
        matches!(plugin, "cons_tres" | "linear") || (is_old_plugin && features.has_cons_res);
    if exists && pair.value.starts_with("select/") {
        return None;
    }
    let suggestion = suggest_spelling(&["cons_tres", "linear"], plugin);
    let is_typo = suggestion.is_some() && !is_old_plugin;
    let value = format!(
        "select/{}",
        suggestion.map_or(if exists { plugin } else { "cons_tres" }, |it| it.word)
    );
    let consequence = if plugin == "cons_res" {
        "The select plugin changes. Running jobs continue, and new ones may be placed differently."
    } else {
        "If slurmctld last ran with another select plugin, every running job ends."
    };
    let mut fix = Fix::new_unsafe(
        format!("Use `{value}`"),
        [pair.create_value_edit(&value)],
        consequence,
    );
    fix.is_release_specific = !is_typo;

    let message = format!(
        "slurmctld will not start: this release has no `{}`.",
        pair.value
    );
    let finding = rules::BAD_SETTING.create_finding(message);
    Some(finding.with_span(pair.span).with_fix(fix.mark_line_local()))
}

fn check_fast_schedule(config: &SlurmConf) -> Option<ConfigFinding> {
    let pair = config.setting("FastSchedule")?;
    let fix = match &*pair.value {
        "1" => return None,
        "2" => Fix::new_safe(
            "Write `SlurmdParameters=config_overrides`",
            replace_with_item(pair, config, "SlurmdParameters", "config_overrides"),
        ),
        _ => Fix::new_unsafe(
            "Remove `FastSchedule`",
            [pair.create_removal_edit()],
            "Jobs are then scheduled by the CPUs and memory on the node lines, \
             and not by those that slurmd detects.",
        ),
    };
    let message = "slurmctld will not start with `FastSchedule`. \
                   What 2 did is now `SlurmdParameters=config_overrides`.";
    let finding = rules::BAD_SETTING
        .create_finding(message)
        .with_span(pair.span)
        .with_slurm_message("The FastSchedule option has been removed.")
        .with_fix(fix.mark_release_specific());
    Some(finding)
}

//! The `GresTypes` setting, which lists the names that a node's `Gres=` may use.

use gresmap_base::{ConfigFinding, Fix, TokenSpan};
use itertools::Itertools;

use super::gres_item::{GresItem, MAX_GPUS, is_shared_gres};
use super::policy::SelectType;
use super::rules;
use super::slurm_conf::SlurmConf;
use crate::syntax::KeyValue;

/// The names for which Slurm has a plugin that knows GPUs.
const PLUGIN_NAMES: [&str; 3] = ["gpu", "mps", "shard"];

/// The maximum number of missing names that one finding lists.
const MAX_LISTED_NAMES: usize = 64;

/// Normalises `config.gres_types`, and moves each `Gres=` item with another name to
/// `unlisted_gres`.
pub(super) fn resolve_gres_types(config: &mut SlurmConf, findings: &mut Vec<ConfigFinding>) {
    let listed_names = config.gres_types.drain(..).take(MAX_GPUS as usize);
    config.gres_types = listed_names.unique().collect();
    // Shared GRES are always handled after the GPUs that they divide.
    config.gres_types.sort_by_key(|name| is_shared_gres(name));

    let is_listed = |item: &GresItem| config.gres_types.contains(&item.name);
    for definition in &mut config.node_definitions {
        if !definition.gres.iter().all(is_listed) {
            let (listed, unlisted): (Vec<_>, _) =
                definition.gres.iter().cloned().partition(is_listed);
            definition.gres = listed.into();
            definition.unlisted_gres = unlisted;
        }
    }
    findings.extend(check_shared_gres(config));
    check_unlisted_gres(config, findings);
}

impl SlurmConf {
    /// Returns the configuration as it is after the fixes of every unlisted GRES name.
    pub fn list_all_gres_names(&self) -> Self {
        let mut config = self.clone();
        for definition in &mut config.node_definitions {
            let mut items = definition.gres.to_vec();
            for mut item in std::mem::take(&mut definition.unlisted_gres) {
                if let Some(name) = find_other_case(&config.gres_types, &item.name) {
                    item.name = name.to_owned();
                }
                if !config.gres_types.contains(&item.name) {
                    config.gres_types.push(item.name.clone());
                }
                GresItem::merge_into(&mut items, item);
            }
            definition.gres = items.into();
        }
        config.gres_types.sort_by_key(|name| is_shared_gres(name));
        config.has_fatal_error |= check_shared_gres(&config).is_some();
        config
    }
}

/// The spelling that `name` should have, if that differs in letter case: that of a GRES plugin, or
/// else that of one of `listed_names`.
fn find_other_case<'a>(listed_names: &'a [String], name: &str) -> Option<&'a str> {
    let listed_names = listed_names.iter().map(String::as_str);
    let mut names = PLUGIN_NAMES.into_iter().chain(listed_names);
    let spelling = names.find(|listed| listed.eq_ignore_ascii_case(name))?;
    (spelling != name).then_some(spelling)
}

/// The fix is unsafe if it has a `consequence`.
fn create_setting_fix(
    config: &SlurmConf,
    key: &str,
    value: &str,
    consequence: Option<String>,
) -> Option<Fix<TokenSpan>> {
    let edit = config.create_setting_edit(key, value)?;
    Some(Fix {
        consequence,
        ..Fix::new_safe(format!("Set `{key}={value}`"), [edit])
    })
}

fn describe_listing_risk(names: &str) -> String {
    format!("Slurm then expects the nodes to report their `{names}`, and drains any that does not.")
}

/// Checks the prerequisites of `mps` and `shard`.
fn check_shared_gres(config: &SlurmConf) -> Option<ConfigFinding> {
    let names = &config.gres_types;
    let features = config.release.features();
    if !names.iter().any(|name| features.is_shared_gres(name)) {
        return None;
    }
    let span = config.setting("GresTypes").map(|pair| pair.span);
    if !names.iter().any(|name| name == "gpu") {
        let mut finding = rules::SHARES_WITHOUT_GPU
            .create_finding("`GresTypes` needs `gpu` beside `mps` or `shard`.")
            .with_span(span)
            .with_slurm_message(
                "GresTypes: gres/'shared' requires that gres/gpu also be configured",
            );
        let mut other_names = names
            .iter()
            .filter(|name| !name.eq_ignore_ascii_case("gpu"));
        let value = format!("gpu,{}", other_names.join(","));
        finding.fix = create_setting_fix(config, "GresTypes", &value, None);
        return Some(finding);
    }
    if config.policy.select_type != SelectType::ConsTres {
        let mut finding = rules::SHARES_NEED_CONS_TRES
            .create_finding("`mps` and `shard` need `SelectType=select/cons_tres`.")
            .with_span(span)
            .with_slurm_message("Use of shared gres requires the use of select/cons_tres");
        let consequence = "If slurmctld last ran with select/linear, every running job ends.";
        let consequence = Some(consequence.to_owned());
        finding.fix = create_setting_fix(config, "SelectType", "select/cons_tres", consequence);
        // select/cons_tres rejects the `CR_Memory` of select/linear.
        if let Some(fix) = &mut finding.fix
            && let Some(pair) = config.setting("SelectTypeParameters")
            && pair.contains_item("CR_Memory")
        {
            let items = pair.value.split(',');
            let other_items = items.filter(|item| !item.eq_ignore_ascii_case("CR_Memory"));
            let value = ["CR_Core_Memory"].into_iter().chain(other_items).join(",");
            fix.edits.push(pair.create_value_edit(&value));
        }
        return Some(finding);
    }
    None
}

/// Reports each node line with a name in the wrong letter case. All other unlisted names are one
/// finding, since only `GresTypes` needs to change.
fn check_unlisted_gres(config: &SlurmConf, findings: &mut Vec<ConfigFinding>) {
    let mut missing_names = Vec::new();
    let mut spans = Vec::new();
    for definition in &config.node_definitions {
        for item in &definition.unlisted_gres {
            let Some(pair) = definition.entry.get("Gres") else {
                break;
            };
            if let Some(name) = find_other_case(&config.gres_types, &item.name) {
                findings.push(report_wrong_case(pair, item, name));
                break;
            }
            if missing_names.len() < MAX_LISTED_NAMES && !missing_names.contains(&item.name) {
                missing_names.push(item.name.clone());
            }
            spans.push(pair.span);
        }
    }
    if !missing_names.is_empty() {
        spans.dedup();
        findings.push(report_missing_names(config, &missing_names, spans));
    }
}

fn report_wrong_case(pair: &KeyValue, item: &GresItem, name: &str) -> ConfigFinding {
    let corrected = pair
        .value
        .split(',')
        .map(|text| match text.strip_prefix(&item.name) {
            Some(rest) => format!("{name}{rest}"),
            None => text.to_owned(),
        })
        .join(",");
    rules::NOT_IN_GRES_TYPES
        .create_finding(format!(
            "Slurm ignores `{item}`, because its name is spelt `{name}`."
        ))
        .with_span(pair.span)
        .with_fix(Fix::new_unsafe(
            format!("Write `{name}`"),
            [pair.create_value_edit(&corrected)],
            describe_listing_risk(name),
        ))
}

/// `gres_spans` has the `Gres=` pairs that use `missing_names`, and must not be empty.
fn report_missing_names(
    config: &SlurmConf,
    missing_names: &[String],
    mut gres_spans: Vec<TokenSpan>,
) -> ConfigFinding {
    let message = format!(
        "`GresTypes` does not list `{}`, so Slurm drops it from every node's `Gres=`, \
         and rejects every job that asks for it.",
        missing_names.join("`, `")
    );
    let span = match config.setting("GresTypes") {
        Some(pair) => pair.span,
        None => gres_spans.remove(0),
    };
    let mut kept_names = config.gres_types.clone();
    kept_names.retain(|name| find_other_case(missing_names, name).is_none());
    let all_names = kept_names.iter().chain(missing_names).join(",");
    let consequence = describe_listing_risk(&missing_names.join("`, `"));
    ConfigFinding {
        related: gres_spans,
        fix: create_setting_fix(config, "GresTypes", &all_names, Some(consequence)),
        ..rules::NOT_IN_GRES_TYPES
            .create_finding(message)
            .with_span(span)
    }
}

//! The keys of Slurm's configuration files and their conflicts, as JSON.

use gresmap_slurm::Release;
use gresmap_slurm::ReleaseRange;
use gresmap_slurm::schema::{CONFLICTS, Condition, Conflict, KeySpec, KeyTable, ValueType, Word};
use serde_json::{Value, json};

/// Returns the object that `gresmap schema --keys` prints. A key whose type has changed has an
/// entry for each type.
pub fn export_keys() -> Value {
    let mut keys = Vec::new();
    for &table in KeyTable::ALL {
        for spec in table.list_specs() {
            let mut releases = spec.releases;
            if let Some((last, former_type)) = spec.former_type {
                let former_releases = releases.until(last);
                keys.push(export_key(
                    table,
                    spec,
                    former_type,
                    export_releases(former_releases),
                ));
                let mut later_releases = Release::ALL.into_iter().rev().filter(|&release| {
                    !former_releases.contains(release) && releases.contains(release)
                });
                let Some(first) = later_releases.next() else {
                    continue;
                };
                releases = releases.since(first);
            }
            keys.push(export_key(
                table,
                spec,
                spec.value_type,
                export_releases(releases),
            ));
        }
    }
    let conflicts: Vec<Value> = CONFLICTS.iter().map(export_conflict).collect();
    json!({ "keys": keys, "conflicts": conflicts })
}

fn export_key(table: KeyTable, spec: &KeySpec, value_type: ValueType, releases: Value) -> Value {
    let (words, is_list, prefix) = match value_type {
        ValueType::Keywords(keywords) => (keywords.words, keywords.is_list(), None),
        ValueType::Plugins(plugins) => (plugins.words, plugins.is_list, Some(plugins.plugin_type)),
        _ => (&[][..], false, None),
    };
    json!({
        "table": <&str>::from(table),
        "name": spec.name,
        "alias": spec.alias,
        "type": <&str>::from(value_type),
        "words": words.iter().map(export_word).collect::<Value>(),
        "is_list": is_list,
        "plugin_type": prefix,
        "releases": releases,
        "is_host_dependent": spec.is_host_dependent,
        "class": <&str>::from(spec.class),
        "documentation": spec.documentation,
    })
}

fn export_word(word: &Word) -> Value {
    json!({
        "text": word.text,
        "is_prefix": word.is_prefix,
        "releases": export_releases(word.releases),
    })
}

fn export_conflict(conflict: &Conflict) -> Value {
    json!({
        "conditions": conflict.conditions.iter().copied().map(export_condition).collect::<Value>(),
        "releases": export_releases(conflict.releases),
        "message": conflict.message,
    })
}

fn export_condition(condition: Condition) -> Value {
    let mut object = match condition {
        Condition::Set(_) => json!({ "test": "set" }),
        Condition::Unset(_) => json!({ "test": "unset" }),
        Condition::Has(_, items) => json!({ "test": "has", "items": items }),
        Condition::HasSeveral(_, items) => json!({ "test": "has-several", "items": items }),
        Condition::Lacks(_, items) => json!({ "test": "lacks", "items": items }),
        Condition::Below(_, bound) => json!({ "test": "below", "bound": bound }),
        Condition::Above(_, bound) => json!({ "test": "above", "bound": bound }),
        Condition::Exceeds(_, other_key) => json!({ "test": "exceeds", "other_key": other_key }),
        Condition::HasItemAbove(_, prefix, bound) => {
            json!({ "test": "has-item-above", "prefix": prefix, "bound": bound })
        }
    };
    object["key"] = condition.get_key().into();
    object
}

fn export_releases(range: ReleaseRange) -> Value {
    let releases = Release::ALL
        .into_iter()
        .filter(|&release| range.contains(release));
    releases.map(|release| release.to_string()).collect()
}

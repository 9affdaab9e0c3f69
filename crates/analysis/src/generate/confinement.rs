//! The plugins of slurm.conf and the settings of cgroup.conf that confine a job to its allocation.

use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::syntax::{Entry, KeyValue};

use super::files::GeneratedFile;
use super::line::GeneratedLine;
use super::setting::{Setting, SettingList, format_lines};

const TASK_PLUGINS: &str = "task/cgroup,task/affinity";

/// Adds `TaskPlugin` and `ProctrackType`.
pub(super) fn add_task_plugins(list: &mut SettingList, slurm_conf: &SlurmConf) {
    let existing = slurm_conf.setting("TaskPlugin");
    if let Some(pair) = find_disabled_plugin(slurm_conf) {
        list.push(
            Setting::keep_or_set("TaskPlugin", "task/affinity", existing)
                .with_effect("Tasks of new jobs are bound to their CPUs."),
        );
        list.notes.push(format!(
            "your {pair} is kept, so a job can open GPUs that it was not given."
        ));
        return;
    }
    let plugins = match existing {
        Some(pair) if pair.contains_any_item(&["task/cgroup", "cgroup"]) => pair.value.to_string(),
        Some(pair) if !pair.value.is_empty() && !pair.value.contains("none") => {
            format!("task/cgroup,{}", pair.value)
        }
        _ => TASK_PLUGINS.to_owned(),
    };
    list.push(
        Setting::new("TaskPlugin", plugins, existing)
            .with_comment("task/cgroup enforces cgroup.conf.")
            .with_effect(
                "New jobs are confined as cgroup.conf says. Running jobs are not, and slurmd may \
                 need a restart.",
            ),
    );
    let existing = slurm_conf.setting("ProctrackType");
    list.push(
        Setting::keep_or_set("ProctrackType", "proctrack/cgroup", existing).mark_implied(true),
    );
}

/// `limits_memory` is whether jobs are allocated an amount of memory that can be enforced.
pub(super) fn list_cgroup_settings(slurm_conf: &SlurmConf, limits_memory: bool) -> SettingList {
    let mut list = SettingList::default();
    if find_disabled_plugin(slurm_conf).is_some() {
        return list;
    }
    let mut constraints = vec![
        (
            "ConstrainCores",
            "A new job cannot use other cores than its own.",
        ),
        (
            "ConstrainDevices",
            "A new job that uses GPUs without requesting them fails.",
        ),
    ];
    // slurmctld refuses two mechanisms that enforce memory.
    let has_other_limit = slurm_conf
        .setting("JobAcctGatherParams")
        .is_some_and(|pair| pair.contains_item("OverMemoryKill"));
    if limits_memory && !has_other_limit {
        let effect = "A new job that uses more memory than it was allocated is killed.";
        constraints.push(("ConstrainRAMSpace", effect));
    }
    for (key, effect) in constraints {
        let existing = find_cgroup_pair(slurm_conf, key);
        list.push(Setting::keep_or_set(key, "yes", existing).with_effect(effect));
        if let Some(pair) = existing.filter(|pair| !pair.is_true()) {
            list.notes.push(format!(
                "your {pair} is kept, so that resource is not confined."
            ));
        }
    }
    list
}

/// cgroup.conf with the settings of `list`, and the admin's other ones. With `has_cluster`, comments
/// say what each change does.
pub(crate) fn format_cgroup_conf(
    list: &SettingList,
    slurm_conf: &SlurmConf,
    has_cluster: bool,
) -> GeneratedFile {
    let mut text = format!(
        "# cgroup.conf for Slurm {}. Put it beside slurm.conf on every node.\n",
        slurm_conf.release
    );
    if has_cluster && slurm_conf.statements.cgroup.is_none() {
        let note = "no cgroup.conf was given. If you have one, give it too, so that its settings are kept.";
        text += &format_lines([GeneratedLine::check(note)]);
    }
    text += &list.format_lines(has_cluster);
    let mut other_pairs = list_cgroup_pairs(slurm_conf)
        .filter(|pair| !list.settings.iter().any(|item| pair.has_key(item.key)))
        .peekable();
    if other_pairs.peek().is_some() {
        text += "# Kept from your cgroup.conf.\n";
        text.extend(other_pairs.map(|pair| format!("{pair}\n")));
    }
    let kind = ConfigKind::Cgroup;
    GeneratedFile { kind, text }
}

fn list_cgroup_pairs(slurm_conf: &SlurmConf) -> impl DoubleEndedIterator<Item = &KeyValue> {
    let entries = slurm_conf.statements.cgroup.iter().flatten();
    entries.map(Entry::first_pair)
}

fn find_cgroup_pair<'a>(slurm_conf: &'a SlurmConf, key: &str) -> Option<&'a KeyValue> {
    list_cgroup_pairs(slurm_conf).rfind(|pair| pair.has_key(key))
}

fn find_disabled_plugin(slurm_conf: &SlurmConf) -> Option<&KeyValue> {
    find_cgroup_pair(slurm_conf, "CgroupPlugin").filter(|pair| pair.contains_item("disabled"))
}

//! Converts the output of `scontrol show config` and `scontrol show partition` to the lines of
//! configuration files.

use gresmap_base::Line;
use itertools::Itertools;

use super::record::{Field, Record};
use super::snapshot::ClusterSnapshot;
use crate::schema::{self, ConfigKind};
use crate::syntax::quote_value;

/// The width to which `scontrol show config` pads its keys.
const KEY_WIDTH: usize = 23;

/// The keys for which `none` is a value, and not the default.
const BINDING_KEYS: [&str; 2] = ["CpuBind", "TaskPluginParam"];

/// Whether both lines are padded as in `scontrol show config`. That identifies output whose
/// heading is missing.
pub(super) fn has_scontrol_alignment(line: &str, next_line: &str) -> bool {
    has_padded_key(line) && has_padded_key(next_line)
}

fn has_padded_key(line: &str) -> bool {
    let Some((key, rest)) = line.split_at_checked(KEY_WIDTH) else {
        return false;
    };
    rest.starts_with(" = ")
        && key
            .trim_end()
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Adds the version and the settings in `lines` to `snapshot`.
pub(super) fn parse_settings(lines: &[Line], snapshot: &mut ClusterSnapshot) {
    for (key, value) in lines.iter().filter_map(|line| line.text.split_once('=')) {
        let field = Field {
            key: key.trim(),
            value: value.trim(),
        };
        if field.key == "SLURM_VERSION" {
            snapshot.version = Some(field.value.to_owned());
        }
        for setting in list_modelled_settings(field) {
            let line = format_setting(setting);
            match ConfigKind::detect_from_line(&line) {
                Some(ConfigKind::Cgroup) => snapshot.cgroup_lines.push(line),
                // With an identity key, the lines would be checked as a complete slurm.conf.
                Some(ConfigKind::Slurm) if !is_identity_key(setting.key) => {
                    snapshot.setting_lines.push(line);
                }
                _ => {}
            }
        }
    }
}

/// Formats a partition's `record` as a line of slurm.conf.
pub(super) fn format_partition_line(record: &Record) -> String {
    record
        .fields
        .iter()
        .flat_map(|&field| list_modelled_settings(field))
        .filter(|setting| setting.key == "PartitionName" || schema::is_partition_key(setting.key))
        .map(format_setting)
        .join(" ")
}

/// Returns the settings in `field` that have a value and that the model reads. scontrol lists the
/// per-GPU defaults together, under `JobDefaults`.
fn list_modelled_settings(field: Field<'_>) -> Vec<Field<'_>> {
    let mut settings = if field.key == "JobDefaults" {
        field.value.split(',').filter_map(Field::parse).collect()
    } else {
        vec![field]
    };
    settings.retain(|setting| {
        // It has no effect on jobs, but decides whether a partition is offered to users.
        let hides_partition = setting.key == "Hidden" && setting.value == "YES";
        setting.is_set()
            && setting.value != "NONE"
            && (schema::is_modelled_key(setting.key) || hides_partition)
            && is_file_syntax(*setting)
    });
    settings
}

/// scontrol prints some defaults, such as `AccountingStorageEnforce=none`, as no file may have them.
fn is_file_syntax(setting: Field) -> bool {
    let is_default = setting.value == "none" && !BINDING_KEYS.contains(&setting.key);
    !is_default && schema::is_valid_value(setting.key, setting.value)
}

fn is_identity_key(key: &str) -> bool {
    schema::CLUSTER_IDENTITY_KEYS
        .iter()
        .any(|identity_key| key.starts_with(identity_key))
}

fn format_setting(setting: Field) -> String {
    format!("{}={}", setting.key, quote_value(setting.value))
}

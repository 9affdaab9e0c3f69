//! Decides what remains of the value of a configuration key.

use gresmap_slurm::config::{has_tres_prefix, is_built_in_tres};
use gresmap_slurm::schema::{find_nearest_key, is_keyword_value, is_modelled_key, is_valid_value};
use gresmap_slurm::scontrol::NameKind;
use itertools::Itertools;

use super::names::NameMapper;
use super::placeholders::{REDACTED, ValueNumbers};
use super::principals::PrincipalKind;

/// Values that identify nobody, whatever their key. They are compared without regard to case.
const PUBLIC_VALUES: [&str; 16] = [
    "",
    "0",
    "all",
    "down",
    "exclusive",
    "false",
    "infinite",
    "n/a",
    "no",
    "none",
    "(null)",
    "off",
    "true",
    "unlimited",
    "up",
    "yes",
];
/// The defaults of Slurm's directories. Stating a default is no change.
const DEFAULT_DIRECTORIES: [&str; 3] = ["/sys/fs/cgroup", "/var/spool", "/var/spool/slurmd"];
/// These start a tag of a template, which marks its file as not rendered.
const TEMPLATE_DELIMITERS: [&str; 3] = ["{{", "{%", "<%"];
/// The value of a key or parameter that contains one of these is private, even if it is a number.
const PRIVATE_KEY_PARTS: [&str; 16] = [
    "accounts", "addr", "comment", "extra", "groups", "host", "info", "key", "mail", "pass", "pw",
    "qos", "reason", "secret", "token", "user",
];
/// A key with one of these endings selects among Slurm's plugins or keywords.
const KEYWORD_KEY_ENDINGS: [&str; 7] = [
    "type", "types", "plugin", "plugins", "mode", "flags", "tres",
];
/// The keys whose values list trackable resources, possibly with weights.
const TRES_KEYS: [&str; 4] = [
    "accountingstoragetres",
    "priorityweighttres",
    "tresbillingweights",
    "tresweights",
];
/// Replaces a value that Slurm rejects. It is valid for no type of value.
const INVALID: &str = "invalid:value";
const PARAMETER_KEY_ENDINGS: [&str; 3] = ["parameters", "params", "param"];

#[derive(Clone, Copy)]
pub(super) struct ValueRedactor<'a> {
    pub names: &'a NameMapper,
    pub numbers: &'a ValueNumbers,
}

impl ValueRedactor<'_> {
    /// Returns the value that replaces `value`. A misspelt `key` counts as the key that was meant,
    /// so that its fix has the same effect.
    pub fn redact_value(self, key: &str, value: &str) -> String {
        if let Some(delimiter) = find_template_delimiter(value) {
            return delimiter.to_owned();
        }
        let is_private = is_private_key(key);
        let known_key = find_nearest_key(key);
        let key = known_key.unwrap_or(key).to_ascii_lowercase();
        let redacted = self.redact_for_key(&key, value, is_private);
        // The usual placeholder is never checked, so it would hide that Slurm rejects the value.
        if known_key.is_some() && redacted.contains(REDACTED) && !is_valid_value(&key, value) {
            return self.numbers.assign_placeholder(INVALID, &key, value);
        }
        redacted
    }

    /// `key` is in lower case. `is_private` is whether it is private as it was spelt.
    fn redact_for_key(self, key: &str, value: &str, is_private: bool) -> String {
        match key {
            "clustername" => self.map_name(NameKind::Cluster, value),
            "slurmctldhost" | "controlmachine" => self.replace_site_name("controller", value),
            "nodename" | "nodes" | "downnodes" | "nodeset" => self.names.map_hostlist(value),
            "switchname" | "switches" | "blockname" | "ringname" => {
                self.names.map_label_ranges(value)
            }
            "partitionname" | "alternate" => self.names.map_partitions(value),
            "feature" | "features" => self.names.map_labels(value),
            "allowaccounts" | "denyaccounts" => self.map_name(NameKind::Account, value),
            "allowqos" | "denyqos" | "qos" => self.map_name(NameKind::Qos, value),
            "allowgroups" => self.map_name(NameKind::Group, value),
            "file" | "files" | "multiplefiles" => self.redact_device_files(value),
            "uuid" => self.replace_value(key, value),
            "blocksizes" if is_quantity(value.trim_start_matches('-')) => value.to_owned(),
            // `Topology=` without a value takes the next pair as one.
            "topology"
                if let Some((next_key, next_value)) = value.split_once('=')
                    && !next_value.contains('=')
                    && is_modelled_key(next_key) =>
            {
                format!("{next_key}={}", self.redact_value(next_key, next_value))
            }
            // The groups of mcs/group follow a colon.
            "mcsparameters" if let Some((options, groups)) = value.split_once(':') => {
                let options = self.redact_parameters(key, options);
                format!("{options}:{}", self.replace_value(key, groups))
            }
            "topology" if !value.contains('=') => self.redact_topology_paths(value),
            _ if TRES_KEYS.contains(&key) && !is_private => self.redact_tres_list(value),
            _ if is_public_value(value) || is_keyword_value(key, value) => value.to_owned(),
            "allocnodes" => self.replace_value(key, value),
            _ if is_private || is_private_key(key) => self.replace_value(key, value),
            _ if has_ending(key, &PARAMETER_KEY_ENDINGS) => self.redact_parameters(key, value),
            _ if is_public_setting(key, value) => value.to_owned(),
            _ => self.replace_value(key, value),
        }
    }

    /// Renames the topologies and units in a list such as `racks:spine1:leaf2,flat`.
    fn redact_topology_paths(self, list: &str) -> String {
        let mut paths = list.split(',').map(|path| {
            let mut labels = path.split(':').map(|label| self.names.map_label(label));
            labels.join(":")
        });
        paths.join(",")
    }

    fn replace_value(self, key: &str, value: &str) -> String {
        // A path remains absolute, and is the same with and without a trailing slash.
        let name = value.trim_end_matches('/');
        let root = if name.starts_with('/') { "/" } else { "" };
        let placeholder = self.numbers.assign_placeholder(REDACTED, key, name);
        format!("{root}{placeholder}{}", &value[name.len()..])
    }

    /// `value` may be followed by an address in parentheses.
    fn replace_site_name(self, prefix: &str, value: &str) -> String {
        let name = value.split(['(', '.']).next().unwrap_or(value);
        self.names.add_stems(name);
        self.numbers.assign_placeholder(prefix, prefix, value)
    }

    /// Replaces a name in the output of sacctmgr, `scontrol show reservation` or `id`.
    pub fn map_name(self, kind: NameKind, name: &str) -> String {
        let principal_kind = match kind {
            NameKind::Cluster => return self.replace_site_name("cluster", &name.to_lowercase()),
            NameKind::Hostlist => return self.names.map_hostlist(name),
            NameKind::Partition if let Some(list) = name.strip_prefix('-') => {
                return format!("-{}", self.names.map_partitions(&list.replace(",-", ",")));
            }
            NameKind::Partition => return self.names.map_partitions(name),
            NameKind::User => PrincipalKind::User,
            NameKind::Group => PrincipalKind::Group,
            NameKind::Account => PrincipalKind::Account,
            NameKind::Qos => PrincipalKind::Qos,
            NameKind::Reservation => PrincipalKind::Reservation,
        };
        self.names.principals.map_names(principal_kind, name)
    }

    /// Keeps the weights and the built-in and GRES names of a list such as `CPU=1,license/a=2`.
    /// A site's own name gets the same placeholder under every key.
    fn redact_tres_list(self, list: &str) -> String {
        let mut items = list.split(',').map(|item| {
            let (name, weight) = item.split_once('=').unwrap_or((item, ""));
            let name = self.redact_tres_name(name);
            match weight {
                "" => name,
                _ if is_quantity(weight.trim_start_matches(['+', '-', '.'])) => {
                    format!("{name}={weight}")
                }
                _ if weight.starts_with(|first: char| first.is_ascii_digit()) => {
                    format!("{name}=0")
                }
                _ => format!("{name}={INVALID}"),
            }
        });
        items.join(",")
    }

    fn redact_tres_name(self, name: &str) -> String {
        let lowercase = name.trim().to_ascii_lowercase();
        if is_built_in_tres(&lowercase) || lowercase.starts_with("gres/") || lowercase.is_empty() {
            return name.to_owned();
        }
        let placeholder = self.numbers.assign_placeholder("name", "tres", &lowercase);
        match lowercase.split_once('/') {
            Some((prefix, _)) if has_tres_prefix(&lowercase) => format!("{prefix}/{placeholder}"),
            _ => placeholder,
        }
    }

    /// Keeps the flags and the numbers in a list such as `enable_configless,max_rpc_cnt=150`.
    fn redact_parameters(self, key: &str, list: &str) -> String {
        let is_read = is_modelled_key(key);
        // A secret may contain commas.
        let mut follows_secret = false;
        let mut items = list.split(',').map(|item| match item.split_once('=') {
            Some((name, value)) if is_keyword(name) => {
                follows_secret |= is_private_key(name) && !is_read;
                if follows_secret || is_private_key(name) || !is_quantity(value) {
                    return format!("{name}={}", self.replace_value(name, value));
                }
                item.to_owned()
            }
            None if is_keyword(item) && !follows_secret => item.to_owned(),
            _ => self.replace_value(key, item),
        });
        items.join(",")
    }

    /// Keeps the files under /dev. Of any other file, the directory is replaced.
    fn redact_device_files(self, list: &str) -> String {
        let mut paths = list.split(',').map(|path| match path.rsplit_once('/') {
            Some((directory, file_name))
                if directory.len() > "/dev".len() && !path.trim_start().starts_with("/dev/") =>
            {
                format!("{}/{file_name}", self.replace_value("file", directory))
            }
            _ => path.to_owned(),
        });
        paths.join(",")
    }
}

pub(super) fn is_private_key(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    PRIVATE_KEY_PARTS.iter().any(|part| key.contains(part))
}

pub(super) fn find_template_delimiter(text: &str) -> Option<&'static str> {
    let mut delimiters = TEMPLATE_DELIMITERS.into_iter();
    delimiters.find(|delimiter| text.contains(delimiter))
}

fn is_public_value(value: &str) -> bool {
    DEFAULT_DIRECTORIES.contains(&value.trim_end_matches('/'))
        || PUBLIC_VALUES
            .iter()
            .any(|known| known.eq_ignore_ascii_case(value))
}

fn is_public_setting(key: &str, value: &str) -> bool {
    let is_path = value.starts_with('/');
    let is_keyword_list = has_ending(key, &KEYWORD_KEY_ENDINGS)
        && find_nearest_key(key).is_some()
        && !value.contains("license/")
        && value.split([',', '/', ':', '.']).all(is_keyword);
    is_quantity(value)
        || value.starts_with("/dev/")
        || (!is_path && (is_modelled_key(key) || is_keyword_list))
}

fn has_ending(key: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| key.ends_with(ending))
}

fn is_keyword(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

/// Whether `value` is a number, a range or a time, with an optional unit. An IP address is not.
pub(super) fn is_quantity(value: &str) -> bool {
    let number = value.trim_end_matches(['K', 'M', 'G', 'T', 'B', 'k', 'm', 'g', 't', 'b']);
    number.starts_with(|c: char| c.is_ascii_digit())
        && number
            .chars()
            .all(|c| c.is_ascii_digit() || "-:,.".contains(c))
        && number.matches('.').count() <= 1
        && number.matches(':').count() <= 2
        && !number.contains("::")
}

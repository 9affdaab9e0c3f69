//! The types of values, and the text that each accepts.

use strum::IntoStaticStr;

use super::keywords::KeywordSet;
use super::plugin_set::PluginSet;
use crate::{Release, hostlist};

const BOOLEAN_WORDS: [&str; 8] = ["yes", "up", "true", "1", "no", "down", "false", "0"];

#[derive(Clone, Copy, Debug, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum ValueType {
    /// No value stops a daemon, or the model parses the value itself.
    Text,
    Boolean,
    U16,
    U32,
    U64,
    Float,
    /// Minutes, or `days-hours:minutes:seconds` with some fields omitted.
    Duration,
    /// A duration, or a negative number of days.
    SignedDuration,
    /// Seconds, or a word that disables power saving.
    IdleSeconds,
    PortRange,
    /// The ports of the nodes of one line.
    PortList,
    /// Absolute paths, or `none`.
    PathList,
    /// A host name, with an optional address in parentheses.
    ControllerHost,
    LicenseList,
    /// A program or a directory, which must exist on a host.
    HostPath,
    /// An account, which must exist on a host.
    UserName,
    Keywords(&'static KeywordSet),
    Plugins(&'static PluginSet),
}

impl ValueType {
    /// Whether Slurm converts each occurrence of the key, and not only the one that takes effect.
    pub fn is_scalar(self) -> bool {
        matches!(
            self,
            Self::Boolean | Self::U16 | Self::U32 | Self::U64 | Self::Float | Self::ControllerHost
        )
    }

    pub(super) fn depends_on_host(self, value: &str) -> bool {
        match self {
            Self::HostPath | Self::UserName => true,
            Self::Keywords(keywords) => keywords.depends_on_host(value),
            Self::Plugins(plugins) => plugins.depends_on_host(value),
            _ => false,
        }
    }

    pub fn accepts(self, value: &str, release: Release) -> bool {
        match self {
            Self::Text | Self::HostPath | Self::UserName => true,
            Self::Boolean => BOOLEAN_WORDS
                .iter()
                .any(|word| word.eq_ignore_ascii_case(value)),
            Self::U16 => !value.ends_with(['k', 'K']) && is_integer_up_to(value, u16::MAX.into()),
            Self::U32 => is_integer_up_to(value, u32::MAX.into()),
            Self::U64 => is_integer_up_to(value, u64::MAX),
            Self::Float => {
                value.parse::<f64>().is_ok()
                    || is_integer_up_to(value, u64::MAX) && !value.ends_with(['k', 'K'])
            }
            Self::Duration => is_duration(value),
            Self::SignedDuration => {
                is_duration(value) || value.strip_prefix('-').is_some_and(is_digits)
            }
            Self::IdleSeconds => is_idle_seconds(value),
            Self::PortRange => is_port_range(value),
            Self::PortList => expand_ports(value).is_some(),
            Self::PathList => {
                value.eq_ignore_ascii_case("none")
                    || value
                        .split(',')
                        .all(|path| path.is_empty() || path.starts_with('/'))
            }
            Self::ControllerHost => match value.split_once('(') {
                Some((_, address)) => address
                    .strip_suffix(')')
                    .is_some_and(|address| !address.contains(')')),
                None => !value.contains(')'),
            },
            Self::LicenseList => value.split([',', ';', '|']).all(is_license),
            Self::Keywords(keywords) => keywords.find_rejected_item(value, release).is_none(),
            Self::Plugins(plugins) => plugins.find_missing_plugin(value, release).is_none(),
        }
    }
}

/// Parses an integer of slurm.conf: C notation with an optional `k`, or `UNLIMITED`.
pub fn parse_integer(text: &str) -> Option<u64> {
    if is_unlimited(text) {
        return Some(u64::MAX);
    }
    match text.strip_suffix(['k', 'K']) {
        Some(digits) => parse_c_integer(digits)?.checked_mul(1024),
        None => parse_c_integer(text),
    }
}

fn parse_c_integer(text: &str) -> Option<u64> {
    let parsed = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None if text.starts_with('0') => u64::from_str_radix(text, 8),
        None => text.parse(),
    };
    parsed.ok()
}

fn is_unlimited(text: &str) -> bool {
    text.eq_ignore_ascii_case("unlimited") || text.eq_ignore_ascii_case("infinite")
}

fn is_integer_up_to(text: &str, maximum: u64) -> bool {
    text.is_empty()
        || is_unlimited(text)
        || parse_integer(text).is_some_and(|number| number <= maximum)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_duration(text: &str) -> bool {
    match text.split_once('-') {
        Some((days, "")) => is_digits(days),
        Some(("", minutes)) => minutes == "1",
        Some((days, time)) => is_digits(days) && is_clock_time(time),
        None => is_unlimited(text) || is_clock_time(text),
    }
}

fn is_clock_time(text: &str) -> bool {
    text.splitn(3, ':').all(is_digits)
}

/// Slurm reads the leading digits, and ignores the rest.
fn is_idle_seconds(text: &str) -> bool {
    let unsigned = text.trim_start_matches('-');
    let digits = unsigned
        .split(|character: char| !character.is_ascii_digit())
        .next()
        .unwrap_or_default();
    match digits.parse::<u32>() {
        Ok(seconds) => seconds == 0 || unsigned == text || text == "-1",
        Err(_) => digits.is_empty(),
    }
}

/// Expands the `Port=` of a node line. Returns `None` if an item is not a port.
pub(crate) fn expand_ports(text: &str) -> Option<Vec<String>> {
    let is_bare_list = !text.starts_with('[') && text.contains([',', '-']);
    let ports = if is_bare_list {
        hostlist::expand(&format!("[{text}]"))
    } else {
        hostlist::expand(text)
    };
    let is_port = |port: &String| port.parse::<u16>().is_ok_and(|number| number > 0);
    ports.ok().filter(|ports| ports.iter().all(is_port))
}

fn is_port_range(text: &str) -> bool {
    let parse_port = |port: &str| port.parse::<u64>().ok().filter(|&number| number > 0);
    match text.split_once('-') {
        Some((first, last)) => parse_port(first).is_some() && parse_port(first) < parse_port(last),
        None => parse_port(text).is_some(),
    }
}

fn is_license(item: &str) -> bool {
    let count = item.split_once([':', '=']).map_or("", |(_, count)| count);
    !item.contains(' ') && (count.is_empty() || count.parse::<u32>().is_ok())
}

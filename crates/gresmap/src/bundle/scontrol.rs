//! Redacts the output of `scontrol show`.

use gresmap_base::Line;
use gresmap_input::logs::redaction::redact_reason;
use gresmap_slurm::accounting::Limit;
use gresmap_slurm::scontrol::{
    DRAINED_TRES_KEY, Entity, JobReason, TresSelection, sanitize_dependency,
};
use itertools::Itertools;

use super::options::BundleScope;
use super::personal_partitions::PartitionHider;
use super::placeholders::REDACTED;
use super::principals::PrincipalKind;
use super::user_view::get_idle_value;
use super::values::ValueRedactor;

const CONFIG_TITLE: &str = "Configuration data as of";
/// Without its title, this many aligned lines identify the output of `scontrol show config`.
const IDENTIFYING_LINE_COUNT: usize = 2;

pub(super) struct ScontrolRedactor<'a> {
    pub entity: Entity,
    pub scope: BundleScope,
    pub values: ValueRedactor<'a>,
}

impl ScontrolRedactor<'_> {
    /// Returns the replacement of each of `lines`, or `None` for a line that is not read.
    pub fn redact_lines(&self, lines: &[Line]) -> Vec<Option<String>> {
        let mut hider = self.values.names.personal_partitions.create_hider(false);
        let mut kept_count = 0;
        let mut redacted = Vec::new();
        for line in lines {
            if line.text.trim().is_empty() {
                redacted.push(Some(String::new()));
                continue;
            }
            let text = match self.entity {
                Entity::Config => {
                    self.redact_setting(line.text, kept_count < IDENTIFYING_LINE_COUNT)
                }
                _ => self.redact_fields(line.text, &mut hider),
            };
            kept_count += usize::from(text.is_some());
            redacted.push(text);
        }
        redacted
    }

    fn redact_setting(&self, line: &str, is_required: bool) -> Option<String> {
        if line.trim_start().starts_with(CONFIG_TITLE) {
            return Some(format!("{CONFIG_TITLE} ..."));
        }
        let (padded_key, value) = line.split_once('=')?;
        let key = padded_key.trim();
        let is_kept = is_required || self.entity.is_parsed_key(key);
        is_kept.then(|| format!("{padded_key}= {}", self.redact_value(key, value.trim())))
    }

    fn redact_fields(&self, line: &str, hider: &mut PartitionHider) -> Option<String> {
        let mut fields: Vec<String> = line
            .split_ascii_whitespace()
            .filter_map(|word| word.split_once('='))
            .filter(|(key, _)| self.entity.is_parsed_key(key))
            .map(|(key, value)| {
                let pair = format!("{key}={}", self.redact_value(key, value));
                hider.rewrite_pair(key, value, pair)
            })
            .collect();
        let drained = TresSelection::parse_line(line);
        if !drained.is_empty() {
            fields.push(format!(
                "{DRAINED_TRES_KEY}={}",
                TresSelection::format_list(&drained)
            ));
        }
        if self.entity == Entity::Node
            && self.scope == BundleScope::Everything
            && let Some((_, text)) = line.split_once("Reason=")
        {
            let reason = text.rsplit_once(" [").map_or(text, |(reason, _)| reason);
            fields.push(format!("Reason={}", redact_reason(reason)));
        }
        let indent = &line[..line.len() - line.trim_start().len()];
        (!fields.is_empty()).then(|| format!("{indent}{}", fields.join(" ")))
    }

    pub fn redact_value(&self, key: &str, value: &str) -> String {
        let names = self.values.names;
        match (self.entity, key) {
            _ if matches!(value, "(null)" | "N/A") => value.to_owned(),
            (Entity::Node, _)
                if self.scope == BundleScope::Users
                    && let Some(value) = get_idle_value(key) =>
            {
                value.to_owned()
            }
            (_, "SLURM_VERSION" | "JobDefaults") => value.to_owned(),
            (Entity::Config | Entity::Partition, _) => self.values.redact_value(key, value),
            (
                _,
                "NodeName" | "Nodes" | "NodeList" | "ReqNodeList" | "ExcNodeList" | "SchedNodeList",
            ) => names.map_hostlist(value),
            (_, "Partition" | "Partitions") => names.map_partitions(value),
            (_, "ActiveFeatures" | "Features" | "Prefer") => names.map_labels(value),
            (_, "UserId") => names.principals.map_names(PrincipalKind::User, value),
            (_, "MCS_label") => names.principals.map_label(value),
            (_, "Account") => names.principals.map_names(PrincipalKind::Account, value),
            (_, "QOS") => names.principals.map_names(PrincipalKind::Qos, value),
            (_, "Reservation") => names
                .principals
                .map_names(PrincipalKind::Reservation, value),
            (_, "Dependency") => sanitize_dependency(value).unwrap_or_else(|| REDACTED.to_owned()),
            (Entity::Job, "TRES" | "ReqTRES" | "AllocTRES") => {
                let mut items = value
                    .split(',')
                    .filter(|item| item.split('=').next().is_some_and(Limit::is_modelled_tres));
                items.join(",")
            }
            (Entity::Job, "Reason") => match JobReason::parse(value) {
                JobReason::Unknown(_) => REDACTED.to_owned(),
                reason => reason.as_str().replace(' ', "_"),
            },
            (_, "Reason") if self.scope == BundleScope::Everything => {
                redact_reason(value).to_string()
            }
            (_, "Reason") => String::new(),
            (_, "JobName" | "Name") => REDACTED.to_owned(),
            _ => value.to_owned(),
        }
    }
}

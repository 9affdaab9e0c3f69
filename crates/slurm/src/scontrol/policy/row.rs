//! Builds a record from the values of one row, whatever the format of the output.

use super::attribute::{Attribute, TRUNCATION_MARK, has_amount, split_whole_items};
use crate::accounting::{AccountingRecord, Limit, LimitKind, ReportedUsage, TimeBudget};
use crate::config::parse_time_limit_minutes;
use crate::scontrol::record::strip_id;

/// Stores `value` in `record`. `member` is the user or account whose usage the value includes.
pub(super) fn set_attribute(
    record: &mut AccountingRecord,
    attribute: Attribute,
    value: &str,
    member: &str,
) {
    let is_truncated = value.ends_with(TRUNCATION_MARK);
    let name = strip_id(value).to_lowercase();
    match attribute {
        // A truncated cluster is taken to be this one, since most databases have only one.
        Attribute::Cluster if is_truncated => {}
        Attribute::Cluster => record.cluster = name,
        Attribute::QosName => record.qos_name = name,
        Attribute::Account => record.account = name,
        Attribute::User => record.user = name,
        Attribute::Partition => value.clone_into(&mut record.partition),
        Attribute::Limit(kind) => set_limits(record, kind, value, member),
        Attribute::Unmodelled(setting) if has_amount(value) => {
            record.unmodelled_setting = Some(setting);
            let items = split_whole_items(value).0.into_iter();
            record
                .time_budgets
                .extend(items.filter_map(|item| parse_time_budget(setting, item, member)));
        }
        _ if is_truncated && attribute != Attribute::Flags => {}
        Attribute::ParentAccount if !name.is_empty() => record.parent_account = Some(name),
        Attribute::DefaultAccount if !name.is_empty() => record.default_account = Some(name),
        Attribute::DefaultQos => record.default_qos = Some(name),
        Attribute::QosList => {
            let (names, _) = split_whole_items(&name);
            record.qos_names = Some(names.into_iter().map(str::to_owned).collect());
        }
        Attribute::Flags if !is_truncated => {
            let flags = value.split(',').filter_map(|flag| flag.parse().ok());
            record.flags = Some(flags.collect());
        }
        Attribute::Priority => record.priority = value.parse().ok(),
        Attribute::SingleTres(kind, tres) if !value.is_empty() => {
            add_limit(record, kind, tres, value, member);
        }
        _ => {}
    }
    record.is_unidentified |= is_truncated
        && matches!(
            attribute,
            Attribute::QosName | Attribute::Account | Attribute::User | Attribute::Partition
        );
}

fn set_limits(record: &mut AccountingRecord, kind: LimitKind, value: &str, member: &str) {
    let (items, is_truncated) = split_whole_items(value);
    let mut is_known = !is_truncated;
    for item in items {
        let item = item.to_lowercase();
        match item.split_once('=') {
            None if !kind.has_tres() => is_known &= add_limit(record, kind, "", &item, member),
            Some((tres, amount)) if kind.has_tres() && Limit::is_modelled_tres(tres) => {
                is_known &= add_limit(record, kind, tres, amount, member);
            }
            _ => {}
        }
    }
    if is_known {
        record.limits.mark_known(kind);
    }
}

/// Adds the limit in `text`, and its usage if `text` is `limit(usage)`. Returns whether it is valid.
fn add_limit(
    record: &mut AccountingRecord,
    kind: LimitKind,
    tres: &str,
    text: &str,
    member: &str,
) -> bool {
    let create_limit = |amount| Limit {
        kind,
        tres: tres.to_owned(),
        amount,
    };
    let (limit_text, usage_text) = text.split_once('(').unwrap_or((text, ""));
    if matches!(limit_text, "n" | "-1") {
        return true;
    }
    let amount = match kind {
        LimitKind::WallTime => parse_time_limit_minutes(limit_text),
        _ => parse_tres_amount(limit_text, tres),
    };
    let Some(amount) = amount else {
        return false;
    };
    record.limits.insert(create_limit(amount));
    if let Ok(usage) = usage_text.trim_end_matches(')').parse() {
        record.usage.push(ReportedUsage {
            member: member.to_lowercase(),
            counter: create_limit(usage),
        });
    }
    true
}

/// Parses `[tres=]limit[(usage)]`. Only `GrpWall` has no TRES.
fn parse_time_budget(setting: &'static str, item: &str, member: &str) -> Option<TimeBudget> {
    let (tres, text) = item.split_once('=').unwrap_or(("", item));
    let (limit_text, usage_text) = text.split_once('(').unwrap_or((text, ""));
    let minutes = match tres {
        "" if setting == "GrpWall" => parse_time_limit_minutes(limit_text)?,
        _ if Limit::is_modelled_tres(tres) => parse_tres_amount(limit_text, tres)?,
        _ => return None,
    };
    let used_minutes = usage_text.trim_end_matches(')').parse::<f64>().ok();
    Some(TimeBudget {
        setting,
        member: member.to_lowercase(),
        tres: tres.to_lowercase(),
        minutes,
        used_minutes: used_minutes.map(|minutes| minutes as u64),
    })
}

/// Parses a number with an optional binary unit, such as `1.50T`. Memory is in megabytes.
pub fn parse_tres_amount(text: &str, tres: &str) -> Option<u64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let Some(unit) = text[number.len()..].chars().next() else {
        return number.parse().ok();
    };
    let base_exponent = if tres == "mem" { 2 } else { 0 };
    let exponent = "kmgtp".find(unit.to_ascii_lowercase())? as i32 + 1 - base_exponent;
    Some((number.parse::<f64>().ok()? * 1024_f64.powi(exponent)) as u64)
}

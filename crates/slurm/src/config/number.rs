//! Parses the two kinds of number in Slurm's files.

use gresmap_base::{ConfigFinding, Fix};

use super::rules;
use crate::schema::parse_integer;
use crate::syntax::{Entry, KeyValue};

/// Parses a GRES count: decimal, with an optional suffix such as `k` (1024) or `kb` (1000).
pub fn parse_gres_count(text: &str) -> Option<u64> {
    let digit_count = text.bytes().take_while(u8::is_ascii_digit).count();
    let (digits, suffix) = text.split_at(digit_count);
    let count: u64 = digits.parse().ok()?;
    if suffix.is_empty() {
        return Some(count);
    }
    let suffix = suffix.to_ascii_lowercase();
    let (unit, base) = suffix.split_at_checked(1)?;
    let base: u64 = match base {
        "" | "ib" => 1024,
        "b" => 1000,
        _ => return None,
    };
    let exponent = "kmgtp".find(unit)? as u32 + 1;
    count.checked_mul(base.pow(exponent))
}

impl Entry {
    /// The integer value of `key`, saturated at `u32::MAX`. An invalid value counts as absent.
    pub(super) fn parse_u32(&self, key: &str) -> Option<u32> {
        let number = parse_integer(&self.get(key)?.value)?;
        Some(u32::try_from(number).unwrap_or(u32::MAX))
    }
}

/// The fix converts a memory size with a unit to megabytes, or drops a leading zero.
pub(super) fn report_invalid_number(pair: &KeyValue) -> ConfigFinding {
    let KeyValue { key, value, span } = pair;
    if parse_integer(value).is_some() {
        let message = format!("`{pair}` is too large or has a suffix, so Slurm will not start.");
        return rules::NOT_A_NUMBER.create_finding(message).with_span(*span);
    }
    let lowercase_key = key.to_ascii_lowercase();
    let is_memory = ["mem", "disk", "ramspace"]
        .iter()
        .any(|part| lowercase_key.contains(part));
    let finding = rules::NOT_A_NUMBER
        .create_finding(format!(
            "`{key}` must be a plain whole number (memory is in megabytes), or Slurm will not start."
        ))
        .with_span(*span)
        .with_slurm_message(format!("{key} value \"{value}\" is not a valid number"));
    let intended = if is_memory && value.ends_with(char::is_alphabetic) {
        parse_megabytes(value)
    } else {
        value.parse().ok()
    };
    let Some(number) = intended else {
        return finding;
    };
    let edit = pair.create_value_edit(&number.to_string());
    let mut fix = Fix::new_safe(format!("Write `{}`", edit.text), [edit]);
    // A size in gigabytes is usually the nominal one, of which the kernel reports only a part.
    if pair.has_key("RealMemory") && value.contains(['g', 'G', 't', 'T']) {
        fix.consequence = Some(format!(
            "A node that reports less than {number} MB is drained. `slurmd -C` prints its size."
        ));
    }
    finding.with_fix(fix.mark_line_local())
}

/// Returns `None` unless `size`, such as `256G` or `256GB`, is a whole number of megabytes.
fn parse_megabytes(size: &str) -> Option<u64> {
    const MEGABYTE: u64 = 1 << 20;
    let bytes = parse_gres_count(size.trim_end_matches(['i', 'I', 'b', 'B']))?;
    bytes.is_multiple_of(MEGABYTE).then_some(bytes / MEGABYTE)
}

/// Formats `megabytes` exactly, as Slurm's memory options take it: `2G`, `1536M` or `0`.
pub fn format_memory(megabytes: u64) -> String {
    match megabytes {
        0 => "0".to_owned(),
        _ if megabytes.is_multiple_of(1024) => format!("{}G", megabytes / 1024),
        _ => format!("{megabytes}M"),
    }
}

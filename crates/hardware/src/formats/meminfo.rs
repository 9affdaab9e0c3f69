//! The `MemTotal` line of /proc/meminfo.

use gresmap_base::Line;

use super::error::{ErrorSink, ParseError};
use super::fields::split_field;
use crate::machine::Machine;

pub fn matches_line(key: &str) -> bool {
    key.eq_ignore_ascii_case("MemTotal")
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    for line in lines {
        if let Some((key, value)) = split_field(line.text)
            && matches_line(key)
        {
            match parse_kilobytes(value) {
                Some(kilobytes) => machine.memory_mb = Some(kilobytes / 1024),
                None => errors.report(line, ParseError::InvalidMemTotal),
            }
        }
    }
}

/// The unit is required, because a number without it may be truncated.
fn parse_kilobytes(value: &str) -> Option<u64> {
    let lowercase = value.to_ascii_lowercase();
    lowercase.strip_suffix("kb")?.trim().parse().ok()
}

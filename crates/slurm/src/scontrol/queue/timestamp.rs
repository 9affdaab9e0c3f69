//! The start and end times of jobs.

use std::fmt;

/// Times of one variant sort chronologically.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timestamp {
    /// `2027-01-08T10:00:00`, in the time zone of the command that printed it.
    Local(String),
    /// Seconds since 1970, as JSON has them.
    Unix(u32),
}

impl Timestamp {
    /// Returns `None` for `Unknown`, and for the formats of `SLURM_TIME_FORMAT`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        const PATTERN: &[u8] = b"0000-00-00T00:00:00";
        let matches_pattern = |(byte, &expected): (u8, &u8)| {
            byte == expected || (expected == b'0' && byte.is_ascii_digit())
        };
        if text.len() == PATTERN.len() && text.bytes().zip(PATTERN).all(matches_pattern) {
            return Some(Self::Local(text.to_owned()));
        }
        // With fewer digits, it is a truncated date.
        if text.len() < 10 {
            return None;
        }
        text.parse().ok().map(Self::Unix)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(text) => formatter.write_str(text),
            Self::Unix(seconds) => {
                let time = chrono::DateTime::from_timestamp((*seconds).into(), 0);
                write!(formatter, "{}", time.unwrap_or_default())
            }
        }
    }
}

//! The options that direct which nodes a job gets, other than node lists and `--constraint`.

use super::error::SubmitError;
use super::option_table::OptionName;
use crate::config::parse_time_limit_seconds;

/// Slurm refuses a list with this node count, or a greater one.
const MAX_LISTED_NODE_COUNT: u32 = 16_384;

#[derive(Clone, Debug, Default)]
pub(crate) struct NodeChoiceOptions {
    /// `--segment`. 0 overrides `DefSegmentSize`.
    pub segment_size: Option<u16>,
    pub spreads_segments: bool,
    pub consolidates_segments: bool,
    pub is_contiguous: bool,
    pub spreads_job: bool,
    pub switch_limit: Option<SwitchLimit>,
    /// `--prefer`.
    pub preferred_features: Option<String>,
    /// `preferred_features` replaces `--constraint` in this request.
    pub applies_preference: bool,
    /// `--tmp`.
    pub tmp_disk_mb: u64,
    /// The counts of `--nodes`, ascending, if it is a list or has a stride. Otherwise empty.
    pub node_counts: Vec<u32>,
    /// The alternative of `--constraint=[a|b]` that this request is for.
    pub alternative_index: usize,
}

/// The value of `--switches`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SwitchLimit {
    pub max_leaves: u64,
    /// How long the job waits for that few leaf switches. `u64::MAX` if no time is given.
    pub wait_seconds: u64,
}

impl NodeChoiceOptions {
    /// Parses `value` into the field of the option `name`. Any other option is ignored.
    pub(super) fn set_option(&mut self, name: OptionName, value: &str) -> Result<(), SubmitError> {
        match name {
            OptionName::Contiguous => self.is_contiguous = true,
            OptionName::SpreadJob => self.spreads_job = true,
            OptionName::SpreadSegments => self.spreads_segments = true,
            OptionName::ConsolidateSegments => self.consolidates_segments = true,
            OptionName::Prefer => self.preferred_features = Some(value.to_owned()),
            OptionName::Switches => self.switch_limit = Some(parse_switch_limit(value)?),
            OptionName::Segment => self.segment_size = Some(parse_segment_size(value)?),
            _ => {}
        }
        Ok(())
    }
}

fn parse_segment_size(value: &str) -> Result<u16, SubmitError> {
    match value.parse() {
        Ok(size) if size < u16::MAX - 1 => Ok(size),
        _ => Err(SubmitError::InvalidSpecification {
            option: OptionName::Segment,
            value: value.to_owned(),
        }),
    }
}

/// Parses `count[@time]`. Slurm reads an invalid time as no time.
fn parse_switch_limit(value: &str) -> Result<SwitchLimit, SubmitError> {
    let (count, time) = value.split_once('@').unwrap_or((value, ""));
    match count.parse::<u32>() {
        Ok(max_leaves @ 1..) => Ok(SwitchLimit {
            max_leaves: max_leaves.into(),
            wait_seconds: parse_time_limit_seconds(time).unwrap_or(u64::MAX),
        }),
        _ => Err(SubmitError::InvalidNumber {
            option: OptionName::Switches,
            value: count.to_owned(),
        }),
    }
}

/// Parses `1,2,4-6` or `2-8:2` into its counts, ascending. Unless `includes_end`, a range with a
/// stride stops before its end.
pub(super) fn parse_node_count_list(value: &str, includes_end: bool) -> Option<Vec<u32>> {
    let parse_count = |text: &str| {
        let count = text.parse().ok()?;
        (1..MAX_LISTED_NODE_COUNT).contains(&count).then_some(count)
    };
    let (ranges, stride) = value.split_once(':').unwrap_or((value, "1"));
    let stride = parse_count(stride)?;
    let mut is_listed = vec![false; MAX_LISTED_NODE_COUNT as usize];
    for range in ranges.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let last = parse_count(last)? - u32::from(!includes_end && value.contains(':'));
        for count in (parse_count(first)?..=last).step_by(stride as usize) {
            is_listed[count as usize] = true;
        }
    }
    let counts = (1..MAX_LISTED_NODE_COUNT).filter(|&count| is_listed[count as usize]);
    Some(counts.collect())
}

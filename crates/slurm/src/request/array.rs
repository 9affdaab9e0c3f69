//! The value of `--array`.

use gresmap_base::IdSet;

use super::error::SubmitError;
use crate::ReleaseFeatures;
use crate::config::ArrayLimits;

/// The tasks of a job array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobArray {
    /// It is not empty.
    pub indexes: IdSet<u32>,
    /// The number after `%`.
    pub max_running_count: Option<usize>,
}

/// The indexes that are listed, over all ranges. It is above Slurm's highest `MaxArraySize`.
const MAX_LISTED_INDEXES: usize = 1 << 22;

impl JobArray {
    /// Parses `INDEX[-LAST[:STEP]][,...][%COUNT]`.
    pub(crate) fn parse(
        value: &str,
        limits: ArrayLimits,
        features: &ReleaseFeatures,
    ) -> Result<Self, SubmitError> {
        let (list, running_count) = value.split_once('%').unwrap_or((value, ""));
        let mut indexes = Vec::new();
        for item in list
            .replace(['[', ']'], "")
            .split(',')
            .filter(|item| !item.is_empty())
        {
            let Some(range) = parse_range(item, limits.index_limit) else {
                let is_too_large =
                    features.reports_large_array_index && parse_range(item, u32::MAX).is_some();
                return Err(if is_too_large {
                    SubmitError::ArrayIndexTooLarge
                } else {
                    SubmitError::InvalidArray
                });
            };
            indexes.extend(range.take(MAX_LISTED_INDEXES - indexes.len()));
        }
        let indexes: IdSet<u32> = indexes.into_iter().collect();
        if !(1..=limits.max_task_count).contains(&indexes.len()) {
            return Err(SubmitError::InvalidArray);
        }
        Ok(Self {
            indexes,
            max_running_count: running_count.parse().ok().filter(|&count| count > 0),
        })
    }
}

/// Returns `None` unless every number of `item` is below `index_limit`.
fn parse_range(item: &str, index_limit: u32) -> Option<impl Iterator<Item = u32>> {
    let parse_number = |text: &str| {
        text.parse::<u32>()
            .ok()
            .filter(|&number| number < index_limit)
    };
    let (first, suffix) = item.split_once('-').unwrap_or((item, item));
    let (last, step) = match suffix.split_once(':') {
        Some((last, step)) => (last, parse_number(step)?),
        None => (suffix, 1),
    };
    let range = parse_number(first)?..=parse_number(last)?;
    (step > 0 && !range.is_empty()).then(|| range.step_by(step as usize))
}

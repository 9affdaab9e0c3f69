//! Reads the real CPU counts and memory size that Slurm's messages state.

use std::collections::BTreeMap;

/// The keys of slurmd's comparison, in which each value is `CONFIGURED:REPORTED(hw)`.
const SHAPE_KEYS: [&str; 5] = [
    "CPUs",
    "Boards",
    "SocketsPerBoard",
    "CoresPerSocket",
    "ThreadsPerCore",
];
const MEMORY_KEY: &str = "RealMemory";

/// The phrases that precede `(REPORTED < CONFIGURED)`, each with the key that it is about.
const COMPARISON_PHRASES: [(&str, &str); 3] = [
    ("Low RealMemory (reported:", MEMORY_KEY),
    ("has low real_memory size (", MEMORY_KEY),
    ("has low cpu count (", "CPUs"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ValueMismatch {
    pub reported: u64,
    pub configured: u64,
}

/// By the key of the node line.
pub type ValueMismatches = BTreeMap<&'static str, ValueMismatch>;

/// The values in `message` that differ between the hardware and the node line.
pub(super) fn parse_mismatches(message: &str) -> ValueMismatches {
    let mut mismatches: ValueMismatches = message
        .split_whitespace()
        .filter_map(parse_shape_word)
        .collect();
    for (phrase, key) in COMPARISON_PHRASES {
        if let Some((_, comparison)) = message.split_once(phrase) {
            mismatches.extend(parse_comparison(comparison).map(|mismatch| (key, mismatch)));
        }
    }
    mismatches.retain(|_, mismatch| mismatch.reported != mismatch.configured);
    mismatches
}

/// Whether [`parse_mismatches`] reads `word`, which then has only a known key and a number.
pub(super) fn is_value_word(word: &str) -> bool {
    let amount = word
        .strip_prefix("(reported:")
        .or(word.strip_prefix("configured:"));
    parse_shape_word(word).is_some()
        || amount.is_some_and(|amount| amount.trim_end_matches([')', ',']).parse::<u32>().is_ok())
}

fn parse_shape_word(word: &str) -> Option<(&'static str, ValueMismatch)> {
    let (key, values) = word.strip_suffix("(hw)")?.split_once('=')?;
    let (configured, reported) = values.split_once(':')?;
    let mismatch = ValueMismatch {
        reported: reported.parse().ok()?,
        configured: configured.parse().ok()?,
    };
    Some((
        SHAPE_KEYS.into_iter().find(|&known| known == key)?,
        mismatch,
    ))
}

/// Parses `63100 < 64000)` or `63100 < 100.00% of configured:64000)`.
fn parse_comparison(text: &str) -> Option<ValueMismatch> {
    let (comparison, _) = text.split_once(')')?;
    let mut words = comparison.split([' ', ':']);
    Some(ValueMismatch {
        reported: words.next()?.parse().ok()?,
        configured: words.next_back()?.parse().ok()?,
    })
}

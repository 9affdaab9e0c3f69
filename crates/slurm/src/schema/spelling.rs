//! Finds the key or value that a misspelt word was meant to be.

use itertools::Itertools;

/// A word of this length or more is longer than any known one, and gets no suggestion.
const MAX_WORD_LENGTH: usize = 40;
/// In a shorter word, one different letter is as likely to make another word as a typo.
const MIN_LENGTH_FOR_SUBSTITUTION: usize = 6;

pub struct Suggestion<'a> {
    pub word: &'a str,
    /// One letter is missing, added, transposed or wrong, and no other word is as close.
    pub is_certain: bool,
}

/// The one of `known_words` that `word` is probably a misspelling of, without regard to case.
pub fn suggest_spelling<'a>(known_words: &[&'a str], word: &str) -> Option<Suggestion<'a>> {
    if word.len() >= MAX_WORD_LENGTH {
        return None;
    }
    let word = word.to_ascii_lowercase();
    let compute_distance = |known: &str| strsim::osa_distance(&known.to_ascii_lowercase(), &word);
    let nearest_words = known_words
        .iter()
        .copied()
        .min_set_by_key(|known| compute_distance(known));
    let nearest = *nearest_words.first()?;
    let distance = compute_distance(nearest);
    let lowercase_nearest = nearest.to_ascii_lowercase();
    if !(1..=1 + word.len() / 8).contains(&distance) || swaps_processor(&word, &lowercase_nearest) {
        return None;
    }

    // A singular and its plural are aliases.
    let is_unique = nearest_words
        .iter()
        .map(|known| known.trim_end_matches('s'))
        .all_equal();
    let is_short_substitution = word.len() < MIN_LENGTH_FOR_SUBSTITUTION
        && strsim::hamming(&lowercase_nearest, &word) == Ok(1);
    Some(Suggestion {
        word: nearest,
        is_certain: distance == 1 && is_unique && !is_short_substitution,
    })
}

/// `MaxMemPerGPU` is one letter from `MaxMemPerCPU`, but is not a misspelling of it.
fn swaps_processor(word: &str, known_word: &str) -> bool {
    ["gpu", "cpu"]
        .into_iter()
        .any(|name| word.matches(name).count() > known_word.matches(name).count())
}

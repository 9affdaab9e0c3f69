//! Looks up a key among those of all configuration files.

use super::lookup::list_specs;
use super::spec::KeySpec;
use super::spelling::suggest_spelling;
use super::table::list_all_specs;

/// No misspelling differs more in length from its key.
const MAX_LENGTH_DIFFERENCE: usize = 3;

/// Returns the key that equals `key` without regard to case, or else the one that it misspells.
pub fn find_nearest_key(key: &str) -> Option<&'static str> {
    let exact = (list_specs(key).flat_map(KeySpec::list_names))
        .find(|known| known.eq_ignore_ascii_case(key));
    if exact.is_some() {
        return exact;
    }
    let candidates: Vec<&str> = list_all_specs()
        .flat_map(KeySpec::list_names)
        .filter(|known| known.len().abs_diff(key.len()) <= MAX_LENGTH_DIFFERENCE)
        .collect();
    Some(suggest_spelling(&candidates, key)?.word)
}

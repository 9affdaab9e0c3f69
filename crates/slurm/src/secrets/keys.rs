//! Recognises the keys whose values are secret.

use gresmap_base::strip_prefix_ignore_case;

use crate::schema::get_key_documentation;

/// A line without any of these, in any letter case, has no secret. The last ones are the parts of
/// [`SLURM_KEYS`] that a misspelling leaves intact.
pub(super) const SEARCH_TERMS: [&str; 15] = [
    "bearer",
    "wandb",
    "pas",
    "pwd",
    "key",
    "token",
    "secret",
    "jwt",
    "credential",
    "://",
    "eyJ",
    "ass",
    "jobc",
    "compp",
    "torag",
];

/// Slurm's own secret keys, in lower case.
const SLURM_KEYS: [&str; 5] = [
    "accountingstoragepass",
    "defaultstoragepass",
    "jobcomppass",
    "storagepass",
    "slurm_jwt",
];
/// The keys of slurmdbd.conf that resemble `StoragePass`.
const DATABASE_KEYS: [&str; 4] = ["storagehost", "storageport", "storageuser", "storagetype"];
const MAX_MISSPELLING_DISTANCE: usize = 2;

const PASSWORD_SUFFIXES: [&str; 8] = [
    "pass",
    "password",
    "passwd",
    "passphrase",
    "pasword",
    "passowrd",
    "secret",
    "token",
];
const OTHER_SUFFIXES: [&str; 6] = ["key", "pwd", "jwt", "credential", "credentials", "pas"];
/// These tell an option such as `--api-key` from one such as `--sort-key`.
const KEY_QUALIFIERS: [&str; 6] = ["access", "api", "auth", "license", "secret", "wandb"];
/// A key that ends in one of these is no secret, although it also ends in a secret suffix.
pub const PUBLIC_SUFFIXES: [&str; 3] = ["wckey", "bypass", "compass"];

/// How certain it is that a key's value is secret, which decides the separators that count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum KeyClass {
    /// Only `key=value`. Slurm's messages also have `key: name`.
    Generic,
    /// Also `password: value`.
    Password,
    /// One of Slurm's keys, so also with a space or any other separator.
    Slurm,
}

/// Lists the lower-case endings of the keys whose values are secret.
pub fn list_secret_suffixes() -> Vec<&'static str> {
    [&PASSWORD_SUFFIXES[..], &OTHER_SUFFIXES].concat()
}

/// Returns `None` if the value of `key` is not secret.
pub(super) fn classify_key(key: &str) -> Option<KeyClass> {
    let lowercase = key.to_ascii_lowercase();
    let stem = lowercase.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let has_suffix = |suffixes: &[&str]| suffixes.iter().any(|suffix| stem.ends_with(suffix));
    if is_slurm_key(stem) || measure_slurm_key_prefix(key).is_some() {
        Some(KeyClass::Slurm)
    } else if has_suffix(&PUBLIC_SUFFIXES) {
        None
    } else if has_suffix(&PASSWORD_SUFFIXES) {
        Some(KeyClass::Password)
    } else if has_suffix(&OTHER_SUFFIXES) {
        Some(KeyClass::Generic)
    } else {
        None
    }
}

/// Whether the argument after `previous_word` and `word` of a command is secret.
pub(super) fn precedes_secret(previous_word: &str, word: &str) -> bool {
    let Some(option) = word.strip_prefix("--") else {
        return word == "Bearer" || (previous_word == "wandb" && word == "login");
    };
    let key = option.replace('-', "_");
    match classify_key(&key) {
        Some(KeyClass::Generic) => KEY_QUALIFIERS.iter().any(|part| key.contains(part)),
        Some(KeyClass::Password | KeyClass::Slurm) => true,
        None => false,
    }
}

/// The length of the secret key of Slurm's that `word` starts with, if more text follows it. That
/// text is a suffix of the key, or the value without its `=`.
pub(super) fn measure_slurm_key_prefix(word: &str) -> Option<usize> {
    let (key, rest) = SLURM_KEYS
        .iter()
        .find_map(|key| Some((key, strip_prefix_ignore_case(word, key)?)))?;
    let is_longer = !rest.is_empty() && !rest.eq_ignore_ascii_case("word");
    (is_longer && !rest.eq_ignore_ascii_case("script")).then_some(key.len())
}

/// Whether `key` is a key of a configuration file in the schema.
pub(super) fn is_known_key(key: &str) -> bool {
    get_key_documentation(key).is_some()
}

/// Whether the lower-case `key` is one of [`SLURM_KEYS`], or a misspelling of one.
fn is_slurm_key(key: &str) -> bool {
    let short_key = key.strip_suffix("word").unwrap_or(key);
    let is_similar = |known: &&str| {
        known.len().abs_diff(short_key.len()) <= MAX_MISSPELLING_DISTANCE
            && strsim::osa_distance(known, short_key) <= MAX_MISSPELLING_DISTANCE
    };
    SLURM_KEYS.contains(&key)
        || (SLURM_KEYS.iter().any(is_similar)
            && !is_known_key(key)
            && !DATABASE_KEYS.contains(&key))
}

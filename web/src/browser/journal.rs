//! The saves whose IndexedDB transaction has not finished.
//!
//! A browser may abort the transactions of a page that unloads, but it keeps what the page wrote
//! to local storage. So a save is written there first, and is repeated if its transaction was lost.

use gloo::utils::window;
use web_sys::Storage;

use super::database::RecordKey;

/// Followed by a record's key. The value is the record's JSON, a line break, and the key of the
/// record that it replaces, if any.
const ITEM_PREFIX: &str = "gresmap.journal ";
/// A larger save gets no entry, since local storage has about 5 MB for the whole origin.
const MAX_ENTRY_BYTES: usize = 1 << 20;

pub struct Entry {
    pub key: RecordKey,
    pub json: String,
    pub removed_key: Option<RecordKey>,
}

/// Returns whether the entry was written. `json` must be a single line.
pub fn write_entry(key: &RecordKey, json: &str, removed_key: Option<&RecordKey>) -> bool {
    if json.len() > MAX_ENTRY_BYTES {
        return false;
    }
    let removed_text = removed_key.map(ToString::to_string).unwrap_or_default();
    let value = format!("{json}\n{removed_text}");
    get_local_storage().is_some_and(|storage| storage.set_item(&format_name(key), &value).is_ok())
}

pub fn remove_entry(key: &RecordKey) {
    if let Some(storage) = get_local_storage() {
        let _ = storage.remove_item(&format_name(key));
    }
}

/// The oldest comes first.
pub fn list_entries() -> Vec<Entry> {
    let Some(storage) = get_local_storage() else {
        return Vec::new();
    };
    let indexes = 0..storage.length().unwrap_or_default();
    let mut names: Vec<String> = indexes
        .filter_map(|index| storage.key(index).ok()?)
        .collect();
    names.sort();
    let entries = names.iter().filter_map(|name| read_entry(&storage, name));
    entries.collect()
}

/// Returns `None` if the item `name` is not an entry.
fn read_entry(storage: &Storage, name: &str) -> Option<Entry> {
    let key = name.strip_prefix(ITEM_PREFIX)?.parse().ok()?;
    let value = storage.get_item(name).ok()??;
    let (json, removed_text) = value.split_once('\n')?;
    Some(Entry {
        key,
        json: json.to_owned(),
        removed_key: removed_text.parse().ok(),
    })
}

fn format_name(key: &RecordKey) -> String {
    format!("{ITEM_PREFIX}{key}")
}

/// Returns `None` if the browser has disabled it.
fn get_local_storage() -> Option<Storage> {
    window().local_storage().ok()?
}

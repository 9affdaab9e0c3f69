//! What only this tab may know: its open workspace and the values of secrets. Other pages of the
//! origin, such as a whole github.io account, cannot read it once the tab is closed.
//!
//! It uses session storage, or the history state for a workspace that does not fit there. The crash
//! screen in static/boot.js uses the same items.

use gloo::utils::window;
use gresmap::document::Document;
use wasm_bindgen::JsValue;
use web_sys::Storage;

use super::database::RecordKey;

/// One JSON document per line: the open one, and then any that are not in the database.
const WORKSPACE_ITEM: &str = "gresmap.workspace";
/// The key of the open document's record, or empty if it needs none.
const RECORD_KEY_ITEM: &str = "gresmap.record";
/// Followed by a record's key: that record's document with its secrets.
const SECRETS_ITEM_PREFIX: &str = "gresmap.secrets ";

/// Whether the open document is in the database.
pub enum RecordStatus {
    Stored(RecordKey),
    /// It is an untouched example or link.
    Unneeded,
    Missing,
}

/// The open document comes first.
pub fn read_documents() -> Vec<Document> {
    let text = read_item(WORKSPACE_ITEM).or_else(read_history_state);
    parse_documents(&text.unwrap_or_default())
}

pub fn read_record_status() -> RecordStatus {
    match read_item(RECORD_KEY_ITEM).as_deref() {
        None => RecordStatus::Missing,
        Some("") => RecordStatus::Unneeded,
        Some(text) => text
            .parse()
            .map_or(RecordStatus::Missing, RecordStatus::Stored),
    }
}

/// Makes `json` the open document. If that fails, a reload opens the newest record.
pub fn write_open_document(json: &str, key: Option<&RecordKey>) {
    let key_text = key.map(ToString::to_string).unwrap_or_default();
    write_item(RECORD_KEY_ITEM, Some(&key_text));
    if !write_item(WORKSPACE_ITEM, Some(json)) {
        if !write_history_state(&json.into()) {
            write_history_state(&JsValue::NULL);
        }
    } else if read_history_state().is_some() {
        write_history_state(&JsValue::NULL);
    }
}

pub fn read_unmasked_document(key: &RecordKey) -> Option<String> {
    read_item(&format!("{SECRETS_ITEM_PREFIX}{key}"))
}

/// `None` removes it.
pub fn write_unmasked_document(key: &RecordKey, json: Option<&str>) {
    write_item(&format!("{SECRETS_ITEM_PREFIX}{key}"), json);
}

/// Skips the lines that are not valid documents.
fn parse_documents(text: &str) -> Vec<Document> {
    let lines = text.lines();
    lines
        .filter_map(|line| Document::from_json(line).ok())
        .collect()
}

/// Returns `None` if the browser has disabled it, where gloo's `SessionStorage` would throw.
fn get_session_storage() -> Option<Storage> {
    window().session_storage().ok()?
}

fn read_item(name: &str) -> Option<String> {
    get_session_storage()?.get_item(name).ok()?
}

/// Returns whether `text` was written. Otherwise the item is removed, so it is never outdated.
fn write_item(name: &str, text: Option<&str>) -> bool {
    let Some(storage) = get_session_storage() else {
        return false;
    };
    let is_written = text.is_some_and(|text| storage.set_item(name, text).is_ok());
    if !is_written {
        let _ = storage.remove_item(name);
    }
    is_written
}

fn read_history_state() -> Option<String> {
    window().history().ok()?.state().ok()?.as_string()
}

/// Returns false on failure.
fn write_history_state(state: &JsValue) -> bool {
    window()
        .history()
        .and_then(|history| history.replace_state(state, ""))
        .is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::input::UserInput;

    /// Users' browsers and files hold this format. Never change this text.
    const VERSION_1: &str = r#"{"gresmap":1,"sources":[["","p"],["gres.conf","g"]],"is_example":false,"before":[["","q"]],"release":"24.11","upgrade_to":"26.05","matches":["n1"],"requests":["-n1","-n2"],"timeline":"-n3","generator":[["style","both"],["types","full"],["shard","4"],["sockets","numa"],["defaults","yes"]]}"#;

    #[test]
    fn version_1_round_trips_completely() {
        let documents = parse_documents(&format!("{VERSION_1}\n{{\n{VERSION_1}"));
        assert_eq!(documents.len(), 2);
        for document in documents {
            assert_eq!(UserInput::from(document).to_document().to_json(), VERSION_1);
        }
    }
}

//! The workspaces in IndexedDB.
//!
//! A record never changes. Each save adds one under a new key and deletes the one that it was
//! derived from, so two tabs that edit the same workspace end with one record each.

use std::fmt;
use std::str::FromStr;

use idb::{DatabaseEvent, Factory, ObjectStoreParams, Transaction, TransactionMode};
use wasm_bindgen::JsValue;
use web_sys::js_sys::{Date, Math};

const DATABASE_NAME: &str = "gresmap";
const DATABASE_VERSION: u32 = 1;
/// From the text of a [`RecordKey`] to the JSON of a document.
const STORE_NAME: &str = "workspaces";

pub struct Database(idb::Database);

/// Holds all that a list of workspaces shows, so that listing them reads no document. Its text
/// sorts by time.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordKey {
    /// Milliseconds since the Unix epoch.
    pub saved_ms: u64,
    random_number: u32,
    pub title: String,
}

#[derive(Debug, thiserror::Error)]
#[error("The browser's storage could not be used.")]
pub struct DatabaseError;

impl From<idb::Error> for DatabaseError {
    fn from(_: idb::Error) -> Self {
        Self
    }
}

impl RecordKey {
    pub fn generate(title: String) -> Self {
        Self {
            saved_ms: Date::now() as u64,
            random_number: (Math::random() * f64::from(u32::MAX)) as u32,
            title,
        }
    }

    fn to_js_value(&self) -> JsValue {
        self.to_string().into()
    }
}

impl fmt::Display for RecordKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            saved_ms,
            random_number,
            title,
        } = self;
        write!(formatter, "{saved_ms:015} {random_number} {title}")
    }
}

impl FromStr for RecordKey {
    type Err = DatabaseError;

    fn from_str(text: &str) -> Result<Self, DatabaseError> {
        let (saved_ms, rest) = text.split_once(' ').ok_or(DatabaseError)?;
        let (random_number, title) = rest.split_once(' ').ok_or(DatabaseError)?;
        Ok(Self {
            saved_ms: saved_ms.parse().map_err(|_| DatabaseError)?,
            random_number: random_number.parse().map_err(|_| DatabaseError)?,
            title: title.to_owned(),
        })
    }
}

impl Database {
    pub async fn open() -> Result<Self, DatabaseError> {
        let mut request = Factory::new()?.open(DATABASE_NAME, Some(DATABASE_VERSION))?;
        request.on_upgrade_needed(|event| {
            if let Ok(database) = event.database() {
                // Without the store, every transaction reports an error.
                let _ = database.create_object_store(STORE_NAME, ObjectStoreParams::new());
            }
        });
        Ok(Self(request.await?))
    }

    /// The most recently saved comes first.
    pub async fn list_keys(&self) -> Result<Vec<RecordKey>, DatabaseError> {
        let transaction = self.begin_transaction(TransactionMode::ReadOnly)?;
        let store = transaction.object_store(STORE_NAME)?;
        let keys = store.get_all_keys(None, None)?.await?;
        let keys = keys.iter().rev();
        Ok(keys
            .filter_map(|key| key.as_string()?.parse().ok())
            .collect())
    }

    /// Returns `None` if another tab has superseded or deleted the record.
    pub async fn read_record(&self, key: &RecordKey) -> Result<Option<String>, DatabaseError> {
        let transaction = self.begin_transaction(TransactionMode::ReadOnly)?;
        let store = transaction.object_store(STORE_NAME)?;
        let value = store.get(key.to_js_value())?.await?;
        Ok(value.and_then(|value| value.as_string()))
    }

    /// Deletes the record of `removed_key` and adds `record`, atomically. The commit starts in this
    /// call and not on the first poll, so that it also starts while the page unloads.
    pub fn replace_record(
        &self,
        removed_key: Option<&RecordKey>,
        record: Option<(&RecordKey, &str)>,
    ) -> impl Future<Output = Result<(), DatabaseError>> + use<> {
        let start_commit = || -> Result<_, DatabaseError> {
            let transaction = self.begin_transaction(TransactionMode::ReadWrite)?;
            let store = transaction.object_store(STORE_NAME)?;
            if let Some((key, json)) = record {
                store.put(&json.into(), Some(&key.to_js_value()))?;
            }
            if let Some(key) = removed_key {
                store.delete(key.to_js_value())?;
            }
            Ok(transaction.commit()?.into_future())
        };
        let commit = start_commit();
        async move {
            if commit?.await?.is_aborted() {
                return Err(DatabaseError);
            }
            Ok(())
        }
    }

    fn begin_transaction(&self, mode: TransactionMode) -> Result<Transaction, idb::Error> {
        self.0.transaction(&[STORE_NAME], mode)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Users' browsers hold keys in this format. Never change this text.
    const STORED_KEY: &str = "001799400000000 42 rack 7";

    #[test]
    fn a_stored_key_round_trips() {
        let key: RecordKey = STORED_KEY.parse().unwrap();
        assert_eq!((key.saved_ms, &*key.title), (1_799_400_000_000, "rack 7"));
        assert_eq!(key.to_string(), STORED_KEY);
    }
}

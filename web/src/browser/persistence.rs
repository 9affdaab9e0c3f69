//! Restores the workspace when the page opens, and stores it soon after each change.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use gloo::events::{EventListener, EventListenerOptions};
use gloo::timers::callback::Timeout;
use gloo::utils::{document, window};
use gresmap::document::Document;
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::database::{Database, DatabaseError, RecordKey};
use super::tab_storage::{self, RecordStatus};
use super::{address, journal};
use crate::state::action::{Action, OpenedWorkspace};
use crate::state::examples;
use crate::state::input::{UserInput, WorkspaceId};

/// static/boot.js dispatches it before it reads the tab's storage.
const CRASH_EVENT: &str = "gresmap-crash";
const SAVE_DELAY_MS: u32 = 150;
/// Saving a larger input blocks the page noticeably, so it waits for a longer pause.
const LARGE_INPUT_BYTES: usize = 100_000;
const LARGE_INPUT_SAVE_DELAY_MS: u32 = 1500;

pub struct Persistence {
    /// `None` if the browser forbids it.
    database: Option<Database>,
    /// The workspaces that this tab has opened.
    records: RefCell<BTreeMap<WorkspaceId, Record>>,
    /// The open workspace, while its last change is not saved.
    unsaved_input: RefCell<Option<UserInput>>,
    /// The input of the link in the address. The link stays there until that input changes.
    linked_input: RefCell<Option<UserInput>>,
    save_timer: Cell<Option<Timeout>>,
    /// The transactions in progress that have no journal entry. An unload could lose them.
    unjournaled_save_count: Cell<usize>,
    has_reported_failure: Cell<bool>,
    dispatch: RefCell<Callback<Action>>,
}

/// A workspace, and what the database has of it.
struct Record {
    key: Option<RecordKey>,
    input: UserInput,
    status: SaveStatus,
}

#[derive(Clone, Copy, PartialEq)]
enum SaveStatus {
    /// `input` is in the database or on its way there, or it is an untouched example or link.
    Saved,
    Failed,
}

impl Persistence {
    /// Opens the link in the address, or else this tab's workspace, the most recently stored one,
    /// or the default example.
    pub async fn start() -> (Rc<Self>, OpenedWorkspace) {
        let persistence = Rc::new(Self {
            database: Database::open().await.ok(),
            records: RefCell::default(),
            unsaved_input: RefCell::default(),
            linked_input: RefCell::default(),
            save_timer: Cell::default(),
            unjournaled_save_count: Cell::default(),
            has_reported_failure: Cell::default(),
            dispatch: RefCell::default(),
        });
        let keys = persistence.list_keys().await.unwrap_or_default();
        let mut opened = persistence.restore_tab(&keys);
        let link = address::read_link();
        if let Some(Ok(document)) = &link {
            opened = Some(persistence.register_link(document.clone()));
        }
        if opened.is_none()
            && let Some(key) = keys.first()
        {
            opened = persistence.load_workspace(key).await.ok();
        }
        let mut opened = opened.unwrap_or_else(|| examples::DEFAULT.to_workspace());
        if let Some(Err(error)) = link {
            opened.view.notice = Some(error.to_string());
        }
        // If the analysis crashes, the crash screen finds the input in the tab's storage.
        persistence.save_input(&opened.input);
        (persistence, opened)
    }

    /// Starts to report to `dispatch`, for as long as the returned listeners exist.
    pub fn connect(self: &Rc<Self>, dispatch: Callback<Action>) -> Vec<EventListener> {
        self.dispatch.replace(dispatch);
        // A failure before this call was reported to no one.
        self.has_reported_failure.set(false);
        self.report_status();
        let persistence = Rc::clone(self);
        let options = EventListenerOptions::enable_prevent_default();
        let on_unload =
            EventListener::new_with_options(&window(), "beforeunload", options, move |event| {
                persistence.flush();
                if persistence.has_failed() || persistence.unjournaled_save_count.get() > 0 {
                    // The browser then asks for confirmation.
                    event.prevent_default();
                }
            });
        let [on_hide, on_crash] = ["visibilitychange", CRASH_EVENT].map(|event_type| {
            let persistence = Rc::clone(self);
            EventListener::new(&document(), event_type, move |_| persistence.flush())
        });
        let persistence = Rc::clone(self);
        let on_link = EventListener::new(&window(), "hashchange", move |_| persistence.open_link());
        vec![on_unload, on_hide, on_crash, on_link]
    }

    /// Schedules a save of `input`, which has just changed or been opened.
    pub fn schedule_save(self: &Rc<Self>, input: &UserInput) {
        let previous = self.unsaved_input.replace(Some(input.clone()));
        if let Some(previous) = previous.filter(|previous| previous.id != input.id) {
            self.save_input(&previous);
        }
        if self.linked_input.borrow().as_ref() != Some(input) {
            self.linked_input.take();
            address::remove_link();
        }
        let delay_ms = if input.byte_count() > LARGE_INPUT_BYTES {
            LARGE_INPUT_SAVE_DELAY_MS
        } else {
            SAVE_DELAY_MS
        };
        let persistence = Rc::clone(self);
        let timer = Timeout::new(delay_ms, move || persistence.flush());
        self.save_timer.set(Some(timer));
    }

    /// Saves the last change now.
    pub fn flush(self: &Rc<Self>) {
        if let Some(input) = self.unsaved_input.take() {
            self.save_input(&input);
        }
    }

    pub fn get_key(&self, id: WorkspaceId) -> Option<RecordKey> {
        self.records.borrow().get(&id)?.key.clone()
    }

    /// Replays the journal first, so that no entry outlives a later change to its record.
    pub async fn list_keys(&self) -> Result<Vec<RecordKey>, DatabaseError> {
        let database = self.get_database()?;
        for entry in journal::list_entries() {
            let record = Some((&entry.key, entry.json.as_str()));
            let commit = database.replace_record(entry.removed_key.as_ref(), record);
            if commit.await.is_ok() {
                journal::remove_entry(&entry.key);
            }
        }
        database.list_keys().await
    }

    /// Has the secrets only if this tab has seen them.
    pub async fn load_workspace(&self, key: &RecordKey) -> Result<OpenedWorkspace, DatabaseError> {
        for record in self.records.borrow().values() {
            if record.key.as_ref() == Some(key) {
                return Ok(record.input.clone().into());
            }
        }
        let json = match tab_storage::read_unmasked_document(key) {
            Some(json) => Some(json),
            None => self.get_database()?.read_record(key).await?,
        };
        let document = Document::from_json(&json.unwrap_or_default()).map_err(|_| DatabaseError)?;
        let opened = OpenedWorkspace::from(document);
        self.set_record(&opened.input, Some(key.clone()));
        Ok(opened)
    }

    pub async fn delete_workspace(&self, key: &RecordKey) -> Result<(), DatabaseError> {
        tab_storage::write_unmasked_document(key, None);
        self.records
            .borrow_mut()
            .retain(|_, record| record.key.as_ref() != Some(key));
        self.get_database()?.replace_record(Some(key), None).await
    }

    fn get_database(&self) -> Result<&Database, DatabaseError> {
        self.database.as_ref().ok_or(DatabaseError)
    }

    /// Returns the workspace that this tab had open, and stores what the database lacks.
    fn restore_tab(self: &Rc<Self>, keys: &[RecordKey]) -> Option<OpenedWorkspace> {
        let status = tab_storage::read_record_status();
        let mut documents = tab_storage::read_documents().into_iter();
        let opened = OpenedWorkspace::from(documents.next()?);
        for document in documents {
            self.save_input(&document.into());
        }
        match status {
            RecordStatus::Stored(key) if keys.contains(&key) => {
                self.set_record(&opened.input, Some(key));
            }
            RecordStatus::Unneeded => self.set_record(&opened.input, None),
            _ => self.save_input(&opened.input),
        }
        Some(opened)
    }

    fn open_link(&self) {
        let action = match address::read_link() {
            Some(Ok(document)) => Action::OpenWorkspace(Box::new(self.register_link(document))),
            Some(Err(error)) => Action::ShowNotice(error.to_string()),
            None => return,
        };
        self.dispatch.borrow().emit(action);
    }

    fn register_link(&self, document: Document) -> OpenedWorkspace {
        let opened = OpenedWorkspace::from(document);
        self.set_record(&opened.input, None);
        self.linked_input.replace(Some(opened.input.clone()));
        opened
    }

    fn set_record(&self, input: &UserInput, key: Option<RecordKey>) {
        let record = Record {
            key,
            input: input.clone(),
            status: SaveStatus::Saved,
        };
        self.records.borrow_mut().insert(input.id, record);
    }

    fn is_saved(&self, input: &UserInput) -> bool {
        match self.records.borrow().get(&input.id) {
            Some(record) if record.status == SaveStatus::Failed => false,
            Some(record) if record.input == *input => true,
            Some(record) if record.key.is_some() => false,
            _ => examples::is_untouched(input),
        }
    }

    fn save_input(self: &Rc<Self>, input: &UserInput) {
        let document = input.to_document();
        let json = document.to_json();
        let previous_key = self.get_key(input.id);
        if self.is_saved(input) {
            tab_storage::write_open_document(&json, previous_key.as_ref());
            return;
        }

        let key = RecordKey::generate(input.format_title());
        self.set_record(input, Some(key.clone()));
        if let Some(previous_key) = &previous_key {
            tab_storage::write_unmasked_document(previous_key, None);
        }
        tab_storage::write_open_document(&json, Some(&key));
        let masked_document = document.mask_secrets();
        let masked_json = if masked_document == document {
            json
        } else {
            tab_storage::write_unmasked_document(&key, Some(&json));
            masked_document.to_json()
        };
        self.write_record(input.id, previous_key, key, &masked_json);
    }

    fn write_record(
        self: &Rc<Self>,
        id: WorkspaceId,
        previous_key: Option<RecordKey>,
        key: RecordKey,
        json: &str,
    ) {
        let commit = self
            .get_database()
            .map(|database| database.replace_record(previous_key.as_ref(), Some((&key, json))));
        let is_journaled = journal::write_entry(&key, json, previous_key.as_ref());
        if !is_journaled {
            self.unjournaled_save_count.update(|count| count + 1);
        }
        let persistence = Rc::clone(self);
        spawn_local(async move {
            let is_committed = match commit {
                Ok(commit) => commit.await.is_ok(),
                Err(DatabaseError) => false,
            };
            if is_journaled {
                journal::remove_entry(&key);
            } else {
                persistence.unjournaled_save_count.update(|count| count - 1);
            }
            if !is_committed
                && let Some(record) = persistence.records.borrow_mut().get_mut(&id)
                && record.key == Some(key)
            {
                record.key = previous_key;
                record.status = SaveStatus::Failed;
            }
            persistence.report_status();
        });
    }

    fn has_failed(&self) -> bool {
        let records = self.records.borrow();
        let mut records = records.values();
        records.any(|record| record.status == SaveStatus::Failed)
    }

    fn report_status(&self) {
        let has_failed = self.has_failed();
        if self.has_reported_failure.replace(has_failed) != has_failed {
            let action = Action::SetStorageFailure(has_failed);
            self.dispatch.borrow().emit(action);
        }
    }
}

//! Lists the files that the user dropped or chose, without reading any.

use std::path::PathBuf;

use gloo::file::File;
use gresmap::files::{Location, is_skipped_name, move_config_files_first};
use wasm_bindgen::JsCast;
use wasm_bindgen::prelude::{Closure, JsValue, wasm_bindgen};
use wasm_bindgen_futures::JsFuture;
use web_sys::js_sys::{Array, Promise};
use web_sys::{DataTransfer, FileList};

use super::cache::FileCache;
use super::error::{MAX_DIRECTORY_ENTRIES, ReadError};
use crate::browser::modules::load_module;

#[wasm_bindgen]
extern "C" {
    /// The exports of web/modules/directories.js.
    type DirectoriesModule;

    #[wasm_bindgen(method, js_name = listDroppedDirectory)]
    fn list_dropped_directory(
        this: &DirectoriesModule,
        root: &JsValue,
        is_skipped: &JsValue,
        max_entry_count: usize,
    ) -> Promise;

    #[wasm_bindgen(method, js_name = listChosenDirectory)]
    fn list_chosen_directory(
        this: &DirectoriesModule,
        files: &JsValue,
        is_skipped: &JsValue,
        max_entry_count: usize,
    ) -> Promise;

    type FoundFile;

    #[wasm_bindgen(method, getter, js_name = relativePath)]
    fn relative_path(this: &FoundFile) -> String;

    #[wasm_bindgen(method, getter)]
    fn file(this: &FoundFile) -> Option<web_sys::File>;

    // web-sys has no bindings for the members with a vendor prefix.
    type DroppedData;

    #[wasm_bindgen(method, getter)]
    fn items(this: &DroppedData) -> JsValue;

    type DroppedItem;

    #[wasm_bindgen(method, js_name = webkitGetAsEntry)]
    fn get_entry(this: &DroppedItem) -> Option<DroppedEntry>;

    #[wasm_bindgen(method, js_name = getAsFile)]
    fn get_file(this: &DroppedItem) -> Option<web_sys::File>;

    type DroppedEntry;

    #[wasm_bindgen(method, getter, js_name = isDirectory)]
    fn is_directory(this: &DroppedEntry) -> bool;

    #[wasm_bindgen(method, getter)]
    fn name(this: &DroppedEntry) -> String;

    type ChosenFile;

    #[wasm_bindgen(method, getter, js_name = webkitRelativePath)]
    fn path(this: &ChosenFile) -> String;
}

/// What the user dropped or chose. The browser revokes access once the event has been handled, so
/// this is created during the event.
pub struct Selection(Vec<SelectedItem>);

enum SelectedItem {
    File(web_sys::File),
    DroppedDirectory(DroppedEntry),
    ChosenDirectory { name: String, files: Array },
}

impl Selection {
    pub fn from_transfer(transfer: &DataTransfer) -> Self {
        let mut items = Vec::new();
        for item in Array::from(&transfer.unchecked_ref::<DroppedData>().items()).iter() {
            let item: DroppedItem = item.unchecked_into();
            match item.get_entry().filter(DroppedEntry::is_directory) {
                Some(entry) => items.push(SelectedItem::DroppedDirectory(entry)),
                None => items.extend(item.get_file().map(SelectedItem::File)),
            }
        }
        Self(items)
    }

    /// `files` are those of a file picker, a directory picker or the clipboard.
    pub fn from_file_list(files: &FileList) -> Self {
        let first_path = files
            .get(0)
            .map(|file| file.unchecked_into::<ChosenFile>().path());
        let files = Array::from(files);
        if let Some((name, _)) = first_path.unwrap_or_default().split_once('/') {
            let name = name.to_owned();
            return Self(vec![SelectedItem::ChosenDirectory { name, files }]);
        }
        let files = files.iter().map(JsValue::unchecked_into);
        Self(files.map(SelectedItem::File).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the location of each file, and adds the files to `cache`.
    pub(super) async fn list_files(
        self,
        cache: &mut FileCache,
    ) -> Result<Vec<Location>, ReadError> {
        let is_skipped =
            Closure::<dyn Fn(String) -> bool>::new(|name: String| is_skipped_name(&name));
        let is_skipped = is_skipped.as_ref();
        let mut locations = Vec::new();
        for item in self.0 {
            let (directory_name, listing) = match item {
                SelectedItem::File(file) => {
                    locations.push(Location {
                        path: cache.add_named_file(file.into()),
                        relative_path: None,
                    });
                    continue;
                }
                SelectedItem::DroppedDirectory(entry) => {
                    let module: DirectoriesModule = load_module("directories").await?;
                    let listing =
                        module.list_dropped_directory(&entry, is_skipped, MAX_DIRECTORY_ENTRIES);
                    (entry.name(), listing)
                }
                SelectedItem::ChosenDirectory { name, files } => {
                    let module: DirectoriesModule = load_module("directories").await?;
                    let listing =
                        module.list_chosen_directory(&files, is_skipped, MAX_DIRECTORY_ENTRIES);
                    (name, listing)
                }
            };
            locations.extend(add_directory(directory_name, listing, cache).await?);
        }
        Ok(locations)
    }
}

async fn add_directory(
    directory_name: String,
    listing: Promise,
    cache: &mut FileCache,
) -> Result<Vec<Location>, ReadError> {
    let Ok(found_files) = JsFuture::from(listing).await else {
        return Err(ReadError::UnlistedDirectory { directory_name });
    };
    if found_files.is_undefined() {
        return Err(ReadError::TooManyEntries { directory_name });
    }
    let directory: PathBuf = cache.add_directory(&directory_name);
    let mut locations = Vec::new();
    for found in found_files.unchecked_into::<Array>().iter() {
        let found: FoundFile = found.unchecked_into();
        let relative_path = found.relative_path();
        let path = directory.join(&relative_path);
        if let Some(file) = found.file() {
            cache.add_file(&path, File::from(file));
        }
        let relative_path = Some(relative_path);
        locations.push(Location {
            path,
            relative_path,
        });
    }
    Ok(move_config_files_first(locations))
}

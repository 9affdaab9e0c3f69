//! Downloads the user's files, and says which secrets they lack.

use gresmap::secrets::{MASK, list_masked_lines};
use itertools::Itertools;
use wasm_bindgen_futures::spawn_local;

use crate::browser::export::{download_archive, download_file};
use crate::components::page::Page;
use crate::state::action::Action;
use crate::state::files::UsedNames;

const ARCHIVE_NAME: &str = "gresmap-files.zip";

pub fn download_one_file(source_index: usize, page: &Page) {
    let path = &page.files()[source_index].summary.file_name;
    let file_name = list_components(path).last().unwrap_or_default();
    download_file(file_name, &page.input().sources[source_index].text);
    report_missing_secrets(source_index..source_index + 1, page);
}

pub fn download_all_files(page: &Page) {
    let mut used_names = UsedNames::default();
    let mut paths = Vec::new();
    let mut texts = Vec::new();
    for (file, source) in page.files().iter().zip(&page.input().sources) {
        let path = list_components(&file.summary.file_name).join("/");
        paths.push(used_names.reserve_numbered(&path));
        texts.push(source.text.clone());
    }
    report_missing_secrets(0..paths.len(), page);
    start_archive_download(ARCHIVE_NAME, paths, texts, page);
}

/// Downloads a ZIP archive in which each of `paths` has the text at the same index, or shows why not.
pub fn start_archive_download(
    name: &'static str,
    paths: Vec<String>,
    texts: Vec<String>,
    page: &Page,
) {
    let dispatcher = page.dispatcher.clone();
    spawn_local(async move {
        if let Err(error) = download_archive(name, paths, texts).await {
            dispatcher.dispatch(Action::ShowNotice(error.to_string()));
        }
    });
}

/// Leaves out the components that could lead out of the directory that an archive is unpacked in.
fn list_components(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '\\', ':'])
        .filter(|component| !matches!(*component, "" | "." | ".."))
}

/// Shows a notice if one of the files has the mask in place of a secret.
pub fn report_missing_secrets(source_indexes: impl Iterator<Item = usize>, page: &Page) {
    if let Some(description) = describe_missing_secrets(source_indexes, page) {
        page.dispatch(Action::ShowNotice(description));
    }
}

pub fn describe_missing_secrets(
    source_indexes: impl Iterator<Item = usize>,
    page: &Page,
) -> Option<String> {
    let mut locations = Vec::new();
    for index in source_indexes {
        for line in list_masked_lines(&page.input().sources[index].text) {
            locations.push(format!("{}:{line}", page.files()[index].summary.file_name));
        }
    }
    if locations.is_empty() {
        return None;
    }
    Some(format!(
        "Secrets are not stored, so these lines have {MASK} in place of their values: {}. \
         Put the values back before you install the file.",
        locations.join(", ")
    ))
}

//! Converts between `file:` URIs and paths.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ENCODED_CHARACTERS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Returns `None` unless `uri` is that of a file with an absolute path.
pub fn convert_to_path(uri: &Uri) -> Option<PathBuf> {
    let is_file = uri.scheme()?.as_str().eq_ignore_ascii_case("file");
    let path = percent_decode_str(uri.path().as_str()).decode_utf8().ok()?;
    (is_file && path.starts_with('/')).then(|| PathBuf::from(&*path))
}

pub fn convert_to_uri(path: &Path) -> Option<Uri> {
    let encoded_path = utf8_percent_encode(path.to_str()?, ENCODED_CHARACTERS);
    format!("file://{encoded_path}").parse().ok()
}

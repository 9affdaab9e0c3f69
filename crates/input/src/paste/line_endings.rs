//! Converts bare carriage returns to line feeds.

use std::borrow::Cow;

/// Returns `text` with a line feed for each carriage return that ends a line on its own.
///
/// To Slurm a carriage return is a space, so with `is_conf_file` one is converted only if the text
/// has no other line ending.
pub fn convert_carriage_returns(text: &str, is_conf_file: bool) -> Cow<'_, str> {
    if !text.contains('\r') {
        return Cow::Borrowed(text);
    }
    let has_inner_return = |line: &str| line.trim_matches('\r').contains('\r');
    if !text.trim_end().contains('\n') && text.trim_end().contains('\r') {
        return Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n"));
    }
    if is_conf_file || !text.lines().any(has_inner_return) {
        return Cow::Borrowed(text);
    }
    let mut converted = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let content = line.trim_matches(['\r', '\n']);
        if content.contains('\r') {
            converted.extend([&content.replace('\r', "\n"), "\n"]);
        } else {
            converted.push_str(line);
        }
    }
    Cow::Owned(converted)
}

//! The share link in the page's address.

use gloo::utils::window;
use gresmap::document::Document;
use gresmap::link::{self, DecodeError};

/// Returns the page's address without its fragment, and the fragment.
fn split_address() -> Option<(String, String)> {
    let address = window().location().href().ok()?;
    let (page_url, fragment) = address.split_once('#')?;
    Some((page_url.to_owned(), fragment.to_owned()))
}

/// Returns `None` if the address has no share link.
pub fn read_link() -> Option<Result<Document, DecodeError>> {
    let (_, fragment) = split_address()?;
    let is_link = fragment.starts_with(link::PREFIX);
    is_link.then(|| link::decode(&fragment))
}

pub fn remove_link() {
    let Some((page_url, _)) = split_address() else {
        return;
    };
    // If this fails, a reload opens the link again. The edits are stored apart from it.
    let _ = window()
        .history()
        .and_then(|history| history.replace_state_with_url(&history.state()?, "", Some(&page_url)));
}

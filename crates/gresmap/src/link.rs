//! Share links: a [`Document`] as the fragment of a URL, which browsers never send to a server.
//!
//! A fragment is [`PREFIX`] and then the document's JSON, compressed with raw DEFLATE and encoded
//! as base64url without padding.
//!
//! ```
//! use gresmap::document::Document;
//! use gresmap::{Source, link};
//!
//! let document = Document::new(vec![Source::pasted("NodeName=gpu01 Gres=gpu:4")]);
//! let fragment = link::encode(&document);
//! assert!(fragment.starts_with("z1."));
//! assert_eq!(link::decode(&fragment), Ok(document));
//! ```

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};

use crate::document::{Document, DocumentError};

/// Identifies the encoding of the rest of a fragment. The document has a separate format version.
pub const PREFIX: &str = "z1.";

/// The maximum size of a link's JSON, in bytes. DEFLATE can expand its input a thousandfold.
pub const MAX_JSON_BYTES: usize = 16 << 20;

/// Why a fragment cannot be opened.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum DecodeError {
    /// The prefix, the base64 or the DEFLATE stream is invalid or truncated.
    #[error("This link is damaged. It may have been cut short, or broken over two lines.")]
    Malformed,
    /// The JSON exceeds [`MAX_JSON_BYTES`].
    #[error(
        "This link holds over {} MB, which is more than gresmap opens.",
        MAX_JSON_BYTES >> 20
    )]
    TooLarge,
    /// The JSON is not a document of a supported version.
    #[error(transparent)]
    InvalidDocument(DocumentError),
}

/// Returns the fragment for `document`, without the leading `#`.
pub fn encode(document: &Document) -> String {
    let json = document.to_json();
    let mut compressed = Vec::new();
    // Reading from a slice into a Vec cannot fail.
    let _ =
        DeflateEncoder::new(json.as_bytes(), Compression::default()).read_to_end(&mut compressed);
    format!("{PREFIX}{}", URL_SAFE_NO_PAD.encode(compressed))
}

/// Returns the document in `fragment`, which has no leading `#`. Trailing punctuation is ignored.
pub fn decode(fragment: &str) -> Result<Document, DecodeError> {
    let Some(payload) = fragment.strip_prefix(PREFIX) else {
        return Err(DecodeError::Malformed);
    };
    let Ok(compressed) = URL_SAFE_NO_PAD.decode(trim_punctuation(payload)) else {
        return Err(DecodeError::Malformed);
    };
    let json = decompress(&compressed)?;
    Document::from_json(&String::from_utf8_lossy(&json)).map_err(DecodeError::InvalidDocument)
}

/// Returns the fragment of `text`, if all of `text` is a share link or its fragment.
pub fn find_fragment(text: &str) -> Option<&str> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let fragment = text.split_once('#').map_or(text, |(_, fragment)| fragment);
    let is_link = fragment.starts_with(PREFIX) && !text.contains(char::is_whitespace);
    is_link.then_some(fragment)
}

/// Returns the document in `text`, which is its JSON or a share link. The result is `None` for any
/// other text, including other programs' JSON.
pub fn detect_document(text: &str) -> Option<Result<Document, DecodeError>> {
    let json = text.trim_start_matches('\u{feff}').trim_start();
    if json.starts_with('{') && json.contains("\"gresmap\"") {
        return Some(Document::from_json(json).map_err(DecodeError::InvalidDocument));
    }
    find_fragment(text).map(decode)
}

/// Removes the punctuation of the sentence around a link, which chat programs take as part of the
/// URL. A browser percent-encodes some of it. No base64url digit is removed, except in an escape.
fn trim_punctuation(mut payload: &str) -> &str {
    let is_punctuation =
        |character: char| !(character.is_ascii_alphanumeric() || matches!(character, '-' | '_'));
    loop {
        payload = payload.trim_end_matches(is_punctuation);
        match payload.rsplit_once('%') {
            Some((start, escape)) if escape.len() == 2 => payload = start,
            _ => return payload,
        }
    }
}

/// Stops as soon as the output exceeds [`MAX_JSON_BYTES`].
fn decompress(compressed: &[u8]) -> Result<Vec<u8>, DecodeError> {
    let mut decoder = DeflateDecoder::new(compressed);
    let mut json = Vec::new();
    decoder
        .by_ref()
        .take(MAX_JSON_BYTES as u64 + 1)
        .read_to_end(&mut json)
        .map_err(|_| DecodeError::Malformed)?;
    if json.len() > MAX_JSON_BYTES {
        return Err(DecodeError::TooLarge);
    }
    let trailing_bytes = decoder.into_inner();
    if !trailing_bytes.is_empty() {
        return Err(DecodeError::Malformed);
    }
    Ok(json)
}

//! Encoding and decoding of share links.

use gresmap::Source;
use gresmap::document::Document;
use gresmap::link::{self, DecodeError, MAX_JSON_BYTES, PREFIX};

fn build_large_document() -> Document {
    let text: String = (0..20_000)
        .map(|number| format!("NodeName=né{number} RealMemory={}\n", number * number))
        .collect();
    Document::new(vec![Source::pasted(text)])
}

fn build_document_of_size(json_bytes: usize) -> Document {
    let overhead = Document::new(vec![Source::pasted("")]).to_json().len();
    Document::new(vec![Source::pasted("a".repeat(json_bytes - overhead))])
}

fn get_error_message(fragment: &str) -> String {
    link::decode(fragment).unwrap_err().to_string()
}

#[test]
fn round_trip_preserves_the_document() {
    let document = build_large_document();
    assert_eq!(link::decode(&link::encode(&document)), Ok(document));
}

/// A browser's CompressionStream wrote this link. Users keep such links, so never edit the inputs.
#[test]
fn version_1_link_decodes_completely() {
    let expected = Document::from_json(include_str!("inputs/version-1.json")).unwrap();
    let fragment = include_str!("inputs/version-1.link").trim();
    assert_eq!(link::decode(fragment), Ok(expected));
}

#[test]
fn trailing_punctuation_is_ignored() {
    let fragment = include_str!("inputs/version-1.link").trim();
    let expected = link::decode(fragment).unwrap();
    for suffix in [".", ")", ").", "%3E,", "%22", "%E2%80%9D", "。"] {
        let result = link::decode(&format!("{fragment}{suffix}"));
        assert_eq!(result.as_ref(), Ok(&expected), "suffix {suffix}");
    }
}

#[test]
fn every_truncation_is_malformed() {
    let fragment = include_str!("inputs/version-1.link").trim();
    for length in 0..fragment.len() {
        let result = link::decode(&fragment[..length]);
        assert_eq!(result, Err(DecodeError::Malformed), "length {length}");
    }
}

#[test]
fn corrupted_links_are_malformed() {
    let fragment = link::encode(&build_large_document());
    for corrupted in [
        fragment[..PREFIX.len() + 8000].to_owned(),
        fragment.replacen('.', ". ", 1),
        fragment.replacen(PREFIX, "z2.", 1),
        format!("{fragment}AAAA"),
    ] {
        assert_eq!(
            get_error_message(&corrupted),
            "This link is damaged. It may have been cut short, or broken over two lines."
        );
    }
}

#[test]
fn unsupported_documents_are_rejected() {
    let unversioned = Document::default();
    assert!(get_error_message(&link::encode(&unversioned)).contains("not a workspace"));

    let newer = Document {
        gresmap: 99,
        ..Document::default()
    };
    assert!(get_error_message(&link::encode(&newer)).contains("newer gresmap"));
}

#[test]
fn size_limit_is_inclusive() {
    let largest = link::encode(&build_document_of_size(MAX_JSON_BYTES));
    assert!(link::decode(&largest).is_ok());

    let oversized = link::encode(&build_document_of_size(MAX_JSON_BYTES + 1));
    assert_eq!(
        get_error_message(&oversized),
        "This link holds over 16 MB, which is more than gresmap opens."
    );
}

//! What a cluster's users get: the form, the answer, the data file and the static pages.

mod answers;
#[path = "../common/mod.rs"]
mod common;
mod data_file;
mod form;
mod pages;

use gresmap::document::Document;
use gresmap::{Analysis, Source};

const SITE: &str = include_str!("../../../../static/examples/site.txt");

/// The example site, with the first occurrence of each pattern replaced.
fn create_site(replacements: &[(&str, &str)]) -> Document {
    let mut text = SITE.to_owned();
    for (pattern, replacement) in replacements {
        assert!(text.contains(pattern), "the site has no {pattern:?}");
        text = text.replacen(pattern, replacement, 1);
    }
    Document::new(vec![Source::pasted(text)])
}

fn analyze_document(document: &Document) -> Analysis {
    gresmap::Session::default().update(&document.sources, &document.settings())
}

//! Opens arbitrary text as a stored document, and runs the analyses that the page runs on one.
#![no_main]

use gresmap::document::Document;
use gresmap::{Session, Timeline, generate, report, timeline};

libfuzzer_sys::fuzz_target!(|json: &str| open_document(json));

fn open_document(json: &str) {
    let Ok(document) = Document::from_json(json) else {
        return;
    };
    assert_eq!(
        Document::from_json(&document.to_json()).as_ref(),
        Ok(&document)
    );

    let settings = document.settings();
    let before = Session::default().update(&document.before, &settings);
    let after = Session::default().update(&document.sources, &settings);
    generate::generate_config(&after, &document.generator_options());

    let mut timeline = Timeline::from_analysis(&before);
    for command in timeline::split_commands(&document.timeline) {
        timeline.run_command(command, &before.cluster);
    }
    let requests: Vec<&str> = document.requests.iter().map(String::as_str).collect();
    report::build_comparison(&before, &after, &timeline, &requests);
}

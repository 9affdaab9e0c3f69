//! Runs the language server's queries on a configuration file or, if the text starts with `#!`, on
//! a job script. The cursor is in the middle of the text.
#![no_main]

use std::sync::LazyLock;

use gresmap::editor::{
    Cursor, Language, check_script, find_definitions, find_hover, list_completions_at,
};
use gresmap::{Analysis, ConfigKind, Settings, Source};

const CLUSTER_CONFIG: &str = include_str!("../cluster.conf");

static ANALYSIS: LazyLock<Analysis> =
    LazyLock::new(|| Analysis::of(&[Source::pasted(CLUSTER_CONFIG)], &Settings::default()));

libfuzzer_sys::fuzz_target!(|text: &str| run_queries(text));

fn run_queries(text: &str) {
    let language = if text.starts_with("#!") {
        check_script(text, &ANALYSIS);
        Language::Script
    } else {
        Language::Config(ConfigKind::Slurm)
    };
    let cursor = Cursor {
        text,
        offset: text.floor_char_boundary(text.len() / 2),
        language,
        analysis: &ANALYSIS,
        source_index: None,
    };
    find_hover(&cursor);
    find_definitions(&cursor);
    let completions = list_completions_at(&cursor);
    assert!(text.is_char_boundary(completions.start));
}

//! Reads a paste in the forms in which it can arrive.

use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::document::Document;
use gresmap::generate::{GeneratedConfig, GeneratorOptions, GresConfStyle, generate_config};
use gresmap::{Analysis, Session, Source, report, text};
use itertools::Itertools;

use crate::common::*;

/// Marks the serial numbers, UUIDs and host names of the inputs.
pub const PRIVATE: &str = "zqx";

pub fn get_cpu_output() -> &'static str {
    HARDWARE.split_once("     GPU0").unwrap().0
}

/// Analyzes `paste`, and checks that CRLF and a bundle give the same hardware.
#[track_caller]
pub fn analyze_hardware(paste: &str) -> Analysis {
    let describe = |analysis: &Analysis| {
        let machines = analysis.profiles.iter().map(report::build_machine);
        let machines = machines.map(|machine| text::format_machine(&machine));
        (machines.collect_vec(), get_problem_rules(analysis))
    };
    let analysis = analyze_paste(paste);
    assert_eq!(
        describe(&analyze_paste(&paste.replace('\n', "\r\n"))),
        describe(&analysis)
    );

    let options = BundleOptions {
        scope: BundleScope::Everything,
        renames_hosts: false,
    };
    let document = Document::new(vec![Source::pasted(paste)]);
    let bundle = build_bundle(&document, &Session::default(), options);
    let shared = bundle.sources.iter().map(|source| &source.text).join("");
    assert!(!shared.contains(PRIVATE), "{shared}");
    assert_eq!(
        describe(&analyze_paste(&shared)),
        describe(&analysis),
        "{shared}"
    );
    analysis
}

/// The minor number of each GPU of the only machine.
#[track_caller]
pub fn list_minors(analysis: &Analysis) -> Vec<Option<u32>> {
    assert_eq!(analysis.profiles.len(), 1);
    let gpus = analysis.profiles[0].machine.gpus.iter();
    gpus.map(|gpu| Some(gpu.minor?.0)).collect()
}

pub fn generate_with_autodetect(analysis: &Analysis) -> GeneratedConfig {
    let options = GeneratorOptions {
        style: GresConfStyle::AutoDetect,
        ..GeneratorOptions::default()
    };
    generate_config(analysis, &options).unwrap()
}

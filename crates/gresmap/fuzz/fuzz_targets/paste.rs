//! Runs every operation that the page runs on a paste. The input's length selects the release.
#![no_main]

use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::document::Document;
use gresmap::generate::{GeneratorOptions, generate_config};
use gresmap::{Analysis, Release, Source, Timeline, fix, map, report};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| process_paste(bytes));

fn process_paste(bytes: &[u8]) {
    let source = Source::pasted(String::from_utf8_lossy(bytes));
    let release = Release::ALL[bytes.len() % Release::ALL.len()];
    let analysis = &Analysis::of(&[source], &release.into());
    report::build_check(analysis);

    let fixes = analysis.findings.iter().flat_map(|finding| &finding.fix);
    fix::apply_edits(&analysis.input.sources, fixes.flat_map(|fix| &fix.edits));

    let config = generate_config(analysis, &GeneratorOptions::default());
    assert_eq!(config.is_some(), !analysis.profiles.is_empty());

    let document = Document {
        sources: analysis.input.sources.clone(),
        ..Document::default()
    };
    let options = BundleOptions {
        scope: BundleScope::Everything,
        renames_hosts: true,
    };
    build_bundle(&document, &gresmap::Session::default(), options);

    let timeline = Timeline::from_analysis(analysis);
    let outcome = timeline
        .scheduler(&analysis.cluster)
        .predict("srun -n2 --gpus=2");
    report::build_job(&outcome, &timeline, analysis);

    let views = map::MapScene::new(
        analysis,
        &timeline,
        [Some(&outcome), None],
        Default::default(),
    )
    .build_views(2);
    let maps = views
        .iter()
        .map(|view| view.draw(analysis, Default::default()));
    map::render_svg_document(maps.collect());
}

//! The static pages of `gresmap docs`.

use gresmap::document::Document;
use gresmap::manual::{build_manual, is_generated_file};
use gresmap::user_guide::{ManualFile, Preset};
use gresmap::{Scheduler, Session, Source};
use itertools::Itertools;

use crate::{analyze_document, create_site};

fn build_files(document: &Document) -> Vec<ManualFile> {
    build_manual(document, &Session::default(), false).unwrap()
}

fn build_page(name: &str, document: &Document) -> String {
    let mut files = build_files(document).into_iter();
    files.find(|file| file.name == name).unwrap().text
}

/// Lists the headings of the examples, after checking that the script of each runs.
fn list_example_headings(document: &Document) -> Vec<String> {
    let analysis = analyze_document(document);
    let page = build_page("examples.md", document);
    let examples = page.split("\n### ").skip(1).map(|example| {
        let script = example
            .split("```")
            .nth(1)
            .unwrap()
            .trim_start_matches("text\n");
        let outcome = Scheduler::idle(&analysis.cluster).predict(script);
        assert!(!outcome.grants().is_empty(), "{script}");
        example.lines().next().unwrap().to_owned()
    });
    examples.collect()
}

#[test]
fn pages_of_the_example_site() {
    let files = build_files(&create_site(&[]));
    let (pages, images): (Vec<_>, Vec<_>) =
        files.iter().partition(|file| file.name.ends_with(".md"));
    assert_eq!(images.len(), 2);
    for image in images {
        roxmltree::Document::parse(&image.text).unwrap();
        assert!(!image.text.contains("IDX"));
    }
    let mut texts = pages
        .iter()
        .map(|page| format!("==> {}\n{}", page.name, page.text));
    insta::assert_snapshot!(texts.join("\n"));
}

#[test]
fn examples_that_would_not_run_are_left_out() {
    let mut document = create_site(&[
        ("Default=YES", "Default=YES MinNodes=2"),
        ("MaxNodes=1", "RootOnly=YES"),
    ]);
    for (title, request) in [
        ("Two nodes", "sbatch -N2 -G2"),
        ("Too large", "sbatch -N20"),
    ] {
        document.site_text.presets.push(Preset {
            title: title.into(),
            request: request.into(),
        });
    }
    assert_eq!(
        list_example_headings(&document),
        ["Two nodes", "Several nodes: `h100`"]
    );
    for file in build_files(&document) {
        for private_name in ["interactive", "acceptance", "viz", "l40s"] {
            assert!(
                !file.text.contains(private_name),
                "{private_name} in {}",
                file.name
            );
        }
    }
}

#[test]
fn mig_slices_and_shards_have_examples() {
    let text = include_str!("../../../../static/examples/mig-and-shards.txt");
    let expected = [
        "One GPU: `a100`",
        "One GPU: `l40s`",
        "A whole node: `l40s`",
        "One MIG slice: `3g.40gb`",
        "One MIG slice: `1g.10gb`",
        "One shard of a GPU",
    ];
    assert_eq!(
        list_example_headings(&Document::new(vec![Source::pasted(text)])),
        expected
    );
}

#[test]
fn a_limit_per_user_changes_the_examples_and_not_the_limits_per_gpu() {
    let document = create_site(&[("gres/gpu=16", "gres/gpu=2")]);
    assert!(build_page("limits.md", &document).contains("| 4 × `h100`, 32 cores | 8 | 125G |"));
    assert_eq!(
        list_example_headings(&document)[..2],
        ["One GPU: `h100`", "One GPU: `l40s`"]
    );
}

#[test]
fn names_and_notes_stay_text() {
    let mut document = create_site(&[(
        "PartitionName=interactive",
        "PartitionName=../<b>`x`|[y](z)",
    )]);
    document.site_text.notes =
        "1. <script>alert(1)</script> *bold*\n# {{ secret }}\n\n- [a](b)".into();
    let index = build_page("index.md", &document);
    let expected = "1&#46; &#60;script&#62;alert(1)&#60;/script&#62; &#42;bold&#42; &#35; \
                    &#123;&#123; secret &#125;&#125;\n\n&#45; &#91;a&#93;(b)\n";
    assert!(index.contains(expected), "{index}");
    assert!(index.contains("\n## `` ../<b>`x`|[y](z) ``\n"), "{index}");
    assert!(index.contains("\n| `` ../<b>`x`\\|[y](z) `` |"), "{index}");
    let names = build_files(&document)
        .into_iter()
        .map(|file| file.name)
        .join(" ");
    assert_eq!(
        names,
        "index.md limits.md examples.md nodes.md nodes-1.svg nodes-2.svg"
    );
}

#[test]
fn only_an_unedited_file_under_its_own_name_counts_as_generated() {
    for file in build_files(&create_site(&[])) {
        assert!(is_generated_file(&file.name, &file.text));
        assert!(!is_generated_file("copy.md", &file.text));
        assert!(!is_generated_file(
            &file.name,
            &format!("Welcome\n{}", file.text)
        ));
        assert!(!is_generated_file(
            &file.name,
            &format!("{}Welcome\n", file.text)
        ));
    }
    assert!(!is_generated_file("index.md", ""));
}

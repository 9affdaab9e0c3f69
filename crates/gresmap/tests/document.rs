//! The stored document format.

use gresmap::document::{Document, DocumentError, FORMAT_VERSION};
use gresmap::generate::{GeneratorOptions, GresConfStyle, SharedGres, SocketUnit, TypeNaming};
use gresmap::{Session, Source};

/// Users keep files of this version, so this fixture must never be edited.
const VERSION_1_JSON: &str = include_str!("inputs/version-1.json");

#[test]
fn version_1_document_opens_with_all_fields() {
    let document = Document::from_json(VERSION_1_JSON).unwrap();
    let expected_options = GeneratorOptions {
        style: GresConfStyle::ExplicitWithAutoDetect,
        type_naming: TypeNaming::Full,
        shared_gres: Some((SharedGres::Shard, 4)),
        socket_unit: Some(SocketUnit::NumaNode),
        writes_gpu_defaults: true,
        writes_nics: false,
    };
    assert_eq!(document.generator_options(), expected_options);
    assert!(document.is_example);
    assert_eq!(document.upgrade_to, "26.05");
    assert_eq!(document.timeline, "--gpus=1\nscancel 1");
    assert_eq!(document.requests, ["--gres=gpu:2", "--gpus=3"]);
    assert_eq!(
        document.before,
        [Source::file("slurm.conf", "NodeName=n1\n").into()]
    );

    let settings = document.settings();
    assert_eq!(settings.node_assignments, ["n1"]);
    let cluster = Session::default()
        .update(&document.sources, &settings)
        .cluster;
    assert_eq!(cluster.release.to_string(), "24.11");
    let second_node = cluster.nodes().nth(1).unwrap();
    assert_eq!(second_node.class.registration.gpus().len(), 2);
}

#[test]
fn version_1_document_serializes_unchanged() {
    let mut document = Document::from_json(VERSION_1_JSON).unwrap();
    document.set_generator_options(&document.generator_options());
    assert_eq!(document.to_json(), VERSION_1_JSON.trim_end());
}

#[test]
fn invalid_documents_report_their_cause() {
    let version = FORMAT_VERSION + 1;
    assert_eq!(
        Document::from_json(&format!(r#"{{"gresmap":{version},"sources":{{}}}}"#)),
        Err(DocumentError::UnsupportedVersion { version })
    );
    for json in ["", "{}", r#"{"gresmap":1"#] {
        assert_eq!(
            Document::from_json(json),
            Err(DocumentError::Malformed),
            "{json}"
        );
    }
}

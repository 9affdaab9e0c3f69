//! `gresmap docs` replaces only its own files, and `bundle --view user` takes the site's text.

use std::fs;

use gresmap::document::Document;
use tempfile::TempDir;

use crate::common::{run_gresmap, run_with_arguments};

const SITE: &str = include_str!("../../../../static/examples/site.txt");
const SCRIPT: &str = "#!/bin/bash\n#SBATCH --gpus=2\nsrun python train.py\n";

fn create_directory() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("site.txt"), SITE).unwrap();
    directory
}

#[test]
fn a_second_run_writes_the_same_files_and_removes_obsolete_maps() {
    let directory = create_directory();
    let read_file = |name: &str| fs::read_to_string(directory.path().join(name)).unwrap();
    let first_output = run_gresmap(&directory, "docs . --output manual/gpus");
    assert_eq!((first_output.exit_status, &*first_output.stderr), (0, ""));
    let examples = read_file("manual/gpus/examples.md");
    let second_output = run_gresmap(&directory, "docs . --output manual/gpus");
    assert_eq!(
        second_output.stdout, first_output.stdout,
        "{second_output:?}"
    );
    assert_eq!(read_file("manual/gpus/examples.md"), examples);

    let copy_path = directory.path().join("manual/gpus/copy.svg");
    fs::write(&copy_path, read_file("manual/gpus/nodes-2.svg")).unwrap();
    fs::write(
        directory.path().join("site.txt"),
        SITE.replace("MaxNodes=1", "Hidden=YES"),
    )
    .unwrap();
    let output = run_gresmap(&directory, "docs . --output manual/gpus");
    assert!(
        output
            .stdout
            .ends_with("nodes-1.svg\nRemoved manual/gpus/nodes-2.svg\n"),
        "{output:?}"
    );
    assert!(copy_path.exists());
}

#[test]
fn a_foreign_or_edited_file_is_replaced_only_with_force() {
    let directory = create_directory();
    let page_path = directory.path().join("nodes.md");
    fs::write(&page_path, "# Our nodes\n").unwrap();
    let output = run_gresmap(&directory, "docs site.txt -o .");
    assert_eq!(output.exit_status, 2);
    assert!(output.stderr.contains("./nodes.md") && output.stderr.contains("--force"));
    assert!(!directory.path().join("index.md").exists());
    assert_eq!(
        run_gresmap(&directory, "docs site.txt -o . --force").exit_status,
        0
    );

    let edited_page = fs::read_to_string(&page_path)
        .unwrap()
        .replace("GPU nodes", "Hardware");
    fs::write(&page_path, &edited_page).unwrap();
    assert_eq!(run_gresmap(&directory, "docs site.txt -o .").exit_status, 2);
    assert_eq!(fs::read_to_string(&page_path).unwrap(), edited_page);
}

#[test]
fn force_never_replaces_an_input() {
    let directory = create_directory();
    fs::write(directory.path().join("limits.md"), "# Our limits\n").unwrap();
    let output = run_gresmap(&directory, "docs site.txt limits.md -o . --force");
    assert!(
        output.stderr.contains("limits.md is an input"),
        "{output:?}"
    );
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 2);
}

#[test]
fn a_preset_that_would_not_run_is_reported() {
    let directory = create_directory();
    let output = run_gresmap(&directory, "docs site.txt -o manual --preset Huge=-G99");
    assert!(
        output.stderr.contains("the preset \"Huge\" is left out"),
        "{output:?}"
    );
}

#[test]
fn a_bundle_for_users_has_the_notes_and_the_scripts_of_its_presets() {
    let directory = create_directory();
    fs::write(directory.path().join("train.sh"), SCRIPT).unwrap();
    let options = [
        "--note=First.",
        "--note=Second.",
        "--preset=Training=train.sh",
        "--preset=Shell=srun --gres=gpu:1",
    ];
    let arguments = [&["bundle", "site.txt", "--view=user"], &options[..]].concat();
    let output = run_with_arguments(&directory, &arguments);
    let site_text = Document::from_json(&output.stdout).unwrap().site_text;
    assert_eq!(site_text.list_paragraphs(), ["First.", "Second."]);
    let presets = site_text.presets.iter();
    let presets: Vec<_> = presets
        .map(|preset| (&*preset.title, &*preset.request))
        .collect();
    assert_eq!(
        presets,
        [("Training", SCRIPT), ("Shell", "srun --gres=gpu:1")]
    );

    for (options, expected) in [
        ("--note=First.", "need --view user"),
        ("--view=user --request=-G1", "takes --preset"),
        ("--view=user --preset=--gres=gpu:1", "expected a title"),
    ] {
        let output = run_gresmap(&directory, &format!("bundle site.txt {options}"));
        assert!(output.stderr.contains(expected), "{output:?}");
    }
}

//! No command or format prints a secret of its input.

use std::fs;
use std::path::Path;

use gresmap::Source;
use gresmap_testing::secrets::{self, MARKER};
use gresmap_testing::{build_seeded_config, clusters};
use proptest::prelude::*;

use crate::common::run_with_arguments;

const REQUEST: &str = "srun --export=ALL,SLURM_JWT=zqx --gpus=1";
/// Each is run in a directory with the subdirectories `new`, which has the secret, and `old`.
const COMMANDS: &[&[&str]] = &[
    &["check", "new"],
    &["check", "new", "--json"],
    &["check", "new", "--format=short"],
    &["check", "new", "--format=github"],
    &["check", "new", "--format=sarif"],
    &["check", "new", "--format=gitlab"],
    &["check", "new", "--diff", "--unsafe-fixes"],
    &["generate", "new"],
    &["generate", "new", "--explicit", "--json"],
    &["hardware", "new"],
    &["map", "new", "--request", REQUEST],
    &["allocate", "new", "--job", REQUEST],
    &["allocate", "new", "--json", "--job", REQUEST],
    &[
        "diff",
        "--before",
        "old",
        "--after",
        "new",
        "--request",
        REQUEST,
    ],
    &["diff", "--before", "new", "--after", "old", "--json"],
    &["upgrade", "new", "--slurm", "22.05", "--to", "26.05"],
    &["bundle", "new"],
    &["check", "new", "--fix", "--unsafe-fixes"],
];

fn write_sources(directory: &Path, sources: &[Source]) {
    fs::create_dir(directory).unwrap();
    for source in sources {
        fs::write(directory.join(source.display_name()), &source.text).unwrap();
    }
}

/// Returns standard output, followed by standard error.
fn collect_printed_text(directory: &Path, arguments: &[&str]) -> String {
    let output = run_with_arguments(directory, arguments);
    let text = output.stdout + &output.stderr;
    let is_usage_error = text.contains("--help");
    assert!(
        output.exit_status <= 2 && !is_usage_error,
        "{arguments:?}: {text}"
    );
    text
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 16, ..build_seeded_config(24) })]

    #[test]
    fn planted_secret_is_never_printed(
        input in clusters::generate_faulty_cluster(),
        secret in secrets::generate_planted_secret(),
    ) {
        let directory = tempfile::tempdir().unwrap();
        write_sources(&directory.path().join("old"), &input.sources);
        write_sources(&directory.path().join("new"), &secret.insert(&input.sources, MARKER));
        for arguments in COMMANDS {
            let output = collect_printed_text(directory.path(), arguments);
            prop_assert!(!output.contains(MARKER), "{arguments:?}: {output}");
        }
    }
}

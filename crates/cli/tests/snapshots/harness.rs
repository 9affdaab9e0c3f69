//! Runs the binary and compares transcripts with the files in `expected/`.

use std::path::Path;

use crate::common::run_with_arguments;

pub const INPUT_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/snapshots/inputs");

/// Returns the command line, exit code, stdout and stderr of one run.
pub fn record_transcript(directory: &Path, arguments: &[&str]) -> String {
    let output = run_with_arguments(directory, arguments);
    let exit_code = output.exit_status;
    let quoted_arguments: Vec<String> = arguments.iter().copied().map(quote_argument).collect();
    let mut transcript = format!(
        "$ gresmap {}\nexit code: {exit_code}\n",
        quoted_arguments.join(" ")
    );
    for (stream_name, text) in [("stdout", output.stdout), ("stderr", output.stderr)] {
        if !text.is_empty() {
            transcript += &format!("--- {stream_name}\n{}", insert_line_breaks(&text));
        }
    }
    transcript + "\n"
}

fn quote_argument(argument: &str) -> String {
    if argument.contains(char::is_whitespace) {
        return format!("'{argument}'");
    }
    argument.to_owned()
}

/// Splits JSON and SVG into lines for readable diffs. It does not parse them, so key order is compared too.
fn insert_line_breaks(text: &str) -> String {
    if text.starts_with('{') {
        return text.replace("},", "},\n").replace("\",\"", "\",\n\"");
    }
    if text.starts_with('<') {
        return text.replace("><", ">\n<");
    }
    text.to_owned()
}

/// Compares `actual` with `expected/{group}/{name}.snap`.
pub fn assert_matches_snapshot(group: &str, name: &str, actual: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(Path::new("expected").join(group));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, actual));
}

//! Checks the manual against the program.
//!
//! In a `console` block, a line that starts with `$ ` is run by `sh`, and the lines under it are
//! its complete output. A line of `...` matches any number of lines. The commands of one page
//! share a fresh copy of static/examples.
#![cfg(unix)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

const REPOSITORY_ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// The directories whose Markdown files are the manual.
const MANUAL_DIRECTORIES: [&str; 3] = ["", "docs/", "tests/lab/"];

/// A command of a `console` block.
struct Example<'a> {
    command: &'a str,
    expected_lines: Vec<&'a str>,
}

fn resolve_path(relative_path: &str) -> PathBuf {
    Path::new(REPOSITORY_ROOT).join(relative_path)
}

fn read_repository_file(relative_path: &str) -> String {
    fs::read_to_string(resolve_path(relative_path))
        .unwrap_or_else(|error| panic!("{relative_path}: {error}"))
}

/// Returns the path of each page, relative to the repository root.
fn list_pages() -> Vec<String> {
    let mut pages = Vec::new();
    for directory in MANUAL_DIRECTORIES {
        for entry in fs::read_dir(resolve_path(directory)).unwrap() {
            let path = format!("{directory}{}", entry.unwrap().file_name().display());
            if path.ends_with(".md") {
                pages.push(path);
            }
        }
    }
    pages
}

fn parse_examples(markdown: &str) -> Vec<Example<'_>> {
    let mut examples = Vec::new();
    for block in markdown.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            if let Some(command) = line.strip_prefix("$ ") {
                examples.push(Example {
                    command,
                    expected_lines: Vec::new(),
                });
                continue;
            }
            let example = examples
                .last_mut()
                .expect("a console block starts with a command");
            example.expected_lines.push(line);
        }
    }
    examples
}

fn copy_example_files() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(resolve_path("static/examples")).unwrap() {
        let entry = entry.unwrap();
        fs::copy(entry.path(), directory.path().join(entry.file_name())).unwrap();
    }
    directory
}

/// Returns standard output and standard error, interleaved as on a terminal.
fn run_shell_command(command: &str, directory: &Path) -> String {
    let binary_directory = Path::new(env!("CARGO_BIN_EXE_gresmap")).parent().unwrap();
    let search_path = format!(
        "{}:{}",
        binary_directory.display(),
        env::var("PATH").unwrap()
    );
    let output = Command::new("sh")
        .args(["-c", &format!("exec 2>&1; {command}")])
        .current_dir(directory)
        .env("PATH", search_path)
        .env("NO_COLOR", "1")
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

/// Compares line by line. A line of `...` in `expected` matches any number of lines.
fn matches_lines(expected: &[&str], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        ["...", remaining @ ..] => {
            (0..=actual.len()).any(|start| matches_lines(remaining, &actual[start..]))
        }
        [line, remaining @ ..] => {
            actual.first() == Some(line) && matches_lines(remaining, &actual[1..])
        }
    }
}

/// Returns the targets of the links in `markdown` that have no URL scheme.
fn list_relative_links(markdown: &str) -> impl Iterator<Item = &str> {
    markdown
        .split("](")
        .skip(1)
        .filter_map(|suffix| Some(suffix.split_once(')')?.0))
        .filter(|link| !link.contains("://"))
}

/// Returns the anchor that GitHub generates for `line`, or `None` if it is not a heading.
fn parse_heading_anchor(line: &str) -> Option<String> {
    let heading = line.strip_prefix('#')?.trim_start_matches('#').trim();
    let mut anchor = heading.to_lowercase().replace(' ', "-");
    anchor.retain(|character| character.is_alphanumeric() || character == '-');
    Some(anchor)
}

fn has_anchor(path: &Path, expected: &str) -> bool {
    let markdown = fs::read_to_string(path).unwrap();
    markdown
        .lines()
        .filter_map(parse_heading_anchor)
        .any(|anchor| anchor == expected)
}

#[test]
fn only_an_ellipsis_matches_arbitrary_lines() {
    assert!(matches_lines(&["a", "...", "d"], &["a", "b", "c", "d"]));
    assert!(!matches_lines(&["a", "...", "c"], &["a", "b", "c", "d"]));
    assert!(!matches_lines(&["a"], &["ab"]));
    assert!(!matches_lines(&[], &["a"]));
}

#[test]
fn example_commands_print_the_documented_output() {
    let mut failures = String::new();
    let mut example_count = 0;
    for page in list_pages() {
        let directory = copy_example_files();
        for example in parse_examples(&read_repository_file(&page)) {
            let output = run_shell_command(example.command, directory.path());
            let actual_lines: Vec<&str> = output.lines().map(str::trim_end).collect();
            if !matches_lines(&example.expected_lines, &actual_lines) {
                failures += &format!("\n{page}: `{}` prints:\n{output}", example.command);
            }
            example_count += 1;
        }
    }
    assert!(failures.is_empty(), "{failures}");
    assert!(
        example_count > 20,
        "only {example_count} commands were found"
    );
}

#[test]
fn generated_pages_are_up_to_date() {
    for (command, path) in [
        ("gresmap explain --markdown", "docs/rules.md"),
        ("gresmap schema", "docs/schema.json"),
    ] {
        assert!(
            run_shell_command(command, Path::new(REPOSITORY_ROOT)) == read_repository_file(path),
            "{path} is out of date: run `{command} > {path}`"
        );
    }
}

#[test]
fn documented_collection_commands_match_the_library() {
    let markdown = read_repository_file("docs/input.md");
    for command in [
        gresmap::COLLECT_COMMAND,
        gresmap::COLLECT_MULTI_NODE_COMMAND,
        gresmap::COLLECT_AMD_COMMAND,
        gresmap::COLLECT_INTEL_COMMAND,
        gresmap::COLLECT_SCONTROL_COMMAND,
        gresmap::COLLECT_POLICY_COMMAND,
    ] {
        assert!(
            markdown.lines().any(|line| line == command),
            "docs/input.md lacks: {command}"
        );
    }
}

#[test]
fn relative_links_resolve_to_files_and_headings() {
    for page in list_pages() {
        for link in list_relative_links(&read_repository_file(&page)) {
            let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
            let mut target = resolve_path(&page);
            if !file.is_empty() {
                target.set_file_name(file);
            }
            assert!(
                target.is_file(),
                "{page}: the file of {link} does not exist"
            );
            assert!(
                fragment.is_empty() || has_anchor(&target, fragment),
                "{page}: the heading of {link} does not exist"
            );
        }
    }
}

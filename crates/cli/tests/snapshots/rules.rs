//! One snapshot for each rule. `inputs/rules/{rule}/` holds the files that raise it.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::common::{run_gresmap, run_with_arguments};
use crate::harness::{INPUT_DIRECTORY, assert_matches_snapshot, record_transcript};

/// Rules that no command line reports, each with the reason.
const UNREACHABLE_RULES: &[(&str, &str)] = &[(
    "too-few-cpus",
    "it implies another CPU shape, and is merged into shape-differs or socket-parameter",
)];

fn get_cases_directory() -> PathBuf {
    Path::new(INPUT_DIRECTORY).join("rules")
}

fn list_file_names(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

fn build_arguments<'a>(command: &[&'a str], more_arguments: &'a [String]) -> Vec<&'a str> {
    let mut arguments = command.to_vec();
    arguments.extend(more_arguments.iter().map(String::as_str));
    arguments
}

/// Returns the entries of `check --json` for `rule`, and panics if there are none.
fn record_findings(rule: &str, directory: &Path, arguments: &[String]) -> String {
    let output = run_with_arguments(directory, &build_arguments(&["check", "--json"], arguments));
    let mut report: Value = serde_json::from_str(&output.stdout).unwrap();
    report.sort_all_objects();
    let all_findings = report["findings"].as_array().unwrap();
    let findings: Vec<&Value> = all_findings
        .iter()
        .filter(|finding| finding["rule"] == rule)
        .collect();
    assert!(
        !findings.is_empty(),
        "inputs/rules/{rule} does not raise {rule}: {all_findings:#?}"
    );
    format!(
        "=== findings in JSON\n{}\n\n",
        serde_json::to_string_pretty(&findings).unwrap()
    )
}

/// Runs `check --fix --unsafe-fixes` on a copy of the files, and returns its transcript and the files that it changed.
fn record_fix(directory: &Path, file_names: &[String], release_option: &str) -> String {
    let copy = tempfile::tempdir().unwrap();
    for name in file_names {
        fs::copy(directory.join(name), copy.path().join(name)).unwrap();
    }
    let arguments = build_arguments(
        &[
            "check",
            "--fix",
            "--unsafe-fixes",
            release_option,
            "--format=short",
        ],
        file_names,
    );
    let mut transcript = record_transcript(copy.path(), &arguments);
    for name in file_names {
        let fixed_text = fs::read_to_string(copy.path().join(name)).unwrap();
        if fixed_text != fs::read_to_string(directory.join(name)).unwrap() {
            transcript += &format!("=== fixed {name}\n{fixed_text}\n");
        }
    }
    transcript
}

/// Names the release that gresmap selects for the files, since some fixes need a named release.
fn format_release_option(directory: &Path, file_names: &[String]) -> String {
    let output = run_with_arguments(
        directory,
        &build_arguments(&["check", "--json"], file_names),
    );
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    format!("--slurm={}", report["release"].as_str().unwrap())
}

/// The JSON has only line numbers, so the underlines of the text output are what record the column ranges.
fn record_case(rule: &str) -> String {
    let directory = get_cases_directory().join(rule);
    let file_names = list_file_names(&directory);
    let release_option = format_release_option(&directory, &file_names);
    let mut arguments = file_names.clone();
    if rule != "release-inferred" {
        arguments.insert(0, release_option.clone());
    }
    let mut snapshot = String::new();
    for name in &file_names {
        snapshot += &format!(
            "=== input {name}\n{}\n",
            fs::read_to_string(directory.join(name)).unwrap()
        );
    }
    snapshot += &record_transcript(&directory, &build_arguments(&["check"], &arguments));
    snapshot += &record_findings(rule, &directory, &arguments);
    snapshot + &record_fix(&directory, &file_names, &release_option)
}

#[test]
fn every_rule_has_a_case() {
    let output = run_gresmap(get_cases_directory(), "explain");
    let listing = output.stdout;
    let mut rules: Vec<&str> = listing
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    rules.sort_unstable();
    let mut covered_rules = list_file_names(&get_cases_directory());
    covered_rules.extend(
        UNREACHABLE_RULES
            .iter()
            .map(|(rule, _reason)| rule.to_string()),
    );
    covered_rules.sort();
    assert_eq!(
        covered_rules, rules,
        "each rule needs a directory in inputs/rules or an entry in UNREACHABLE_RULES"
    );
}

#[test]
fn every_case_raises_its_rule_and_matches_its_snapshot() {
    for rule in list_file_names(&get_cases_directory()) {
        assert_matches_snapshot("rules", &rule, &record_case(&rule));
    }
}

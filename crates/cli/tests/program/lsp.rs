//! `gresmap lsp` on its standard streams.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::{BINARY_PATH, Output, build_command, run_with_arguments};

/// The rule, the file name and the 1-based line of a finding.
type FindingKey = (String, String, u64);

fn create_key(rule: &Value, path: &Value, line: u64) -> FindingKey {
    let (_, file_name) = path.as_str().unwrap().rsplit_once('/').unwrap();
    (rule.as_str().unwrap().into(), file_name.into(), line)
}

/// Runs a whole session, which has a message that is not JSON.
fn collect_diagnostics(directory: &Path) -> BTreeSet<FindingKey> {
    let root_uri = format!("file://{}", directory.display()).replace(' ', "%20");
    let params = json!({ "rootUri": root_uri, "capabilities": {} });
    let messages = [
        json!({ "id": 1, "method": "initialize", "params": params }).to_string(),
        json!({ "method": "initialized", "params": {} }).to_string(),
        "{ invalid".to_owned(),
        json!({ "id": 2, "method": "test/synchronize" }).to_string(),
        json!({ "id": 3, "method": "shutdown" }).to_string(),
        json!({ "method": "exit" }).to_string(),
    ];
    let mut command = build_command(BINARY_PATH, directory);
    command.args(["lsp", "--stdio"]).stdin(Stdio::piped());
    let mut server = command.stdout(Stdio::piped()).spawn().unwrap();
    let stdin = server.stdin.as_mut().unwrap();
    for body in messages {
        write!(stdin, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }
    let output = Output::from(server.wait_with_output().unwrap());
    assert_eq!(output.exit_status, 0);

    let mut keys = BTreeSet::new();
    for frame in output.stdout.split("Content-Length: ").skip(1) {
        let (_, body) = frame.split_once("\r\n\r\n").unwrap();
        let params = &serde_json::from_str::<Value>(body).unwrap()["params"];
        for diagnostic in params["diagnostics"].as_array().into_iter().flatten() {
            let line = diagnostic["range"]["start"]["line"].as_u64().unwrap() + 1;
            keys.insert(create_key(&diagnostic["code"], &params["uri"], line));
        }
    }
    keys
}

#[test]
fn diagnostics_equal_the_findings_of_check() {
    let inputs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots/inputs/rules");
    let mut finding_count = 0;
    for entry in inputs.read_dir().unwrap() {
        let directory = entry.unwrap().path();
        let output = run_with_arguments(".", &["check", "--json", directory.to_str().unwrap()]);
        let mut expected = BTreeSet::new();
        let mut unlocated_rules = Vec::new();
        for line in output.stdout.lines() {
            let report: Value = serde_json::from_str(line).unwrap();
            for finding in report["findings"].as_array().unwrap() {
                let rule = &finding["rule"];
                match finding["line"].as_u64() {
                    Some(line) => _ = expected.insert(create_key(rule, &finding["file"], line)),
                    None => unlocated_rules.push(rule.clone()),
                }
            }
        }
        let actual = collect_diagnostics(&directory);
        let context = format!("{}: {actual:?}, {expected:?}", directory.display());
        assert!(actual.is_superset(&expected), "{context}");
        let other_rules = actual.difference(&expected).map(|(rule, ..)| &**rule);
        let expected_rules = unlocated_rules.iter().filter_map(Value::as_str);
        assert_eq!(
            BTreeSet::from_iter(other_rules),
            BTreeSet::from_iter(expected_rules),
            "{context}"
        );
        finding_count += expected.len();
    }
    assert!(finding_count > 0);
}

//! The content of `check --format sarif` and `gitlab`. tests/integration checks their schemas.

use gresmap::{Analysis, fix};
use gresmap_testing::{build_seeded_config, clusters};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::tree::*;

const CORES_RULE: &str = "cores-not-a-socket";
/// It has no line in a tree without hardware output.
const MISSING_INPUT_RULE: &str = "input-missing";

fn create_faulty_tree(gres_conf: &str) -> Tree {
    Tree::new(&[("gres.conf", gres_conf), ("slurm.conf", SLURM_CONF)])
}

fn run_report(tree: &Tree, format: &str, arguments: &str) -> Value {
    let output = tree.run_gresmap(&format!("check --format {format} {arguments}"));
    serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{arguments}: {output:?}"))
}

fn list_results(tree: &Tree, rule: &str, arguments: &str) -> Vec<Value> {
    let log = run_report(tree, "sarif", &format!("--slurm 24.11 {arguments}"));
    let results = log["runs"][0]["results"].as_array().unwrap().iter();
    let results = results.filter(|result| result["ruleId"] == rule);
    results.cloned().collect()
}

fn get_location(result: &Value) -> &Value {
    &result["locations"][0]["physicalLocation"]
}

/// The index in `units`, which are UTF-16, of the `start` or the `end` of `region`.
fn find_offset(units: &[u16], region: &Value, side: &str) -> usize {
    let get_index = |name: &str| region[format!("{side}{name}")].as_u64().unwrap() as usize - 1;
    let lines = units.split_inclusive(|unit| *unit == u16::from(b'\n'));
    lines
        .take(get_index("Line"))
        .map(<[u16]>::len)
        .sum::<usize>()
        + get_index("Column")
}

/// Applies an `artifactChange` to `text`, as a SARIF viewer does.
fn apply_change(text: &str, change: &Value) -> String {
    let original: Vec<u16> = text.encode_utf16().collect();
    let mut units = original.clone();
    for replacement in change["replacements"].as_array().unwrap().iter().rev() {
        let region = &replacement["deletedRegion"];
        let range = find_offset(&original, region, "start")..find_offset(&original, region, "end");
        let inserted_text = replacement["insertedContent"]["text"].as_str().unwrap();
        units.splice(range, inserted_text.encode_utf16());
    }
    String::from_utf16(&units).unwrap()
}

#[test]
fn each_reported_rule_has_its_manual() {
    let tree = create_faulty_tree(FAULTY_GRES_CONF);
    let run = &run_report(&tree, "sarif", "--slurm 24.11 .")["runs"][0];
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(rules.len() > 1);
    for result in run["results"].as_array().unwrap() {
        let name = result["ruleId"].as_str().unwrap();
        let rule = rules.iter().find(|rule| rule["id"] == name).unwrap();
        let page = tree.run_gresmap(&format!("explain {name}")).stdout;
        assert_eq!(rule["help"]["text"], page.split_once("\n\n").unwrap().1);
    }
}

#[test]
fn uris_are_relative_and_percent_encoded() {
    let tree = Tree::new(&[
        ("a b#é/slurm.conf", SLURM_CONF),
        ("a b#é/gres.conf", FAULTY_GRES_CONF),
    ]);
    for arguments in [".", "./a*", "\"$(pwd -P)\"", "a*/../a*"] {
        let results = list_results(&tree, CORES_RULE, arguments);
        let uri = &get_location(&results[0])["artifactLocation"]["uri"];
        assert_eq!(uri, "a%20b%23%C3%A9/gres.conf", "{arguments}");
    }
}

#[test]
fn columns_count_utf16_code_units_after_the_byte_order_mark() {
    let tree = create_faulty_tree("\u{feff}Name=gpu File=/dev/é😀[0-1] Colour=red\n");
    let results = list_results(&tree, "unknown-key", ".");
    assert_eq!(
        get_location(&results[0])["region"],
        json!({ "startLine": 1, "startColumn": 29, "endLine": 1, "endColumn": 39 })
    );
}

#[test]
fn fingerprint_follows_the_text_of_its_line() {
    let get_fingerprint = |gres_conf: &str| {
        let results = list_results(&create_faulty_tree(gres_conf), CORES_RULE, ".");
        results[0]["partialFingerprints"].clone()
    };
    let original = get_fingerprint(FAULTY_GRES_CONF);
    let moved = format!("# GPUs\n\n{}", FAULTY_GRES_CONF.replace(' ', "  "));
    assert_eq!(get_fingerprint(&moved), original);
    let edited = FAULTY_GRES_CONF.replace("4-5", "4-6");
    assert_ne!(get_fingerprint(&edited), original);
}

#[test]
fn report_does_not_depend_on_the_value_of_a_secret() {
    let [first, second] = ["swordfish", "marlinfin"].map(|password| {
        let line = format!("Colour=red AccountingStoragePass={password}\n");
        let tree = Tree::new(&[("slurm.conf", &(line + SLURM_CONF))]);
        run_report(&tree, "sarif", ".")
    });
    let region = &get_location(&first["runs"][0]["results"][0])["region"];
    assert_eq!(region["startLine"], 1);
    assert_eq!(first, second);
}

#[test]
fn finding_without_a_line_is_located_in_slurm_conf() {
    let tree = create_faulty_tree(GRES_CONF);
    let results = list_results(&tree, MISSING_INPUT_RULE, "gres.conf slurm.conf");
    let expected = json!({ "artifactLocation": { "uri": "slurm.conf" } });
    assert_eq!(get_location(&results[0]), &expected);

    let report = run_report(&tree, "gitlab", "gres.conf slurm.conf");
    let mut issues = report.as_array().unwrap().iter();
    let issue = issues.find(|issue| issue["check_name"] == MISSING_INPUT_RULE);
    let expected = json!({ "path": "slurm.conf", "lines": { "begin": 1 } });
    assert_eq!(issue.unwrap()["location"], expected);
}

#[test]
fn clusters_that_share_a_file_have_distinct_results_without_fixes() {
    let tree = Tree::new(&[
        ("prod/slurm.conf", SLURM_CONF),
        ("prod/gres.conf", FAULTY_GRES_CONF),
        ("test/slurm.conf", SLURM_CONF),
    ]);
    tree.create_symlink("test/gres.conf", "../prod/gres.conf");
    assert!(list_results(&tree, CORES_RULE, "prod")[0]["fixes"].is_array());

    let results = list_results(&tree, CORES_RULE, "prod test");
    assert_eq!(results.len(), 2);
    assert_ne!(
        results[0]["partialFingerprints"],
        results[1]["partialFingerprints"]
    );
    for (result, cluster) in results
        .iter()
        .zip(["prod/slurm.conf: ", "test/slurm.conf: "])
    {
        assert!(
            result["message"]["text"]
                .as_str()
                .unwrap()
                .starts_with(cluster)
        );
        assert!(result["fixes"].is_null());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 16, ..build_seeded_config(96) })]

    #[test]
    fn replacements_equal_the_safe_fixes(
        mut input in clusters::generate_faulty_cluster(),
        line_ending in prop::sample::select(&["\n", "\r\n"]),
    ) {
        let tree = Tree::new(&[]);
        let mut arguments = String::new();
        for source in &mut input.sources {
            source.text = source.text.replace('\n', line_ending);
            tree.write_file(source.display_name(), &source.text);
            arguments += &format!(" {}", source.display_name());
        }
        if let Some(release) = input.settings.release {
            arguments += &format!(" --slurm {release}");
        }
        let log = run_report(&tree, "sarif", &arguments);
        let results = log["runs"][0]["results"].as_array().unwrap();
        let analysis = Analysis::of(&input.sources, &input.settings);
        let sources = &analysis.input.sources;
        prop_assert_eq!(results.len(), analysis.findings.len());

        for (result, finding) in results.iter().zip(&analysis.findings) {
            let edits = finding.fix.iter().filter(|fix| fix.is_safe()).flat_map(|fix| &fix.edits);
            let expected_texts = fix::apply_edits(sources, edits);
            let changes = &result["fixes"][0]["artifactChanges"];
            prop_assert_eq!(changes.as_array().map_or(0, Vec::len), expected_texts.len());
            for (index, (source_index, expected_text)) in expected_texts.into_iter().enumerate() {
                let source = &sources[source_index];
                prop_assert_eq!(&changes[index]["artifactLocation"]["uri"], source.display_name());
                prop_assert_eq!(apply_change(&source.text, &changes[index]), expected_text);
            }
        }
    }
}

//! Hover, completion and definitions.

use serde_json::{Value, json};

use crate::editor::*;

fn list_labels(completions: &Value) -> Vec<&str> {
    let items = completions.as_array().unwrap().iter();
    items.map(|item| item["label"].as_str().unwrap()).collect()
}

#[test]
fn hover_describes_keys_and_options() {
    let mut editor = Editor::start(&CLUSTER_FILES);
    for (name, text, position, expected) in [
        ("slurm.conf", SLURM_CONF, [4, 50], "`RealMemory`: "),
        ("topology.yaml", "- topology: a\n", [0, 4], "`topology`: "),
        (
            "job.sh",
            "#!/bin/sh\n#SBATCH -p main\n",
            [1, 9],
            "`-p`, `--partition=VALUE`: The partition,",
        ),
    ] {
        editor.open(name, text);
        let hover = editor.request_at("hover", name, position);
        let markdown = hover["contents"]["value"].as_str().unwrap();
        assert!(markdown.starts_with(expected), "{markdown}");
    }
    assert_eq!(
        editor.request_at("hover", "slurm.conf", [0, 14]),
        Value::Null
    );
}

#[test]
fn completion_replaces_the_typed_word_in_an_included_file() {
    let text = format!("{SLURM_CONF}Include extra\n");
    let mut editor = Editor::start(&[("slurm.conf", &text), ("extra", "NodeName=n1\n")]);
    editor.open("extra", "NodeName=n1 Real");
    let completions = editor.request_at("completion", "extra", [0, 16]);
    let mut items = completions.as_array().unwrap().iter();
    let item = items.find(|item| item["label"] == "RealMemory=").unwrap();
    assert_eq!(item["textEdit"]["range"], build_range([0, 12], [0, 16]));
}

#[test]
fn completion_offers_options_partitions_and_gpu_types() {
    let mut editor = Editor::start(&CLUSTER_FILES);
    editor.open(
        "job.sh",
        "#!/bin/sh\n#SBATCH --gp\n#SBATCH -p \n#SBATCH --gres=gpu:\n",
    );
    let options = editor.request_at("completion", "job.sh", [1, 12]);
    assert!(list_labels(&options).contains(&"--gpus-per-node="));
    assert!(!list_labels(&options).contains(&"--pty"));
    let partitions = editor.request_at("completion", "job.sh", [2, 11]);
    assert_eq!(list_labels(&partitions), ["main"]);
    let gres = editor.request_at("completion", "job.sh", [3, 19]);
    assert_eq!(list_labels(&gres), ["gpu:", "gpu:a100:"]);
}

#[test]
fn definitions_of_nodes_partitions_and_includes() {
    let text = format!("{SLURM_CONF}Include /etc/slurm/nodes.conf\n");
    let mut editor = Editor::start(&[("slurm.conf", &text), ("nodes.conf", "\nNodeName=cpu1\n")]);
    editor.open("slurm.conf", &text);
    editor.open("gres.conf", "NodeName=cpu1,gpu[02,09] Name=gpu\n");
    editor.open("job.sh", "#!/bin/sh\n#SBATCH -p main -w cpu1\n");
    for (name, position, expected_name, expected_line) in [
        ("slurm.conf", [5, 27], "slurm.conf", 4),
        ("slurm.conf", [6, 12], "nodes.conf", 0),
        ("gres.conf", [0, 10], "nodes.conf", 1),
        ("gres.conf", [0, 22], "slurm.conf", 4),
        ("job.sh", [1, 12], "slurm.conf", 5),
        ("job.sh", [1, 20], "nodes.conf", 1),
    ] {
        let locations = editor.request_at("definition", name, position);
        assert_eq!(
            locations.as_array().unwrap().len(),
            1,
            "{name} {position:?}"
        );
        assert_eq!(locations[0]["uri"], editor.get_uri(expected_name));
        assert_eq!(locations[0]["range"]["start"]["line"], expected_line);
    }
    assert_eq!(
        editor.request_at("definition", "slurm.conf", [0, 14]),
        json!([])
    );
}

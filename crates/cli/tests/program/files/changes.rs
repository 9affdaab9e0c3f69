//! What `diff` makes of a file that only one side has.

use serde_json::Value;

use super::tree::{GRES_CONF, SLURM_CONF, SLURMDBD_CONF, Tree};

fn create_tree(files: &[(&str, &str)]) -> Tree {
    let old_files = [("now/slurm.conf", SLURM_CONF), ("now/gres.conf", GRES_CONF)];
    Tree::new(&[&old_files, files].concat())
}

/// Checks the exit status, the summary and one assumption, as JSON and as text.
#[track_caller]
fn assert_diff(tree: &Tree, sides: &str, exit_status: i32, summary: &str, assumption: &str) {
    let output = tree.run_gresmap(&format!("diff --json {sides}"));
    assert_eq!(output.exit_status, exit_status, "{output:#?}");
    let json: Value = serde_json::from_str(&output.stdout).unwrap();
    assert!(json["summary"].to_string().contains(summary), "{json:#}");
    assert!(
        json["assumptions"].to_string().contains(assumption),
        "{json:#}"
    );

    let output = tree.run_gresmap(&format!("diff {sides}"));
    assert_eq!(output.exit_status, exit_status, "{output:#?}");
    assert!(output.stdout.contains(assumption), "{output:#?}");
}

#[test]
fn one_file_replaces_only_its_counterpart() {
    let tree = create_tree(&[
        ("more.conf", &SLURM_CONF.replace("gpu:2", "gpu:4")),
        ("limit.conf", &SLURM_CONF.replace("ALL", "ALL MaxTime=9")),
        ("gres.new", "Name=gpu File=/dev/nvidia0\n"),
    ]);
    let outage = "2 nodes would go out of service";
    let kept = "has no gres.conf, so that of the old side";
    assert_diff(&tree, "--before now --after more.conf", 1, outage, kept);
    assert_diff(
        &tree,
        "--before now --after limit.conf",
        0,
        "1 setting",
        kept,
    );
    assert_diff(
        &tree,
        "--before now --after gres.new",
        1,
        outage,
        "no slurm.conf",
    );
}

#[test]
fn paste_replaces_only_the_files_in_it() {
    let hardware = "GPU 0: NVIDIA A40 (UUID: GPU-0)\nGPU 1: NVIDIA A40 (UUID: GPU-1)\n";
    let tree = Tree::new(&[
        ("old.txt", &format!("{SLURM_CONF}{GRES_CONF}{hardware}")),
        ("new.txt", &SLURM_CONF.replace("gpu:2", "gpu:4")),
    ]);
    let sides = "--before old.txt --after new.txt";
    assert_diff(&tree, sides, 1, "go out of service", "has no gres.conf");
    assert_diff(
        &tree,
        sides,
        1,
        "go out of service",
        "hardware output of one side",
    );
}

#[test]
fn included_file_is_kept_or_replaced_by_its_name() {
    let (settings, nodes) = SLURM_CONF.split_at(SLURM_CONF.find("NodeName").unwrap());
    let slurm_conf = format!("{settings}Include nodes.conf\n");
    let tree = create_tree(&[
        ("now/slurm.conf", &slurm_conf),
        ("now/nodes.conf", nodes),
        ("a/new.conf", &format!("KillWait=9\n{slurm_conf}")),
        ("b/nodes.conf", &nodes.replace("[1-2]", "1")),
        ("c/slurm.conf", &slurm_conf),
        ("c/gres.conf", GRES_CONF),
    ]);
    assert_diff(
        &tree,
        "--before now --after a/new.conf",
        0,
        "\"1 setting",
        "no nodes.conf",
    );
    let removal = "1 node would be removed";
    assert_diff(
        &tree,
        "--before now --after b/nodes.conf",
        1,
        removal,
        "no slurm.conf",
    );
    let output = tree.run_gresmap("diff --before now --after c");
    assert_eq!(output.exit_status, 1, "{output:#?}");
    assert!(
        output.stdout.contains("`nodes.conf`, which is missing"),
        "{output:#?}"
    );
}

#[test]
fn file_that_a_directory_lacks_does_not_exist() {
    let tree = create_tree(&[("next/slurm.conf", SLURM_CONF)]);
    assert_diff(
        &tree,
        "--before now --after next",
        1,
        "go out of service",
        "deleted",
    );
    assert_diff(
        &tree,
        "--before next --after now",
        0,
        "return to service",
        "to be new",
    );
}

#[test]
fn old_file_that_was_not_named_is_unknown() {
    let tree = create_tree(&[("old.conf", &SLURM_CONF.replace("8000", "7000"))]);
    let unknown = "The old gres.conf was not given";
    assert_diff(
        &tree,
        "--before old.conf --after now",
        0,
        "2 nodes would change",
        unknown,
    );
}

#[test]
fn empty_file_is_empty() {
    let tree = create_tree(&[("a/gres.conf", ""), ("b/slurm.conf", "")]);
    assert_diff(
        &tree,
        "--before now --after a/gres.conf",
        1,
        "out of service",
        "no slurm.conf",
    );
    assert_diff(
        &tree,
        "--before now --after b/slurm.conf",
        1,
        "not start",
        "no gres.conf",
    );
}

#[test]
fn file_of_another_program_is_named_as_not_compared() {
    let tree = create_tree(&[("now/slurmdbd.conf", SLURMDBD_CONF)]);
    assert_diff(
        &tree,
        "--before now --after now",
        0,
        "No node",
        "unchanged: slurmdbd.conf",
    );
}

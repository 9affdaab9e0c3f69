//! Trees with several clusters.

use serde_json::Value;

use super::tree::*;

/// Both have the same `ClusterName` and nodes, and include a file of the same name.
fn create_two_clusters() -> Tree {
    let slurm_conf = format!("{SLURM_CONF}Include /etc/slurm/extra.conf\n");
    Tree::new(&[
        ("prod/slurm.conf", &slurm_conf),
        ("prod/extra.conf", "NodeName=login\n"),
        ("prod/gres.conf", GRES_CONF),
        ("staging/slurm.conf", &slurm_conf),
        ("staging/extra.conf", "NodeName=spare\n"),
        ("staging/gres.conf", FAULTY_GRES_CONF),
    ])
}

fn check_each_cluster(tree: &Tree, arguments: &str) -> Vec<Value> {
    let output = tree.run_gresmap(&format!("check --json {arguments}"));
    let lines = output.stdout.lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn check_reports_each_cluster_as_it_would_alone() {
    let tree = create_two_clusters();
    for arguments in ["prod staging", "*/*.conf"] {
        let reports = check_each_cluster(&tree, arguments);
        assert_eq!(reports.len(), 2);
        for (report, directory) in reports.iter().zip(["prod", "staging"]) {
            let expected = tree.run_check(directory);
            assert_eq!(report["cluster"], format!("{directory}/slurm.conf"));
            assert_eq!(report["nodes"], expected["nodes"]);
            assert_eq!(report["findings"], expected["findings"]);
        }
    }
    assert_eq!(tree.run_gresmap("check .").exit_status, 1);
    assert_eq!(tree.run_gresmap("check --json .").exit_status, 1);
}

#[test]
fn fix_changes_only_the_faulty_cluster() {
    let tree = create_two_clusters();
    let mut expected_files = tree.read_all_files();
    expected_files.insert("staging/gres.conf".to_owned(), GRES_CONF.to_owned());
    assert_eq!(tree.run_gresmap(&format!("{FIX_COMMAND} .")).exit_status, 0);
    assert_eq!(tree.read_all_files(), expected_files);
}

#[test]
fn hardware_output_goes_to_the_cluster_that_its_path_names() {
    let tree = create_two_clusters();
    tree.write_file("staging/gres.conf", GRES_CONF);
    tree.write_file("hardware/staging/vega1.txt", ONE_GPU_OUTPUT);
    let reports = check_each_cluster(&tree, ".");
    assert!(list_problem_rules(&reports[0]).is_empty());
    assert_eq!(list_problem_rules(&reports[1]), ["gpu-missing"]);
}

#[test]
fn a_missing_include_is_not_taken_from_another_cluster() {
    let tree = create_two_clusters();
    std::fs::remove_file(tree.resolve_path("prod/extra.conf")).unwrap();
    let reports = check_each_cluster(&tree, "prod staging");
    assert_eq!(list_problem_rules(&reports[0]), ["include-not-given"]);
}

#[test]
fn other_commands_refuse_and_name_the_clusters() {
    let tree = create_two_clusters();
    for command in [
        "map",
        "bundle",
        "allocate --json --job=-n1",
        "diff --after prod --before",
    ] {
        let output = tree.run_gresmap(&format!("{command} ."));
        assert_eq!(output.exit_status, 2, "{command}");
        let expected = "./prod/slurm.conf, ./staging/slurm.conf";
        assert!(output.stderr.contains(expected), "{output:?}");
    }
}

#[test]
fn a_link_to_a_cluster_is_no_second_cluster() {
    let tree = Tree::new(&[("v2/slurm.conf", SLURM_CONF), ("v2/gres.conf", GRES_CONF)]);
    tree.create_symlink("current", "v2");
    assert!(tree.run_check(".")["cluster"].is_null());
    assert_eq!(tree.run_gresmap("map .").exit_status, 0);
}

#[test]
fn drafts_and_templates_are_no_further_clusters() {
    let tree = Tree::new(&[
        ("slurm.conf", SLURM_CONF),
        ("slurm.conf.new", SLURM_CONF),
        ("other.conf", &SLURM_CONF.replace("=lab", "=other")),
        (
            "role/slurm.conf",
            "ClusterName={{ name }}\nNodeName={{ nodes }}\n",
        ),
    ]);
    let reports = check_each_cluster(&tree, "*");
    let paths: Vec<&Value> = reports.iter().map(|report| &report["cluster"]).collect();
    assert_eq!(paths, ["other.conf", "slurm.conf"]);
    assert!(
        reports
            .iter()
            .all(|report| list_problem_rules(report).is_empty())
    );
}

#[test]
fn template_without_its_rendered_file_is_an_error() {
    let tree = Tree::new(&[
        ("slurm.conf", SLURM_CONF),
        ("gres.conf.j2", "Name=gpu File={{ files }}\n"),
    ]);
    let reports = check_each_cluster(&tree, ".");
    assert_eq!(list_problem_rules(&reports[0]), ["template-not-rendered"]);
}

//! `generate` with `--output-directory`, `--diff` and `--edit`.

use super::tree::*;

const PLAN: &str = "generate --machine gb200-nvl72 --nodes tray[01-36]";

#[test]
fn a_directory_gets_the_files_of_the_json() {
    let tree = Tree::new(&[]);
    let output = tree.run_gresmap(&format!("{PLAN} --output-directory new/etc --json"));
    assert_eq!(output.exit_status, 0, "{output:?}");
    let json: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
    let files = json["files"].as_object().unwrap();
    assert_eq!(files.len(), 4);
    assert_eq!(files["gres.conf"], json["gres_conf"]);
    for (name, text) in files {
        assert_eq!(tree.read_file(&format!("new/etc/{name}")), *text);
    }
}

#[test]
fn an_existing_file_needs_consent_and_stops_every_write() {
    let tree = Tree::new(&[("out/cgroup.conf", "# Mine.\n")]);
    let expected_files = tree.read_all_files();
    let output = tree.run_gresmap(&format!("{PLAN} --output-directory out"));
    assert!(
        output.exit_status == 2 && output.stderr.contains("--overwrite"),
        "{output:?}"
    );
    assert_eq!(tree.read_all_files(), expected_files);

    let output = tree.run_gresmap(&format!("{PLAN} --output-directory out --overwrite"));
    assert_eq!(output.exit_status, 0, "{output:?}");
    assert!(
        tree.read_file("out/cgroup.conf")
            .contains("ConstrainDevices=yes")
    );
}

#[test]
fn a_whole_slurm_conf_or_an_input_is_never_overwritten() {
    for (name, text, argument) in [
        ("slurm.conf", SLURM_CONF, ""),
        ("gres.conf", GRES_CONF, " gres.conf"),
    ] {
        let tree = Tree::new(&[(name, text)]);
        let expected_files = tree.read_all_files();
        let output = tree.run_gresmap(&format!(
            "{PLAN} --output-directory . --overwrite{argument}"
        ));
        assert!(
            output.exit_status == 2 && output.stderr.contains("--edit"),
            "{output:?}"
        );
        assert_eq!(tree.read_all_files(), expected_files);
    }
}

#[test]
fn edit_makes_the_changes_that_diff_prints() {
    let tree = Tree::new(&[("etc/slurm.conf", SLURM_CONF), ("etc/gres.conf", GRES_CONF)]);
    let expected_files = tree.read_all_files();
    let diff = tree.run_gresmap(&format!("{PLAN} etc --diff"));
    assert!(diff.stderr.contains("ends every running job"), "{diff:?}");
    assert_eq!(tree.read_all_files(), expected_files);

    let output = tree.run_gresmap(&format!("{PLAN} etc --edit"));
    assert_eq!((output.exit_status, &output.stdout), (0, &diff.stdout));
    assert!(tree.read_file("etc/topology.yaml").contains("tray[19-36]"));
    assert_eq!(tree.run_gresmap(&format!("{PLAN} etc --diff")).stdout, "");
}

#[test]
fn edit_does_not_replace_a_file_that_was_not_read() {
    let tree = Tree::new(&[("slurm.conf", SLURM_CONF), ("topology.yaml", "# Mine.\n")]);
    let expected_files = tree.read_all_files();
    let output = tree.run_gresmap(&format!("{PLAN} slurm.conf --edit"));
    assert_eq!(output.exit_status, 2, "{output:?}");
    assert_eq!(tree.read_all_files(), expected_files);
}

#[test]
fn an_impossible_mig_plan_gives_no_whole_gpus() {
    let plan = "version: v1\nmig-configs:\n  mine:\n    - devices: [0]\n      mig-enabled: true\n      \
                mig-devices: {3g.40gb: 2, 1g.10gb: 1}\n";
    let tree = Tree::new(&[("mig-plan.yaml", plan)]);
    let output = tree.run_gresmap("generate mig-plan.yaml --machine hgx-h100 --nodes gpu01");
    assert_eq!(output.exit_status, 1, "{output:?}");
    assert!(
        output.stdout.contains("INCOMPLETE: the MIG plan"),
        "{output:?}"
    );
    assert!(!output.stdout.contains("Gres=gpu:h100"), "{output:?}");
}

#[test]
fn what_ifs_accept_the_generated_partition_and_its_alias() {
    let tree = Tree::new(&[]);
    assert!(
        tree.run_gresmap(PLAN)
            .stdout
            .contains("PartitionName=main ")
    );
    for (name, is_accepted) in [("main", true), ("all", true), ("other", false)] {
        let output = tree.run_gresmap(&format!(
            "allocate --machine hgx-h100 --nodes gpu01 --job=--partition={name}"
        ));
        assert_eq!(output.stdout.contains("RUNNING"), is_accepted, "{output:?}");
    }
}

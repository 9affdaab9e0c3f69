//! Directories, shell patterns, links and includes.

use serde_json::json;

use super::tree::*;

fn create_cluster() -> Tree {
    Tree::new(&[
        ("slurm/slurm.conf", SLURM_CONF),
        ("slurm/gres.conf", GRES_CONF),
    ])
}

#[test]
fn set_aside_files_are_named_and_never_quoted() {
    let tree = create_cluster();
    tree.write_file("slurm/slurmdbd.conf", SLURMDBD_CONF);
    tree.write_file("slurm/gres.conf.bak", "Name=swordfish Colour=red\n");
    for arguments in [".", "slurm", "slurm/*"] {
        for command in [
            "check",
            "check --json",
            "check --format github",
            "map",
            "allocate --job=-n1",
        ] {
            let output = tree.run_gresmap(&format!("{command} {arguments}"));
            let text = output.stdout + &output.stderr;
            assert_eq!(output.exit_status, 0, "{text}");
            assert!(text.contains("slurm/slurmdbd.conf"), "{text}");
            assert!(text.contains("slurm/gres.conf.bak"), "{text}");
            assert!(!text.contains("swordfish"), "{text}");
        }
    }
    assert_eq!(
        tree.run_check("slurm")["set_aside"],
        json!([
            {"file": "slurm/gres.conf.bak", "reason": "backup"},
            {"file": "slurm/slurmdbd.conf", "reason": "other-program"},
        ])
    );
}

#[test]
fn a_file_that_stands_in_for_slurm_conf_is_checked_and_not_edited() {
    let slurm_conf = format!("{SLURM_CONF}DefMemPerCUP=100\n");
    for name in ["transcript.txt", "cluster.conf"] {
        let tree = Tree::new(&[(name, &slurm_conf), ("gres.conf", GRES_CONF)]);
        assert_eq!(list_problem_rules(&tree.run_check(".")), ["unknown-key"]);
        assert_eq!(tree.run_gresmap("check --fix .").exit_status, 2);
        assert_eq!(tree.read_file(name), slurm_conf);
    }
}

#[test]
fn copies_in_dated_and_backup_directories_are_set_aside() {
    let tree = create_cluster();
    let names = [
        "01-02-2024",
        "2024-01",
        "Jan2024",
        "202401",
        "oldconfigs",
        "saved",
        "slurm (copy)",
    ];
    for name in names {
        tree.write_file(&format!("{name}/slurm.conf"), SLURM_CONF);
    }
    let report = tree.run_check(".");
    assert_eq!(report["set_aside"].as_array().unwrap().len(), names.len());

    tree.write_file("hpc2024/slurm.conf", SLURM_CONF);
    assert_eq!(tree.run_gresmap("check --json .").stdout.lines().count(), 2);
}

#[test]
fn an_include_does_not_take_the_file_of_another() {
    let tree = create_cluster();
    let includes = "Include /etc/slurm/gpu/nodes.conf\nInclude /etc/slurm/cpu/nodes.conf\n";
    tree.write_file("slurm/slurm.conf", &format!("{SLURM_CONF}{includes}"));
    tree.write_file("slurm/cpu/nodes.conf", "NodeName=cpu1\n");
    assert_eq!(
        list_problem_rules(&tree.run_check("slurm")),
        ["include-not-given"]
    );
}

#[test]
fn an_included_slurmdbd_conf_is_never_edited() {
    let tree = create_cluster();
    tree.write_file(
        "slurm/slurm.conf",
        &format!("{SLURM_CONF}Include slurmdbd.conf\n"),
    );
    tree.write_file("slurm/slurmdbd.conf", SLURMDBD_CONF);
    let output = tree.run_gresmap("check --fix --unsafe-fixes --slurm 26.05 .");
    assert_eq!(output.exit_status, 1);
    assert_eq!(tree.read_file("slurm/slurmdbd.conf"), SLURMDBD_CONF);
}

#[test]
fn a_file_that_two_clusters_include_is_in_the_patch_once() {
    let slurm_conf = format!("{SLURM_CONF}Include ../common/nodes.conf\n");
    let tree = Tree::new(&[
        ("a/slurm.conf", &slurm_conf),
        ("b/slurm.conf", &slurm_conf),
        ("common/nodes.conf", "NodeName=cpu1 RealMemroy=1\n"),
    ]);
    let patch = tree.run_gresmap("check --diff .").stdout;
    let headers: Vec<&str> = patch
        .lines()
        .filter(|line| line.starts_with("+++"))
        .collect();
    assert_eq!(headers, ["+++ common/nodes.conf"]);
}

#[test]
fn a_backup_in_a_directory_does_not_replace_a_missing_file() {
    let tree = Tree::new(&[
        ("slurm.conf", SLURM_CONF),
        ("gres.conf.bak", FAULTY_GRES_CONF),
        ("backup/gres.conf", FAULTY_GRES_CONF),
        ("examples/gres.conf", FAULTY_GRES_CONF),
    ]);
    assert_eq!(tree.run_gresmap("check --strict .").exit_status, 0);
}

#[test]
fn output_among_examples_is_read_only_with_their_configuration() {
    let tree = Tree::new(&[
        ("examples/slurm/slurm.conf", SLURM_CONF),
        ("examples/hardware/memory.txt", "MemTotal: 1024 kB\n"),
    ]);
    let is_set_aside = || {
        let output = tree.run_gresmap("check .");
        output.stdout.contains("memory.txt (example)")
    };
    assert!(!is_set_aside());
    tree.write_file("slurm.conf", SLURM_CONF);
    assert!(is_set_aside());
}

#[test]
fn a_named_copy_is_read() {
    let tree = Tree::new(&[
        ("slurm.conf", SLURM_CONF),
        ("slurm.conf.bak", SLURM_CONF),
        ("gres.conf", GRES_CONF),
        ("new.conf", FAULTY_GRES_CONF),
        ("empty.txt", ""),
    ]);
    for (arguments, expected_status) in [
        ("check slurm.conf.bak new.conf", 1),
        (
            "diff gres.conf --before slurm.conf.bak --after slurm.conf",
            0,
        ),
        ("diff slurm.conf --before gres.conf --after new.conf", 1),
        // The shared gres.conf takes precedence, so the result would be "no change".
        ("diff . --before gres.conf --after new.conf", 2),
        ("diff slurm.conf --before gres.conf --after empty.txt", 2),
    ] {
        let output = tree.run_gresmap(arguments);
        assert_eq!(
            output.exit_status, expected_status,
            "{arguments}: {output:?}"
        );
    }
}

#[test]
fn hardware_output_is_read_at_any_depth_without_the_configuration_around_it() {
    let tree = create_cluster();
    let text = format!("{ONE_GPU_OUTPUT}$ cat gres.conf\nName=gpu Colour=red\n");
    tree.write_file("slurm/a/b/c/d/vega2.txt", &text);
    let report = tree.run_check(".");
    assert_eq!(report["set_aside"][0]["reason"], "configuration-in-text");
    assert_eq!(list_problem_rules(&report), ["gpu-missing"]);
}

#[test]
fn a_log_is_read_and_a_note_that_quotes_it_is_not() {
    let entry = "[2025-01-31T10:00:00.000] error: Setting node vega1 state to INVAL with \
                 reason:gres/gpu count reported lower than configured (0 < 2)\n";
    let tree = create_cluster();
    tree.write_file("incident.txt", &format!("Solved long ago.\n{entry}"));
    assert!(list_problem_rules(&tree.run_check(".")).is_empty());
    tree.write_file("controller.txt", entry);
    assert_eq!(
        list_problem_rules(&tree.run_check(".")),
        ["logged-count-too-low"]
    );
}

#[test]
fn hidden_binary_and_special_files_are_not_read() {
    let tree = create_cluster();
    tree.write_file(".git/vega1.txt", ONE_GPU_OUTPUT);
    tree.write_file("vega1.dump", &format!("\0\n{ONE_GPU_OUTPUT}"));
    let output = tree.run_shell("mkfifo pipe; truncate -s 1G image; gresmap check --strict .");
    assert_eq!(output.exit_status, 0, "{output:?}");
}

#[test]
fn a_file_is_read_once_under_any_spelling() {
    let tree = Tree::new(&[("slurm.conf", SLURM_CONF), ("gres.conf", GRES_CONF)]);
    tree.create_symlink("alias.txt", "gres.conf");
    tree.create_hard_link("copy.txt", "slurm.conf");
    let expected_files = tree.read_all_files();
    for arguments in [
        ". gres.conf",
        "gres.conf . ./gres.conf $PWD",
        "*",
        ". $PWD/slurm.conf",
    ] {
        let output = tree.run_gresmap(&format!("{FIX_COMMAND} --strict {arguments}"));
        assert_eq!(output.exit_status, 0, "{arguments}: {output:?}");
        assert!(!output.stdout.contains("==>"), "{arguments}: {output:?}");
        assert_eq!(tree.read_all_files(), expected_files, "{arguments}");
    }
}

#[test]
fn links_are_followed_and_loops_are_not() {
    let tree = create_cluster();
    tree.write_file("types/small.txt", ONE_GPU_OUTPUT);
    tree.write_file("other/slurm.conf", SLURM_CONF);
    tree.create_symlink("hardware/vega1.txt", "../types/small.txt");
    tree.create_symlink("hardware/vega2.txt", "../types/small.txt");
    tree.create_symlink("slurm/hardware", "../hardware");
    tree.create_symlink("slurm/self", ".");
    tree.create_symlink("slurm/parent", "..");
    tree.create_symlink("slurm/dangling.txt", "absent");
    let report = tree.run_check("slurm");
    assert_eq!(
        report["set_aside"],
        json!([{"file": "slurm/dangling.txt", "reason": "unreadable"}])
    );
    let hardware = tree.run_gresmap("hardware slurm");
    assert!(hardware.stdout.starts_with("vega[1-2]:"), "{hardware:?}");
}

#[test]
fn a_dangling_gres_conf_is_an_error() {
    let tree = Tree::new(&[("slurm.conf", SLURM_CONF)]);
    tree.create_symlink("gres.conf", "absent");
    let output = tree.run_gresmap("check .");
    assert_eq!(output.exit_status, 2);
    assert!(
        output.stderr.contains("cannot read ./gres.conf"),
        "{output:?}"
    );
}

#[test]
fn an_include_reads_any_name_but_no_link_out_of_the_arguments() {
    let slurm_conf = format!("{SLURM_CONF}Include old/nodes.bak\nInclude empty\nInclude link\n");
    let tree = Tree::new(&[
        ("slurm/slurm.conf", &slurm_conf),
        ("slurm/old/nodes.bak", "NodeName=extra\n"),
        ("slurm/empty", ""),
        ("private", "NodeName=hidden\n"),
    ]);
    tree.create_symlink("slurm/link", "../private");
    let report = tree.run_check("slurm");
    assert_eq!(list_problem_rules(&report), ["include-not-given"]);
    assert!(report["nodes"]["extra"].is_object());
    assert!(!report.to_string().contains("hidden"));
}

#[test]
fn per_node_files_are_found_whatever_the_nodes_are_called() {
    let tree = Tree::new(&[
        (
            "slurm.conf",
            &SLURM_CONF.replace("vega[1-2]", "archive,birch,maple"),
        ),
        ("archive/gres.conf", FAULTY_GRES_CONF),
        ("gres.conf.birch", FAULTY_GRES_CONF),
        ("gres.conf", GRES_CONF),
    ]);
    let report = tree.run_check(".");
    let is_up = ["archive", "birch", "maple"].map(|name| report["nodes"][name]["state"] == "up");
    assert_eq!(is_up, [false, false, true]);
}

#[test]
fn the_exit_status_is_the_same_with_json() {
    let tree = create_cluster();
    tree.write_file("faulty.conf", FAULTY_GRES_CONF);
    tree.write_file("notes.txt", "Nothing to see.\n");
    tree.write_file("empty.txt", "");
    for command in [
        "check",
        "generate",
        "hardware",
        "allocate --job=-n1",
        "upgrade --slurm 23.11",
    ] {
        for files in [
            "slurm",
            "slurm/slurm.conf faulty.conf",
            "notes.txt",
            "empty.txt",
        ] {
            let text = tree.run_gresmap(&format!("{command} {files}"));
            let json = tree.run_gresmap(&format!("{command} --json {files}"));
            assert_eq!(text.exit_status, json.exit_status, "{command} {files}");
            assert!(
                text.exit_status == 2 || !files.ends_with(".txt"),
                "{command} {files}"
            );
        }
    }
}

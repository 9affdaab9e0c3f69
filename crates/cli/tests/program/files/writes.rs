//! `--fix`, `--output` and closed pipes.

use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use super::tree::*;

/// Both gres.conf files have a fix. The second is larger than one block of `ulimit -f`.
fn create_two_faulty_files() -> Tree {
    let padded = format!("{}{FAULTY_GRES_CONF}", "# Padding.\n".repeat(200));
    Tree::new(&[
        ("slurm.conf", SLURM_CONF),
        ("vega1/gres.conf", FAULTY_GRES_CONF),
        ("vega2/gres.conf", &padded),
    ])
}

#[test]
fn a_read_only_file_stops_every_write() {
    let tree = create_two_faulty_files();
    tree.set_mode("vega2/gres.conf", 0o444);
    let expected_files = tree.read_all_files();
    let output = tree.run_gresmap(&format!("{FIX_COMMAND} ."));
    assert_eq!(output.exit_status, 2);
    assert!(output.stderr.contains("read-only"), "{output:?}");
    assert_eq!(tree.read_all_files(), expected_files);
}

#[test]
fn a_failed_write_leaves_every_file_unchanged() {
    let tree = create_two_faulty_files();
    // This fix makes the first file longer.
    tree.write_file("vega1/gres.conf", &GRES_CONF.replacen("Cores", "Core", 1));
    tree.write_file(
        "vega2/gres.conf",
        &tree
            .read_file("vega2/gres.conf")
            .replacen("Cores", "Core", 1),
    );
    let expected_files = tree.read_all_files();
    let output = tree.run_shell(&format!("ulimit -f 1; gresmap {FIX_COMMAND} ."));
    assert_eq!(output.exit_status, 2, "{output:?}");
    assert!(output.stderr.contains("cannot write ./vega2"), "{output:?}");
    assert_eq!(tree.read_all_files(), expected_files);
}

#[test]
fn fix_keeps_hard_links_owner_and_mode_in_a_read_only_directory() {
    let tree = create_two_faulty_files();
    tree.create_hard_link(".link", "vega1/gres.conf");
    tree.set_mode("vega1/gres.conf", 0o660);
    tree.set_mode("vega1", 0o555);
    let get_attributes = || {
        let metadata = fs::metadata(tree.resolve_path("vega1/gres.conf")).unwrap();
        (
            metadata.ino(),
            metadata.uid(),
            metadata.gid(),
            metadata.mode(),
        )
    };
    let expected_attributes = get_attributes();
    let output = tree.run_gresmap(&format!("{FIX_COMMAND} ."));
    tree.set_mode("vega1", 0o755);
    assert_eq!(output.exit_status, 0, "{output:?}");
    assert_eq!(tree.read_file(".link"), GRES_CONF);
    assert_eq!(get_attributes(), expected_attributes);
    assert_eq!(tree.read_all_files().len(), 4);
}

#[test]
fn a_shared_file_is_fixed_only_if_every_cluster_needs_the_fix() {
    let two_cores_per_socket =
        SLURM_CONF.replace("Sockets=2 CoresPerSocket=4", "Sockets=4 CoresPerSocket=2");
    for (second_slurm_conf, expected_status, expected_text) in [
        (SLURM_CONF, 0, GRES_CONF),
        (&two_cores_per_socket, 2, FAULTY_GRES_CONF),
    ] {
        let tree = Tree::new(&[
            ("a/slurm.conf", SLURM_CONF),
            ("a/gres.conf", FAULTY_GRES_CONF),
            ("b/slurm.conf", second_slurm_conf),
        ]);
        tree.create_symlink("b/gres.conf", "../a/gres.conf");
        let output = tree.run_gresmap(&format!("{FIX_COMMAND} ."));
        assert_eq!(output.exit_status, expected_status, "{output:?}");
        assert_eq!(tree.read_file("a/gres.conf"), expected_text);
    }
}

#[test]
fn output_never_overwrites_an_input_or_a_read_only_file() {
    let tree = Tree::new(&[
        (
            "slurm/slurm.conf",
            &format!("{SLURM_CONF}Include extra.inc\n"),
        ),
        ("slurm/extra.inc", "NodeName=login\n"),
        ("slurm/slurmdbd.conf", SLURMDBD_CONF),
        ("locked.json", "{}"),
    ]);
    tree.create_symlink("symbolic", "slurm/slurm.conf");
    tree.create_hard_link("hard", "slurm/slurm.conf");
    tree.set_mode("locked.json", 0o444);
    let expected_files = tree.read_all_files();
    for arguments in [
        "slurm -o slurm/../slurm/slurm.conf",
        "slurm -o slurm/extra.inc",
        "slurm -o slurm/slurmdbd.conf",
        "slurm -o symbolic",
        "slurm -o hard",
        "slurm -o slurm",
        "slurm -o locked.json",
        "-o hard < hard",
    ] {
        let output = tree.run_gresmap(&format!("bundle {arguments}"));
        assert_eq!(output.exit_status, 2, "{arguments}");
        assert!(output.stderr.contains("cannot write"), "{output:?}");
        assert_eq!(tree.read_all_files(), expected_files, "{arguments}");
    }
}

#[test]
fn output_replaces_an_earlier_output_and_writes_into_a_pipe() {
    let tree = Tree::new(&[("slurm.conf", SLURM_CONF)]);
    let expected = tree.run_gresmap("bundle .").stdout;
    let output = tree.run_shell("gresmap bundle . --request=-n1 -o out && gresmap bundle . -o out");
    assert_eq!(output.exit_status, 0, "{output:?}");
    assert_eq!(tree.read_file("out"), expected);

    let output =
        tree.run_shell("mkfifo pipe; timeout 10 cat pipe & gresmap bundle . -o pipe; wait");
    assert_eq!(output.stdout, expected);
    assert!(
        fs::metadata(tree.resolve_path("pipe"))
            .unwrap()
            .file_type()
            .is_fifo()
    );
}

#[test]
fn closed_pipes_do_not_change_the_exit_status() {
    let tree = create_two_faulty_files();
    tree.write_file("README", "Set aside.\n");
    for (arguments, expected_status) in [
        ("check .", 1),
        ("check --json .", 1),
        ("allocate --job=-n1 .", 0),
        ("map .", 0),
        ("bundle . -o /dev/stdout", 0),
        ("check absent", 2),
        ("--help", 0),
        ("man", 0),
        ("completions bash", 0),
        (&format!("{FIX_COMMAND} ."), 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = tree.build_command(arguments);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(
            command.status().unwrap().code(),
            Some(expected_status),
            "{arguments}"
        );
    }
}

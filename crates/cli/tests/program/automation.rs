//! The exit statuses, file handling and output formats that scripts and CI rely on.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use gresmap::document::Document;
use tempfile::TempDir;

use crate::common::{BINARY_PATH, Output, build_command, run_gresmap};

const SLURM_CONF: &str = "\
ClusterName=lab
SlurmctldHost=ctl
GresTypes=gpu
AccountingStoragePass=secret
Include /etc/slurm/nodes.conf
";
const NODES_CONF: &str = "NodeName=vega1 Sockets=2 CoresPerSocket=4 Gres=gpu:2\n";
const VALID_GRES_CONF: &str = "\
# Kept.
Name=gpu File=/dev/nvidia0 Cores=0-3
Name=gpu File=/dev/nvidia1 Cores=4-7
";
const VALID_CORES: &str = "Cores=4-7";
/// Half of a socket, which is an error.
const INVALID_CORES: &str = "Cores=4-5";

/// Creates a directory like /etc/slurm, in which the second GPU has `cores_setting`.
fn create_config_directory(cores_setting: &str) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("slurm.conf", SLURM_CONF),
        ("nodes.conf", NODES_CONF),
        ("slurm.conf.old", "Colour=red\n"),
        (
            "gres.conf",
            &VALID_GRES_CONF.replace(VALID_CORES, cores_setting),
        ),
    ] {
        fs::write(directory.path().join(name), text).unwrap();
    }
    directory
}

/// `arguments` is split at spaces.
fn run_gresmap_with_stdin(directory: impl AsRef<Path>, arguments: &str, stdin: &str) -> Output {
    let mut child = build_command(BINARY_PATH, directory)
        .args(arguments.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let pipe = child.stdin.as_mut().unwrap();
    pipe.write_all(stdin.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn check_fails_on_errors_and_with_strict_on_warnings() {
    for (cores_setting, expected_status, expected_strict_status) in
        [(VALID_CORES, 0, 0), ("", 0, 1), (INVALID_CORES, 1, 1)]
    {
        let directory = create_config_directory(cores_setting);
        let output = run_gresmap(&directory, "check .");
        assert_eq!(output.exit_status, expected_status, "{cores_setting}");
        assert!(output.stdout.contains("vega1: "), "{output:?}");
        assert!(!output.stdout.contains('\x1b'), "{output:?}");

        let output = run_gresmap(&directory, "check --strict .");
        assert_eq!(
            output.exit_status, expected_strict_status,
            "{cores_setting}"
        );
    }
}

#[cfg(unix)]
#[test]
fn fix_preserves_mode_and_symlink_and_leaves_no_temporary_file() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = create_config_directory(INVALID_CORES);
    let link = directory.path().join("gres.conf");
    let target = directory.path().join("target");
    fs::rename(&link, &target).unwrap();
    symlink("target", &link).unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();

    assert_eq!(run_gresmap(&directory, "check --fix .").exit_status, 0);

    assert_eq!(fs::read_to_string(&target).unwrap(), VALID_GRES_CONF);
    let mode = fs::metadata(&target).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o640);
    assert!(link.is_symlink());
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 5);
}

#[test]
fn github_annotations_are_single_lines_with_a_location() {
    let directory = create_config_directory(INVALID_CORES);
    let output = run_gresmap(&directory, "check --format github slurm.conf gres.conf");
    let expected_prefix = "::error file=gres.conf,line=3,title=cores-not-a-socket::";
    assert_eq!(output.exit_status, 1);
    assert!(output.stdout.starts_with(expected_prefix), "{output:?}");
    assert!(
        output.stdout.lines().all(|line| line.starts_with("::")),
        "{output:?}"
    );
}

#[test]
fn stdin_is_read_but_cannot_be_fixed() {
    let directory = create_config_directory("");
    let output = run_gresmap_with_stdin(&directory, "hardware", "GPU 0: NVIDIA A40\n");
    assert!(output.stdout.contains("NVIDIA A40"), "{output:?}");

    let output = run_gresmap_with_stdin(&directory, "check slurm.conf -", VALID_GRES_CONF);
    assert_eq!(output.exit_status, 0);

    let gres_conf = VALID_GRES_CONF.replace(VALID_CORES, INVALID_CORES);
    let output = run_gresmap_with_stdin(&directory, "check --fix slurm.conf -", &gres_conf);
    assert_eq!(output.exit_status, 2);
}

#[test]
fn bundle_contains_included_nodes_and_no_password() {
    let directory = create_config_directory(VALID_CORES);
    let arguments = "bundle . --rename-hosts --request=--gpus=2 -o data.json";
    let output = run_gresmap(&directory, arguments);
    assert_eq!(output.exit_status, 0);
    assert_eq!(output.stdout, "");

    let json = fs::read_to_string(directory.path().join("data.json")).unwrap();
    assert!(json.contains("NodeName=node01"), "{json}");
    assert!(!json.contains("vega"), "{json}");
    assert!(!json.contains("secret"), "{json}");
    let document = Document::from_json(&json).unwrap();
    assert!(document.requests[0].contains("--gpus=2"));
}

#[test]
fn diff_and_upgrade_fail_if_nodes_would_drain() {
    let valid_directory = create_config_directory(VALID_CORES);
    let invalid_directory = create_config_directory(INVALID_CORES);
    fs::rename(&invalid_directory, valid_directory.path().join("new")).unwrap();
    for (arguments, expected_status) in [
        ("diff --before . --after new", 1),
        ("diff --before new --after .", 0),
        ("upgrade --slurm 23.11 new", 1),
        ("upgrade --slurm 23.11 .", 0),
    ] {
        let output = run_gresmap(&valid_directory, arguments);
        assert_eq!(output.exit_status, expected_status, "{arguments}");
    }
}

#[test]
fn documentation_commands_need_no_input() {
    for (arguments, expected) in [
        ("completions bash", "--rename-hosts"),
        ("completions zsh", "#compdef gresmap"),
        ("man", ".TH gresmap 1"),
        ("schema", "\"$schema\""),
        ("schema --keys", "\"name\": \"ConstrainDevices\""),
        ("explain", "links-misplaced"),
        ("explain cores-not-a-socket", "24.11"),
    ] {
        let output = run_gresmap(".", arguments);
        assert_eq!(output.exit_status, 0, "{arguments}");
        assert!(output.stdout.contains(expected), "{arguments}: {output:?}");
    }
}

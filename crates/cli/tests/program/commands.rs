//! The text output, JSON output and errors of the commands that read input.

use std::fs;

use serde_json::{Value, json};

use crate::common::run_gresmap;

const EXAMPLES_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../static/examples");
const EXAMPLE_FILES: &str = "gres.conf hardware.txt slurm.conf";

/// Runs `command` with `--json` on the example files.
fn run_json_command(command: &str) -> Value {
    let output = run_gresmap(
        EXAMPLES_DIRECTORY,
        &format!("{command} --json {EXAMPLE_FILES}"),
    );
    serde_json::from_str(&output.stdout).unwrap()
}

#[test]
fn commands_print_text_by_default() {
    for (command, expected) in [
        ("check", "gpu[01-04]: up, 64 CPUs, Gres=gpu:a100:4(S:0)"),
        (
            "generate --explicit",
            "\nNodeName=gpu[01-04] Name=gpu Type=a100 File=/dev/nvidia2 Cores=0-31 Links=-1,0,0,0 Flags=nvidia_gpu_env\n",
        ),
        ("allocate --job=--gres=gpu:2", "gpu:a100:2(IDX:0-1)"),
        ("hardware", "/dev/nvidia2  00000000:17:00.0"),
        ("map --request=--gpus=2", "data-gpu=\"3\" data-held=\"A\""),
    ] {
        let output = run_gresmap(EXAMPLES_DIRECTORY, &format!("{command} {EXAMPLE_FILES}"));
        assert_eq!(output.exit_status, 0, "{command}: {output:?}");
        assert!(output.stdout.contains(expected), "{command}: {output:?}");
    }
}

#[test]
fn commands_print_json_on_request() {
    let check = run_json_command("check");
    assert_eq!(check["nodes"]["gpu03"]["gpus"][2]["file"], "/dev/nvidia0");

    let hardware = run_json_command("hardware");
    assert_eq!(
        hardware["machines"][0]["minor_numbers"],
        json!([2, 3, 0, 1])
    );

    assert_eq!(run_json_command("generate")["complete"], true);

    let allocate = run_json_command("allocate --slurm 22.05 --job=--gres=gpu:2");
    assert_eq!(
        allocate["jobs"][0]["nodes"][0]["gres"],
        "gpu:a100:2(IDX:0-1)"
    );
}

#[test]
fn includes_resolve_only_inside_the_input_directory() {
    let root = tempfile::tempdir().unwrap();
    let config_directory = root.path().join("site");
    fs::create_dir_all(config_directory.join("parts")).unwrap();
    for (path, text) in [
        (
            "site/slurm.conf",
            "Include /etc/slurm/parts/nodes.conf\nInclude ../secret\n",
        ),
        ("site/parts/nodes.conf", "NodeName=n1\nColour=\x1b[2Jred\n"),
        ("secret", "NodeName=hidden\n"),
    ] {
        fs::write(root.path().join(path), text).unwrap();
    }

    let output = run_gresmap(&config_directory, "check --format short slurm.conf");
    assert_eq!(output.exit_status, 1);
    assert!(
        output
            .stdout
            .contains("parts/nodes.conf:2: error[unknown-key]"),
        "{output:?}"
    );
    assert!(output.stdout.contains("include-not-given"), "{output:?}");
    assert!(!format!("{output:?}").contains("hidden"), "{output:?}");

    let output = run_gresmap(&config_directory, "check slurm.conf");
    assert!(!output.stdout.contains('\x1b'), "{output:?}");
}

#[test]
fn usage_errors_exit_with_2_and_name_the_cause() {
    for (arguments, expected) in [
        ("check absent.conf", "cannot read absent.conf"),
        ("generate slurm.conf", "nvidia-smi -q"),
        ("check --slurm 9 slurm.conf", "26.05"),
    ] {
        let output = run_gresmap(EXAMPLES_DIRECTORY, arguments);
        assert_eq!(output.exit_status, 2, "{output:?}");
        assert!(output.stderr.contains(expected), "{output:?}");
    }
}

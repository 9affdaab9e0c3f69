//! `check --fix`, `--unsafe-fixes` and `--diff`.

use std::fs;

use tempfile::TempDir;

use crate::common::{Output, run_with_arguments};

/// The misspelt key has a safe fix, and the count an unsafe one.
const SLURM_CONF: &str = "NodeName=n[1-2]\tCPUs=8 RealMemroy=1000 Gres=gpu:4 \r\n";
const GRES_CONF: &str = "Name=gpu File=/dev/nvidia[0-1]\n";

struct CheckResult {
    output: Output,
    /// The text of slurm.conf afterwards.
    slurm_conf: String,
}

fn run_check(options: &[&str]) -> CheckResult {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("slurm.conf");
    fs::write(&path, SLURM_CONF).unwrap();
    fs::write(directory.path().join("gres.conf"), GRES_CONF).unwrap();
    let arguments = [&["check", "slurm.conf", "gres.conf"], options].concat();
    let output = run_with_arguments(&directory, &arguments);
    let slurm_conf = fs::read_to_string(path).unwrap();
    CheckResult { output, slurm_conf }
}

#[test]
fn fix_applies_only_safe_fixes_and_names_the_option_for_the_rest() {
    let result = run_check(&["--fix"]);
    assert_eq!(result.slurm_conf, SLURM_CONF.replace("Memroy", "Memory"));
    assert_eq!(result.output.exit_status, 1);
    let stdout = result.output.stdout;
    assert!(stdout.contains("--unsafe-fixes"), "{stdout}");
}

#[test]
fn unsafe_fixes_are_applied_on_request_with_their_consequence() {
    let result = run_check(&["--fix", "--unsafe-fixes"]);
    let expected = "NodeName=n[1-2]\tCPUs=8 RealMemory=1000 Gres=gpu:2 \r\n";
    assert_eq!(result.slurm_conf, expected);
    assert_eq!(result.output.exit_status, 0);
    let stderr = result.output.stderr;
    assert!(stderr.contains("from 4 to 2"), "{stderr}");
}

#[test]
fn diff_prints_the_change_and_writes_nothing() {
    for options in [&["--diff"][..], &["--fix", "--diff"]] {
        let result = run_check(options);
        assert_eq!(result.slurm_conf, SLURM_CONF);
        assert_eq!(result.output.exit_status, 1);
        let fixed = SLURM_CONF.replace("Memroy", "Memory");
        assert_eq!(
            result.output.stdout,
            format!("--- slurm.conf\n+++ slurm.conf\n@@ -1 +1 @@\n-{SLURM_CONF}+{fixed}")
        );
    }
    assert_eq!(run_check(&["--unsafe-fixes"]).slurm_conf, SLURM_CONF);
}

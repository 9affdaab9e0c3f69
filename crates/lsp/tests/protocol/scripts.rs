//! The diagnostics of job scripts.

use serde_json::json;

use crate::editor::*;

/// Returns `CODE@LINE` for each diagnostic, with 0-based lines.
fn check_script(editor: &mut Editor, name: &str, body: &str) -> Vec<String> {
    editor.open(name, &format!("#!/bin/bash\n{body}\n"));
    let diagnostics = editor.list_diagnostics(name).into_iter();
    diagnostics
        .map(|item| {
            format!(
                "{}@{}",
                item["code"].as_str().unwrap(),
                item["range"]["start"]["line"]
            )
        })
        .collect()
}

#[test]
fn problems_are_on_the_lines_that_cause_them() {
    let mut editor = Editor::start(&CLUSTER_FILES);
    for (body, expected) in [
        (
            "#SBATCH -N 1\n#SBATCH --gres=gpu:8\n#SBATCH -t 5",
            "job-rejected@2",
        ),
        ("#SBATCH -p mian\n#SBATCH --gres=gpu:8", "job-rejected@1"),
        (
            "#SBATCH -N 1\n#SBATCH --gress=gpu:1\n#SBATCH -t 5",
            "job-rejected@2",
        ),
        ("#SBATCH -t 5\n#SBATCH -N 1\r", "job-rejected@2"),
        ("#SBATCH -N 1\necho start\n#SBATCH -t 5", "ignored-text@3"),
        (
            "#SBATCH -N 1\necho start\nsrun -N 2 hostname",
            "step-failed@3",
        ),
    ] {
        assert_eq!(
            check_script(&mut editor, "job.sh", body),
            [expected],
            "{body}"
        );
    }
    assert!(check_script(&mut editor, "job.sh", "#SBATCH -N 1\nsrun hostname").is_empty());
}

#[test]
fn reports_script_checks() {
    let mut editor = Editor::start(&CLUSTER_FILES);
    let body = "#SBATCH --gres=gpu:2 -c 8\ncd work\ntorchrun --nproc_per_node=4 train.py";
    assert_eq!(
        check_script(&mut editor, "job.sh", body),
        ["launcher-mismatch@3"]
    );
}

#[test]
fn script_is_submitted_to_the_nearest_cluster() {
    let other_conf = SLURM_CONF.replace("test", "other").replace("main", "batch");
    let mut editor = Editor::start(&[
        ("a/slurm.conf", SLURM_CONF),
        ("a/gres.conf", GRES_CONF),
        ("b/slurm.conf", &other_conf),
        ("b/gres.conf", GRES_CONF),
    ]);
    let body = "#SBATCH -p main";
    assert!(check_script(&mut editor, "a/jobs/job.sh", body).is_empty());
    assert_eq!(
        check_script(&mut editor, "b/jobs/job.sh", body),
        ["job-rejected@1"]
    );
    assert_eq!(
        check_script(&mut editor, "job.sh", body),
        ["job-not-simulated@0"]
    );
}

#[test]
fn syntax_is_checked_without_a_cluster() {
    let mut editor = Editor::start_with_params(&[], |_| json!({}));
    let codes = check_script(
        &mut editor,
        "untitled:1",
        "#SBATCH -N 1\n#SBATCH --mem=lots",
    );
    assert_eq!(codes, ["job-rejected@2", "job-not-simulated@0"]);
}

#[test]
fn other_shell_scripts_are_ignored() {
    let mut editor = Editor::start(&CLUSTER_FILES);
    assert!(check_script(&mut editor, "build.sh", "make").is_empty());
}

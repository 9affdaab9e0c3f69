//! Invalid messages, and documents outside any workspace.

use lsp_server::ErrorCode;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::editor::*;

#[test]
fn invalid_messages_do_not_stop_the_server() {
    let mut editor = Editor::start(&CLUSTER_FILES);
    editor.notify("textDocument/didOpen", json!({ "textDocument": 5 }));
    editor.replace_range("closed.conf", [0, 0], [0, 1], "x");
    let error = editor.request("textDocument/hover", json!([])).unwrap_err();
    assert_eq!(error.code, ErrorCode::InvalidParams as i32);
    let error = editor
        .request("textDocument/rename", json!({}))
        .unwrap_err();
    assert_eq!(error.code, ErrorCode::MethodNotFound as i32);
    assert_eq!(
        editor.request_at("hover", "closed.conf", [0, 0]),
        Value::Null
    );
    editor.open("gres.conf", FAULTY_GRES_CONF);
    assert!(editor.find_diagnostic("gres.conf", CORES_RULE).is_some());
    assert_eq!(
        editor.request("shutdown", Value::Null).unwrap(),
        Value::Null
    );
}

#[test]
fn file_outside_any_workspace_is_read_with_its_directory_or_alone() {
    let mut editor = Editor::start_with_params(&[("a/slurm.conf", SLURM_CONF)], |_| json!({}));
    editor.open("a/gres.conf", FAULTY_GRES_CONF);
    assert!(editor.find_diagnostic("a/gres.conf", CORES_RULE).is_some());
    editor.open("b/gres.conf", "Name=gpu Fil=/dev/nvidia0\n");
    assert!(
        editor
            .find_diagnostic("b/gres.conf", "unknown-key")
            .is_some()
    );
}

#[cfg(unix)]
#[test]
fn unreadable_folder_is_reported_once_and_open_files_are_still_checked() {
    let mut editor = Editor::start(&[("a/slurm.conf", SLURM_CONF), ("b/notes.txt", "")]);
    std::os::unix::fs::symlink("missing", editor.get_path("b/slurm.conf")).unwrap();
    editor.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    while editor.shown_messages.is_empty() {
        editor.receive_message();
    }
    editor.open("a/gres.conf", FAULTY_GRES_CONF);
    assert!(editor.find_diagnostic("a/gres.conf", CORES_RULE).is_some());
    assert_eq!(editor.shown_messages.len(), 1);
    assert!(editor.shown_messages[0].contains("b/slurm.conf"));
}

#[test]
fn untitled_buffer_is_read_alone() {
    let mut editor = Editor::start(&CLUSTER_FILES);
    editor.open("untitled:1", &format!("{SLURM_CONF}{FAULTY_GRES_CONF}"));
    assert!(editor.find_diagnostic("untitled:1", CORES_RULE).is_some());
    editor.close("untitled:1");
    assert!(editor.list_diagnostics("untitled:1").is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_edit_and_position_is_answered(
        insertion in "(#SBATCH |-p|--gres=|Nodes=|Include |gpu|[ ,=\\[\\]é😀\r\n\u{feff}\\\\]){0,10}",
        start in [0..4usize, 0..20usize],
        end in [0..4usize, 0..20usize],
    ) {
        let mut editor = Editor::start(&CLUSTER_FILES);
        for (name, text) in [("slurm.conf", SLURM_CONF), ("job.sh", "#!/bin/sh\n#SBATCH -p main\n#SBATCH -N 1\n")] {
            editor.open(name, text);
            editor.replace_range(name, start, end, &insertion);
            for method in ["hover", "completion", "definition"] {
                editor.request_at(method, name, end);
            }
        }
        prop_assert!(editor.shown_messages.is_empty(), "{:?}", editor.shown_messages);
    }
}

//! The diagnostics of configuration files.

use serde_json::json;

use crate::editor::*;

const FAULTY_FILES: [(&str, &str); 2] =
    [("slurm.conf", SLURM_CONF), ("gres.conf", FAULTY_GRES_CONF)];

#[test]
fn reports_files_that_are_not_open() {
    let mut editor = Editor::start(&FAULTY_FILES);
    let diagnostic = editor.find_diagnostic("gres.conf", CORES_RULE).unwrap();
    assert_eq!(diagnostic["range"], build_range([1, 41], [1, 51]));
    assert_eq!(diagnostic["severity"], 1);
}

#[test]
fn buffer_overrides_the_disk_until_it_is_closed() {
    let mut editor = Editor::start(&CLUSTER_FILES);
    assert_eq!(editor.find_diagnostic("gres.conf", CORES_RULE), None);
    editor.open("slurm.conf", SLURM_CONF);
    editor.replace_range("slurm.conf", [4, 45], [4, 46], "10");
    assert!(editor.find_diagnostic("gres.conf", CORES_RULE).is_some());
    editor.close("slurm.conf");
    assert_eq!(editor.find_diagnostic("gres.conf", CORES_RULE), None);
}

#[test]
fn reads_a_buffer_that_was_never_saved() {
    let mut editor = Editor::start(&[("slurm.conf", SLURM_CONF)]);
    editor.open("gres.conf", FAULTY_GRES_CONF);
    assert!(editor.find_diagnostic("gres.conf", CORES_RULE).is_some());
}

#[test]
fn notices_a_change_on_disk_without_a_notification() {
    let mut editor = Editor::start(&FAULTY_FILES);
    assert!(editor.find_diagnostic("gres.conf", CORES_RULE).is_some());
    std::fs::remove_file(editor.get_path("gres.conf")).unwrap();
    editor.receive_message();
    assert!(editor.list_diagnostics("gres.conf").is_empty());
}

#[test]
fn keeps_clusters_apart() {
    let other_conf = SLURM_CONF
        .replace("test", "other")
        .replace("CoresPerSocket=8", "CoresPerSocket=10");
    let mut editor = Editor::start(&[
        ("a/slurm.conf", SLURM_CONF),
        ("a/gres.conf", GRES_CONF),
        ("b/slurm.conf", &other_conf),
        ("b/gres.conf", GRES_CONF),
    ]);
    assert_eq!(editor.find_diagnostic("a/gres.conf", CORES_RULE), None);
    assert!(editor.find_diagnostic("b/gres.conf", CORES_RULE).is_some());
}

#[test]
fn uses_hardware_output_in_the_workspace() {
    let count_errors = |editor: &mut Editor| {
        let diagnostics = ["slurm.conf", "gres.conf"].map(|name| editor.list_diagnostics(name));
        let diagnostics = diagnostics.iter().flatten();
        diagnostics.filter(|item| item["severity"] == 1).count()
    };
    let mut editor = Editor::start(&CLUSTER_FILES);
    assert_eq!(count_errors(&mut editor), 0);
    let output = "$ slurmd -C\nNodeName=gpu01 CPUs=16 Boards=1 SocketsPerBoard=2 CoresPerSocket=8 \
        ThreadsPerCore=1 RealMemory=1000\nUpTime=0-01:00:00\n";
    let mut editor = Editor::start(&[CLUSTER_FILES[0], CLUSTER_FILES[1], ("gpu01.txt", output)]);
    assert_eq!(count_errors(&mut editor), 1);
}

#[test]
fn counts_utf16_units_in_crlf_files() {
    let text = SLURM_CONF
        .replace("RealMemory", "Feature=\"é😀\" RealMemry")
        .replace('\n', "\r\n");
    let mut editor = Editor::start(&CLUSTER_FILES);
    editor.open("slurm.conf", &text);
    let diagnostic = editor.find_diagnostic("slurm.conf", "unknown-key").unwrap();
    let start = json!({ "line": 4, "character": 61 });
    assert_eq!(diagnostic["range"]["start"], start);
    editor.replace_range("slurm.conf", [4, 68], [4, 68], "o");
    assert_eq!(editor.find_diagnostic("slurm.conf", "unknown-key"), None);
}

#[test]
fn hidden_byte_order_mark_changes_neither_findings_nor_columns() {
    let text = "Name=gpu Type=a100 File=/dev/nvidia[0-3] Cors=0-7\n";
    let saved_text = format!("\u{feff}{text}");
    let mut editor = Editor::start(&[("slurm.conf", SLURM_CONF), ("gres.conf", &saved_text)]);
    let saved_diagnostics = editor.list_diagnostics("gres.conf");
    let diagnostic = editor.find_diagnostic("gres.conf", "unknown-key").unwrap();
    assert_eq!(diagnostic["range"]["start"]["character"], 41);
    editor.open("gres.conf", text);
    assert_eq!(editor.list_diagnostics("gres.conf"), saved_diagnostics);
}

#[test]
fn release_setting_changes_the_findings() {
    let text = format!("{SLURM_CONF}TLSType=tls/none\n");
    let files = [("slurm.conf", &*text), CLUSTER_FILES[1]];
    let mut editor = Editor::start_with_params(
        &files,
        |root_uri| json!({ "rootUri": root_uri, "initializationOptions": { "release": "23.02" } }),
    );
    let has_error = |editor: &mut Editor| {
        let diagnostics = editor.list_diagnostics("slurm.conf");
        diagnostics.iter().any(|item| item["severity"] == 1)
    };
    assert!(has_error(&mut editor));
    for release in ["25.05", "99.99"] {
        let params = json!({ "settings": { "gresmap": { "release": release } } });
        editor.notify("workspace/didChangeConfiguration", params);
        assert!(!has_error(&mut editor));
    }
    assert!(editor.shown_messages[0].contains("invalid setting `release`"));
}

#[test]
fn messages_have_no_secrets() {
    let mut editor = Editor::start(&CLUSTER_FILES);
    let script = "#!/bin/bash\nexport HF_TOKEN=hunter2hunter2\n\
        #SBATCH --export=HF_TOKEN=hunter2hunter2\n";
    let conf = format!("{SLURM_CONF}Bogus AccountingStoragePass=hunter2hunter2\n");
    for (name, text) in [("job.sh", script), ("slurm.conf", &conf)] {
        editor.open(name, text);
        let diagnostics = json!(editor.list_diagnostics(name)).to_string();
        assert!(diagnostics.contains("message"), "{name}");
        assert!(!diagnostics.contains("hunter2"), "{diagnostics}");
    }
}

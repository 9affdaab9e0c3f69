//! Quick fixes and `source.fixAll`.

use serde_json::{Value, json};

use crate::editor::*;

fn list_actions(editor: &mut Editor, name: &str, line: usize, kind: &str) -> Vec<Value> {
    let params = json!({
        "textDocument": { "uri": editor.get_uri(name) },
        "range": build_range([line, 0], [line, 0]),
        "context": { "diagnostics": [], "only": [kind] },
    });
    let actions = editor.request("textDocument/codeAction", params).unwrap();
    actions.as_array().unwrap().clone()
}

#[test]
fn safe_fix_is_preferred_and_versioned() {
    let mut editor = Editor::start_with_params(&CLUSTER_FILES, |root_uri| {
        let capabilities = json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } });
        json!({ "rootUri": root_uri, "capabilities": capabilities })
    });
    editor.open("gres.conf", FAULTY_GRES_CONF);
    assert!(list_actions(&mut editor, "gres.conf", 0, "quickfix").is_empty());
    let actions = list_actions(&mut editor, "gres.conf", 1, "quickfix");
    assert_eq!(actions[0]["isPreferred"], true);
    let expected = json!([{
        "textDocument": { "uri": editor.get_uri("gres.conf"), "version": 1 },
        "edits": [{ "range": build_range([1, 50], [1, 51]), "newText": "5" }],
    }]);
    assert_eq!(actions[0]["edit"]["documentChanges"], expected);
}

#[test]
fn unsafe_fix_states_its_consequence_and_is_not_in_fix_all() {
    let mut editor = Editor::start(&CLUSTER_FILES);
    editor.open("slurm.conf", &SLURM_CONF.replace("a100:4", "a100:8"));
    let actions = list_actions(&mut editor, "slurm.conf", 4, "quickfix");
    let title = actions[0]["title"].as_str().unwrap();
    assert!(
        title.starts_with("Unsafe: ") && title.ends_with(".)"),
        "{title}"
    );
    assert_eq!(actions[0]["isPreferred"], false);
    assert!(list_actions(&mut editor, "slurm.conf", 4, "source.fixAll").is_empty());
}

#[test]
fn fix_all_edits_every_file_of_the_cluster() {
    let mut editor = Editor::start(&[("slurm.conf", SLURM_CONF), ("gres.conf", FAULTY_GRES_CONF)]);
    editor.open("slurm.conf", &SLURM_CONF.replace("RealMemory", "RealMemry"));
    let actions = list_actions(&mut editor, "slurm.conf", 0, "source.fixAll");
    let expected = json!({
        editor.get_uri("slurm.conf"): [{ "range": build_range([4, 54], [4, 54]), "newText": "o" }],
        editor.get_uri("gres.conf"): [{ "range": build_range([1, 50], [1, 51]), "newText": "5" }],
    });
    assert_eq!(actions[0]["edit"]["changes"], expected);
}

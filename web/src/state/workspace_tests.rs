//! Tests of sequences of actions on a workspace.

use gresmap::document::{Document, MapSelection};
use gresmap::{Input, Release, Source};

use super::action::Action;
use super::examples;
use super::history::MAX_UNDO_STEPS;
use super::input::RequestSlot;
use super::view_state::ResultTab;
use super::workspace::Workspace;

const SLURM_CONF: &str = "ClusterName=lab\nNodeName=n[1-2] CPUs=4 Gres=gpu:1\n";
const GRES_CONF: &str = "Name=gpu File=/dev/nvidia0\n";
const SCRIPT: &str = "#!/bin/bash\n#SBATCH --gpus=1\nsrun ./train\n";

/// Starts from the default example.
fn apply_actions(actions: impl IntoIterator<Item = Action>) -> Workspace {
    let mut workspace = Workspace::new(examples::DEFAULT.to_workspace());
    for action in actions {
        workspace = workspace.reduce(action, &Input::default());
    }
    workspace
}

fn paste_text(text: &str) -> Action {
    Action::Paste(text.into())
}

fn type_request(text: &str) -> Action {
    Action::TypeInRequest(RequestSlot::A, text.into())
}

fn list_files(workspace: &Workspace) -> Vec<(&str, &str)> {
    let sources = workspace.input.sources.iter();
    sources
        .map(|source| (source.display_name(), source.text.as_str()))
        .collect()
}

#[test]
fn pastes_are_separate_files_and_nothing_of_the_example_remains() {
    let workspace = apply_actions([paste_text(SLURM_CONF.trim_end()), paste_text(GRES_CONF)]);
    let expected = [("paste", SLURM_CONF.trim_end()), ("paste", GRES_CONF)];
    assert_eq!(list_files(&workspace), expected);
    assert!(!workspace.input.is_example);
    assert_eq!(workspace.input.requests, ["--gres=gpu:1", ""]);
}

#[test]
fn a_new_version_replaces_the_old_one_which_can_be_kept() {
    let mut actions = vec![paste_text(GRES_CONF), paste_text("AutoDetect=nvml")];
    let replaced = apply_actions(actions.clone());
    assert_eq!(list_files(&replaced), [("paste", "AutoDetect=nvml")]);
    actions.push(Action::KeepReplacedFiles);
    let expected = [("paste", "AutoDetect=nvml"), ("gres.conf.old", GRES_CONF)];
    assert_eq!(list_files(&apply_actions(actions)), expected);
}

#[test]
fn output_of_unknown_nodes_under_one_name_is_numbered() {
    let add_file = |text| Action::AddFiles(vec![Source::file("topo.txt", text)]);
    let workspace = apply_actions([add_file("MemTotal: 1 kB"), add_file("MemTotal: 2 kB")]);
    let names: Vec<&str> = list_files(&workspace).iter().map(|file| file.0).collect();
    assert_eq!(names, ["topo.txt", "topo (2).txt"]);
}

#[test]
fn a_name_that_is_in_use_is_refused() {
    let rename = Action::RenameFile {
        source_index: 1,
        name: "slurm.conf".into(),
    };
    let files = vec![
        Source::file("slurm.conf", SLURM_CONF),
        Source::file("gres.conf", GRES_CONF),
    ];
    let workspace = apply_actions([Action::AddFiles(files), rename]);
    assert_eq!(list_files(&workspace)[1].0, "gres.conf");
    let notice = workspace.view.notice.unwrap();
    assert_eq!(notice, "Another file is called slurm.conf.");
}

#[test]
fn only_the_users_requests_and_release_outlast_an_example() {
    let release: Release = "23.02".parse().unwrap();
    for index in 0..examples::ALL.len() {
        let workspace = apply_actions([
            Action::SetRelease(Some(release)),
            Action::OpenExample(index),
            paste_text(SCRIPT),
            paste_text(SLURM_CONF),
        ]);
        let input = workspace.input;
        assert_eq!(input.requests, [SCRIPT, ""]);
        assert_eq!(input.settings.release, Some(release));
        assert_eq!((input.upgrade_to, &*input.timeline), (None, ""));
    }
}

#[test]
fn an_edited_example_is_not_overwritten_by_a_paste() {
    let edit = Action::TypeInFile {
        source_index: 1,
        text: GRES_CONF.into(),
    };
    let edited = apply_actions([edit]);
    let pasted = edited.reduce(paste_text(SLURM_CONF), &Input::default());
    assert_ne!(pasted.input.id, edited.input.id);
}

#[test]
fn a_run_of_keystrokes_and_each_other_action_is_one_undo_step() {
    let mut actions = vec![
        type_request("-"),
        type_request("-n"),
        type_request("-n2"),
        Action::SetRequest(RequestSlot::A, "-n3".into()),
        Action::SetRequest(RequestSlot::A, "-n4".into()),
    ];
    for expected in ["-n3", "-n2", "--gres=gpu:2"] {
        actions.push(Action::Undo);
        assert_eq!(apply_actions(actions.clone()).input.requests[0], expected);
    }
    actions.push(Action::Redo);
    assert_eq!(apply_actions(actions).input.requests[0], "-n2");
}

#[test]
fn the_undo_history_is_bounded() {
    let actions = (0..2 * MAX_UNDO_STEPS).map(|count| Action::SetTimeline(count.to_string()));
    assert_eq!(
        apply_actions(actions).history.undo_step_count(),
        MAX_UNDO_STEPS
    );
}

#[test]
fn undo_returns_from_another_workspace() {
    let workspace = apply_actions([paste_text(SLURM_CONF), Action::OpenExample(1), Action::Undo]);
    assert_eq!(list_files(&workspace), [("paste", SLURM_CONF)]);
}

#[test]
fn a_pasted_link_opens_with_its_view() {
    let document = Document {
        map: Some(MapSelection::Node("n2".into())),
        tab: "cluster".into(),
        ..Document::new(vec![Source::pasted(SLURM_CONF)])
    };
    let link = format!("https://example.org/#{}", gresmap::link::encode(&document));
    let workspace = apply_actions([paste_text(&link)]);
    assert_eq!(list_files(&workspace), [("paste", SLURM_CONF)]);
    assert_eq!(workspace.view.map.selection, document.map);
    assert_eq!(workspace.view.tab, Some(ResultTab::Cluster));
}

#[test]
fn a_pasted_script_becomes_a_request_on_the_open_cluster() {
    let workspace = apply_actions([paste_text(SCRIPT)]);
    assert_eq!(workspace.input.request(RequestSlot::A), SCRIPT);
    let example = examples::DEFAULT.to_workspace();
    assert_eq!(workspace.input.sources, example.input.sources);
}

#[test]
fn a_script_is_moved_out_of_pasted_configuration() {
    let workspace = apply_actions([paste_text(&format!("NodeName=n1\n{SCRIPT}"))]);
    assert_eq!(workspace.input.request(RequestSlot::A), SCRIPT);
    assert_eq!(list_files(&workspace), [("paste", "NodeName=n1\n")]);
}

#[test]
fn a_dropped_script_joins_the_command_that_names_it() {
    let workspace = apply_actions([
        Action::SetRequest(RequestSlot::A, "sbatch -N2 job.sh".into()),
        Action::AddFiles(vec![Source::file("job.sh", SCRIPT)]),
    ]);
    let expected = gresmap::scripts::attach_script("sbatch -N2 job.sh", SCRIPT);
    assert_eq!(workspace.input.request(RequestSlot::A), expected);
}

#[test]
fn a_pasted_command_becomes_a_request_and_an_error_message_does_not() {
    let workspace = apply_actions([paste_text("me@login:~$ srun --gres=gpu:2 --pty bash\n")]);
    assert_eq!(workspace.input.requests[0], "srun --gres=gpu:2 --pty bash");
    assert!(workspace.input.is_example);
    let message = "srun: error: Unable to allocate resources";
    assert_eq!(
        list_files(&apply_actions([paste_text(message)])),
        [("paste", message)]
    );
}

#[test]
fn a_kept_excerpt_of_slurm_conf_is_set_aside() {
    let workspace = apply_actions([
        paste_text("NodeName=n1 CPUs=4"),
        paste_text("NodeName=n1 CPUs=8"),
        Action::KeepReplacedFiles,
    ]);
    let parsed = Input::parse(&workspace.input.sources, &Input::default());
    assert_eq!(parsed.set_aside_files()[0].file, "slurm.conf.old");
}

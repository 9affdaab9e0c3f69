//! The user's input with its history and view state, and the effect of each action on them.

use std::mem;
use std::sync::Arc;

use gresmap::files::InputMethod;
use gresmap::paste::split_paste;
use gresmap::{ConfigKind, Fix, Input, Release, Source, Span, fix, link};

use super::action::{Action, OpenedWorkspace};
use super::examples;
use super::files::{add_files, rename_source};
use super::history::History;
use super::input::{UserInput, WorkspaceId};
use super::scripts::{JobScript, assign_scripts, take_pasted_script, take_script_files};
use super::view_state::{ResultTab, RevealedSpan, Toggle, ViewState};

#[derive(Clone, Debug, PartialEq)]
pub struct Workspace {
    pub input: UserInput,
    pub history: History,
    pub view: ViewState,
    pub has_storage_failed: bool,
    /// Changes whenever an index of the sources may have come to mean another file.
    pub file_order_revision: u32,
    /// The release that the user selected. It carries over to new workspaces and to examples.
    chosen_release: Option<Release>,
}

impl Workspace {
    pub fn new(OpenedWorkspace { input, view }: OpenedWorkspace) -> Self {
        let example_release = examples::find_example(&input).and_then(|item| item.get_release());
        let release = input.settings.release;
        Self {
            chosen_release: release.filter(|_| release != example_release),
            input,
            history: History::default(),
            view,
            has_storage_failed: false,
            file_order_revision: 0,
        }
    }

    /// Returns the workspace after `action`, with any change of the input in its history. `parsed`
    /// is an earlier parse of the sources, which is reused where it is still valid.
    pub fn reduce(&self, action: Action, parsed: &Input) -> Self {
        let is_history_action = matches!(action, Action::Undo | Action::Redo);
        let only_appends = matches!(action, Action::Paste(_) | Action::AddFiles(_));
        let typed_field = action.get_typed_field();
        let mut next = self.clone();
        next.apply_action(action, parsed);
        if next.input == self.input {
            return next;
        }

        if !is_history_action {
            next.history.record_change(&self.input, typed_field);
        }
        if next.view.notice == self.view.notice {
            next.view.notice = None;
        }
        if typed_field.is_none() && next.view.replaced_files == self.view.replaced_files {
            next.view.replaced_files.clear();
        }
        if next.input.id == self.input.id && next.input.requests != self.input.requests {
            // The map follows the requests again.
            next.view.map.selection = None;
        }
        let has_new_count = next.input.sources.len() != self.input.sources.len();
        if (has_new_count && !only_appends) || next.input.is_example != self.input.is_example {
            next.file_order_revision += 1;
        }
        next.view.revealed_span = None;
        let last_index = next.input.sources.len().saturating_sub(1);
        next.view.open_file_index = next.view.open_file_index.min(last_index);
        next
    }

    fn apply_action(&mut self, action: Action, parsed: &Input) {
        let input = &mut self.input;
        let view = &mut self.view;
        match action {
            Action::Paste(text) => self.receive_paste(text, parsed),
            Action::AddFiles(mut files) => {
                let scripts = take_script_files(&mut files, input.requests.len());
                self.receive_files(files, scripts, InputMethod::Opened, parsed);
            }
            Action::KeepReplacedFiles => self.keep_replaced_files(),
            Action::RemoveFile(source_index) => self.replace_file(source_index, Vec::new()),
            Action::SplitFile(source_index) => {
                if let Some(source) = input.sources.get(source_index) {
                    let files = split_paste(&source.text);
                    self.replace_file(source_index, files);
                }
            }
            Action::RenameFile { source_index, name } => self.rename_file(source_index, name),
            Action::TypeInFile { source_index, text } => input.set_source_text(source_index, text),
            Action::ApplyFix(fix) => self.apply_fix(&fix),
            Action::ApplySafeFixes => {
                input.ensure_baseline();
                fix::apply_fixes(&mut input.sources, &input.settings, fix::FixScope::SafeOnly);
            }
            Action::ApplyEdits(sources) => {
                input.ensure_baseline();
                input.sources = sources;
            }
            Action::SetMigPlan(sources) => input.sources = sources,
            Action::SetRelease(release) => {
                input.settings.release = release;
                self.chosen_release = release;
            }
            Action::AssignNodes {
                machine_index,
                hostlist,
            } => input.assign_nodes(machine_index, hostlist),
            Action::SetGeneratorOptions(options) => input.generator_options = options,
            Action::SetUpgradeTarget(release) => input.upgrade_to = release,
            Action::SetRequest(slot, text) | Action::TypeInRequest(slot, text) => {
                input.requests[slot.index()] = text;
            }
            Action::SetTimeline(text) | Action::TypeInTimeline(text) => input.timeline = text,
            Action::AppendTimelineCommand(command) => input.append_timeline_command(&command),
            Action::TypeInSiteText(site_text) => input.site_text = site_text,
            Action::MarkBaseline => input.baseline = input.sources.clone(),
            Action::ClearBaseline => input.baseline.clear(),
            Action::OpenWorkspace(opened) => self.open_workspace(*opened),
            Action::OpenExample(index) => {
                let mut opened = examples::ALL[index].to_workspace();
                let release = &mut opened.input.settings.release;
                *release = release.or(self.chosen_release);
                self.open_workspace(opened);
            }
            Action::CreateWorkspace => self.open_workspace(self.create_input().into()),
            Action::RenameWorkspace(name) => {
                input.name = name;
                input.is_example = false;
            }
            Action::Undo => self.move_in_history(History::undo),
            Action::Redo => self.move_in_history(History::redo),
            Action::OpenFile(source_index) => {
                view.open_file_index = source_index;
                view.revealed_span = None;
            }
            Action::RevealSpan(span) => self.reveal_span(span),
            Action::SelectTab(tab) => view.tab = Some(tab),
            Action::SetDialog(dialog) => view.dialog = dialog,
            Action::Toggle(toggle) => self.flip_toggle(toggle),
            Action::SetMapView(map) => view.map = map,
            Action::SetJobView(jobs) => view.jobs = jobs,
            Action::ShowNotice(message) => view.notice = Some(message),
            Action::ClearNotice => {
                view.notice = None;
                view.replaced_files.clear();
            }
            Action::SetStorageFailure(has_failed) => self.has_storage_failed = has_failed,
            Action::RefreshResults => {}
        }
    }

    fn receive_paste(&mut self, mut text: String, parsed: &Input) {
        if let Some(result) = link::detect_document(&text) {
            self.apply_action(Action::open_document(result), parsed);
            return;
        }
        let scripts = Vec::from_iter(take_pasted_script(&mut text));
        let files = if text.trim().is_empty() {
            Vec::new()
        } else {
            split_paste(&text)
        };
        self.receive_files(files, scripts, InputMethod::Pasted, parsed);
    }

    /// A job script becomes a request. One that comes alone runs on the cluster that is open.
    fn receive_files(
        &mut self,
        files: Vec<Source>,
        scripts: Vec<JobScript>,
        input_method: InputMethod,
        parsed: &Input,
    ) {
        if !files.is_empty() {
            self.close_example();
            let parsed = Input::parse(&self.input.sources, parsed);
            let added = add_files(&mut self.input.sources, &parsed, files, input_method);
            self.view.open_file_index = added.first_index;
            self.view.replaced_files = added.replaced_files;
            if let Some(title) = added.containing_file {
                self.view.notice = Some(format!("{title} has the pasted lines already."));
            }
            // A new version of a file is often pasted to see what it changes.
            self.view.tab.take_if(|tab| *tab != ResultTab::Changes);
        } else if !scripts.is_empty() {
            self.view.tab = Some(ResultTab::Jobs);
        }
        assign_scripts(&mut self.input.requests, scripts);
    }

    /// Replaces an example with an input that has only the requests that the user wrote.
    fn close_example(&mut self) {
        if !self.input.is_example {
            return;
        }
        let mut input = self.create_input();
        let original = examples::find_example(&self.input).map(|item| item.to_workspace().input);
        for (index, request) in self.input.requests.iter().enumerate() {
            let is_original = |original: &UserInput| original.requests[index] == *request;
            if original.as_ref().is_some_and(|item| !is_original(item)) {
                input.requests[index].clone_from(request);
            }
        }
        // An example with edited files, timeline or notes stays among the stored workspaces.
        if original.is_some_and(|original| {
            original.sources == self.input.sources
                && original.timeline == self.input.timeline
                && original.site_text == self.input.site_text
        }) {
            input.id = self.input.id;
        }
        self.open_workspace(input.into());
    }

    fn create_input(&self) -> UserInput {
        let mut input = UserInput::new(WorkspaceId::generate());
        input.settings.release = self.chosen_release;
        input
    }

    fn open_workspace(&mut self, opened: OpenedWorkspace) {
        self.input = opened.input;
        self.view = opened.view;
    }

    fn keep_replaced_files(&mut self) {
        for file in mem::take(&mut self.view.replaced_files) {
            if let Some(index) = file.unnamed_slurm_conf_index {
                self.rename_file(index, ConfigKind::Slurm.file_name().to_owned());
            }
            self.input.sources.push(file.source);
        }
    }

    fn replace_file(&mut self, source_index: usize, files: Vec<Source>) {
        if source_index < self.input.sources.len() {
            let files = files.into_iter().map(Arc::new);
            let sources = &mut self.input.sources;
            sources.splice(source_index..=source_index, files);
        }
    }

    /// An empty `name` makes the file a paste.
    fn rename_file(&mut self, source_index: usize, name: String) {
        let name = Some(name).filter(|name| !name.is_empty());
        let sources = &mut self.input.sources;
        let existing_index = sources.iter().position(|source| source.name == name);
        if let Some(name) = &name
            && existing_index.is_some_and(|index| index != source_index)
        {
            self.view.notice = Some(format!("Another file is called {name}."));
        } else if let Some(source) = sources.get_mut(source_index) {
            *source = rename_source(Arc::clone(source), name);
        }
    }

    fn apply_fix(&mut self, fix: &Fix) {
        self.input.ensure_baseline();
        for (source_index, text) in fix::apply_edits(&self.input.sources, &fix.edits) {
            self.input.set_source_text(source_index, text);
            self.view.open_file_index = source_index;
        }
    }

    /// `take_step` is [`History::undo`] or [`History::redo`].
    fn move_in_history(&mut self, take_step: fn(&mut History, &mut UserInput)) {
        let previous = self.input.clone();
        take_step(&mut self.history, &mut self.input);
        if self.input.id != previous.id || self.input.is_example != previous.is_example {
            self.view = ViewState::default();
        }
    }

    fn reveal_span(&mut self, span: Span) {
        let previous = self.view.revealed_span;
        self.view.open_file_index = span.source_index;
        self.view.revealed_span = Some(RevealedSpan {
            span,
            request_number: previous.map_or(0, |previous| previous.request_number + 1),
        });
    }

    fn flip_toggle(&mut self, toggle: Toggle) {
        if !self.view.enabled_toggles.remove(&toggle) {
            self.view.enabled_toggles.insert(toggle);
        }
    }
}

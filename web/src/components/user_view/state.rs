//! Where the script of the user view comes from.

use std::rc::Rc;

use gresmap::form::RequestForm;
use gresmap::user_guide::FormSelection;
use yew::Reducible;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserViewState {
    /// `None` shows the form.
    pub preset_index: Option<usize>,
    /// Empty until the user selects a partition.
    pub partition_name: String,
    pub form: RequestForm,
    /// An edit of the form's script or of a preset appends one, so that none is overwritten.
    pub edited_scripts: Vec<String>,
    /// The index in `edited_scripts` of the one that is shown in place of the form's or a preset.
    pub edited_index: Option<usize>,
}

pub enum UserViewAction {
    SelectPreset(Option<usize>),
    SelectEditedScript(usize),
    SelectPartition(String),
    SetForm(Box<RequestForm>),
    CorrectForm(Box<FormSelection>),
    EditScript(String),
}

impl UserViewState {
    /// Starts with `request` unless that is empty, and otherwise with the form.
    pub fn new(request: &str) -> Self {
        let mut state = Self::default();
        if !request.is_empty() {
            state.append_script(request.to_owned());
        }
        state
    }

    fn append_script(&mut self, text: String) {
        self.edited_index = Some(self.edited_scripts.len());
        self.edited_scripts.push(text);
    }
}

impl Reducible for UserViewState {
    type Action = UserViewAction;

    fn reduce(self: Rc<Self>, action: UserViewAction) -> Rc<Self> {
        let mut state = Rc::unwrap_or_clone(self);
        let shown_index = state.edited_index.take();
        match action {
            UserViewAction::SelectPreset(index) => state.preset_index = index,
            UserViewAction::SelectEditedScript(index) => state.edited_index = Some(index),
            UserViewAction::SelectPartition(name) => state.partition_name = name,
            UserViewAction::SetForm(form) => state.form = *form,
            UserViewAction::CorrectForm(selection) => {
                state.form = selection.form;
                state.partition_name = selection.partition_name;
            }
            UserViewAction::EditScript(text) => match shown_index {
                Some(index) => {
                    state.edited_scripts[index] = text;
                    state.edited_index = shown_index;
                }
                None => state.append_script(text),
            },
        }
        state.into()
    }
}

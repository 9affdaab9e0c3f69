//! The actions that change the page's state. Each change of the input is one undo step, and so is
//! each run of keystrokes in one field.

use std::fmt::Display;

use gresmap::document::Document;
use gresmap::generate::GeneratorOptions;
use gresmap::user_guide::SiteText;
use gresmap::{Fix, Release, Source, Span};

use super::input::{RequestSlot, Sources, UserInput};
use super::job_view::JobViewState;
use super::map_view::MapViewState;
use super::view_state::{Dialog, ResultTab, Toggle, ViewState};

#[derive(Clone)]
pub enum Action {
    /// Splits the text into files and job scripts, or opens it if it is a link or a saved workspace.
    Paste(String),
    AddFiles(Vec<Source>),
    /// Restores the files that the last addition replaced, beside the new ones.
    KeepReplacedFiles,
    RemoveFile(usize),
    /// Splits the file as if it were pasted.
    SplitFile(usize),
    RenameFile {
        source_index: usize,
        name: String,
    },
    TypeInFile {
        source_index: usize,
        text: String,
    },
    ApplyFix(Fix),
    /// Applies the safe fixes of errors and warnings until none is left.
    ApplySafeFixes,
    /// Replaces the sources with their edited versions, followed by any new files.
    ApplyEdits(Sources),
    /// Replaces the files with those that have an edited MIG plan.
    SetMigPlan(Sources),
    SetRelease(Option<Release>),
    /// Assigns the nodes of `hostlist` to a machine whose output names no host.
    AssignNodes {
        machine_index: usize,
        hostlist: String,
    },
    SetGeneratorOptions(GeneratorOptions),
    SetUpgradeTarget(Option<Release>),
    SetRequest(RequestSlot, String),
    TypeInRequest(RequestSlot, String),
    SetTimeline(String),
    TypeInTimeline(String),
    AppendTimelineCommand(String),
    TypeInSiteText(SiteText),
    /// Makes the current sources the baseline that changes are measured against.
    MarkBaseline,
    ClearBaseline,
    OpenWorkspace(Box<OpenedWorkspace>),
    /// By its index in [`super::examples::ALL`].
    OpenExample(usize),
    CreateWorkspace,
    RenameWorkspace(String),
    Undo,
    Redo,
    OpenFile(usize),
    /// Opens the file of the span, and selects the span.
    RevealSpan(Span),
    SelectTab(ResultTab),
    SetDialog(Option<Dialog>),
    Toggle(Toggle),
    SetMapView(MapViewState),
    SetJobView(JobViewState),
    ShowNotice(String),
    ClearNotice,
    /// Whether the browser has failed to store the current work.
    SetStorageFailure(bool),
    /// Changes no input, and computes the results that a keystroke deferred.
    RefreshResults,
}

/// The input of a stored document, and the view that it opens with.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenedWorkspace {
    pub input: UserInput,
    pub view: ViewState,
}

/// A text field whose consecutive keystrokes are one undo step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextField {
    File(usize),
    MachineNodes(usize),
    Request(RequestSlot),
    Timeline,
    SiteText,
}

impl From<Document> for OpenedWorkspace {
    fn from(document: Document) -> Self {
        Self {
            view: ViewState::from_document(&document),
            input: document.into(),
        }
    }
}

impl From<UserInput> for OpenedWorkspace {
    fn from(input: UserInput) -> Self {
        let view = ViewState::default();
        Self { input, view }
    }
}

impl Action {
    /// Opens a link's or a saved file's document, or shows the error.
    pub fn open_document(result: Result<Document, impl Display>) -> Self {
        match result {
            Ok(document) => Self::OpenWorkspace(Box::new(document.into())),
            Err(error) => Self::ShowNotice(error.to_string()),
        }
    }

    /// The field in which the user typed, if this action is a keystroke.
    pub fn get_typed_field(&self) -> Option<TextField> {
        match *self {
            Self::TypeInFile { source_index, .. } => Some(TextField::File(source_index)),
            Self::AssignNodes { machine_index, .. } => Some(TextField::MachineNodes(machine_index)),
            Self::TypeInRequest(slot, _) => Some(TextField::Request(slot)),
            Self::TypeInTimeline(_) => Some(TextField::Timeline),
            Self::TypeInSiteText(_) => Some(TextField::SiteText),
            _ => None,
        }
    }
}

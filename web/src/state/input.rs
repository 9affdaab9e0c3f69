//! Everything that the user has entered, and its conversion to and from the stored format.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use gresmap::document::Document;
use gresmap::files::find_cluster_title;
use gresmap::generate::GeneratorOptions;
use gresmap::map::REQUEST_LABELS;
use gresmap::user_guide::SiteText;
use gresmap::{Release, Settings, Source};

/// The requests of a document that has none.
pub const DEFAULT_REQUESTS: [&str; 2] = ["--gres=gpu:2", "--gpus=2"];

/// The request of a new workspace.
const INITIAL_REQUEST: &str = "--gres=gpu:1";

/// Sources are shared, so that a keystroke or an undo step copies only the one that changed.
pub type Sources = Vec<Arc<Source>>;

/// Identifies a workspace, through all its edits, for as long as the page is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WorkspaceId(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub struct UserInput {
    pub id: WorkspaceId,
    /// Empty if the user has not named the workspace. An example has its title.
    pub name: String,
    pub sources: Sources,
    /// The sources that changes are measured against. Empty if none are marked.
    pub baseline: Sources,
    pub is_example: bool,
    pub settings: Settings,
    pub upgrade_to: Option<Release>,
    pub generator_options: GeneratorOptions,
    /// Indexed by [`RequestSlot::index`].
    pub requests: [String; 2],
    /// One command per line.
    pub timeline: String,
    pub site_text: SiteText,
}

/// One of the two requests that the page compares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RequestSlot {
    A,
    B,
}

impl RequestSlot {
    pub const ALL: [Self; 2] = [Self::A, Self::B];

    pub fn index(self) -> usize {
        self as usize
    }

    pub fn other(self) -> Self {
        match self {
            Self::A => Self::B,
            Self::B => Self::A,
        }
    }

    pub fn label(self) -> &'static str {
        REQUEST_LABELS[self.index()]
    }
}

impl WorkspaceId {
    pub fn generate() -> Self {
        static NEXT_NUMBER: AtomicU32 = AtomicU32::new(0);
        Self(NEXT_NUMBER.fetch_add(1, Ordering::Relaxed))
    }
}

impl From<Document> for UserInput {
    fn from(document: Document) -> Self {
        let settings = document.settings();
        let generator_options = document.generator_options();
        let requests = if document.requests.is_empty() {
            DEFAULT_REQUESTS.map(str::to_owned)
        } else {
            std::array::from_fn(|index| document.requests.get(index).cloned().unwrap_or_default())
        };
        let mut sources = document.sources;
        sources.retain(|source| source.name.is_some() || !source.text.is_empty());
        Self {
            id: WorkspaceId::generate(),
            name: document.name,
            sources,
            baseline: document.before,
            is_example: document.is_example,
            settings,
            upgrade_to: document.upgrade_to.parse().ok(),
            generator_options,
            requests,
            timeline: document.timeline,
            site_text: document.site_text,
        }
    }
}

impl UserInput {
    pub fn new(id: WorkspaceId) -> Self {
        Self {
            id,
            requests: [INITIAL_REQUEST.to_owned(), String::new()],
            ..Document::default().into()
        }
    }

    pub fn to_document(&self) -> Document {
        let mut document = Document {
            name: self.name.clone(),
            sources: self.sources.clone(),
            before: self.baseline.clone(),
            is_example: self.is_example,
            release: format_release(self.settings.release),
            upgrade_to: format_release(self.upgrade_to),
            matches: self.settings.node_assignments.clone(),
            requests: self.requests.to_vec(),
            timeline: self.timeline.clone(),
            site_text: self.site_text.clone(),
            ..Document::new(Vec::new())
        };
        document.set_generator_options(&self.generator_options);
        document
    }

    /// The name of the workspace, or else that of its cluster.
    pub fn format_title(&self) -> String {
        if self.is_example {
            return format!("Example: {}", self.name);
        }
        if !self.name.is_empty() {
            return self.name.clone();
        }
        find_cluster_title(&self.sources).unwrap_or_else(|| "Untitled".to_owned())
    }

    /// The total size of the sources.
    pub fn byte_count(&self) -> usize {
        self.sources.iter().map(|source| source.text.len()).sum()
    }

    pub fn request(&self, slot: RequestSlot) -> &str {
        &self.requests[slot.index()]
    }

    /// Returns request A, unless it is empty or one that the page has put there.
    pub fn find_own_request(&self) -> Option<&str> {
        let request = self.request(RequestSlot::A);
        let is_placeholder = ["", INITIAL_REQUEST, DEFAULT_REQUESTS[0]].contains(&request.trim());
        (!is_placeholder).then_some(request)
    }

    pub fn set_source_text(&mut self, source_index: usize, text: String) {
        if let Some(source) = self.sources.get_mut(source_index) {
            let name = source.name.clone();
            *source = Arc::new(Source { name, text });
        }
    }

    /// The first fix marks the baseline, so that its effect on a running cluster can be shown.
    pub fn ensure_baseline(&mut self) {
        if self.baseline.is_empty() {
            self.baseline = self.sources.clone();
        }
    }

    pub fn assign_nodes(&mut self, machine_index: usize, hostlist: String) {
        let assignments = &mut self.settings.node_assignments;
        if assignments.len() <= machine_index {
            assignments.resize(machine_index + 1, String::new());
        }
        assignments[machine_index] = hostlist;
    }

    pub fn append_timeline_command(&mut self, command: &str) {
        let timeline = format!("{}\n{command}", self.timeline.trim_end());
        self.timeline = timeline.trim_start().to_owned();
    }
}

/// Returns an empty string for `None`.
pub fn format_release(release: Option<Release>) -> String {
    release
        .map(|release| release.to_string())
        .unwrap_or_default()
}

//! What the part of the page about jobs currently shows.

use gresmap::form::RequestForm;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobViewState {
    /// The second request has a field even while it is empty.
    pub is_comparing: bool,
    pub open_panel: Option<JobPanel>,
    /// The partition of the panels. Empty until the user selects one.
    pub partition_name: String,
    pub form: RequestForm,
}

/// A panel above the requests. At most one is open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JobPanel {
    RequestForm,
    Sweep,
    PerGpuLimits,
    Timeline,
}

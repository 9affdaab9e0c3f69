//! The content of a MIG plan.

use gresmap_base::{Finding, Span};
use gresmap_hardware::mig::{GpuMode, ProfileRequest};

gresmap_base::rules! {
    /// A MIG plan is invalid, or cannot exist on the nodes' GPUs.
    ///
    /// The message has the reason, such as a profile that the model lacks or instances that overlap. The nodes of that
    /// configuration keep the GPUs that their hardware output shows.
    BAD_MIG_PLAN = "bad-mig-plan", Error;
}

/// The name of a plan that gresmap writes, and the only one that it reads from a directory.
pub const MIG_PLAN_FILE_NAME: &str = "mig-plan.yaml";
pub const MAX_SHARDS_PER_GPU: u32 = 1024;

/// It has no configuration if the file is invalid.
#[derive(Clone, Debug, Default)]
pub struct MigPlan {
    pub configs: Vec<ParsedMigConfig>,
    /// The file as a whole has an error.
    pub is_invalid: bool,
}

/// One item of `mig-configs`, and its locations.
#[derive(Clone, Debug)]
pub struct ParsedMigConfig {
    /// It has no entries if there is an `error`.
    pub config: MigConfig,
    /// It matters only if the configuration is selected.
    pub error: Option<Finding>,
    pub name_span: Span,
    /// The `nodes` comment, or else the end of the name's line.
    pub selection_span: Span,
    /// Parallel to the entries.
    pub entry_spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MigConfig {
    pub name: String,
    /// `None` if it has no `nodes` comment.
    pub nodes: Option<NodeSelection>,
    /// A later entry overrides an earlier one.
    pub entries: Vec<MigEntry>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NodeSelection {
    None,
    All,
    Hostlist(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct MigEntry {
    /// `device-filter`, each with the device id above the vendor id. Empty for every model.
    pub pci_ids: Vec<u32>,
    /// The indexes in nvidia-smi. `None` for all.
    pub gpu_indexes: Option<Vec<u32>>,
    pub mode: RequestedMode,
}

/// A [`GpuMode`] before it is checked against a model's profiles.
#[derive(Clone, Debug, PartialEq)]
pub enum RequestedMode {
    Whole,
    Shards(u32),
    Mig(Vec<ProfileRequest>),
}

impl From<&GpuMode> for RequestedMode {
    fn from(mode: &GpuMode) -> Self {
        match mode {
            GpuMode::Whole => Self::Whole,
            GpuMode::Shards(count) => Self::Shards(*count),
            GpuMode::Mig(layout) => Self::Mig(layout.to_requests()),
        }
    }
}

impl MigPlan {
    /// Whether its only configuration applies without a comment, as it does for mig-parted.
    pub fn has_implicit_selection(&self) -> bool {
        matches!(&*self.configs, [only] if only.config.nodes.is_none())
    }
}

//! The cluster that the input describes, and what is wrong with it.
//!
//! A [`Session`] turns sources into an [`Analysis`]. Each module uses only those before it:
//! `inventory`, [`generate`], `mig`, [`model`], [`fix`], [`lint`], `session`, [`converge`],
//! [`edits`], [`mig_editor`], [`mig_assignment`].

mod collect;
mod collect_script;
pub mod converge;
pub mod edits;
pub mod file_assignment;
pub mod fix;
pub mod generate;
mod inventory;
pub mod lint;
mod mig;
pub mod mig_assignment;
pub mod mig_editor;
pub mod model;
mod session;

pub use collect::{
    COLLECT_AMD_COMMAND, COLLECT_COMMAND, COLLECT_INTEL_COMMAND, COLLECT_MULTI_NODE_COMMAND,
    COLLECT_POLICY_COMMAND, COLLECT_SCONTROL_COMMAND,
};
pub use collect_script::{InvalidNodeList, build_collect_script};
pub use gresmap_hardware::HardwareDoubt;
pub use inventory::HardwareProfile;
pub use model::status::{ControllerStatus, NodeStatus};
pub use model::{Analysis, NodeSource, NodeSummary, Settings, generate_config};
pub use session::Session;

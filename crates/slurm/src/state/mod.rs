//! The resources that running jobs hold.
//!
//! Other modules read the state only through queries, such as a node's free cores or a device's
//! free count, so the rules of what counts as free are all here.

mod charges;
mod cluster_state;
mod counters;
mod drain;
mod external_allocation;
mod isolated_node;
mod occupants;
mod restart;
mod rows;
mod shared_cores;
mod uncertain_jobs;
mod usage;
mod usage_table;

pub(crate) use charges::Charge;
pub use cluster_state::ClusterState;
pub use drain::{DrainAction, DrainError, DrainedResources, ExceededDrainLimit};
pub use external_allocation::ExternalAllocation;
pub use isolated_node::{HeldAllocation, IsolatedNode};
pub use restart::NodeFailReason;
pub(crate) use rows::RowId;
pub(crate) use shared_cores::SharedCores;
pub use uncertain_jobs::SubmittedJobs;
pub(crate) use usage::FreeResources;
pub use usage::NodeUsage;
pub(crate) use usage_table::NodeUsageTable;

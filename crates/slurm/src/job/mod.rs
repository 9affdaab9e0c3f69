//! A request resolved against a partition, and the data that describes its allocation.

mod allocation;
mod arbitrary;
mod conflicts;
mod construction;
mod counts;
mod decision;
mod demand;
mod memory_limit;
mod node_choice;
mod owner;
mod policy_decision;
mod reasons;
mod resolved;
mod sharing;
mod specialization;
mod tres;

pub use allocation::{DeviceAllocation, GresAllocation, NodeAllocation};
pub(crate) use conflicts::check_option_conflicts;
pub(crate) use construction::check_client_options;
pub(crate) use counts::UNBOUNDED_NODE_COUNT;
pub(crate) use decision::NodeRejectionCounts;
pub use decision::{CoreSelectionRule, Decision, GpuSelectionRule, NodeSelectionStrategy};
pub use demand::{JobDemand, Resource, ResourceAmount};
pub use node_choice::{BlockConflict, NodeChoiceDecision};
pub use owner::JobOwner;
pub(crate) use policy_decision::UNLIMITED_MINUTES;
pub use policy_decision::{AccessRule, LimitHolder, LimitViolation, MissingInput, PolicyDecision};
pub use reasons::{NodeRejectionReason, PendingReason};
pub(crate) use resolved::{ArbitraryHandling, Job};
pub use sharing::JobSharing;
pub(crate) use sharing::is_label_exclusive;
pub(crate) use tres::compute_charged_tres;

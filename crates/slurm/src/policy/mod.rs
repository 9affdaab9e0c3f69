//! Who may run what: partition access, reservations, and the limits of QOS and associations. See
//! `docs/policy.md`.
//!
//! At submission (`admission`), a request gets its association and QOS (`identity`), and becomes
//! one route for each partition, QOS and reservation that it may use. The scheduler then asks
//! the route's [`JobPolicy`] before and after it selects nodes.

mod admission;
mod component_limits;
mod effective_limits;
mod identity;
mod job_policy;
mod limit_checks;
mod notes;
mod partition_access;
mod reservations;

pub use admission::{Route, admit_request};
pub use component_limits::ComponentLimits;
pub use job_policy::JobPolicy;
pub use notes::PolicyNotes;
pub use reservations::ReservedResources;

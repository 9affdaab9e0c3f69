//! Groups hardware output into profiles, and assigns a profile to each configured node.

mod assignment;
mod cache;
mod merge;
mod nvlink_domains;
mod outputs;
pub(crate) mod plans;
mod profile;
mod unmatched;

pub(crate) use assignment::ProfileAssignment;
pub(crate) use cache::HardwareInventory;
pub use profile::HardwareProfile;
pub(crate) use unmatched::RULE_DOCS;

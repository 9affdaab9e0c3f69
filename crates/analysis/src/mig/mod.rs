//! MIG plans: which nodes each applies to, and what it makes of their GPUs.

mod partitioning;
mod resolution;
mod selection;

pub(crate) use partitioning::MigPlanner;
pub(crate) use partitioning::{MIG_PLAN_DIFFERS, RULE_DOCS};
pub use resolution::ModeError;
pub(crate) use resolution::resolve_mode;
pub(crate) use selection::list_plans;

//! Turns the fix of a rule into text edits that leave all other nodes unchanged, and applies them.
//!
//! A rule describes its fix as a `FixPlan`, for one node class. The plans of all classes that need
//! the same change become text edits together, so that a shared line is edited once.

pub mod apply;
mod builder;
mod default_lines;
pub mod diff;
mod effect;
mod line_dependents;
mod plan;
mod rewriting;
mod secrets;

pub(crate) use builder::{PlannedFix, build_fix};
pub(crate) use effect::FixEffect;
pub(crate) use line_dependents::LineDependents;
pub(crate) use plan::{Assignment, ConfigEdit, FixPlan};
pub(crate) use rewriting::set_node_name;
pub(crate) use secrets::{unmask_edits, unmask_findings};

//! The rules that compare the configuration, the hardware, the logs and scontrol's output.

mod capacity;
mod catalog;
mod configured_gpu;
mod context;
mod expected;
mod gpu_editor;
mod gpu_effects;
mod gres_types_trial;
mod grouping;
mod inventory;
mod job_errors;
mod later_features;
mod log_evidence;
mod logs;
mod mig_constraint;
mod missing_input;
mod model_names;
mod node_update;
mod nodes;
mod prediction;
mod runner;
mod settings;
mod snapshot;
mod suppression;
mod unmatched_lines;
mod violation;
mod withholding;

pub use catalog::{RuleCategory, find_rules_by_message, list_categories};
pub(crate) use node_update::plan_node_update;
pub(crate) use nodes::{MIG_PLAN_NOT_CONFIGURED, SHARES_ON_SLICES, UNTYPED_TAKES_WHOLE_GPU};
pub(crate) use runner::run_rules;
pub(crate) use withholding::{WithholdingReason, find_configuration_doubt};

//! The rules for one node class. Each rule has a file, and its doc comment is its manual entry.

mod cores_are_os_ids;
mod cores_on_other_socket;
mod cores_partly_given;
mod count_read_as_type;
mod daemon_errors;
mod detected_order_differs;
mod detects_other_vendor;
mod file_follows_index;
pub(super) mod fix_plans;
mod gpu_missing;
mod gpu_without_file;
mod gpus_not_declared;
mod links_differ;
mod links_misplaced;
mod mig_files_as_devices;
mod mig_files_differ;
mod mig_impossible;
mod mig_plan_not_configured;
mod mig_sharing;
mod name_case;
mod no_cores;
mod no_lines_for_node;
mod shape_differs;
mod socket_parameter;
mod stages;
mod type_names_other_model;
mod type_not_detected;
mod types_differ;

pub(crate) use mig_plan_not_configured::RULE as MIG_PLAN_NOT_CONFIGURED;
pub(crate) use mig_sharing::{SHARES_ON_SLICES, UNTYPED_TAKES_WHOLE_GPU};
pub(super) use stages::{RULE_DOCS, find_violations};

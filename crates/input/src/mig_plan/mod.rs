//! The configuration file of NVIDIA's mig-parted, as a plan for the nodes' GPUs.
//!
//! mig-parted refuses unknown keys, so what it lacks is in comments: `# gresmap: nodes HOSTLIST`,
//! `# gresmap: shards COUNT` and `# gresmap: slots LIST`.

mod directive;
mod format;
mod model;
mod parse;

pub use format::{format_mig_plan, redact_mig_plan};
pub use model::{
    BAD_MIG_PLAN, MAX_SHARDS_PER_GPU, MIG_PLAN_FILE_NAME, MigConfig, MigEntry, MigPlan,
    NodeSelection, ParsedMigConfig, RULE_DOCS, RequestedMode,
};
pub use parse::parse_mig_plan;

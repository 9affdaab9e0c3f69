//! Results as plain data, which `--json` prints and the page's tables show.
//!
//! The doc comments of the types that derive `JsonSchema` are the descriptions in the published
//! schema, and their field and type names are fixed by it.

mod binding;
mod catalog;
mod check;
mod comparison;
mod expectation;
mod finding;
mod job;
mod job_output;
mod machine;
mod mig;
mod numbering;
mod replay;
mod status;
mod stranded;
mod sweep;
mod ticket;
mod variable_columns;
mod variables;

pub use binding::{Binding, BoundRank, RANK_HEADINGS, build_binding};
pub use catalog::{CatalogMachine, list_catalog_machines};
pub use check::{Check, Gpu, Node, build_check, build_node};
pub use comparison::{
    Comparison, NodeChange, RolloutAction, build_comparison, build_edit_comparison,
};
pub(crate) use expectation::find_blocked_step;
pub use expectation::{Expectation, Verdict};
pub(crate) use finding::build_findings_with_names;
pub use finding::{
    Finding, Fix, LogOccurrence, SourceLocation, build_finding_without_diff, build_findings,
};
pub use job::{
    ArrayTask, Job, JobArray, JobNode, Step, Suggestion, Task, Warning, build_job,
    build_job_with_suggestion,
};
pub use job_output::{
    ErrorExplanation, JobOutput, PROBE_HEADINGS, Probe, ProbeTask, ProbeValue, build_job_output,
};
pub use machine::{Machine, build_machine};
pub use mig::{MigGpu, MigGroup, MigModel, MigPlan, build_mig_plan};
pub use replay::{GpuUsage, Replay, ReplayAfter, RequestShape, UsageSample, build_replay};
pub use status::{ClusterStatus, LabelledCount, build_cluster_status};
pub use stranded::{
    HeldResources, Stranded, StrandedNode, StrandedPartition, StrandingJob, build_stranded,
};
pub use sweep::{SWEEP_HEADINGS, SweepCell, SweepRow, build_sweep_table, format_sweep_markdown};
pub use ticket::{
    CorrectedRequest, MAX_LISTED_TICKETS, Ticket, TicketRow, build_ticket, list_tickets,
};
pub use variable_columns::VariableColumns;
pub use variables::Variable;

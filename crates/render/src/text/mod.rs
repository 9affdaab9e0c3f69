//! Formats reports as plain text, for a terminal or a ticket.

mod binding;
mod check;
mod comparison;
mod expectation;
mod finding;
mod job;
mod job_output;
mod layout;
mod machine;
mod mig;
mod set_aside;
mod ticket;

pub use binding::format_binding;
pub use check::{format_assumptions, format_controller_status, format_nodes, format_release};
pub use comparison::format_comparison;
pub use expectation::format_expectations;
pub use finding::{FindingNote, NoteKind, build_finding_notes, format_finding};
pub use job::format_job;
pub use job_output::format_job_output;
pub(crate) use layout::format_bullet_list;
pub use layout::{comment_out, format_table, replace_control_characters};
pub use machine::format_machine;
pub use mig::format_mig_plan;
pub use set_aside::{describe_set_aside_files, format_set_aside_files};
pub(crate) use ticket::format_reply;
pub use ticket::format_ticket_list;

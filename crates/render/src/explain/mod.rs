//! Formats the results of the scheduler and of the simulation as sentences.

pub(crate) mod binding;
pub(crate) mod change;
pub(crate) mod change_summary;
mod decisions;
mod difference;
mod event;
mod job_output;
mod job_state;
mod node_choice;
mod outcome;
mod policy;
mod reasons;
mod replay;
pub(crate) mod rollout;
mod script;
mod script_warning;
mod shortage;
mod suggestion;
pub(crate) mod ticket;
mod unknown_name;
mod warning;

pub use binding::format_binding_error;
pub use difference::format_outcome_difference;
pub use event::format_event;
pub(crate) use job_output::{format_diagnosis, format_probe_obstacle, list_probe_notes};
pub use job_state::format_headline;
pub(crate) use job_state::{
    find_step_failure, format_state_reason, get_job_state, has_failed_step,
};
pub(crate) use outcome::format_gpu_total;
pub(crate) use outcome::{describe_pending_reason, list_model_caveats};
pub use outcome::{format_caveat, format_summary};
pub(crate) use policy::format_limit_amount;
pub(crate) use reasons::format_causes;
pub use reasons::format_reasons;
pub(crate) use replay::list_replay_notes;
pub(crate) use script::{format_array, format_note, format_step_start};
pub use script_warning::{format_script_problem, prefix_line};
pub(crate) use shortage::join_with_and;
pub(crate) use suggestion::format_edits;
pub use suggestion::format_suggestion;
pub(crate) use warning::describe_shortage;
pub use warning::format_warning;

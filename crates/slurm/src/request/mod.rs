//! A job request as a user writes it, and the counts that Slurm derives from it.
//!
//! The text's submitting command and script are found (`submitted_text`, `shell`). Options come from
//! `directives`, from variables (`option_variables`) and from the command line (`options`), and their
//! values are parsed into a [`Request`] (`values`). GRES lists are parsed last
//! (`gres`, `gres_counts`), because their meaning depends on the cluster and the release.

mod access;
mod array;
mod binding;
mod binding_error;
mod completion;
mod components;
mod constraint;
mod cpu_bind;
mod cpu_options;
mod device_setting;
mod directives;
mod error;
mod gres;
mod gres_binding;
mod gres_counts;
mod gres_error;
mod model;
mod node_choice;
mod normalize;
mod note;
mod option_spec;
mod option_table;
mod option_variables;
mod options;
mod parse;
mod pasted_text;
mod program;
mod refusal;
mod script;
mod script_edit;
mod sharing;
mod shell;
mod submission;
mod submitted_text;
mod unmodelled;
mod values;
mod workload;

pub use access::ROOT_USER;
pub use binding::Specialization;
pub use binding_error::BindingError;
pub use completion::{DirectiveCursor, SbatchOption};
pub use device_setting::{DeviceSetting, DeviceVariable};
pub use directives::strip_directive_prefix;
pub use error::{NodeMismatch, ScriptError, SubmitError};
pub use gres::{GresRequest, GresScope};
pub use gres_error::{AmountError, GresError};
pub use model::{LinkMode, Request};
pub use node_choice::SwitchLimit;
pub use normalize::{normalize_request, strip_steps};
pub use note::RequestNote;
pub use option_table::OptionName;
pub use option_variables::srun_inherits_task_cpus;
pub use options::RequestOption;
pub use pasted_text::{find_job_script, find_submit_command};
pub use program::Program;
pub use refusal::RefusalKind;
pub use sharing::SharingMode;
pub use shell::quote_shell_word;
pub use submission::{find_script_path, list_command_operands};
pub use submitted_text::{MAX_REQUEST_BYTES, attach_script, split_attached_script};
pub use workload::{
    Launcher, LauncherKind, ProcessCount, ScriptSummary, Workload, WorkloadProgram,
};

pub(crate) use array::JobArray;
pub(crate) use binding::{Distribution, Hint, SocketDistribution};
pub(crate) use constraint::{Constraint, FeatureExpression};
pub(crate) use cpu_bind::{CpuBind, ExplicitMode, ListEntry, ListMode, ListTarget, iter_task_ids};
pub(crate) use gres::{list_requested_gres, parse_gres_requests};
pub(crate) use gres_binding::{GpuBind, GpuMask, GresBinding};
pub(crate) use gres_counts::{JobCounts, resolve_gres_requests};
pub(crate) use model::FirstComponent;
pub(crate) use model::NodeRange;
pub(crate) use option_variables::MergedOptions;
pub(crate) use parse::StepCommand;
pub(crate) use script::JobScript;
pub(crate) use sharing::create_exclusive_error;
pub(crate) use shell::{Action, CommandContext, Invocation, VariableChange};
pub(crate) use unmodelled::UnmodelledScope;

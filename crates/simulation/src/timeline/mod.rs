//! The state of a cluster after a sequence of job requests and timeline commands.

mod busy;
mod command;
mod event;
mod preconditions;
mod snapshot;
mod state;
mod tres_update;

pub use busy::BusyError;
pub use command::{CommandError, MAX_COMMANDS, is_timeline_command, split_commands};
pub use event::{CommandEffect, Event};
pub use preconditions::{PreconditionError, check_schedulable};
pub use state::{FailedNode, LostGpu, RunningJob, Timeline};
pub use tres_update::TresUpdate;

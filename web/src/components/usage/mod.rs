//! The Usage tab: the GPUs that are stranded now, and the replay of the jobs that sacct recorded.

mod replay;
mod replay_task;
mod section;
mod summary;

pub use replay_task::use_replay;
pub use section::Usage;

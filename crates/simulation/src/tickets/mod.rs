//! Why a job is pending or was refused: Slurm's own reason, beside what the allocator finds.

mod agreement;
mod blocked_nodes;
mod diagnosis;
mod limits;
mod prediction;
mod release_time;
mod subject;

pub use agreement::Agreement;
pub use blocked_nodes::{BlockedNode, Holder, NodeObstacle, NodeSurvey};
pub use diagnosis::{Advice, Diagnoser, Diagnosis};
pub use limits::{LimitOwner, LimitSetting, ShownLimit};
pub use prediction::Prediction;
pub use release_time::ReleaseTime;
pub use subject::{Subject, find_job_subjects, list_subjects};

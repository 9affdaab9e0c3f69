//! Finds what makes a job slow or fail although Slurm runs it: counts and variables in its script
//! that contradict its allocation. A value that is unknown gives no warning.

mod devices;
mod idle_gpus;
mod launchers;
mod nics;
mod placement;
mod resources;
mod warning;

use gresmap_analysis::Analysis;
use gresmap_slurm::scheduler::JobOutcome;

pub(crate) use placement::{JobPlacement, PlacedWorkload};
pub(crate) use resources::find_memory_line;
pub use warning::{DeviceProblem, IdleCause, LauncherProblem, ScriptProblem, ScriptWarning};

/// Finds at most one warning of each kind, with the failures before the inefficiencies.
pub fn find_script_warnings(outcome: &JobOutcome, analysis: &Analysis) -> Vec<ScriptWarning> {
    let Some(job) = JobPlacement::new(outcome, analysis) else {
        return Vec::new();
    };
    let results = [
        check_size(&job),
        devices::check_device_settings(&job),
        resources::check_cpus(&job),
        resources::check_memory(&job),
        nics::check_nics(&job),
    ];
    results.into_iter().flatten().collect()
}

/// Finds a command whose processes do not match the job's nodes or GPUs.
pub fn find_size_mismatch(outcome: &JobOutcome, analysis: &Analysis) -> Option<ScriptWarning> {
    check_size(&JobPlacement::new(outcome, analysis)?)
}

/// After a wrong launcher, idle GPUs are only a consequence.
fn check_size(job: &JobPlacement) -> Option<ScriptWarning> {
    launchers::check_launchers(job).or_else(|| idle_gpus::check_idle_gpus(job))
}

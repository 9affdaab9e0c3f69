//! The commands of a job, as far as checks of its script need them.

use super::launcher::Launcher;
use crate::request::device_setting::DeviceSetting;
use crate::request::option_table::OptionName;

/// What a job runs, and where its script says so.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScriptSummary {
    /// In the order in which they start.
    pub workloads: Vec<Workload>,
    /// The job runs nothing but `workloads`. False for `salloc`, whose shell is interactive.
    pub is_complete: bool,
    /// The tasks that `SLURM_TASKS_PER_NODE` offers to mpirun.
    pub slot_count: u64,
    /// The options of the `#SBATCH` lines, each with its 1-based line.
    pub(crate) directive_lines: Vec<(OptionName, usize)>,
}

/// One step, or one command that the batch script runs without `srun`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    pub program: WorkloadProgram,
    /// In the order in which they take effect.
    pub settings: Vec<DeviceSetting>,
    /// The 1-based line in the script. `None` for a command line.
    pub line: Option<usize>,
    /// An index into the job's steps. `None` for a command without `srun`.
    pub step_index: Option<usize>,
    pub is_background: bool,
    /// It is in a branch, or in a loop with an unknown number of iterations.
    pub is_conditional: bool,
    /// `bash -c` runs the program, and expands its variables again.
    pub(super) runs_in_shell: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum WorkloadProgram {
    /// It computes nothing on a GPU, as `mkdir` and `nvidia-smi` do not.
    Utility,
    /// A Python program, which is taken to stay on its node.
    Python,
    /// `ssh` or the like, which can start a launcher on another node.
    RemoteShell,
    Launcher(Launcher),
    /// It could do anything.
    #[default]
    Unknown,
}

impl ScriptSummary {
    /// Returns the line of the first of `options` that a directive has.
    pub fn find_directive_line(&self, options: &[OptionName]) -> Option<usize> {
        options.iter().find_map(|option| {
            let mut directives = self.directive_lines.iter();
            Some(directives.rfind(|(name, _)| name == option)?.1)
        })
    }
}

impl Workload {
    pub fn get_launcher(&self) -> Option<&Launcher> {
        match &self.program {
            WorkloadProgram::Launcher(launcher) => Some(launcher),
            _ => None,
        }
    }
}

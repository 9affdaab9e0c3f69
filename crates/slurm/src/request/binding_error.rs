//! The errors of the options that bind and distribute tasks, each with Slurm's message.

use thiserror::Error;

/// Why Slurm rejects a binding, a distribution or a core specialization.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum BindingError {
    // The value of `--cpu-bind`.
    #[error("unrecognized --cpu-bind argument \"{0}\"")]
    UnknownItem(String),
    #[error("missing list for \"--cpu-bind={0}:<list>\"")]
    MissingList(&'static str),
    #[error("Failed to validate number: {text}, the offending character is {character}")]
    InvalidNumber { text: String, character: char },
    #[error("Invalid {mode} multiplier: {count}")]
    InvalidMultiplier { mode: &'static str, count: String },

    // Other options.
    /// `ordinal` names the invalid level of `-B`.
    #[error("Invalid numeric value \"{value}\" for {ordinal} arg of -B.")]
    InvalidNodeInfo {
        ordinal: &'static str,
        value: String,
    },
    #[error("-S/--core-spec and --thred-spec options are mutually exclusive")]
    CoreAndThreadSpecialization,
    #[error("Too few processes for the requested {{plane,node}} distribution")]
    TooFewTasksForPlanes,
    /// The strategy that would select the job's nodes cannot place an arbitrary distribution.
    #[error("Requested operation not supported on this system")]
    ArbitraryUnsupported,
    #[error("--nodes is incompatible with --distribution=arbitrary")]
    ArbitraryWithNodeCount,
    #[error(
        "With Arbitrary distribution you need to specify a nodelist or hostfile with the -w option"
    )]
    ArbitraryWithoutNodeList,
    /// srun counts the tasks of a step in its own `--nodelist`, and the step has none.
    #[error("invalid number of tasks (-n 0)")]
    ArbitraryWithoutTaskCount,
    #[error("You asked for {task_count} tasks but hostlist specified {name_count} nodes")]
    ArbitraryTaskCount { task_count: u64, name_count: u64 },

    // The launch of a step's tasks.
    /// A map or mask has a CPU that the step lacks. The step's CPUs are given as a hexadecimal
    /// mask, if the node's OS CPU ids are known.
    #[error("Unable to satisfy cpu bind request")]
    OutsideAllocation { allocated_mask: Option<String> },
    /// The step lacks some of a node's CPUs, which the binding with these items needs.
    #[error("Unable to satisfy cpu bind request")]
    PartialNode { items: String },
    #[error("Unable to layout tasks on given cpus")]
    TooFewCpus,
}

impl BindingError {
    /// Returns the line that Slurm prints before the message, if it prints one.
    pub(super) fn format_detail(&self) -> Option<String> {
        match self {
            Self::OutsideAllocation {
                allocated_mask: Some(mask),
            } => Some(format!(
                "CPU binding outside of job step allocation, allocated CPUs are: {mask}."
            )),
            Self::OutsideAllocation { .. } => {
                Some("CPU binding outside of job step allocation".to_owned())
            }
            Self::PartialNode { items } => {
                Some(format!("Entire node must be allocated for {items}"))
            }
            _ => None,
        }
    }
}

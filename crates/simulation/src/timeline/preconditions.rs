//! The conditions under which jobs can be simulated.

use gresmap_analysis::Analysis;

/// Why no job can be simulated on an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PreconditionError {
    #[error(
        "slurmctld would not start on this slurm.conf, so no job can run until its errors are \
         fixed."
    )]
    FatalConfigError,
    #[error(
        "Placing jobs needs a node's sockets and cores. Add the output of `lscpu`, or the \
         `NodeName=` line from slurm.conf."
    )]
    NoNodes,
    #[error(
        "The vendor's tool failed, so the node's GPUs are not known. Add output that lists them, \
         or the `NodeName=` line from slurm.conf."
    )]
    ToolFailed,
    #[error(
        "A configuration file is a template or could not be read, so no job can be placed. Give \
         the file as Slurm reads it."
    )]
    UnknownFile,
}

/// Checks that jobs can be simulated on the cluster of `analysis`.
pub fn check_schedulable(analysis: &Analysis) -> Result<(), PreconditionError> {
    if analysis.cluster.slurm_conf.has_fatal_error {
        return Err(PreconditionError::FatalConfigError);
    }
    if analysis.has_unknown_file() {
        return Err(PreconditionError::UnknownFile);
    }
    if analysis.cluster.classes.is_empty() {
        let mut profiles = analysis.profiles.iter();
        if profiles.any(|profile| profile.machine.has_failed_tool()) {
            return Err(PreconditionError::ToolFailed);
        }
        return Err(PreconditionError::NoNodes);
    }
    Ok(())
}

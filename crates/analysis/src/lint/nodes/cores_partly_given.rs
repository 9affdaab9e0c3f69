use super::fix_plans::add_missing_cores;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// Some of a node's GPUs have `Cores=`, and others do not.
    ///
    /// Those without count as near every core, so Slurm places them worse than it could, and slurmctld may log an
    /// error. With the hardware pasted, the fix adds their sockets.
    RULE = "cores-partly-given", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    if !context.is_explicit() || context.gpus.iter().all(|gpu| gpu.cores.is_none()) {
        return None;
    }
    let gpu = context.gpus.iter().find(|gpu| gpu.cores.is_none())?;
    let message = format!(
        "{} has no `Cores=`, though other GPUs of the node do.",
        gpu.files
    );
    let finding = RULE
        .create_finding(message)
        .with_span(context.find_key_span(gpu, &["File"]));
    Some(Violation::new(
        finding,
        "Add its socket",
        add_missing_cores(context),
    ))
}

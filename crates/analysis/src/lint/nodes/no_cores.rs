use super::fix_plans::add_missing_cores;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// The node has several sockets, and gres.conf does not say which GPU is on which.
    ///
    /// It works, but Slurm cannot keep a job's cores beside its GPUs, and `--gpu-bind=closest` has nothing to go by.
    /// With the hardware pasted, the fix adds `Cores=`.
    RULE = "no-cores", Advice;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let gpu = context.gpus.first()?;
    if gpu.cores.is_some() || !context.is_explicit() || context.configured_gpu_count() == 0 {
        return None;
    }
    if !context.definition.has_explicit_shape || context.class.registration.shape.socket_count == 1
    {
        return None;
    }
    let message = "Without `Cores=`, Slurm cannot keep a job's cores on the socket of its GPUs.";
    let finding = RULE
        .create_finding(message)
        .with_span(context.find_key_span(gpu, &["File"]));
    Some(Violation::new(
        finding,
        "Add each GPU's socket",
        add_missing_cores(context),
    ))
}

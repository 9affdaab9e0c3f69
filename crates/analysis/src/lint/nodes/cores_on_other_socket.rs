use super::fix_plans::correct_cores;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// `Cores=` names another socket than the GPU is attached to.
    ///
    /// Slurm never checks this. It then takes care to run each job on the cores farthest from its GPU, and every copy
    /// crosses between the sockets. The fix writes the GPU's own socket.
    RULE = "cores-on-other-socket", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    if !context.is_explicit() {
        return None;
    }
    let gpu = context
        .gpus
        .iter()
        .find(|gpu| context.has_only_remote_cores(gpu))?;
    let file = gpu.files.split(',').next()?;
    let tool_name = context.machine?.vendor().smi_tool_name();
    let smi_index = context.find_device(gpu)?.smi_index;
    let local_cores = context.find_local_cores(gpu)?;
    let listed_cores = gpu.listed_cores()?;
    let message = format!(
        "{file} is {tool_name}'s GPU {smi_index}, on the socket of cores {local_cores}, \
         but Slurm has it on cores {listed_cores}. Jobs will run far from their GPUs."
    );
    let finding = RULE
        .create_finding(message)
        .with_span(context.find_key_span(gpu, &["Cores", "CPUs"]));
    Some(Violation::new(
        finding,
        "Write each GPU's own socket",
        correct_cores(context),
    ))
}

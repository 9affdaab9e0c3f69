use gresmap_base::IdSet;

use super::fix_plans::correct_cores;
use crate::lint::configured_gpu::ConfiguredGpu;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// `Cores=` holds the OS's CPU ids, as nvidia-smi prints them.
    ///
    /// Slurm numbers cores socket after socket, and leaves threads out. On two sockets of 16 cores, the second is
    /// `16-31`, whether the OS calls its CPUs `16-31,48-63` or `1,3,5,...`. From 24.11 the node drains, and before that
    /// the GPU loses its affinity or gets a wrong one. The fix writes Slurm's numbers for the GPU's socket.
    RULE = "cores-are-os-ids", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    if !context.is_explicit() {
        return None;
    }
    let gpu = context.gpus.iter().find(|gpu| lists_os_ids(gpu, context))?;
    let message = format!(
        "`{}` are the OS's CPU ids. Slurm wants its own core numbers, which here are 0-{}.",
        gpu.cores.as_ref()?,
        context.class.registration.shape.core_count() - 1
    );
    let finding = RULE
        .create_finding(message)
        .with_span(context.find_key_span(gpu, &["Cores", "CPUs"]));
    Some(Violation::new(
        finding,
        "Write Slurm's core numbers",
        correct_cores(context),
    ))
}

fn lists_os_ids(gpu: &ConfiguredGpu, context: &NodeContext) -> bool {
    let Some(listed) = gpu.listed_cores() else {
        return false;
    };
    if let Some(core_numbering) = context.core_numbering
        && let Some(local_cores) = context.find_local_cores(gpu)
    {
        if listed.is_subset(local_cores) {
            return false;
        }
        let local_cpus: IdSet<u32> = local_cores
            .iter()
            .flat_map(|core| core_numbering.cores[core.0 as usize].threads.iter())
            .map(|cpu| cpu.0)
            .collect();
        return listed.iter().all(|id| local_cpus.contains(id.0));
    }

    // Without the hardware, the list must have every thread of its cores, in the usual numbering.
    let shape = context.class.registration.shape;
    let cores: IdSet<u32> = listed.iter().map(|id| id.0 % shape.core_count()).collect();
    shape.threads_per_core > 1
        && listed.last().is_some_and(|id| id.0 < shape.cpu_count())
        && listed.len() == cores.len() * shape.threads_per_core as usize
}

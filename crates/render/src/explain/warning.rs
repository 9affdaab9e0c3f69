//! Formats placement warnings.

use gresmap_base::format_count;
use gresmap_simulation::stranded::Shortage;
use gresmap_simulation::warnings::PlacementWarning;
use gresmap_slurm::Cluster;

/// Formats `warning`, whose node belongs to `cluster`.
pub fn format_warning(warning: &PlacementWarning, cluster: &Cluster) -> String {
    match warning {
        PlacementWarning::ShortOfGpus {
            allocated_count,
            requested_count,
        } => format!(
            "A fault in Slurm: it starts this job with {allocated_count} of the {} asked for, and \
             does not say so.",
            format_count(requested_count, "GPU")
        ),
        PlacementWarning::LostGpu { node, gpu } => format!(
            "On {}, it is given GPU IDX {gpu}, which has dropped off. Slurm does not know until slurmd \
             restarts.",
            cluster.node(*node).name
        ),
        PlacementWarning::HiddenPeers {
            node,
            first_rank,
            second_rank,
            is_constraint_known,
        } => format!(
            "{} `ConstrainDevices=yes`, tasks {first_rank} and {second_rank} on {} cannot open \
             each other's GPUs, so NCCL and CUDA-aware MPI lose their direct path and may fail.",
            describe_constraint_condition(*is_constraint_known),
            cluster.node(*node).name
        ),
        PlacementWarning::WrongVariable {
            node,
            rank,
            is_constraint_known,
        } => format!(
            "With these binding options, Slurm does not list the GPUs of task {rank} on {} \
             correctly in its environment{}, so the task uses other GPUs, or fewer.",
            cluster.node(*node).name,
            if *is_constraint_known {
                ""
            } else {
                " if `ConstrainDevices=yes`"
            }
        ),
        PlacementWarning::FarGpus { node, gpus } => format!(
            "On {}, the job has no core on the socket of GPU IDX {gpus}, so copies to it cross between \
             sockets.",
            cluster.node(*node).name
        ),
        PlacementWarning::FarTask { node, rank, gpus } => format!(
            "On {}, task {rank} is bound to cores on another socket than its GPU IDX {gpus}.",
            cluster.node(*node).name
        ),
        PlacementWarning::NoNvlink {
            node,
            first_gpu,
            second_gpu,
        } => format!(
            "On {}, GPUs IDX {first_gpu} and {second_gpu} have no NVLink between them, though other \
             pairs do.",
            cluster.node(*node).name
        ),
        PlacementWarning::StrandedGpus {
            node,
            gpu_count,
            shortage,
        } => format!(
            "On {}, it leaves {} that no job with the default resources can use, for want of {}.",
            cluster.node(*node).name,
            format_count(gpu_count, "idle GPU"),
            describe_shortage(*shortage)
        ),
    }
}

fn describe_constraint_condition(is_constraint_known: bool) -> &'static str {
    if is_constraint_known {
        "Under"
    } else {
        "If cgroup.conf has"
    }
}

/// Names what the jobs that leave GPUs stranded are short of.
pub(crate) fn describe_shortage(shortage: Shortage) -> &'static str {
    match shortage {
        Shortage::Cpus => "CPUs",
        Shortage::Memory => "memory",
        Shortage::LocalCpus => "CPUs on the GPU's socket",
        Shortage::PartitionCpus => "CPUs within MaxCPUsPerNode",
        Shortage::SharedCpus => "CPUs that may be shared",
    }
}

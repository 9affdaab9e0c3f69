//! Finds GPUs whose traffic to other nodes has to cross between NUMA nodes to reach a NIC.

use gresmap_base::IdSet;
use gresmap_slurm::GpuIndex;
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::request::DeviceSetting;
use itertools::Itertools;

use super::placement::JobPlacement;
use super::resources::find_option_line;
use super::warning::{ScriptProblem, ScriptWarning};
use crate::warnings::NodeTopology;

pub(super) fn check_nics(job: &JobPlacement) -> Option<ScriptWarning> {
    if job.allocations().len() == 1 {
        return None;
    }
    // Nodes of one class on which the job has the same GPUs have the same answer.
    let allocations: Vec<&NodeAllocation> = (job.allocations().iter())
        .unique_by(|allocation| {
            let class = job.cluster.node(allocation.node).class;
            (
                std::ptr::from_ref(class),
                allocation.gpu_indexes(job.cluster),
            )
        })
        .collect();
    let workloads = job.outcome.script.workloads.iter();
    let mut settings = workloads
        .filter(|workload| !workload.is_conditional)
        .filter_map(|workload| {
            let mut settings = workload.settings.iter();
            settings.rfind(|setting| setting.variable.selects_nics())
        })
        .dedup();
    let excluded_nic = settings.find_map(|setting| {
        let mut allocations = allocations.iter();
        allocations.find_map(|allocation| check_nic_setting(setting, allocation, job))
    });
    excluded_nic.or_else(|| {
        let mut allocations = allocations.iter();
        allocations.find_map(|allocation| check_gpu_choice(allocation, job))
    })
}

fn check_nic_setting(
    setting: &DeviceSetting,
    allocation: &NodeAllocation,
    job: &JobPlacement,
) -> Option<ScriptWarning> {
    let topology = NodeTopology::new(allocation.node, job.analysis);
    let is_allowed = |name: &str| setting.allows_nic(name) == Some(true);
    // Otherwise the input names the NICs differently, or not at all.
    if !topology.list_nics().iter().any(|name| is_allowed(name))
        || topology
            .list_nics()
            .iter()
            .any(|name| name.starts_with("NIC"))
    {
        return None;
    }
    allocation.gpu_indexes(job.cluster).iter().find_map(|gpu| {
        let local_nics = topology.list_local_nics(gpu)?;
        if local_nics.iter().any(|name| is_allowed(name)) {
            return None;
        }
        Some(ScriptWarning {
            problem: ScriptProblem::ExcludedNic {
                variable: setting.variable,
                node: allocation.node,
                gpu,
                near_nic: (*local_nics.first()?).to_owned(),
            },
            line: setting.line,
        })
    })
}

/// A better choice exists only if the node has enough other GPUs that are near a NIC.
fn check_gpu_choice(allocation: &NodeAllocation, job: &JobPlacement) -> Option<ScriptWarning> {
    let topology = NodeTopology::new(allocation.node, job.analysis);
    let job_gpus = allocation.gpu_indexes(job.cluster);
    let has_local_nic = |gpu| Some(!topology.list_local_nics(gpu)?.is_empty());
    let gpus: IdSet<GpuIndex> = (job_gpus.iter())
        .filter(|&gpu| has_local_nic(gpu) == Some(false))
        .collect();
    let near_gpus: IdSet<GpuIndex> = (0..topology.gpu_count() as u32)
        .map(GpuIndex)
        .filter(|&gpu| has_local_nic(gpu) == Some(true))
        .collect();
    if gpus.is_empty() || near_gpus.len() < job_gpus.len() {
        return None;
    }
    Some(ScriptWarning {
        problem: ScriptProblem::FarNic {
            node: allocation.node,
            gpus,
            near_gpus,
        },
        line: find_option_line(&[], job),
    })
}

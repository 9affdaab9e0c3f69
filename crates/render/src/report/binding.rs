//! The report of a binding.

use gresmap_simulation::binding::{self, BindingMethod, Launch, Rank};
use gresmap_slurm::Cluster;
use serde::Serialize;

use super::numbering::format_os_cpus;
use crate::explain::binding::{list_binding_notes, list_option_purposes, list_shortfalls};
use crate::wrapper_script::format_wrapper_script;

/// The column headings of [`BoundRank::format_cells`].
pub const RANK_HEADINGS: [&str; 6] = ["Task", "CPU_IDs", "OS CPUs", "GPU IDX", "PCI order", "NIC"];

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Binding {
    /// The `srun` command line, without a program or the wrapper.
    pub command: String,
    /// The whole job script, if one was requested. `command` is then its step.
    pub script: Option<String>,
    /// A shell script to put between `command` and the program.
    pub wrapper: Option<String>,
    pub method: BindingMethod,
    /// The nodes that the job can get, as a host list.
    pub nodes: String,
    /// The node that `ranks` describes.
    pub node: String,
    /// The tasks of one node, by `SLURM_LOCALID`.
    pub ranks: Vec<BoundRank>,
    /// What each option is for.
    pub reasons: Vec<String>,
    /// Empty if each task has its GPU and cores of its own near it, and can open its peers' GPUs.
    pub shortfalls: Vec<String>,
    pub notes: Vec<String>,
    /// `command` with the wrapper and a program, or `script`.
    #[serde(skip)]
    pub request: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BoundRank {
    /// By Slurm's numbers. `None` if it is not bound.
    pub cpu_ids: Option<String>,
    /// The same by the OS's ids, where the hardware settles them.
    pub os_cpus: Option<String>,
    /// Slurm's index.
    pub gpu: Option<u32>,
    /// The index of that GPU in its vendor's tool.
    pub smi_index: Option<u32>,
    /// The NIC nearest to that GPU.
    pub nic: Option<String>,
}

impl BoundRank {
    pub fn format_cells(&self, local_rank: usize) -> Vec<String> {
        let cells = [
            Some(local_rank.to_string()),
            self.cpu_ids.clone(),
            self.os_cpus.clone(),
            self.gpu.map(|index| index.to_string()),
            self.smi_index.map(|index| index.to_string()),
            self.nic.clone(),
        ];
        cells
            .map(|cell| cell.unwrap_or_else(|| "-".to_owned()))
            .into()
    }
}

/// With `sets_nic`, the wrapper also names each task's NIC.
pub fn build_binding(binding: &binding::Binding, sets_nic: bool, cluster: &Cluster) -> Binding {
    let wrapper = format_wrapper_script(binding, sets_nic, cluster);
    let request = binding.command.format_request(wrapper.is_some());
    Binding {
        command: binding.command.format_srun(),
        script: (binding.command.launch == Launch::Script).then(|| request.clone()),
        wrapper,
        method: binding.method,
        nodes: cluster.format_hostlist(binding.eligible_nodes.iter().copied()),
        node: cluster.node(binding.node).name.to_owned(),
        ranks: (binding.ranks.iter())
            .map(|rank| build_rank(rank, binding, cluster))
            .collect(),
        reasons: list_option_purposes(binding),
        shortfalls: list_shortfalls(binding, cluster),
        notes: list_binding_notes(binding, sets_nic, cluster),
        request,
    }
}

fn build_rank(rank: &Rank, binding: &binding::Binding, cluster: &Cluster) -> BoundRank {
    let class = cluster.node(binding.node).class;
    let location = rank.gpu.map(|gpu| binding.layout.get_gpu(gpu));
    BoundRank {
        cpu_ids: rank.cpu_ids.as_ref().map(ToString::to_string),
        os_cpus: rank
            .cpu_ids
            .as_ref()
            .and_then(|cpu_ids| format_os_cpus(cpu_ids, class)),
        gpu: rank.gpu.map(|gpu| gpu.0),
        smi_index: location.and_then(|gpu| gpu.smi_index).map(|index| index.0),
        nic: location.and_then(|gpu| gpu.nic).map(str::to_owned),
    }
}

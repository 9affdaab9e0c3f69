//! Assembles the content of one node's map.

use gresmap_analysis::Analysis;
use gresmap_analysis::model::devices::find_local_cores;
use gresmap_base::{IdSet, Span};
use gresmap_hardware::{CoreNumbering, Machine, Vendor};
use gresmap_slurm::config::NodeDefinition;
use gresmap_slurm::{CoreIndex, NodeClass, NodeId, Release};

use itertools::Itertools;

use super::device_attachment::attach_devices;
use super::gpu_card::{GpuCard, PhysicalGpu};
use super::interconnect::Interconnect;
use super::memory::{MemoryNode, list_memory_nodes};
use super::sockets::{
    Socket, build_configured_sockets, build_hardware_sockets, build_numa_domains,
};
use super::summary::list_summary_phrases;
use crate::map::registered_gpus::{RegisteredGpu, find_gpu_machine, list_registered_gpus};

pub struct NodeDiagram<'a> {
    /// An index into [`Analysis::node_summaries`]. It distinguishes the GPUs of different maps.
    pub summary_index: usize,
    pub title: String,
    /// The CPU shape, and what is uncertain about the map.
    pub summary_phrases: Vec<String>,
    /// The model of the GPUs, if they all have the same. Their cards then omit it.
    pub common_model: Option<String>,
    pub release: Release,
    pub class: Option<&'a NodeClass>,
    pub definition: Option<&'a NodeDefinition>,
    /// The hardware's memory.
    pub memory_mb: Option<u64>,
    pub memory_nodes: Vec<MemoryNode>,
    pub vendor: Vendor,
    pub sockets: Vec<Socket>,
    /// Indexed by card number, which is what the GPUs in `sockets` and `interconnect` hold.
    pub cards: Vec<GpuCard>,
    pub nic_names: &'a [String],
    /// The indexes of the NICs that are in no domain.
    pub detached_nics: Vec<usize>,
    /// Whether a topology matrix shows that `detached_nics` are near no GPU.
    pub has_topology_matrix: bool,
    pub interconnect: Interconnect,
    /// False if Slurm's core count differs from the hardware's. Slurm's core indexes then do not
    /// identify the cores on the map.
    pub has_matching_core_count: bool,
    pub numbering: Option<&'a CoreNumbering>,
    /// The map shows none of Slurm's indexes, and no letters of requests.
    pub is_for_users: bool,
}

/// The GPUs of a node, from either the hardware or the configuration.
struct NodeGpus {
    cards: Vec<GpuCard>,
    /// The local cores of each card, if they are known.
    local_cores: Vec<Option<IdSet<CoreIndex>>>,
    interconnect: Interconnect,
}

impl<'a> NodeDiagram<'a> {
    /// Builds the diagram of a node summary. The cards refer to the gres.conf lines of `node`.
    pub fn new(
        analysis: &'a Analysis,
        summary_index: usize,
        node: Option<NodeId>,
        title: String,
    ) -> Self {
        let summary = &analysis.node_summaries[summary_index];
        let class = analysis.node_class(summary);
        let numbering = summary.core_numbering.as_deref();
        let hardware = analysis.machine(summary);
        let machine = find_gpu_machine(analysis, summary);
        let line_spans = node
            .map(|node| analysis.resolve_gres_line_spans(node))
            .unwrap_or_default();

        let gpus = match (machine, class) {
            (Some(machine), _) => NodeGpus::from_hardware(machine, numbering, class, &line_spans),
            (None, Some(class)) => NodeGpus::from_configuration(class, &line_spans),
            (None, None) => NodeGpus::empty(),
        };
        let mut sockets = match (numbering, class) {
            (Some(numbering), _) => build_hardware_sockets(numbering, hardware),
            (None, Some(class)) => build_configured_sockets(class.registration.shape),
            (None, None) => hardware.map_or_default(build_numa_domains),
        };
        let detached_nics = attach_devices(&mut sockets, machine, &gpus.local_cores);
        let mut models = gpus.cards.iter().map(|card| card.model.as_deref());
        let common_model = models.all_equal_value().ok().flatten().map(str::to_owned);

        Self {
            summary_index,
            title,
            summary_phrases: list_summary_phrases(analysis, summary),
            common_model,
            release: analysis.cluster.release,
            class,
            definition: node.map(|node| analysis.cluster.node(node).definition),
            memory_mb: hardware.and_then(|machine| machine.memory_mb.or(machine.numa_memory_mb)),
            memory_nodes: hardware.map_or_default(list_memory_nodes),
            detached_nics,
            has_topology_matrix: machine.is_some_and(|machine| !machine.topology_matrix.is_empty()),
            vendor: machine.map(Machine::vendor).unwrap_or_default(),
            sockets,
            cards: gpus.cards,
            nic_names: machine.map_or(&[], |machine| &machine.nics),
            interconnect: gpus.interconnect,
            has_matching_core_count: has_matching_core_count(numbering, class),
            numbering,
            is_for_users: false,
        }
    }
}

impl NodeGpus {
    fn empty() -> Self {
        Self {
            cards: Vec::new(),
            local_cores: Vec::new(),
            interconnect: Interconnect::Links(Vec::new()),
        }
    }

    fn from_hardware(
        machine: &Machine,
        numbering: Option<&CoreNumbering>,
        class: Option<&NodeClass>,
        gres_line_spans: &[Option<Span>],
    ) -> Self {
        let all_registered = list_registered_gpus(class, Some(machine));
        let is_matching_complete = class.is_some()
            && all_registered
                .iter()
                .all(|gpu| gpu.physical_index.is_some());
        let shows_cores = has_matching_core_count(numbering, class);
        let mut cards = Vec::new();
        let mut local_cores = Vec::new();
        for (index, gpu) in machine.indexed_gpus() {
            let cores = numbering.and_then(|numbering| find_local_cores(numbering, gpu));
            let registered_gpus: Vec<RegisteredGpu> = all_registered
                .iter()
                .copied()
                .filter(|registered| registered.physical_index == Some(index))
                .collect();
            let physical = PhysicalGpu {
                index,
                gpu,
                local_cores: if shows_cores { cores.as_ref() } else { None },
                nearest_nics: machine.list_nearest_nics(index),
                registered_gpus: &registered_gpus,
                is_matching_complete,
                is_configured: class.is_some(),
            };
            cards.push(GpuCard::from_hardware(physical, gres_line_spans));
            local_cores.push(cores);
        }
        Self {
            cards,
            local_cores,
            interconnect: Interconnect::from_hardware(machine),
        }
    }

    fn from_configuration(class: &NodeClass, gres_line_spans: &[Option<Span>]) -> Self {
        let is_autodetected = class.registration.is_autodetected;
        let gpus = list_registered_gpus(Some(class), None);
        let cards = gpus
            .iter()
            .map(|&gpu| GpuCard::from_configuration(gpu, is_autodetected, gres_line_spans));
        Self {
            cards: cards.collect(),
            local_cores: gpus.iter().map(|gpu| gpu.device.cores.clone()).collect(),
            interconnect: Interconnect::from_configuration(class),
        }
    }
}

/// Returns false only if both core counts are known and they differ.
fn has_matching_core_count(numbering: Option<&CoreNumbering>, class: Option<&NodeClass>) -> bool {
    let (Some(numbering), Some(class)) = (numbering, class) else {
        return true;
    };
    numbering.shape.core_count() == class.registration.shape.core_count()
}

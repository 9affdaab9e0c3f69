//! The allocator's record of its decisions, from which explanations are rendered.

use gresmap_base::IdSet;

use super::node_choice::NodeChoiceDecision;
use super::policy_decision::PolicyDecision;
use super::reasons::NodeRejectionReason;
use crate::NodeId;
use crate::request::Specialization;

/// One step in the placement of a job.
#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// Nodes that the job may not use, regardless of their free resources.
    NodesIneligible {
        reason: NodeRejectionReason,
        node_count: usize,
        first_node: NodeId,
    },
    /// Nodes that were evaluated and could not serve the job.
    NodesSkipped {
        reason: NodeRejectionReason,
        node_count: usize,
        first_node: NodeId,
    },
    /// No placement keeps every core on the sockets of the job's GPUs, so that preference was
    /// dropped.
    AffinityRelaxed,
    NodesSelected(NodeSelectionStrategy),
    /// Some nodes could serve the job, but no permitted number of them satisfies it.
    NoNodeCombination {
        usable_node_count: usize,
    },
    /// Slurm would retry once for each of thousands of nodes. Each retry instead excluded half of
    /// the nodes with the fewest resources.
    RetriesSkipped,
    /// Each component of a heterogeneous job needs nodes that no other has, and this one found none.
    ComponentsNeedOwnNodes,
    /// A component cannot start in its partition of the highest tier, and backfill does not reach its
    /// others.
    ComponentMissedFirstPartition,
    /// No switch has enough usable nodes under it.
    NoSuitableSwitch,
    /// Running jobs also hold `shared_core_count` of the job's `core_count` cores.
    CoresOversubscribed {
        shared_core_count: usize,
        core_count: usize,
    },
    /// The job lacks only cores, and `OverSubscribe` lets it share too few.
    OversubscriptionExhausted {
        jobs_per_core: u32,
    },
    /// A requested GRES has `no_consume` and device files, so each device goes to only one job ever.
    DevicesNeverReleased,
    /// `--overcommit` reserved `cpu_count` CPUs for `task_count` tasks.
    CpusOvercommitted {
        cpu_count: u64,
        task_count: u64,
    },
    NodeChoice(NodeChoiceDecision),
    /// The job was limited to the cores of `sockets`, because its GPUs are there.
    SocketsSelected {
        node: NodeId,
        sockets: IdSet<u32>,
    },
    /// The cluster ignores the job's `--core-spec` or `--thread-spec`.
    SpecializationIgnored,
    /// The job's `--core-spec` or `--thread-spec` replaces the specialized cores of its nodes.
    SpecializationApplied(Specialization),
    CoresSelected {
        node: NodeId,
        rule: CoreSelectionRule,
    },
    DevicesSelected {
        node: NodeId,
        /// An index into the job's GRES requests.
        request_index: usize,
        rule: GpuSelectionRule,
    },
    /// The job's tasks, devices or memory could not be assigned on the selected nodes.
    AllocationFailed(NodeRejectionReason),
    Policy(PolicyDecision),
}

/// The algorithm that selected a job's nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeSelectionStrategy {
    /// The nodes that `-w` names.
    NodeList,
    FirstFit,
    BestFit,
    LeastLoaded,
    TopologyTree,
    TopologyBlock,
    Contiguous,
    Spread,
    WholeNodes,
    /// `pack_serial_at_end`.
    LastNode,
}

/// The rule that selected a job's cores on one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoreSelectionRule {
    WholeNode,
    /// The cores that remain of a whole node after specialization and after planning for the GRES.
    Unspecialized,
    /// One core from each socket in turn.
    Cyclic,
    /// Whole tasks, filling one socket before the next.
    Packed,
    /// The socket with the fewest cores that holds all of the job's CPUs.
    Block,
}

/// The rule that selected the devices of one GRES request on one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuSelectionRule {
    WholeNode,
    /// Slurm tracks only the number of devices.
    CountOnly,
    /// The lowest free indexes, on the sockets of the job's cores first.
    LowestLocalIndex,
    /// Each further GPU is the one least linked to those already selected.
    LeastLinked,
    /// Each further GPU is the one most linked to the first.
    MostLinked,
    /// Each further GPU is the one most linked to those already selected.
    BestLinked,
    /// The lowest GPUs of the smallest sufficient set in which every pair is linked.
    LinkedSet,
    /// The aligned chunk of `ChunkSizes=` that breaks up the fewest free devices.
    Chunk,
    /// All local GPUs were selected, then those least linked to the best pair were removed.
    PrunedByLinks,
    /// The first GPU with enough free shards or MPS shares.
    SharedGres,
    /// The shares are on several GPUs, under `MULTIPLE_SHARING_GRES_PJ`.
    SpreadShares,
}

/// Counts the nodes that were rejected for each [`NodeRejectionReason`].
#[derive(Default)]
pub(crate) struct NodeRejectionCounts {
    node_counts: [usize; NodeRejectionReason::COUNT],
    /// One for each reason, in order of occurrence.
    first_rejections: Vec<NodeRejection>,
}

struct NodeRejection {
    reason: NodeRejectionReason,
    node: NodeId,
}

impl NodeRejectionCounts {
    #[inline]
    pub fn record_rejection(&mut self, reason: NodeRejectionReason, node: NodeId) {
        self.record_rejections(reason, &[node]);
    }

    /// `nodes` must not be empty.
    #[inline]
    pub fn record_rejections(&mut self, reason: NodeRejectionReason, nodes: &[NodeId]) {
        if self.node_counts[reason as usize] == 0 {
            let node = nodes[0];
            self.first_rejections.push(NodeRejection { reason, node });
        }
        self.node_counts[reason as usize] += nodes.len();
    }

    /// One [`Decision::NodesIneligible`] for each reason, in order of first occurrence.
    pub fn into_ineligible_decisions(self) -> impl Iterator<Item = Decision> {
        self.first_rejections
            .into_iter()
            .map(move |rejection| Decision::NodesIneligible {
                reason: rejection.reason,
                node_count: self.node_counts[rejection.reason as usize],
                first_node: rejection.node,
            })
    }

    /// One [`Decision::NodesSkipped`] for each reason, in order of first occurrence.
    pub fn into_skipped_decisions(self) -> impl Iterator<Item = Decision> {
        self.first_rejections
            .into_iter()
            .map(move |rejection| Decision::NodesSkipped {
                reason: rejection.reason,
                node_count: self.node_counts[rejection.reason as usize],
                first_node: rejection.node,
            })
    }
}

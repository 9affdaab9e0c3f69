//! Formats the allocator's record of decisions.

use gresmap_base::{IdSet, format_count};
use gresmap_slurm::job::{
    CoreSelectionRule, Decision, GpuSelectionRule, NodeRejectionReason, NodeSelectionStrategy,
};
use gresmap_slurm::request::{GresRequest, Specialization};
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::{Cluster, NodeId};

use super::node_choice::format_node_choice;
use super::policy::format_policy_decision;

/// The resources with which the allocator compared a request.
#[derive(Clone, Copy)]
pub(super) enum Capacity {
    /// All that a node has, regardless of running jobs.
    Total,
    Free,
}

impl Capacity {
    pub(super) fn from_outcome(outcome: &JobOutcome) -> Self {
        match outcome.status {
            JobStatus::Rejected(_) => Self::Total,
            _ => Self::Free,
        }
    }
}

/// Formats a `decision` of `outcome`. Returns the empty string for one that is reported elsewhere.
pub(super) fn format_decision(
    decision: &Decision,
    outcome: &JobOutcome,
    cluster: &Cluster,
) -> String {
    let capacity = Capacity::from_outcome(outcome);
    match decision {
        Decision::NodesIneligible {
            reason: why,
            node_count: count,
            first_node: first,
        } => format!(
            "{} can never serve: {}.",
            format_nodes(*first, *count, cluster),
            format_rejection(*why, Capacity::Total)
        ),
        Decision::NodesSkipped {
            reason: why,
            node_count: count,
            first_node: first,
        } => format!(
            "{} could not serve: {}.",
            format_nodes(*first, *count, cluster),
            format_rejection(*why, capacity)
        ),
        Decision::AffinityRelaxed => String::from(
            "No placement keeps every core on its GPUs' sockets, so Slurm gave that preference up.",
        ),
        Decision::NoNodeCombination {
            usable_node_count: usable,
        } => format!(
            "{} could serve, but no allowed number of them adds up to the job.",
            format_count(usable, "node")
        ),
        Decision::ComponentsNeedOwnNodes => String::from(
            "The components of a heterogeneous job start together or not at all, and no two share a node.",
        ),
        Decision::ComponentMissedFirstPartition => String::from(
            "A component cannot start in its partition with the highest `PriorityTier`, and backfill then postpones the whole job. Give each component one partition.",
        ),
        Decision::RetriesSkipped => String::from(
            "Slurm would retry this job once for each of thousands of nodes. gresmap skipped some \
             of those tries, so Slurm's answer may differ.",
        ),
        Decision::NoSuitableSwitch => {
            String::from("No switch of topology.conf has enough of them under it.")
        }
        Decision::CoresOversubscribed {
            shared_core_count,
            core_count,
        } => format!(
            "Too few cores are idle, so under `OverSubscribe` it shares {shared_core_count} of its \
             {} with running jobs.",
            format_count(core_count, "core")
        ),
        Decision::OversubscriptionExhausted { jobs_per_core } => format!(
            "`OverSubscribe` allows {} of the partition on a core, and too few cores remain within \
             that limit.",
            format_count(jobs_per_core, "job")
        ),
        Decision::DevicesNeverReleased => String::from(
            "With `no_consume`, Slurm gives each device to one job until slurmctld restarts, and \
             no step is given any. Use shards to share GPUs.",
        ),
        Decision::CpusOvercommitted {
            cpu_count,
            task_count,
        } => format!(
            "With `--overcommit`, its {} share {}.",
            format_count(task_count, "task"),
            format_count(cpu_count, "CPU")
        ),
        Decision::NodeChoice(decision) => format_node_choice(*decision),
        Decision::Policy(decision) => format_policy_decision(decision, cluster).unwrap_or_default(),
        Decision::NodesSelected(strategy) => describe_node_strategy(*strategy).to_owned(),
        Decision::SocketsSelected { sockets, .. } => format_socket_selection(sockets),
        Decision::SpecializationIgnored => String::from(
            "Slurm ignores `--core-spec` and `--thread-spec`, which need \
             `AllowSpecResourcesUsage=YES` and select/cons_tres.",
        ),
        Decision::SpecializationApplied(specialization) => format_specialization(*specialization),
        Decision::CoresSelected { rule, .. } => describe_core_rule(*rule).to_owned(),
        Decision::DevicesSelected {
            request_index,
            rule,
            ..
        } => format_device_rule(&outcome.gres_requests[*request_index], *rule),
        Decision::AllocationFailed(reason) => format!(
            "Slurm chose nodes, found {} on them, and tries no others.",
            format_rejection(*reason, capacity)
        ),
    }
}

pub(super) fn format_nodes(first_node: NodeId, node_count: usize, cluster: &Cluster) -> String {
    let name = cluster.node(first_node).name;
    if node_count == 1 {
        return name.to_owned();
    }
    format!("{name} and {}", format_count(node_count - 1, "other node"))
}

pub(super) fn format_rejection(reason: NodeRejectionReason, capacity: Capacity) -> String {
    let suffix = match capacity {
        Capacity::Total => "",
        Capacity::Free => " free",
    };
    match reason {
        NodeRejectionReason::Unavailable => "drained or down".into(),
        NodeRejectionReason::NotIdle => "not idle, and the job wants whole nodes".into(),
        NodeRejectionReason::ExclusiveJob => "held by an exclusive job".into(),
        NodeRejectionReason::ExclusiveTopology => {
            "in a block that runs another job, and one of the jobs is exclusive to its blocks"
                .into()
        }
        NodeRejectionReason::OtherUser => {
            "in use by another user, and one of the jobs is exclusive to its user".into()
        }
        NodeRejectionReason::OtherLabel => "in use under another MCS label".into(),
        NodeRejectionReason::UnsharedJob => {
            "in use by a job that shares no cores, which a job under `OverSubscribe` avoids".into()
        }
        NodeRejectionReason::OversubscribingJob => {
            "in use by jobs under `OverSubscribe`, which a job that shares no cores avoids".into()
        }
        NodeRejectionReason::Cpus => format!("too few CPUs{suffix}"),
        NodeRejectionReason::Memory => format!("too little memory{suffix}"),
        NodeRejectionReason::PartitionCpuLimit => {
            "the partition's `MaxCPUsPerNode` is reached".into()
        }
        NodeRejectionReason::TmpDisk => "less `TmpDisk` than `--tmp`".into(),
        NodeRejectionReason::CpuTopology => "too few sockets, cores or threads".into(),
        NodeRejectionReason::Gres => format!("too few of the requested GPUs or other GRES{suffix}"),
        NodeRejectionReason::Links => {
            format!("too few GPUs{suffix} that are all linked to each other, for `enforce-links`")
        }
        NodeRejectionReason::ChunkShape => {
            "`ChunkSizes=` needs a count per node that is one of its sizes, or all GPUs of the type \
             if the job may span nodes, and a type if the node has several"
                .into()
        }
        NodeRejectionReason::NoFreeChunk => format!("no aligned chunk of that many GPUs{suffix}"),
        NodeRejectionReason::SocketAffinity => {
            "too few free cores on the sockets that have the GPUs".into()
        }
    }
}

fn describe_node_strategy(strategy: NodeSelectionStrategy) -> &'static str {
    match strategy {
        NodeSelectionStrategy::NodeList => "The nodes are those that `-w` names.",
        NodeSelectionStrategy::FirstFit => {
            "A job of one node takes the first that fits, by weight and then by name."
        }
        NodeSelectionStrategy::BestFit => {
            "Nodes are chosen by weight, then by most free GPUs near free cores, then from the \
             tightest run of neighbours."
        }
        NodeSelectionStrategy::LeastLoaded => {
            "Nodes are chosen by weight, then by the largest part of their CPUs free."
        }
        NodeSelectionStrategy::TopologyTree => {
            "Nodes are chosen by weight, then from the tightest leaf switch that holds the job, or \
             else from the largest and nearest leaves."
        }
        NodeSelectionStrategy::LastNode => {
            "Under `pack_serial_at_end`, a job of one CPU takes the last node that fits, by weight."
        }
        NodeSelectionStrategy::TopologyBlock => {
            "Nodes are chosen by weight, then from the tightest block or aggregate of blocks that \
             is large enough, and on a tie from the last."
        }
        NodeSelectionStrategy::Contiguous => {
            "With `--contiguous`, nodes come from the tightest sequence of neighbours that holds \
             the whole job."
        }
        NodeSelectionStrategy::Spread => {
            "With `--spread-job`, the job takes as many nodes as it may, by weight and then by name."
        }
        NodeSelectionStrategy::WholeNodes => {
            "select/linear hands out whole nodes, from the tightest run of neighbours."
        }
    }
}

fn format_socket_selection(sockets: &IdSet<u32>) -> String {
    let noun = if sockets.len() == 1 {
        "socket"
    } else {
        "sockets"
    };
    format!(
        "Cores come from {noun} {sockets}: Slurm keeps the emptiest sockets that hold enough GPUs, \
         and only the cores that the tasks need."
    )
}

fn format_specialization(specialization: Specialization) -> String {
    let amount = match specialization {
        Specialization::Cores(count) => format_count(count, "core"),
        Specialization::Threads(count) => format_count(count, "thread"),
    };
    format!("The job needs idle nodes, and leaves {amount} of each to the system.")
}

fn describe_core_rule(rule: CoreSelectionRule) -> &'static str {
    match rule {
        CoreSelectionRule::WholeNode => "The job takes whole nodes, so it holds every core.",
        CoreSelectionRule::Unspecialized => {
            "It gets the other cores that its tasks can use, and no other job gets the rest."
        }
        CoreSelectionRule::Cyclic => "It gets the lowest free cores, taking its sockets in turn.",
        CoreSelectionRule::Packed => {
            "It gets the lowest free cores, with whole tasks filling one socket before the next."
        }
        CoreSelectionRule::Block => {
            "It gets the lowest free cores of the tightest socket that holds them all."
        }
    }
}

/// The rules are worded for GPUs and their shares, so that of another GRES names it.
fn format_device_rule(request: &GresRequest, rule: GpuSelectionRule) -> String {
    let name = &request.name;
    match rule {
        _ if request.is_gpu() || request.is_shared() => describe_gpu_rule(rule).to_owned(),
        GpuSelectionRule::WholeNode => {
            format!("It also holds all of `{name}`, whatever it asked for.")
        }
        GpuSelectionRule::CountOnly => {
            format!("Slurm only counts `{name}`, and selects no device for it by locality.")
        }
        _ => format!("It gets the lowest free devices of `{name}`, those beside its cores first."),
    }
}

fn describe_gpu_rule(rule: GpuSelectionRule) -> &'static str {
    match rule {
        GpuSelectionRule::WholeNode => "It also holds every GPU, whatever it asked for.",
        GpuSelectionRule::CountOnly => {
            "Without `Cores=` or `Type=`, Slurm only counts the devices and hands out the lowest \
             free ones."
        }
        GpuSelectionRule::LowestLocalIndex => {
            "It gets the lowest free GPUs, those beside its cores first."
        }
        GpuSelectionRule::LeastLinked => {
            "It gets the lowest free GPU beside its cores, and then each time the one with the \
             fewest NVLinks to those chosen."
        }
        GpuSelectionRule::MostLinked => {
            "It gets the lowest free GPU beside its cores, and then those with the most NVLinks to \
             it."
        }
        GpuSelectionRule::BestLinked => {
            "It gets the lowest free GPU beside its cores, and then each time the one with the \
             most NVLinks to those chosen, from the sockets of its cores first."
        }
        GpuSelectionRule::LinkedSet => {
            "With `enforce-links`, it gets the lowest GPUs of the smallest free set that is large \
             enough and in which every pair is linked."
        }
        GpuSelectionRule::Chunk => {
            "With `ChunkSizes=`, it gets the free aligned chunk whose next larger chunk has the \
             fewest free GPUs."
        }
        GpuSelectionRule::PrunedByLinks => {
            "Slurm starts from all GPUs beside its cores, keeps the best linked, and on a tie \
             drops the lowest indexes after the first."
        }
        GpuSelectionRule::SpreadShares => {
            "Under `MULTIPLE_SHARING_GRES_PJ` its shares come from several GPUs, those beside its \
             cores first."
        }
        GpuSelectionRule::SharedGres => {
            "Its shares come from the first GPU that has them all free, beside its cores if there \
             is one."
        }
    }
}

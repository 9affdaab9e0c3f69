//! The keys of the lines of slurm.conf that have several pairs.

use super::class::KeyClass::*;
use super::class::UnmodelledFeature::*;
use super::keywords;
use super::spec::{KeySpec, define_key as key};
use super::value_type::ValueType::*;
use crate::Release::*;

/// The keys that start such a line.
#[rustfmt::skip]
pub(super) static RECORDS: &[KeySpec] = &[
    key("NodeName", Modelled, Text, "The nodes that this line is for, as a host list such as gpu[01-04]. In slurm.conf, DEFAULT sets values for the node lines below it."),
    key("NodeSet", Modelled, Text, "A name for a group of nodes, which partitions can use."),
    key("PartitionName", Modelled, Text, "A queue of jobs. DEFAULT sets values for the partition lines below it."),
    key("DownNodes", Modelled, Text, "Nodes that start out of service: down, or as State= on the same line says."),
    key("FrontendName", Irrelevant, Text, "A host that runs batch scripts for the nodes.").until(V24_11).mark_host_dependent(),
    key("PowerAction", Irrelevant, Text, "A named program that changes a node's power state.").since(V26_05).mark_host_dependent(),
];

/// The keys after `NodeName=`.
#[rustfmt::skip]
pub(super) static NODE: &[KeySpec] = &[
    key("BcastAddr", Irrelevant, Text, "The node's address for sbcast.").mark_host_dependent(),
    key("Boards", Modelled, U16, "The node's baseboards. Sockets= is still the node's total."),
    key("CoreSpecCount", Modelled, U16, "How many cores are kept back for the system."),
    key("CoresPerSocket", Modelled, U16, "The physical cores of one socket. It is 1 if left out."),
    key("CpuBind", Modelled, Text, "The default binding of tasks."),
    key("CPUs", Modelled, U16, "In slurm.conf, the node's logical CPUs. In gres.conf, an old name for Cores=.").with_alias("Procs"),
    key("CpuSpecList", Modelled, Text, "The CPUs kept back for the system, in Slurm's own numbering."),
    key("Feature", Modelled, Text, "Labels that jobs can ask for with -C.").with_alias("Features"),
    key("Gres", Modelled, Text, "The node's generic resources, as name:type:count. slurmd never reports more than this, and the node drains if it reports less."),
    key("GresConf", NotModelled(InlineGresConf), Text, "The node's devices, in place of gres.conf lines.").since(V25_11),
    key("HRES", NotModelled(HierarchicalResources), Text, "The node's hierarchical resources.").since(V26_11),
    key("MaxDrainedTres", Modelled, Text, "How much may be drained before the whole node is, as in gres/gpu:1,cpu:4,mem:2048.").since(V26_11),
    key("MemSpecLimit", Modelled, U64, "Megabytes kept back for the system."),
    key("NodeAddr", Irrelevant, Text, "The node's network address.").mark_host_dependent(),
    key("NodeHostname", Irrelevant, Text, "The node's host name.").mark_host_dependent(),
    key("Parameters", Modelled, Text, "numa_node_as_socket and l3cache_as_socket change what slurmd counts as a socket. config_overrides makes it trust the node line.").since(V25_11),
    key("Port", Irrelevant, PortList, "The port of the node's slurmd."),
    key("RealMemory", Modelled, U64, "The node's memory in megabytes. The node drains if it has less."),
    key("Reason", Irrelevant, Text, "Why the nodes are out of service."),
    key("RestrictedCoresPerGPU", Modelled, U16, "How many cores near each GPU only GPU jobs may use.").since(V24_05),
    key("Sockets", Modelled, U16, "The node's sockets in all."),
    key("SocketsPerBoard", Modelled, U16, "The sockets on each baseboard."),
    key("State", Modelled, Keywords(&keywords::NODE_STATES), "The state that the node or partition starts in."),
    key("SuspendTime", Irrelevant, IdleSeconds, "Idle seconds until a node is powered down.").since(V26_05),
    key("ThreadsPerCore", Modelled, U16, "The hardware threads of one core. It is 1 if left out."),
    key("TmpDisk", Modelled, U32, "The node's temporary disk space in megabytes."),
    key("Topology", Modelled, Text, "The topology that this belongs to.").since(V25_05),
    key("TRESWeights", Irrelevant, Text, "The billing weight of each tracked resource."),
    key("Weight", Modelled, U32, "Jobs go to the nodes of lowest weight first."),
];

/// The keys after `NodeSet=`.
#[rustfmt::skip]
pub(super) static NODE_SET: &[KeySpec] = &[
    key("Feature", Modelled, Text, "Labels that jobs can ask for with -C."),
    key("Nodes", Modelled, Text, "The nodes that belong here, as a host list, node sets, or ALL."),
];

/// The keys after `DownNodes=`.
#[rustfmt::skip]
pub(super) static DOWN_NODES: &[KeySpec] = &[
    key("Reason", Irrelevant, Text, "Why the nodes are out of service."),
    key("State", Modelled, Text, "The state that the node or partition starts in."),
];

/// The keys after `PartitionName=`.
#[rustfmt::skip]
pub(super) static PARTITION: &[KeySpec] = &[
    key("AllocNodes", Modelled, Text, "The hosts from which jobs may be submitted."),
    key("AllowAccounts", Modelled, Text, "The only accounts that may use the partition, with their child accounts."),
    key("AllowGroups", Modelled, Text, "The only Unix groups that may use the partition."),
    key("AllowQos", Modelled, Text, "The only QOS that may use the partition."),
    key("Alternate", Modelled, Text, "The partition that takes jobs while this one is closed."),
    key("CpuBind", Modelled, Text, "The default binding of tasks."),
    key("Default", Modelled, Boolean, "Whether jobs that name no partition go here."),
    key("DefaultTime", Modelled, Duration, "The time limit of a job that requests none."),
    key("DefCpuPerGPU", Modelled, U64, "The CPUs that a job gets for each GPU if it does not say."),
    key("DefMemPerCPU", Modelled, U64, "The megabytes that a job gets if it does not say. With none of these, it takes a node's whole memory."),
    key("DefMemPerGPU", Modelled, U64, "The megabytes that a job gets if it does not say. With none of these, it takes a node's whole memory."),
    key("DefMemPerNode", Modelled, U64, "The megabytes that a job gets if it does not say. With none of these, it takes a node's whole memory."),
    key("DefSegmentSize", Modelled, U16, "The default number of nodes in a segment.").since(V26_11),
    key("DenyAccounts", Modelled, Text, "The accounts that may not use the partition. AllowAccounts overrides it."),
    key("DenyQos", Modelled, Text, "The QOS that may not use the partition. AllowQos overrides it."),
    key("DisableRootJobs", Modelled, Boolean, "Whether jobs of root are refused."),
    key("Exclusive", Modelled, Keywords(&keywords::EXCLUSIVE_MODES), "What a job has to itself: NODE, its USER's nodes, or its TOPO blocks.").since(V26_05),
    key("ExclusiveTopo", Modelled, Boolean, "Whether a job has its topology blocks to itself.").since(V24_05),
    key("ExclusiveUser", Modelled, Boolean, "Whether a job shares its nodes only with jobs of the same user."),
    key("GraceTime", NotModelled(Preemption), U32, "Seconds of notice before preemption."),
    key("Hidden", Irrelevant, Boolean, "Whether sinfo omits the partition by default."),
    key("LLN", Modelled, Boolean, "Whether jobs go to the least loaded nodes first."),
    key("MaxCPUsPerNode", Modelled, U32, "The most CPUs that all of this partition's jobs together may hold there."),
    key("MaxCPUsPerSocket", Modelled, U32, "The most CPUs that all of this partition's jobs together may hold there.").since(V23_02),
    key("MaxMemPerCPU", Modelled, U64, "The most megabytes that a job may ask for."),
    key("MaxMemPerNode", Modelled, U64, "The most megabytes that a job may ask for."),
    key("MaxNodes", Modelled, U32, "The fewest and the most nodes of one job."),
    key("MaxTime", Modelled, Duration, "The longest --time that a job may ask for. One that asks for more waits for ever, or is refused under EnforcePartLimits."),
    key("MinNodes", Modelled, U32, "The fewest and the most nodes of one job."),
    key("Nodes", Modelled, Text, "The nodes that belong here, as a host list, node sets, or ALL."),
    key("OverSubscribe", Modelled, Keywords(&keywords::OVERSUBSCRIBE_MODES), "Whether jobs may share a node or its cores. EXCLUSIVE gives each job whole nodes.").with_alias("Shared"),
    key("OverTimeLimit", Irrelevant, Text, "Minutes that a job may exceed its time limit."),
    key("PowerDownOnIdle", Irrelevant, Boolean, "Whether nodes power down after each job.").since(V23_02),
    key("PreemptMode", NotModelled(Preemption), Text, "What happens to a preempted job.").with_type_until(V24_05, Keywords(&keywords::PREEMPT_MODES)),
    key("Priority", Modelled, U16, "A job that names several partitions tries those with the highest value first."),
    key("PriorityJobFactor", NotModelled(Priorities), U16, "The partition's factor in job priority."),
    key("PriorityTier", Modelled, U16, "A job that names several partitions tries those with the highest value first."),
    key("QOS", Modelled, Text, "A QOS whose limits apply to every job of the partition, and override those of the job's own."),
    key("ReqResv", Modelled, Boolean, "Whether jobs need a reservation."),
    key("ResumeTimeout", Irrelevant, U32, "Seconds that a node has to power up.").since(V21_08).with_type_until(V26_05, U16),
    key("RootOnly", Modelled, Boolean, "Whether only root may submit jobs."),
    key("SelectTypeParameters", Modelled, Keywords(&keywords::PARTITION_SELECT_PARAMETERS), "What jobs hold (CR_Core, CR_CPU or CR_Socket, with _Memory to count memory), and options of the placement."),
    key("State", Modelled, Keywords(&keywords::PARTITION_STATES), "The state that the node or partition starts in."),
    key("SuspendTime", Irrelevant, IdleSeconds, "Idle seconds until a node is powered down.").since(V21_08).with_type_until(V21_08, U32),
    key("SuspendTimeout", Irrelevant, U16, "Seconds that a node has to power down.").since(V21_08),
    key("Topology", Modelled, Text, "The topology that this belongs to.").since(V25_05),
    key("TRESBillingWeights", Modelled, Text, "The billing weight of each tracked resource."),
];

//! The keys of gres.conf, cgroup.conf and topology.conf.

use super::class::KeyClass::*;
use super::class::UnmodelledFeature::*;
use super::plugins;
use super::spec::{KeySpec, define_key as key};
use super::value_type::ValueType::*;
use crate::Release::*;

/// The keys of gres.conf, other than `NodeName`.
#[rustfmt::skip]
pub(super) static GRES: &[KeySpec] = &[
    key("AutoDetect", Modelled, Text, "The library that finds the GPUs' files, cores and links: nvml, nvidia, rsmi, amd, oneapi, or off. Gres= must still count them."),
    key("ChunkOrder", Modelled, Text, "The order in which the devices of a type form chunks, counting from 0.").since(V26_11),
    key("ChunkSizes", Modelled, Text, "The device counts that a job may request on the node, such as 1,2,4. Each is allocated as one aligned group.").since(V26_11),
    key("Cores", Modelled, Text, "The cores near the device, in Slurm's own numbering: socket after socket, without threads. From 24.11, whole sockets.").with_alias("CPUs"),
    key("Count", Modelled, Text, "How many there are. With File= it must be the number of files, except for shard and mps."),
    key("DmemRegion", Irrelevant, Text, "The device's region in the dmem cgroup controller.").since(V26_11),
    key("File", Modelled, Text, "The device files, one for each GPU. The number is the driver's minor number, which need not be nvidia-smi's index.").with_alias("Files"),
    key("Flags", Modelled, Text, "Which variables jobs get (nvidia_gpu_env, amd_gpu_env, no_gpu_env), and how the resource is shared."),
    key("Links", Modelled, Text, "The direct links to each of the node's GPUs, in Slurm's order, with -1 for this GPU itself.").with_alias("Link"),
    key("MultipleFiles", Modelled, Text, "The files that together make one device, such as a MIG slice."),
    key("Name", Modelled, Text, "The resource that this line describes. GresTypes must list it."),
    key("Type", Modelled, Text, "What jobs call this model, as in --gres=gpu:a100:1. It must match Gres=, and with AutoDetect be part of the detected name."),
    key("UUID", Modelled, Text, "The id that Flags=env_uuid gives to jobs, for a device that AutoDetect does not identify.").since(V26_11),
];

/// The keys of cgroup.conf.
#[rustfmt::skip]
pub(super) static CGROUP: &[KeySpec] = &[
    key("AllowedDevicesFile", Irrelevant, Text, "An obsolete setting."),
    key("AllowedKmemSpace", Irrelevant, Float, "An obsolete limit on kernel memory.").until(V23_02),
    key("AllowedRAMSpace", Irrelevant, Float, "A job's limit, in percent of its allocated memory."),
    key("AllowedSwapSpace", Irrelevant, Float, "A job's limit, in percent of its allocated memory."),
    key("CgroupAutomount", Irrelevant, Text, "An obsolete setting.").with_type_until(V23_02, Boolean),
    key("CgroupJobIdPaths", Irrelevant, Boolean, "Whether cgroups are named by job id.").since(V26_05),
    key("CgroupMountpoint", Irrelevant, Text, "Where the cgroup file system is mounted."),
    key("CgroupPlugin", Irrelevant, Plugins(&plugins::CGROUP), "The cgroup version.").since(V21_08),
    key("CgroupReleaseAgentDir", Irrelevant, Text, "An obsolete setting.").until(V25_05),
    key("CgroupSlice", Irrelevant, Text, "The systemd slice of slurmstepd.").since(V25_11),
    key("ConstrainCores", Irrelevant, Boolean, "Whether a job is confined to its cores."),
    key("ConstrainDeviceMemory", Irrelevant, Boolean, "Whether a job's device memory is limited.").since(V26_11),
    key("ConstrainDevices", Modelled, Boolean, "Whether a job can open only the GPUs that it was given. They are then numbered from 0 for it."),
    key("ConstrainKmemSpace", Irrelevant, Boolean, "An obsolete limit on kernel memory.").until(V23_02),
    key("ConstrainRAMSpace", Irrelevant, Boolean, "Whether a job's memory is limited."),
    key("ConstrainSwapSpace", Irrelevant, Boolean, "Whether a job's swap space is limited."),
    key("EnableControllers", Irrelevant, Boolean, "The cgroup controllers that slurmd enables.").since(V23_02),
    key("EnableExtraControllers", Irrelevant, Text, "The cgroup controllers that slurmd enables.").since(V25_05),
    key("IgnoreSystemd", Irrelevant, Boolean, "Whether cgroups are created without systemd.").mark_host_dependent().since(V22_05),
    key("IgnoreSystemdOnFailure", Irrelevant, Boolean, "Whether cgroups are created without systemd.").since(V22_05),
    key("MaxKmemPercent", Irrelevant, Float, "An obsolete limit on kernel memory.").until(V23_02),
    key("MaxRAMPercent", Irrelevant, Float, "A job's highest limit, in percent of the node's memory."),
    key("MaxSwapPercent", Irrelevant, Float, "A job's highest limit, in percent of the node's memory."),
    key("MemoryLimitEnforcement", Irrelevant, Boolean, "An obsolete setting."),
    key("MemoryLimitThreshold", Irrelevant, Float, "An obsolete setting."),
    key("MemorySwappiness", Irrelevant, U64, "The swappiness of job cgroups."),
    key("MinKmemSpace", Irrelevant, U64, "An obsolete limit on kernel memory.").until(V23_02),
    key("MinRAMSpace", Irrelevant, U64, "A job's lowest memory limit in megabytes."),
    key("RootOwnedCgroups", Irrelevant, Boolean, "An obsolete setting.").since(V23_02).until(V23_02),
    key("SignalChildrenProcesses", Irrelevant, Boolean, "Whether signals reach a step's descendants.").since(V23_11),
    key("SystemdTimeout", Irrelevant, U64, "Milliseconds to wait for systemd's scope.").since(V24_05),
    key("TaskAffinity", Irrelevant, Boolean, "An obsolete setting.").until(V21_08),
];

/// The keys that start a line of topology.conf.
#[rustfmt::skip]
pub(super) static TOPOLOGY: &[KeySpec] = &[
    key("BlockLevels", Irrelevant, Text, "The sizes at which blocks are combined.").since(V23_11).until(V23_11),
    key("BlockName", Modelled, Text, "A block of nodes in topology/block.").since(V23_11),
    key("BlockSizes", Modelled, Text, "The sizes at which blocks are combined.").since(V24_05),
    key("RingName", NotModelled(RingsAndTori), Text, "A ring of nodes in topology/ring.").since(V26_05),
    key("SwitchName", Modelled, Text, "A network switch, and the switches below it."),
];

/// The keys after `SwitchName=`.
#[rustfmt::skip]
pub(super) static SWITCH: &[KeySpec] = &[
    key("LinkSpeed", Irrelevant, U32, "The speed of a switch's links, which Slurm does not use."),
    key("Nodes", Modelled, Text, "The nodes that belong here, as a host list, node sets, or ALL."),
    key("Switches", Modelled, Text, "A network switch, and the switches below it."),
];

/// The keys after `BlockName=` or `RingName=`.
#[rustfmt::skip]
pub(super) static NODE_GROUP: &[KeySpec] = &[key(
    "Nodes",
    Modelled,
    Text,
    "The nodes that belong here, as a host list, node sets, or ALL.",
)];

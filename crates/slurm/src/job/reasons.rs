//! Why a job is pending, and why a node cannot serve it.

/// Why a job that was accepted does not start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PendingReason {
    /// The job would start on an idle cluster.
    Resources,
    /// The job could start now, and waits for fewer leaf switches. Slurm shows `Resources`.
    Switches,
    /// The job needs nodes that are drained or down.
    NodesUnavailable,
    /// The job needs devices, CPUs or memory that are drained on nodes that are up.
    ResourcesDrained,
    /// The job needs more nodes than its partition has.
    PartitionSize,
    /// The job needs more CPUs than its partition has, or than `MaxCPUsPerNode` leaves.
    PartitionCpuCount {
        /// Slurm's code is `PartitionCpuLimit`, and not the general `PartitionConfig`.
        has_own_code: bool,
    },
    /// The node count is outside the partition's `MinNodes` and `MaxNodes`.
    NodeLimit,
    /// The memory exceeds `MaxMemPerNode`.
    MemoryLimit,
    /// The time limit exceeds the partition's `MaxTime`.
    TimeLimit,
    PartitionDown,
    /// The partition does not admit the job's user, account or QOS.
    AccessDenied,
    /// The job violates an accounting limit by itself.
    LimitExceeded,
    /// The job and the running jobs together exceed an accounting limit.
    LimitReached,
    /// The job needs nodes or cores that a reservation withholds from it.
    ResourcesReserved,
    /// The job's reservation has not started, or has no nodes.
    ReservationInactive,
    /// Slurm's test at submission passes, yet no selection ever succeeds.
    NeverSchedulable,
}

/// Why a node cannot serve a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeRejectionReason {
    /// The node is drained, invalid or down.
    Unavailable,
    /// The job is exclusive, and the node runs another job.
    NotIdle,
    /// The node runs a job that is exclusive.
    ExclusiveJob,
    /// The node's block runs another job, and that job or this one is exclusive to its blocks.
    ExclusiveTopology,
    /// The node runs a job of another user, and that job or this one is exclusive to its user.
    OtherUser,
    /// The node runs a job that may share it only with another security label, or with none.
    OtherLabel,
    /// The job would share cores, and the node runs a job that does not.
    UnsharedJob,
    /// The job does not share cores, and another partition may oversubscribe the node.
    OversubscribingJob,
    Cpus,
    Memory,
    /// The node has too few sockets, cores per socket or threads per core.
    CpuTopology,
    /// The node's `TmpDisk` is less than `--tmp`.
    TmpDisk,
    /// The partition already holds all the CPUs that it may use on the node.
    PartitionCpuLimit,
    Gres,
    /// The node has the devices, but too few of them are all linked to each other.
    Links,
    /// `ChunkSizes=` does not allow the request's count or form.
    ChunkShape,
    /// The node has the devices, but no free chunk of that many.
    NoFreeChunk,
    /// The node has the devices and the cores, but not on the same sockets.
    SocketAffinity,
}

impl NodeRejectionReason {
    /// The number of variants.
    pub(super) const COUNT: usize = Self::SocketAffinity as usize + 1;
}

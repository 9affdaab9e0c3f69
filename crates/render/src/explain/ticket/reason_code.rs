//! What each reason code means, other than those of accounting limits.

use gresmap_slurm::scontrol::ReasonCode;

pub(super) const SHOW_LIMITS: &str = "sacctmgr -P show qos; sacctmgr -P show assoc tree";
pub(super) const SHOW_NODES: &str = "scontrol -d show node";
pub(super) const SHOW_PARTITIONS: &str = "scontrol show partition";
pub(super) const SHOW_RESERVATIONS: &str = "scontrol show reservation";
pub(super) const SHOW_CONFIG: &str = "scontrol show config";
pub(super) const SHOW_DOWN_NODES: &str = "sinfo -R";

/// What a code or an error means, and a read-only command that shows more.
pub(super) struct Meaning {
    pub text: &'static str,
    pub command: Option<&'static str>,
}

impl Meaning {
    pub fn new(text: &'static str, command: impl Into<Option<&'static str>>) -> Self {
        let command = command.into();
        Self { text, command }
    }
}

#[rustfmt::skip]
pub(super) fn describe_reason_code(code: ReasonCode) -> Meaning {
    use ReasonCode as Code;
    let new = |text, command| Meaning::new(text, Some(command));
    let plain = |text| Meaning::new(text, None);
    match code {
        // The queue.
        Code::None => plain("The scheduler has not yet given the job a reason, or backfill has cleared it. \
            Look again in a minute."),
        Code::SchedDefer => plain("`SchedulerParameters=defer` leaves new jobs to the next scheduler pass."),
        Code::Resources => plain("The job is next in its partition, and too little is free for it."),
        Code::Priority => new("Pending jobs with a higher priority come first. The job can pass them only \
            if it would end before they are due to start, so a shorter `--time` can help.", "sprio -l"),
        Code::NodesWithheld => new("The nodes that could serve the job are busy, out of service, or kept \
            for a pending job of a partition with a higher `PriorityTier`. Slurm prints this sentence \
            even if no node is down.", SHOW_DOWN_NODES),

        // Holds and conditions of the job itself.
        Code::JobHeldUser => plain("The job is held, and its user can release it with `scontrol release`."),
        Code::JobHeldAdmin => plain("The job is held, and only an operator can release it, with \
            `scontrol release`."),
        Code::JobHoldMaxRequeue => plain("The job was requeued more often than `MaxBatchRequeue` allows, \
            and is held. Find what ended it in slurmctld's log, then run `scontrol release`."),
        Code::RequeuedHeld => plain("The job was requeued and held, by `scontrol requeuehold`, an exit code \
            in `RequeueExitHold` or a failed prolog. `scontrol release` lets it start again."),
        Code::LaunchFailedHeld => plain("The job could not be launched on its node, and is held. That \
            node's slurmd log has the cause. `scontrol release` lets it start again."),
        Code::EnvironmentFailedHeld => plain("slurmd could not load the user's login environment, often \
            because a shell profile hangs, so the job is held. `scontrol release` lets it start again."),
        Code::BeginTime => plain("The job may not start before its `--begin` time. Slurm also sets a short \
            one when it requeues a job."),
        Code::Dependency => plain("The job waits for the jobs in its `--dependency`."),
        Code::DependencyNeverSatisfied => plain("A job in its `--dependency` ended in a way that does not \
            satisfy it, so it will never start. Cancel it, or clear `Dependency=` with `scontrol update`."),
        Code::JobArrayTaskLimit => plain("As many tasks of the array run as the `%` of its `--array` allows. \
            `scontrol update` can raise `ArrayTaskThrottle=`."),
        Code::DeadLine => plain("With its time limit, the job cannot end before its `--deadline`."),
        Code::Prolog => plain("The job has its nodes, and a prolog script is still running."),
        Code::Cleaning => plain("The job was requeued, and its previous run has not finished ending."),
        Code::FedJobLock => new("Another cluster of the federation is deciding whether to start the job.",
            "scontrol show federation"),

        // Nodes and reservations.
        Code::ReqNodeNotAvail => new("A node that the job needs is down, drained or reserved.",
            "sinfo -R; scontrol show reservation"),
        Code::Maintenance => new("With its time limit, the job would run into a maintenance reservation. \
            It starts after that, or earlier with a shorter `--time`.", SHOW_RESERVATIONS),
        Code::NodeDown => new("A node of the job is down.", SHOW_DOWN_NODES),
        Code::BadConstraints => new("No set of nodes can ever satisfy the job's features, tasks and GRES \
            together, so it will not start as it is.", SHOW_NODES),
        Code::Constraints => new("No node has the job's features active now.", "sinfo -o '%N %f %b'"),
        Code::Reservation => new("The job's reservation has not started, or has too little free.",
            SHOW_RESERVATIONS),
        Code::ReservationDeleted => new("The job's reservation has ended or was deleted, so the job is held. \
            Clear `Reservation=` with `scontrol update`, and release it.", SHOW_RESERVATIONS),
        Code::ReservationInvalid => new("The job's reservation does not exist, or does not admit the job.",
            SHOW_RESERVATIONS),
        Code::MaxPoweredUpNodes => new("Starting the job would power up more nodes than \
            `max_powered_nodes` allows.", SHOW_CONFIG),
        Code::PowerNotAvail | Code::PowerReserved => plain("The job would exceed the cluster's power cap, \
            or the part of it that no reservation holds."),
        Code::FrontEndDown => new("No front-end node, which launches the jobs of this cluster, is up.",
            "scontrol show frontend"),
        Code::BlockMaxError | Code::BlockFreeAction => plain("A block of an IBM Blue Gene system is in error, \
            or is being freed."),

        // Partitions.
        Code::PartitionDown => new("The partition is `DOWN`: it queues jobs and starts none.", SHOW_PARTITIONS),
        Code::PartitionInactive => new("The partition is `INACTIVE`: it starts no jobs.", SHOW_PARTITIONS),
        Code::PartitionNodeLimit => new("The job's node count is outside the partition's `MinNodes` and \
            `MaxNodes`, or is more than the partition has.", SHOW_PARTITIONS),
        Code::PartitionCpuLimit => new("The job needs more CPUs than the partition has or allows.",
            SHOW_PARTITIONS),
        Code::PartitionTimeLimit => new("The job's time limit is longer than the partition's `MaxTime`. \
            `scontrol update` can lower its `TimeLimit=`.", SHOW_PARTITIONS),
        Code::PartitionConfig => new("The partition is too small for the job, or one of its limits or \
            access lists excludes it.", SHOW_PARTITIONS),
        Code::MaxMemPerLimit => new("The job requests more memory than `MaxMemPerNode` or `MaxMemPerCPU` \
            allows.", SHOW_PARTITIONS),
        Code::AccountNotAllowed => new("The partition does not admit the job's account or its user's groups.",
            SHOW_PARTITIONS),
        Code::QosNotAllowed => new("The partition's `AllowQos` or `DenyQos` excludes the job's QOS.",
            SHOW_PARTITIONS),

        // Accounting.
        Code::InvalidAccount => new("The user has no association with the job's account. It may have been \
            removed since the job was submitted.", SHOW_LIMITS),
        Code::InvalidQos => new("The job's QOS does not exist, or its association may not use it.", SHOW_LIMITS),
        Code::AccountingPolicy => new("A limit of the job's QOS or association holds it. Slurm does not say \
            which.", SHOW_LIMITS),
        Code::AssociationJobLimit | Code::QosJobLimit => new("The association or the QOS runs as many jobs \
            as it may.", SHOW_LIMITS),
        Code::AssociationResourceLimit | Code::QosResourceLimit => new("The job would exceed a limit on the \
            resources of its association or QOS.", SHOW_LIMITS),
        Code::AssociationTimeLimit | Code::QosTimeLimit => new("The job would exceed a limit on the time of \
            its association or QOS.", SHOW_LIMITS),
        Code::QosUsageThreshold => new("The association's fair share has fallen below the `UsageThreshold` \
            of the job's QOS.", "sshare -l"),

        // Resources that are not on nodes.
        Code::Licenses => new("Too few of the job's `--licenses` are free.", "scontrol show licenses"),
        Code::HresDisabled => new("A hierarchical resource in the job's `--resources` is disabled.",
            "scontrol show licenses"),
        Code::BurstBufferResources => new("The burst buffer has too little free space for the job.",
            "scontrol show burst"),
        Code::BurstBufferStageIn => new("The job's files are being copied to the burst buffer.",
            "scontrol show burst"),
        Code::BurstBufferOperation => new("An operation on the job's burst buffer failed. slurmctld's log \
            has the cause.", "scontrol show burst"),
        Code::MpiPortsBusy => new("Too few of the ports in `MpiParams` are free for the job's `--resv-ports`.",
            SHOW_CONFIG),
        Code::NvidiaImexChannels => new("Every NVIDIA IMEX channel is in use by another job.", SHOW_CONFIG),

        // Jobs that have ended.
        Code::NonZeroExitCode => plain("The job's script or program exited with an error."),
        Code::RaisedSignal => plain("A signal ended the job's script or program."),
        Code::OutOfMemory => plain("A process of the job used more memory than the job had, and was killed."),
        Code::TimeLimit => plain("The job ran until its time limit."),
        Code::InactiveLimit => plain("The job's salloc or srun stopped responding for longer than \
            `InactiveLimit`."),
        Code::JobLaunchFailure => plain("The job could not be launched. The slurmd log of its first node has \
            the cause, such as an output directory that does not exist."),
        Code::SystemFailure => plain("Slurm, a file system or the network failed. slurmctld's log has the \
            cause."),
    }
}

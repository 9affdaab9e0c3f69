//! What each error of sbatch, salloc and srun means.

use gresmap_input::logs::RefusalDetail;
use gresmap_slurm::Cluster;
use gresmap_slurm::request::{NodeMismatch, RefusalKind};
use gresmap_slurm::scheduler::NameClass;

use super::reason_code::{
    Meaning, SHOW_CONFIG, SHOW_DOWN_NODES, SHOW_LIMITS, SHOW_NODES, SHOW_PARTITIONS,
    SHOW_RESERVATIONS,
};
use crate::explain::unknown_name::{format_class, format_names};

#[rustfmt::skip]
pub(super) fn describe_refusal(kind: RefusalKind) -> Meaning {
    use RefusalKind as Kind;
    let new = |text, command| Meaning::new(text, Some(command));
    let plain = |text| Meaning::new(text, None);
    match kind {
        Kind::NodeConfiguration => new("No nodes of the partition could run the job, even if all were idle.",
            SHOW_NODES),
        Kind::Topology => new("No switch or block has enough suitable nodes for the job, or for one of its \
            segments.", "scontrol show topology"),
        Kind::PartitionConfiguration => new("A limit or an access list of the partition excludes the job.",
            SHOW_PARTITIONS),
        Kind::UnknownPartition => new("The partition does not exist. Names are case-sensitive, and \
            `SBATCH_PARTITION` in the environment overrides the script.", SHOW_PARTITIONS),
        Kind::NoDefaultPartition => new("The cluster has no default partition, so the job needs \
            `--partition`.", SHOW_PARTITIONS),
        Kind::PartitionUnavailable => new("The partition's state keeps new jobs out.", SHOW_PARTITIONS),
        Kind::UnknownNode => new("`--nodelist` or `--exclude` has a node that does not exist, or both have \
            the same one.", SHOW_NODES),
        Kind::NodesOutsidePartition => new("A node in `--nodelist` is not in the job's partition.",
            SHOW_PARTITIONS),
        Kind::NodeUnavailable => new("A node that the job needs is down, drained or reserved.", SHOW_DOWN_NODES),
        Kind::NotImmediate => plain("The job would have had to wait, and `--immediate` forbids that."),
        Kind::UnknownFeature => new("No node has a feature in `--constraint` or `--prefer`, or the \
            expression is not valid.", SHOW_NODES),
        Kind::NodeCount => new("The node count is outside the partition's `MinNodes` and `MaxNodes`, is \
            more than the partition has, or is missing.", SHOW_PARTITIONS),
        Kind::TaskCount => plain("The task count does not fit the nodes or the distribution. Each node needs \
            at least one task."),
        Kind::CpuCount => new("The tasks need more CPUs than the partition has or allows.", SHOW_PARTITIONS),
        Kind::Memory => new("The job requests more memory than `MaxMemPerNode` or `MaxMemPerCPU` allows.",
            SHOW_PARTITIONS),
        Kind::TimeLimit => new("`--time` or `--time-min` is longer than the partition or the QOS allows, or \
            the site requires one and it is missing.", SHOW_PARTITIONS),
        Kind::InvalidGres => new("The GRES name is not in `GresTypes`, its syntax is not `name[:type]:count`, \
            or its count contradicts the nodes and tasks.", SHOW_CONFIG),
        Kind::MixedGresTypes => plain("One option names a type of the GRES, and another requests it without. \
            Give the type in all of them or in none."),
        Kind::GresUnsupported => new("`--gpus` and the per-GPU options need `select/cons_tres`. \
            `--gres=gpu:N` works without it.", SHOW_CONFIG),
        Kind::AccountingLimit => new("The job exceeds a limit of its QOS or association.", SHOW_LIMITS),
        Kind::InvalidAccount => new("The user has no association with this account, or the partition does \
            not admit the account.", SHOW_LIMITS),
        Kind::InvalidQos => new("The QOS does not exist, the user's association lacks it, or the partition \
            does not admit it.", SHOW_LIMITS),
        Kind::UsageThreshold => new("The account's fair share has fallen below the `UsageThreshold` of the \
            QOS.", "sshare -l"),
        Kind::PartitionAssociation => new("The user has a separate association for one of the partitions, so \
            the job may name only one.", SHOW_LIMITS),
        Kind::InvalidWckey => new("The user lacks the `--wckey`, or has no default one.", "sacctmgr show wckey"),
        Kind::InvalidLabel => new("The user may not use this `--mcs-label`.", SHOW_CONFIG),
        Kind::AccessDenied => new("The partition is only for root, for reservations or for other submitting \
            hosts, or the job has an option that only an operator may use.", SHOW_PARTITIONS),
        Kind::GroupNotPermitted => new("The user is in none of the partition's `AllowGroups`. slurmctld \
            caches groups for `GroupUpdateTime`.", SHOW_PARTITIONS),
        Kind::InvalidUser => plain("slurmctld's host does not know the user or the group, or the user is root \
            and `DisableRootJobs` is set."),
        Kind::UnknownReservation => new("The reservation does not exist, or has ended.", SHOW_RESERVATIONS),
        Kind::ReservationAccess => new("The reservation is for other users, groups or accounts.",
            SHOW_RESERVATIONS),
        Kind::ReservationTime => new("The job's time does not fit a reservation of its nodes.",
            SHOW_RESERVATIONS),
        Kind::Licenses => new("A name in `--licenses` does not exist, or the cluster has too few of it.",
            "scontrol show licenses"),
        Kind::Dependency => plain("`--dependency` is not valid, is circular, or names a job that ended so \
            long ago that slurmctld no longer has it."),
        Kind::InvalidArray => new("`--array` is not valid, or has an index that is not below `MaxArraySize`.",
            SHOW_CONFIG),
        Kind::BurstBuffer => new("The burst buffer request is not valid, is too large, or is not permitted \
            to the user.", "scontrol show burst"),
        Kind::Ports => new("`MpiParams` has too few free ports for `--resv-ports`.", SHOW_CONFIG),
        Kind::X11 => new("`--x11` needs `PrologFlags=X11` on the cluster, and a `DISPLAY`.", SHOW_CONFIG),
        Kind::Nice => plain("Only an operator may give a negative `--nice`."),
        Kind::TooLong => plain("A path, the script or another value of the job is longer than slurmctld \
            accepts."),
        Kind::Unsupported => new("The cluster's configuration lacks something that the job uses. A \
            heterogeneous job, for one, needs the backfill scheduler.", SHOW_CONFIG),
        Kind::SubmissionsDisabled => plain("An administrator has turned submissions off."),
        Kind::QueueFull => new("slurmctld has as many jobs as `MaxJobCount` allows, counting each task of an \
            array.", SHOW_CONFIG),
        Kind::StateDirectory => plain("slurmctld could not write to its `StateSaveLocation`, which is usually \
            full."),
        Kind::Controller => new("slurmctld is down, overloaded or out of reach. Check with squeue that the job \
            was not queued after all.", "scontrol ping"),
        Kind::Authentication => plain("This host and slurmctld disagree on the authentication key, the time or \
            the Slurm release."),
        Kind::DosLineEndings => plain("The script has Windows line endings. `dos2unix` removes them."),
        Kind::NotAScript => plain("sbatch needs a script whose first line starts with `#!`, or a command in \
            `--wrap`."),
        Kind::ScriptNotFound => plain("sbatch could not read the script. It takes the first word that is not \
            an option for its path, so a space in an option's value has the same effect."),
        Kind::ConflictingOptions => plain("The job has two options that exclude each other. One may come from \
            the script, the command line or an `SBATCH_` variable, and the other from elsewhere."),
        Kind::InvalidOption => plain("The client did not accept an option or its value, so the job never \
            reached slurmctld."),
        Kind::Other => plain("gresmap does not know this error. If the site has a `job_submit` plugin, the \
            lines above the error are that plugin's explanation."),
    }
}

/// Returns `None` for a detail that is explained with the cluster's own numbers or names.
pub(super) fn describe_detail(detail: &RefusalDetail) -> Option<&'static str> {
    Some(match detail {
        RefusalDetail::Mismatch(NodeMismatch::Cpus) => {
            "The job needs more CPUs on one node than any has."
        }
        RefusalDetail::Mismatch(NodeMismatch::Memory) => {
            "The job needs more memory on one node than any has as `RealMemory`."
        }
        RefusalDetail::Mismatch(NodeMismatch::TmpDisk) => {
            "`--tmp` is more than any node has as `TmpDisk`."
        }
        RefusalDetail::Mismatch(NodeMismatch::CpuTopology) => {
            "The job needs more sockets, cores or threads than any node has."
        }
        RefusalDetail::Amounts => "Its counts of GPUs, nodes and tasks contradict each other.",
        RefusalDetail::Limit(_) | RefusalDetail::Partition(_) => return None,
    })
}

/// Lists the names of the kind that an error of `kind` may be about.
pub(super) fn format_existing_names(kind: RefusalKind, cluster: &Cluster) -> Option<String> {
    let class = match kind {
        RefusalKind::UnknownPartition | RefusalKind::NoDefaultPartition => NameClass::Partition,
        RefusalKind::UnknownFeature => NameClass::Feature,
        RefusalKind::InvalidGres => NameClass::Gres,
        RefusalKind::NodeConfiguration => NameClass::GresType("gpu".to_owned()),
        RefusalKind::InvalidQos => NameClass::Qos,
        RefusalKind::UnknownReservation => NameClass::Reservation,
        _ => return None,
    };
    let names = class.list_names(cluster);
    let noun = format_class(&class);
    (!names.is_empty()).then(|| format!("The cluster's {noun} names: {}.", format_names(&names)))
}

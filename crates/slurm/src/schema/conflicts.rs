//! The combinations of settings that stop a daemon.

use super::condition::Condition::{self, *};
use super::condition::{Conflict, define_conflict as conflict};
use crate::Release::*;

/// The items of `SelectTypeParameters` that name the unit in which CPUs are allocated.
pub const CONSUMABLE_RESOURCES: &[&str] = &[
    "CR_CPU",
    "CR_CPU_Memory",
    "CR_Core",
    "CR_Core_Memory",
    "CR_Socket",
    "CR_Socket_Memory",
];
const PREEMPT_PLUGINS: &[&str] = &["preempt/qos", "preempt/partition_prio"];
/// The items of `PrologFlags` that imply `Contain`.
const CONTAINING_FLAGS: &[&str] = &["Contain", "RunInJob", "X11"];
const CHECKED_STATES: &[&str] = &["ANY", "ALLOC", "CYCLE", "IDLE", "MIXED", "NONDRAINED_IDLE"];
const TASK_CGROUP: &[&str] = &["task/cgroup", "cgroup"];
const TRUE_WORDS: &[&str] = &["yes", "up", "true", "1"];

const IS_LINEAR: Condition = Has("SelectType", &["select/linear"]);
const IS_UNCONTAINED: Condition = Lacks("PrologFlags", CONTAINING_FLAGS);
const IS_CGROUP_DISABLED: Condition = Has("CgroupPlugin", &["disabled"]);

pub static CONFLICTS: &[Conflict] = &[
    conflict(
        &[
            Set("ClusterName"),
            Unset("SlurmctldHost"),
            Unset("ControlMachine"),
        ],
        "A file with `ClusterName` is judged as whole, and `SlurmctldHost` is required.",
        "No SlurmctldHost defined.",
    ),
    conflict(
        &[Set("SlurmctldHost"), Unset("ClusterName")],
        "`ClusterName` is required.",
        "ClusterName needs to be specified",
    ),
    conflict(
        &[
            Set("ControlMachine"),
            Unset("ClusterName"),
            Unset("SlurmctldHost"),
        ],
        "`ClusterName` is required.",
        "ClusterName needs to be specified",
    ),
    conflict(
        &[HasSeveral(
            "SelectTypeParameters",
            &[
                "CR_CPU",
                "CR_CPU_Memory",
                "CR_Core",
                "CR_Core_Memory",
                "CR_Socket",
                "CR_Socket_Memory",
                "CR_Memory",
            ],
        )],
        "Only one consumable resource, such as `CR_Core_Memory`, may be given.",
        "Bad SelectTypeParameter",
    ),
    conflict(
        &[
            Has("SelectTypeParameters", &["CR_CPU", "CR_CPU_Memory"]),
            Has("SelectTypeParameters", &["CR_ONE_TASK_PER_CORE"]),
        ],
        "`CR_ONE_TASK_PER_CORE` cannot be combined with `CR_CPU`.",
        "CR_ONE_TASK_PER_CORE is not compatible with CR_CPU*",
    )
    .since(V22_05),
    conflict(
        &[Has("SelectTypeParameters", CONSUMABLE_RESOURCES), IS_LINEAR],
        "`select/linear` allocates whole nodes, and not CPUs, cores or sockets.",
        "Invalid SelectTypeParameters for select/linear",
    ),
    conflict(
        &[
            Set("SelectTypeParameters"),
            Lacks("SelectTypeParameters", CONSUMABLE_RESOURCES),
            Has("SelectType", &["select/cons_tres", "select/cons_res"]),
        ],
        "One of `CR_CPU`, `CR_Core` and `CR_Socket` is required, with or without `_Memory`.",
        "You need at least CR_(CPU|CORE|SOCKET)*",
    ),
    conflict(
        &[Has("TopologyPlugin", &["topology/tree"]), IS_LINEAR],
        "`topology/tree` needs `select/cons_tres`.",
        "select/linear with topology/tree is not supported.",
    )
    .since(V24_05),
    conflict(
        &[Has("TopologyPlugin", &["topology/3d_torus"])],
        "`topology/3d_torus` works only if Slurm was built with `--with-dimensions=3`, which is not the default.",
        "current logic only supports 3-dimensions",
    )
    .until(V24_11),
    conflict(
        &[
            Set("MaxNodeCount"),
            Has("SelectType", &["select/linear", "select/cons_res"]),
        ],
        "`MaxNodeCount` needs `select/cons_tres`.",
        "MaxNodeCount only compatible with cons_tres",
    ),
    conflict(
        &[HasSeveral(
            "PreemptMode",
            &["OFF", "CLUSTER", "CANCEL", "REQUEUE", "SUSPEND", "ON"],
        )],
        "Only one of `OFF`, `CANCEL`, `REQUEUE` and `SUSPEND` may be given.",
        "Unable to process configuration file",
    ),
    conflict(
        &[
            Has("PreemptMode", &["GANG"]),
            Has("PreemptMode", &["WITHIN", "PRIORITY"]),
        ],
        "`GANG` cannot be combined with `WITHIN` or `PRIORITY`.",
        "Unable to process configuration file",
    ),
    conflict(
        &[
            Has("PreemptMode", &["SUSPEND", "ON"]),
            Lacks("PreemptMode", &["GANG", "WITHIN", "PRIORITY"]),
        ],
        "`PreemptMode=SUSPEND` needs `GANG` too.",
        "PreemptMode=SUSPEND requires GANG too",
    ),
    conflict(
        &[
            Has(
                "PreemptMode",
                &["CANCEL", "REQUEUE", "SUSPEND", "ON", "WITHIN", "PRIORITY"],
            ),
            Lacks("PreemptType", PREEMPT_PLUGINS),
        ],
        "This `PreemptMode` needs a `PreemptType`.",
        "PreemptType and PreemptMode values incompatible",
    ),
    conflict(
        &[
            Has("PreemptType", PREEMPT_PLUGINS),
            Lacks("PreemptMode", &["CANCEL", "REQUEUE", "SUSPEND", "ON"]),
        ],
        "This `PreemptType` needs a `PreemptMode` of `CANCEL`, `REQUEUE` or `SUSPEND`.",
        "PreemptType and PreemptMode values incompatible",
    ),
    conflict(
        &[HasSeveral(
            "TaskPluginParam",
            &["None", "Boards", "Sockets", "Cores", "Threads"],
        )],
        "Only one unit of binding may be given.",
        "Bad TaskPluginParam",
    ),
    conflict(
        &[
            Has("TaskPluginParam", &["OOMKillStep", "SlurmdSpecOverride"]),
            Lacks("TaskPlugin", TASK_CGROUP),
        ],
        "`OOMKillStep` and `SlurmdSpecOverride` need `task/cgroup`.",
        "must be used with task/cgroup",
    )
    .since(V24_11),
    conflict(
        &[HasSeveral(
            "TaskPluginParam",
            &["SlurmdOffSpec", "SlurmdSpecOverride"],
        )],
        "`SlurmdOffSpec` cannot be combined with `SlurmdSpecOverride`.",
        "SlurmdOffSpec and SlurmdSpecOverride are mutually exclusive",
    )
    .since(V25_05),
    conflict(
        &[
            Has("PrologFlags", &["NoHold"]),
            Has("PrologFlags", CONTAINING_FLAGS),
        ],
        "`NoHold` cannot be combined with `Contain`, `RunInJob` or `X11`.",
        "NoHold cannot be combined with Contain and/or X11",
    ),
    conflict(
        &[
            Has("PrologFlags", &["X11"]),
            Has("ProctrackType", &["proctrack/linuxproc"]),
        ],
        "`X11` cannot be combined with `proctrack/linuxproc`.",
        "PrologFlags=X11 cannot be combined with proctrack/linuxproc",
    ),
    conflict(
        &[
            Has("JobContainerType", &["job_container/tmpfs", "namespace/tmpfs", "tmpfs"]),
            IS_UNCONTAINED,
        ],
        "This plugin needs `PrologFlags=Contain`.",
        "PrologFlags=Contain is required",
    )
    .since(V21_08)
    .until(V25_05),
    conflict(
        &[
            Set("NamespaceType"),
            Lacks("NamespaceType", &["none", "namespace/none"]),
            IS_UNCONTAINED,
        ],
        "This plugin needs `PrologFlags=Contain`.",
        "PrologFlags=Contain is required",
    ),
    conflict(
        &[
            Has("SlurmctldParameters", &["enable_stepmgr"]),
            IS_UNCONTAINED,
        ],
        "`enable_stepmgr` needs `PrologFlags=Contain`.",
        "STEP_MGR not supported without PrologFlags=contain",
    )
    .since(V24_05),
    conflict(
        &[HasSeveral("JobAcctGatherParams", &["UsePSS", "NoShared"])],
        "`UsePSS` cannot be combined with `NoShared`.",
        "UsePSS and NoShared are mutually exclusive.",
    )
    .since(V22_05),
    conflict(
        &[HasSeveral(
            "LaunchParameters",
            &["enable_nss_slurm", "disable_send_gids"],
        )],
        "`enable_nss_slurm` cannot be combined with `disable_send_gids`.",
        "enable_nss_slurm and disable_send_gids are mutually exclusive.",
    )
    .since(V21_08),
    conflict(
        &[
            Has("CommunicationParameters", &["DisableIPv4"]),
            Lacks("CommunicationParameters", &["EnableIPv6"]),
        ],
        "`DisableIPv4` needs `EnableIPv6`.",
        "Both IPv4 and IPv6 support disabled, cannot communicate",
    ),
    conflict(
        &[Set("MCSParameters"), Unset("MCSPlugin")],
        "`MCSParameters` needs `MCSPlugin`.",
        "used and no MCSPlugin",
    ),
    conflict(
        &[Has("MCSPlugin", &["mcs/group"]), Unset("MCSParameters")],
        "`mcs/group` needs `MCSParameters`.",
        "MCSPlugin is mcs/group and no MCSParameters",
    ),
    conflict(
        &[
            Below("PriorityDecayHalfLife", 1),
            Unset("PriorityUsageResetPeriod"),
        ],
        "A half-life of 0 needs `PriorityUsageResetPeriod`.",
        "You have to either have PriorityDecayHalfLife != 0",
    ),
    conflict(
        &[Above("SlurmSchedLogLevel", 0), Unset("SlurmSchedLogFile")],
        "`SlurmSchedLogLevel` needs `SlurmSchedLogFile`.",
        "SlurmSchedLogLevel requires SlurmSchedLogFile value",
    ),
    conflict(
        &[Below("FirstJobId", 1)],
        "`FirstJobId` must be at least 1.",
        "FirstJobId cannot be zero",
    )
    .since(V21_08),
    conflict(
        &[Exceeds("FirstJobId", "MaxJobId")],
        "`FirstJobId` must not exceed `MaxJobId`.",
        "FirstJobId > MaxJobId",
    ),
    conflict(
        &[Below("MaxJobCount", 1)],
        "`MaxJobCount` must be at least 1.",
        "MaxJobCount=0, No jobs permitted",
    ),
    conflict(
        &[Below("MaxStepCount", 1)],
        "`MaxStepCount` must be at least 1.",
        "MaxStepCount=0, No steps permitted",
    ),
    conflict(
        &[Below("MaxDBDMsgs", 10_000)],
        "`MaxDBDMsgs` must be at least 10000.",
        "needs to be greater than 10000",
    ),
    conflict(
        &[Above("PropagatePrioProcess", 2)],
        "`PropagatePrioProcess` must be 0, 1 or 2.",
        "Bad PropagatePrioProcess",
    ),
    conflict(
        &[
            Set("BackupAddr"),
            Unset("BackupController"),
            Unset("SlurmctldHost"),
        ],
        "`BackupAddr` needs `BackupController`.",
        "BackupAddr specified without BackupController",
    ),
    conflict(
        &[Above("MaxNodeCount", 65_536)],
        "`MaxNodeCount` must be at most 65536.",
        "is higher than the maximum allowed",
    )
    .since(V24_11),
    conflict(
        &[Below("PriorityCalcPeriod", 1)],
        "`PriorityCalcPeriod` must be at least 1 minute.",
        "for PriorityCalcPeriod",
    ),
    conflict(
        &[HasSeveral(
            "TaskPluginParam",
            &[
                "autobind=none",
                "autobind=threads",
                "autobind=cores",
                "autobind=sockets",
            ],
        )],
        "Only one `autobind=` may be given.",
        "Bad TaskPluginParam: autobind already set",
    ),
    conflict(
        &[Has("TaskPluginParam", &["SlurmdSpecOverride"]), IS_LINEAR],
        "`SlurmdSpecOverride` needs `select/cons_tres`.",
        "must be used with cons/tres",
    )
    .since(V25_05),
    conflict(
        &[HasItemAbove(
            "SchedulerParameters",
            "max_script_size=",
            512 << 20,
        )],
        "`max_script_size` must be at most 536870912.",
        "SchedulerParameters option max_script_size cannot exceed",
    )
    .since(V21_08),
    conflict(
        &[HasItemAbove(
            "SchedulerParameters",
            "max_submit_line_size=",
            2 << 20,
        )],
        "`max_submit_line_size` must be at most 2097152.",
        "SchedulerParameters option max_submit_line_size cannot exceed",
    )
    .since(V23_11),
    conflict(
        &[
            Has("HealthCheckNodeState", &["START_ONLY"]),
            Has("HealthCheckNodeState", CHECKED_STATES),
        ],
        "`START_ONLY` cannot be combined with a node state.",
        "HealthCheckNodeState=START_ONLY cannot be combined with other options.",
    )
    .since(V26_05),
    conflict(
        &[
            Has("HealthCheckNodeState", &["REBOOT_ONLY"]),
            Has("HealthCheckNodeState", CHECKED_STATES),
        ],
        "`REBOOT_ONLY` cannot be combined with a node state.",
        "HealthCheckNodeState=REBOOT_ONLY cannot be combined with other options.",
    )
    .since(V26_05),
    conflict(
        &[
            Has("JobAcctGatherParams", &["OverMemoryKill"]),
            Has("TaskPlugin", TASK_CGROUP),
            Has("ConstrainRAMSpace", TRUE_WORDS),
            Lacks("CgroupPlugin", &["disabled"]),
        ],
        "`OverMemoryKill` cannot be combined with `ConstrainRAMSpace=yes` in cgroup.conf.",
        "This enables two incompatible memory enforcement mechanisms",
    ),
    conflict(
        &[
            Has("JobAcctGatherParams", &["OverMemoryKill"]),
            Has("TaskPlugin", TASK_CGROUP),
            Has("ConstrainSwapSpace", TRUE_WORDS),
            Lacks("CgroupPlugin", &["disabled"]),
            Lacks("ConstrainRAMSpace", TRUE_WORDS),
        ],
        "`OverMemoryKill` cannot be combined with `ConstrainSwapSpace=yes` in cgroup.conf.",
        "This enables two incompatible memory enforcement mechanisms",
    ),
    conflict(
        &[
            Has("ProctrackType", &["proctrack/cgroup"]),
            IS_CGROUP_DISABLED,
        ],
        "`proctrack/cgroup` cannot be combined with `CgroupPlugin=disabled`.",
        "Trying to initialize cgroups but CgroupPlugin=disabled is set in cgroup.conf.",
    )
    .since(V24_05)
    .mark_slurmd_only(),
    conflict(
        &[
            Has("JobAcctGatherType", &["jobacct_gather/cgroup"]),
            IS_CGROUP_DISABLED,
        ],
        "`jobacct_gather/cgroup` cannot be combined with `CgroupPlugin=disabled`.",
        "Trying to initialize cgroups but CgroupPlugin=disabled is set in cgroup.conf.",
    )
    .since(V24_05)
    .mark_slurmd_only(),
    conflict(
        &[Has("TaskPlugin", TASK_CGROUP), IS_CGROUP_DISABLED],
        "`task/cgroup` cannot be combined with `CgroupPlugin=disabled`.",
        "CgroupPlugin=disabled in cgroup.conf is not compatible with task/cgroup.",
    )
    .since(V24_05)
    .mark_slurmd_only(),
    conflict(
        &[
            Set("JobContainerType"),
            Lacks(
                "JobContainerType",
                &["none", "job_container/none", "namespace/none"],
            ),
            IS_UNCONTAINED,
        ],
        "This plugin needs `PrologFlags=Contain`.",
        "PrologFlags=Contain is required",
    )
    .since(V25_11),
    conflict(
        &[Has("JobCompType", &["jobcomp/script"]), Unset("JobCompLoc")],
        "`jobcomp/script` needs `JobCompLoc`.",
        "jobcomp/script JobCompLoc needs to be set",
    )
    .since(V23_02),
    conflict(
        &[
            Has("PriorityFlags", &["NO_FAIR_TREE"]),
            Lacks("PriorityType", &["priority/basic"]),
            Lacks("AccountingStorageType", &["accounting_storage/slurmdbd"]),
        ],
        "It crashes on `NO_FAIR_TREE` without slurmdbd.",
        "",
    )
    .since(V23_11)
    .until(V25_05),
    conflict(
        &[
            Set("RoutePlugin"),
            Lacks("RoutePlugin", &["route/default", "route/topology"]),
        ],
        "`RoutePlugin` must be `route/default` or `route/topology`.",
        "Failed to initialize route plugins.",
    )
    .since(V23_02)
    .until(V23_02),
    conflict(
        &[Has("TaskAffinity", TRUE_WORDS)],
        "`task/affinity` has replaced `TaskAffinity=yes`.",
        "Support for TaskAffinity=yes in cgroup.conf has been removed.",
    )
    .since(V21_08)
    .until(V21_08),
    conflict(
        &[
            Has("TaskPlugin", &["task/cray_aries", "cray_aries"]),
            Lacks("TaskPlugin", TASK_CGROUP),
        ],
        "`task/cray_aries` needs `task/cgroup`.",
        "task/cgroup must be used with, and listed after, task/cray in TaskPlugin",
    )
    .until(V23_11)
    .mark_slurmd_only(),
    conflict(
        &[Has("PriorityCalcPeriod", &["INFINITE", "UNLIMITED", "-1"])],
        "`PriorityCalcPeriod` must be finite.",
        "for PriorityCalcPeriod",
    ),
];

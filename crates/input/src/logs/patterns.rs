//! The table of known log messages: how to recognise each, what it means, and what to check.

use gresmap_base::Rule;

use super::rules;

/// A group of log messages that have the same meaning.
#[derive(Debug)]
pub struct LogPattern {
    pub rule: Rule,
    /// Text that only these messages contain, at the start of a word. Those that occur in drain
    /// reasons are short, because sinfo truncates a reason to 20 characters.
    pub phrases: &'static [&'static str],
    pub explanation: &'static str,
    /// The names of the rules whose findings would explain the messages.
    pub cause_rules: &'static [&'static str],
    /// What to do if the files are correct. `NODES` is a placeholder for the affected host list.
    pub steps: &'static [&'static str],
}

/// The rules that explain a difference between the detected and the configured GPUs.
const DEVICE_MISMATCH_RULES: &[&str] = &[
    "count-too-low",
    "no-lines-for-node",
    "gpu-without-file",
    "types-differ",
    "type-not-detected",
    "type-names-other-model",
    "count-read-as-type",
    "name-case",
    "gpu-missing",
    "gpus-not-declared",
    "differs-from-detected",
    "autodetect-ignored",
    "not-in-gres-types",
    "gres-not-on-node-line",
    "type-erased",
    "type-count-too-low",
    "type-not-configured",
];

const RESUME_STEP: &str = "A good registration does not clear the drain. Run `scontrol update \
    NodeName=NODES State=RESUME`.";

/// Stands for the step that makes the daemons read the files, which depends on the release.
pub const RELOAD_STEP: &str = "RELOAD";

/// The steps for a daemon that may be using other files than the given ones.
const STALE_CONFIG_STEPS: &[&str] = &[
    "Run `slurmd -G` on the node, to see what slurmd makes of the files there.",
    "Compare them with these: `scontrol show config | grep SLURM_CONF` gives the \
        folder.",
    RELOAD_STEP,
    RESUME_STEP,
];

/// Where several phrases match at one offset, the first in this table wins.
pub static LOG_PATTERNS: &[LogPattern] = &[
    LogPattern {
        rule: rules::LOGGED_COUNT_TOO_LOW,
        phrases: &[
            "count repor",
            "count too low",
            "Ignoring file-less",
            "Removing file-less",
            "Discarding the following config-only",
            "reported but not configured",
        ],
        explanation: "slurmd reported fewer GPUs than `Gres=` counts, which drains the node.",
        cause_rules: DEVICE_MISMATCH_RULES,
        steps: &[
            "Run `slurmd -G` on the node. It should list every GPU with its file.",
            "If it lists none, look for gres.conf beside the slurm.conf that slurmd uses, \
                on the node itself: `scontrol show config | grep SLURM_CONF`.",
            "Check that `hostname -s` is in that file's `NodeName=`, and that `ls -l \
                /dev/nvidia[0-9]*` shows the files.",
            "With AutoDetect, check that slurmd can use it: `slurmd -G -v 2>&1 | grep -i \
                nvml`. If not, write gres.conf out.",
            RELOAD_STEP,
            RESUME_STEP,
        ],
    },
    LogPattern {
        rule: rules::LOGGED_CORES_REFUSED,
        phrases: &[
            "GRES core s",
            "GRES autode",
            "Invalid GRES data for",
            "RestrictedCoresPerGPU",
        ],
        explanation: "Slurm refused a GPU's cores. From 24.11 they must be whole sockets, in Slurm's \
            own numbering.",
        cause_rules: &[
            "cores-not-a-socket",
            "cores-out-of-range",
            "cores-are-os-ids",
            "shape-differs",
            "socket-parameter",
            "too-few-cores-to-restrict",
        ],
        steps: STALE_CONFIG_STEPS,
    },
    LogPattern {
        rule: rules::LOGGED_LINKS_REFUSED,
        phrases: &[
            "Invalid GRES Links",
            "Ignoring invalid Link",
            "mismatching Cores or Links",
        ],
        explanation: "Slurm refused a GPU's links, or its line differs from what AutoDetect finds.",
        cause_rules: &[
            "links-too-long",
            "links-ignored",
            "links-differ",
            "differs-from-detected",
            "gpus-not-declared",
        ],
        steps: STALE_CONFIG_STEPS,
    },
    LogPattern {
        rule: rules::LOGGED_NODE_DIFFERS,
        phrases: &[
            "Low RealMemory",
            "Low socket*",
            "Low CPUs",
            "has low real_memory size",
            "has low cpu count",
            "has low socket*",
            "configuration differs from hardware",
            "Resetting CPUs",
            "reconfigured socket/core",
        ],
        explanation: "The node's CPUs or memory are not as its line in slurm.conf has them.",
        cause_rules: &[
            "too-little-memory",
            "too-few-cpus",
            "shape-differs",
            "socket-parameter",
            "cpus-reset",
        ],
        steps: &[
            "Run `slurmd -C` on the node, and paste its output here.",
            "If a memory module or processor has failed, `dmidecode -t memory` and `lscpu` \
                show it.",
            "Once it is fixed, run `scontrol update NodeName=NODES State=RESUME`.",
        ],
    },
    LogPattern {
        rule: rules::LOGGED_GPUS_IGNORED,
        phrases: &[
            "autodetected GPUs are being ignored",
            "more configured than expected",
        ],
        explanation: "slurmd has GPUs that the node's `Gres=` does not count, or counts under \
            another type, and no job can get them.",
        cause_rules: DEVICE_MISMATCH_RULES,
        steps: &[
            "Run `slurmd -G` on the node. It names the GPUs that it ignores, and their \
                detected types.",
            "Make the node's `Gres=` count every GPU or MIG slice, under a type that is \
                part of that name.",
        ],
    },
    LogPattern {
        rule: rules::LOGGED_NO_DETECTION,
        phrases: &[
            "were configured to autodetect",
            "were configured with nvml",
            "Configured with rsmi",
            "Failed to initialize NVML",
            "System GPU detection failed",
            "unknown autodetect flag",
            "MIG mode is enabled, but no",
        ],
        explanation: "slurmd could not detect the GPUs: it was built without the library, or the \
            library, the driver or the MIG instances were not there when it started.",
        cause_rules: &["autodetect-ignored"],
        steps: &[
            "Check the driver: `nvidia-smi -L`.",
            "Look for the plugin: `find /usr/lib* -name gpu_nvml.so`. Distributions package \
                it apart from slurmd, if at all.",
            "Look for the library: `ldconfig -p | grep libnvidia-ml`. Before 24.05.5 slurmd \
                needs the unversioned `libnvidia-ml.so`.",
            "Or do without: use the explicit gres.conf that gresmap generates, or from \
                24.11 `AutoDetect=nvidia`.",
        ],
    },
    LogPattern {
        rule: rules::LOGGED_DEVICE_MISSING,
        phrases: &[
            "Waiting for gres.conf file",
            "can't stat gres.conf file",
            "not a valid character or block",
        ],
        explanation: "A device file that gres.conf names was not there, and slurmd exits after 20 \
            seconds of waiting for it.",
        cause_rules: &["device-file-missing", "gpu-missing"],
        steps: &[
            "Run `ls -l /dev/nvidia[0-9]*; nvidia-smi -L` on the node. If a GPU is missing, \
                see `dmesg | grep -i xid`.",
            "If the files appear only after nvidia-smi has run, start the driver before \
                slurmd: `systemctl enable --now nvidia-persistenced`.",
            "Run `systemctl restart slurmd`.",
        ],
    },
    LogPattern {
        rule: rules::LOGGED_FILE_REFUSED,
        phrases: &[
            "Parsing error at unrecognized key",
            "Parse error in file",
            "Invalid GRES record",
            "duplicate records for",
            "some records have",
            "duplicate device file name",
            "can't parse File",
            "have a type while others",
            "SHARING configuration lacks",
            "failed to merge SHARED",
            "multiple configurations with",
            "Bad GRES configuration",
            "Invalid GRES configured",
            "Ignoring gres.conf record",
            "Cannot use AutoDetect on",
            "No switches configured",
            "No blocks configured",
            "Invalid BlockSizes value",
            "Invalid node topology specified",
        ],
        explanation: "A daemon refused part of its configuration.",
        cause_rules: &[
            "unknown-key",
            "not-a-pair",
            "not-a-number",
            "bad-count",
            "bad-file-list",
            "flags-differ",
            "lines-unalike",
            "device-file-repeated",
            "typed-and-untyped",
            "shares-undividable",
            "gpu-without-file",
            "bad-gres-item",
            "not-in-gres-types",
            "line-ignored",
            "autodetect-on-cloud-node",
            "bad-switch",
            "bad-block",
            "bad-node-topology",
        ],
        steps: &[
            "Compare the files on that machine with these, and check that the release \
                chosen here is the one that runs there: `slurmd -V`.",
        ],
    },
    LogPattern {
        rule: rules::LOGGED_COUNT_CHANGED,
        phrases: &[
            "bitmap sizes differ",
            "count changed and jobs",
            "type changed and jobs",
            "Count changed on node",
            "bitmap size bad",
            "Count mismatch for node",
            "count mismatch on node",
            "use of invalid GRES configuration",
        ],
        explanation: "The node's GPU count changed under a running job: it lost a GPU, or `Gres=` \
            was edited. Before 2.6.7 that can abort slurmctld. Today the node is drained, \
            and its jobs run on.",
        cause_rules: &["gpu-missing", "count-too-low", "device-file-missing"],
        steps: &[
            "Run `nvidia-smi -L; dmesg | grep -i xid` on the node, to see whether a GPU has \
                dropped off.",
            "Let its jobs end, and reboot or repair it. Lowering `Gres=` instead ends the \
                jobs that hold its GPUs.",
            "Run `scontrol update NodeName=NODES State=RESUME`.",
        ],
    },
    LogPattern {
        rule: rules::LOGGED_UNDERFLOW,
        phrases: &["count underflow"],
        explanation: "slurmctld's bookkeeping, not the configuration: a job gave back GPUs that it \
            had not counted, as happens after slurmctld restarts with multi-GPU jobs \
            running. It drains no node. Fixed in 18.08.6, with rarer cases in 19.05.5, \
            21.08.0 and 24.05.0.",
        cause_rules: &[],
        steps: &[
            "Upgrade slurmctld. Until then, it stops once the jobs from before the restart \
                have ended.",
        ],
    },
    LogPattern {
        rule: rules::LOGGED_STEP_SHORT,
        phrases: &["Unable to create step for job"],
        explanation: "Slurm refused a step, for the reason at the end of the message. An invalid \
            GRES or too many processors means that the step requested more than its job holds. \
            The usual causes are srun's options, and `SLURM_*` environment variables inherited \
            from another job.",
        cause_rules: &["links-misplaced", "table-links-misplaced"],
        steps: &[
            "Compare srun's `--gres` and `--gpus` options with the job's, and run `env | grep \
                SLURM_` where the job was submitted.",
            "Run `scontrol -d show job` for the job. If `GRES=` has fewer GPUs than it \
                requested, paste the output of `slurmd -G` on its node.",
        ],
    },
    LogPattern {
        rule: rules::LOGGED_STEP_SHORT,
        phrases: &["overallocated resources", "gres bitmap overlap"],
        explanation: "A job started with other GPUs than it asked for, so its step could not have \
            them.",
        cause_rules: &["links-misplaced", "table-links-misplaced"],
        steps: &[
            "Run `scontrol -d show job` for such a job, and compare `GRES=` with what it \
                asked for.",
            "Run `slurmd -G` on its node, and paste the output here. Each row's -1 must \
                stand in its own column.",
        ],
    },
    LogPattern {
        rule: rules::LOGGED_REQUEST_INVALID,
        phrases: &[
            "Invalid GRES job specification",
            "Invalid TRES job specification",
            "Invalid generic resource",
        ],
        explanation: "Slurm did not understand a request's GRES.",
        cause_rules: &["not-in-gres-types"],
        steps: &[
            "Check that slurmctld has the name: `scontrol show config | grep GresTypes`. A \
                change to it needs a restart.",
        ],
    },
    LogPattern {
        rule: rules::LOGGED_REQUEST_UNFIT,
        phrases: &[
            "Requested node configuration is not available",
            "Requested GRES option unsupported",
        ],
        explanation: "Slurm refused a request that no node could ever run as configured.",
        cause_rules: &[
            "needs-cons-tres",
            "type-erased",
            "gpus-not-declared",
            "not-in-gres-types",
        ],
        steps: &[
            "Type the request into the what-if, or give it to `gresmap why`, to see \
                what blocks it.",
        ],
    },
    LogPattern {
        rule: rules::LOGGED_CONF_DIFFERS,
        phrases: &["appears to have a different slurm.conf"],
        explanation: "The node has another slurm.conf than the controller.",
        cause_rules: &[],
        steps: &["Copy slurm.conf to the node, and run `systemctl restart slurmd` there."],
    },
    LogPattern {
        rule: rules::LOGGED_HARMLESS,
        phrases: &[
            "Failed to get supported memory freq",
            "Could not find an unused configuration record",
        ],
        explanation: "These do no harm: the card does not list its clocks, or `Gres=` has no type \
            for the detected name.",
        cause_rules: &[],
        steps: &[],
    },
    LogPattern {
        rule: rules::LOGGED_OTHER_ERROR,
        phrases: &["error: ", "fatal: "],
        explanation: "gresmap does not know these errors.",
        cause_rules: &[],
        steps: &[],
    },
];

//! The documentation of the options of `#SBATCH` lines.

use gresmap_slurm::request::{OptionName, SbatchOption};

/// Returns the documentation of `option`, or else how it bears on gresmap's predictions.
pub(super) fn describe_option(option: SbatchOption) -> &'static str {
    get_option_documentation(option.name).unwrap_or_else(|| option.describe_class())
}

fn get_option_documentation(name: OptionName) -> Option<&'static str> {
    use OptionName::*;
    Some(match name {
        Account => "The account whose limits apply, and that is charged for the job.",
        Array => "Submits one job for each index, such as `0-15`. `%4` runs at most four at once.",
        ConsolidateSegments => "Keeps all segments of the job in one higher-level block.",
        Constraint => "Node features that the job needs, combined with `&` and `|`.",
        Contiguous => "The job's nodes must be consecutive in slurm.conf's order.",
        CoreSpec => "The cores of each node that are left to the system. The job gets whole nodes.",
        CoresPerSocket => "Only nodes with at least this many cores per socket are eligible.",
        CpusPerGpu => "CPUs for each GPU. It cannot be combined with `--cpus-per-task`.",
        CpusPerTask => "CPUs for each task, all on that task's node.",
        Distribution => "The order of tasks over nodes, then over sockets, such as `block:cyclic`.",
        Exclude => "A host list of nodes that the job must not get.",
        Exclusive => {
            "No other job shares the nodes, and the job gets all their CPUs and GPUs. With `user`, \
             they are shared only with jobs of the same user."
        }
        ExtraNodeInfo => "The minimum `sockets:cores:threads` of an eligible node.",
        GpuBind => "Which of the job's GPUs each task sees, such as `closest` or `single:1`.",
        Gpus => "`[TYPE:]COUNT` GPUs for the whole job. Nodes can get different numbers of them.",
        GpusPerNode => "`[TYPE:]COUNT` GPUs on each of the job's nodes.",
        GpusPerSocket => "`[TYPE:]COUNT` GPUs on each socket. It needs `--sockets-per-node`.",
        GpusPerTask => "`[TYPE:]COUNT` GPUs for each task, which by default sees only its own.",
        Gres => "`NAME[:TYPE][:COUNT]` on each of the job's nodes, such as `gpu:a100:2`.",
        GresFlags => "With `enforce-binding`, the job's cores must be on the sockets of its GPUs.",
        Hint => "With `nomultithread`, tasks use one thread of each core.",
        McsLabel => "The security category that decides which jobs may share the nodes.",
        Mem => "Memory on each node, in megabytes or with a unit. 0 requests all of it.",
        MemPerCpu => "Memory for each allocated CPU, in megabytes or with a unit.",
        MemPerGpu => "Memory for each allocated GPU, in megabytes or with a unit.",
        Mincpus => "The fewest CPUs that the job gets on any node.",
        Nodelist => "A host list of nodes that the job must get.",
        Nodes => "The number of nodes, or a range such as `2-4`.",
        Ntasks => "The number of tasks that the allocation has room for. `srun` starts them.",
        NtasksPerCore => "The most tasks on one core.",
        NtasksPerGpu | NtasksPerTres => "The number of tasks that share each GPU.",
        NtasksPerNode | TasksPerNode => "Tasks on each node. With `--ntasks`, it is a maximum.",
        NtasksPerSocket => "The most tasks on one socket.",
        Overcommit => "Lets several tasks run on one CPU.",
        Oversubscribe => "Lets other jobs use the job's CPUs, if the partition allows it.",
        Partition => "The partition, or a list from which the job gets one.",
        Prefer => "Node features that are tried first, and dropped if no such nodes are free.",
        Qos => "The quality of service whose limits apply.",
        Reservation => "The reservation whose nodes the job runs on.",
        Segment => "Under topology/block, the number of nodes that must stay in one block.",
        SocketsPerNode => "Only nodes with at least this many sockets are eligible.",
        SpreadJob => "Uses as many nodes as the tasks and `--nodes` allow.",
        SpreadSegments => "Puts each segment of the job in a block of its own.",
        Switches => "Under topology/tree, the most leaf switches that the job's nodes may span.",
        ThreadSpec => "The threads of each node that are left to the system.",
        ThreadsPerCore => "The threads of each core that the job's tasks use.",
        Time => "The time limit, such as `90` for minutes, `2:00:00` or `1-12` for days and hours.",
        Tmp => "Only nodes with at least this much `TmpDisk` are eligible.",
        TresBind => "Which devices each task sees, such as `gres/gpu:closest`.",
        TresPerTask => "CPUs and devices for each task, such as `cpu=4,gres/gpu=1`.",
        UseMinNodes => "Prefers the low end of the range in `--nodes`.",
        Wrap => "A command that is submitted in place of a script.",
        _ => return None,
    })
}

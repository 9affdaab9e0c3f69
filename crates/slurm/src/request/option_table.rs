//! Every option of `salloc`, `sbatch` and `srun`, one row each.
//!
//! A row has the long name, the short form if there is one, the class, and the syntax in each
//! program and release. The rows are in the order of the candidates in the error for an ambiguous
//! abbreviation.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::option_spec::OptionClass::{Deferring, Irrelevant, Modelled, NotModelled};
use super::option_spec::{
    ALL, OptionSpec, PYXIS, RUNTIME_PLUGIN, SALLOC, SALLOC_SBATCH, SALLOC_SRUN, SBATCH,
    SBATCH_SRUN, SRUN,
};
use crate::Release::*;

/// Defines [`OptionName`], and `OPTION_SPECS` with an item for each of its variants.
macro_rules! define_options {
    ($($(#[$attribute:meta])? $name:ident $($letter:literal)?: $class:ident, $syntaxes:expr;)*) => {
        /// A long option. `Display` gives its name without the leading `--`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Display, EnumString, IntoStaticStr, VariantArray)]
        #[strum(serialize_all = "kebab-case")]
        pub enum OptionName {
            $($(#[$attribute])? $name,)*
        }

        static OPTION_SPECS: &[OptionSpec] = &[
            $(OptionSpec::new($class, &$syntaxes)$(.with_letter($letter))?,)*
        ];
    };
}

define_options! {
    AccelBind: Modelled, [SRUN.required()];
    Account 'A': Modelled, [ALL.required()];
    AcctgFreq: Irrelevant, [ALL.required()];
    Array 'a': Modelled, [SBATCH.required()];
    Async: NotModelled, [SRUN.flag().since(V26_05)];
    Autocomplete: Modelled, [ALL.required().since(V23_02)];
    Batch: NotModelled, [SBATCH.required()];
    Bcast: Irrelevant, [SRUN.optional()];
    BcastExclude: Irrelevant, [SRUN.required().since(V21_08)];
    Begin 'b': Deferring, [ALL.required()];
    Bell: Irrelevant, [SALLOC.flag()];
    Bb: Deferring, [ALL.required()];
    Bbf: Deferring, [ALL.required()];
    ClusterConstraint: NotModelled, [ALL.required()];
    Chdir 'D': Irrelevant, [ALL.required()];
    Cluster: NotModelled, [ALL.required()];
    Clusters 'M': NotModelled, [ALL.required()];
    Comment: Irrelevant, [ALL.required()];
    Compress: Irrelevant, [SRUN.optional()];
    ConsolidateSegments: Modelled, [ALL.flag().since(V25_11)];
    Container: Irrelevant, [
        ALL.required().since(V21_08).until(V26_05),
        RUNTIME_PLUGIN.optional().since(V26_11)
    ];
    ContainerId: Irrelevant, [ALL.required().since(V23_02)];
    ContainerType: Irrelevant, [ALL.required().since(V26_05).until(V26_05)];
    Context: Irrelevant, [ALL.required().since(V21_08)];
    Contiguous: Modelled, [ALL.flag()];
    Constraint 'C': Modelled, [ALL.required()];
    CoreSpec 'S': Modelled, [ALL.required()];
    CoresPerSocket: Modelled, [ALL.required()];
    CpuBind: Modelled, [SRUN.required()];
    #[strum(serialize = "cpu_bind")]
    CpuBindAlias: Modelled, [SRUN.required()];
    CpuFreq: Irrelevant, [ALL.required()];
    CpusPerGpu: Modelled, [ALL.required()];
    CpusPerTask 'c': Modelled, [ALL.required()];
    Deadline: Deferring, [ALL.required()];
    DebuggerTest: Irrelevant, [SRUN.flag()];
    DelayBoot: Irrelevant, [ALL.required()];
    Dependency 'd': Deferring, [ALL.required()];
    DisableStatus 'X': Irrelevant, [SRUN.flag()];
    Distribution 'm': Modelled, [ALL.required()];
    Epilog: Irrelevant, [SRUN.required()];
    Error 'e': Irrelevant, [SBATCH_SRUN.required()];
    Exact: Modelled, [SRUN.flag()];
    Exclude 'x': Modelled, [ALL.required()];
    Exclusive: Modelled, [ALL.optional()];
    Export: Irrelevant, [SBATCH_SRUN.required()];
    ExportFile: Irrelevant, [SBATCH.required().until(V23_02), SBATCH.required().since(V24_05)];
    External: NotModelled, [SBATCH.flag().since(V25_05)];
    ExternalLauncher: NotModelled, [
        SRUN.flag().since(V23_11).until(V23_11),
        SRUN.optional().since(V24_05)
    ];
    Extra: NotModelled, [ALL.required().since(V23_02)];
    ExtraNodeInfo 'B': Modelled, [ALL.required()];
    GetUserEnv: Irrelevant, [
        SALLOC_SBATCH.optional().until(V24_05),
        SBATCH.optional().since(V24_11).until(V24_11),
        SBATCH.flag().since(V25_05)
    ];
    Gid: Irrelevant, [ALL.required().until(V22_05), SBATCH.required().since(V23_02)];
    GpuBind: Modelled, [ALL.required()];
    GpuFreq: Irrelevant, [ALL.required()];
    Gpus 'G': Modelled, [ALL.required()];
    GpusPerNode: Modelled, [ALL.required()];
    GpusPerSocket: Modelled, [ALL.required()];
    GpusPerTask: Modelled, [ALL.required()];
    Gres: Modelled, [ALL.required()];
    GresFlags: Modelled, [ALL.required()];
    Help 'h': Modelled, [ALL.flag()];
    HetGroup: Modelled, [SRUN.required()];
    Hint: Modelled, [ALL.required()];
    Hold 'H': Deferring, [ALL.flag()];
    IgnorePbs: Irrelevant, [SBATCH.flag()];
    IgnoreSignals: Irrelevant, [SRUN.required().since(V26_05)];
    Immediate 'I': Irrelevant, [SALLOC_SRUN.optional()];
    Input 'i': Irrelevant, [SBATCH_SRUN.required()];
    Interactive: NotModelled, [SRUN.flag()];
    Jobid: NotModelled, [SRUN.required()];
    JobName 'J': Irrelevant, [ALL.required()];
    KillCommand 'K': Irrelevant, [SALLOC.optional()];
    KillOnBadExit 'K': Irrelevant, [SRUN.optional()];
    KillOnInvalidDep: Irrelevant, [SBATCH.required()];
    Kv: Irrelevant, [ALL.required().since(V26_11)];
    Label 'l': Irrelevant, [SRUN.flag()];
    Layout: Irrelevant, [ALL.required().since(V26_11)];
    Licenses 'L': Deferring, [ALL.required()];
    MailType: Irrelevant, [ALL.required()];
    MailUser: Irrelevant, [ALL.required()];
    MaxPids: Irrelevant, [ALL.required().since(V26_11)];
    Threads 'T': Irrelevant, [SRUN.required()];
    McsLabel: Modelled, [ALL.required()];
    Mem: Modelled, [ALL.required()];
    MemBind: Irrelevant, [ALL.required()];
    MemPerCpu: Modelled, [ALL.required()];
    MemPerGpu: Modelled, [ALL.required()];
    MemUpdate: Irrelevant, [ALL.required().since(V26_05)];
    Mincpus: Modelled, [ALL.required()];
    Mpi: Irrelevant, [SRUN.required()];
    MsgTimeout: Irrelevant, [SRUN.required()];
    MultiProg: Irrelevant, [SRUN.flag()];
    Network: Irrelevant, [ALL.required()];
    Nice: Irrelevant, [ALL.optional()];
    NoAllocate 'Z': NotModelled, [SRUN.flag()];
    NoBell: Irrelevant, [SALLOC.flag()];
    NoKill 'k': Irrelevant, [ALL.optional()];
    NoShell: Irrelevant, [SALLOC.flag()];
    NoRequeue: Irrelevant, [SBATCH.flag()];
    Nodefile 'F': NotModelled, [ALL.required()];
    Nodelist 'w': Modelled, [ALL.required()];
    Nodes 'N': Modelled, [ALL.required()];
    Ntasks 'n': Modelled, [ALL.required()];
    NtasksPerCore: Modelled, [ALL.required()];
    NtasksPerGpu: Modelled, [ALL.required()];
    NtasksPerNode: Modelled, [ALL.required()];
    NtasksPerSocket: Modelled, [ALL.required()];
    NtasksPerTres: Modelled, [ALL.required()];
    OomKillStep: Irrelevant, [ALL.optional().since(V24_11)];
    OpenMode: Irrelevant, [SBATCH_SRUN.required()];
    Output 'o': Irrelevant, [SBATCH_SRUN.required()];
    Overcommit 'O': Modelled, [ALL.flag()];
    Overlap: Modelled, [SRUN.flag().until(V21_08), SRUN.optional().since(V22_05)];
    Oversubscribe 's': Modelled, [ALL.flag()];
    PackGroup: Modelled, [SRUN.required()];
    Parsable: Irrelevant, [SBATCH.flag().until(V25_11), SBATCH_SRUN.flag().since(V26_05)];
    Partition 'p': Modelled, [ALL.required()];
    Power: Irrelevant, [ALL.required().until(V23_11)];
    Prefer: Modelled, [ALL.required().since(V22_05)];
    PreserveEnv 'E': Irrelevant, [SRUN.flag()];
    Priority: Irrelevant, [ALL.required()];
    Profile: Irrelevant, [ALL.required()];
    Prolog: Irrelevant, [SRUN.required()];
    Propagate: Irrelevant, [SBATCH_SRUN.optional()];
    Pty: Irrelevant, [SRUN.flag().until(V22_05), SRUN.optional().since(V23_02)];
    Qos 'q': Modelled, [ALL.required()];
    Quiet 'Q': Irrelevant, [ALL.flag()];
    QuitOnInterrupt: Irrelevant, [SRUN.flag()];
    Reboot: Deferring, [ALL.flag()];
    Relative 'r': Modelled, [SRUN.required()];
    RelayIo: Irrelevant, [ALL.required().since(V26_11)];
    Requeue: Irrelevant, [SBATCH.flag().until(V25_05), SBATCH.optional().since(V25_11)];
    Resources: NotModelled, [ALL.required().since(V25_11)];
    Reservation: Modelled, [ALL.required()];
    ResvPorts: Irrelevant, [SRUN.optional().until(V23_11), ALL.optional().since(V24_05)];
    Runtime: Irrelevant, [ALL.required().since(V26_11)];
    Segment: Modelled, [ALL.required().since(V24_05)];
    SendLibs: Irrelevant, [SRUN.optional().since(V21_08)];
    Signal: Irrelevant, [ALL.required()];
    SlurmdDebug: Irrelevant, [SRUN.required()];
    SocketsPerNode: Modelled, [ALL.required()];
    SpreadJob: Modelled, [ALL.flag()];
    SpreadSegments: Modelled, [ALL.flag().since(V25_11)];
    StepDependency: NotModelled, [SRUN.required().since(V26_11)];
    Stepmgr: Irrelevant, [ALL.flag().since(V24_05)];
    Switches: Modelled, [ALL.required()];
    TaskEpilog: Irrelevant, [SRUN.required()];
    TaskProlog: Irrelevant, [SRUN.required()];
    TasksPerNode: Modelled, [ALL.required()];
    TestOnly: Irrelevant, [SBATCH_SRUN.flag()];
    ThreadSpec: Modelled, [ALL.required()];
    ThreadsPerCore: Modelled, [ALL.required()];
    Time 't': Modelled, [ALL.required()];
    TimeMin: Deferring, [ALL.required()];
    Tmp: Modelled, [ALL.required()];
    Treewidth: Irrelevant, [SRUN.required().since(V23_11)];
    TresBind: Modelled, [ALL.required().since(V23_11)];
    TresPerTask: Modelled, [ALL.required().since(V23_02)];
    Uid: Modelled, [ALL.required().until(V22_05), SBATCH.required().since(V23_02)];
    Unbuffered 'u': Irrelevant, [SRUN.flag()];
    UseMinNodes: Modelled, [ALL.flag()];
    User: Irrelevant, [SBATCH.required().since(V26_11)];
    Verbose 'v': Irrelevant, [ALL.flag()];
    Version 'V': Modelled, [ALL.flag()];
    Usage: Modelled, [ALL.flag()];
    Wait 'W': Irrelevant, [SBATCH.flag(), SRUN.required()];
    WaitAllNodes: Irrelevant, [SALLOC_SBATCH.required()];
    WaitForChildren: Irrelevant, [SRUN.flag().since(V25_05)];
    Wckey: Irrelevant, [ALL.required()];
    Whole: Modelled, [SRUN.flag()];
    Wrap: Modelled, [SBATCH.required()];
    X11: Irrelevant, [SALLOC_SRUN.optional()];

    // The options of Pyxis, the container plugin of many GPU sites.
    ContainerImage: Irrelevant, [PYXIS.required()];
    ContainerMounts: Irrelevant, [PYXIS.required()];
    ContainerWorkdir: Irrelevant, [PYXIS.required()];
    ContainerName: Irrelevant, [PYXIS.required()];
    ContainerSave: Irrelevant, [PYXIS.required()];
    ContainerEnv: Irrelevant, [PYXIS.required()];
    ContainerMountHome: Irrelevant, [PYXIS.flag()];
    NoContainerMountHome: Irrelevant, [PYXIS.flag()];
    ContainerRemapRoot: Irrelevant, [PYXIS.flag()];
    NoContainerRemapRoot: Irrelevant, [PYXIS.flag()];
    ContainerEntrypoint: Irrelevant, [PYXIS.flag()];
    NoContainerEntrypoint: Irrelevant, [PYXIS.flag()];
    ContainerEntrypointLog: Irrelevant, [PYXIS.flag()];
    ContainerWritable: Irrelevant, [PYXIS.flag()];
    ContainerReadonly: Irrelevant, [PYXIS.flag()];
}

impl OptionName {
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub(super) fn get_spec(self) -> &'static OptionSpec {
        &OPTION_SPECS[self as usize]
    }

    /// Whether the option can change where or whether a job runs.
    pub(crate) fn affects_placement(self) -> bool {
        self.get_spec().class != Irrelevant
    }

    /// Whether the option affects placement in a way that gresmap does not model.
    pub(super) fn is_unmodelled(self) -> bool {
        self.get_spec().class == NotModelled
    }

    pub(crate) fn can_defer_job(self) -> bool {
        self.get_spec().class == Deferring
    }
}

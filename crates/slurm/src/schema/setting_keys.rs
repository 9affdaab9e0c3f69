//! The global settings of slurm.conf.

use super::class::KeyClass::*;
use super::class::UnmodelledFeature::*;
use super::keywords;
use super::plugins;
use super::spec::{KeySpec, define_key as key};
use super::value_type::ValueType::*;
use crate::Release::*;

/// In alphabetical order.
pub(super) static SETTINGS: &[KeySpec] = &[
    key(
        "AccountingStorageBackupHost",
        Irrelevant,
        Text,
        "The host of the standby slurmdbd.",
    ),
    key(
        "AccountingStorageEnforce",
        Modelled,
        Keywords(&keywords::ACCOUNTING_ENFORCEMENT),
        "Which of the accounting database's associations, QOS lists and limits are enforced.",
    ),
    key(
        "AccountingStorageExternalHost",
        Irrelevant,
        Text,
        "Further slurmdbd hosts to register with.",
    ),
    key(
        "AccountingStorageHost",
        Irrelevant,
        Text,
        "The host of slurmdbd.",
    ),
    key(
        "AccountingStorageLoc",
        Irrelevant,
        Text,
        "A removed setting that stops the daemons.",
    )
    .until(V25_05),
    key(
        "AccountingStorageParameters",
        Irrelevant,
        Text,
        "Options of the accounting plugin.",
    ),
    key(
        "AccountingStoragePass",
        Irrelevant,
        Text,
        "The MUNGE socket for connections to slurmdbd.",
    ),
    key(
        "AccountingStoragePort",
        Irrelevant,
        U16,
        "The port of slurmdbd.",
    ),
    key(
        "AccountingStorageTRES",
        Irrelevant,
        Text,
        "The resources to account for, beyond the built-in ones.",
    ),
    key(
        "AccountingStorageType",
        Irrelevant,
        Plugins(&plugins::ACCOUNTING_STORAGE),
        "Where accounting records go.",
    ),
    key(
        "AccountingStorageUser",
        Irrelevant,
        Text,
        "An obsolete setting.",
    ),
    key(
        "AccountingStoreFlags",
        Irrelevant,
        Text,
        "Which optional job fields the database keeps.",
    )
    .since(V21_08),
    key(
        "AccountingStoreJobComment",
        Irrelevant,
        Boolean,
        "A removed setting that stops the daemons.",
    ),
    key(
        "AcctGatherEnergyType",
        Irrelevant,
        Plugins(&plugins::ENERGY),
        "The source of energy readings.",
    ),
    key(
        "AcctGatherFilesystemType",
        Irrelevant,
        Plugins(&plugins::FILESYSTEM),
        "The source of file system counters.",
    ),
    key(
        "AcctGatherInfinibandType",
        Irrelevant,
        Plugins(&plugins::INTERCONNECT),
        "An old name for AcctGatherInterconnectType.",
    ),
    key(
        "AcctGatherInterconnectType",
        Irrelevant,
        Plugins(&plugins::INTERCONNECT),
        "The source of network counters.",
    ),
    key(
        "AcctGatherNodeFreq",
        Irrelevant,
        U16,
        "Seconds between samples of a node's energy.",
    ),
    key(
        "AcctGatherProfileType",
        Irrelevant,
        Plugins(&plugins::PROFILE),
        "Where job profiles go.",
    ),
    key(
        "AllowSpecResourcesUsage",
        Modelled,
        Boolean,
        "Whether jobs may use specialized cores.",
    ),
    key(
        "AuthAltParameters",
        Irrelevant,
        Text,
        "Options of the additional authentication plugins.",
    ),
    key(
        "AuthAltTypes",
        Irrelevant,
        Plugins(&plugins::ALTERNATIVE_AUTH),
        "Additional authentication plugins.",
    ),
    key(
        "AuthInfo",
        Irrelevant,
        Text,
        "Options of the authentication plugin.",
    ),
    key(
        "AuthType",
        Irrelevant,
        Plugins(&plugins::AUTH),
        "How messages are authenticated.",
    ),
    key(
        "BackupAddr",
        Irrelevant,
        Text,
        "A predecessor of SlurmctldHost.",
    ),
    key(
        "BackupController",
        Irrelevant,
        Text,
        "A predecessor of SlurmctldHost.",
    ),
    key(
        "BatchStartTimeout",
        Irrelevant,
        U16,
        "Seconds that a batch job has to launch.",
    ),
    key(
        "BcastExclude",
        Irrelevant,
        PathList,
        "Library directories that sbcast skips.",
    )
    .since(V21_08),
    key("BcastParameters", Irrelevant, Text, "Defaults of sbcast.").since(V21_08),
    key(
        "BurstBufferParameters",
        Irrelevant,
        Text,
        "An obsolete setting.",
    ),
    key(
        "BurstBufferType",
        Irrelevant,
        Plugins(&plugins::BURST_BUFFER),
        "The plugin that stages job data.",
    ),
    key("CacheGroups", Irrelevant, U16, "An obsolete setting.").until(V20_11),
    key(
        "CertgenParameters",
        Irrelevant,
        Text,
        "How temporary TLS certificates are generated.",
    )
    .since(V25_05),
    key(
        "CertgenType",
        Irrelevant,
        Plugins(&plugins::CERTIFICATE_GENERATOR),
        "How temporary TLS certificates are generated.",
    )
    .since(V25_05),
    key(
        "CertmgrParameters",
        Irrelevant,
        Text,
        "Options of the certificate manager.",
    )
    .since(V24_11),
    key(
        "CertmgrType",
        Irrelevant,
        Plugins(&plugins::CERTIFICATE_MANAGER),
        "The plugin that signs the nodes' certificates.",
    )
    .since(V24_11),
    key("CheckpointType", Irrelevant, Text, "An obsolete setting.").until(V20_11),
    key(
        "CliFilterParameters",
        NotModelled(SubmitScripts),
        Text,
        "Options of the CLI filter plugins.",
    )
    .since(V25_11),
    key(
        "CliFilterPlugins",
        NotModelled(SubmitScripts),
        Text,
        "This can change where jobs run. gresmap does not model it, and says so beside each answer that it may affect.",
    ),
    key(
        "ClusterName",
        Modelled,
        Text,
        "With one of these, gresmap judges the file as whole, and assumes nothing that it leaves out.",
    ),
    key(
        "CommunicationParameters",
        Irrelevant,
        Text,
        "Network options of the daemons.",
    ),
    key(
        "CompleteWait",
        Irrelevant,
        U16,
        "Seconds that scheduling pauses for completing jobs.",
    ),
    key(
        "ControlAddr",
        Irrelevant,
        Text,
        "A predecessor of SlurmctldHost.",
    ),
    key(
        "ControlMachine",
        Modelled,
        Text,
        "With one of these, gresmap judges the file as whole, and assumes nothing that it leaves out.",
    ),
    key("CoreSpecPlugin", Irrelevant, Text, "An obsolete setting.")
        .with_type_until(V23_11, Plugins(&plugins::CORE_SPECIALIZATION)),
    key(
        "CpuFreqDef",
        Irrelevant,
        Text,
        "The default CPU governor of a step.",
    ),
    key(
        "CpuFreqGovernors",
        Irrelevant,
        Text,
        "The CPU governors that jobs may request.",
    ),
    key(
        "CredType",
        Irrelevant,
        Plugins(&plugins::CREDENTIAL),
        "How job credentials are signed.",
    ),
    key("CryptoType", Irrelevant, Text, "An old name for CredType."),
    key(
        "DataParserParameters",
        Irrelevant,
        Text,
        "Defaults of JSON and YAML output.",
    )
    .since(V24_11),
    key(
        "DebugFlags",
        Irrelevant,
        Keywords(&keywords::DEBUG_FLAGS),
        "The subsystems that log in detail.",
    ),
    key(
        "DefaultStorageHost",
        Irrelevant,
        Text,
        "An obsolete setting.",
    )
    .until(V20_11),
    key(
        "DefaultStorageLoc",
        Irrelevant,
        Text,
        "An obsolete setting.",
    )
    .until(V20_11),
    key(
        "DefaultStoragePass",
        Irrelevant,
        Text,
        "An obsolete setting.",
    )
    .until(V20_11),
    key(
        "DefaultStoragePort",
        Irrelevant,
        U32,
        "An obsolete setting.",
    )
    .until(V20_11),
    key(
        "DefaultStorageType",
        Irrelevant,
        Text,
        "An obsolete setting.",
    )
    .until(V20_11),
    key(
        "DefaultStorageUser",
        Irrelevant,
        Text,
        "An obsolete setting.",
    )
    .until(V20_11),
    key(
        "DefCpuPerGPU",
        Modelled,
        U64,
        "The CPUs that a job gets for each GPU if it does not say.",
    ),
    key(
        "DefMemPerCPU",
        Modelled,
        U64,
        "The megabytes that a job gets if it does not say. With none of these, it takes a node's whole memory.",
    ),
    key(
        "DefMemPerGPU",
        Modelled,
        U64,
        "The megabytes that a job gets if it does not say. With none of these, it takes a node's whole memory.",
    ),
    key(
        "DefMemPerNode",
        Modelled,
        U64,
        "The megabytes that a job gets if it does not say. With none of these, it takes a node's whole memory.",
    ),
    key(
        "DefRuntimePlugin",
        Irrelevant,
        Text,
        "The default job runtime.",
    )
    .since(V26_11),
    key(
        "DefSegmentSize",
        Modelled,
        U16,
        "The default number of nodes in a segment.",
    )
    .since(V26_11),
    key(
        "DependencyParameters",
        Irrelevant,
        Text,
        "Options of job dependencies.",
    ),
    key(
        "DisableRootJobs",
        Modelled,
        Boolean,
        "Whether jobs of root are refused.",
    ),
    key(
        "EioTimeout",
        Irrelevant,
        U16,
        "Seconds that srun waits for output to close.",
    ),
    key(
        "EnforcePartLimits",
        Modelled,
        Keywords(&keywords::PARTITION_ENFORCEMENT),
        "Whether a job beyond its partition's limits is rejected, or waits for ever.",
    ),
    key(
        "Epilog",
        Irrelevant,
        HostPath,
        "Runs on each node after a job.",
    ),
    key(
        "EpilogMsgTime",
        Irrelevant,
        U32,
        "Microseconds budgeted for each epilog message.",
    ),
    key(
        "EpilogSlurmctld",
        Irrelevant,
        HostPath,
        "Runs on the controller after a job.",
    ),
    key(
        "EpilogTimeout",
        Irrelevant,
        U16,
        "Seconds that the scripts may run.",
    )
    .since(V25_05),
    key("ExtSensorsFreq", Irrelevant, Text, "An obsolete setting.").with_type_until(V23_02, U16),
    key("ExtSensorsType", Irrelevant, Text, "An obsolete setting.")
        .with_type_until(V23_02, Plugins(&plugins::EXTERNAL_SENSORS)),
    key(
        "FairShareDampeningFactor",
        Irrelevant,
        U16,
        "Reduces the effect of usage on fair-share.",
    ),
    key(
        "FastSchedule",
        Modelled,
        U16,
        "A removed setting. Any value but 1 stops slurmctld.",
    ),
    key(
        "FederationParameters",
        Irrelevant,
        Text,
        "Options of a federation of clusters.",
    ),
    key(
        "FirstJobId",
        Irrelevant,
        U32,
        "A bound of the range of job ids.",
    ),
    key("GetEnvTimeout", Irrelevant, Text, "An obsolete setting.").with_type_until(V24_11, U16),
    key(
        "GpuFreqDef",
        Irrelevant,
        Text,
        "The default GPU clocks of a step.",
    ),
    key(
        "GresTypes",
        Modelled,
        Text,
        "The names of all generic resources. One that is missing here is dropped from every node.",
    ),
    key(
        "GroupUpdateForce",
        Irrelevant,
        U16,
        "When group memberships are read again.",
    ),
    key(
        "GroupUpdateTime",
        Irrelevant,
        U16,
        "When group memberships are read again.",
    ),
    key(
        "HashPlugin",
        Irrelevant,
        Plugins(&plugins::HASH),
        "The hash function of messages.",
    )
    .since(V24_05),
    key(
        "HealthCheckInterval",
        Irrelevant,
        U16,
        "Seconds between health checks.",
    ),
    key(
        "HealthCheckNodeState",
        Irrelevant,
        Text,
        "The node states in which health checks run.",
    ),
    key(
        "HealthCheckProgram",
        Irrelevant,
        HostPath,
        "The health check of the nodes.",
    ),
    key(
        "HealthCheckTimeout",
        Irrelevant,
        U16,
        "Seconds that a health check may run.",
    )
    .since(V26_05),
    key(
        "HttpParserType",
        Irrelevant,
        Text,
        "A parser of the daemons' HTTP endpoints.",
    )
    .since(V25_11),
    key(
        "InactiveLimit",
        Irrelevant,
        U16,
        "Seconds until an unresponsive allocation ends.",
    ),
    key(
        "InteractiveStepOptions",
        Irrelevant,
        Text,
        "The srun options of salloc's shell.",
    ),
    key(
        "JobAcctGatherFrequency",
        Irrelevant,
        Text,
        "Seconds between samples of task usage.",
    ),
    key(
        "JobAcctGatherParams",
        Irrelevant,
        Text,
        "Options of usage sampling.",
    ),
    key(
        "JobAcctGatherType",
        Irrelevant,
        Plugins(&plugins::JOB_ACCOUNTING),
        "The source of task usage.",
    ),
    key("JobCheckpointDir", Irrelevant, Text, "An obsolete setting.").until(V20_11),
    key(
        "JobCompHost",
        Irrelevant,
        Text,
        "The destination of job completion records.",
    ),
    key(
        "JobCompLoc",
        Irrelevant,
        Text,
        "The destination of job completion records.",
    )
    .mark_host_dependent(),
    key(
        "JobCompParams",
        Irrelevant,
        Text,
        "Options of the job completion plugin.",
    ),
    key(
        "JobCompPass",
        Irrelevant,
        Text,
        "A credential of the job completion database.",
    ),
    key(
        "JobCompPassScript",
        Irrelevant,
        Text,
        "A credential of the job completion database.",
    )
    .since(V25_11),
    key(
        "JobCompPort",
        Irrelevant,
        U32,
        "The destination of job completion records.",
    ),
    key(
        "JobCompType",
        Irrelevant,
        Plugins(&plugins::JOB_COMPLETION),
        "The plugin that records finished jobs.",
    )
    .with_type_until(V22_05, Text),
    key(
        "JobCompUser",
        Irrelevant,
        Text,
        "A credential of the job completion database.",
    ),
    key(
        "JobContainerType",
        Irrelevant,
        Plugins(&plugins::NAMESPACE),
        "An old name for NamespaceType.",
    )
    .with_type_until(V25_05, Plugins(&plugins::JOB_CONTAINER)),
    key(
        "JobCredentialPrivateKey",
        Irrelevant,
        Text,
        "An obsolete setting.",
    ),
    key(
        "JobCredentialPublicCertificate",
        Irrelevant,
        Text,
        "An obsolete setting.",
    ),
    key(
        "JobFileAppend",
        Irrelevant,
        U16,
        "Whether output files are appended to.",
    ),
    key(
        "JobRequeue",
        Irrelevant,
        U16,
        "Whether batch jobs can be requeued by default.",
    ),
    key(
        "JobSubmitPlugins",
        NotModelled(SubmitScripts),
        Plugins(&plugins::JOB_SUBMIT),
        "This can change where jobs run. gresmap does not model it, and says so beside each answer that it may affect.",
    ),
    key(
        "KeepAliveTime",
        Irrelevant,
        U32,
        "Seconds that idle connections of srun stay open.",
    )
    .with_type_until(V21_08, U16),
    key(
        "KillOnBadExit",
        Irrelevant,
        U16,
        "Whether one failed task ends its step.",
    ),
    key(
        "KillWait",
        Irrelevant,
        U16,
        "Seconds between SIGTERM and SIGKILL.",
    ),
    key(
        "LaunchParameters",
        Modelled,
        Text,
        "Options of step launch.",
    ),
    key("LaunchType", Irrelevant, Text, "An obsolete setting."),
    key(
        "LicenseParameters",
        NotModelled(Licenses),
        Text,
        "Options of license scheduling.",
    )
    .since(V26_05),
    key(
        "Licenses",
        NotModelled(Licenses),
        LicenseList,
        "Cluster-wide counted resources, as name:count.",
    ),
    key(
        "LogTimeFormat",
        Irrelevant,
        Text,
        "The format of log timestamps.",
    ),
    key(
        "MailDomain",
        Irrelevant,
        Text,
        "The domain appended to user names in mail.",
    ),
    key(
        "MailProg",
        Irrelevant,
        HostPath,
        "The program that sends mail.",
    ),
    key(
        "MaxArraySize",
        Modelled,
        U32,
        "One more than the highest job array index.",
    ),
    key(
        "MaxBatchRequeue",
        Irrelevant,
        U32,
        "Automatic requeues before a job is held.",
    )
    .since(V23_02),
    key(
        "MaxDBDMsgs",
        Irrelevant,
        U32,
        "Messages queued while slurmdbd is down.",
    ),
    key(
        "MaxJobCount",
        Irrelevant,
        U32,
        "The most jobs in the controller's memory.",
    ),
    key(
        "MaxJobId",
        Irrelevant,
        U32,
        "A bound of the range of job ids.",
    ),
    key(
        "MaxMemPerCPU",
        Modelled,
        U64,
        "The most megabytes that a job may ask for.",
    ),
    key(
        "MaxMemPerNode",
        Modelled,
        U64,
        "The most megabytes that a job may ask for.",
    ),
    key(
        "MaxNodeCount",
        Irrelevant,
        U32,
        "The most nodes, including dynamic ones.",
    )
    .since(V22_05),
    key(
        "MaxStepCount",
        Irrelevant,
        U32,
        "The most steps of one job.",
    ),
    key(
        "MaxTasksPerNode",
        Irrelevant,
        U16,
        "The most tasks of a step on one node.",
    ),
    key(
        "MCSParameters",
        Modelled,
        Text,
        "Options of the security label plugin.",
    ),
    key(
        "MCSPlugin",
        Modelled,
        Plugins(&plugins::MCS),
        "The source of jobs' security labels.",
    ),
    key("MemLimitEnforce", Irrelevant, Text, "An obsolete setting.").until(V20_11),
    key(
        "MessageTimeout",
        Irrelevant,
        U16,
        "Seconds until a request times out.",
    ),
    key(
        "MetricsAuthUsers",
        Irrelevant,
        Text,
        "Who may read the metrics.",
    )
    .since(V26_05),
    key(
        "MetricsParameters",
        Irrelevant,
        Text,
        "Options of the metrics endpoint.",
    )
    .since(V26_05),
    key(
        "MetricsType",
        Irrelevant,
        Plugins(&plugins::METRICS),
        "The format of exported metrics.",
    )
    .since(V25_11),
    key(
        "MinJobAge",
        Irrelevant,
        U32,
        "Seconds that a finished job stays in memory.",
    ),
    key("MpiDefault", Irrelevant, Text, "The default of srun --mpi."),
    key(
        "MpiParams",
        Irrelevant,
        Text,
        "Options of MPI, such as reserved ports.",
    ),
    key(
        "NamespaceType",
        Irrelevant,
        Plugins(&plugins::NAMESPACE),
        "The plugin that gives jobs private namespaces.",
    )
    .since(V25_11),
    key(
        "NodeFeaturesPlugins",
        NotModelled(FeaturePlugins),
        Plugins(&plugins::NODE_FEATURES),
        "The plugins that change node features.",
    ),
    key(
        "OverTimeLimit",
        Irrelevant,
        U16,
        "Minutes that a job may exceed its time limit.",
    ),
    key(
        "PluginDir",
        Irrelevant,
        HostPath,
        "The directories of the plugins.",
    ),
    key(
        "PlugStackConfig",
        Irrelevant,
        Text,
        "The file that lists SPANK plugins.",
    ),
    key("PowerParameters", Irrelevant, Text, "An obsolete setting."),
    key("PowerPlugin", Irrelevant, Text, "An obsolete setting.")
        .with_type_until(V23_11, Plugins(&plugins::POWER)),
    key(
        "PreemptExemptTime",
        NotModelled(Preemption),
        Duration,
        "How long a job runs before it can be preempted.",
    ),
    key(
        "PreemptMode",
        NotModelled(Preemption),
        Keywords(&keywords::PREEMPT_MODES),
        "What happens to a preempted job.",
    ),
    key(
        "PreemptParameters",
        NotModelled(Preemption),
        Text,
        "Options of preemption.",
    )
    .since(V23_02),
    key(
        "PreemptType",
        NotModelled(Preemption),
        Plugins(&plugins::PREEMPT),
        "This can change where jobs run. gresmap does not model it, and says so beside each answer that it may affect.",
    ),
    key(
        "PrEpParameters",
        Irrelevant,
        Text,
        "Options of the prolog and epilog plugins.",
    ),
    key(
        "PrEpPlugins",
        Irrelevant,
        Plugins(&plugins::PROLOG_EPILOG),
        "The prolog and epilog plugins.",
    ),
    key(
        "PriorityCalcPeriod",
        NotModelled(Priorities),
        Duration,
        "The interval between priority updates.",
    ),
    key(
        "PriorityDecayHalfLife",
        NotModelled(Priorities),
        Duration,
        "The half-life of past usage.",
    ),
    key(
        "PriorityFavorSmall",
        NotModelled(Priorities),
        Boolean,
        "Whether small jobs get the higher size factor.",
    ),
    key(
        "PriorityFlags",
        Modelled,
        Text,
        "Options of the priority calculation.",
    ),
    key(
        "PriorityMaxAge",
        NotModelled(Priorities),
        Duration,
        "The queue time at which the age factor peaks.",
    ),
    key(
        "PriorityParameters",
        NotModelled(Priorities),
        Text,
        "Options of the priority calculation.",
    ),
    key(
        "PrioritySiteFactorParameters",
        NotModelled(Priorities),
        Text,
        "The site's own priority factor.",
    ),
    key(
        "PrioritySiteFactorPlugin",
        NotModelled(Priorities),
        Plugins(&plugins::SITE_FACTOR),
        "The site's own priority factor.",
    )
    .with_type_until(V22_05, Text),
    key(
        "PriorityType",
        NotModelled(Priorities),
        Plugins(&plugins::PRIORITY),
        "The plugin that orders the queue.",
    ),
    key(
        "PriorityUsageResetPeriod",
        NotModelled(Priorities),
        Keywords(&keywords::RESET_PERIODS),
        "When past usage is cleared.",
    ),
    key(
        "PriorityWeightAge",
        NotModelled(Priorities),
        U32,
        "The weight of one priority factor.",
    ),
    key(
        "PriorityWeightAssoc",
        NotModelled(Priorities),
        U32,
        "The weight of one priority factor.",
    ),
    key(
        "PriorityWeightFairshare",
        NotModelled(Priorities),
        U32,
        "The weight of one priority factor.",
    ),
    key(
        "PriorityWeightJobSize",
        NotModelled(Priorities),
        U32,
        "The weight of one priority factor.",
    ),
    key(
        "PriorityWeightPartition",
        NotModelled(Priorities),
        U32,
        "The weight of one priority factor.",
    ),
    key(
        "PriorityWeightQOS",
        NotModelled(Priorities),
        U32,
        "The weight of one priority factor.",
    ),
    key(
        "PriorityWeightTRES",
        NotModelled(Priorities),
        Text,
        "The priority weight of each tracked resource.",
    ),
    key(
        "PrivateData",
        Irrelevant,
        Text,
        "What users cannot see of each other.",
    ),
    key(
        "ProctrackType",
        Irrelevant,
        Plugins(&plugins::PROCESS_TRACKING),
        "How a step's processes are found.",
    ),
    key(
        "Prolog",
        Irrelevant,
        HostPath,
        "Runs on each node before a job.",
    ),
    key(
        "PrologEpilogTimeout",
        Irrelevant,
        U16,
        "Seconds that the scripts may run.",
    ),
    key(
        "PrologFlags",
        Irrelevant,
        Keywords(&keywords::PROLOG_FLAGS),
        "When and how the prolog runs.",
    ),
    key(
        "PrologSlurmctld",
        Irrelevant,
        HostPath,
        "Runs on the controller before a job.",
    ),
    key(
        "PrologTimeout",
        Irrelevant,
        U16,
        "Seconds that the scripts may run.",
    )
    .since(V25_05),
    key(
        "PropagatePrioProcess",
        Irrelevant,
        U16,
        "Whether tasks inherit the submitter's nice value.",
    ),
    key(
        "PropagateResourceLimits",
        Irrelevant,
        Keywords(&keywords::RESOURCE_LIMITS),
        "The ulimits that tasks inherit.",
    ),
    key(
        "PropagateResourceLimitsExcept",
        Irrelevant,
        Keywords(&keywords::RESOURCE_LIMITS),
        "The ulimits that tasks do not inherit.",
    ),
    key("RebootProgram", Irrelevant, HostPath, "Reboots a node."),
    key(
        "ReconfigFlags",
        Irrelevant,
        Text,
        "The state that survives a reconfiguration.",
    ),
    key(
        "RelayIODefaultEnabled",
        Irrelevant,
        Boolean,
        "Configures the relay of job output.",
    )
    .since(V26_11),
    key(
        "RelayIOParameters",
        Irrelevant,
        Text,
        "Configures the relay of job output.",
    )
    .since(V26_11),
    key(
        "RelayIOPlugin",
        Irrelevant,
        Text,
        "Configures the relay of job output.",
    )
    .since(V26_11),
    key(
        "RequeueExit",
        Irrelevant,
        Text,
        "The exit codes that requeue a batch job.",
    ),
    key(
        "RequeueExitHold",
        Irrelevant,
        Text,
        "The exit codes that requeue a batch job.",
    ),
    key(
        "ResumeFailProgram",
        Irrelevant,
        HostPath,
        "Runs when nodes fail to power up.",
    ),
    key("ResumeProgram", Irrelevant, HostPath, "Powers nodes up."),
    key(
        "ResumeRate",
        Irrelevant,
        U16,
        "Nodes per minute that change their power state.",
    ),
    key(
        "ResumeTimeout",
        Irrelevant,
        U32,
        "Seconds that a node has to power up.",
    )
    .with_type_until(V26_05, U16),
    key(
        "ResvEpilog",
        Irrelevant,
        HostPath,
        "Runs when a reservation ends.",
    ),
    key(
        "ResvOverRun",
        Irrelevant,
        U16,
        "Minutes that a job may outlast its reservation.",
    ),
    key(
        "ResvProlog",
        Irrelevant,
        HostPath,
        "Runs when a reservation starts.",
    ),
    key(
        "ReturnToService",
        Irrelevant,
        U16,
        "Whether a down node returns when it registers.",
    ),
    key(
        "RoutePlugin",
        Irrelevant,
        Text,
        "How messages are forwarded between nodes.",
    ),
    key(
        "SallocDefaultCommand",
        Irrelevant,
        Text,
        "A removed setting that stops the daemons.",
    ),
    key(
        "SbcastParameters",
        Irrelevant,
        Text,
        "An old name for BcastParameters.",
    ),
    key("SchedulerAuth", Irrelevant, Text, "An obsolete setting.").until(V23_11),
    key(
        "SchedulerParameters",
        Modelled,
        Text,
        "This can change where jobs run. gresmap does not model it, and says so beside each answer that it may affect.",
    ),
    key("SchedulerPort", Irrelevant, U16, "An obsolete setting.").until(V20_11),
    key(
        "SchedulerRootFilter",
        Irrelevant,
        U16,
        "An obsolete setting.",
    )
    .until(V20_11),
    key(
        "SchedulerTimeSlice",
        Irrelevant,
        U16,
        "Seconds per turn in gang scheduling.",
    ),
    key(
        "SchedulerType",
        Modelled,
        Plugins(&plugins::SCHEDULER),
        "The plugin that starts queued jobs.",
    ),
    key("ScronParameters", Irrelevant, Text, "Options of scrontab."),
    key(
        "SelectType",
        Modelled,
        Text,
        "The plugin that places jobs. --gpus and its relatives need select/cons_tres.",
    ),
    key(
        "SelectTypeParameters",
        Modelled,
        Keywords(&keywords::SELECT_PARAMETERS),
        "What jobs hold (CR_Core, CR_CPU or CR_Socket, with _Memory to count memory), and options of the placement.",
    ),
    key(
        "SerializerParameters",
        Irrelevant,
        Text,
        "Configures the JSON and YAML serializers.",
    )
    .since(V26_11),
    key(
        "SerializerPlugins",
        Irrelevant,
        Plugins(&plugins::SERIALIZER),
        "Configures the JSON and YAML serializers.",
    )
    .since(V26_11),
    key(
        "SlurmctldAddr",
        Irrelevant,
        Text,
        "A virtual address of the active controller.",
    )
    .mark_host_dependent(),
    key(
        "SlurmctldDebug",
        Irrelevant,
        Keywords(&keywords::LOG_LEVELS),
        "The level of the daemon's log file.",
    ),
    key(
        "SlurmctldHost",
        Modelled,
        ControllerHost,
        "With one of these, gresmap judges the file as whole, and assumes nothing that it leaves out.",
    ),
    key(
        "SlurmctldHttpAuthParameters",
        Irrelevant,
        Text,
        "Options of the daemon's HTTP authentication.",
    )
    .since(V26_05)
    .mark_host_dependent(),
    key(
        "SlurmctldLogFile",
        Irrelevant,
        Text,
        "The path of a log file.",
    ),
    key(
        "SlurmctldParameters",
        Irrelevant,
        Text,
        "Options of the daemon.",
    ),
    key(
        "SlurmctldPidFile",
        Irrelevant,
        Text,
        "The path of the daemon's PID file.",
    ),
    key(
        "SlurmctldPlugstack",
        Irrelevant,
        HostPath,
        "Plugins of slurmctld that read files of their own.",
    )
    .until(V22_05),
    key(
        "SlurmctldPort",
        Irrelevant,
        PortRange,
        "The port, or range of ports, of slurmctld.",
    ),
    key(
        "SlurmctldPrimaryOffProg",
        Irrelevant,
        HostPath,
        "Runs when the primary controller changes.",
    ),
    key(
        "SlurmctldPrimaryOnProg",
        Irrelevant,
        HostPath,
        "Runs when the primary controller changes.",
    ),
    key(
        "SlurmctldSyslogDebug",
        Irrelevant,
        Keywords(&keywords::LOG_LEVELS),
        "The level of the daemon's syslog output.",
    ),
    key(
        "SlurmctldTimeout",
        Irrelevant,
        U16,
        "Seconds until a backup controller takes over.",
    ),
    key(
        "SlurmdDebug",
        Irrelevant,
        Keywords(&keywords::LOG_LEVELS),
        "The level of the daemon's log file.",
    ),
    key(
        "SlurmdHttpAuthParameters",
        Irrelevant,
        Text,
        "Options of the daemon's HTTP authentication.",
    )
    .since(V26_05)
    .mark_host_dependent(),
    key("SlurmdLogFile", Irrelevant, Text, "The path of a log file."),
    key(
        "SlurmdParameters",
        Modelled,
        Text,
        "numa_node_as_socket and l3cache_as_socket change what slurmd counts as a socket. config_overrides makes it trust the node line.",
    ),
    key(
        "SlurmdPidFile",
        Irrelevant,
        Text,
        "The path of the daemon's PID file.",
    ),
    key("SlurmdPort", Irrelevant, U32, "The port of slurmd."),
    key(
        "SlurmdSpoolDir",
        Irrelevant,
        HostPath,
        "The state directory of slurmd.",
    ),
    key(
        "SlurmdSyslogDebug",
        Irrelevant,
        Keywords(&keywords::LOG_LEVELS),
        "The level of the daemon's syslog output.",
    ),
    key(
        "SlurmdTimeout",
        Irrelevant,
        U16,
        "Seconds until an unresponsive node is set down.",
    ),
    key("SlurmdUser", Irrelevant, UserName, "The account of slurmd."),
    key(
        "SlurmrestdHttpAuthParameters",
        Irrelevant,
        Text,
        "Options of the daemon's HTTP authentication.",
    )
    .since(V26_11),
    key(
        "SlurmrestdParameters",
        Irrelevant,
        Text,
        "Options of the daemon.",
    )
    .since(V26_11),
    key(
        "SlurmSchedLogFile",
        Irrelevant,
        Text,
        "The path of a log file.",
    ),
    key(
        "SlurmSchedLogLevel",
        Irrelevant,
        U16,
        "Whether scheduling events are logged.",
    ),
    key(
        "SlurmstepdParameters",
        Irrelevant,
        Text,
        "Options of the daemon.",
    )
    .since(V26_11),
    key(
        "SlurmUser",
        Irrelevant,
        UserName,
        "The account of slurmctld.",
    ),
    key(
        "SrunEpilog",
        Irrelevant,
        Text,
        "A program that srun runs around a step.",
    ),
    key(
        "SrunPortRange",
        Irrelevant,
        Text,
        "The ports on which srun listens.",
    ),
    key(
        "SrunProlog",
        Irrelevant,
        Text,
        "A program that srun runs around a step.",
    ),
    key(
        "StateSaveLocation",
        Irrelevant,
        HostPath,
        "The state directory of slurmctld.",
    ),
    key(
        "SuspendExcNodes",
        Irrelevant,
        Text,
        "What is never powered down.",
    ),
    key(
        "SuspendExcParts",
        Irrelevant,
        Text,
        "What is never powered down.",
    ),
    key(
        "SuspendExcStates",
        Irrelevant,
        Text,
        "What is never powered down.",
    )
    .since(V23_02),
    key("SuspendProgram", Irrelevant, HostPath, "Powers nodes down."),
    key(
        "SuspendRate",
        Irrelevant,
        U16,
        "Nodes per minute that change their power state.",
    ),
    key(
        "SuspendTime",
        Irrelevant,
        IdleSeconds,
        "Idle seconds until a node is powered down.",
    )
    .with_type_until(V22_05, Text),
    key(
        "SuspendTimeout",
        Irrelevant,
        U16,
        "Seconds that a node has to power down.",
    ),
    key(
        "SwitchParameters",
        Irrelevant,
        Text,
        "Options of the interconnect plugin.",
    )
    .since(V21_08),
    key(
        "SwitchType",
        Irrelevant,
        Plugins(&plugins::SWITCH),
        "The plugin that sets up the interconnect for jobs.",
    ),
    key(
        "TaskEpilog",
        Irrelevant,
        HostPath,
        "A program that runs around each task.",
    ),
    key(
        "TaskPlugin",
        Modelled,
        Plugins(&plugins::TASK),
        "task/affinity binds tasks to CPUs, and task/cgroup fences them in as cgroup.conf says.",
    ),
    key(
        "TaskPluginParam",
        Modelled,
        Keywords(&keywords::TASK_PARAMETERS),
        "task/affinity binds tasks to CPUs, and task/cgroup fences them in as cgroup.conf says.",
    ),
    key(
        "TaskProlog",
        Irrelevant,
        HostPath,
        "A program that runs around each task.",
    ),
    key(
        "TCPTimeout",
        Irrelevant,
        U16,
        "Seconds until a connection attempt times out.",
    ),
    key(
        "TLSParameters",
        Irrelevant,
        Text,
        "Options of the TLS plugin.",
    )
    .since(V24_05),
    key(
        "TLSType",
        Irrelevant,
        Plugins(&plugins::TLS),
        "The plugin that encrypts connections.",
    )
    .since(V24_05),
    key(
        "TmpFS",
        Irrelevant,
        Text,
        "The directory whose size is a node's TmpDisk.",
    ),
    key(
        "TopologyParam",
        Modelled,
        Text,
        "With topology/tree, jobs are kept under as few of topology.conf's switches as possible.",
    ),
    key(
        "TopologyPlugin",
        Modelled,
        Plugins(&plugins::TOPOLOGY),
        "With topology/tree, jobs are kept under as few of topology.conf's switches as possible.",
    ),
    key(
        "TrackWCKey",
        Irrelevant,
        Boolean,
        "Whether workload keys are accounted for.",
    ),
    key(
        "TreeWidth",
        Irrelevant,
        U16,
        "The fan-out of forwarded messages.",
    ),
    key(
        "UnkillableStepProgram",
        Irrelevant,
        HostPath,
        "Runs when a step survives SIGKILL.",
    ),
    key(
        "UnkillableStepTimeout",
        Irrelevant,
        U16,
        "Seconds until a step counts as unkillable.",
    ),
    key(
        "UrlParserType",
        Irrelevant,
        Text,
        "A parser of the daemons' HTTP endpoints.",
    )
    .since(V25_11),
    key(
        "UsePAM",
        Irrelevant,
        Boolean,
        "Whether PAM sets the limits of tasks.",
    ),
    key(
        "VSizeFactor",
        Irrelevant,
        U16,
        "The virtual memory limit, in percent of the allocation.",
    ),
    key(
        "WaitTime",
        Irrelevant,
        U16,
        "Seconds that srun waits after its first task exits.",
    ),
    key(
        "X11Parameters",
        Irrelevant,
        Text,
        "Options of X11 forwarding.",
    ),
];

//! The plugins that Slurm ships.

use super::plugin_set::PluginSet;
use super::word::define_word as word;
use crate::Release::*;

pub(super) static ACCOUNTING_STORAGE: PluginSet = PluginSet {
    plugin_type: "accounting_storage",
    words: &[
        word("slurmdbd").mark_host_dependent(),
        word("none"),
        word("ctld_relay").since(V24_05),
    ],
    slurm_message: Some("failed to initialize accounting_storage plugin"),
    is_optional: true,
    ..PluginSet::DEFAULT
};

pub(super) static ALTERNATIVE_AUTH: PluginSet = PluginSet {
    plugin_type: "auth",
    words: &[
        word("jwt").mark_host_dependent(),
        word("munge").mark_host_dependent(),
        word("none"),
        word("slurm").mark_host_dependent().since(V23_11),
    ],
    slurm_message: Some("failed to initialize auth plugin"),
    is_list: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static AUTH: PluginSet = PluginSet {
    plugin_type: "auth",
    words: &[
        word("munge").mark_host_dependent(),
        word("jwt").mark_host_dependent(),
        word("none"),
        word("slurm").mark_host_dependent().since(V23_11),
    ],
    slurm_message: Some("failed to initialize auth plugin"),
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static FORMER_ALTERNATIVE_AUTH: PluginSet = PluginSet {
    requires_type: true,
    ..ALTERNATIVE_AUTH
};

pub(super) static FORMER_AUTH: PluginSet = PluginSet {
    requires_type: true,
    ..AUTH
};

pub(super) static BURST_BUFFER: PluginSet = PluginSet {
    plugin_type: "burst_buffer",
    words: &[
        word("datawarp").mark_host_dependent(),
        word("generic").until(V20_11),
        word("lua").mark_host_dependent().since(V21_08),
    ],
    slurm_message: Some("failed to initialize burst_buffer plugin"),
    is_list: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static CERTIFICATE_GENERATOR: PluginSet = PluginSet {
    plugin_type: "certgen",
    words: &[word("script")],
    slurm_message: Some("failed to initialize certgen plugin"),
    is_client_only: true,
    ..PluginSet::DEFAULT
};

pub(super) static CERTIFICATE_MANAGER: PluginSet = PluginSet {
    plugin_type: "certmgr",
    words: &[word("script").mark_host_dependent()],
    slurm_message: Some("Failed to initialize certmgr plugin"),
    is_optional: true,
    ..PluginSet::DEFAULT
};

pub(super) static CGROUP: PluginSet = PluginSet {
    plugin_type: "cgroup",
    words: &[
        word("autodetect").mark_host_dependent(),
        word("v1").mark_host_dependent(),
        word("v2").mark_host_dependent().since(V22_05),
        word("disabled").since(V24_05),
    ],
    is_slurmd_only: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static CORE_SPECIALIZATION: PluginSet = PluginSet {
    plugin_type: "core_spec",
    words: &[word("none"), word("cray_aries").mark_host_dependent()],
    slurm_message: Some("Unable to initialize core specialization plugin."),
    is_optional: true,
    is_slurmd_only: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static CREDENTIAL: PluginSet = PluginSet {
    plugin_type: "cred",
    words: &[
        word("munge").mark_host_dependent(),
        word("none"),
        word("slurm").mark_host_dependent().since(V23_11),
    ],
    slurm_message: Some("failed to initialize cred plugin"),
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static FORMER_CREDENTIAL: PluginSet = PluginSet {
    requires_type: true,
    ..CREDENTIAL
};

pub(super) static ENERGY: PluginSet = PluginSet {
    plugin_type: "acct_gather_energy",
    words: &[
        word("none"),
        word("gpu").mark_host_dependent().since(V22_05),
        word("ibmaem"),
        word("ipmi").mark_host_dependent(),
        word("pm_counters"),
        word("rapl"),
        word("rsmi").mark_host_dependent(),
        word("xcc").mark_host_dependent(),
    ],
    is_list: true,
    is_optional: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static EXTERNAL_SENSORS: PluginSet = PluginSet {
    plugin_type: "ext_sensors",
    words: &[word("none"), word("rrd").mark_host_dependent()],
    slurm_message: Some("failed to initialize ext_sensors plugin"),
    ..PluginSet::DEFAULT
};

pub(super) static FILESYSTEM: PluginSet = PluginSet {
    plugin_type: "acct_gather_filesystem",
    words: &[word("none"), word("lustre")],
    is_optional: true,
    ..PluginSet::DEFAULT
};

pub(super) static HASH: PluginSet = PluginSet {
    plugin_type: "hash",
    words: &[word("k12"), word("sha3")],
    slurm_message: Some("failed to initialize hash plugin"),
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static INTERCONNECT: PluginSet = PluginSet {
    plugin_type: "acct_gather_interconnect",
    words: &[
        word("none"),
        word("ofed").mark_host_dependent(),
        word("sysfs").since(V22_05),
        word("acct_gather_infiniband/ofed").mark_host_dependent(),
        word("acct_gather_infiniband/none"),
    ],
    is_list: true,
    is_optional: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static JOB_ACCOUNTING: PluginSet = PluginSet {
    plugin_type: "jobacct_gather",
    words: &[
        word("none"),
        word("cgroup").mark_host_dependent(),
        word("linux"),
    ],
    slurm_message: Some("failed to initialize jobacct_gather plugin"),
    is_optional: true,
    ..PluginSet::DEFAULT
};

pub(super) static JOB_COMPLETION: PluginSet = PluginSet {
    plugin_type: "jobcomp",
    words: &[
        word("none"),
        word("elasticsearch").mark_host_dependent(),
        word("filetxt").mark_host_dependent(),
        word("kafka").mark_host_dependent().since(V23_02),
        word("lua").mark_host_dependent(),
        word("mysql").mark_host_dependent(),
        word("script"),
    ],
    slurm_message: Some("Failed to initialize jobcomp plugin"),
    is_optional: true,
    ..PluginSet::DEFAULT
};

pub(super) static JOB_CONTAINER: PluginSet = PluginSet {
    plugin_type: "job_container",
    words: &[
        word("none"),
        word("cncu").mark_host_dependent().until(V23_11),
        word("tmpfs").mark_host_dependent(),
    ],
    slurm_message: Some("Unable to initialize job_container plugin."),
    is_optional: true,
    is_list: true,
    is_slurmd_only: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static JOB_SUBMIT: PluginSet = PluginSet {
    plugin_type: "job_submit",
    words: &[
        word("all_partitions"),
        word("cray_aries").mark_host_dependent().until(V23_11),
        word("defaults"),
        word("logging"),
        word("lua").mark_host_dependent(),
        word("partition"),
        word("pbs"),
        word("require_timelimit"),
        word("throttle"),
        word("tpu").mark_host_dependent().since(V26_11),
    ],
    slurm_message: Some("failed to initialize job_submit plugin"),
    is_list: true,
    is_extensible: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static MCS: PluginSet = PluginSet {
    plugin_type: "mcs",
    words: &[
        word("none"),
        word("account"),
        word("group"),
        word("label").since(V24_11),
        word("user"),
    ],
    slurm_message: Some("failed to initialize mcs plugin"),
    is_optional: true,
    ..PluginSet::DEFAULT
};

pub(super) static METRICS: PluginSet = PluginSet {
    plugin_type: "metrics",
    words: &[word("openmetrics")],
    slurm_message: Some("failed to initialize metrics plugin"),
    is_optional: true,
    ..PluginSet::DEFAULT
};

pub(super) static NAMESPACE: PluginSet = PluginSet {
    plugin_type: "namespace",
    words: &[
        word("linux").mark_host_dependent(),
        word("tmpfs").mark_host_dependent(),
        word("job_container/tmpfs").mark_host_dependent(),
    ],
    slurm_message: Some("Unable to initialize namespace plugin."),
    is_optional: true,
    is_slurmd_only: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static NODE_FEATURES: PluginSet = PluginSet {
    plugin_type: "node_features",
    words: &[
        word("helpers").mark_host_dependent().since(V21_08),
        word("knl_cray").mark_host_dependent().until(V23_11),
        word("knl_generic").mark_host_dependent().until(V25_05),
    ],
    slurm_message: Some("failed to initialize node_features plugin"),
    is_list: true,
    is_extensible: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static POWER: PluginSet = PluginSet {
    plugin_type: "power",
    words: &[word("none"), word("cray_aries").mark_host_dependent()],
    slurm_message: Some("failed to initialize power management plugin"),
    is_optional: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static PREEMPT: PluginSet = PluginSet {
    plugin_type: "preempt",
    words: &[word("none"), word("partition_prio"), word("qos")],
    slurm_message: Some("failed to initialize preempt plugin"),
    ..PluginSet::DEFAULT
};

pub(super) static PRIORITY: PluginSet = PluginSet {
    plugin_type: "priority",
    words: &[word("basic"), word("multifactor")],
    slurm_message: Some("failed to initialize priority plugin"),
    ..PluginSet::DEFAULT
};

pub(super) static PROCESS_TRACKING: PluginSet = PluginSet {
    plugin_type: "proctrack",
    words: &[
        word("cgroup").mark_host_dependent(),
        word("cray_aries").mark_host_dependent().until(V23_11),
        word("linuxproc"),
        word("pgid"),
    ],
    is_slurmd_only: true,
    ..PluginSet::DEFAULT
};

pub(super) static PROFILE: PluginSet = PluginSet {
    plugin_type: "acct_gather_profile",
    words: &[
        word("none"),
        word("hdf5").mark_host_dependent(),
        word("influxdb").mark_host_dependent(),
    ],
    is_optional: true,
    ..PluginSet::DEFAULT
};

pub(super) static PROLOG_EPILOG: PluginSet = PluginSet {
    plugin_type: "prep",
    words: &[word("script")],
    slurm_message: Some("failed to initialize prep plugin"),
    is_list: true,
    is_extensible: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static SCHEDULER: PluginSet = PluginSet {
    plugin_type: "sched",
    words: &[
        word("backfill"),
        word("builtin"),
        word("hold").until(V20_11),
    ],
    slurm_message: Some("Failed to initialize the various schedulers"),
    ..PluginSet::DEFAULT
};

pub(super) static SERIALIZER: PluginSet = PluginSet {
    plugin_type: "serializer",
    words: &[
        word("json").mark_host_dependent(),
        word("json-patch").mark_host_dependent(),
        word("url-encoded").mark_host_dependent(),
        word("xjson").mark_host_dependent(),
        word("yaml").mark_host_dependent(),
    ],
    slurm_message: Some("Unable to load serializer plugins"),
    is_list: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static SITE_FACTOR: PluginSet = PluginSet {
    plugin_type: "site_factor",
    words: &[word("none"), word("example").since(V23_11)],
    slurm_message: Some("Failed to initialize site_factor plugin."),
    is_optional: true,
    is_extensible: true,
    ..PluginSet::DEFAULT
};

pub(super) static SWITCH: PluginSet = PluginSet {
    plugin_type: "switch",
    words: &[
        word("none"),
        word("cray_aries").mark_host_dependent().until(V23_11),
        word("hpe_slingshot").mark_host_dependent().since(V22_05),
        word("lua").mark_host_dependent().since(V26_11),
        word("nvidia_imex").since(V24_05),
    ],
    is_optional: true,
    ..PluginSet::DEFAULT
};

pub(super) static TASK: PluginSet = PluginSet {
    plugin_type: "task",
    words: &[
        word("none"),
        word("affinity"),
        word("cgroup"),
        word("cray_aries").mark_host_dependent().until(V23_11),
        word("resctrl").mark_host_dependent().since(V26_11),
    ],
    is_list: true,
    is_optional: true,
    is_slurmd_only: true,
    requires_type: false,
    ..PluginSet::DEFAULT
};

pub(super) static TLS: PluginSet = PluginSet {
    plugin_type: "tls",
    words: &[word("none"), word("s2n").mark_host_dependent()],
    slurm_message: Some("Failed to initialize tls plugin"),
    ..PluginSet::DEFAULT
};

pub(super) static FORMER_TLS: PluginSet = PluginSet {
    requires_type: false,
    ..TLS
};

pub(super) static TOPOLOGY: PluginSet = PluginSet {
    plugin_type: "topology",
    words: &[
        word("tree"),
        word("3d_torus").until(V24_11),
        word("block").since(V23_11),
        word("none"),
        word("default").since(V23_11),
        word("flat").since(V25_05),
        word("hypercube").mark_host_dependent().until(V23_02),
        word("ring").since(V26_05),
        word("torus3d").since(V26_05),
    ],
    slurm_message: Some("Failed to initialize topology plugin"),
    is_optional: true,
    ..PluginSet::DEFAULT
};

//! The commands that collect input.

/// A read-only command that prints everything that gresmap can use from an NVIDIA node.
pub const COLLECT_COMMAND: &str = "LC_ALL=C lscpu; lscpu -p; grep MemTotal /proc/meminfo; nvidia-smi topo -m; nvidia-smi -L; nvidia-smi -q";

/// The equivalent of [`COLLECT_COMMAND`] for several nodes. It prints only lines that are equal on
/// identical nodes of one NVLink domain, so that `clush -b` can merge their output.
pub const COLLECT_MULTI_NODE_COMMAND: &str = "clush -b -w 'gpu[01-04]' \"lscpu -p; grep MemTotal /proc/meminfo; nvidia-smi topo -m; \
     nvidia-smi -L | cut -d'(' -f1; nvidia-smi -q | grep -E '^GPU |Minor Number| Index | Instance ID|CliqueId|ClusterUUID'\"";

/// Prints the NVLink domain of each GPU of a node.
pub(crate) const NVLINK_DOMAIN_COMMAND: &str = "nvidia-smi -q | grep -E 'CliqueId|ClusterUUID'";

/// The equivalent of [`COLLECT_COMMAND`] for a node with AMD GPUs.
pub const COLLECT_AMD_COMMAND: &str = "LC_ALL=C lscpu; lscpu -p; grep MemTotal /proc/meminfo; rocm-smi --showtopo --showbus --showproductname; ls -l /dev/dri/by-path";

/// The equivalent of [`COLLECT_COMMAND`] for a node with Intel GPUs.
pub const COLLECT_INTEL_COMMAND: &str = "LC_ALL=C lscpu; lscpu -p; grep MemTotal /proc/meminfo; xpu-smi discovery; xpu-smi topology -m; ls -l /dev/dri/by-path";

/// Prints the configuration, partitions, nodes and jobs of a running cluster.
pub const COLLECT_SCONTROL_COMMAND: &str =
    "scontrol show config; scontrol show partition; scontrol -d show node; scontrol -d show job";

/// Prints the QOS, associations and reservations of a running cluster.
pub const COLLECT_POLICY_COMMAND: &str = "sacctmgr -P show qos; sacctmgr -P show assoc tree; sacctmgr -P show user; scontrol show reservation";

/// Prints the reason, owner, priority and end of each job in the queue.
pub const COLLECT_SQUEUE_COMMAND: &str = "squeue -a -o '%i|%P|%u|%a|%q|%T|%Q|%S|%e|%D|%R'";

//! The clusters that the cases run on.

/// The lines of a cluster's configuration files. Every cluster uses `select/cons_tres`.
pub struct Fixture {
    pub slurm_conf: &'static [&'static str],
    pub gres_conf: &'static [&'static str],
    pub topology_conf: &'static [&'static str],
}

/// Two sockets of four cores, each with two GPUs.
pub const TWO_SOCKETS: Fixture = Fixture {
    slurm_conf: &["NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 Gres=gpu:4"],
    gres_conf: &[
        "Name=gpu File=/dev/nvidia[0-1] Cores=0-3",
        "Name=gpu File=/dev/nvidia[2-3] Cores=4-7",
    ],
    topology_conf: &[],
};

/// `TWO_SOCKETS` with two threads per core.
pub const TWO_THREADS: Fixture = Fixture {
    slurm_conf: &["NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:4"],
    gres_conf: &[
        "Name=gpu File=/dev/nvidia[0-1] Cores=0-3",
        "Name=gpu File=/dev/nvidia[2-3] Cores=4-7",
    ],
    topology_conf: &[],
};

/// All four GPUs are on socket 1.
pub const GPUS_ON_ONE_SOCKET: Fixture = Fixture {
    slurm_conf: &["NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:4"],
    gres_conf: &["Name=gpu File=/dev/nvidia[0-3] Cores=4-7"],
    topology_conf: &[],
};

/// Socket 1 has one GPU, socket 3 has three, and the others have none.
pub const FOUR_SOCKETS: Fixture = Fixture {
    slurm_conf: &["NodeName=n[1-3] Sockets=4 CoresPerSocket=3 ThreadsPerCore=1 Gres=gpu:4"],
    gres_conf: &[
        "Name=gpu File=/dev/nvidia0 Cores=3-5",
        "Name=gpu File=/dev/nvidia[1-3] Cores=9-11",
    ],
    topology_conf: &[],
};

/// GPUs without `Cores=`.
pub const NO_AFFINITY: Fixture = Fixture {
    slurm_conf: &["NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:4"],
    gres_conf: &["Name=gpu File=/dev/nvidia[0-3]"],
    topology_conf: &[],
};

/// Each GPU has one restricted core.
pub const RESTRICTED_CORES: Fixture = Fixture {
    slurm_conf: &[
        "NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:4 RestrictedCoresPerGPU=1",
    ],
    gres_conf: &[
        "Name=gpu File=/dev/nvidia[0-1] Cores=0-3",
        "Name=gpu File=/dev/nvidia[2-3] Cores=4-7",
    ],
    topology_conf: &[],
};

/// Socket 1 has both GPUs, and all its cores are restricted.
pub const RESTRICTED_ON_ONE_SOCKET: Fixture = Fixture {
    slurm_conf: &[
        "NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 Gres=gpu:2 RestrictedCoresPerGPU=2",
    ],
    gres_conf: &["Name=gpu File=/dev/nvidia[0-1] Cores=4-7"],
    topology_conf: &[],
};

/// Two GPU types, a NIC on socket 1, shards, and a count-only GRES.
pub const SEVERAL_GRES: Fixture = Fixture {
    slurm_conf: &[
        "GresTypes=gpu,nic,bandwidth,shard",
        "NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:a100:2,gpu:t4:2,nic:1,bandwidth:8,shard:8",
    ],
    gres_conf: &[
        "Name=gpu Type=a100 File=/dev/nvidia[0-1] Cores=0-3",
        "Name=gpu Type=t4 File=/dev/nvidia[2-3] Cores=4-7",
        "Name=nic File=/dev/nic0 Cores=4-7",
        "Name=bandwidth Count=8 Flags=CountOnly",
        "Name=shard Count=8",
    ],
    topology_conf: &[],
};

/// `TWO_SOCKETS`, allocated by socket.
pub const CR_SOCKET: Fixture = Fixture {
    slurm_conf: &[
        "SelectTypeParameters=CR_Socket",
        "NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 Gres=gpu:4",
    ],
    gres_conf: &[
        "Name=gpu File=/dev/nvidia[0-1] Cores=0-3",
        "Name=gpu File=/dev/nvidia[2-3] Cores=4-7",
    ],
    topology_conf: &[],
};

/// `TWO_THREADS` with `CR_ONE_TASK_PER_CORE`.
pub const ONE_TASK_PER_CORE: Fixture = Fixture {
    slurm_conf: &[
        "SelectTypeParameters=CR_Core,CR_ONE_TASK_PER_CORE",
        "NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:4",
    ],
    gres_conf: &[
        "Name=gpu File=/dev/nvidia[0-1] Cores=0-3",
        "Name=gpu File=/dev/nvidia[2-3] Cores=4-7",
    ],
    topology_conf: &[],
};

/// `TWO_THREADS` with `DefCpuPerGPU`.
pub const DEFAULT_CPUS_PER_GPU: Fixture = Fixture {
    slurm_conf: &[
        "NodeName=n[1-3] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:4",
        "PartitionName=main Nodes=ALL Default=YES DefCpuPerGPU=3",
    ],
    gres_conf: &[
        "Name=gpu File=/dev/nvidia[0-1] Cores=0-3",
        "Name=gpu File=/dev/nvidia[2-3] Cores=4-7",
    ],
    topology_conf: &[],
};

/// Nodes that differ in cores, threads and GPUs.
pub const MIXED_NODES: Fixture = Fixture {
    slurm_conf: &[
        "NodeName=n1 Sockets=2 CoresPerSocket=2 ThreadsPerCore=1 Gres=gpu:1",
        "NodeName=n2 Sockets=2 CoresPerSocket=4 ThreadsPerCore=4 Gres=gpu:4",
        "NodeName=n3 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 Gres=gpu:4 CoreSpecCount=1",
    ],
    gres_conf: &[
        "NodeName=n1 Name=gpu File=/dev/nvidia0 Cores=0-1",
        "NodeName=n[2-3] Name=gpu File=/dev/nvidia[0-1] Cores=0-3",
        "NodeName=n[2-3] Name=gpu File=/dev/nvidia[2-3] Cores=4-7",
    ],
    topology_conf: &[],
};

/// Equal nodes on six leaves under two spine switches.
pub const THREE_LEVELS: Fixture = Fixture {
    slurm_conf: &[
        "TopologyPlugin=topology/tree",
        "NodeName=n[1-15] CoresPerSocket=4 Gres=gpu:2",
    ],
    gres_conf: &["Name=gpu File=/dev/nvidia[0-1]"],
    topology_conf: &[
        "SwitchName=leaf1 Nodes=n[1-3]",
        "SwitchName=leaf2 Nodes=n[4-5]",
        "SwitchName=leaf3 Nodes=n[6-9]",
        "SwitchName=leaf4 Nodes=n[10-11]",
        "SwitchName=leaf5 Nodes=n12",
        "SwitchName=leaf6 Nodes=n[13-15]",
        "SwitchName=spine1 Switches=leaf[1-3]",
        "SwitchName=spine2 Switches=leaf[4-6]",
        "SwitchName=root Switches=spine[1-2]",
    ],
};

/// `THREE_LEVELS` with nodes of different weights and core counts.
pub const WEIGHTED_TREE: Fixture = Fixture {
    slurm_conf: &[
        "TopologyPlugin=topology/tree",
        "NodeName=n[1,4] CoresPerSocket=4 Gres=gpu:2 Weight=1",
        "NodeName=n[2-3,5-8] CoresPerSocket=2 Gres=gpu:2 Weight=2",
        "NodeName=n[9-14] CoresPerSocket=8 Gres=gpu:2 Weight=2",
        "NodeName=n15 CoresPerSocket=4 Gres=gpu:2 Weight=3",
    ],
    gres_conf: &["Name=gpu File=/dev/nvidia[0-1]"],
    topology_conf: &[
        "SwitchName=leaf1 Nodes=n[1-3]",
        "SwitchName=leaf2 Nodes=n[4-5]",
        "SwitchName=leaf3 Nodes=n[6-9]",
        "SwitchName=leaf4 Nodes=n[10-11]",
        "SwitchName=leaf5 Nodes=n12",
        "SwitchName=leaf6 Nodes=n[13-15]",
        "SwitchName=spine1 Switches=leaf[1-3]",
        "SwitchName=spine2 Switches=leaf[4-6]",
        "SwitchName=root Switches=spine[1-2]",
    ],
};

/// Two trees and one leaf, with no link between them.
pub const DISJOINT_TREES: Fixture = Fixture {
    slurm_conf: &[
        "TopologyPlugin=topology/tree",
        "NodeName=n[1-5] CoresPerSocket=8 Gres=gpu:2",
        "NodeName=n[6-10] CoresPerSocket=2 Gres=gpu:2",
        "NodeName=n[11-13] CoresPerSocket=4 Gres=gpu:2 Weight=2",
    ],
    gres_conf: &["Name=gpu File=/dev/nvidia[0-1]"],
    topology_conf: &[
        "SwitchName=leaf1 Nodes=n[1-2]",
        "SwitchName=leaf2 Nodes=n[3-5]",
        "SwitchName=leaf3 Nodes=n[6-8]",
        "SwitchName=leaf4 Nodes=n[9-10]",
        "SwitchName=leaf5 Nodes=n[11-13]",
        "SwitchName=root1 Switches=leaf[1-2]",
        "SwitchName=root2 Switches=leaf[3-4]",
    ],
};

/// Leaves at different depths, and nodes that are on two leaves.
pub const IRREGULAR_TREE: Fixture = Fixture {
    slurm_conf: &[
        "TopologyPlugin=topology/tree",
        "NodeName=n[1-12] CoresPerSocket=4 Gres=gpu:2",
    ],
    gres_conf: &["Name=gpu File=/dev/nvidia[0-1]"],
    topology_conf: &[
        "SwitchName=leaf1 Nodes=n[1-3]",
        "SwitchName=leaf2 Nodes=n[2-3]",
        "SwitchName=leaf3 Nodes=n[4-6]",
        "SwitchName=leaf4 Nodes=n[6-7]",
        "SwitchName=leaf5 Nodes=n[8-10]",
        "SwitchName=leaf6 Nodes=n[11-12]",
        "SwitchName=spine1 Switches=leaf[1-2]",
        "SwitchName=spine2 Switches=leaf[3-4]",
        "SwitchName=root1 Switches=spine[1-2],leaf[5-6]",
        "SwitchName=root2 Switches=spine2,leaf5",
    ],
};

/// Two branches of equal size and different depth, listed from the root down.
pub const ROOT_FIRST: Fixture = Fixture {
    slurm_conf: &[
        "TopologyPlugin=topology/tree",
        "NodeName=n[1-12] CoresPerSocket=4 Gres=gpu:2",
    ],
    gres_conf: &["Name=gpu File=/dev/nvidia[0-1]"],
    topology_conf: &[
        "SwitchName=root Switches=spine[1-2]",
        "SwitchName=spine1 Switches=leaf[1-2],middle",
        "SwitchName=spine2 Switches=leaf[4-6]",
        "SwitchName=middle Switches=leaf3",
        "SwitchName=leaf1 Nodes=n[1-2]",
        "SwitchName=leaf2 Nodes=n[3-4]",
        "SwitchName=leaf3 Nodes=n[5-6]",
        "SwitchName=leaf4 Nodes=n[7-8]",
        "SwitchName=leaf5 Nodes=n[9-10]",
        "SwitchName=leaf6 Nodes=n[11-12]",
    ],
};

//! What can be wrong with the files themselves, whatever the hardware.

gresmap_base::rules! {
    /// A key that this release of Slurm does not accept in this place.
    ///
    /// The daemons exit with `Parsing error at unrecognized key`. It is misspelt, belongs to another file or release,
    /// or opens a line that should have continued the one above. In gres.conf it stops every slurmd, even if the line
    /// is for other nodes. The fix corrects the spelling, joins the lines, translates a removed key, or else removes
    /// the pair. If the input comes from a release later than any that gresmap models, it is a warning, with no fix.
    UNKNOWN_KEY = "unknown-key", Error;

    /// Text that is not a `Key=value` pair.
    ///
    /// A space ends a value, so `File=/dev/nvidia[0, 1]` leaves `1]` standing alone, and the daemons exit. The fix
    /// removes the spaces from a list. Put any other value with spaces in double quotes.
    NOT_A_PAIR = "not-a-pair", Error;

    /// A count that is not a whole number.
    ///
    /// Memory is in megabytes and takes no unit, so `RealMemory=256G` stops the daemons. A leading zero makes a number
    /// octal, so `08` does too. The fix writes the plain number.
    NOT_A_NUMBER = "not-a-number", Error;

    /// A list of nodes that cannot be expanded.
    ///
    /// Brackets hold numbers and rising ranges, and must be closed. Before 23.11 no text may follow the last one.
    /// `ALL` is not a name that a node may have.
    BAD_HOST_LIST = "bad-host-list", Error;

    /// Two `NodeName=` lines define the same node.
    ///
    /// Slurm does not merge them, and will not start. Take the node out of one list.
    NODE_DEFINED_TWICE = "node-defined-twice", Error;

    /// A partition or node set names a node that no line defines.
    ///
    /// slurmctld exits with `Invalid node names in partition`.
    /// In an excerpt, or where an included file was not given, it is only advice, and the
    /// nodes are left out. From 24.11 the list may call functions such as `feature{NAME}`, and one that fails is a
    /// warning.
    UNDEFINED_NODE = "undefined-node", Error;

    /// A plugin or setting that this release does not have.
    ///
    /// `select/cons_res` went in 23.11, and `FastSchedule` may only be 1, which is ignored. The fix corrects a plugin's
    /// name, translates a removed setting, or removes the line. An unknown plugin is only a warning if `PluginDir` is
    /// set, since the site may have built it.
    BAD_SETTING = "bad-setting", Error;

    /// A value that its key does not accept.
    ///
    /// It is not one of the key's keywords in this release, or not a boolean, a time, a port or a list of licenses. The
    /// daemons exit. The fix corrects a misspelt keyword.
    BAD_VALUE = "bad-value", Error;

    /// Settings that contradict each other, or a setting that needs another.
    ///
    /// slurmctld exits. Examples are `PreemptMode` without `PreemptType`, `AccountingStorageTRES=gres/gpu` without
    /// slurmdbd, and a billing weight for a resource that is not tracked. In an excerpt, or where an included file was
    /// not given, a setting that is absent is not reported. Slurm's messages include
    /// `slurmdbd is required to run with TRES` and `failed to parse tres weights str`.
    CONFLICTING_SETTINGS = "conflicting-settings", Error;

    /// `CPUs=` is not a product of the node's sockets, cores and threads.
    ///
    /// Slurm resets it to sockets x cores x threads, and the node may come up with a fraction of its CPUs. `Sockets=`
    /// is the node's total, even with `Boards=`: the count per board is `SocketsPerBoard=`. Cores and threads that are
    /// left out count as 1.
    CPUS_RESET = "cpus-reset", Warning;

    /// An item of `Gres=` ends in a field that is neither a count nor a type.
    ///
    /// In slurm.conf a last field that starts with a digit must be a count, so `gpu:2080ti` is dropped, with every
    /// later item of that name. The fix adds `:1`.
    BAD_GRES_ITEM = "bad-gres-item", Warning;

    /// `Gres=` names a resource that `GresTypes` does not list.
    ///
    /// The item is dropped, in silence if there is no `GresTypes` at all. The nodes come up without their GPUs, and
    /// every request for one is rejected. Names are case-sensitive. The fix adds the name to `GresTypes`, or corrects
    /// its case.
    NOT_IN_GRES_TYPES = "not-in-gres-types", Warning;

    /// `GresTypes` has `shard` or `mps`, but not `gpu`.
    ///
    /// Shares divide GPUs, so the daemons exit. The fix adds `gpu`.
    SHARES_WITHOUT_GPU = "shares-without-gpu", Error;

    /// `shard` or `mps` is used without `select/cons_tres`.
    ///
    /// slurmctld exits. The fix changes `SelectType`, which ends every running job when slurmctld restarts.
    SHARES_NEED_CONS_TRES = "shares-need-cons-tres", Error;

    /// A topology does not describe a tree of switches.
    ///
    /// Each switch has either `Nodes=` or `Switches=`, and every switch that is named must be defined, once. From 25.05
    /// a switch may have neither. From 25.11 slurmctld exits with `No switches configured` if the file has no switch.
    BAD_SWITCH = "bad-switch", Error;

    /// A topology does not describe valid blocks for `topology/block`.
    ///
    /// Each of `BlockSizes` is the first size times a power of two, and each block is defined once. Before 25.05 a
    /// block has at least as many nodes as the first size, or else as the first block. From 25.11 slurmctld exits with
    /// `No blocks configured` if the file has no block.
    BAD_BLOCK = "bad-block", Error;

    /// A topology does not describe valid rings for `topology/ring`.
    ///
    /// There is at least one ring. Each is defined once, and has at most 16 nodes. A ring of the default topology
    /// that has no node list crashes slurmd on every node that is not in an earlier ring.
    BAD_RING = "bad-ring", Error;

    /// topology.yaml does not describe valid toruses for `topology/torus3d`.
    ///
    /// A torus or a region has as many nodes as its `dims` have cells. Regions and placements lie within their torus,
    /// and no node is in two toruses.
    BAD_TORUS = "bad-torus", Error;

    /// Slurm cannot load topology.yaml.
    ///
    /// The file is empty or not valid YAML, has an alias or a value of the wrong type, or has a topology without
    /// exactly one type. `nodes` and `children` take a host list, and not a YAML list. The daemons exit.
    BAD_TOPOLOGY_YAML = "bad-topology-yaml", Error;

    /// Slurm ignores a topology file, or a part of one.
    ///
    /// It ignores an unknown or misindented key of topology.yaml, a second document, and before 25.05 the whole file.
    /// The fix corrects a misspelt key. That topology.yaml overrides topology.conf is only advice.
    TOPOLOGY_IGNORED = "topology-ignored", Warning;

    /// `Topology=` names a topology that topology.yaml does not define.
    ///
    /// slurmctld exits. If slurm.conf was given without any other file it is a warning, and in an excerpt advice.
    UNDEFINED_TOPOLOGY = "undefined-topology", Error;

    /// Nothing names a release, and the input has a key, a value or a file that the default release lacks.
    ///
    /// The answers are for the nearest release that has all of them. On the default release the setting is a mistake,
    /// so name the release that you run. A fix that depends on the release is withheld until then.
    RELEASE_INFERRED = "release-inferred", Warning;

    /// A node's `Topology=` does not name a unit that can have the node.
    ///
    /// slurmctld exits with `Invalid node topology specified`. Write `Topology=NAME:UNIT` with a leaf switch or a
    /// block, or remove the key. Without a value, the key takes the next pair as one. 26.11 drains the node instead.
    BAD_NODE_TOPOLOGY = "bad-node-topology", Error;

    /// An included file was not given.
    ///
    /// Whatever it defines is missing from the answers. Add the file to the page. The command line finds it by itself
    /// if it lies under the directory of a file that was named.
    INCLUDE_NOT_GIVEN = "include-not-given", Warning;

    /// A file includes itself, directly or through others.
    ///
    /// Slurm never finishes reading it. The same finding stands for over 2,000 includes, or includes over 32 deep.
    INCLUDE_CYCLE = "include-cycle", Error;

    /// The input is larger than gresmap reads.
    ///
    /// The message gives the limit. What lies past it has no part in the answers.
    PAST_LIMIT = "past-limit", Error;
}

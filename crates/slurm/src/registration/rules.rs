//! What slurmd and slurmctld object to when a node registers.

gresmap_base::rules! {
    /// AutoDetect applies to a node with `State=CLOUD`.
    ///
    /// slurmctld reads gres.conf for a cloud node itself, and cannot detect its GPUs. It logs `Cannot use AutoDetect on
    /// cloud/dynamic node`, and from 22.05 to 23.11.3 it exits. 26.11 allows it. Give the node `AutoDetect=off` and
    /// lines with `File=`.
    AUTODETECT_ON_CLOUD_NODE = "autodetect-on-cloud-node", Warning;

    /// slurmd reports fewer of a resource than `Gres=` counts.
    ///
    /// The node drains with `count reported lower than configured`. slurmd reports only GPUs that have a device file
    /// and a type that `Gres=` has. The fix lists the GPUs that gres.conf leaves out, or lowers the count if the
    /// hardware is not known.
    COUNT_TOO_LOW = "count-too-low", Error;

    /// The total is right, but one type falls short.
    ///
    /// slurmctld compares types in their exact letter case, although slurmd does not. It also stops counting at the
    /// first GPU whose cores it refuses.
    TYPE_COUNT_TOO_LOW = "type-count-too-low", Error;

    /// slurmd reports a type that `Gres=` does not have.
    ///
    /// From 23.11 the node drains. The usual cause is letter case: `A100` in one file and `a100` in the other.
    TYPE_NOT_CONFIGURED = "type-not-configured", Error;

    /// `Cores=` names cores that the node does not have.
    ///
    /// Cores are numbered from 0 to sockets x cores per socket, less one. From 24.11 the node drains, often with no
    /// reason shown. Before, it is a warning: the GPU only loses its affinity. The fix writes the GPU's socket.
    CORES_OUT_OF_RANGE = "cores-out-of-range", Error;

    /// A GPU's cores are not whole sockets.
    ///
    /// From 24.11 the node drains with `doesn't match socket boundaries`. From 25.11 the cores must be one socket, or
    /// all of them. It strikes servers with several NUMA nodes in a socket (NPS2, NPS4, sub-NUMA clustering), because
    /// nvidia-smi and AutoDetect give the NUMA node's cores.
    ///
    /// The fix widens `Cores=` to the socket, and turns AutoDetect off for the node if it was the source. To keep the
    /// finer affinity, generate the files with NUMA nodes as sockets.
    CORES_NOT_A_SOCKET = "cores-not-a-socket", Error;

    /// A `Links=` row has more columns than the node has GPUs.
    ///
    /// From 22.05 the node drains. A doubled comma counts as a column. With AutoDetect, it means that `Gres=` counts
    /// only some of the GPUs.
    LINKS_TOO_LONG = "links-too-long", Error;

    /// A `Links=` value is not a row of whole numbers with one -1.
    ///
    /// slurmd logs an error, drops the links and keeps the GPU. The fix writes the hardware's row, or removes the links.
    LINKS_IGNORED = "links-ignored", Warning;

    /// slurmd cannot use `ChunkSizes=` or `ChunkOrder=`.
    ///
    /// slurmd exits. The sizes ascend, and each divides the next. The order lists each device of the type once. Both
    /// need `File=`, and all of a node's lines of one type must have the same values.
    BAD_CHUNKS = "bad-chunks", Error;

    /// `ChunkSizes=` or `ChunkOrder=` does not fit the node's devices.
    ///
    /// The node drains. The largest size must divide the number of devices of the type, and the order must have an entry
    /// for each. GPUs with `shard` or `mps` cannot have chunks.
    CHUNKS_DO_NOT_FIT = "chunks-do-not-fit", Error;

    /// A line has both `Links=` and `ChunkSizes=`.
    ///
    /// slurmd drops the links, and only the chunks decide which devices a job gets. The fix removes `Links=`.
    LINKS_BESIDE_CHUNKS = "links-beside-chunks", Warning;

    /// An item of `MaxDrainedTres=` is not a limit.
    ///
    /// slurmctld logs an error, and the node stays in service however much of that resource is drained. The count
    /// follows a colon, as in `gres/gpu:1`, and not `=`.
    DRAIN_LIMIT_IGNORED = "drain-limit-ignored", Warning;

    /// The node line counts more CPUs than the machine has.
    ///
    /// The node drains with `Low socket*core*thread count`. Threads were often counted as cores as well.
    TOO_FEW_CPUS = "too-few-cpus", Error;

    /// `RealMemory` is more than the machine has.
    ///
    /// The node drains with `Low RealMemory`. `MemTotal` shrinks with some kernel and firmware updates, so the fix
    /// leaves a margin of 1%.
    TOO_LITTLE_MEMORY = "too-little-memory", Error;

    /// `RestrictedCoresPerGPU` cannot be met.
    ///
    /// Each GPU needs that many cores of its own within its `Cores=`, apart from specialised cores. GPUs with neither
    /// cores nor a type cannot have any.
    TOO_FEW_CORES_TO_RESTRICT = "too-few-cores-to-restrict", Error;

    /// slurmd ignores a line of gres.conf.
    ///
    /// It has no `Name=`, or a name that `GresTypes` does not list.
    LINE_IGNORED = "line-ignored", Warning;

    /// A `File=` or `MultipleFiles=` value cannot be used.
    ///
    /// slurmd exits. The value is a host list of paths, without spaces. `MultipleFiles=` needs two paths or
    /// more, and cannot stand beside `File=`.
    BAD_FILE_LIST = "bad-file-list", Error;

    /// `Count=` is not a number, or not the number of files on its line.
    ///
    /// slurmd exits. A line with `File=` needs no count, so the fix removes it.
    BAD_COUNT = "bad-count", Error;

    /// `Flags=` contradicts itself or the line before.
    ///
    /// slurmd exits. All of a node's lines for one resource must set the same environment variables, and a first line
    /// without `Flags=` sets them all. From 23.02 to 25.11 any other flag has to match as well. The fix puts the flags
    /// on the first line, from which the others inherit them.
    FLAGS_DIFFER = "flags-differ", Error;

    /// A node's lines for one resource are not written alike.
    ///
    /// slurmd exits if only some have `File=`, if only some have `Type=`, or if two have neither. Beside AutoDetect,
    /// bare `Name=gpu` lines are not needed, and the fix removes them.
    LINES_UNALIKE = "lines-unalike", Error;

    /// `Gres=` has both typed and untyped items of one name.
    ///
    /// slurmd exits. The fix counts the GPUs by type.
    TYPED_AND_UNTYPED = "typed-and-untyped", Error;

    /// gres.conf gives GPUs a type, and `Gres=` does not.
    ///
    /// slurmd erases the type, so `--gres=gpu:a100:1` is rejected. The fix adds the type to `Gres=`.
    TYPE_ERASED = "type-erased", Warning;

    /// gres.conf lists more of a resource than the node's `Gres=` counts.
    ///
    /// `Gres=` is the ceiling, and slurmd ignores the rest. The fix raises the count.
    GRES_NOT_ON_NODE_LINE = "gres-not-on-node-line", Warning;

    /// gres.conf names a device file that the node does not have.
    ///
    /// slurmd waits 20 seconds for it and exits. Minor numbers need not start at 0 or run without gaps, and a
    /// wildcard is not expanded. The fix
    /// restores a mistyped file, and removes one for which the node has no GPU.
    DEVICE_FILE_MISSING = "device-file-missing", Error;

    /// gres.conf lists one device file twice for a node.
    ///
    /// slurmd exits. Lines with and without `NodeName=` add up: neither overrides the other.
    DEVICE_FILE_REPEATED = "device-file-repeated", Error;

    /// An `AutoDetect=` setting has no effect.
    ///
    /// The release does not know the value, or it stands on a line that starts with `Name=`.
    AUTODETECT_IGNORED = "autodetect-ignored", Warning;

    /// Two lines give one node different `AutoDetect=` values.
    ///
    /// slurmd exits. A node may have one value of its own, which overrides the file's. The fix removes the later one.
    AUTODETECT_TWICE = "autodetect-twice", Error;

    /// A line's `Cores=` or `Links=` differs from what AutoDetect finds.
    ///
    /// gres.conf cannot override detection. slurmd drops the GPU, and the node drains with a count that is too low.
    /// The fix turns AutoDetect off for the node, so that its lines count.
    DIFFERS_FROM_DETECTED = "differs-from-detected", Warning;

    /// AutoDetect finds GPUs that `Gres=` has no place for.
    ///
    /// slurmd ignores them. `Gres=` must count every GPU, under a type that is part of its detected name.
    DETECTED_GPUS_IGNORED = "detected-gpus-ignored", Warning;

    /// `shard` or `mps` cannot be divided among the GPUs.
    ///
    /// slurmd exits. Shares need GPUs with device files, and either one count for the node or lines with `File=` that
    /// add up to `Gres=`. From 26.11 each type may instead have one line, whose count is for each GPU. The fix makes the
    /// two files' counts agree.
    SHARES_UNDIVIDABLE = "shares-undividable", Error;

    /// A GPU without shares comes before one with shares.
    ///
    /// From 26.11, `shard` or `mps` lines with `Type=` may leave out a type. slurmctld then numbers the shares from the
    /// node's first GPU, so a job with shares blocks the wrong GPU, and its own can be allocated whole to another job.
    /// List the types with shares first in `Gres=`, or give every type shares.
    SHARES_ON_OTHER_GPU = "shares-on-other-gpu", Warning;
}

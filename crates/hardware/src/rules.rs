//! The rules about hardware output.

gresmap_base::rules! {
    /// A line of a command's output cannot be read.
    ///
    /// It was cut short, retyped or damaged in pasting. Whatever else the output says is still used, and nothing is
    /// built on the damaged part. Run the command again with its output sent to a file, and add the file.
    UNREADABLE_OUTPUT = "unreadable-output", Warning;

    /// Two commands count different numbers of GPUs on one machine.
    ///
    /// One output was cut short, or was taken inside a job or container that hides GPUs. The generated files are
    /// marked incomplete. Run both commands as root on the node, outside any job.
    GPU_COUNTS_DISAGREE = "gpu-counts-disagree", Warning;

    /// The output describes some of a node's GPUs, and nothing shows how many it has.
    ///
    /// `xpu-smi discovery -d` prints one device, and XML that is cut short lacks those after the cut. The generated
    /// files are marked incomplete. Add the output of a command that lists every GPU.
    GPU_LIST_PARTIAL = "gpu-list-partial", Warning;

    /// Two outputs say different things of one machine.
    ///
    /// They come from two machines, or from before and after a change. What they dispute is treated as unknown. Put
    /// each machine's output under a `clush -b` header or in a file named after the node.
    SOURCES_DISAGREE = "sources-disagree", Warning;

    /// The driver cannot reach a GPU.
    ///
    /// nvidia-smi prints `Unknown Error` or `GPU is lost` for a GPU that has failed or fallen off the bus. AutoDetect
    /// may then find fewer GPUs than the output lists, and the node drains. Look for `Xid` in `dmesg`, and reset or
    /// reboot the node before writing its gres.conf.
    GPU_UNREADABLE = "gpu-unreadable", Warning;

    /// nvidia-smi, rocm-smi, amd-smi or xpu-smi printed an error instead of the GPUs.
    ///
    /// The driver is not loaded, does not match its library, or finds no device, or the command is not installed. The
    /// node's GPUs are then unknown, not absent: the generated files are marked incomplete and keep the node's existing
    /// lines. Without a driver there are no device files, so slurmd exits or the node drains. Repair the driver and run
    /// the commands again. A missing command on a node that slurm.conf defines without GPUs is only advice.
    SMI_FAILED = "smi-failed", Warning;
}

//! The rules for known log messages.

gresmap_base::rules! {
    /// Slurm said that a node has fewer GPUs than slurm.conf counts.
    ///
    /// At some registration, slurmd had too few GPUs with a device file and a matching type. If the pasted files cause
    /// that, the finding points at the cause. If they are sound, slurmd is not using them, or the drain is left over
    /// from before they were fixed: a good registration does not clear it.
    LOGGED_COUNT_TOO_LOW = "logged-count-too-low", Warning;

    /// Slurm refused a GPU's cores.
    ///
    /// They are out of range, which usually means OS CPU ids, or from 24.11 they are not whole sockets.
    LOGGED_CORES_REFUSED = "logged-cores-refused", Warning;

    /// Slurm refused a GPU's `Links=`, or found it at odds with AutoDetect.
    ///
    /// A row needs one number for each of the node's GPUs, with exactly one -1.
    LOGGED_LINKS_REFUSED = "logged-links-refused", Warning;

    /// Slurm said that a node's CPUs or memory are not as its line has them.
    ///
    /// With too few, the node drains. Any other difference is only logged, but misplaces GPUs among the cores.
    /// If the message states the real values, the finding gives them as pairs for the node line.
    LOGGED_NODE_DIFFERS = "logged-node-differs", Warning;

    /// slurmd said that it is leaving GPUs out.
    ///
    /// `Gres=` counts fewer than gres.conf or AutoDetect gives, or counts them under another type.
    LOGGED_GPUS_IGNORED = "logged-gpus-ignored", Warning;

    /// slurmd could not use AutoDetect.
    ///
    /// It was built without the vendor's library, the library is not installed, or the driver was not loaded. From
    /// 22.05 slurmd goes on with no GPUs, and the node drains with a count of 0. Nothing in the files shows this.
    LOGGED_NO_DETECTION = "logged-no-detection", Warning;

    /// slurmd did not find a device file.
    ///
    /// The message names gres.conf, but it is the device that is missing. The driver creates /dev/nvidiaN on first
    /// use, so at boot slurmd may come too early.
    LOGGED_DEVICE_MISSING = "logged-device-missing", Warning;

    /// A daemon refused its configuration and exited.
    ///
    /// With the files pasted, the finding points at the line.
    LOGGED_FILE_REFUSED = "logged-file-refused", Warning;

    /// A node's GPU count changed while jobs held its GPUs.
    ///
    /// A GPU failed, or `Gres=` was edited. Before 2.6.7 slurmctld could abort when such a job ended. Today a lower
    /// report drains the node, and an edited count ends the jobs when slurmctld restarts.
    LOGGED_COUNT_CHANGED = "logged-count-changed", Warning;

    /// A job gave back more GPUs than slurmctld had counted as in use.
    ///
    /// The counters were rebuilt under running jobs, typically by a restart of slurmctld. It drains no node. The flood
    /// of `topo gres count underflow` was fixed in 18.08.6, and rarer cases in 19.05.5, 21.08.0 and 24.05.0.
    LOGGED_UNDERFLOW = "logged-underflow", Warning;

    /// A step requested resources that its job does not hold.
    ///
    /// Usually srun's options exceed the job's, or `SLURM_*` variables were inherited from another job. Rarely the job
    /// started with other GPUs than it requested, because `Links=` has its -1 in another GPU's column. AutoDetect
    /// produced that before 21.08 on machines whose minor numbers run against PCI order.
    LOGGED_STEP_SHORT = "logged-step-short", Warning;

    /// Slurm did not understand a request's GRES.
    ///
    /// Its name is not in `GresTypes`, or its syntax is wrong. gresmap tries the logged request on the pasted files.
    /// Before 19.05, a type that starts with a digit was read as a count.
    LOGGED_REQUEST_INVALID = "logged-request-invalid", Warning;

    /// Slurm found no node that could ever run a request.
    ///
    /// Type the request into the what-if, which names the constraint that blocks it.
    LOGGED_REQUEST_UNFIT = "logged-request-unfit", Warning;

    /// A node has another slurm.conf than the controller.
    ///
    /// It was not copied there, or slurmd was not restarted after it was.
    LOGGED_CONF_DIFFERS = "logged-conf-differs", Warning;

    /// A job's output has an error of NCCL, CUDA, PyTorch, MPI or srun.
    ///
    /// Given the job's script too, `gresmap allocate` and the page's Tickets tab say whether its placement accounts for
    /// the error.
    LOGGED_JOB_ERROR = "logged-job-error", Warning;

    /// Messages that look alarming and do no harm.
    ///
    /// GeForce cards do not list their memory clocks, and a `Gres=` without a type makes slurmd drop the detected one.
    LOGGED_HARMLESS = "logged-harmless", Advice;

    /// Errors in the log that gresmap does not know.
    ///
    /// They are counted so that nobody takes the log to be clean. gresmap knows only those about GPUs and nodes.
    LOGGED_OTHER_ERROR = "logged-other-error", Advice;
}

//! The findings about files that cannot be part of one cluster.

gresmap_base::rules! {
    /// The input has more than one slurm.conf.
    ///
    /// They are never merged. The answers are for the first, the files of the others are set aside, and no fix is
    /// offered. Give one cluster's files at a time. `gresmap check` separates files by their directories, and checks
    /// each cluster. It is a warning if the files are the nodes' own copies of one slurm.conf, and they differ.
    SEVERAL_CLUSTERS = "several-clusters", Error;

    /// There are several gres.conf files, and nothing says which nodes have this one.
    ///
    /// Each slurmd reads one gres.conf, so they are never merged. This one is set aside, and no fix is offered. Put it
    /// in a directory that is named after its node or host list, such as `gpu[01-04]/gres.conf`.
    GRES_CONF_UNASSIGNED = "gres-conf-unassigned", Warning;
}

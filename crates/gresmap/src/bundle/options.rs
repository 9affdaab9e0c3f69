//! What a bundle keeps of its input.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BundleOptions {
    pub scope: BundleScope,
    /// Every node gets a placeholder name that keeps its sort order.
    pub renames_hosts: bool,
}

/// The results that a bundle reproduces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BundleScope {
    /// The user view: the idle cluster with the real names of accounts and QOS, and the site's text.
    Users,
    /// The map and the what-if requests.
    Cluster,
    /// Also the findings about log messages, the comparisons, the generated files and the replay.
    Everything,
}

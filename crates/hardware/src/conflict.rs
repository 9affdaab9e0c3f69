//! The properties on which two outputs of one machine can disagree.

/// A property that two merged outputs give different values for. It displays as a noun phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum MergeConflict {
    #[strum(to_string = "a GPU's name")]
    GpuName,
    #[strum(to_string = "a GPU's minor number")]
    GpuMinor,
    #[strum(to_string = "a GPU's PCI address")]
    GpuAddress,
    #[strum(to_string = "a GPU's CPUs")]
    GpuCpus,
    #[strum(to_string = "a GPU's NUMA node")]
    GpuNumaNode,
    #[strum(to_string = "a MIG slice")]
    MigDevice,
    #[strum(to_string = "the links")]
    Links,
    #[strum(to_string = "the number of CPUs")]
    CpuCount,
    #[strum(to_string = "the CPUs of a NUMA node")]
    NumaCpus,
    #[strum(to_string = "the memory")]
    Memory,
}

//! The provenance of a section of input.

/// The nodes, host and file that a section says it comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Origin<T> {
    /// The host list in the section's clush header or pdsh prefix.
    pub hostlist: Option<T>,
    /// The host that ran the command, according to the prompt.
    pub host: Option<T>,
    /// The file path, from the prompt, a grep prefix or the source's name.
    pub file: Option<T>,
}

/// Maps a host list to the one that replaces it.
pub type HostlistMapper<'a> = &'a dyn Fn(&str) -> String;

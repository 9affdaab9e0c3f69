//! The values of the options that distribute a step's tasks and bind them to CPUs.

use strum::EnumString;

/// The value of `--distribution`. A field is `None` if it was not given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Distribution {
    /// Ranks are assigned to nodes round-robin, and not in consecutive blocks.
    pub is_cyclic_over_nodes: Option<bool>,
    pub sockets: Option<SocketDistribution>,
    /// `pack` or `nopack`.
    pub packs_nodes: Option<bool>,
    /// `plane=N`: the number of consecutive tasks that a node gets in each round.
    pub plane_size: Option<u32>,
    /// `arbitrary`: `--nodelist` names the node of each rank.
    pub is_arbitrary: bool,
}

impl Distribution {
    /// Whether a step takes as few nodes as its CPUs need. `packs_by_default` is `CR_Pack_Nodes`.
    pub(crate) fn minimizes_node_count(self, packs_by_default: bool) -> bool {
        self.packs_nodes.unwrap_or(packs_by_default) && self.is_cyclic_over_nodes != Some(true)
    }
}

/// The second level of `--distribution`: the order of tasks over a node's sockets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum SocketDistribution {
    Block,
    /// Each task is on the next socket.
    Cyclic,
    /// Each CPU of a task is on the next socket.
    #[strum(serialize = "fcyclic")]
    FullyCyclic,
}

/// The value of `--hint`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Hint {
    ComputeBound,
    MemoryBound,
    Multithread,
    #[strum(serialize = "nomultithread")]
    NoMultithread,
}

/// What a job reserves for the system on each node, in place of the node's specialized cores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specialization {
    /// `--core-spec`.
    Cores(u32),
    /// `--thread-spec`. The count is positive.
    Threads(u32),
}

impl Distribution {
    /// Parses `plane=size`, or `levels[,flag]`, or a flag alone.
    pub(super) fn parse(value: &str) -> Option<Self> {
        let value = value.to_ascii_lowercase();
        let mut distribution = Self::default();
        if let Some(size) = value.strip_prefix("plane=") {
            distribution.plane_size = Some(size.parse().ok().filter(|&size| size > 0)?);
            distribution.sockets = Some(SocketDistribution::Block);
            return Some(distribution);
        }
        let (levels, flag) = value.split_once(',').unwrap_or((&value, ""));
        match levels {
            "arbitrary" | "hostfile" => distribution.is_arbitrary = true,
            "pack" | "nopack" => distribution.packs_nodes = Some(levels == "pack"),
            _ => distribution.set_levels(levels)?,
        }
        match flag {
            "" => {}
            "pack" | "nopack" => distribution.packs_nodes = Some(flag == "pack"),
            _ => return None,
        }
        Some(distribution)
    }

    /// Applies `nodes[:sockets[:cores]]`, in which `*` is a level's default. task/affinity ignores
    /// the third level.
    fn set_levels(&mut self, text: &str) -> Option<()> {
        let mut levels = text.split(':').filter(|level| !level.is_empty());
        self.is_cyclic_over_nodes = match levels.next()? {
            "*" | "block" => Some(false),
            "cyclic" => Some(true),
            _ => return None,
        };
        for (index, level) in levels.enumerate() {
            let distribution = match level {
                _ if index > 1 => return None,
                "*" => SocketDistribution::Cyclic,
                _ => level.parse().ok()?,
            };
            self.sockets.get_or_insert(distribution);
        }
        Some(())
    }
}

//! The configuration files, and which of them a line belongs to.

use gresmap_base::{FileId, Line};

use super::identifying_keys::GRES_CONF_ONLY_KEYS;
use super::lookup::{contains_key, is_slurm_conf_leading_key};
use super::table::KeyTable;
use crate::syntax::{ConfigFile, parse_keys};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConfigKind {
    Slurm,
    Gres,
    Cgroup,
    Topology,
    TopologyYaml,
}

impl ConfigKind {
    pub const ALL: [Self; 5] = [
        Self::Slurm,
        Self::Gres,
        Self::Cgroup,
        Self::Topology,
        Self::TopologyYaml,
    ];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Slurm => "slurm.conf",
            Self::Gres => "gres.conf",
            Self::Cgroup => "cgroup.conf",
            Self::Topology => "topology.conf",
            Self::TopologyYaml => "topology.yaml",
        }
    }

    /// Parses text that was inferred in place of a missing file of this kind.
    pub fn parse_generated(self, text: &str) -> ConfigFile {
        let id = FileId::Generated {
            file_index: self as u32,
        };
        self.parse_file(&Line::split(text, 0), id)
    }

    /// Parses `lines` in the syntax of this kind of file.
    pub fn parse_file(self, lines: &[Line], id: FileId) -> ConfigFile {
        if self == Self::TopologyYaml {
            ConfigFile::parse_yaml(lines, id)
        } else {
            ConfigFile::parse(lines, id)
        }
    }

    /// The file that `line` belongs to, if its keys identify one.
    pub fn detect_from_line(line: &str) -> Option<Self> {
        let keys = parse_keys(line);
        let first_key = keys.first()?;
        if is_gres_conf_line(&keys) {
            Some(Self::Gres)
        } else if KeyTable::Topology.contains(first_key) {
            Some(Self::Topology)
        } else if KeyTable::Cgroup.contains(first_key) {
            Some(Self::Cgroup)
        } else if is_slurm_conf_leading_key(first_key) {
            Some(Self::Slurm)
        } else {
            None
        }
    }
}

/// `keys` must not be empty.
fn is_gres_conf_line(keys: &[&str]) -> bool {
    if !keys[0].eq_ignore_ascii_case("NodeName") && is_slurm_conf_leading_key(keys[0]) {
        return false;
    }
    // A node line with one misplaced key, such as `Cores=`, is still a node line.
    let gres_key_count = keys
        .iter()
        .filter(|key| contains_key(GRES_CONF_ONLY_KEYS, key))
        .count();
    let other_key_count = keys[1..]
        .iter()
        .filter(|key| !KeyTable::Gres.contains(key))
        .count();
    gres_key_count > other_key_count || contains_key(keys, "Name")
}

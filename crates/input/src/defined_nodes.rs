//! The node names that the input defines, against which paths and labels are matched.

use gresmap_slurm::hostlist::{self, MAX_NAMES};
use gresmap_slurm::schema::ConfigKind;
use rustc_hash::FxHashSet;

use crate::parsed::{ParsedSection, SectionContent};
use crate::paste::SectionKind;
use crate::paths;

#[derive(Debug, Default)]
pub struct DefinedNodes {
    names: FxHashSet<String>,
}

impl DefinedNodes {
    /// Collects the nodes of slurm.conf and of scontrol's output.
    pub fn from_sections<'a>(sections: impl Iterator<Item = &'a ParsedSection>) -> Self {
        let mut nodes = Self::default();
        let mut remaining_count = MAX_NAMES * 4;
        for section in sections {
            match &section.content {
                SectionContent::Snapshot(snapshot) => {
                    let names = snapshot.nodes.iter().map(|node| node.name.clone());
                    nodes.names.extend(names);
                }
                SectionContent::Config(file)
                    if section.kind == SectionKind::Config(Some(ConfigKind::Slurm)) =>
                {
                    for list in file.list_values("NodeName") {
                        nodes.add_hostlist(list, &mut remaining_count);
                    }
                }
                _ => {}
            }
        }
        nodes
    }

    /// `remaining_count` bounds the work that repeated large host lists cause.
    fn add_hostlist(&mut self, list: &str, remaining_count: &mut usize) {
        if *remaining_count == 0 || list.eq_ignore_ascii_case("DEFAULT") {
            return;
        }
        let names = hostlist::expand(list).unwrap_or_default();
        *remaining_count = remaining_count.saturating_sub(names.len());
        self.names.extend(names);
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Whether `list` is a host list with a defined node.
    pub fn contains_any(&self, list: &str) -> bool {
        if !list.contains(['[', ',']) {
            return self.names.contains(list);
        }
        hostlist::is_hostlist(list)
            && hostlist::expand(list)
                .is_ok_and(|names| names.iter().any(|name| self.names.contains(name)))
    }

    /// Returns what `name` has besides a defined node: nothing, or the rest of a domain name.
    pub(crate) fn strip_node_name<'a>(&self, name: &'a str) -> &'a str {
        match name.split_once('.') {
            _ if self.contains_any(name) => "",
            Some((short_name, rest)) if self.contains_any(short_name) => rest,
            _ => name,
        }
    }

    /// Returns the node name or host list that a component of `path` has, from the last one back.
    pub fn find_in_path<'a>(&self, path: &'a str) -> Option<&'a str> {
        paths::list_name_candidates(path).find(|name| self.contains_any(name))
    }
}

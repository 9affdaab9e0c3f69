//! The lines of an existing gres.conf that the generated one must preserve.

use gresmap_slurm::config::{GresConf, GresLine, SlurmConf, is_shared_gres};
use gresmap_slurm::hostlist;
use gresmap_slurm::syntax::quote_value;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::existing::get_effective_autodetect;

/// Selects the parts of an existing gres.conf that are not regenerated.
pub(super) struct LineFilter<'a> {
    pub slurm_conf: &'a SlurmConf,
    /// The nodes whose GPU lines are generated.
    pub regenerated_nodes: FxHashSet<&'a str>,
    /// Those of them whose shared GRES a MIG plan decides.
    pub mig_planned_nodes: FxHashSet<&'a str>,
    /// The nodes on which the release does not allow AutoDetect.
    pub cloud_nodes: &'a FxHashSet<&'a str>,
    pub replaces_shared_gres: bool,
}

#[derive(Default)]
pub(super) struct PreservedLines {
    /// Each ends with a line break.
    pub lines: Vec<String>,
    /// The cloud nodes whose `AutoDetect=` was removed, and whose GPUs are not generated.
    pub undetected_nodes: Vec<String>,
}

impl LineFilter<'_> {
    /// Every line of `gres_conf` except those about the GPUs of the regenerated nodes. A line that
    /// also applies to other nodes is restricted to them.
    pub fn collect_lines(&self, gres_conf: &GresConf) -> PreservedLines {
        // A global `AutoDetect=` gets a host list, and two values for one node are an error.
        let overriding_nodes: FxHashSet<String> = gres_conf
            .lines
            .iter()
            .filter(|line| has_node_name(line) && get_effective_autodetect(line).is_some())
            .flat_map(|line| self.list_nodes(line))
            .collect();
        let mut preserved = PreservedLines::default();
        for lines in gres_conf
            .lines
            .chunk_by(|left, right| left.hostlist == right.hostlist)
        {
            let mut remaining_nodes = self.list_nodes(&lines[0]);
            remaining_nodes.retain(|name| !self.regenerated_nodes.contains(name.as_str()));
            let remaining_list = hostlist::compress(&remaining_nodes);
            for line in lines {
                let mut nodes = remaining_nodes.iter().map(String::as_str);
                if has_node_name(line) {
                    self.add_autodetect(&mut preserved, line, &mut nodes);
                } else {
                    let mut nodes = nodes.filter(|&name| !overriding_nodes.contains(name));
                    self.add_autodetect(&mut preserved, line, &mut nodes);
                }
                self.add_devices(&mut preserved, line, &remaining_list);
            }
        }
        preserved
    }

    /// Adds the `AutoDetect=` of `line` for those of `nodes` that may have it, as its own line.
    fn add_autodetect(
        &self,
        preserved: &mut PreservedLines,
        line: &GresLine,
        nodes: &mut dyn Iterator<Item = &str>,
    ) {
        let Some(pair) = get_effective_autodetect(line) else {
            return;
        };
        let (cloud_nodes, other_nodes): (Vec<&str>, Vec<&str>) =
            nodes.partition(|name| !pair.contains_item("off") && self.cloud_nodes.contains(name));
        preserved
            .undetected_nodes
            .extend(cloud_nodes.into_iter().map(str::to_owned));
        preserved.add_line(Some(&hostlist::compress(other_nodes)), &pair.to_string());
    }

    /// Adds the other pairs of `line`. `remaining_list` has its nodes that are not regenerated.
    fn add_devices(&self, preserved: &mut PreservedLines, line: &GresLine, remaining_list: &str) {
        let is_regenerated = line.name().is_none_or(|name| {
            name.contains_item("gpu") || (self.replaces_shared_gres && is_shared_gres(&name.value))
        });
        let unplanned_list;
        let list = if is_regenerated {
            Some(remaining_list)
        } else if !self.mig_planned_nodes.is_empty()
            && line.name().is_some_and(|name| is_shared_gres(&name.value))
        {
            let mut names = self.list_nodes(line);
            names.retain(|name| !self.mig_planned_nodes.contains(name.as_str()));
            unplanned_list = hostlist::compress(names);
            Some(unplanned_list.as_str())
        } else {
            line.hostlist.as_deref()
        };
        let attributes = line
            .entry
            .pairs()
            .filter(|pair| !pair.has_key("NodeName") && !pair.has_key("AutoDetect"))
            .join(" ");
        preserved.add_line(list, &attributes);
    }

    fn list_nodes(&self, line: &GresLine) -> Vec<String> {
        if let Some(list) = &line.hostlist {
            return hostlist::expand(list).unwrap_or_default();
        }
        self.slurm_conf
            .node_ids()
            .map(|node| self.slurm_conf.node_name(node).to_owned())
            .collect()
    }
}

impl PreservedLines {
    /// A `list` of `None` means every node. Nothing is added for an empty list or no attributes.
    fn add_line(&mut self, list: Option<&str>, attributes: &str) {
        if attributes.is_empty() || list == Some("") {
            return;
        }
        self.lines.push(match list {
            Some(list) => format!("NodeName={} {attributes}\n", quote_value(list)),
            None => format!("{attributes}\n"),
        });
    }
}

fn has_node_name(line: &GresLine) -> bool {
    line.entry.first_pair().has_key("NodeName")
}

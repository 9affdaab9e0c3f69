//! Derives the blocks of topology/block from the NVLink domains that span several nodes.

use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::config::topology::{BlockLayout, Topology, TopologyLayout};
use gresmap_slurm::hostlist;
use gresmap_slurm::schema::KeyTable;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::target::GenerationTarget;

const BLOCK_NAME_PREFIX: &str = "nvl";
/// The block of the nodes that have no NVLink domain.
const REMAINDER_BLOCK_NAME: &str = "other";

#[derive(Debug)]
pub(crate) struct Block {
    pub name: String,
    pub node_names: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct BlockPlan {
    /// Empty if no NVLink domain has several nodes. The admin's blocks come first, in their order.
    pub blocks: Vec<Block>,
    /// The value of `BlockSizes`. It is empty if the admin's is, or the release lacks the key.
    pub sizes: Vec<usize>,
    /// The nodes whose hardware has NVLink domains, and whose own domain the input does not give.
    pub undetermined_nodes: Vec<String>,
    /// Each is a sentence without its first capital, as it follows `CHECK:`.
    pub notes: Vec<String>,
}

/// The admin's first topology with blocks.
pub(crate) fn find_block_topology(slurm_conf: &SlurmConf) -> Option<(&Topology, &BlockLayout)> {
    let mut topologies = slurm_conf.topologies.iter();
    topologies.find_map(|topology| match &topology.layout {
        TopologyLayout::Block(layout) if !layout.blocks.is_empty() && !layout.is_assumed => {
            Some((topology, layout))
        }
        _ => None,
    })
}

impl BlockPlan {
    /// Each of `domains` has the names of the nodes in one NVLink domain.
    pub(super) fn new(
        domains: &[Vec<String>],
        targets: &[GenerationTarget],
        slurm_conf: &SlurmConf,
    ) -> Self {
        let target_names: FxHashSet<&String> = targets
            .iter()
            .flat_map(|target| &target.node_names)
            .collect();
        let is_defined =
            |name: &&String| target_names.contains(name) || slurm_conf.node_index(name).is_some();
        let domains: Vec<Vec<&String>> = domains
            .iter()
            .map(|names| names.iter().filter(is_defined).collect_vec())
            .filter(|names| !names.is_empty())
            .collect();
        let mut plan = Self {
            undetermined_nodes: list_undetermined_nodes(&domains, targets),
            ..Self::default()
        };
        if domains.iter().all(|names| names.len() == 1) {
            return plan;
        }
        match find_block_topology(slurm_conf) {
            Some((_, layout)) => plan.update_blocks(layout, &domains, slurm_conf),
            None => plan.create_blocks(&domains, targets, slurm_conf),
        }
        plan
    }

    fn create_blocks(
        &mut self,
        domains: &[Vec<&String>],
        targets: &[GenerationTarget],
        slurm_conf: &SlurmConf,
    ) {
        self.add_blocks(domains.iter());
        let sizes = domains.iter().map(Vec::len);
        let (min_size, max_size) = sizes.minmax().into_option().unwrap_or_default();
        let needs_full_blocks = slurm_conf.release.features().requires_topology_members;
        let base_size = if needs_full_blocks {
            min_size
        } else {
            max_size
        };
        let sizes_key = KeyTable::Topology.find_spec("BlockSizes");
        if sizes_key.is_some_and(|spec| spec.releases.contains(slurm_conf.release)) {
            self.sizes = vec![base_size];
        } else {
            // The first block then gives the size.
            self.blocks.sort_by_key(|block| block.node_names.len());
        }
        if base_size < max_size {
            self.notes.push(format!(
                "the block size is that of the smallest domain, because Slurm {} refuses a smaller \
                 block. A job of more than {base_size} nodes can then span domains.",
                slurm_conf.release
            ));
        }

        let node_names = self.list_stranded_nodes(targets, slurm_conf);
        if node_names.is_empty() {
            return;
        }
        let nodes = hostlist::compress(&node_names);
        if needs_full_blocks && node_names.len() < base_size {
            self.notes.push(format!(
                "a job runs on {nodes} only if no node of its partition's blocks could serve it, and \
                 those nodes are too few for a block on Slurm {}. Give them a partition of their own.",
                slurm_conf.release
            ));
        } else {
            self.notes.push(format!(
                "the block {REMAINDER_BLOCK_NAME} is no NVLink domain. Without it, a job would run \
                 on {nodes} only if no node of its partition's blocks could serve it."
            ));
            let name = REMAINDER_BLOCK_NAME.to_owned();
            self.blocks.push(Block { name, node_names });
        }
    }

    /// Keeps each block of `layout` for the domain that has most of its nodes. Only nodes of another
    /// domain leave it, so blocks that divide a domain and nodes of no known domain stay.
    fn update_blocks(
        &mut self,
        layout: &BlockLayout,
        domains: &[Vec<&String>],
        slurm_conf: &SlurmConf,
    ) {
        let mut domain_by_name: FxHashMap<&str, usize> = FxHashMap::default();
        for (index, names) in domains.iter().enumerate() {
            domain_by_name.extend(names.iter().map(|name| (name.as_str(), index)));
        }
        let mut block_by_domain = vec![None; domains.len()];
        let mut kept_names = FxHashSet::default();
        for (block_index, unit) in layout.blocks.iter().enumerate() {
            let nodes = unit.node_indexes.iter();
            let mut names = nodes.map(|&node| slurm_conf.node_name(node)).collect_vec();
            let counts = names
                .iter()
                .filter_map(|name| domain_by_name.get(name))
                .counts();
            let majority = counts
                .into_iter()
                .max_by_key(|&(&domain, count)| (count, std::cmp::Reverse(domain)));
            if let Some((&domain, _)) = majority {
                block_by_domain[domain].get_or_insert(block_index);
                names.retain(|name| domain_by_name.get(name).is_none_or(|&own| own == domain));
            }
            kept_names.extend(names.iter().copied());
            self.blocks.push(Block {
                name: unit.name.to_string(),
                node_names: names.into_iter().map(str::to_owned).collect(),
            });
        }
        let mut new_domains = Vec::new();
        for (names, block_index) in domains.iter().zip(block_by_domain) {
            let Some(block_index) = block_index else {
                new_domains.push(names);
                continue;
            };
            let missing_names = names
                .iter()
                .filter(|name| !kept_names.contains(name.as_str()));
            self.blocks[block_index]
                .node_names
                .extend(missing_names.map(|&name| name.clone()));
        }
        self.add_blocks(new_domains.into_iter());
        self.sizes.clone_from(&layout.sizes);
        self.undetermined_nodes
            .retain(|name| !kept_names.contains(name.as_str()));
    }

    /// Appends a block for each of `domains`, with a name that no other block has.
    fn add_blocks<'a>(&mut self, domains: impl Iterator<Item = &'a Vec<&'a String>>) {
        let used_names: FxHashSet<String> =
            self.blocks.iter().map(|block| block.name.clone()).collect();
        let block_names = (self.blocks.len() + 1..)
            .map(|number| format!("{BLOCK_NAME_PREFIX}{number}"))
            .filter(|name| !used_names.contains(name));
        for (node_names, name) in domains.zip(block_names) {
            let node_names = node_names.iter().map(|&name| name.clone()).collect();
            self.blocks.push(Block { name, node_names });
        }
    }

    /// The nodes in no block that share a partition with one. Slurm selects them there only
    /// for a job that no node of a block has resources for.
    fn list_stranded_nodes(
        &self,
        targets: &[GenerationTarget],
        slurm_conf: &SlurmConf,
    ) -> Vec<String> {
        let mut covered_names: FxHashSet<&str> = self
            .blocks
            .iter()
            .flat_map(|block| &block.node_names)
            .map(String::as_str)
            .collect();
        let mut names: Vec<&str> = Vec::new();
        for partition in &slurm_conf.partitions {
            let nodes = partition.node_indexes.iter();
            let members = nodes.map(|&node| slurm_conf.node_name(node));
            if members.clone().any(|name| covered_names.contains(name)) {
                names.extend(members);
            }
        }
        // The generated partition has every node.
        if slurm_conf.statements.partitions.is_empty() {
            names.extend(slurm_conf.node_ids().map(|node| slurm_conf.node_name(node)));
            let target_names = targets.iter().flat_map(|target| &target.node_names);
            names.extend(target_names.map(String::as_str));
        }
        covered_names.extend(self.undetermined_nodes.iter().map(String::as_str));
        names.retain(|&name| covered_names.insert(name));
        names.into_iter().map(str::to_owned).collect()
    }
}

fn list_undetermined_nodes(domains: &[Vec<&String>], targets: &[GenerationTarget]) -> Vec<String> {
    let known_names: FxHashSet<&String> = domains.iter().flatten().copied().collect();
    let mut undetermined_names = Vec::new();
    for target in targets.iter().filter(|target| target.is_named) {
        let names = &target.node_names;
        let has_domains = !target.machine.list_nvlink_domains().is_empty()
            || names.iter().any(|name| known_names.contains(name));
        if has_domains {
            let unknown_names = names.iter().filter(|name| !known_names.contains(name));
            undetermined_names.extend(unknown_names.cloned());
        }
    }
    undetermined_names
}

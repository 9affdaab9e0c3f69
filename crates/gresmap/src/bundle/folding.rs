//! Writes an output that many nodes have in common once, as `clush -b` does, so that the size of a
//! bundle follows the kinds of node and not their number.

use gresmap_input::paste::format_clush_header;
use gresmap_slurm::hostlist;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// An input with more hardware outputs than this has its labelled ones folded.
pub(super) const MAX_UNFOLDED_OUTPUTS: usize = 256;

#[derive(Default)]
pub(super) struct FoldedOutputs {
    output_counts_by_label: FxHashMap<String, usize>,
    groups: FxHashMap<OutputKey, OutputGroup>,
}

#[derive(PartialEq, Eq, Hash)]
struct OutputKey {
    /// The index of the output among those of its nodes.
    output_index: usize,
    text: String,
}

struct OutputGroup {
    /// The index of the group, in order of creation.
    group_index: usize,
    node_names: Vec<String>,
}

impl FoldedOutputs {
    /// Adds `text`, the next output of the nodes in the host list `label`.
    pub fn add_output(&mut self, label: String, text: String) {
        let node_names = hostlist::expand(&label).unwrap_or_default();
        let output_count = self.output_counts_by_label.entry(label).or_default();
        let key = OutputKey {
            output_index: *output_count,
            text,
        };
        *output_count += 1;
        let group_index = self.groups.len();
        let group = self.groups.entry(key).or_insert(OutputGroup {
            group_index,
            node_names: Vec::new(),
        });
        group.node_names.extend(node_names);
    }

    /// Keeps the order of each node's outputs.
    pub fn format_outputs(&self) -> String {
        self.groups
            .iter()
            .sorted_by_key(|(key, group)| (key.output_index, group.group_index))
            .map(|(key, group)| {
                let header = format_clush_header(&hostlist::compress(&group.node_names));
                format!("{header}\n{}\n", key.text)
            })
            .collect()
    }
}

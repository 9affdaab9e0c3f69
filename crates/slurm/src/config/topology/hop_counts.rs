//! The distances between the switches of a tree.

use std::collections::VecDeque;

use super::model::Switch;

impl Switch {
    /// Whether both switches are linked to the same ones, and so are equally far from any other.
    pub fn has_same_links(&self, other: &Self) -> bool {
        self.neighbour_indexes == other.neighbour_indexes
    }
}

/// Caches the last breadth-first search, which also serves each switch with the same links.
pub struct HopCounts<'a> {
    switches: &'a [Switch],
    start_index: Option<usize>,
    counts: Vec<Option<u64>>,
}

impl<'a> HopCounts<'a> {
    pub fn new(switches: &'a [Switch]) -> Self {
        Self {
            switches,
            start_index: None,
            counts: Vec::new(),
        }
    }

    /// The number of hops from the switch at `start_index` to each switch, or `None` if there is
    /// no path.
    pub fn compute_from(&mut self, start_index: usize) -> &[Option<u64>] {
        let start = &self.switches[start_index];
        match self.start_index.replace(start_index) {
            Some(previous_index) if self.switches[previous_index].has_same_links(start) => {
                self.counts.swap(previous_index, start_index);
            }
            _ => self.counts = compute_hop_counts(self.switches, start_index),
        }
        &self.counts
    }
}

fn compute_hop_counts(switches: &[Switch], start_index: usize) -> Vec<Option<u64>> {
    let mut hop_counts = vec![None; switches.len()];
    hop_counts[start_index] = Some(0);
    let mut queue = VecDeque::from([(start_index, 0)]);
    while let Some((index, hop_count)) = queue.pop_front() {
        for &neighbour in &switches[index].neighbour_indexes {
            if hop_counts[neighbour].is_none() {
                hop_counts[neighbour] = Some(hop_count + 1);
                queue.push_back((neighbour, hop_count + 1));
            }
        }
    }
    hop_counts
}

#[cfg(test)]
mod tests {
    use super::super::tree::link_switches;
    use super::*;

    #[test]
    fn cached_counts_equal_a_new_search() {
        // Switches 4 and 5 are above 0 to 2, 6 is above 3, 7 is the root, and 8 and 9 are isolated.
        let mut switches = vec![Switch::default(); 10];
        switches[4].child_indexes = vec![0, 1, 2];
        switches[5].child_indexes = vec![0, 1, 2];
        switches[6].child_indexes = vec![3];
        switches[7].child_indexes = vec![4, 5, 6];
        link_switches(&mut switches).unwrap();
        let mut hop_counts = HopCounts::new(&switches);
        for start_index in [0, 1, 2, 2, 0, 3, 4, 5, 6, 7, 8, 9] {
            let expected = compute_hop_counts(&switches, start_index);
            assert_eq!(hop_counts.compute_from(start_index), expected);
        }
        assert_eq!(hop_counts.compute_from(0)[3], Some(4));
        assert_eq!(hop_counts.compute_from(1)[8], None);
    }
}

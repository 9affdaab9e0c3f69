//! The cores of one node that are held by jobs under `OverSubscribe`.

use gresmap_base::IdSet;

use super::rows::RowId;
use crate::CoreIndex;

/// The cores of one job that other jobs may hold too.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SharedCores {
    pub partition_index: usize,
    pub row: RowId,
    pub(super) cores: IdSet<CoreIndex>,
}

/// One entry for each job that shares cores.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct SharedCoreList(pub Vec<SharedCores>);

impl SharedCoreList {
    pub fn contains_core(&self, core: CoreIndex) -> bool {
        self.0.iter().any(|entry| entry.cores.contains(core))
    }

    pub fn contains_partition_core(&self, partition_index: usize, core: CoreIndex) -> bool {
        self.0
            .iter()
            .any(|entry| entry.partition_index == partition_index && entry.cores.contains(core))
    }

    pub fn remove_entry(&mut self, entry: &SharedCores) {
        if let Some(index) = self.0.iter().position(|other| other == entry) {
            self.0.remove(index);
        }
    }

    /// Does nothing if the list has no such `entry`.
    pub fn move_entry(&mut self, entry: &SharedCores, new_row: RowId) {
        if let Some(entry) = self.0.iter_mut().find(|other| *other == entry) {
            entry.row = new_row;
        }
    }
}

//! Stores each distinct set of available resources once, for all the nodes that have it.

use std::ops::Index;

use crate::select::node::available::AvailableResources;

/// Identifies an entry of a [`ResourcesTable`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ResourcesId(u32);

impl ResourcesId {
    /// An index below [`ResourcesTable::entry_count`], for tables that are parallel to that one.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Entries never change. A node whose resources a pass limits gets another entry.
#[derive(Default)]
pub struct ResourcesTable {
    entries: Vec<AvailableResources>,
    /// For each entry, the entry that was last derived from it.
    last_derived: Vec<Option<ResourcesId>>,
}

impl ResourcesTable {
    pub fn entry_count(&self) -> usize {
        self.entries.len()
    }

    pub fn insert(&mut self, resources: AvailableResources) -> ResourcesId {
        let id = ResourcesId(self.entries.len() as u32);
        self.entries.push(resources);
        id
    }

    /// Returns the id of `resources`, a modified copy of the entry `source`. Nodes whose resources
    /// are modified in the same way continue to share one entry.
    pub fn insert_derived(
        &mut self,
        source: ResourcesId,
        resources: AvailableResources,
    ) -> ResourcesId {
        if self[source] == resources {
            return source;
        }
        self.last_derived.resize(self.entries.len(), None);
        if let Some(derived) = self.last_derived[source.index()]
            && self[derived] == resources
        {
            return derived;
        }
        let derived = self.insert(resources);
        self.last_derived[source.index()] = Some(derived);
        derived
    }
}

impl Index<ResourcesId> for ResourcesTable {
    type Output = AvailableResources;

    #[inline]
    fn index(&self, id: ResourcesId) -> &AvailableResources {
        &self.entries[id.index()]
    }
}

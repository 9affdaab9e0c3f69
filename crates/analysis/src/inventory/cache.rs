//! Caches the hardware profiles between edits.

use std::sync::Arc;

use gresmap_input::Input;
use gresmap_input::parsed::ParsedSection;
use gresmap_slurm::config::SlurmConf;

use super::merge::merge_equivalent_profiles;
use super::outputs::check_names_defined;
use super::profile::HardwareProfile;
use super::unmatched::UnmatchedProfiles;

/// The hardware profiles of an input, and the values that they were computed from.
#[derive(Debug, Default)]
pub(crate) struct HardwareInventory {
    pub unmatched: Arc<UnmatchedProfiles>,
    /// The profiles of `unmatched`, with equivalent ones merged.
    pub profiles: Vec<HardwareProfile>,
    key: Arc<CacheKey>,
    /// The maximum `RealMemory=` of the nodes of each profile in `unmatched`. `None` if merging did
    /// not depend on it, because no two profiles differ only in memory.
    configured_memory_mb: Option<Vec<Option<u64>>>,
}

/// Every input of [`UnmatchedProfiles::new`].
#[derive(Debug, Default)]
struct CacheKey {
    sections: Vec<Arc<ParsedSection>>,
    /// The result of [`check_names_defined`], which replaces slurm.conf in the key.
    name_lookups: Vec<bool>,
    node_assignments: Vec<String>,
}

impl CacheKey {
    fn new(input: &Input, slurm_conf: &SlurmConf, node_assignments: &[String]) -> Self {
        let sections: Vec<Arc<ParsedSection>> = input
            .sections()
            .filter(|section| section.machine().is_some())
            .cloned()
            .collect();
        Self {
            name_lookups: check_names_defined(&sections, slurm_conf),
            sections,
            node_assignments: node_assignments.to_vec(),
        }
    }

    fn is_equivalent_to(&self, other: &Self) -> bool {
        self.sections.len() == other.sections.len()
            && std::iter::zip(&self.sections, &other.sections)
                .all(|(left, right)| left.is_same_hardware_output(right))
            && self.name_lookups == other.name_lookups
            && self.node_assignments == other.node_assignments
    }
}

impl HardwareInventory {
    /// Returns `self` if its inputs are unchanged, and otherwise a new inventory.
    pub fn update(
        self: &Arc<Self>,
        input: &Input,
        slurm_conf: &SlurmConf,
        node_assignments: &[String],
    ) -> Arc<Self> {
        let key = CacheKey::new(input, slurm_conf, node_assignments);
        if !self.key.is_equivalent_to(&key) {
            let unmatched = UnmatchedProfiles::new(&key.sections, slurm_conf, node_assignments);
            let memory_mb = list_configured_memory_mb(&unmatched.profiles, slurm_conf);
            return Arc::new(Self::new(Arc::new(key), Arc::new(unmatched), memory_mb));
        }
        if let Some(previous_memory_mb) = &self.configured_memory_mb {
            let memory_mb = list_configured_memory_mb(&self.unmatched.profiles, slurm_conf);
            if memory_mb != *previous_memory_mb {
                return Arc::new(Self::new(
                    self.key.clone(),
                    self.unmatched.clone(),
                    memory_mb,
                ));
            }
        }
        self.clone()
    }

    fn new(
        key: Arc<CacheKey>,
        unmatched: Arc<UnmatchedProfiles>,
        configured_memory_mb: Vec<Option<u64>>,
    ) -> Self {
        let merged = merge_equivalent_profiles(&unmatched.profiles, &configured_memory_mb);
        Self {
            unmatched,
            profiles: merged.profiles,
            key,
            configured_memory_mb: merged
                .uses_configured_memory
                .then_some(configured_memory_mb),
        }
    }
}

/// The most memory that one of each profile's nodes must report, or `None` if none of them is defined.
fn list_configured_memory_mb(
    profiles: &[HardwareProfile],
    slurm_conf: &SlurmConf,
) -> Vec<Option<u64>> {
    let mut memory_mb = Vec::with_capacity(profiles.len());
    for profile in profiles {
        let max_memory_mb = profile
            .node_names
            .iter()
            .filter_map(|name| slurm_conf.node_index(name))
            .map(|node| slurm_conf.node_definition(node).required_memory_mb())
            .max();
        memory_mb.push(max_memory_mb);
    }
    memory_mb
}

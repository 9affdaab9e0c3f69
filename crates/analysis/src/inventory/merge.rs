//! Merges labelled profiles that have equivalent hardware.

use std::sync::Arc;

use gresmap_slurm::hostlist;

use super::profile::{HardwareProfile, MAX_PROFILES_COMPARED};

pub(super) struct MergedProfiles {
    pub profiles: Vec<HardwareProfile>,
    /// Whether two profiles differed only in memory, so that the result depends on `RealMemory=`.
    pub uses_configured_memory: bool,
}

struct ProfileGroup {
    /// It has the node names of all members, and their minimum memory.
    merged: HardwareProfile,
    /// The maximum `RealMemory=` of the members' nodes.
    configured_memory_mb: Option<u64>,
}

/// `configured_memory_mb` has the maximum `RealMemory=` of each profile's nodes.
///
/// A merged profile has the minimum memory of its members, so a node with less memory than is
/// configured stays separate.
pub(super) fn merge_equivalent_profiles(
    profiles: &[HardwareProfile],
    configured_memory_mb: &[Option<u64>],
) -> MergedProfiles {
    let mut groups: Vec<ProfileGroup> = Vec::new();
    let mut uses_configured_memory = false;
    for (profile, &configured_mb) in profiles.iter().zip(configured_memory_mb) {
        let matching_group = groups.iter_mut().take(MAX_PROFILES_COMPARED).find(|group| {
            if !group.is_equivalent_to(profile) {
                return false;
            }
            if group.merged.machine.memory_mb == profile.machine.memory_mb {
                return true;
            }
            uses_configured_memory = true;
            group.has_enough_memory_with(profile, configured_mb)
        });
        match matching_group {
            Some(group) => group.add_profile(profile, configured_mb),
            None => groups.push(ProfileGroup {
                merged: profile.clone(),
                configured_memory_mb: configured_mb,
            }),
        }
    }

    let mut profiles: Vec<HardwareProfile> = groups.into_iter().map(|group| group.merged).collect();
    for profile in &mut profiles {
        let node_names = &mut profile.node_names;
        node_names.sort_by(|left, right| hostlist::compare_natural(left, right));
    }
    MergedProfiles {
        profiles,
        uses_configured_memory,
    }
}

impl ProfileGroup {
    /// Unlabelled profiles are never merged.
    fn is_equivalent_to(&self, profile: &HardwareProfile) -> bool {
        profile.unlabelled_index.is_none()
            && self.merged.unlabelled_index.is_none()
            && self.merged.machine.is_equivalent_to(&profile.machine)
    }

    /// Whether the group's memory would cover every `RealMemory=` after adding `profile`.
    fn has_enough_memory_with(
        &self,
        profile: &HardwareProfile,
        configured_mb: Option<u64>,
    ) -> bool {
        let min_physical_mb = self.merged.machine.memory_mb.min(profile.machine.memory_mb);
        min_physical_mb >= self.configured_memory_mb.max(configured_mb)
    }

    fn add_profile(&mut self, profile: &HardwareProfile, configured_mb: Option<u64>) {
        if self.merged.node_names.len() == 1 {
            let first_member = self.merged.clone();
            self.merged.add_own_machine(&first_member);
        }
        self.merged.add_own_machine(profile);
        if profile.machine.memory_mb < self.merged.machine.memory_mb {
            Arc::make_mut(&mut self.merged.machine).memory_mb = profile.machine.memory_mb;
        }
        if profile.machine.has_unparsed_gpu_output {
            Arc::make_mut(&mut self.merged.machine).has_unparsed_gpu_output = true;
        }
        self.merged
            .node_names
            .extend_from_slice(&profile.node_names);
        self.configured_memory_mb = self.configured_memory_mb.max(configured_mb);
    }
}

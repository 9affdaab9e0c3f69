//! Groups the nodes by their NVLink domain.
//!
//! The domain is no part of a hardware profile, so that nodes of different racks share one.

use gresmap_hardware::NvLinkDomain;
use gresmap_input::parsed::ParsedSection;
use gresmap_slurm::hostlist;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::profile::HardwareProfile;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum DomainKey {
    Reported(NvLinkDomain),
    /// A rack of a plan, by its index among all planned racks.
    Planned(usize),
}

/// Returns the names of each domain's nodes, in natural order, and the domains in the order of
/// their first nodes. `profiles` are the real ones, before they are merged.
///
/// A planned node joins the reported domain of its rack's other nodes, if they have only one.
pub(super) fn group_nodes_by_domain<'a>(
    profiles: impl Iterator<Item = &'a HardwareProfile>,
    planned_sections: impl Iterator<Item = &'a ParsedSection>,
) -> Vec<Vec<String>> {
    let mut reported_keys: FxHashMap<&str, DomainKey> = FxHashMap::default();
    for profile in profiles {
        // One output that the user assigns to several nodes has the domain of only one of them.
        let is_own_output = profile.unlabelled_index.is_none() || profile.node_names.len() == 1;
        if is_own_output && let [domain] = profile.machine.list_nvlink_domains() {
            let names = profile.node_names.iter();
            reported_keys.extend(names.map(|name| (name.as_str(), DomainKey::Reported(*domain))));
        }
    }
    let racks = planned_sections.flat_map(list_planned_racks).collect_vec();
    let mut key_by_name = FxHashMap::default();
    for (index, names) in racks.iter().enumerate() {
        let keys = names
            .iter()
            .filter_map(|name| reported_keys.get(name.as_str()));
        let key = keys.copied().all_equal_value();
        let key = key.unwrap_or(DomainKey::Planned(index));
        key_by_name.extend(names.iter().map(|name| (name.as_str(), key)));
    }
    key_by_name.extend(reported_keys);

    let mut names_by_key: IndexMap<DomainKey, Vec<String>, FxBuildHasher> = IndexMap::default();
    let pairs = key_by_name.into_iter();
    for (name, key) in pairs.sorted_by(|left, right| hostlist::compare_natural(left.0, right.0)) {
        names_by_key.entry(key).or_default().push(name.to_owned());
    }
    names_by_key.into_values().collect()
}

/// Consecutive nodes of the plan's host list form a rack.
fn list_planned_racks(section: &ParsedSection) -> Vec<Vec<String>> {
    let plan = section.machine().and_then(|machine| machine.plan.as_ref());
    let rack_size = plan.and_then(|plan| plan.entry.nodes_per_rack);
    let (Some(rack_size), Some(list)) = (rack_size, &section.origin.hostlist) else {
        return Vec::new();
    };
    let names = hostlist::expand(list).unwrap_or_default();
    names
        .chunks(rack_size as usize)
        .map(<[_]>::to_vec)
        .collect()
}

//! Adds the planned machines to the real ones, and compares the two where both describe a node.

use std::sync::Arc;

use gresmap_base::Finding;
use gresmap_hardware::Machine;
use gresmap_input::parsed::ParsedSection;
use gresmap_slurm::hostlist;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::profile::HardwareProfile;

gresmap_base::rules! {
    /// A node's real hardware differs from its planned machine.
    ///
    /// Output that lists the node's GPUs replaces the plan for that node. If the delivery and the BIOS settings are right,
    /// correct the plan for the other nodes, and generate the files again.
    DIFFERS_FROM_PLAN = "differs-from-plan", Warning;
}

/// Appends a profile for each of the planned `sections` to `profiles`, which are the real ones.
/// Returns the differences between them.
pub(super) fn add_planned_profiles(
    profiles: &mut Vec<HardwareProfile>,
    sections: &[Arc<ParsedSection>],
) -> Vec<Finding> {
    let mut plans = build_planned_profiles(sections);
    if let ([plan], [real]) = (&*plans, &mut **profiles)
        && !real.has_explicit_names
        && !real
            .node_names
            .iter()
            .any(|name| plan.node_names.contains(name))
    {
        // The only output can be of no other nodes.
        real.node_names.clone_from(&plan.node_names);
        real.has_explicit_names = plan.has_explicit_names;
    }

    let mut nodes_by_message: IndexMap<String, Vec<String>> = IndexMap::new();
    for plan in &mut plans {
        let planned_names: FxHashSet<&String> = plan.node_names.iter().collect();
        let mut replaced_names = FxHashSet::default();
        for real in profiles.iter_mut() {
            let mut names = real.node_names.clone();
            names.retain(|name| planned_names.contains(name));
            if names.is_empty() {
                continue;
            }
            if let Some(message) = describe_differences(&real.machine, &plan.machine) {
                nodes_by_message
                    .entry(message)
                    .or_default()
                    .extend_from_slice(&names);
            }
            if real.machine.gpus.is_empty() && !real.machine.has_failed_tool() {
                real.node_names.retain(|name| !planned_names.contains(name));
            } else {
                fill_missing_values(Arc::make_mut(&mut real.machine), &plan.machine);
                replaced_names.extend(names);
            }
        }
        plan.node_names
            .retain(|name| !replaced_names.contains(name));
    }
    profiles.extend(plans);
    profiles.retain(|profile| !profile.has_explicit_names || !profile.node_names.is_empty());

    let create_finding = |(message, names): (String, Vec<String>)| {
        let nodes = hostlist::compress(&names);
        let message = format!("`{nodes}` differs from its plan. It has {message}.");
        DIFFERS_FROM_PLAN.create_finding(message).with_nodes(nodes)
    };
    nodes_by_message.into_iter().map(create_finding).collect()
}

/// Of two plans for one node, the later one counts.
fn build_planned_profiles(sections: &[Arc<ParsedSection>]) -> Vec<HardwareProfile> {
    let mut used_names = FxHashSet::default();
    let mut profiles = Vec::new();
    for section in sections.iter().rev() {
        let Some(machine) = section.machine().filter(|machine| machine.plan.is_some()) else {
            continue;
        };
        let label = section.origin.hostlist.as_deref();
        let mut node_names = label
            .and_then(|list| hostlist::expand(list).ok())
            .unwrap_or_default();
        node_names.retain(|name| used_names.insert(name.clone()));
        profiles.push(HardwareProfile {
            machine: Arc::new(machine.clone()),
            node_names,
            has_explicit_names: label.is_some(),
            ..HardwareProfile::default()
        });
    }
    profiles.reverse();
    profiles
}

fn describe_differences(real: &Machine, planned: &Machine) -> Option<String> {
    let differences = real.list_differences(planned);
    let phrases = differences
        .iter()
        .map(|item| format!("{} instead of {}", item.actual, item.expected));
    (!differences.is_empty()).then(|| phrases.format(", and ").to_string())
}

/// The real GPUs' CPU lists determine the OS's CPU ids better than the plan does.
fn fill_missing_values(real: &mut Machine, planned: &Machine) {
    if real.cpu_info == Default::default() {
        real.cpu_info.shape = planned.cpu_info.shape;
    }
    if real.numa_memory_mb.is_none() {
        real.memory_mb = real.memory_mb.or(planned.memory_mb);
    }
}

/// Says which values of the planned `profiles` are assumed.
pub(crate) fn describe_planned_profiles(profiles: &[HardwareProfile]) -> Option<String> {
    let descriptions = profiles.iter().filter_map(|profile| {
        let name = profile.machine.plan.as_ref()?.entry.name;
        Some(match profile.format_hostlist() {
            Some(nodes) => format!("`{nodes}` as `{name}`"),
            None => format!("`{name}`"),
        })
    });
    let descriptions = descriptions.collect_vec();
    (!descriptions.is_empty()).then(|| {
        format!(
            "Planned, not measured: {}. The minor numbers, the OS's CPU ids, the NUMA node of each GPU and NIC, \
             and `MemTotal` are assumed. Output from a real node settles them.",
            descriptions.join(", ")
        )
    })
}

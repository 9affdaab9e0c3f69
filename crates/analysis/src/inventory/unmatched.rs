//! The profiles as the input gives them, before they are merged and assigned to nodes.

use std::sync::Arc;

use gresmap_base::Finding;
use gresmap_hardware::Format;
use gresmap_input::parsed::ParsedSection;
use gresmap_input::paste::SectionKind;
use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::hostlist;
use itertools::Itertools;

use super::nvlink_domains::group_nodes_by_domain;
use super::outputs::build_profiles;
use super::plans::add_planned_profiles;
use super::profile::HardwareProfile;
use crate::collect::COLLECT_MULTI_NODE_COMMAND;

gresmap_base::rules! {
    /// The input holds several machines' output, and nothing names them.
    ///
    /// Each command's output is taken to belong with what stands above it, until a command repeats with another answer.
    /// Collect with `clush -b`, `clush` or `pdsh`, or give each node's output a file named after the node.
    MACHINES_UNNAMED = "machines-unnamed", Warning;
}

const COMMON_CPU_ASSUMPTION: &str =
    "The output about CPUs names no node, and is taken to hold for all that are named.";

/// One profile for each distinct set of command outputs.
#[derive(Debug, Default)]
pub(crate) struct UnmatchedProfiles {
    pub(super) profiles: Vec<HardwareProfile>,
    pub findings: Vec<Finding>,
    pub assumption: Option<&'static str>,
    /// The names of the nodes of each NVLink domain.
    pub nvlink_domains: Arc<[Vec<String>]>,
}

impl UnmatchedProfiles {
    /// `node_assignments` has the user's host list for each unlabelled machine.
    pub(super) fn new(
        sections: &[Arc<ParsedSection>],
        slurm_conf: &SlurmConf,
        node_assignments: &[String],
    ) -> Self {
        let (planned_sections, real_sections): (Vec<_>, Vec<_>) = (sections.iter().cloned())
            .partition(|section| section.kind == SectionKind::Hardware(Format::Plan));
        let mut profiles = build_profiles(&real_sections, slurm_conf);
        // These nodes get their hardware from other output, as if nothing named them.
        let domain_profiles = profiles
            .extract_if(.., |profile| profile.machine.has_only_nvlink_domains())
            .collect_vec();
        let mut assumption = None;
        if let Some(index) = find_common_cpu_profile(&profiles) {
            let common_machine = profiles.remove(index).machine;
            for profile in &mut profiles {
                Arc::make_mut(&mut profile.machine).absorb(&common_machine);
            }
            assumption = Some(COMMON_CPU_ASSUMPTION);
        }
        apply_node_assignments(&mut profiles, node_assignments);
        let nvlink_domains = group_nodes_by_domain(
            profiles.iter().chain(&domain_profiles),
            planned_sections.iter().map(Arc::as_ref),
        );
        let mut findings = add_planned_profiles(&mut profiles, &planned_sections);
        findings.extend(check_unnamed_machines(&profiles));
        Self {
            findings,
            profiles,
            assumption,
            nvlink_domains: nvlink_domains.into(),
        }
    }
}

/// The index of the only unnamed profile, if it has no GPUs and no other profile has CPU data.
/// Users often run lscpu once, and nvidia-smi on every node through clush.
fn find_common_cpu_profile(profiles: &[HardwareProfile]) -> Option<usize> {
    let index = profiles
        .iter()
        .positions(|profile| profile.node_names.is_empty())
        .exactly_one()
        .ok()?;
    if profiles.len() == 1 || !profiles[index].machine.gpus.is_empty() {
        return None;
    }
    let named_profiles_lack_cpus = profiles
        .iter()
        .filter(|profile| !profile.node_names.is_empty())
        .all(|profile| profile.machine.cpu_info == Default::default());
    named_profiles_lack_cpus.then_some(index)
}

/// Numbers the unlabelled profiles, and names those that have a valid entry in `node_assignments`.
fn apply_node_assignments(profiles: &mut [HardwareProfile], node_assignments: &[String]) {
    let unlabelled_profiles = profiles
        .iter_mut()
        .filter(|profile| !profile.has_explicit_names);
    for (index, profile) in unlabelled_profiles.enumerate() {
        profile.unlabelled_index = Some(index);
        if let Some(list) = node_assignments.get(index)
            && let Ok(node_names) = hostlist::expand(list)
            && !node_names.is_empty()
        {
            profile.node_names = node_names;
            profile.has_explicit_names = true;
        }
    }
}

fn check_unnamed_machines(profiles: &[HardwareProfile]) -> Option<Finding> {
    let unnamed_count = profiles
        .iter()
        .filter(|profile| profile.node_names.is_empty())
        .count();
    if unnamed_count < 2 {
        return None;
    }
    let finding = MACHINES_UNNAMED.create_finding(format!(
        "This is the output of {unnamed_count} machines with no names. It was grouped in the order \
         given, so keep each machine's output together."
    ));
    Some(finding.with_follow_up_command(COLLECT_MULTI_NODE_COMMAND))
}

//! Finds hardware that differs from that of similar nodes.

use std::collections::BTreeMap;

use gresmap_base::Finding;
use gresmap_hardware::MachineDifference;

use crate::inventory::HardwareProfile;
use crate::model::Analysis;

gresmap_base::rules! {
    /// A node's hardware differs from that of the nodes that it is configured with.
    ///
    /// It has lost a GPU or an NVLink, numbers its device files in another order, or has another BIOS setting for NUMA
    /// or threads. Nodes are compared within their line of slurm.conf. Without one, they are compared with nodes of the
    /// same name and GPU model.
    ODD_NODE = "odd-node", Warning;
}

/// Profiles with equal keys are expected to have the same hardware.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum PeerKey<'a> {
    Definition(usize),
    NameAndModel {
        /// The node name without its trailing digits.
        name_prefix: &'a str,
        gpu_name: Option<&'a str>,
    },
}

pub(super) fn check_hardware_outliers(analysis: &Analysis) -> Vec<Finding> {
    let mut peers_by_key: BTreeMap<PeerKey, Vec<&HardwareProfile>> = BTreeMap::new();
    for profile in analysis.profiles.iter() {
        if let Some(key) = get_peer_key(profile, analysis) {
            peers_by_key.entry(key).or_default().push(profile);
        }
    }
    let mut findings = Vec::new();
    for mut peers in peers_by_key.into_values() {
        // The reference is the first profile with the most nodes, and then with the most GPUs.
        let get_size = |&index: &usize| {
            (
                peers[index].node_names.len(),
                peers[index].machine.gpus.len(),
            )
        };
        let reference_index = (0..peers.len()).rev().max_by_key(get_size).unwrap_or(0);
        let reference = peers.remove(reference_index);
        findings.extend(
            peers
                .into_iter()
                .filter_map(|profile| compare_profiles(profile, reference)),
        );
    }
    findings
}

/// Returns `None` for a profile that is planned, or whose nodes are not named explicitly.
fn get_peer_key<'a>(profile: &'a HardwareProfile, analysis: &Analysis) -> Option<PeerKey<'a>> {
    if !profile.has_explicit_names || profile.machine.plan.is_some() {
        return None;
    }
    let node_name = profile.node_names.first()?;
    let slurm_conf = &analysis.cluster.slurm_conf;
    if analysis.has_node_definitions()
        && let Some(node) = slurm_conf.node_index(node_name)
    {
        return Some(PeerKey::Definition(slurm_conf.definition_index(node)));
    }
    Some(PeerKey::NameAndModel {
        name_prefix: node_name.trim_end_matches(|character: char| character.is_ascii_digit()),
        gpu_name: profile
            .machine
            .gpus
            .first()
            .and_then(|gpu| gpu.name.as_deref()),
    })
}

fn compare_profiles(profile: &HardwareProfile, reference: &HardwareProfile) -> Option<Finding> {
    let differences = profile.machine.list_differences(&reference.machine);
    let MachineDifference { actual, expected } = differences.first()?;
    let hostlist = profile.format_hostlist().unwrap_or_default();
    let reference_hostlist = reference.format_hostlist().unwrap_or_default();
    let message = format!(
        "`{hostlist}` is the odd one out. It has {actual}, \
         against {expected} on `{reference_hostlist}`."
    );
    Some(ODD_NODE.create_finding(message).with_nodes(hostlist))
}

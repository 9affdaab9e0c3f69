//! Assigns a hardware profile to each configured node.

use std::sync::Arc;

use gresmap_base::format_count;
use gresmap_hardware::{CpuShape, Machine};
use gresmap_slurm::config::{NodeDefinition, SlurmConf};
use gresmap_slurm::registration::normalize_gpu_name;
use gresmap_slurm::{NodeId, hostlist};
use itertools::Itertools;

use super::profile::{HardwareProfile, MAX_PROFILES_COMPARED};

#[derive(Clone, Debug, Default)]
pub struct ProfileAssignment {
    /// With `matched_hostlist` and `undefined_hostlist` set.
    pub profiles: Arc<[HardwareProfile]>,
    /// Indexed by [`NodeId`].
    pub profile_index_by_node: Vec<Option<usize>>,
    /// Lists the nodes that were assigned a profile that does not name them.
    pub assumption: Option<String>,
    /// Those nodes, ascending, except a single one that has a profile without names to itself.
    pub nodes_with_assumed_hardware: Vec<NodeId>,
}

impl ProfileAssignment {
    /// `list_planned_counts` gives a machine's device count under the MIG plan of each node
    /// definition, by the definition's index.
    pub fn new(
        mut profiles: Vec<HardwareProfile>,
        slurm_conf: &SlurmConf,
        list_planned_counts: &dyn Fn(&Machine) -> Vec<(usize, u64)>,
    ) -> Self {
        let mut matcher = ProfileMatcher::new(slurm_conf);
        let mut unnamed_indexes = Vec::new();
        for (index, profile) in profiles.iter_mut().enumerate() {
            let node_count = matcher.match_by_name(index, profile);
            if node_count == 0 && !profile.has_explicit_names {
                unnamed_indexes.push(index);
            }
        }
        for index in unnamed_indexes.into_iter().take(MAX_PROFILES_COMPARED) {
            let machine = &profiles[index].machine;
            matcher.match_by_hardware(index, machine, &list_planned_counts(machine));
        }
        let mut assumed_nodes = matcher.apply_defaults();
        matcher.set_matched_hostlists(&mut profiles);
        let names = assumed_nodes.iter().map(|&node| slurm_conf.node_name(node));
        let assumption = format_assumption(&names.collect::<Vec<_>>());
        assumed_nodes.retain(|&node| {
            matcher.profile_index_by_node[node].is_some_and(|index| {
                let profile = &profiles[index];
                !profile.node_names.is_empty()
                    || profile.matched_hostlist != slurm_conf.node_name(node)
            })
        });
        Self {
            profiles: profiles.into(),
            profile_index_by_node: matcher.profile_index_by_node,
            assumption,
            nodes_with_assumed_hardware: assumed_nodes,
        }
    }

    /// Whether the hardware output or the user names `node` as having its profile.
    pub fn has_named_hardware(&self, node: NodeId) -> bool {
        self.profile_index_by_node[node].is_some_and(|index| {
            let profile = &self.profiles[index];
            !profile.node_names.is_empty() && !profile.has_placeholder_name
        }) && self
            .nodes_with_assumed_hardware
            .binary_search(&node)
            .is_err()
    }
}

fn format_assumption(node_names: &[&str]) -> Option<String> {
    if node_names.is_empty() {
        return None;
    }
    Some(format!(
        "The pasted hardware is taken to be that of `{}` ({}), which its own output does not name.",
        hostlist::compress(node_names),
        format_count(node_names.len(), "node")
    ))
}

/// The profile for those nodes of a definition that no profile names.
#[derive(Clone, Copy)]
struct DefaultProfile {
    profile_index: usize,
    /// How many defined nodes the profile names. The profile with the highest count is the default.
    named_node_count: usize,
}

struct ProfileMatcher<'a> {
    slurm_conf: &'a SlurmConf,
    profile_index_by_node: Vec<Option<usize>>,
    default_by_definition: Vec<Option<DefaultProfile>>,
}

impl<'a> ProfileMatcher<'a> {
    fn new(slurm_conf: &'a SlurmConf) -> Self {
        Self {
            slurm_conf,
            profile_index_by_node: vec![None; slurm_conf.node_count()],
            default_by_definition: vec![None; slurm_conf.node_definitions.len()],
        }
    }

    /// Assigns `profile` to the defined nodes that it names, and returns their count. Sets its
    /// `undefined_hostlist` to the other names.
    fn match_by_name(&mut self, profile_index: usize, profile: &mut HardwareProfile) -> usize {
        let mut nodes: Vec<NodeId> = Vec::with_capacity(profile.node_names.len());
        let mut undefined_names = Vec::new();
        for name in &profile.node_names {
            match self.slurm_conf.node_index(name) {
                Some(node) => nodes.push(node),
                None => undefined_names.push(name),
            }
        }
        if !undefined_names.is_empty() {
            profile.undefined_hostlist = hostlist::compress(undefined_names);
        }

        let named_node_count = nodes.len();
        // The user's assignment lists all nodes of the profile, and a failure on one node says
        // nothing of the others.
        let may_be_default =
            profile.unlabelled_index.is_none() && !profile.machine.has_failed_tool();
        for node in nodes {
            self.profile_index_by_node[node] = Some(profile_index);
            let default = &mut self.default_by_definition[self.slurm_conf.definition_index(node)];
            if may_be_default
                && default.is_none_or(|current| current.named_node_count < named_node_count)
            {
                *default = Some(DefaultProfile {
                    profile_index,
                    named_node_count,
                });
            }
        }
        named_node_count
    }

    /// Makes the profile the default of the definitions that have none and best match `machine`.
    /// Those that count the devices of their MIG plan, as in `planned_counts`, match too.
    fn match_by_hardware(
        &mut self,
        profile_index: usize,
        machine: &Machine,
        planned_counts: &[(usize, u64)],
    ) {
        let definitions = &self.slurm_conf.node_definitions;
        let mut features = MachineFeatures::from_machine(machine);
        let mut planned_indexes = Vec::new();
        for &(index, device_count) in planned_counts {
            features.device_count = device_count;
            if self.default_by_definition[index].is_none()
                && device_count != machine.count_devices()
                && features.compute_score(&definitions[index]).is_some()
            {
                planned_indexes.push(index);
            }
        }
        features.device_count = machine.count_devices();
        let mut candidates: Vec<usize> =
            (self.default_by_definition.iter().positions(Option::is_none)).collect();
        if !planned_indexes.is_empty() {
            candidates.retain(|&index| features.compute_score(&definitions[index]).is_some());
        }
        let selected_indexes = select_definitions(&features, definitions, candidates);
        for definition_index in selected_indexes.into_iter().chain(planned_indexes) {
            self.default_by_definition[definition_index] = Some(DefaultProfile {
                profile_index,
                named_node_count: 0,
            });
        }
    }

    /// Assigns each node without a profile its definition's default, and returns those nodes.
    fn apply_defaults(&mut self) -> Vec<NodeId> {
        let slurm_conf = self.slurm_conf;
        let mut nodes = Vec::new();
        for node in slurm_conf.node_ids() {
            if self.profile_index_by_node[node].is_none()
                && let Some(default) = self.default_by_definition[slurm_conf.definition_index(node)]
            {
                self.profile_index_by_node[node] = Some(default.profile_index);
                nodes.push(node);
            }
        }
        nodes
    }

    fn set_matched_hostlists(&self, profiles: &mut [HardwareProfile]) {
        let mut names_by_profile = vec![Vec::new(); profiles.len()];
        for node in self.slurm_conf.node_ids() {
            if let Some(profile_index) = self.profile_index_by_node[node] {
                names_by_profile[profile_index].push(self.slurm_conf.node_name(node));
            }
        }
        for (profile, node_names) in profiles.iter_mut().zip(names_by_profile) {
            profile.matched_hostlist = hostlist::compress(node_names);
        }
    }
}

/// Selects the `candidates` that have `features`. They are indexes in `definitions`.
fn select_definitions(
    features: &MachineFeatures,
    definitions: &[NodeDefinition],
    candidates: Vec<usize>,
) -> Vec<usize> {
    let best_matches: Vec<usize> = candidates
        .iter()
        .filter_map(|&index| Some((index, features.compute_score(&definitions[index])?)))
        .max_set_by_key(|&(_, score)| score)
        .into_iter()
        .map(|(index, _)| index)
        .collect();
    // Definitions that differ only in names or features describe the same hardware.
    let is_unambiguous = best_matches
        .iter()
        .map(|&index| (definitions[index].shape, &definitions[index].gres))
        .all_equal();
    if !best_matches.is_empty() && is_unambiguous {
        return best_matches;
    }

    // A single candidate is selected even if it does not match, so that the mismatch is reported.
    let gpu_candidates = candidates
        .iter()
        .filter(|&&index| definitions[index].gres_count("gpu") > 0);
    if let Ok(&index) = gpu_candidates.exactly_one() {
        return vec![index];
    }
    if candidates.len() == 1 {
        return candidates;
    }
    Vec::new()
}

/// The properties of a machine that are compared with a node definition.
struct MachineFeatures {
    /// Whole GPUs and MIG devices.
    device_count: u64,
    shape: Option<CpuShape>,
    /// The normalized name of the first GPU. Empty if it is unknown.
    gpu_name: String,
}

impl MachineFeatures {
    fn from_machine(machine: &Machine) -> Self {
        let gpus = &machine.gpus;
        let product_name = gpus.first().and_then(|gpu| gpu.name.as_deref());
        Self {
            device_count: machine.count_devices(),
            shape: machine.cpu_info.shape,
            gpu_name: product_name.map(normalize_gpu_name).unwrap_or_default(),
        }
    }

    /// The number of known properties that match `definition`. Returns `None` if none matches, or
    /// if the GPU count or the CPU count differs.
    fn compute_score(&self, definition: &NodeDefinition) -> Option<usize> {
        let mut score = 0;
        if self.device_count > 0 {
            if self.device_count != definition.gres_count("gpu") {
                return None;
            }
            score += 1;
        }
        if let Some(shape) = self.shape {
            if ![shape.cpu_count(), shape.core_count()].contains(&definition.cpu_count) {
                return None;
            }
            score += 1;
        }
        let has_matching_type = definition
            .gres_by_name("gpu")
            .filter_map(|item| item.gres_type.as_ref())
            .any(|gres_type| self.gpu_name.contains(&gres_type.to_ascii_lowercase()));
        if has_matching_type {
            score += 1;
        }
        (score > 0).then_some(score)
    }
}

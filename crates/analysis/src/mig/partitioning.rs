//! Changes the hardware profiles as if their GPUs had been partitioned by the input's MIG plans.

use std::sync::Arc;

use gresmap_base::{Finding, Severity, format_count};
use gresmap_hardware::mig::{ModelHint, check_one_gpu, check_profile};
use gresmap_hardware::{Machine, MigDevice};
use gresmap_input::Input;
use gresmap_input::mig_plan::{BAD_MIG_PLAN, ParsedMigConfig, RequestedMode};
use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::{Release, hostlist};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::resolution::apply_config;
use super::selection::SelectedConfigs;
use crate::generate::format_placeholder_name;
use crate::inventory::{HardwareProfile, ProfileAssignment};

gresmap_base::rules! {
    /// The hardware output shows other MIG slices than the plan has.
    ///
    /// Every answer is for the plan. The commands of `gresmap mig` destroy the existing slices, so drain the nodes
    /// first. If the real slices are right, remove the plan from the input.
    MIG_PLAN_DIFFERS = "mig-plan-differs", Warning;
}

pub(crate) struct MigPlanner<'a> {
    selected: SelectedConfigs<'a>,
    release: Release,
    /// The nodes that have GPUs and a configuration.
    matched_names: FxHashSet<String>,
    findings: Vec<Finding>,
}

impl<'a> MigPlanner<'a> {
    pub fn new(input: &'a Input, release: Release) -> Self {
        let mut findings = Vec::new();
        Self {
            selected: SelectedConfigs::new(input, &mut findings),
            release,
            matched_names: FxHashSet::default(),
            findings,
        }
    }

    /// For each node definition whose first node has a configuration that fits `machine`, its index
    /// and the number of devices that `machine` would have.
    pub fn list_device_counts(
        &self,
        machine: &Machine,
        slurm_conf: &SlurmConf,
    ) -> Vec<(usize, u64)> {
        if self.selected.configs.is_empty() {
            return Vec::new();
        }
        let mut counts_by_config = FxHashMap::default();
        let first_nodes =
            (slurm_conf.node_ids()).unique_by(|&node| slurm_conf.definition_index(node));
        let count_devices = |node| {
            let config_index = self.selected.find_index(slurm_conf.node_name(node))?;
            let count = counts_by_config.entry(config_index).or_insert_with(|| {
                let planned =
                    apply_config(self.selected.configs[config_index], machine, self.release);
                planned.ok().map(|planned| planned.count_devices())
            });
            Some((slurm_conf.definition_index(node), (*count)?))
        };
        first_nodes.filter_map(count_devices).collect()
    }

    /// Applies the plans to `profiles`. If the nodes of a profile have different configurations,
    /// it keeps those of the first, and a profile is appended for each other one.
    pub fn partition_profiles(&mut self, profiles: &mut Vec<HardwareProfile>) {
        if self.selected.is_empty() {
            return;
        }
        for profile_index in 0..profiles.len() {
            if profiles[profile_index].machine.gpus.is_empty() {
                continue;
            }
            let mut parts = self.split_profile(&profiles[profile_index], profile_index);
            profiles[profile_index] = parts.remove(0);
            for part in parts {
                profiles.push_mut(part).unlabelled_index = None;
            }
        }
    }

    /// Like [`Self::partition_profiles`], for profiles that are assigned to nodes already.
    pub fn partition_assigned(
        &mut self,
        assignment: &mut ProfileAssignment,
        slurm_conf: &SlurmConf,
    ) {
        if self.selected.is_empty() {
            return;
        }
        let mut profiles = assignment.profiles.to_vec();
        self.partition_profiles(&mut profiles);
        for (index, profile) in profiles.iter().enumerate().skip(assignment.profiles.len()) {
            for node in slurm_conf.resolve_hostlist(&profile.matched_hostlist) {
                assignment.profile_index_by_node[node] = Some(index);
            }
        }
        assignment.profiles = profiles.into();
    }

    /// Returns at least one profile.
    fn split_profile(&mut self, profile: &HardwareProfile, index: usize) -> Vec<HardwareProfile> {
        let mut names = hostlist::expand(&profile.matched_hostlist).unwrap_or_default();
        if names.is_empty() || profile.has_explicit_names {
            names.extend_from_slice(&profile.node_names);
        }
        let is_named = !names.is_empty();
        if !is_named {
            names.push(format_placeholder_name(index));
        }
        let mut names_by_config: IndexMap<Option<usize>, FxHashSet<String>> = IndexMap::new();
        for name in names {
            let config_index = self.selected.find_index(&name);
            names_by_config
                .entry(config_index)
                .or_default()
                .insert(name);
        }

        let mut parts = if names_by_config.len() > 1 {
            profile.split_by_names(&names_by_config.values().collect_vec())
        } else {
            vec![profile.clone()]
        };
        for (part, (config_index, names)) in parts.iter_mut().zip(names_by_config) {
            if let Some(config_index) = config_index {
                let sorted_names = names
                    .iter()
                    .sorted_by(|a, b| hostlist::compare_natural(a, b));
                let nodes = is_named.then(|| hostlist::compress(sorted_names));
                let finding = self.apply_to_profile(config_index, part);
                self.findings
                    .extend(finding.map(|finding| Finding { nodes, ..finding }));
                self.matched_names.extend(names);
            }
            if self.selected.has_invalid_config {
                Arc::make_mut(&mut part.machine).has_invalid_mig_plan = true;
            }
        }
        parts
    }

    fn apply_to_profile(
        &self,
        config_index: usize,
        profile: &mut HardwareProfile,
    ) -> Option<Finding> {
        let config = self.selected.configs[config_index];
        match apply_config(config, &profile.machine, self.release) {
            Ok(machine) => {
                profile.machine = Arc::new(machine);
                let finding = check_real_slices(&profile.machine)?;
                Some(finding.with_span(config.name_span))
            }
            Err(finding) => {
                Arc::make_mut(&mut profile.machine).has_invalid_mig_plan = true;
                Some(*finding)
            }
        }
    }

    /// Returns the findings of the plans, once they have been applied to all profiles.
    pub fn finish(mut self) -> Vec<Finding> {
        let mut unmatched_names = vec![Vec::new(); self.selected.configs.len()];
        for (name, &index) in &self.selected.index_by_node {
            if !self.matched_names.contains(name) {
                unmatched_names[index].push(name);
            }
        }
        for (config, mut names) in self.selected.configs.iter().zip(unmatched_names) {
            if names.is_empty() && !self.matched_names.is_empty() {
                continue;
            }
            names.sort_by(|left, right| hostlist::compare_natural(left, right));
            let finding = check_without_hardware(config)
                .unwrap_or_else(|| report_missing_hardware(&names).with_span(config.name_span));
            self.findings.push(finding);
        }
        self.findings
    }

    /// Says what is assumed of `profiles` that are yet to be partitioned.
    pub fn describe_assumption(profiles: &[HardwareProfile]) -> Option<String> {
        let mut machines = profiles.iter().map(|profile| &profile.machine);
        machines.any(|machine| machine.needs_partitioning()).then(|| {
            "The GPUs are taken to be partitioned as the MIG plan says, and each GPU's slices to be \
             numbered in slot order. `nvidia-smi -L; nvidia-smi -q` settles it once they exist."
                .to_owned()
        })
    }
}

fn report_missing_hardware(node_names: &[&String]) -> Finding {
    let message = if node_names.is_empty() {
        "The plan is not applied, because no hardware output lists GPUs.".to_owned()
    } else {
        let nodes = hostlist::compress(node_names);
        format!(
            "The plan is not applied to `{nodes}`, because no hardware output lists their GPUs."
        )
    };
    BAD_MIG_PLAN
        .create_finding(message)
        .with_severity(Severity::Warning)
        .with_follow_up_command("nvidia-smi -L")
}

/// Reports the first entry that fits no model.
fn check_without_hardware(parsed: &ParsedMigConfig) -> Option<Finding> {
    for (entry, &span) in parsed.config.entries.iter().zip(&parsed.entry_spans) {
        let RequestedMode::Mig(requests) = &entry.mode else {
            continue;
        };
        let mut names = requests.iter().map(|request| request.name);
        let message = match names.find_map(|name| check_profile(name, &ModelHint::Any).err()) {
            Some(error) => error.to_string(),
            None => match check_one_gpu(requests, &ModelHint::Any) {
                Ok(()) => continue,
                Err(error) => error.to_string(),
            },
        };
        return Some(BAD_MIG_PLAN.create_finding(message).with_span(span));
    }
    None
}

/// Reports the first GPU that has real slices, and others in the plan.
fn check_real_slices(machine: &Machine) -> Option<Finding> {
    let mut differences = machine.indexed_gpus().filter_map(|(index, gpu)| {
        let real_devices = gpu.planned_mode.as_ref()?.replaced_devices.as_deref()?;
        (!real_devices.is_empty()).then_some((index, gpu, real_devices))
    });
    let (index, gpu, real_devices) = differences.next()?;
    let mut message = format!(
        "nvidia-smi's GPU {index} has {}, but the plan has {}.",
        describe_devices(real_devices),
        describe_devices(&gpu.mig_devices)
    );
    let other_count = differences.count();
    if other_count > 0 {
        message += &format!(
            " The slices also differ on {}.",
            format_count(other_count, "other GPU")
        );
    }
    Some(MIG_PLAN_DIFFERS.create_finding(message))
}

fn describe_devices(devices: &[MigDevice]) -> String {
    if devices.is_empty() {
        return "no slice".to_owned();
    }
    let profiles = devices.iter().map(|device| device.profile.as_deref());
    (profiles.sorted().dedup_with_count())
        .map(|(count, profile)| match profile {
            Some(profile) => format!("{count} x `{profile}`"),
            None => format!("{} of unknown size", format_count(count, "slice")),
        })
        .join(" and ")
}

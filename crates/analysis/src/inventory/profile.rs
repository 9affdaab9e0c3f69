//! A hardware description and the nodes that have it.

use std::sync::Arc;

use gresmap_hardware::{CoreNumbering, HardwareDoubt, Machine};
use gresmap_slurm::hostlist;
use itertools::izip;
use rustc_hash::{FxHashMap, FxHashSet};

/// Bounds the time of the steps that compare each profile with all others. No site has this many.
pub(super) const MAX_PROFILES_COMPARED: usize = 500;

/// The hardware of one node, or of several equivalent nodes.
#[derive(Clone, Debug, Default)]
pub struct HardwareProfile {
    pub machine: Arc<Machine>,
    pub node_names: Vec<String>,
    /// Whether `node_names` comes from a label or from the user. A name from a shell prompt is not
    /// explicit, since it may be a login node's.
    pub has_explicit_names: bool,
    /// Whether `node_names` is a generated placeholder.
    pub has_placeholder_name: bool,
    /// The index among the machines whose output names no node, and so the index in
    /// [`crate::Settings::node_assignments`].
    pub unlabelled_index: Option<usize>,
    /// The host list of the configured nodes that this profile is assigned to.
    pub matched_hostlist: String,
    /// The host list of the `node_names` that the configuration does not define.
    pub undefined_hostlist: String,
    /// If several profiles were merged into this one, the machine of each that names one node.
    pub(super) machines_by_node: Arc<FxHashMap<String, Arc<Machine>>>,
}

impl HardwareProfile {
    /// Returns the hardware whose output describes `node_name` alone, and so has its UUIDs.
    pub fn find_own_machine(&self, node_name: &str) -> Option<&Machine> {
        if let Some(machine) = self.machines_by_node.get(node_name) {
            return Some(machine);
        }
        let is_own_output = match &*self.node_names {
            [name] if name == node_name => true,
            [] | [_] => self.matched_hostlist == node_name,
            _ => false,
        };
        is_own_output.then_some(&self.machine)
    }

    /// For each of the disjoint `name_sets`, the profile of only those of its nodes that are in it.
    pub(crate) fn split_by_names(&self, name_sets: &[&FxHashSet<String>]) -> Vec<Self> {
        let mut part_index_by_name = FxHashMap::default();
        for (index, &names) in name_sets.iter().enumerate() {
            part_index_by_name.extend(names.iter().map(|name| (name, index)));
        }
        let split_names = |names: Vec<String>| {
            let mut parts = vec![Vec::new(); name_sets.len()];
            for name in names {
                if let Some(&index) = part_index_by_name.get(&name) {
                    parts[index].push(name);
                }
            }
            parts
        };
        let split_hostlist = |list: &str| split_names(hostlist::expand(list).unwrap_or_default());
        let parts = izip!(
            split_names(self.node_names.clone()),
            split_hostlist(&self.matched_hostlist),
            split_hostlist(&self.undefined_hostlist),
        );
        let build_part = |(node_names, matched_names, undefined_names): (
            Vec<String>,
            Vec<String>,
            Vec<String>,
        )| {
            let mut machine = self.machine.clone();
            if node_names.is_empty() || node_names != self.node_names {
                // The UUIDs may be those of a node that the part lacks.
                remove_uuids(Arc::make_mut(&mut machine));
            }
            Self {
                machine,
                node_names,
                matched_hostlist: hostlist::compress(&matched_names),
                undefined_hostlist: hostlist::compress(&undefined_names),
                machines_by_node: self.machines_by_node.clone(),
                ..*self
            }
        };
        parts.map(build_part).collect()
    }

    /// Retains the machine of `member`, which is being merged into this profile.
    pub(super) fn add_own_machine(&mut self, member: &Self) {
        if let [name] = &*member.node_names {
            Arc::make_mut(&mut self.machines_by_node).insert(name.clone(), member.machine.clone());
        }
    }

    /// Returns the most serious reason why the output may not show the nodes' GPUs as they are.
    pub fn find_doubt(&self) -> Option<HardwareDoubt> {
        let numbering = CoreNumbering::from_machine(&self.machine, None).ok();
        self.machine.find_doubt(numbering.as_ref())
    }

    /// The host list of `node_names`, or `None` if the input names no node.
    pub fn format_hostlist(&self) -> Option<String> {
        if self.node_names.is_empty() || self.has_placeholder_name {
            return None;
        }
        Some(hostlist::compress(&self.node_names))
    }
}

fn remove_uuids(machine: &mut Machine) {
    for gpu in &mut machine.gpus {
        gpu.uuid = None;
        for device in &mut gpu.mig_devices {
            device.uuid = None;
        }
    }
}

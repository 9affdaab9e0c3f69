//! The environment variables that list a task's GPUs.

use gresmap_base::IdSet;

use super::task::{ScriptGpus, Task, VisibleDevices};
use super::visible_devices::get_listed_number;
use crate::registration::{GpuVariable, Registration, UuidSource};
use crate::release::ReleaseFeatures;
use crate::{Cluster, GpuIndex, NodeId};

/// One item of a variable's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceName<'a> {
    Number(u32),
    Uuid {
        gpu: GpuIndex,
        source: &'a UuidSource,
    },
}

impl ScriptGpus {
    /// Returns `None` if the script has no `gpus` on its node. `has_mps` says that it has MPS shares
    /// of them.
    pub(crate) fn new(
        node_index: NodeId,
        gpus: &IdSet<GpuIndex>,
        has_mps: bool,
        cluster: &Cluster,
    ) -> Option<Self> {
        let registration = &cluster.node(node_index).class.registration;
        let features = cluster.release.features();
        let gres_name = if has_mps { "mps" } else { "gpu" };
        let build_devices = |cuda_indexes| VisibleDevices {
            gpus: gpus.clone(),
            cuda_indexes,
            listed_gpus: gpus.iter().collect(),
            gres_index: registration
                .gres
                .iter()
                .position(|gres| gres.name == gres_name),
            ..VisibleDevices::default()
        };
        let numbers = gpus
            .iter()
            .map(|gpu| get_listed_number(gpu, registration, features));
        (!gpus.is_empty()).then(|| Self {
            node_index,
            unconstrained_devices: build_devices(numbers.collect()),
            constrained_devices: build_devices((0..gpus.len() as u32).collect()),
        })
    }

    /// Returns the script's variables that the node of `task` neither sets nor unsets.
    pub fn list_inherited_variables(&self, task: &Task, cluster: &Cluster) -> Vec<GpuVariable> {
        let registration = &cluster.node(task.node_index).class.registration;
        let script_registration = &cluster.node(self.node_index).class.registration;
        // The MPS plugin unsets its variable for a step without GPUs.
        if self.unconstrained_devices.is_mps(script_registration)
            && task.unconstrained_devices.gpus.is_empty()
        {
            return Vec::new();
        }
        let mut variables = self
            .unconstrained_devices
            .list_variables(script_registration)
            .to_vec();
        variables.retain(|variable| !registration.environment.variables.contains(variable));
        variables
    }
}

impl VisibleDevices {
    /// Returns the variables that a task with GPUs gets on a node with `registration`.
    pub fn list_variables<'a>(&self, registration: &'a Registration) -> &'a [GpuVariable] {
        if self.is_mps(registration) {
            return &[GpuVariable::CudaVisibleDevices];
        }
        &registration.environment.variables
    }

    /// Returns the items of `variable`, which is one of [`Self::list_variables`]. It is unset if
    /// there are none.
    pub fn list_device_names<'a>(
        &self,
        variable: GpuVariable,
        registration: &'a Registration,
        features: &ReleaseFeatures,
    ) -> Vec<DeviceName<'a>> {
        let mut names: Vec<DeviceName> = self.list_numbers().collect();
        let ignores_uuids = self.is_mps(registration) && features.has_uuid_flag;
        let Some(gres_index) = self.gres_index else {
            return names;
        };
        if ignores_uuids || !variable.accepts_uuids(features) {
            return names;
        }
        let devices = &registration.gres[gres_index].devices;
        for (name, &gpu) in names.iter_mut().zip(&self.listed_gpus) {
            if let Some(device) = devices.get(gpu.0 as usize)
                && let Some(source) = &device.uuid
                && registration.environment.lists_uuid(source)
            {
                *name = DeviceName::Uuid { gpu, source };
            } else if features.restricts_uuid_lists {
                return self.list_numbers().collect();
            }
        }
        names
    }

    fn list_numbers<'a>(&self) -> impl Iterator<Item = DeviceName<'a>> {
        self.cuda_indexes.iter().copied().map(DeviceName::Number)
    }

    fn is_mps(&self, registration: &Registration) -> bool {
        self.gres_index
            .is_some_and(|index| registration.gres[index].name == "mps")
    }
}

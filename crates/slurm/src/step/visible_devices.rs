//! Applies a step's binding on one node: the GPUs that each task has and can open, and the numbers
//! that its environment lists.

use gresmap_base::IdSet;

use super::gpu_binding::{GpuBinder, MaskBase, find_task_mask};
use super::gpus::list_step_shares;
use super::node::StepNode;
use super::request::StepRequest;
use super::task::VisibleDevices;
use crate::GpuIndex;
use crate::job::DeviceAllocation;
use crate::registration::{Registration, parse_file_number};
use crate::release::ReleaseFeatures;
use crate::request::GpuBind;

/// The setting of `ConstrainDevices`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DeviceAccess {
    Unconstrained,
    Constrained,
}

/// What slurmd does with the step's binding options on one node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Binding<'a> {
    /// Each task has all of the step's GPUs.
    Absent,
    /// The options bind something other than the step's GPUs. Each task has all of them, and no
    /// variable is set.
    Ineffective,
    Mode(&'a GpuBind),
}

/// The GPUs that the numbers in a task's environment count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Numbering {
    Node,
    Step,
    Task,
}

impl<'a> Binding<'a> {
    fn get_mode(self) -> &'a GpuBind {
        match self {
            Self::Mode(mode) => mode,
            Self::Absent | Self::Ineffective => &GpuBind::Unbound,
        }
    }
}

impl Numbering {
    fn get_mask_base(self) -> MaskBase {
        match self {
            Self::Node => MaskBase::Node,
            Self::Step | Self::Task => MaskBase::Step,
        }
    }
}

/// The GPUs and the binding of a step on one node.
pub(super) struct NodeDevices<'a> {
    step: &'a StepRequest,
    features: &'a ReleaseFeatures,
    node: &'a StepNode<'a>,
    /// The step's GPUs, by local index.
    gpus: Vec<GpuIndex>,
    /// The CPU ids of each task, if tasks are bound to CPUs.
    cpu_masks: Option<&'a [IdSet<u32>]>,
    /// `gpu`, or the GRES through which the step shares its GPUs.
    gres_name: &'a str,
    /// The step's shares of that GRES, if it is shared.
    shares: Option<Vec<DeviceAllocation>>,
}

impl<'a> NodeDevices<'a> {
    pub fn new(
        step: &'a StepRequest,
        features: &'a ReleaseFeatures,
        node: &'a StepNode<'a>,
        gpus: &IdSet<GpuIndex>,
        cpu_masks: Option<&'a [IdSet<u32>]>,
    ) -> Self {
        let shared_gres = step.gres_requests.iter().find(|gres| gres.is_shared());
        Self {
            step,
            features,
            node,
            gpus: gpus.iter().collect(),
            cpu_masks,
            gres_name: shared_gres.map_or("gpu", |gres| &gres.name),
            shares: shared_gres.map(|gres| list_step_shares(step, gres, node)),
        }
    }

    /// Returns the devices of each task, by local rank.
    pub fn compute_visible_devices(&self, access: DeviceAccess) -> Vec<VisibleDevices> {
        let binding = self.resolve_binding();
        let numbering = self.resolve_numbering(binding, access);
        // slurmd mistakes renumbered GPUs for the node's first ones, and uses their affinity.
        let first_gpus: Vec<GpuIndex> = (0..self.gpus.len() as u32).map(GpuIndex).collect();
        let is_renumbered = numbering == Numbering::Step;
        let bound_gpus = if is_renumbered {
            &first_gpus
        } else {
            &self.gpus
        };
        let binder = GpuBinder::new(self.features, self.node, bound_gpus, self.cpu_masks);
        let indexes_by_task = binder.bind_tasks(
            binding.get_mode(),
            self.shares.as_deref(),
            numbering.get_mask_base(),
        );

        // Without the constraint, the runtime makes the same mistake.
        let is_constrained = access == DeviceAccess::Constrained;
        let used_gpus = if is_constrained {
            &self.gpus
        } else {
            bound_gpus
        };
        let registration = &self.node.node.class.registration;
        let mut tasks = Vec::new();
        for (local_rank, indexes) in indexes_by_task.iter().enumerate() {
            let gpus: Vec<GpuIndex> = indexes.iter().map(|&index| used_gpus[index]).collect();
            let mut devices = self.build_devices(&gpus, access);
            match (binding, numbering) {
                (Binding::Ineffective, _) => {
                    let node_gpu_count = registration.gpus().len();
                    devices.has_wrong_list = !is_constrained && gpus.len() < node_gpu_count;
                }
                (_, Numbering::Task) => self.number_from_zero(&mut devices, binding, local_rank),
                (_, Numbering::Node | Numbering::Step) => {
                    devices.cuda_indexes = indexes
                        .iter()
                        .map(|&index| {
                            get_listed_number(bound_gpus[index], registration, self.features)
                        })
                        .collect();
                    devices.has_wrong_list = indexes
                        .iter()
                        .any(|&index| used_gpus[index] != self.gpus[index]);
                    devices.listed_gpus = gpus;
                }
            }
            tasks.push(devices);
        }
        tasks
    }

    /// Fills in the list of a task that can open only its own GPUs.
    fn number_from_zero(&self, devices: &mut VisibleDevices, binding: Binding, local_rank: usize) {
        let step_count = self.gpus.len() as u32;
        let task_count = devices.gpus.len();
        let numbers: Vec<u32> = match binding {
            // slurmd keeps only the numbers that are also node-wide indexes of the step's GPUs.
            Binding::Mode(GpuBind::Unbound) => {
                let node_indexes = self.gpus.iter().map(|gpu| gpu.0);
                node_indexes.filter(|&index| index < step_count).collect()
            }
            Binding::Mode(mode) => {
                let count = self.count_listed_gpus(mode, local_rank, task_count);
                (0..step_count).take(count).collect()
            }
            Binding::Absent | Binding::Ineffective => (0..step_count).collect(),
        };
        devices.has_wrong_list = !numbers.is_empty() && numbers.len() < task_count;
        devices.listed_gpus = numbers
            .iter()
            .map(|&number| self.gpus[number as usize])
            .collect();
        devices.cuda_indexes = numbers;
    }

    fn resolve_binding(&self) -> Binding<'a> {
        let bindings = &self.step.gres_bindings;
        if self.node.task_count() < 2 && !self.features.binds_single_task {
            return Binding::Absent;
        }
        let has_accel_bind =
            self.step.binds_accelerators && self.gres_name == "gpu" && self.gpus.len() > 1;
        if has_accel_bind && self.features.accel_bind_selects_gpus {
            return Binding::Mode(&GpuBind::Closest);
        }
        // Later releases lose this option, and any other binding with it.
        if has_accel_bind {
            return Binding::Ineffective;
        }
        if bindings.is_empty() {
            return Binding::Absent;
        }
        let Some(binding) = bindings
            .iter()
            .find(|item| item.gres_name == self.gres_name)
        else {
            return Binding::Ineffective;
        };
        let selects_nothing = matches!(binding.mode, GpuBind::Unbound | GpuBind::PerTask(0));
        if selects_nothing && self.features.ineffective_gpu_bind_unsets_visible_devices {
            return Binding::Ineffective;
        }
        Binding::Mode(&binding.mode)
    }

    fn resolve_numbering(&self, binding: Binding, access: DeviceAccess) -> Numbering {
        if let Binding::Mode(_) = binding {
            let environment = &self.node.node.class.registration.environment;
            if environment.binds_by_node_index && self.gres_name == "gpu" {
                return Numbering::Node;
            }
            if self.step.allows_task_sharing {
                return if self.features.task_sharing_renumbers_gpus {
                    Numbering::Step
                } else {
                    Numbering::Node
                };
            }
        }
        match access {
            DeviceAccess::Unconstrained => Numbering::Node,
            DeviceAccess::Constrained => Numbering::Task,
        }
    }

    /// Returns the devices of a task that has `gpus`, without their numbers.
    fn build_devices(&self, gpus: &[GpuIndex], access: DeviceAccess) -> VisibleDevices {
        let accessible_gpus = match access {
            DeviceAccess::Unconstrained => None,
            DeviceAccess::Constrained if self.step.allows_task_sharing => Some(&*self.gpus),
            DeviceAccess::Constrained => Some(gpus),
        };
        let mut node_gres = self.node.node.class.registration.gres.iter();
        VisibleDevices {
            gpus: gpus.iter().copied().collect(),
            accessible_gpus: accessible_gpus.map(|gpus| gpus.iter().copied().collect()),
            cuda_indexes: Vec::new(),
            has_wrong_list: false,
            listed_gpus: Vec::new(),
            gres_index: node_gres.position(|gres| gres.name == self.gres_name),
        }
    }

    /// Returns the length of the list of a task whose GPUs are numbered from 0. slurmd derives it
    /// from the option, so it can differ from `gpu_count`, the number of GPUs that the task has.
    fn count_listed_gpus(&self, mode: &GpuBind, local_rank: usize, gpu_count: usize) -> usize {
        let count = match mode {
            GpuBind::PerTask(count) if self.gres_name == "gpu" => {
                usize::try_from(*count).unwrap_or(usize::MAX)
            }
            GpuBind::Masks(masks) => {
                let bits = find_task_mask(masks, local_rank, self.node);
                if self.features.counts_mask_by_node_index {
                    let is_selected = |gpu: &&GpuIndex| bits.unbounded_shr(gpu.0) & 1 == 1;
                    self.gpus.iter().filter(is_selected).count()
                } else {
                    bits.count_ones() as usize
                }
            }
            _ => gpu_count,
        };
        count.max(1)
    }
}

/// Returns the node-wide number that a variable has for `gpu`.
pub(super) fn get_listed_number(
    gpu: GpuIndex,
    registration: &Registration,
    features: &ReleaseFeatures,
) -> u32 {
    if features.lists_gpus_by_minor
        && let Some(device) = registration.gpus().get(gpu.0 as usize)
        && let Some(minor) = parse_file_number(&device.file)
    {
        return minor;
    }
    gpu.0
}

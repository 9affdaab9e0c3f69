//! The devices, cores and memory of a node that are drained while the rest of it accepts jobs.

use gresmap_base::IdSet;

use crate::config::is_shared_gres;
use crate::job::GresAllocation;
use crate::registration::Gres;
use crate::scontrol::{Tres, TresSelection, TresUnits};
use crate::{CoreIndex, GpuIndex, Node};

/// The `Action=` of `scontrol update TresName=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrainAction {
    Drain,
    Resume,
    /// Drains the selection, and resumes the rest of its resource.
    SetDrain,
}

/// Why slurmctld refuses to drain or resume a selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DrainError {
    #[error("The node has no such resource.")]
    UnknownTres,
    #[error("Shards and MPS shares cannot be drained. Drain their GPU.")]
    SharedGres,
    #[error("`Index=` selects CPUs and devices. `Count=` selects memory and other GRES.")]
    WrongSelector,
    #[error("The node does not have all of those indexes.")]
    UnknownIndex,
    #[error("That is more than the node has to drain or resume.")]
    ExcessCount,
}

/// A resource of which more is drained than `MaxDrainedTres=` allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExceededDrainLimit {
    pub tres: Tres,
    pub drained_count: u64,
    pub limit: u64,
}

/// What new jobs cannot get on one node. Running jobs keep what they have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct DrainedResources {
    pub(super) cores: IdSet<CoreIndex>,
    pub(crate) memory_mb: u64,
    /// Parallel to the node's registered GRES, or empty if none is drained.
    gres: Vec<DrainedGres>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct DrainedGres {
    devices: IdSet<u32>,
    /// For each item of `Gres=`. All 0 if the GRES has devices.
    count_per_item: Vec<u64>,
}

/// Queries.
impl DrainedResources {
    pub fn is_empty(&self) -> bool {
        self.cores.is_empty() && self.memory_mb == 0 && self.gres.is_empty()
    }

    pub fn list_gpus(&self, node: Node) -> IdSet<GpuIndex> {
        self.find_gpus(node)
            .map_or_default(|gpus| gpus.iter().map(GpuIndex).collect())
    }

    fn find_gpus(&self, node: Node) -> Option<&IdSet<u32>> {
        let mut drained = node.class.registration.gres.iter().zip(&self.gres);
        let (_, gpus) = drained.find(|(gres, _)| gres.name == "gpu")?;
        Some(&gpus.devices)
    }

    /// Shares are drained with their GPU.
    pub(crate) fn contains_device(
        &self,
        node: Node,
        gres_index: usize,
        device_index: usize,
    ) -> bool {
        let Some(drained) = self.gres.get(gres_index) else {
            return false;
        };
        if is_shared_gres(&node.class.registration.gres[gres_index].name) {
            return self
                .find_gpus(node)
                .is_some_and(|gpus| gpus.contains(device_index as u32));
        }
        drained.devices.contains(device_index as u32)
    }

    /// The drained amount of the GRES at `gres_index`, of `gres_type` or else of all types.
    pub(crate) fn count_gres(
        &self,
        node: Node,
        gres_index: usize,
        gres_type: Option<&String>,
    ) -> u64 {
        let Some(drained) = self.gres.get(gres_index) else {
            return 0;
        };
        let gres = &node.class.registration.gres[gres_index];
        let devices = list_devices(gres, gres_type);
        let device_count = drained
            .devices
            .iter()
            .filter(|&index| devices.contains(index));
        let item_counts = list_items(gres, gres_type).map(|index| drained.count_per_item[index]);
        device_count.count() as u64 + item_counts.sum::<u64>()
    }

    /// Removes what is drained from the `allocations` of a whole node.
    pub(crate) fn subtract_from(&self, node: Node, allocations: &mut [GresAllocation]) {
        for allocation in allocations {
            let gres_index = allocation.gres_index;
            if allocation.devices.is_empty() {
                let drained_count =
                    self.count_gres(node, gres_index, allocation.gres_type.as_ref());
                allocation.count = allocation.count.saturating_sub(drained_count);
            } else {
                let devices = &mut allocation.devices;
                devices
                    .retain(|held| !self.contains_device(node, gres_index, held.device.0 as usize));
                allocation.count = devices.iter().map(|held| held.count).sum();
            }
        }
    }

    /// The first limit of the node's `MaxDrainedTres=` that these resources exceed.
    pub fn find_exceeded_limit(&self, node: Node) -> Option<ExceededDrainLimit> {
        let check_limit = |tres: Tres, drained_count: u64| {
            let limit = node.definition.find_drain_limit(&tres.to_string())?;
            (drained_count > limit).then_some(ExceededDrainLimit {
                tres,
                drained_count,
                limit,
            })
        };
        for (gres_index, gres) in node.class.registration.gres.iter().enumerate() {
            let types = gres.items.iter().map(|item| item.gres_type.as_ref());
            for gres_type in [None].into_iter().chain(types) {
                let tres = Tres::Gres {
                    name: gres.name.clone(),
                    gres_type: gres_type.cloned(),
                };
                let drained_count = self.count_gres(node, gres_index, gres_type);
                if let Some(exceeded) = check_limit(tres, drained_count) {
                    return Some(exceeded);
                }
            }
        }
        let cpu_count = self.cores.len() as u64 * u64::from(node.cpus_per_core());
        check_limit(Tres::Cpu, cpu_count).or(check_limit(Tres::Memory, self.memory_mb))
    }
}

/// Updates.
impl DrainedResources {
    /// Returns these resources of `node` after `action` on `selection`.
    pub fn apply_action(
        &self,
        node: Node,
        action: DrainAction,
        selection: &TresSelection,
    ) -> Result<Self, DrainError> {
        let mut drained = self.clone();
        let units = &selection.units;
        match &selection.tres {
            Tres::Cpu => drained.update_cores(node, action, units)?,
            Tres::Memory => {
                let total_mb = node.definition.usable_memory_mb();
                drained.memory_mb = action.update_count(self.memory_mb, total_mb, units)?;
            }
            Tres::Gres { name, gres_type } => {
                drained.update_gres(node, name, gres_type.as_ref(), action, units)?;
            }
        }
        Ok(drained)
    }

    /// Any CPU of a core selects the whole core.
    fn update_cores(
        &mut self,
        node: Node,
        action: DrainAction,
        units: &TresUnits,
    ) -> Result<(), DrainError> {
        let shape = node.class.registration.shape;
        let cpu_ids = select_indexes(IdSet::from_range(0..shape.cpu_count()), units)?;
        let cores: IdSet<u32> = cpu_ids
            .iter()
            .map(|cpu_id| cpu_id / node.cpus_per_core())
            .collect();
        self.cores = (0..shape.core_count())
            .map(CoreIndex)
            .filter(|&core| action.is_drained(self.cores.contains(core), cores.contains(core.0)))
            .collect();
        Ok(())
    }

    fn update_gres(
        &mut self,
        node: Node,
        name: &str,
        gres_type: Option<&String>,
        action: DrainAction,
        units: &TresUnits,
    ) -> Result<(), DrainError> {
        let node_gres = &node.class.registration.gres;
        let gres_index = node_gres
            .iter()
            .position(|gres| gres.name == name && list_items(gres, gres_type).next().is_some())
            .ok_or(DrainError::UnknownTres)?;
        if is_shared_gres(name) {
            return Err(DrainError::SharedGres);
        }
        let undrained: Vec<DrainedGres> = node_gres.iter().map(DrainedGres::new).collect();
        if self.gres.is_empty() {
            self.gres.clone_from(&undrained);
        }
        let gres = &node_gres[gres_index];
        if gres.devices.is_empty() {
            self.gres[gres_index].update_counts(gres, gres_type, action, units)?;
        } else {
            self.gres[gres_index].update_devices(gres, gres_type, action, units)?;
        }
        if self.gres == undrained {
            self.gres.clear();
        }
        Ok(())
    }
}

impl DrainedGres {
    fn new(gres: &Gres) -> Self {
        Self {
            devices: IdSet::default(),
            count_per_item: vec![0; gres.items.len()],
        }
    }

    fn update_devices(
        &mut self,
        gres: &Gres,
        gres_type: Option<&String>,
        action: DrainAction,
        units: &TresUnits,
    ) -> Result<(), DrainError> {
        let scope = list_devices(gres, gres_type);
        let selected = select_indexes(scope.clone(), units)?;
        let is_drained = |&index: &u32| {
            let was_drained = self.devices.contains(index);
            if scope.contains(index) {
                action.is_drained(was_drained, selected.contains(index))
            } else {
                was_drained
            }
        };
        self.devices = (0..gres.devices.len() as u32).filter(is_drained).collect();
        Ok(())
    }

    /// Without `gres_type`, the drained count fills the items of `Gres=` in their order.
    fn update_counts(
        &mut self,
        gres: &Gres,
        gres_type: Option<&String>,
        action: DrainAction,
        units: &TresUnits,
    ) -> Result<(), DrainError> {
        let (mut drained_count, mut total_count) = (0, 0);
        for index in list_items(gres, gres_type) {
            drained_count += self.count_per_item[index];
            total_count = gres.items[index].count.saturating_add(total_count);
        }
        let mut remaining_count = action.update_count(drained_count, total_count, units)?;
        for index in list_items(gres, gres_type) {
            self.count_per_item[index] = remaining_count.min(gres.items[index].count);
            remaining_count -= self.count_per_item[index];
        }
        Ok(())
    }
}

impl DrainAction {
    /// Whether one unit is drained after this action.
    fn is_drained(self, was_drained: bool, is_selected: bool) -> bool {
        match self {
            Self::Drain => was_drained || is_selected,
            Self::Resume => was_drained && !is_selected,
            Self::SetDrain => is_selected,
        }
    }

    /// The drained part of `total_count` after this action.
    fn update_count(
        self,
        drained_count: u64,
        total_count: u64,
        units: &TresUnits,
    ) -> Result<u64, DrainError> {
        let new_count = match (units, self) {
            (TresUnits::Indexes(_), _) => return Err(DrainError::WrongSelector),
            (TresUnits::All, Self::Resume) => Some(0),
            (TresUnits::All, _) => Some(total_count),
            (TresUnits::Count(count), Self::Drain) => drained_count.checked_add(*count),
            (TresUnits::Count(count), Self::Resume) => drained_count.checked_sub(*count),
            (TresUnits::Count(count), Self::SetDrain) => Some(*count),
        };
        new_count
            .filter(|&count| count <= total_count)
            .ok_or(DrainError::ExcessCount)
    }
}

/// The indexes of `scope` that `units` selects.
fn select_indexes(scope: IdSet<u32>, units: &TresUnits) -> Result<IdSet<u32>, DrainError> {
    match units {
        TresUnits::All => Ok(scope),
        TresUnits::Indexes(indexes) if indexes.is_subset(&scope) => Ok(indexes.clone()),
        TresUnits::Indexes(_) => Err(DrainError::UnknownIndex),
        TresUnits::Count(_) => Err(DrainError::WrongSelector),
    }
}

/// The indexes of the devices of `gres_type`, or else of all.
fn list_devices(gres: &Gres, gres_type: Option<&String>) -> IdSet<u32> {
    (0..)
        .zip(&gres.devices)
        .filter(|(_, device)| gres_type.is_none() || device.gres_type.as_ref() == gres_type)
        .map(|(index, _)| index)
        .collect()
}

/// The indexes of the `Gres=` items of `gres_type`, or else of all.
fn list_items(gres: &Gres, gres_type: Option<&String>) -> impl Iterator<Item = usize> {
    (0..gres.items.len()).filter(move |&index| {
        gres_type.is_none() || gres.items[index].gres_type.as_ref() == gres_type
    })
}

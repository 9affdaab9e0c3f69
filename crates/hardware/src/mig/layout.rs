//! Places GPU instances on the memory slots of one GPU.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;

use super::name::ProfileName;
use super::tables::{MigProfile, MigTable};

/// The sizes that a compute instance can have, besides that of its GPU instance.
const PARTIAL_SLICE_COUNTS: [u8; 4] = [1, 2, 3, 4];

/// GPU instances that can exist together on one GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MigLayout {
    table: &'static MigTable,
    /// In slot order.
    instances: Vec<GpuInstance>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GpuInstance {
    pub profile: &'static MigProfile,
    pub start_slot: u8,
    /// The size of each compute instance. Empty if one compute instance has all compute slices.
    pub partial_slices: Vec<u8>,
}

/// Some devices of one profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProfileRequest {
    pub name: ProfileName,
    pub count: u32,
    /// The start slots of its first GPU instances. The others go wherever they fit.
    pub start_slots: Vec<u8>,
}

/// Why a layout cannot exist.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    #[error(
        "The {} has no profile `{name}`. It has {}.",
        table.title,
        table.profiles.iter().map(|profile| profile.name).join(", ")
    )]
    UnknownProfile {
        name: ProfileName,
        table: &'static MigTable,
    },
    #[error("`{0}` is no compute instance: one has 1 to 4 of its GPU instance's compute slices.")]
    InvalidComputeInstance(ProfileName),
    #[error(
        "`{}` cannot start at slot {slot}, only at {}.",
        profile.name,
        profile.start_slots.iter().join(", ")
    )]
    InvalidStart {
        profile: &'static MigProfile,
        slot: u8,
    },
    #[error("`{name}` at slot {slot} overlaps `{other_name}` at slot {other_slot}.")]
    Overlap {
        name: ProfileName,
        slot: u8,
        other_name: ProfileName,
        other_slot: u8,
    },
    #[error("Only one instance of a GPU can have its media engines (`+me`).")]
    SecondMediaInstance,
    #[error("The profiles need {required} compute slices, and the GPU has {available}.")]
    TooManyComputeSlices { required: u64, available: u8 },
    #[error("The profiles need {required} memory slots, and the GPU has {available}.")]
    TooManySlots { required: u64, available: u8 },
    #[error(
        "The other instances occupy every slot at which `{}` can start: {}.",
        .0.name,
        .0.start_slots.iter().join(", ")
    )]
    NoFreeSlot(&'static MigProfile),
    #[error("No GPU has both `{0}` and `{1}`.")]
    DifferentModels(ProfileName, ProfileName),
}

/// A GPU instance before its placement.
struct UnplacedInstance {
    profile: &'static MigProfile,
    start_slot: Option<u8>,
    partial_slices: Vec<u8>,
}

impl GpuInstance {
    pub fn get_slots(&self) -> Range<u8> {
        self.start_slot..self.start_slot + self.profile.slot_count
    }

    /// The name of each of its devices.
    pub fn list_device_names(&self) -> Vec<ProfileName> {
        if self.partial_slices.is_empty() {
            return vec![self.profile.name];
        }
        let create_name = |&count| ProfileName {
            partial_slices: Some(count),
            ..self.profile.name
        };
        self.partial_slices.iter().map(create_name).collect()
    }
}

impl MigLayout {
    pub fn new(table: &'static MigTable) -> Self {
        Self {
            table,
            instances: Vec::new(),
        }
    }

    /// The layout with as many instances of `profile` as the GPU can have.
    pub fn fill(table: &'static MigTable, profile: &'static MigProfile) -> Self {
        let mut layout = Self::new(table);
        for &slot in profile.start_slots {
            layout = layout.with_instance(profile, slot).unwrap_or(layout);
        }
        layout
    }

    /// Finds slots for all of `requests`.
    pub fn from_requests(
        table: &'static MigTable,
        requests: &[ProfileRequest],
    ) -> Result<Self, LayoutError> {
        let mut instances = list_instances(table, requests)?;
        let required = instances.iter().map(|item| item.profile.slot_count);
        let required = required.map(u64::from).sum();
        let available = table.slot_count();
        if required > u64::from(available) {
            return Err(LayoutError::TooManySlots {
                required,
                available,
            });
        }
        instances.sort_by_key(|instance| {
            (
                instance.start_slot.is_none(),
                instance.profile.start_slots.len(),
            )
        });
        Self::new(table).place_instances(&instances)
    }

    /// Places `instances` by backtracking. The error is that of the first attempt.
    fn place_instances(self, instances: &[UnplacedInstance]) -> Result<Self, LayoutError> {
        let Some((first, others)) = instances.split_first() else {
            return Ok(self);
        };
        let place_first = |start_slot| {
            self.insert_instance(GpuInstance {
                profile: first.profile,
                start_slot,
                partial_slices: first.partial_slices.clone(),
            })
        };
        if let Some(slot) = first.start_slot {
            return place_first(slot)?.place_instances(others);
        }
        let mut first_error = None;
        for &slot in first.profile.start_slots {
            match place_first(slot).and_then(|layout| layout.place_instances(others)) {
                Ok(layout) => return Ok(layout),
                Err(LayoutError::Overlap { .. }) => {}
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or(LayoutError::NoFreeSlot(first.profile)))
    }

    /// Returns the layout with an instance of `profile`, which is from its table, at `start_slot`.
    pub fn with_instance(
        &self,
        profile: &'static MigProfile,
        start_slot: u8,
    ) -> Result<Self, LayoutError> {
        self.insert_instance(GpuInstance {
            profile,
            start_slot,
            partial_slices: Vec::new(),
        })
    }

    fn insert_instance(&self, instance: GpuInstance) -> Result<Self, LayoutError> {
        let profile = instance.profile;
        let slot = instance.start_slot;
        if !profile.start_slots.contains(&slot) {
            return Err(LayoutError::InvalidStart { profile, slot });
        }
        if let Some(other) = instance
            .get_slots()
            .find_map(|slot| self.find_instance(slot))
        {
            return Err(LayoutError::Overlap {
                name: profile.name,
                slot,
                other_name: other.profile.name,
                other_slot: other.start_slot,
            });
        }
        let mut others = self.instances.iter();
        if profile.name.has_media && others.any(|other| other.profile.name.has_media) {
            return Err(LayoutError::SecondMediaInstance);
        }
        let mut layout = self.clone();
        let index = (self.instances).partition_point(|other| other.start_slot < slot);
        layout.instances.insert(index, instance);
        Ok(layout)
    }

    /// Returns the layout without the instance that starts at `start_slot`.
    pub fn without_instance(&self, start_slot: u8) -> Self {
        let mut layout = self.clone();
        layout
            .instances
            .retain(|instance| instance.start_slot != start_slot);
        layout
    }

    pub fn table(&self) -> &'static MigTable {
        self.table
    }

    pub fn instances(&self) -> &[GpuInstance] {
        &self.instances
    }

    /// The instance that occupies `slot`.
    pub fn find_instance(&self, slot: u8) -> Option<&GpuInstance> {
        let mut instances = self.instances.iter();
        instances.find(|instance| instance.get_slots().contains(&slot))
    }

    /// The name of each device, in slot order.
    pub fn list_device_names(&self) -> Vec<ProfileName> {
        let instances = self.instances.iter();
        instances.flat_map(GpuInstance::list_device_names).collect()
    }

    /// The requests for the same devices, with the slots of the undivided instances.
    pub fn to_requests(&self) -> Vec<ProfileRequest> {
        let mut requests: Vec<ProfileRequest> = Vec::new();
        for instance in &self.instances {
            for name in instance.list_device_names() {
                let request = match requests.iter().position(|request| request.name == name) {
                    Some(index) => &mut requests[index],
                    None => requests.push_mut(ProfileRequest::new(name, 0)),
                };
                request.count += 1;
                if name.partial_slices.is_none() {
                    request.start_slots.push(instance.start_slot);
                }
            }
        }
        requests
    }
}

impl ProfileRequest {
    pub fn new(name: ProfileName, count: u32) -> Self {
        Self {
            name,
            count,
            start_slots: Vec::new(),
        }
    }
}

pub(super) fn has_valid_compute_instance(name: ProfileName) -> bool {
    name.partial_slices
        .is_none_or(|count| PARTIAL_SLICE_COUNTS.contains(&count) && count < name.compute_slices)
}

/// Groups the devices of `requests` into as few GPU instances as possible.
fn list_instances(
    table: &'static MigTable,
    requests: &[ProfileRequest],
) -> Result<Vec<UnplacedInstance>, LayoutError> {
    let mut requested_profiles = Vec::new();
    let mut required = 0;
    for request in requests {
        let name = request.name;
        let profile =
            (table.find_profile(name)).ok_or(LayoutError::UnknownProfile { name, table })?;
        if !has_valid_compute_instance(name) {
            return Err(LayoutError::InvalidComputeInstance(name));
        }
        required += u64::from(request.count) * u64::from(name.count_own_slices());
        requested_profiles.push((request, profile));
    }
    let available = table.compute_slice_count();
    if required > u64::from(available) {
        return Err(LayoutError::TooManyComputeSlices {
            required,
            available,
        });
    }

    requested_profiles.sort_by_key(|(request, _)| Reverse(request.name.count_own_slices()));
    let mut instances: Vec<UnplacedInstance> = Vec::new();
    for (request, profile) in requested_profiles {
        let mut start_slots = request.start_slots.iter().copied();
        for _ in 0..request.count {
            let size = request.name.partial_slices;
            let has_room = |instance: &&mut UnplacedInstance| {
                let used_count: u8 = instance.partial_slices.iter().sum();
                instance.profile == profile
                    && used_count > 0
                    && size.is_some_and(|size| used_count + size <= profile.name.compute_slices)
            };
            match instances.iter_mut().find(has_room) {
                Some(instance) => instance.partial_slices.extend(size),
                None => instances.push(UnplacedInstance {
                    profile,
                    start_slot: start_slots.next(),
                    partial_slices: Vec::from_iter(size),
                }),
            }
        }
    }
    Ok(instances)
}

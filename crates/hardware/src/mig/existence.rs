//! Decides whether profiles can exist, where the model or the number of the GPUs may be unknown.
//! In doubt, they can.

use itertools::Itertools;

use super::layout::{LayoutError, MigLayout, ProfileRequest, has_valid_compute_instance};
use super::name::ProfileName;
use super::tables::{
    MIG_TABLES, MigProfile, MigTable, UNLISTED_MODELS, UnlistedModel, split_words,
};

const COMPUTE_SLICE_COUNTS: [u8; 5] = [1, 2, 3, 4, 7];
const MAX_COMPUTE_SLICES: u8 = 7;
/// Names that are computed from the usable memory can be 1 GB lower from this size, as `3g.39gb` is.
const MIN_ROUNDED_MEMORY_GB: u16 = 39;

/// What is known about the GPU that would have a profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModelHint {
    Any,
    /// A label names a model, which can have several tables.
    Named(&'static str),
    /// It is one of these.
    Tables(Vec<&'static MigTable>),
    /// Its profiles, or the memory sizes in their names, are not known.
    Unlisted,
}

/// Why a profile cannot exist.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProfileError {
    #[error("A MIG profile has 1, 2, 3, 4 or 7 compute slices, so no GPU has `{0}`.")]
    InvalidSliceCount(ProfileName),
    #[error("None of the GPU models that gresmap knows has the MIG profile `{0}`.")]
    NotOnAnyModel(ProfileName),
    #[error("No {} has the MIG profile `{name}`.", model.to_ascii_uppercase())]
    NotOnModel {
        name: ProfileName,
        model: &'static str,
    },
    #[error(transparent)]
    Layout(LayoutError),
}

impl ModelHint {
    /// `label` is the text before a profile's name, such as `nvidia_a100_`.
    pub fn from_label(label: &str) -> Self {
        let label = label.to_ascii_lowercase();
        let listed_words = MIG_TABLES.iter().flat_map(|table| table.model_words);
        let unlisted_words = UNLISTED_MODELS.iter().flat_map(|model| model.model_words);
        let mut model_words = listed_words.chain(unlisted_words);
        match model_words.find(|&&model| split_words(&label).any(|word| word == model)) {
            Some(model) => Self::Named(model),
            None if label.contains(|character: char| character.is_ascii_digit()) => Self::Unlisted,
            None => Self::Any,
        }
    }

    fn list_tables(&self) -> Vec<&'static MigTable> {
        if let Self::Tables(tables) = self {
            return tables.clone();
        }
        let tables = MIG_TABLES.iter();
        tables
            .filter(|table| self.allows_model(table.model_words))
            .collect()
    }

    fn list_unlisted_models(&self) -> impl Iterator<Item = &'static UnlistedModel> {
        let models = UNLISTED_MODELS.iter();
        models.filter(|model| self.allows_model(model.model_words))
    }

    fn allows_model(&self, model_words: &[&str]) -> bool {
        match self {
            Self::Any | Self::Unlisted => true,
            Self::Named(model) => model_words.contains(model),
            Self::Tables(tables) => tables
                .iter()
                .any(|table| model_words.contains(&table.model_words[0])),
        }
    }
}

fn find_rounded_profile(table: &MigTable, name: ProfileName) -> Option<&'static MigProfile> {
    let rounded_name = ProfileName {
        memory_gb: name.memory_gb.saturating_add(1),
        ..name
    };
    table.find_profile(name).or_else(|| {
        let profile = table.find_profile(rounded_name)?;
        (name.memory_gb >= MIN_ROUNDED_MEMORY_GB).then_some(profile)
    })
}

/// Fails if no GPU that `hint` allows has a device called `name`.
pub fn check_profile(name: ProfileName, hint: &ModelHint) -> Result<(), ProfileError> {
    if !COMPUTE_SLICE_COUNTS.contains(&name.compute_slices) {
        return Err(ProfileError::InvalidSliceCount(name));
    }
    if !has_valid_compute_instance(name) {
        let error = LayoutError::InvalidComputeInstance(name);
        return Err(ProfileError::Layout(error));
    }
    let tables = hint.list_tables();
    if (tables.iter()).any(|table| find_rounded_profile(table, name).is_some())
        || (hint.list_unlisted_models()).any(|model| model.has_profile(name))
    {
        return Ok(());
    }
    match (hint, &*tables) {
        (ModelHint::Unlisted, _) => Ok(()),
        (_, &[table]) => Err(ProfileError::Layout(LayoutError::UnknownProfile {
            name,
            table,
        })),
        (&ModelHint::Named(model), _) => Err(ProfileError::NotOnModel { name, model }),
        _ => Err(ProfileError::NotOnAnyModel(name)),
    }
}

/// Fails if no GPU that `hint` allows can have all of `requests` together. Each must have passed
/// [`check_profile`].
pub fn check_one_gpu(requests: &[ProfileRequest], hint: &ModelHint) -> Result<(), LayoutError> {
    let count_slices = |request: &ProfileRequest| {
        u64::from(request.count) * u64::from(request.name.count_own_slices())
    };
    let required = requests.iter().map(count_slices).sum();
    if required > u64::from(MAX_COMPUTE_SLICES) {
        return Err(LayoutError::TooManyComputeSlices {
            required,
            available: MAX_COMPUTE_SLICES,
        });
    }
    let has_all_profiles =
        |model: &UnlistedModel| (requests.iter()).all(|request| model.has_profile(request.name));
    if *hint == ModelHint::Unlisted || hint.list_unlisted_models().any(has_all_profiles) {
        return Ok(());
    }

    let mut first_error = None;
    for table in hint.list_tables() {
        let rename = |request: &ProfileRequest| {
            let name = ProfileName {
                partial_slices: request.name.partial_slices,
                ..find_rounded_profile(table, request.name)?.name
            };
            Some(ProfileRequest {
                name,
                ..request.clone()
            })
        };
        if let Some(renamed) = requests.iter().map(rename).collect::<Option<Vec<_>>>() {
            match MigLayout::from_requests(table, &renamed) {
                Ok(_) => return Ok(()),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
    }
    first_error
        .or_else(|| find_different_models(requests, hint))
        .map_or(Ok(()), Err)
}

/// Finds two of `requests` whose profiles no model has both.
fn find_different_models(requests: &[ProfileRequest], hint: &ModelHint) -> Option<LayoutError> {
    let tables = hint.list_tables();
    let names = requests.iter().map(|request| request.name);
    let [first, second] = names.array_combinations().find(|pair: &[_; 2]| {
        let has_both = |table: &&MigTable| {
            (pair.iter()).all(|&name| find_rounded_profile(table, name).is_some())
        };
        let mut models = hint.list_unlisted_models();
        !tables.iter().any(has_both)
            && !models.any(|model| pair.iter().all(|&name| model.has_profile(name)))
    })?;
    Some(LayoutError::DifferentModels(first, second))
}

/// A lower bound of the number of GPUs of `table` that `requests` need. Compute instances and
/// unknown profiles are not counted.
pub fn count_required_gpus(table: &MigTable, requests: &[ProfileRequest]) -> u64 {
    let mut slot_count = 0;
    let mut compute_slice_count = 0;
    let mut media_count = 0;
    let mut first_slot_count = 0;
    for request in requests {
        let Some(profile) = find_rounded_profile(table, request.name) else {
            continue;
        };
        if request.name.partial_slices.is_some() {
            continue;
        }
        let count = u64::from(request.count);
        slot_count += count * u64::from(profile.slot_count);
        compute_slice_count += count * u64::from(profile.name.compute_slices);
        media_count += count * u64::from(profile.name.has_media);
        first_slot_count += count * u64::from(profile.start_slots == [0]);
    }
    slot_count
        .div_ceil(table.slot_count().into())
        .max(compute_slice_count.div_ceil(table.compute_slice_count().into()))
        .max(media_count)
        .max(first_slot_count)
}

//! The environment variables that a node's `Flags=` and detector select for its GPUs.

use std::sync::Arc;

use gresmap_hardware::Vendor;
use strum::{IntoStaticStr, VariantArray};

use super::flags::{ENVIRONMENT_FLAGS, NO_ENVIRONMENT_FLAG, OTHER_FLAGS, UUID_FLAG};
use super::record::GresRecord;
use crate::release::{AutodetectMode, ReleaseFeatures};

/// A variable that lists a task's GPUs. The variants are in the order of [`ENVIRONMENT_FLAGS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum GpuVariable {
    CudaVisibleDevices,
    RocrVisibleDevices,
    ZeAffinityMask,
    GpuDeviceOrdinal,
}

impl GpuVariable {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The variable that the runtime of `vendor` reads.
    pub fn for_vendor(vendor: Vendor) -> Self {
        match vendor {
            Vendor::Nvidia => Self::CudaVisibleDevices,
            Vendor::Amd => Self::RocrVisibleDevices,
            Vendor::Intel => Self::ZeAffinityMask,
        }
    }

    /// Whether the variable can hold UUIDs in the release of `features`.
    pub fn accepts_uuids(self, features: &ReleaseFeatures) -> bool {
        !features.restricts_uuid_lists
            || matches!(self, Self::CudaVisibleDevices | Self::RocrVisibleDevices)
    }

    fn exists(self, features: &ReleaseFeatures) -> bool {
        // Intel's variable and its detector are in the same releases.
        self != Self::ZeAffinityMask || features.autodetect_modes.contains(&AutodetectMode::OneApi)
    }
}

/// Where slurmd gets the UUID of a device from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UuidSource {
    DetectedGpu,
    DetectedMigSlice,
    /// The value of `UUID=`.
    Configured(Arc<str>),
}

/// The environment flags of one record, after inheritance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EnvironmentFlags {
    /// One flag for each [`GpuVariable`]. `None` selects every variable, unless a detector finds
    /// the GPU.
    variables: Option<[bool; ENVIRONMENT_FLAGS.len()]>,
    requests_uuids: bool,
}

impl EnvironmentFlags {
    /// The flags of a GPU that is detected, and that no line gives flags.
    pub(super) fn for_vendor(vendor: Vendor) -> Self {
        let mut variables = [false; _];
        variables[GpuVariable::for_vendor(vendor) as usize] = true;
        Self {
            variables: Some(variables),
            requests_uuids: false,
        }
    }

    /// The flags of the GPUs that `Gres=` counts beyond `line_records`.
    pub(super) fn for_unlisted_gpus(
        line_records: &[GresRecord],
        features: &ReleaseFeatures,
    ) -> Self {
        let mut flags = line_records.iter().map(|record| record.environment);
        match flags.find(|flags| flags.variables.is_some_and(|set| set.contains(&true))) {
            Some(flags) if features.has_uuid_flag => flags,
            _ => Self::default(),
        }
    }

    /// Returns these flags of a line, for a GPU that is detected with `detected`.
    pub(super) fn merge_detected(self, detected: Self) -> Self {
        Self {
            variables: self.variables.or(detected.variables),
            ..self
        }
    }
}

/// Resolves the environment flags of a node's lines, which must be given in order.
#[derive(Default)]
pub(super) struct FlagResolver<'a> {
    /// The GRES name whose next line inherits flags, and those flags.
    inherited: Option<(&'a str, EnvironmentFlags)>,
}

impl<'a> FlagResolver<'a> {
    /// `value` is the line's `Flags=` in lower case, if it has one.
    pub fn resolve_line(
        &mut self,
        name: &'a str,
        value: Option<&str>,
        features: &ReleaseFeatures,
    ) -> EnvironmentFlags {
        let is_gpu = name.eq_ignore_ascii_case("gpu");
        let Some(value) = value.filter(|_| features.has_gpu_env_flags) else {
            match self.inherited {
                Some((previous_name, flags)) if previous_name == name => return flags,
                _ if is_gpu => self.inherited = None,
                _ => {}
            }
            return EnvironmentFlags::default();
        };
        let variables = ENVIRONMENT_FLAGS.map(|flag| value.contains(flag));
        let selects_variables = variables.contains(&true) || value.contains(NO_ENVIRONMENT_FLAG);
        let replaces_default = selects_variables || features.requires_identical_flags;
        let flags = EnvironmentFlags {
            variables: replaces_default.then_some(variables),
            requests_uuids: features.has_uuid_flag && value.contains(UUID_FLAG),
        };
        if replaces_default || is_gpu {
            let has_known_flag = selects_variables
                || flags.requests_uuids
                || OTHER_FLAGS.iter().any(|flag| value.contains(flag));
            self.inherited = has_known_flag.then_some((name, flags));
        }
        flags
    }
}

/// What the tasks of a node get in their environment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GpuEnvironment {
    /// The variables that are set. That of the node's vendor is first.
    pub variables: Vec<GpuVariable>,
    /// Every device that has a UUID is listed by it. Otherwise only MIG slices can be.
    pub lists_uuids: bool,
    /// A binding counts the node's GPUs, even under `ConstrainDevices=yes`.
    pub binds_by_node_index: bool,
}

impl GpuEnvironment {
    /// A variable is set for all of a node's GPUs if one of its `records` selects it.
    pub(super) fn new(records: &[GresRecord], vendor: Vendor, features: &ReleaseFeatures) -> Self {
        let is_selected = |variable: GpuVariable| {
            records
                .iter()
                .any(|record| match record.environment.variables {
                    Some(variables) => variables[variable as usize],
                    None => record.name == "gpu",
                })
        };
        let mut variables = Vec::new();
        for &variable in GpuVariable::VARIANTS {
            if variable.exists(features) && is_selected(variable) {
                let is_native = variable == GpuVariable::for_vendor(vendor);
                variables.insert(if is_native { 0 } else { variables.len() }, variable);
            }
        }
        let needs_uuids = |record: &GresRecord| {
            record.environment.requests_uuids || record.uuid == Some(UuidSource::DetectedMigSlice)
        };
        // Quirk: a line that also names its variables needs no UUID for this.
        let binds_by_uuid = |record: &GresRecord| {
            needs_uuids(record) && (record.uuid.is_some() || record.environment.variables.is_some())
        };
        Self {
            variables,
            lists_uuids: features.has_uuid_flag && records.iter().any(needs_uuids),
            binds_by_node_index: features.uuids_bind_by_node_index
                && records.iter().any(binds_by_uuid),
        }
    }

    /// Whether a device with the UUID `source` is listed by it, in a variable that accepts UUIDs.
    pub fn lists_uuid(&self, source: &UuidSource) -> bool {
        self.lists_uuids || *source == UuidSource::DetectedMigSlice
    }
}

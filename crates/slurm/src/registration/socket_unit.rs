//! The unit of hardware that slurmd counts as a socket.

use gresmap_hardware::{CoreNumbering, CpuShape};
use itertools::Itertools;

use crate::ReleaseFeatures;
use crate::config::{NodeDefinition, SlurmConf};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SocketUnit {
    #[default]
    Package,
    NumaNode,
    L3Cache,
}

impl SocketUnit {
    /// In order of precedence.
    pub const ALL: [Self; 3] = [Self::L3Cache, Self::NumaNode, Self::Package];

    pub fn from_config(slurm_conf: &SlurmConf, definition: Option<&NodeDefinition>) -> Self {
        let is_selected = |unit: &Self| {
            unit.is_supported(slurm_conf.release.features())
                && unit
                    .slurmd_parameter()
                    .is_some_and(|parameter| slurm_conf.has_slurmd_parameter(definition, parameter))
        };
        Self::ALL.into_iter().find(is_selected).unwrap_or_default()
    }

    /// Whether slurmd can count this unit. Older releases ignore its parameter.
    pub fn is_supported(self, features: &ReleaseFeatures) -> bool {
        match self {
            Self::Package => true,
            Self::NumaNode => features.has_numa_node_as_socket,
            Self::L3Cache => features.has_l3cache_as_socket,
        }
    }

    /// The item of `SlurmdParameters` that selects this unit.
    pub fn slurmd_parameter(self) -> Option<&'static str> {
        match self {
            Self::Package => None,
            Self::NumaNode => Some("numa_node_as_socket"),
            Self::L3Cache => Some("l3cache_as_socket"),
        }
    }

    /// The value of `SlurmdParameters` that selects this unit and keeps the other parameters.
    pub fn format_slurmd_parameters(self, slurm_conf: &SlurmConf) -> String {
        slurm_conf
            .setting("SlurmdParameters")
            .into_iter()
            .flat_map(|pair| pair.value.split(','))
            .filter(|parameter| !parameter.to_ascii_lowercase().ends_with("_as_socket"))
            .chain(self.slurmd_parameter())
            .join(",")
    }

    /// The hardware's shape with this unit as the socket. `None` if the input does not give the
    /// number of units, or that does not divide the cores.
    pub fn compute_shape(self, core_numbering: &CoreNumbering) -> Option<CpuShape> {
        let shape = core_numbering.shape;
        match self {
            Self::Package => Some(shape),
            Self::NumaNode => divide_cores(shape, core_numbering.numa_node_count?),
            Self::L3Cache => divide_cores(shape, core_numbering.l3_cache_count?),
        }
    }

    /// Like [`Self::compute_shape`], but takes an unknown number of units from `definition`.
    pub(super) fn detect_shape(
        self,
        core_numbering: &CoreNumbering,
        definition: Option<&NodeDefinition>,
    ) -> CpuShape {
        if let Some(shape) = self.compute_shape(core_numbering) {
            return shape;
        }
        let hardware_shape = core_numbering.shape;
        if let Some(definition) = definition
            && definition.shape.core_count() == hardware_shape.core_count()
            && let Some(shape) = divide_cores(hardware_shape, definition.shape.socket_count)
        {
            return shape;
        }
        hardware_shape
    }
}

fn divide_cores(shape: CpuShape, socket_count: u32) -> Option<CpuShape> {
    if socket_count == 0 || !shape.core_count().is_multiple_of(socket_count) {
        return None;
    }
    Some(CpuShape {
        socket_count,
        cores_per_socket: shape.core_count() / socket_count,
        ..shape
    })
}

/// The hardware's shape as slurmd detects it under `slurm_conf`.
pub fn compute_detected_shape(
    core_numbering: &CoreNumbering,
    slurm_conf: &SlurmConf,
    definition: Option<&NodeDefinition>,
) -> CpuShape {
    SocketUnit::from_config(slurm_conf, definition).detect_shape(core_numbering, definition)
}

//! The options of the generator.

use gresmap_slurm::Release;
use gresmap_slurm::registration::SocketUnit;

/// What the user can choose about the generated files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GeneratorOptions {
    pub style: GresConfStyle,
    pub type_naming: TypeNaming,
    /// `shard` or `mps`, and its count per GPU.
    pub shared_gres: Option<(SharedGres, u32)>,
    /// `None` keeps the setting of slurm.conf.
    pub socket_unit: Option<SocketUnit>,
    /// Whether to write `DefCpuPerGPU` and `DefMemPerGPU`.
    pub writes_gpu_defaults: bool,
    /// Whether to list the NICs as the GRES `nic`.
    pub writes_nics: bool,
}

impl GeneratorOptions {
    /// Resets each option that `release` lacks, and returns the names of the settings left out.
    pub(super) fn remove_unsupported(&mut self, release: Release) -> Vec<&'static str> {
        let features = release.features();
        let shared_gres = self
            .shared_gres
            .take_if(|(gres, _)| !features.is_shared_gres(gres.keyword()));
        let socket_unit = self
            .socket_unit
            .take_if(|unit| !unit.is_supported(features));
        let mut names = Vec::new();
        names.extend(shared_gres.map(|(gres, _)| gres.keyword()));
        names.extend(socket_unit.and_then(SocketUnit::slurmd_parameter));
        names
    }
}

/// How gres.conf describes the devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GresConfStyle {
    /// One line for each device.
    #[default]
    Explicit,
    /// AutoDetect for the nodes where it is correct, and explicit lines for the others.
    AutoDetect,
    /// Explicit lines that AutoDetect checks, for the nodes where it is correct.
    ExplicitWithAutoDetect,
}

/// How `Type=` names are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TypeNaming {
    /// The types in slurm.conf, since job scripts refer to them. Other GPUs get short names.
    #[default]
    Keep,
    /// The model alone, such as `a100`.
    Short,
    /// The name that AutoDetect reports.
    Full,
    /// No `Type=`.
    None,
}

/// A GRES that divides a GPU between jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedGres {
    Shard,
    Mps,
}

/// An option whose values have stable keywords, for the command line and stored workspaces.
pub trait NamedOption: Copy + PartialEq + 'static {
    /// Each value, its keyword, and its label on the page.
    const ALL: &[(Self, &str, &str)];

    fn from_keyword(keyword: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .find(|&&(_, candidate, _)| candidate == keyword)
            .map(|&(value, _, _)| value)
    }

    fn keyword(self) -> &'static str {
        Self::ALL
            .iter()
            .find(|&&(value, _, _)| value == self)
            .map_or("", |&(_, keyword, _)| keyword)
    }
}

impl NamedOption for GresConfStyle {
    const ALL: &[(Self, &str, &str)] = &[
        (Self::Explicit, "explicit", "Explicit"),
        (
            Self::AutoDetect,
            "autodetect",
            "AutoDetect where it is right",
        ),
        (
            Self::ExplicitWithAutoDetect,
            "both",
            "Explicit, checked by AutoDetect",
        ),
    ];
}

impl NamedOption for TypeNaming {
    const ALL: &[(Self, &str, &str)] = &[
        (Self::Keep, "keep", "As in slurm.conf"),
        (Self::Short, "short", "Short"),
        (Self::Full, "full", "Full names"),
        (Self::None, "none", "None"),
    ];
}

impl NamedOption for SharedGres {
    const ALL: &[(Self, &str, &str)] =
        &[(Self::Shard, "shard", "Shards"), (Self::Mps, "mps", "MPS")];
}

impl NamedOption for SocketUnit {
    const ALL: &[(Self, &str, &str)] = &[
        (Self::Package, "package", "Packages"),
        (Self::NumaNode, "numa", "NUMA nodes"),
        (Self::L3Cache, "l3", "L3 caches"),
    ];
}

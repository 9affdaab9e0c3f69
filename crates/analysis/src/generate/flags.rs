//! The `Flags=` of a node's GPU lines.

use gresmap_hardware::Vendor;
use gresmap_slurm::config::GresLine;
use gresmap_slurm::registration::{ENVIRONMENT_FLAGS, NO_ENVIRONMENT_FLAG};
use gresmap_slurm::{AutodetectMode, Release};
use itertools::Itertools;

/// One list of flags for all of a node's lines of a GRES, since slurmd exits if those differ.
#[derive(Clone, Debug, Default)]
pub(super) struct GresFlags {
    /// As gres.conf spells them, in its order.
    flags: Vec<String>,
    /// The environment flags that contradict those in `flags`.
    pub dropped_flags: Vec<String>,
}

/// The value of `Flags=` for each explicit GPU line of a node, or `None` if it needs none.
///
/// `lines` are the node's existing lines of gres.conf, whose flags are kept. The flag of `vendor`
/// is added unless they select the environment variables, or `release` has no such flags.
pub fn format_gpu_flags<'a>(
    lines: impl IntoIterator<Item = &'a GresLine>,
    vendor: Vendor,
    release: Release,
) -> Option<String> {
    GresFlags::from_lines(lines, "gpu")
        .with_vendor_flag(vendor, release)
        .format_value()
}

impl GresFlags {
    /// The union of the flags on those of `lines` that define the GRES `name`. The environment
    /// flags are those of the first line that has any.
    pub fn from_lines<'a>(lines: impl IntoIterator<Item = &'a GresLine>, name: &str) -> Self {
        let mut merged = Self::default();
        for line in lines {
            if line.name().is_some_and(|pair| pair.contains_item(name))
                && let Some(pair) = line.entry.get("Flags")
            {
                merged.add_line_flags(&pair.value);
            }
        }
        merged
    }

    fn add_line_flags(&mut self, value: &str) {
        let was_selected = self.selects_environment();
        let flags = value.split(',').map(str::trim);
        let sets_variable = flags.clone().any(is_variable_flag);
        for flag in flags.filter(|flag| !flag.is_empty()) {
            let is_contradicted = (was_selected && is_environment_flag(flag))
                || (sets_variable && flag.eq_ignore_ascii_case(NO_ENVIRONMENT_FLAG));
            if self.contains(flag) {
                continue;
            }
            if is_contradicted {
                self.dropped_flags.push(flag.to_owned());
            } else {
                self.flags.push(flag.to_owned());
            }
        }
    }

    /// Without an environment flag, Slurm sets the variables of every vendor.
    pub fn with_vendor_flag(mut self, vendor: Vendor, release: Release) -> Self {
        let features = release.features();
        // Intel's flag and its detector are in the same releases.
        let knows_vendor =
            vendor != Vendor::Intel || features.autodetect_modes.contains(&AutodetectMode::OneApi);
        if features.has_gpu_env_flags && knows_vendor && !self.selects_environment() {
            self.flags.push(get_vendor_flag(vendor).to_owned());
        }
        self
    }

    pub fn contains(&self, flag: &str) -> bool {
        self.flags
            .iter()
            .any(|listed| listed.eq_ignore_ascii_case(flag))
    }

    pub fn selects_environment(&self) -> bool {
        self.flags.iter().any(|flag| is_environment_flag(flag))
    }

    /// Returns `None` if there are no flags.
    pub fn format_value(&self) -> Option<String> {
        (!self.flags.is_empty()).then(|| self.flags.iter().join(","))
    }
}

pub(super) fn get_vendor_flag(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Nvidia => "nvidia_gpu_env",
        Vendor::Amd => "amd_gpu_env",
        Vendor::Intel => "intel_gpu_env",
    }
}

fn is_variable_flag(flag: &str) -> bool {
    ENVIRONMENT_FLAGS
        .iter()
        .any(|known| known.eq_ignore_ascii_case(flag))
}

fn is_environment_flag(flag: &str) -> bool {
    is_variable_flag(flag) || flag.eq_ignore_ascii_case(NO_ENVIRONMENT_FLAG)
}

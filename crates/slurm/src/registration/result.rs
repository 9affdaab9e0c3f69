//! A node as slurmctld knows it after registration.

use gresmap_hardware::CpuShape;
use itertools::Itertools;

use super::environment::GpuEnvironment;
use super::gres::{Gres, GresDevice};
use super::record::GresRecord;
use super::rejection::DrainReason;
use super::restricted::RestrictedCores;
use crate::config::NodeState;
use crate::release::AutodetectMode;

#[derive(Clone, Debug)]
pub struct Registration {
    pub state: NodeState,
    /// `Reason=` as `scontrol show node` prints it for the registered node.
    pub reason: Option<String>,
    /// The same, for any node of the class.
    pub(super) reason_template: Option<DrainReason>,
    /// The sockets, cores and threads that jobs are placed on.
    pub shape: CpuShape,
    /// The shape by which scontrol's `Gres=` numbers the sockets.
    pub(super) displayed_shape: CpuShape,
    /// A `Gres=` value with an invalid item. Slurm shows it unchanged if no item is valid.
    pub(super) invalid_gres_text: Option<String>,
    /// The table of `slurmd -G`.
    pub gres_records: Vec<GresRecord>,
    pub gres: Vec<Gres>,
    pub environment: GpuEnvironment,
    /// The GRES whose reported count is too low, if that is among the drain reasons.
    pub underreported_gres: Option<String>,
    pub restricted_cores: Vec<RestrictedCores>,
    /// The GPUs' files, cores and links come from the hardware, not from lines of gres.conf.
    pub is_autodetected: bool,
    /// The value of `AutoDetect=` that is in effect.
    pub autodetect_mode: Option<AutodetectMode>,
    /// The hardware as slurmd divides it into sockets, if the hardware is known.
    pub detected_shape: Option<CpuShape>,
}

impl Registration {
    /// `Reason=` as `scontrol show node` prints it for the equivalent node `node_name`.
    pub fn format_reason(&self, node_name: &str) -> Option<String> {
        Some(self.reason_template.as_ref()?.format(node_name))
    }

    /// `Gres=` as `scontrol show node` prints it.
    pub fn gres_text(&self) -> Option<String> {
        let text = self
            .gres
            .iter()
            .flat_map(|gres| gres.format_items(self.displayed_shape))
            .join(",");
        if text.is_empty() {
            return self.invalid_gres_text.clone();
        }
        Some(text)
    }

    /// The GPUs, in Slurm's index order.
    pub fn gpus(&self) -> &[GresDevice] {
        match self.gres.iter().find(|gres| gres.name == "gpu") {
            Some(gres) => &gres.devices,
            None => &[],
        }
    }
}

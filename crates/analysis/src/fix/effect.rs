//! What the edits of a fix lose, guess or rest on. A fix is safe if it has no such effect.

use gresmap_hardware::CpuShape;
use gresmap_slurm::config::GresItem;
use itertools::Itertools;

/// Each variant is displayed as a sentence of the fix's consequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub(crate) enum FixEffect {
    #[error(
        "The `{name}` count changes from {old_count} to {new_count}{}.",
        if *old_count > 0 { ", which ends the running jobs that hold one" } else { "" }
    )]
    GresCountChanged {
        name: String,
        old_count: u64,
        new_count: u64,
    },
    #[error("The nodes lose the type `{0}`, so requests and limits that name it no longer match.")]
    TypeRemoved(String),
    #[error("`Gres=` gets `{0}`, which changes what requests, limits and accounting see.")]
    GresItemsChanged(String),
    #[error(
        "`Type={0}` is replaced in gres.conf. If it is the right name, put it in `Gres=` instead."
    )]
    LineTypeChanged(String),
    #[error("gres.conf no longer lists {0}.")]
    DevicesRemoved(String),
    #[error("gres.conf lists fewer devices.")]
    EntriesRemoved,
    #[error("The device files are a guess, and slurmd exits if one does not exist.")]
    FilesGuessed,
    #[error("The GPUs get other device files than those that slurmd now uses.")]
    FilesReplaced,
    #[error(
        "Slurm's GPU indexes then refer to other devices. Drain the nodes first, \
         or a new job can get the GPU of a running one."
    )]
    GpusReordered,
    #[error("The new `{0}=` is a guess, since the hardware output does not give it.")]
    ValueGuessed(&'static str),
    #[error(
        "The count in gres.conf is replaced by the {0} of `Gres=`, spread evenly over the GPUs."
    )]
    SharedCountReplaced(u64),
    #[error("`{0}=` is removed from a line.")]
    KeyRemoved(&'static str),
    #[error("A line of gres.conf is removed.")]
    LineRemoved,
    #[error("It is a guess that the lines for `{0}` were meant for these nodes.")]
    LinesReaddressed(String),
    #[error(
        "slurmd no longer detects these nodes' GPUs, so it neither checks them nor records \
         their utilisation."
    )]
    AutodetectDisabled,
    #[error("{}", describe_shape_change(*old_shape, *new_shape))]
    ShapeChanged {
        old_shape: CpuShape,
        new_shape: CpuShape,
    },
    #[error("`SlurmdParameters` changes what a socket is on every node of the cluster.")]
    SocketUnitChanged,
    #[error("The nodes get less memory, so a job that needs more than {0} MB no longer fits.")]
    MemoryLowered(u64),
    #[error("With `ConstrainDevices=yes`, a job can use only the `{0}` devices that it requests.")]
    DevicesConfined(String),
    #[error("It assumes that the hardware output describes each of these nodes in full.")]
    HardwareAssumed,
    #[error("slurm.conf was not given, so it assumes node lines that match the hardware.")]
    NodeLinesAssumed,
    #[error("The nodes drain unless their GPUs are partitioned as planned before slurmd starts.")]
    PartitioningAssumed,
}

impl FixEffect {
    /// The effects of replacing `old_items` with `new_items`, which are all for the GRES `name`.
    pub fn from_gres_change(
        name: &str,
        old_items: &[GresItem],
        new_items: &[GresItem],
    ) -> Vec<Self> {
        let mut effects = Vec::new();
        let old_count = old_items.iter().map(|item| item.count).sum();
        let new_count = new_items.iter().map(|item| item.count).sum();
        if old_count != new_count {
            effects.push(Self::GresCountChanged {
                name: name.to_owned(),
                old_count,
                new_count,
            });
        }
        for old_item in old_items {
            if let Some(gres_type) = &old_item.gres_type
                && new_items
                    .iter()
                    .all(|item| item.gres_type != old_item.gres_type)
            {
                effects.push(Self::TypeRemoved(gres_type.clone()));
            }
        }
        if effects.is_empty() {
            effects.push(Self::GresItemsChanged(new_items.iter().join(",")));
        }
        effects
    }
}

fn describe_shape_change(old_shape: CpuShape, new_shape: CpuShape) -> String {
    let old_count = old_shape.core_count();
    let new_count = new_shape.core_count();
    if old_count == new_count {
        return "The sockets or threads change, and with them the CPUs that jobs get.".to_owned();
    }
    format!(
        "The core count changes from {old_count} to {new_count}, \
         which ends the jobs that run on the nodes."
    )
}

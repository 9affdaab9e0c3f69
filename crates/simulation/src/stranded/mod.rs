//! Stranded GPUs: the idle ones that remain on a node once `--gres=gpu:1` jobs with the defaults of
//! its partitions have been started until none fits. See `docs/stranded.md`.

mod breakdown;
mod cause;
mod partition_sets;
mod probe;
mod survey;

pub use breakdown::{NodeBreakdown, PartitionCount, count_by_partition, list_stranded_nodes};
pub use cause::Cause;
pub(crate) use cause::find_cause_index;
pub(crate) use partition_sets::{PartitionSets, is_open_partition};
pub(crate) use probe::GpuProbe;
pub use probe::{Shortage, Stranding};
pub use survey::StrandedSurvey;

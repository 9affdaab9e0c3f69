//! Machines that exist only as a spec sheet: the known models, and plans that are based on them.

mod construction;
mod entries;
mod plan;

pub use entries::{CatalogEntry, ENTRIES, GpuFabric, PCIE_CARDS, PcieCard, find_entry};
pub use plan::{MachinePlan, PlanError, PlanSetting};

//! Derives hwloc's logical core order, and each GPU's cores, from a machine's CPU information.

mod affinity;
mod cores;
mod os_cpus;

pub use affinity::GpuAffinity;
pub use cores::{CoreNumbering, CoreNumberingError};
pub(crate) use os_cpus::is_strided;

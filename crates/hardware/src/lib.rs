//! Parses the output of `nvidia-smi`, `lscpu` and similar tools into a [`Machine`]. This crate does
//! not depend on Slurm.
//!
//! ```
//! use gresmap_base::Line;
//! use gresmap_hardware::Format;
//!
//! let parse = |format: Format, text| format.read(&Line::split(text, 0), &mut Vec::new());
//! let mut machine = parse(Format::Query, "GPU 00000000:3B:00.0\n    Minor Number : 1\n");
//! machine.absorb(&parse(Format::Listing, "GPU 0: NVIDIA A40"));
//! assert_eq!(machine.gpus[0].device_file().as_deref(), Some("/dev/nvidia1"));
//! assert_eq!(machine.gpus[0].name.as_deref(), Some("NVIDIA A40"));
//! ```

pub mod catalog;
mod conflict;
mod cpus;
mod difference;
mod doubt;
mod failure;
mod formats;
mod gpu;
mod gpu_list;
mod link;
mod machine;
mod merge;
pub mod mig;
mod numbering;
mod nvlink;
mod nvlink_domain;
mod pci_address;
mod pci_merge;
mod pcie;
pub mod rules;

pub use conflict::MergeConflict;
pub use cpus::{Core, CpuInfo, CpuRow, CpuShape, OsCpu};
pub use difference::MachineDifference;
pub use doubt::HardwareDoubt;
pub use failure::{FailureCause, ToolFailure};
pub use formats::{Format, is_crash_message, is_gpu_csv_header, is_other_report_header};
pub use gpu::{Gpu, MigCapability, MigDevice, MinorNumber, SmiIndex, Vendor};
pub use link::{Device, LinkType};
pub use machine::{DrmNode, Machine, MigMinor, NumaSize, ReportedGpuCount, VerbsDevice};
pub use numbering::{CoreNumbering, CoreNumberingError, GpuAffinity};
pub use nvlink::NvLinkTopology;
pub use nvlink_domain::NvLinkDomain;
pub use pcie::{PcieBridge, PcieTree};

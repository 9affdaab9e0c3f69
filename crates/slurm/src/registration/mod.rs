//! What slurmd reports for a node, and how slurmctld validates the report.
//!
//! slurmd reduces the node's lines of gres.conf to what `Gres=` counts (`configured`), merges them
//! with the detected GPUs (`detect`, `merge`) and divides the GPUs into shares (`shared_gres`).
//! slurmctld then checks the result (`validation`).

mod amd_driver;
mod assumed_files;
mod autodetect;
mod chunks;
mod configured;
mod core_validation;
mod cpu_topology;
mod detect;
mod device_files;
mod environment;
mod flags;
mod gres;
mod gres_validation;
mod infer;
mod input;
mod line_records;
mod merge;
mod record;
mod register;
mod rejection;
mod restricted;
mod result;
pub mod rules;
mod shared_gres;
mod socket_unit;
mod validation;

pub use amd_driver::{UNKNOWN_CARD_FILE, split_render_file};
pub use chunks::ChunkDomain;
pub use core_validation::find_mismatched_socket;
pub use detect::{find_detected_name, normalize_gpu_name};
pub use device_files::has_wildcard;
pub(crate) use device_files::parse_file_number;
pub use environment::{EnvironmentFlags, GpuEnvironment, GpuVariable, UuidSource};
pub use flags::{ENVIRONMENT_FLAGS, NO_ENVIRONMENT_FLAG};
pub use gres::{Gres, GresDevice, map_cores_to_sockets};
pub(crate) use input::RegistrationInput;
pub use record::GresRecord;
pub use restricted::RestrictedCores;
pub use result::Registration;
pub use socket_unit::{SocketUnit, compute_detected_shape};

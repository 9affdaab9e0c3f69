//! A failed run of a vendor's tool.

use std::fmt;

use crate::gpu::Vendor;

/// A run of nvidia-smi, rocm-smi, amd-smi or xpu-smi that did not list every GPU. It displays as a clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ToolFailure {
    /// `None` for a crash, whose message does not name the program.
    pub vendor: Option<Vendor>,
    pub cause: FailureCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum FailureCause {
    #[strum(to_string = "the driver is not running")]
    DriverNotRunning,
    #[strum(to_string = "the driver and its library have different versions")]
    VersionMismatch,
    #[strum(to_string = "the driver's library could not be initialized")]
    InitializationFailed,
    #[strum(to_string = "the command, which comes with the driver, was not found")]
    CommandNotFound,
    #[strum(to_string = "the user may not run it")]
    PermissionDenied,
    #[strum(to_string = "it crashed")]
    Crashed,
    #[strum(to_string = "the driver found no devices")]
    NoDevices,
    /// The output gives no PCI address for the GPU.
    #[strum(to_string = "the driver cannot reach a GPU")]
    GpuUnreachable,
}

impl fmt::Display for ToolFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let tool = match self.vendor {
            Some(Vendor::Nvidia) => "nvidia-smi",
            Some(Vendor::Amd) => "rocm-smi or amd-smi",
            Some(Vendor::Intel) => "xpu-smi",
            None => "The tool that lists the GPUs",
        };
        write!(formatter, "{tool} failed, because {}", self.cause)
    }
}

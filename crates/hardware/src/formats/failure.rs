//! The errors that the vendors' tools, or a shell that cannot find them, print instead of output.

use gresmap_base::{Line, strip_prefix_ignore_case};

use super::fields::equals_any;
use crate::failure::FailureCause::{self, *};
use crate::failure::ToolFailure;
use crate::gpu::Vendor;
use crate::machine::Machine;
use crate::pci_address::is_pci_address;

/// The start of each message. The first match wins.
const NVIDIA_MESSAGES: [(&str, FailureCause); 11] = [
    ("NVIDIA-SMI has failed", DriverNotRunning),
    ("NVIDIA-SMI couldn't find", InitializationFailed),
    ("Failed to initialize NVML: Driver/library", VersionMismatch),
    ("Failed to initialize NVML: Driver Not", DriverNotRunning),
    ("Failed to initialize NVML", InitializationFailed),
    ("No devices were found", NoDevices),
    ("No devices found", NoDevices),
    ("Unable to determine the device handle", GpuUnreachable),
    ("Unable to determine the product name", GpuUnreachable),
    ("Unable to determine the PCI bus id", GpuUnreachable),
    (
        "Unable to determine the number of GPUs",
        InitializationFailed,
    ),
];

/// The start of each message, after one of [`AMD_LOG_LEVELS`]. The first match wins.
const AMD_MESSAGES: [(&str, FailureCause); 8] = [
    ("Driver not initialized", DriverNotRunning),
    ("Drivers not loaded", DriverNotRunning),
    ("Unable to get devices", DriverNotRunning),
    ("Unable to detect any GPU devices", NoDevices),
    ("No AMD GPUs specified", NoDevices),
    ("ROCm SMI returned", InitializationFailed),
    ("Unable to load the rocm_smi library", InitializationFailed),
    ("Unable to find librocm_smi", InitializationFailed),
];
const AMD_LOG_LEVELS: [&str; 4] = ["ERROR:root:", "WARNING:root:", "ERROR:", "WARNING:"];

const INTEL_MESSAGES: [(&str, FailureCause); 2] = [
    ("No device discovered", NoDevices),
    (
        "Error: Level Zero Initialization Error",
        InitializationFailed,
    ),
];

/// A bundle keeps no command, so it gives this name to a tool that crashed.
const UNNAMED_TOOL: &str = "gpu-smi";
const TOOLS: [(&str, Option<Vendor>); 5] = [
    ("nvidia-smi", Some(Vendor::Nvidia)),
    ("rocm-smi", Some(Vendor::Amd)),
    ("amd-smi", Some(Vendor::Amd)),
    ("xpu-smi", Some(Vendor::Intel)),
    (UNNAMED_TOOL, None),
];
/// What the shells print beside the name of a command that did not run to its end.
const SHELL_MESSAGES: [(&str, FailureCause); 9] = [
    ("command not found", CommandNotFound),
    ("not found", CommandNotFound),
    ("No such file or directory", CommandNotFound),
    ("Unknown command", CommandNotFound),
    ("Permission denied", PermissionDenied),
    ("Segmentation fault", Crashed),
    ("Bus error", Crashed),
    ("Aborted", Crashed),
    ("Illegal instruction", Crashed),
];
/// What nvidia-smi prints in place of the name or the address of a GPU that has failed.
const FAILED_VALUES: [&str; 4] = ["Unknown Error", "GPU is lost", "GPU requires reset", "ERR!"];

pub fn matches_line(line: &str) -> bool {
    parse_failure(line).is_some()
}

/// Returns the PCI address in nvidia-smi's error message about a failed GPU.
pub fn parse_lost_gpu_address(line: &str) -> Option<&str> {
    let prefix = "Unable to determine the device handle for GPU";
    strip_prefix_ignore_case(line.trim_start(), prefix)?
        .split_whitespace()
        .map(|word| word.trim_end_matches(':'))
        .find(|word| is_pci_address(word))
}

/// Returns `None` for a failed GPU with a PCI address, which [`parse_lost_gpu_address`] reads.
pub fn parse_failure(line: &str) -> Option<ToolFailure> {
    let line = line.trim();
    if let Some(cause) = find_cause(line, &NVIDIA_MESSAGES) {
        let vendor = Some(Vendor::Nvidia);
        return parse_lost_gpu_address(line)
            .is_none()
            .then_some(ToolFailure { vendor, cause });
    }
    let amd_message = AMD_LOG_LEVELS
        .iter()
        .find_map(|level| strip_prefix_ignore_case(line, level));
    if let Some(cause) = find_cause(amd_message.unwrap_or(line).trim_start(), &AMD_MESSAGES) {
        let vendor = Some(Vendor::Amd);
        return Some(ToolFailure { vendor, cause });
    }
    if let Some(cause) = find_cause(line, &INTEL_MESSAGES) {
        let vendor = Some(Vendor::Intel);
        return Some(ToolFailure { vendor, cause });
    }
    parse_shell_error(line)
}

/// Whether `line` is a shell's report of a crash, which does not name the command.
pub fn is_crash_message(line: &str) -> bool {
    let message = line.trim().trim_end_matches("(core dumped)").trim_end();
    SHELL_MESSAGES.contains(&(message, Crashed))
}

/// Records a crash if `lines`, the output of a vendor's tool, start with the shell's report of one.
pub fn parse_crash(lines: &[Line], machine: &mut Machine) {
    if lines
        .first()
        .is_some_and(|line| is_crash_message(line.text))
    {
        machine.add_tool_failure(ToolFailure {
            vendor: None,
            cause: Crashed,
        });
    }
}

/// Whether `value`, a GPU's name or address, shows that the driver cannot reach the GPU.
pub fn is_failed_value(value: &str) -> bool {
    equals_any(value.trim().trim_matches(['[', ']']), &FAILED_VALUES)
}

/// Records that the driver cannot reach an NVIDIA GPU, whose PCI address is `address`.
pub fn record_unreachable_gpu(machine: &mut Machine, address: Option<String>) {
    let Some(address) = address else {
        return machine.add_tool_failure(ToolFailure {
            vendor: Some(Vendor::Nvidia),
            cause: GpuUnreachable,
        });
    };
    if !machine.lost_gpu_addresses.contains(&address) {
        machine.lost_gpu_addresses.push(address);
    }
}

fn find_cause(line: &str, messages: &[(&str, FailureCause)]) -> Option<FailureCause> {
    messages
        .iter()
        .find(|(prefix, _)| strip_prefix_ignore_case(line, prefix).is_some())
        .map(|&(_, cause)| cause)
}

/// Parses a shell's error that names a tool, such as `sh: 1: nvidia-smi: not found`.
fn parse_shell_error(line: &str) -> Option<ToolFailure> {
    if line.starts_with('#') || !line.contains("-smi") {
        return None;
    }
    // Ubuntu: `Command 'nvidia-smi' not found, but can be installed with:`.
    if let Some(rest) = strip_prefix_ignore_case(line, "Command '")
        && let Some((path, message)) = rest.split_once("' ")
    {
        return Some(ToolFailure {
            vendor: find_tool(path)?.1,
            cause: find_cause(message, &SHELL_MESSAGES)?,
        });
    }
    // bash: `bash: line 1: 4711 Segmentation fault (core dumped) nvidia-smi -q`.
    let mut messages = line
        .split(':')
        .map(|field| field.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' '));
    let cause = messages.find_map(|message| find_cause(message, &SHELL_MESSAGES))?;
    let separators: &[char] = if cause == Crashed {
        &[':', ' ']
    } else {
        &[':']
    };
    let (_, vendor) = line.split(separators).map(str::trim).find_map(find_tool)?;
    Some(ToolFailure { vendor, cause })
}

/// Returns the entry of [`TOOLS`] for the program at `path`.
fn find_tool(path: &str) -> Option<(&'static str, Option<Vendor>)> {
    let name = path
        .trim_matches(['\'', '"', '‘', '’'])
        .rsplit('/')
        .next()?;
    TOOLS.into_iter().find(|&(tool, _)| tool == name)
}

/// Replaces a crash message with one that names a tool.
pub fn redact_crash_message(line: &str) -> Option<String> {
    let (message, _) = SHELL_MESSAGES
        .iter()
        .find(|&&(message, cause)| cause == Crashed && line.trim_start().starts_with(message))?;
    Some(format!("{UNNAMED_TOOL}: {message}"))
}

/// Returns `line` without the paths and details that follow a failure, or `None` if it has none.
pub fn redact_line(line: &str) -> Option<String> {
    let failure = parse_failure(line)?;
    if let Some((message, _)) = SHELL_MESSAGES
        .iter()
        .find(|(_, cause)| *cause == failure.cause)
    {
        let (tool, _) = TOOLS.iter().find(|(tool, _)| line.contains(tool))?;
        return Some(format!("{tool}: {message}"));
    }
    let line = line.trim();
    let mut prefixes = line.char_indices().filter(|&(_, c)| c == ' ');
    let end = prefixes.find(|&(offset, _)| parse_failure(&line[..offset]) == Some(failure));
    Some(end.map_or_else(
        || line.to_owned(),
        |(offset, _)| format!("{} ...", &line[..offset]),
    ))
}

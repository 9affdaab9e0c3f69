//! `nvidia-smi -L`: each GPU's name, and the profiles of its MIG devices.

use gresmap_base::Line;
use itertools::Itertools;

use super::error::{ErrorSink, ParseError};
use super::failure::{is_failed_value, record_unreachable_gpu};
use super::fields::{reject_placeholder, split_field, starts_with_any};
use super::gpu_names::is_nvidia_name;
use crate::gpu::{MigDevice, parse_gpu_uuid};
use crate::machine::Machine;

/// A longer number is the domain of a PCI address, which starts a GPU in `nvidia-smi -q`.
const MAX_INDEX_DIGITS: usize = 3;

/// The text before a line's colon.
enum Label<'a> {
    /// `GPU 0`.
    Gpu { index: usize },
    /// `MIG 1g.10gb Device 0`.
    MigDevice { profile: &'a str, index: usize },
}

pub fn matches_line(line: &str, key: &str) -> bool {
    starts_with_any(key, &["GPU ", "MIG "]) && parse_line(line).is_some()
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let mut current_gpu_index = None;
    let mut gpu_count = 0;
    for line in lines {
        let Some((label, value)) = parse_line(line.text) else {
            continue;
        };
        let (name, uuid) = value.split_once("(UUID:").unwrap_or((value, ""));
        match label {
            Label::Gpu { index } => {
                let Some(gpu) = machine.get_or_insert_gpu(index) else {
                    errors.report(line, ParseError::TooManyDevices);
                    return;
                };
                gpu.name = reject_placeholder(name.trim()).map(str::to_owned);
                gpu.uuid = parse_gpu_uuid(uuid.trim().trim_end_matches(')'));
                if is_failed_value(name) {
                    record_unreachable_gpu(machine, None);
                }
                current_gpu_index = Some(index);
                gpu_count += 1;
            }
            Label::MigDevice { profile, index } => {
                if let Some(gpu_index) = current_gpu_index
                    && let Some(device) = machine.gpus[gpu_index].get_or_insert_mig_device(index)
                {
                    device.profile = Some(profile.to_ascii_lowercase());
                    apply_uuid(device, uuid.trim_end_matches(')'));
                } else {
                    errors.report(line, ParseError::MigDeviceWithoutGpu);
                }
            }
        }
    }
    machine.add_reported_gpu_count("`nvidia-smi -L`", gpu_count);
}

/// Returns the label and the text after it. Prose and other programs also write `GPU 0: ...`, so a
/// GPU needs a UUID or one of NVIDIA's names.
fn parse_line(line: &str) -> Option<(Label<'_>, &str)> {
    let (key, value) = split_field(line)?;
    let label = parse_label(key)?;
    let is_other_text =
        matches!(label, Label::Gpu { .. }) && !value.contains("(UUID:") && !is_nvidia_name(value);
    (!is_other_text).then_some((label, value))
}

fn parse_label(key: &str) -> Option<Label<'_>> {
    let mut words = key.split_whitespace();
    let device_type = words.next()?;
    if device_type.eq_ignore_ascii_case("GPU") {
        let digits = words.exactly_one().ok()?;
        if digits.len() > MAX_INDEX_DIGITS {
            return None;
        }
        let index = digits.parse().ok()?;
        return Some(Label::Gpu { index });
    }
    let (profile, keyword, digits) = words.next_tuple()?;
    if !device_type.eq_ignore_ascii_case("MIG") || !keyword.eq_ignore_ascii_case("Device") {
        return None;
    }
    let index = digits.parse().ok()?;
    Some(Label::MigDevice { profile, index })
}

fn apply_uuid(device: &mut MigDevice, uuid: &str) {
    device.uuid = reject_placeholder(uuid.trim()).map(str::to_owned);
    // Drivers before 470 end the UUID with both instance ids.
    if let Some((_, gpu_instance, compute_instance)) = uuid.split('/').collect_tuple() {
        device.gpu_instance = gpu_instance.parse().ok();
        device.compute_instance = compute_instance.parse().ok();
    }
}

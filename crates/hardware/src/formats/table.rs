//! The table that plain `nvidia-smi` prints: names, which may be truncated, PCI addresses and MIG
//! instances.

use gresmap_base::Line;
use itertools::Itertools;

use super::error::{ErrorSink, ParseError};
use super::failure::{is_failed_value, record_unreachable_gpu};
use super::fields::{equals_any, reject_placeholder, starts_with_any};
use super::gpu_names::is_nvidia_name;
use crate::machine::Machine;
use crate::pci_address::is_pci_address;

pub const TITLE_PREFIX: &str = "| NVIDIA-SMI";
/// The persistence modes and driver models that share a cell with the name.
const MODE_WORDS: [&str; 6] = ["On", "Off", "N/A", "WDDM", "TCC", "MCDM"];

pub struct GpuRow<'a> {
    pub index: usize,
    pub name: String,
    pub address: &'a str,
}

pub struct MigRow {
    gpu_index: u32,
    gpu_instance: u32,
    compute_instance: u32,
    mig_index: u32,
}

pub fn matches_line(line: &str) -> bool {
    // Other vendors' tools imitate the table.
    line.starts_with('|')
        && (starts_with_any(line, &[TITLE_PREFIX])
            || parse_gpu_row(line).is_some_and(|row| is_nvidia_name(&row.name)))
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let mut gpu_count = 0;
    for line in lines {
        if let Some(row) = parse_gpu_row(line.text) {
            let Some(gpu) = machine.get_or_insert_gpu(row.index) else {
                errors.report(line, ParseError::TooManyDevices);
                return;
            };
            gpu.name = reject_placeholder(&row.name).map(|name| name.replace(" ...", "..."));
            gpu.bus_id = Some(row.address.to_ascii_uppercase());
            if is_failed_value(&row.name) {
                record_unreachable_gpu(machine, Some(row.address.to_ascii_uppercase()));
            }
            gpu_count += 1;
        } else if let Some(row) = parse_mig_row(line.text)
            && let Some(gpu) = machine.gpus.get_mut(row.gpu_index as usize)
            && let Some(mig_device) = gpu.get_or_insert_mig_device(row.mig_index as usize)
        {
            mig_device.gpu_instance = Some(row.gpu_instance);
            mig_device.compute_instance = Some(row.compute_instance);
        }
    }
    match lines.first() {
        Some(first_line) if gpu_count == 0 => errors.report(first_line, ParseError::EmptyGpuTable),
        _ => machine.add_reported_gpu_count("nvidia-smi's table", gpu_count),
    }
}

/// Parses a row such as `|  0  Tesla T4  On  | 0000:0A:00.0 Off |  0 |`.
pub fn parse_gpu_row(line: &str) -> Option<GpuRow<'_>> {
    let mut cells = line.trim().strip_prefix('|')?.split('|');
    let mut words = cells.next()?.split_whitespace();
    let address = cells.next()?.split_whitespace().next()?;
    if !is_pci_address(address) {
        return None;
    }
    Some(GpuRow {
        index: words.next()?.parse().ok()?,
        name: words
            .filter(|word| !equals_any(word, &MODE_WORDS))
            .join(" "),
        address,
    })
}

/// Parses a row whose first cell consists of four numbers.
pub fn parse_mig_row(line: &str) -> Option<MigRow> {
    let first_cell = line.split('|').nth(1)?;
    let (gpu_index, gpu_instance, compute_instance, mig_index) =
        first_cell.split_whitespace().collect_tuple()?;
    Some(MigRow {
        gpu_index: gpu_index.parse().ok()?,
        gpu_instance: gpu_instance.parse().ok()?,
        compute_instance: compute_instance.parse().ok()?,
        mig_index: mig_index.parse().ok()?,
    })
}

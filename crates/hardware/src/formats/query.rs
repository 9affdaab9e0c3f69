//! `nvidia-smi -q`, whole or filtered through grep: names, minor numbers, PCI addresses, MIG
//! instances and NVLink domains.

use gresmap_base::{Line, strip_prefix_ignore_case};
use itertools::Itertools;

use super::error::{ErrorSink, ParseError};
use super::failure::{is_failed_value, parse_lost_gpu_address, record_unreachable_gpu};
use super::fields::{equals_any, reject_placeholder, split_field};
use super::gpu_names::is_nvidia_name;
use crate::gpu::{Gpu, MinorNumber, parse_gpu_uuid};
use crate::machine::Machine;
use crate::nvlink_domain::{NvLinkDomain, parse_cluster_uuid};
use crate::pci_address::is_pci_address;

/// The text in the output's first line.
pub const TITLE: &str = "NVSMI LOG";
/// The keys that no other format has.
const UNIQUE_KEYS: [&str; 6] = [
    "minor number",
    "bus id",
    "attached gpus",
    "gpu uuid",
    "cliqueid",
    "clusteruuid",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum QueryKey {
    /// Starts the entries of a GPU. Its value is the PCI address.
    GpuHeader,
    AttachedGpus,
    ProductName,
    MinorNumber,
    BusId,
    Uuid,
    MigIndex,
    GpuInstanceId,
    ComputeInstanceId,
    CliqueId,
    ClusterUuid,
}

/// A key and its value, from either the text or the XML format.
#[derive(Clone, Copy)]
pub struct QueryEntry<'a> {
    pub line: &'a Line<'a>,
    pub key: QueryKey,
    pub value: &'a str,
}

impl QueryKey {
    const NAMES: [(&str, Self); 10] = [
        ("attached gpus", Self::AttachedGpus),
        ("product name", Self::ProductName),
        ("minor number", Self::MinorNumber),
        ("bus id", Self::BusId),
        ("gpu uuid", Self::Uuid),
        ("index", Self::MigIndex),
        ("gpu instance id", Self::GpuInstanceId),
        ("compute instance id", Self::ComputeInstanceId),
        ("cliqueid", Self::CliqueId),
        ("clusteruuid", Self::ClusterUuid),
    ];

    /// Parses a key in any letter case, with spaces or underscores between its words.
    pub fn parse(text: &str) -> Option<Self> {
        let normalized = text.bytes().map(|byte| match byte {
            b'_' => b' ',
            _ => byte.to_ascii_lowercase(),
        });
        Self::NAMES
            .into_iter()
            .find(|(name, _)| name.len() == text.len() && name.bytes().eq(normalized.clone()))
            .map(|(_, key)| key)
    }

    fn describes_nvlink_domain(self) -> bool {
        matches!(self, Self::CliqueId | Self::ClusterUuid)
    }

    /// Whether the key has one value for each GPU, so that a repetition can separate GPUs.
    fn identifies_gpu(self) -> bool {
        matches!(self, Self::ProductName | Self::MinorNumber | Self::BusId)
    }
}

pub fn matches_line(line: &str, key: &str) -> bool {
    // dmidecode and ipmitool print the server's name under the same key.
    let names_gpu = key.eq_ignore_ascii_case("product name")
        && split_field(line).is_some_and(|(_, name)| is_nvidia_name(name));
    names_gpu
        || equals_any(key, &UNIQUE_KEYS)
        || parse_gpu_header(line).is_some()
        || parse_lost_gpu_address(line).is_some()
        || (line.starts_with('=') && line.contains(TITLE))
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let entries: Vec<QueryEntry> = lines.iter().filter_map(parse_entry).collect();
    apply_entries(&entries, machine, errors);
}

/// Returns the PCI address in a line such as `GPU 00000000:3B:00.0`.
pub fn parse_gpu_header(line: &str) -> Option<&str> {
    let address = strip_prefix_ignore_case(line.trim(), "GPU ")?.trim();
    is_pci_address(address).then_some(address)
}

fn parse_entry<'a>(line: &'a Line<'a>) -> Option<QueryEntry<'a>> {
    if let Some(value) = parse_gpu_header(line.text) {
        let key = QueryKey::GpuHeader;
        return Some(QueryEntry { line, key, value });
    }
    let (name, value) = split_field(line.text)?;
    let key = QueryKey::parse(name)?;
    // nvidia-smi pads its keys, and dmidecode does not.
    if key == QueryKey::ProductName && line.text.contains("Name:") && !is_nvidia_name(value) {
        return None;
    }
    Some(QueryEntry { line, key, value })
}

/// Adds the GPUs that `entries` describe to `machine`.
pub fn apply_entries(entries: &[QueryEntry], machine: &mut Machine, errors: &mut ErrorSink) {
    let has_headers = entries.iter().any(|entry| entry.key == QueryKey::GpuHeader);
    let mut seen_keys = Vec::new();
    let mut mig_index = None;
    machine.nvlink_domains = parse_nvlink_domains(entries);
    for &entry in entries
        .iter()
        .filter(|entry| !entry.key.describes_nvlink_domain())
    {
        // Under a header, a repeated key describes something else, such as a vGPU licence. Without
        // headers, it starts the next GPU.
        let is_repeated = seen_keys.contains(&entry.key);
        let starts_gpu = if has_headers {
            entry.key == QueryKey::GpuHeader
        } else {
            entry.key.identifies_gpu() && (machine.gpus.is_empty() || is_repeated)
        };
        if starts_gpu {
            if machine.gpus.len() == Machine::MAX_DEVICES {
                errors.report(entry.line, ParseError::TooManyDevices);
                return;
            }
            machine.gpus.push(Gpu::default());
            seen_keys.clear();
        } else if is_repeated {
            continue;
        }
        if entry.key.identifies_gpu() {
            seen_keys.push(entry.key);
        }
        if entry.key == QueryKey::AttachedGpus
            && let Ok(count) = entry.value.parse()
        {
            machine.add_reported_gpu_count("The `Attached GPUs` line", count);
        }
        if is_failed_value(entry.value) {
            let address = machine.gpus.last().and_then(|gpu| gpu.bus_id.clone());
            record_unreachable_gpu(machine, address);
        }
        if let Some(gpu) = machine.gpus.last_mut()
            && let Err(error) = apply_gpu_entry(entry, gpu, &mut mig_index)
        {
            errors.report(entry.line, error);
        }
    }
    if !machine.gpus.is_empty() {
        machine.add_reported_gpu_count("`nvidia-smi -q`", machine.gpus.len());
    }
}

/// Returns `None` if `entries` have no field of a domain. Each GPU has each field once, so the
/// values pair up in order, even if grep has removed the lines between them.
fn parse_nvlink_domains(entries: &[QueryEntry]) -> Option<Vec<NvLinkDomain>> {
    entries
        .iter()
        .find(|entry| entry.key.describes_nvlink_domain())?;
    let list_values = |key| {
        let matching_entries = entries.iter().filter(move |entry| entry.key == key);
        matching_entries.map(|entry| entry.value)
    };
    let mut clique_ids = list_values(QueryKey::CliqueId);
    let mut domains = Vec::new();
    for text in list_values(QueryKey::ClusterUuid).take(Machine::MAX_DEVICES) {
        let clique_id = clique_ids.next().and_then(|text| text.parse().ok());
        if let Some(cluster_uuid) = parse_cluster_uuid(text) {
            domains.push(NvLinkDomain {
                cluster_uuid,
                clique_id,
            });
        }
    }
    Some(domains.into_iter().unique().collect())
}

/// `mig_index` is the MIG device that instance ids refer to. It is `None` in the list of
/// processes, which has instance ids too but no index before them.
fn apply_gpu_entry<'a>(
    entry: QueryEntry<'a>,
    gpu: &mut Gpu,
    mig_index: &mut Option<usize>,
) -> Result<(), ParseError<'a>> {
    let value = entry.value;
    match entry.key {
        QueryKey::ProductName => gpu.name = reject_placeholder(value).map(str::to_owned),
        QueryKey::GpuHeader | QueryKey::BusId => {
            if is_pci_address(value) {
                gpu.bus_id = Some(value.to_ascii_uppercase());
            }
        }
        QueryKey::MinorNumber => {
            let minor = parse_minor_number(value).ok_or(ParseError::InvalidMinorNumber(value))?;
            gpu.minor = Some(minor);
        }
        QueryKey::MigIndex => *mig_index = value.parse().ok(),
        QueryKey::GpuInstanceId => {
            if let Some(index) = *mig_index
                && let Some(mig_device) = gpu.get_or_insert_mig_device(index)
            {
                mig_device.gpu_instance = value.parse().ok();
            }
        }
        QueryKey::ComputeInstanceId => {
            if let Some(index) = mig_index.take()
                && let Some(mig_device) = gpu.get_or_insert_mig_device(index)
            {
                mig_device.compute_instance = value.parse().ok();
            }
        }
        QueryKey::Uuid => gpu.uuid = parse_gpu_uuid(value),
        QueryKey::AttachedGpus | QueryKey::CliqueId | QueryKey::ClusterUuid => {}
    }
    Ok(())
}

/// Parses the minor number of an NVIDIA GPU, which is at most 255.
pub fn parse_minor_number(text: &str) -> Option<MinorNumber> {
    let minor: u8 = text.parse().ok()?;
    Some(MinorNumber(minor.into()))
}

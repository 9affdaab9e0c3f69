//! The GPUs that `AutoDetect` finds on a node.

use std::borrow::Cow;

use gresmap_hardware::{Gpu, Machine, MinorNumber, SmiIndex, Vendor};

use super::amd_driver::{convert_records, strip_card_files};
use super::assumed_files::{assume_device_files, prefer_configured_files};
use super::cpu_topology::NodeCpuTopology;
use super::environment::{EnvironmentFlags, UuidSource};
use super::input::RegistrationInput;
use super::record::GresRecord;
use crate::config::{CoreList, LinkList, MAX_GPUS};
use crate::release::{AutodetectMode, ReleaseFeatures};

/// A GPU's name as Slurm's detectors write it: `NVIDIA A100` becomes `nvidia_a100`.
pub fn normalize_gpu_name(name: &str) -> String {
    name.to_ascii_lowercase().replace(' ', "_")
}

/// The type that AutoDetect gives `gpu`, if the hardware output determines it.
pub fn find_detected_name(gpu: &Gpu) -> Option<String> {
    let name = normalize_gpu_name(gpu.full_name()?);
    match gpu.vendor {
        Vendor::Nvidia => return Some(name),
        // Other names come from the PCI id database, not from Level Zero.
        Vendor::Intel => return name.starts_with("intel(r)").then_some(name),
        Vendor::Amd => {}
    }
    // rsmi uses the product name, except for three models. AMD's tools print a code name or a
    // device id if they do not know the product.
    let mut words = name.split(|character: char| !character.is_ascii_alphanumeric());
    let has_other_brand = words.any(|word| matches!(word, "mi25" | "mi50" | "mi60"));
    let is_product_name = name.contains("instinct") || name.contains("radeon");
    (is_product_name && !has_other_brand).then_some(name)
}

/// Returns a record for each GPU or MIG device, with its full name as its type. Whatever the input
/// does not say about the hardware is assumed to be as `Gres=` says.
pub(super) fn detect_gpus(
    mode: AutodetectMode,
    configured_gpus: &[GresRecord],
    input: &RegistrationInput,
    topology: &NodeCpuTopology,
) -> Vec<GresRecord> {
    let configured_types: Vec<Option<&String>> = input
        .definition
        .gres_by_name("gpu")
        .flat_map(|item| std::iter::repeat_n(item.gres_type.as_ref(), item.count as usize))
        .collect();
    let Some(machine) = find_visible_machine(mode, input.machine, configured_types.len()) else {
        return Vec::new();
    };
    let uses_library = mode != AutodetectMode::Nvidia;
    // Only a count in `Gres=` can exceed this limit, and its link matrix would be quadratic.
    let reports_links = uses_library && machine.gpus.len() <= Machine::MAX_DEVICES;
    let nvlinks = machine.infer_nvlink_topology();
    let minors = machine.assume_minors();

    let mut records = Vec::new();
    for (index, gpu) in machine.indexed_gpus() {
        let mut gpu = Cow::Borrowed(gpu);
        if gpu.minor.is_none() {
            gpu.to_mut().minor = Some(minors[index.0 as usize]);
        }
        let configured_type = configured_types.get(index.0 as usize).copied().flatten();
        let mut record = build_gpu_record(&gpu, configured_type, input, topology);
        apply_detector_limits(&mut record, &gpu, mode, input.release_features);
        if uses_library && input.release_features.detects_mig_devices && !gpu.mig_devices.is_empty()
        {
            records.extend(build_mig_records(&record, &gpu, index, &machine, input));
            continue;
        }
        if reports_links {
            let count_lanes = |other: usize| match &nvlinks {
                Some(nvlinks) if gpu.vendor == Vendor::Nvidia || mode == AutodetectMode::Amd => {
                    nvlinks.lane_count_between(index, SmiIndex(other as u32))
                }
                _ => 0,
            };
            record.links = Some(LinkList::from_lanes(
                machine.gpus.len(),
                index.0 as usize,
                count_lanes,
            ));
        }
        records.push(record);
    }
    if mode != AutodetectMode::Amd {
        complete_device_files(&mut records, mode, &machine, configured_gpus, input);
        return records;
    }
    let render_records = strip_card_files(configured_gpus);
    complete_device_files(&mut records, mode, &machine, &render_records, input);
    convert_records(&records, &machine, configured_gpus)
}

/// Changes `record`, which describes `gpu`, to what the detector of `mode` reports.
fn apply_detector_limits(
    record: &mut GresRecord,
    gpu: &Gpu,
    mode: AutodetectMode,
    features: &ReleaseFeatures,
) {
    let reports_uuid = match gpu.vendor {
        Vendor::Nvidia => features.has_uuid_flag,
        Vendor::Amd => features.detects_amd_uuids,
        Vendor::Intel => false,
    };
    record.uuid = reports_uuid.then_some(UuidSource::DetectedGpu);
    record.lacks_cpu_mask = mode == AutodetectMode::Nvidia;
    if mode != AutodetectMode::Rsmi {
        return;
    }
    if !features.rsmi_reports_cores {
        record.cores = None;
    }
    if !features.rsmi_normalizes_names && find_detected_name(gpu).is_some() {
        record.gres_type.clone_from(&gpu.name);
    }
}

/// Assumes the files of `records` that the hardware output does not give.
fn complete_device_files(
    records: &mut [GresRecord],
    mode: AutodetectMode,
    machine: &Machine,
    configured_gpus: &[GresRecord],
    input: &RegistrationInput,
) {
    let is_listed = input
        .machine
        .is_some_and(|machine| !machine.gpus.is_empty());
    let features = input.release_features;
    let detects_cards = mode == AutodetectMode::OneApi && !features.oneapi_detects_render_nodes;
    let has_render_nodes = machine.vendor() != Vendor::Nvidia;
    let has_no_minor = machine.gpus.iter().all(|gpu| gpu.minor.is_none());
    if !is_listed || detects_cards || (has_render_nodes && has_no_minor) {
        assume_device_files(records, mode, configured_gpus, features);
    } else if has_render_nodes {
        prefer_configured_files(records, &machine.gpus, configured_gpus);
    }
}

/// Returns `machine` if `mode` can detect its GPUs. If its GPUs are unknown, returns a machine with
/// `configured_count` of them.
fn find_visible_machine(
    mode: AutodetectMode,
    machine: Option<&Machine>,
    configured_count: usize,
) -> Option<Cow<'_, Machine>> {
    let vendor = match mode {
        AutodetectMode::Rsmi | AutodetectMode::Amd => Vendor::Amd,
        AutodetectMode::OneApi => Vendor::Intel,
        _ => Vendor::Nvidia,
    };
    let Some(machine) = machine.filter(|machine| !machine.gpus.is_empty()) else {
        let gpu = Gpu {
            vendor,
            ..Gpu::default()
        };
        return Some(Cow::Owned(Machine {
            gpus: vec![gpu; configured_count.min(MAX_GPUS as usize)],
            ..Machine::default()
        }));
    };
    let is_visible = match mode {
        AutodetectMode::Full => true,
        AutodetectMode::Nrt | AutodetectMode::Tpu => false,
        AutodetectMode::OneApi
        | AutodetectMode::Nvml
        | AutodetectMode::Nvidia
        | AutodetectMode::Rsmi
        | AutodetectMode::Amd => machine.vendor() == vendor,
    };
    is_visible.then_some(Cow::Borrowed(machine))
}

fn build_gpu_record(
    gpu: &Gpu,
    configured_type: Option<&String>,
    input: &RegistrationInput,
    topology: &NodeCpuTopology,
) -> GresRecord {
    let gres_type = find_detected_name(gpu).or_else(|| configured_type.cloned());
    let cores = input.core_numbering.and_then(|core_numbering| {
        let affinity = core_numbering.gpu_affinity(gpu)?;
        Some(topology.map_cpus_to_cores(&affinity.cpus, core_numbering))
    });
    GresRecord {
        name: "gpu".to_owned(),
        gres_type,
        count: 1,
        files: gpu.device_file().into_iter().collect(),
        cores: cores.filter(|cores| !cores.is_empty()).map(CoreList::from),
        environment: EnvironmentFlags::for_vendor(gpu.vendor),
        is_autodetected: true,
        ..GresRecord::default()
    }
}

/// A record for each MIG device of `gpu`, whose own record is `parent`.
fn build_mig_records(
    parent: &GresRecord,
    gpu: &Gpu,
    gpu_index: SmiIndex,
    machine: &Machine,
    input: &RegistrationInput,
) -> Vec<GresRecord> {
    let mut gpu = Cow::Borrowed(gpu);
    if input.release_features.finds_mig_files_by_index {
        gpu.to_mut().minor = Some(MinorNumber(gpu_index.0));
    }
    let full_name = parent.gres_type.as_deref().unwrap_or_default();
    let model = full_name.split('-').next().unwrap_or_default();
    let mut records = Vec::new();
    for (index, device) in gpu.mig_devices.iter().enumerate() {
        let files = match machine.mig_device_files(&gpu, device) {
            Some(files) => format!("{},{}", parent.files[0], files[1..].join(",")),
            None => format!("{},MIG device {index}", parent.files[0]),
        };
        let profile = device.profile.as_deref().unwrap_or("mig");
        let has_links = input.release_features.mig_slices_have_links;
        records.push(GresRecord {
            gres_type: Some(format!("{model}_{profile}")),
            files: vec![files],
            uuid: Some(UuidSource::DetectedMigSlice),
            links: has_links.then(|| LinkList::from_lanes(gpu.mig_devices.len(), index, |_| 0)),
            ..parent.clone()
        });
    }
    records
}

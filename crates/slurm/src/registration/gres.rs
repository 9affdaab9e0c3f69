//! The GRES that slurmctld schedules on a node.

use gresmap_base::IdSet;
use gresmap_hardware::CpuShape;
use itertools::Itertools;

use super::chunks::{ChunkDomain, build_chunk_domains};
use super::core_validation::check_cores;
use super::environment::UuidSource;
use super::input::RegistrationInput;
use super::record::GresRecord;
use crate::CoreIndex;
use crate::config::{GresItem, LinkList};

/// All of a node's resources with one GRES name.
#[derive(Clone, Debug)]
pub struct Gres {
    pub name: String,
    /// Its items in the node's `Gres=`.
    pub items: Vec<GresItem>,
    pub total_count: u64,
    pub is_no_consume: bool,
    /// It divides the GPUs.
    pub is_shared: bool,
    /// In Slurm's index order. Empty for a GRES without files.
    pub devices: Vec<GresDevice>,
    /// Slurm selects individual devices. Otherwise it schedules only a count, and allocates the
    /// free devices with the lowest indexes.
    pub tracks_devices: bool,
    /// A row for each device, if any has `Links=` and devices are tracked.
    pub link_matrix: Option<Vec<Vec<i32>>>,
    /// One for each type that has `ChunkSizes=`.
    pub chunk_domains: Vec<ChunkDomain>,
    /// Only one GPU at a time may be shared.
    pub is_one_sharing: bool,
    /// `Flags=explicit`: a job of whole nodes gets only the amount that it requests.
    pub is_explicit: bool,
}

#[derive(Clone, Debug)]
pub struct GresDevice {
    pub gres_type: Option<String>,
    pub file: String,
    pub cores: Option<IdSet<CoreIndex>>,
    /// The socket that it has affinity to. `None` if it has affinity to every socket, or to none.
    pub socket: Option<u32>,
    /// slurmctld rejected the node at or before this device's record, and does not schedule it.
    pub is_hidden: bool,
    /// Its number of shares for a shared GRES, and otherwise 1.
    pub capacity: u64,
    pub links: Option<LinkList>,
    pub uuid: Option<UuidSource>,
    /// slurmd ignores `cores` when it binds tasks.
    pub lacks_cpu_mask: bool,
    /// The index of its line among the node's lines of gres.conf.
    pub line_index: Option<usize>,
}

impl Gres {
    pub(super) fn new(
        name: &str,
        records: &[&GresRecord],
        input: &RegistrationInput,
        shape: CpuShape,
    ) -> Self {
        let devices = build_devices(records, input, shape);
        let reported_count: u64 = records.iter().map(|record| record.count).sum();
        let ignores_devices =
            input.skips_gres_count() && reported_count < input.definition.gres_count(name);
        let tracks_devices = should_track_devices(records, input) && !ignores_devices;
        let has_links = devices.iter().any(|device| device.links.is_some());
        let has_flag = |flag| records.iter().any(|record| record.flags.contains(flag));
        let items: Vec<GresItem> = input.definition.gres_by_name(name).cloned().collect();
        Self {
            name: name.to_owned(),
            is_shared: input.release_features.is_shared_gres(name),
            total_count: input.definition.gres_count(name),
            is_no_consume: items.iter().any(|item| item.is_no_consume),
            is_one_sharing: has_flag("one_sharing") || (name == "mps" && !has_flag("all_sharing")),
            is_explicit: has_flag("explicit") && input.release_features.has_explicit_gres,
            link_matrix: (tracks_devices && has_links).then(|| build_link_matrix(&devices)),
            chunk_domains: build_chunk_domains(records, input).unwrap_or_default(),
            items,
            devices,
            tracks_devices,
        }
    }

    /// Its items in the `Gres=` that scontrol prints.
    pub(super) fn format_items(&self, shape: CpuShape) -> Vec<String> {
        if !self.tracks_devices {
            return self.items.iter().map(GresItem::to_string).collect();
        }
        let gres_types = self.devices.iter().map(|device| &device.gres_type).unique();
        gres_types
            .map(|gres_type| self.format_type(gres_type, shape))
            .collect()
    }

    fn format_type(&self, gres_type: &Option<String>, shape: CpuShape) -> String {
        let devices = self
            .devices
            .iter()
            .filter(|device| device.gres_type == *gres_type);
        let count = devices.clone().map(|device| device.capacity).sum();
        let item = GresItem {
            is_no_consume: self.is_no_consume,
            ..GresItem::new(&self.name, gres_type.clone(), count)
        };
        let sockets =
            map_cores_to_sockets(devices.filter_map(|device| device.cores.as_ref()), shape);
        if sockets.is_empty() {
            item.to_string()
        } else {
            format!("{item}(S:{sockets})")
        }
    }
}

/// Devices are tracked if one of them has cores, a type or chunks, or takes part in sharing.
pub(super) fn should_track_devices(records: &[&GresRecord], input: &RegistrationInput) -> bool {
    let has_shared_gres = input
        .definition
        .gres
        .iter()
        .any(|item| input.release_features.is_shared_gres(&item.name));
    let tracks_shared_gpus = has_shared_gres && input.release_features.sharing_tracks_devices;
    records
        .iter()
        .filter(|record| !record.files.is_empty())
        .any(|record| {
            record.cores.is_some()
                || record.gres_type.is_some()
                || record.chunks.is_some()
                || input.release_features.is_shared_gres(&record.name)
                || (record.name == "gpu" && tracks_shared_gpus)
        })
}

fn build_devices(
    records: &[&GresRecord],
    input: &RegistrationInput,
    shape: CpuShape,
) -> Vec<GresDevice> {
    // If a record without cores follows one with cores, every record without cores gets all cores.
    let defaults_to_all_cores = records
        .array_windows()
        .any(|[previous, next]| previous.cores.is_some() && next.cores.is_none() && next.count > 0);
    let mut devices = Vec::new();
    let mut is_hidden = false;
    for record in records {
        if input.release_features.hides_rejected_gpus
            && check_cores(record, input, shape).is_some_and(|rejection| rejection.is_error())
        {
            is_hidden = true;
        }
        let cores = match &record.cores {
            Some(cores) => cores.resolve(shape.core_count()).cloned(),
            None if defaults_to_all_cores => Some(IdSet::from_range(0..shape.core_count())),
            None => None,
        };
        let sockets = map_cores_to_sockets(cores.iter(), shape);
        let has_affinity = sockets.len() < shape.socket_count as usize
            || input.definition.restricted_cores_per_gpu > 0;
        for file in &record.files {
            devices.push(GresDevice {
                gres_type: record.gres_type.clone(),
                file: file.clone(),
                cores: cores.clone(),
                socket: if has_affinity { sockets.first() } else { None },
                is_hidden,
                capacity: if input.release_features.is_shared_gres(&record.name) {
                    record.count
                } else {
                    1
                },
                links: record.links.clone(),
                uuid: record.uuid.clone(),
                lacks_cpu_mask: record.lacks_cpu_mask,
                line_index: record.line_index,
            });
        }
    }
    devices
}

/// Pads or truncates each device's links to one column for each device.
fn build_link_matrix(devices: &[GresDevice]) -> Vec<Vec<i32>> {
    let build_row = |device: &GresDevice| {
        let mut row: Vec<i32> = device.links.iter().flat_map(LinkList::numbers).collect();
        row.resize(devices.len(), 0);
        row
    };
    devices.iter().map(build_row).collect()
}

/// The sockets that contain any core of `core_sets`.
pub fn map_cores_to_sockets<'a>(
    core_sets: impl Iterator<Item = &'a IdSet<CoreIndex>>,
    shape: CpuShape,
) -> IdSet<u32> {
    core_sets
        .flat_map(IdSet::iter)
        .map(|core| core.0 / shape.cores_per_socket)
        .dedup()
        .collect()
}

//! The records that a correct gres.conf would give, for a node whose gres.conf was not given.

use std::cmp::Reverse;

use gresmap_base::IdSet;
use gresmap_hardware::{CpuShape, Machine};
use itertools::izip;

use super::cpu_topology::NodeCpuTopology;
use super::detect::detect_gpus;
use super::gres::map_cores_to_sockets;
use super::input::RegistrationInput;
use super::record::GresRecord;
use crate::config::{CoreList, NodeDefinition};
use crate::release::AutodetectMode;

/// Completes the `configured` GPUs with the files, sockets and links of the hardware.
pub(super) fn infer_gres_records(
    configured: Vec<GresRecord>,
    input: &RegistrationInput,
    topology: &NodeCpuTopology,
) -> Vec<GresRecord> {
    let configured: Vec<GresRecord> = configured.into_iter().flat_map(GresRecord::split).collect();
    let mut detected = detect_gpus(AutodetectMode::Full, &[], input, topology);
    if input.machine.is_some_and(Machine::has_mig) {
        detected.sort_by_cached_key(|device| find_type_index(device, &configured));
    }
    let has_every_gpu = input.machine.is_some() && detected.len() == configured.len();
    let shape = topology.registered_shape;
    let scontrol_sockets = list_scontrol_sockets(input.definition, shape);

    let mut records = Vec::new();
    for (record, device, scontrol_socket) in izip!(configured, detected, scontrol_sockets) {
        let socket = find_only_socket(&device, shape).or(scontrol_socket);
        records.push(GresRecord {
            files: device.files,
            environment: device.environment,
            cores: socket.map(|socket| list_socket_cores(socket, shape)),
            links: if has_every_gpu { device.links } else { None },
            ..record
        });
    }
    records
}

/// The index of the first of `configured` with the longest type that is part of the name of `device`.
fn find_type_index(device: &GresRecord, configured: &[GresRecord]) -> Option<usize> {
    let name = device.gres_type.as_deref()?;
    let matches = configured.iter().enumerate().filter_map(|(index, record)| {
        let gres_type = record.gres_type.as_deref()?.to_ascii_lowercase();
        name.contains(&gres_type)
            .then_some((Reverse(gres_type.len()), index))
    });
    matches.min().map(|(_, index)| index)
}

/// The socket of the device's cores, if they are all on one.
fn find_only_socket(device: &GresRecord, shape: CpuShape) -> Option<u32> {
    let cores = device.cores.as_ref()?.resolve(shape.core_count())?;
    let sockets = map_cores_to_sockets(std::iter::once(cores), shape);
    if sockets.len() == 1 {
        sockets.first()
    } else {
        None
    }
}

/// The socket of each configured GPU, according to scontrol. It shows only the sockets of each
/// type, so the GPUs of a type are assumed to be spread evenly over them.
fn list_scontrol_sockets(definition: &NodeDefinition, shape: CpuShape) -> Vec<Option<u32>> {
    let mut sockets = Vec::new();
    for item in definition.gres_by_name("gpu") {
        for gpu_index in 0..item.count {
            let socket_index = gpu_index * item.sockets.len() as u64 / item.count;
            let socket = item.sockets.iter().nth(socket_index as usize);
            sockets.push(socket.filter(|&socket| socket < shape.socket_count));
        }
    }
    sockets
}

fn list_socket_cores(socket: u32, shape: CpuShape) -> CoreList {
    let first_core = socket * shape.cores_per_socket;
    IdSet::from_range(first_core..first_core + shape.cores_per_socket).into()
}

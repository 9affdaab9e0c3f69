//! What `AutoDetect=amd` reports differently from the vendor's library: whole GPUs in PCI order,
//! each with a render node and a card node, and with its XGMI links.

use gresmap_hardware::Machine;
use itertools::Itertools;

use super::record::GresRecord;
use crate::config::LinkList;

/// Stands for a card node whose number the input does not give.
pub const UNKNOWN_CARD_FILE: &str = "/dev/dri/card?";

/// Reduces `records`, which has one for each GPU of `machine`, to what the driver's files show.
pub(super) fn convert_records(
    records: &[GresRecord],
    machine: &Machine,
    configured_gpus: &[GresRecord],
) -> Vec<GresRecord> {
    let gpu_indexes = machine.list_whole_gpus();
    let mut converted = Vec::new();
    for (slurm_index, &gpu_index) in gpu_indexes.iter().enumerate() {
        let record = &records[gpu_index];
        let render_file = &record.files[0];
        let configured = find_configured_gpu(render_file, configured_gpus);
        let files = match (machine.card_file(&machine.gpus[gpu_index]), configured) {
            (Some(card_file), _) => format!("{render_file},{card_file}"),
            (None, Some(configured)) => configured.files[0].clone(),
            (None, None) => format!("{render_file},{UNKNOWN_CARD_FILE}"),
        };
        let links = record.links.as_ref().map(|links| {
            let lane_counts = links.numbers().collect_vec();
            let count_lanes = |peer: usize| lane_counts[gpu_indexes[peer]].unsigned_abs();
            let detected = LinkList::from_lanes(gpu_indexes.len(), slurm_index, count_lanes);
            select_links(detected, configured, machine)
        });
        converted.push(GresRecord {
            files: vec![files],
            links,
            ..record.clone()
        });
    }
    converted
}

/// Returns `configured_gpus` with only the render node of each device that also has a card node.
pub(super) fn strip_card_files(configured_gpus: &[GresRecord]) -> Vec<GresRecord> {
    let mut records = configured_gpus.to_vec();
    for files in records.iter_mut().flat_map(|record| &mut record.files) {
        if let Some(render_file) = split_render_file(files) {
            *files = render_file.to_owned();
        }
    }
    records
}

/// Returns the first of `files`, if the only other one is a card node.
pub fn split_render_file(files: &str) -> Option<&str> {
    let (render_file, card_number) = files.split_once(",/dev/dri/card")?;
    card_number.parse::<u32>().is_ok().then_some(render_file)
}

fn find_configured_gpu<'a>(render_file: &str, gpus: &'a [GresRecord]) -> Option<&'a GresRecord> {
    gpus.iter().find(|record| {
        let files = record.files.first();
        files.and_then(|files| split_render_file(files)) == Some(render_file)
    })
}

/// AMD's tools show which GPUs are linked, but not by how many links. So a `Links=` that agrees
/// with them is taken to have the right counts.
fn select_links(
    detected: LinkList,
    configured: Option<&GresRecord>,
    machine: &Machine,
) -> LinkList {
    let Some(links) = configured.and_then(|record| record.links.as_ref()) else {
        return detected;
    };
    let has_same_peers = links
        .numbers()
        .map(i32::signum)
        .eq(detected.numbers().map(i32::signum));
    if has_same_peers || machine.topology_matrix.is_empty() {
        links.clone()
    } else {
        detected
    }
}

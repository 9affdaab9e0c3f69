//! Matches the configured GPUs with the detected ones, and sorts them into Slurm's index order.

use std::cmp::{Ordering, Reverse};

use gresmap_base::{ConfigFinding, MAX_ID, format_count};
use itertools::Itertools;

use super::device_files::parse_file_number;
use super::input::RegistrationInput;
use super::record::GresRecord;
use super::rules;
use crate::hostlist::compare_natural;

pub(super) fn merge_detected_gpus(
    configured: Vec<GresRecord>,
    mut detected: Vec<GresRecord>,
    input: &RegistrationInput,
    findings: &mut Vec<ConfigFinding>,
) -> Vec<GresRecord> {
    let mut configured: Vec<GresRecord> =
        configured.into_iter().flat_map(GresRecord::split).collect();
    assign_configured_types(&mut detected, &configured);
    let sorts_by_number = input.release_features.sorts_files_by_last_number;
    detected.sort_by(compare_files);
    if sorts_by_number {
        detected.sort_by_key(|record| Reverse(parse_file_number(&record.files[0])));
    }
    configured.sort_by_key(|record| record.files.is_empty());

    let mut merged = Vec::new();
    for record in configured {
        let Some(index) = detected.iter().position(|device| is_match(&record, device)) else {
            merged.push(record);
            continue;
        };
        let device = detected.remove(index);
        match find_conflicting_pair(&record, &device) {
            Some(pair) => findings.push(report_conflict(&pair, &record, &device, input)),
            None => merged.push(GresRecord {
                flags: match input.release_features.merges_explicit_flag {
                    true => record.flags,
                    false => record.flags.replace("explicit", ""),
                },
                environment: record.environment.merge_detected(device.environment),
                uuid: record.uuid.or(device.uuid),
                chunks: record.chunks,
                line_index: record.line_index,
                ..device
            }),
        }
    }
    if !detected.is_empty() {
        findings.push(report_unmatched(&detected));
    }

    merged.retain(|record| !record.files.is_empty());
    merged.sort_by(compare_files);
    if sorts_by_number {
        merged.sort_by_key(|record| parse_file_number(&record.files[0]));
    }
    if input.release_features.orders_detected_by_links {
        merged.sort_by_key(|record| {
            let self_index = record
                .links
                .as_ref()
                .and_then(|links| links.find_self_index());
            self_index.unwrap_or(usize::MAX)
        });
    }
    merged
}

/// Gives each device the longest unused configured type that is a substring of its name. Devices
/// with longer names are matched first.
fn assign_configured_types(detected: &mut [GresRecord], configured: &[GresRecord]) {
    let mut unused_types: Vec<&String> = configured
        .iter()
        .filter_map(|record| record.gres_type.as_ref())
        .collect();
    if unused_types.is_empty() && !configured.is_empty() {
        for device in detected {
            device.gres_type = None;
        }
        return;
    }
    unused_types.sort_by_key(|gres_type| Reverse(gres_type.len()));
    let get_name_length = |device: &GresRecord| device.gres_type.as_ref().map_or(0, String::len);
    detected.sort_by(|left, right| {
        get_name_length(right)
            .cmp(&get_name_length(left))
            .then_with(|| left.gres_type.cmp(&right.gres_type))
            .then_with(|| compare_files(left, right))
    });
    for device in detected {
        let name = device
            .gres_type
            .as_deref()
            .unwrap_or_default()
            .to_ascii_lowercase();
        let is_substring = |gres_type: &&String| name.contains(&gres_type.to_ascii_lowercase());
        if let Some(index) = unused_types.iter().position(is_substring) {
            device.gres_type = Some(unused_types.remove(index).clone());
        }
    }
}

/// Both records must have a file.
fn compare_files(left: &GresRecord, right: &GresRecord) -> Ordering {
    compare_natural(&left.files[0], &right.files[0])
}

fn is_match(configured: &GresRecord, device: &GresRecord) -> bool {
    (configured.gres_type.is_none() || configured.gres_type == device.gres_type)
        && (configured.files.is_empty() || configured.files == device.files)
}

/// The detected `Cores=` or `Links=` pair that contradicts the configured one.
fn find_conflicting_pair(configured: &GresRecord, device: &GresRecord) -> Option<String> {
    if let Some(expected) = &configured.cores
        && let Some(actual) = &device.cores
        && !device.lacks_cpu_mask
        && expected.resolve(MAX_ID) != actual.resolve(MAX_ID)
    {
        return Some(format!("Cores={actual}"));
    }
    if let Some(expected) = &configured.links
        && let Some(actual) = &device.links
        && expected != actual
    {
        return Some(format!("Links={actual}"));
    }
    None
}

fn report_conflict(
    detected_pair: &str,
    configured: &GresRecord,
    device: &GresRecord,
    input: &RegistrationInput,
) -> ConfigFinding {
    let file = &device.files[0];
    rules::DIFFERS_FROM_DETECTED
        .create_finding(format!(
            "slurmd drops {file}, because AutoDetect finds `{detected_pair}` for it."
        ))
        .with_span(input.record_span(configured))
        .with_slurm_message(
            "This GPU specified in [slurm|gres].conf has mismatching Cores or Links \
             from the device found on the system. Ignoring it.",
        )
}

fn report_unmatched(devices: &[GresRecord]) -> ConfigFinding {
    let mut subject = format_count(devices.len(), "detected GPU");
    let names: Vec<&str> = devices
        .iter()
        .filter_map(|device| device.gres_type.as_deref())
        .dedup()
        .collect();
    if !names.is_empty() {
        subject += &format!(" (`{}`)", names.join("`, `"));
    }
    rules::DETECTED_GPUS_IGNORED
        .create_finding(format!(
            "slurmd ignores {subject}. \
             `Gres=` must count every GPU, under a type that is part of its detected name."
        ))
        .with_slurm_message("The following autodetected GPUs are being ignored:")
}

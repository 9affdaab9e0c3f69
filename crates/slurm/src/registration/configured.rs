//! Checks a node's records from gres.conf, and reduces them to what its `Gres=` counts.

use gresmap_base::{ConfigFinding, format_count};
use itertools::Itertools;

use super::device_files::{check_files_exist, check_gpu_files_unique};
use super::environment::EnvironmentFlags;
use super::input::{FatalError, RegistrationInput};
use super::line_records::parse_line_records;
use super::record::GresRecord;
use super::rules;
use crate::config::{GresItem, GresLine};

/// Returns the records in the order of `GresTypes`.
pub(super) fn build_configured_records(
    input: &RegistrationInput,
    lines: &[&GresLine],
    findings: &mut Vec<ConfigFinding>,
) -> Result<Vec<GresRecord>, FatalError> {
    let mut line_records = parse_line_records(input, lines, findings)?;
    let mut records = Vec::new();
    for name in input.gres_types() {
        let mut available: Vec<GresRecord> = line_records
            .extract_if(.., |record| record.name.eq_ignore_ascii_case(name))
            .collect();
        check_consistent_keys(input, name, &available)?;
        check_consistent_item_types(input, name)?;
        check_files_exist(input, &available)?;
        let unlisted_flags =
            EnvironmentFlags::for_unlisted_gpus(&available, input.release_features);
        let mut counted = Vec::new();
        for item in input.definition.gres_by_name(name) {
            counted.extend(take_records(input, item, &mut available, findings));
        }
        for record in counted
            .iter_mut()
            .filter(|record| record.line_index.is_none())
        {
            record.environment = unlisted_flags;
        }
        if let Some(first) = available.first() {
            let count = available
                .iter()
                .map(|record| record.count)
                .fold(0, u64::saturating_add);
            findings.push(report_uncounted(input, first, count));
        }
        if name == "gpu" {
            check_gpu_files_unique(input, &counted)?;
        }
        records.append(&mut counted);
    }
    Ok(records)
}

/// The records of one name must all have `File=` or all lack it, and likewise `Type=`.
fn check_consistent_keys(
    input: &RegistrationInput,
    name: &str,
    records: &[GresRecord],
) -> Result<(), FatalError> {
    let Some((first, others)) = records.split_first() else {
        return Ok(());
    };
    let format_mixed = |key| {
        format!(
            "gres.conf for {name}, some records have \"{key}\" specification while others do not"
        )
    };
    for record in others {
        let (requirement, slurm_message) = if record.files.is_empty() != first.files.is_empty() {
            ("have `File=`, or none may", format_mixed("File"))
        } else if record.gres_type.is_some() != first.gres_type.is_some() {
            ("have `Type=`, or none may", format_mixed("Type="))
        } else if record.files.is_empty() && record.gres_type.is_none() {
            (
                "differ in `File=` or `Type=`",
                format!("gres.conf duplicate records for {name}"),
            )
        } else {
            continue;
        };
        let finding = rules::LINES_UNALIKE
            .create_finding(format!(
                "All of a node's `{name}` lines must {requirement}."
            ))
            .with_span(input.record_span(record))
            .with_slurm_message(slurm_message);
        return Err(Box::new(finding));
    }
    Ok(())
}

/// The items of one name in `Gres=` must all have a type or all lack one.
fn check_consistent_item_types(input: &RegistrationInput, name: &str) -> Result<(), FatalError> {
    let items = input.definition.gres_by_name(name);
    if items.map(|item| item.gres_type.is_some()).all_equal() {
        return Ok(());
    }
    let finding = rules::TYPED_AND_UNTYPED
        .create_finding(format!(
            "`Gres=` gives some `{name}` items a type and others none."
        ))
        .with_span(input.definition.key_span("Gres"))
        .with_slurm_message(format!(
            "Some {name} GRES in slurm.conf have a type while others do not"
        ));
    Err(Box::new(finding))
}

/// Removes matching records from `available` until they add up to the count of `item`, and returns
/// them. A shortfall becomes a record without files.
fn take_records(
    input: &RegistrationInput,
    item: &GresItem,
    available: &mut Vec<GresRecord>,
    findings: &mut Vec<ConfigFinding>,
) -> Vec<GresRecord> {
    let mut taken = Vec::new();
    let mut remaining_count = item.count;
    while remaining_count > 0
        && let Some(index) = available
            .iter()
            .position(|record| matches_type(record, item))
    {
        let mut record = available.remove(index);
        if input.release_features.has_typed_shares && record.is_typed_share_line() {
            // Its count is for each GPU. An item without a type takes every such line.
            taken.push(record);
            if item.gres_type.is_none() {
                taken.append(available);
            }
            return taken;
        }
        if record.count > remaining_count {
            findings.push(report_uncounted(
                input,
                &record,
                record.count - remaining_count,
            ));
            record.count = remaining_count;
            if !input.release_features.is_shared_gres(&item.name) {
                record.files.truncate(remaining_count as usize);
                record.file_text = None;
            }
        }
        if item.gres_type.is_none()
            && let Some(gres_type) = record.gres_type.take()
        {
            findings.push(report_erased_type(input, &gres_type));
        }
        remaining_count -= record.count;
        taken.push(record);
    }
    if remaining_count > 0 {
        taken.push(GresRecord {
            name: item.name.clone(),
            gres_type: item.gres_type.clone(),
            count: remaining_count,
            ..GresRecord::default()
        });
    }
    taken
}

/// An item without a type matches every record.
fn matches_type(record: &GresRecord, item: &GresItem) -> bool {
    let Some(expected) = &item.gres_type else {
        return true;
    };
    record
        .gres_type
        .as_ref()
        .is_some_and(|actual| actual.eq_ignore_ascii_case(expected))
}

fn report_erased_type(input: &RegistrationInput, gres_type: &str) -> ConfigFinding {
    rules::TYPE_ERASED
        .create_finding(format!(
            "slurmd erases the type `{gres_type}`, because `Gres=` has none, \
             so jobs cannot ask for it."
        ))
        .with_span(input.definition.key_span("Gres"))
}

fn report_uncounted(input: &RegistrationInput, record: &GresRecord, count: u64) -> ConfigFinding {
    let devices = format_count(count, &format!("`{}` device", record.name));
    rules::GRES_NOT_ON_NODE_LINE
        .create_finding(format!(
            "slurmd ignores {devices} of gres.conf that the node's `Gres=` does not count, \
             or counts under another type."
        ))
        .with_span(input.record_span(record))
}

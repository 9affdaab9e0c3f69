//! Divides the `shard` and `mps` counts among a node's GPUs.

use std::cmp::Reverse;

use gresmap_base::ConfigFinding;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::input::{FatalError, RegistrationInput};
use super::record::GresRecord;
use super::rules;

/// Returns the final table: the GPUs, then every other GRES. A shared GRES has one record for each
/// GPU.
pub(super) fn distribute_shared_gres(
    input: &RegistrationInput,
    mut gpus: Vec<GresRecord>,
    mut other_records: Vec<GresRecord>,
) -> Result<Vec<GresRecord>, FatalError> {
    for name in input
        .gres_types()
        .filter(|name| input.release_features.is_shared_gres(name))
    {
        gpus = gpus.into_iter().flat_map(GresRecord::split).collect();
        let configured: Vec<GresRecord> = other_records
            .extract_if(.., |record| record.name == *name)
            .collect();
        let Some(first) = configured.first() else {
            continue;
        };
        if gpus.is_empty() && input.release_features.omits_shares_without_gpus {
            continue;
        }
        let has_types = input.release_features.has_typed_shares
            && configured.iter().any(GresRecord::is_typed_share_line);
        if has_types {
            check_typed_lines(input, &configured)?;
            other_records.extend(distribute_by_type(&configured, &gpus));
            continue;
        }
        check_divisible(input, &configured, &gpus)?;
        let planned_counts = index_planned_shards(input, first.count);
        for (gpu_index, gpu) in gpus.iter().enumerate() {
            let count = match &planned_counts {
                Some(counts) => counts.get(&gpu.files[0]).copied().unwrap_or(0),
                None => count_shares(&configured, &gpus, gpu_index),
            };
            other_records.push(build_share_record(first, gpu, count));
        }
    }
    gpus.append(&mut other_records);
    Ok(gpus)
}

/// The planned shard count by device file, if gres.conf is assumed to be correct, and the plan has
/// `total_count` shards.
fn index_planned_shards(
    input: &RegistrationInput,
    total_count: u64,
) -> Option<FxHashMap<String, u64>> {
    let machine = input.machine?;
    if input.has_gres_conf || !machine.has_planned_modes() {
        return None;
    }
    let prefix = machine.vendor().device_file_prefix();
    let mut counts = FxHashMap::default();
    for (gpu, minor) in machine.gpus.iter().zip(machine.assume_minors()) {
        counts.insert(
            format!("{prefix}{minor}"),
            gpu.count_planned_shards().into(),
        );
    }
    (counts.values().sum::<u64>() == total_count).then_some(counts)
}

/// The record of `count` shares of `gpu`, with the name and flags of `configured`.
fn build_share_record(configured: &GresRecord, gpu: &GresRecord, count: u64) -> GresRecord {
    GresRecord {
        name: configured.name.clone(),
        count,
        links: None,
        flags: configured.flags.clone(),
        // Only a line with `File=` passes the UUID on.
        uuid: gpu.uuid.clone().filter(|_| !configured.files.is_empty()),
        ..gpu.clone()
    }
}

/// Returns a record for each of `gpus`. Quirk: those with shares come first, whatever their GPUs'
/// indexes, and the others have no type or cores.
fn distribute_by_type(configured: &[GresRecord], gpus: &[GresRecord]) -> Vec<GresRecord> {
    let mut records = Vec::with_capacity(gpus.len());
    for gpu in gpus {
        let count = count_typed_shares(configured, gpu);
        let record = records.push_mut(build_share_record(&configured[0], gpu, count));
        if count == 0 {
            record.gres_type = None;
            record.cores = None;
        }
    }
    records.sort_by_key(|record| record.count == 0);
    records
}

/// Reports shares that slurmctld tracks under the index of another GPU.
pub(super) fn check_share_indexes(
    records: &[GresRecord],
    input: &RegistrationInput,
) -> Option<ConfigFinding> {
    let gpus = records.iter().filter(|record| record.name == "gpu");
    let features = input.release_features;
    let shares = records
        .iter()
        .filter(|record| features.is_shared_gres(&record.name));
    let (gpu, share) = gpus
        .zip(shares)
        .find(|(gpu, share)| gpu.files != share.files)?;
    let message = format!(
        "slurmctld books the `{}` of {} on {}, which has none. So the first can go to two jobs at once.",
        share.name,
        share.files.first()?,
        gpu.files.first()?
    );
    let span = input.definition.key_span("Gres");
    Some(
        rules::SHARES_ON_OTHER_GPU
            .create_finding(message)
            .with_span(span),
    )
}

/// `configured` has the records of one shared GRES, and must not be empty.
fn check_divisible(
    input: &RegistrationInput,
    configured: &[GresRecord],
    gpus: &[GresRecord],
) -> Result<(), FatalError> {
    let name = &configured[0].name;
    let finding = if gpus.is_empty() {
        rules::SHARES_UNDIVIDABLE
            .create_finding(format!(
                "The node has `{name}` but no GPU with a `File=` to divide."
            ))
            .with_slurm_message("failed to merge SHARED and SHARING configuration")
    } else if configured.len() > 1 && configured.iter().any(|record| record.files.is_empty()) {
        let slurm_message = if configured.iter().all(|record| record.files.is_empty()) {
            "bad configuration, multiple configurations without \"File\""
        } else {
            "multiple configurations with and without \"File\""
        };
        rules::SHARES_UNDIVIDABLE
            .create_finding(format!(
                "`{name}` needs one count for the whole node, \
                 or lines with `File=` that add up to `Gres=`."
            ))
            .with_slurm_message(slurm_message)
    } else {
        return Ok(());
    };
    let span = input
        .record_span(&configured[0])
        .unwrap_or(input.definition.key_span("Gres"));
    Err(Box::new(finding.with_span(span)))
}

/// If any of the `configured` records is a line with a type, each must be, for a type of its own.
fn check_typed_lines(
    input: &RegistrationInput,
    configured: &[GresRecord],
) -> Result<(), FatalError> {
    let mut duplicates = configured
        .iter()
        .duplicates_by(|record| record.gres_type.as_deref().map(str::to_ascii_lowercase));
    let slurm_message = if !configured.iter().all(GresRecord::is_typed_share_line) {
        "mixing configurations with and without \"Type\" and no \"File\""
    } else if duplicates.next().is_some() {
        "bad configuration, duplicate \"Type="
    } else {
        return Ok(());
    };
    let name = &configured[0].name;
    let finding = rules::SHARES_UNDIVIDABLE
        .create_finding(format!(
            "`{name}` needs exactly one line for each of its types."
        ))
        .with_span(input.definition.key_span("Gres"))
        .with_slurm_message(slurm_message);
    Err(Box::new(finding))
}

/// The count of the line with the longest type that is part of the type of `gpu`, or 0.
fn count_typed_shares(configured: &[GresRecord], gpu: &GresRecord) -> u64 {
    let get_type = |record: &GresRecord| {
        record
            .gres_type
            .as_deref()
            .map_or_default(str::to_ascii_lowercase)
    };
    let gpu_type = get_type(gpu);
    configured
        .iter()
        .filter(|record| gpu_type.contains(&get_type(record)))
        .min_by_key(|record| Reverse(get_type(record).len()))
        .map_or(0, |record| record.count)
}

/// The number of shares of the GPU at `gpu_index`.
fn count_shares(configured: &[GresRecord], gpus: &[GresRecord], gpu_index: usize) -> u64 {
    let gpu_file = &gpus[gpu_index].files[0];
    if let Some(record) = configured
        .iter()
        .find(|record| record.files.contains(gpu_file))
    {
        return record.count / record.files.len() as u64;
    }
    if !configured[0].files.is_empty() {
        return 0;
    }
    // A count for the whole node is divided evenly, and the last GPUs get the remainder.
    let total_count = configured[0].count;
    let gpu_count = gpus.len() as u64;
    let gets_extra_share = gpu_index as u64 >= gpu_count - total_count % gpu_count;
    total_count / gpu_count + u64::from(gets_extra_share)
}

//! The aligned groups in which `ChunkSizes=` has devices allocated, and the daemons' checks of them.

use gresmap_base::{ConfigFinding, Fix, format_count};
use itertools::Itertools;

use super::input::{FatalError, RegistrationInput};
use super::record::GresRecord;
use super::rejection::{DrainReason, Rejection};
use super::rules;
use crate::config::{ChunkError, ChunkSettings, is_shared_gres};
use crate::syntax::KeyValue;

/// The devices of one type, which are allocated only in chunks.
#[derive(Clone, Debug)]
pub struct ChunkDomain {
    pub gres_type: Option<String>,
    /// Ascending. Each divides the next, and the last divides the number of `devices`.
    pub sizes: Vec<usize>,
    /// The device indexes, in chunk order.
    pub devices: Vec<usize>,
}

/// Why the chunks of a record do not fit the node's devices.
pub(super) struct ChunkMismatch<'a> {
    record: &'a GresRecord,
    cause: String,
    reason: String,
}

impl ChunkDomain {
    /// Whether a job may have `device_count` devices: one chunk, or all of them.
    pub fn allows_count(&self, device_count: usize) -> bool {
        device_count == self.devices.len() || self.sizes.contains(&device_count)
    }

    /// The free chunk of `size` whose enclosing chunk has the fewest free devices, so that larger
    /// chunks stay whole. `is_free` is for each device index. `size` must be an allowed count.
    pub fn find_best_chunk(&self, size: usize, is_free: &[bool]) -> Option<&[usize]> {
        let count_free = |chunk: &[usize]| chunk.iter().filter(|&&device| is_free[device]).count();
        let parent_size = self.sizes.iter().copied().find(|&next| next > size);
        let mut best_chunk = None;
        let mut best_free_count = usize::MAX;
        for parent in self.devices.chunks(parent_size.unwrap_or(size)) {
            if count_free(parent) < best_free_count
                && let Some(chunk) = parent.chunks(size).find(|chunk| count_free(chunk) == size)
            {
                best_chunk = Some(chunk);
                best_free_count = count_free(parent);
            }
        }
        best_chunk
    }

    /// The largest of the sizes that has a free chunk, or 0.
    pub fn find_largest_free_size(&self, is_free: &[bool]) -> usize {
        let has_free_chunk = |&size: &usize| self.find_best_chunk(size, is_free).is_some();
        self.sizes
            .iter()
            .copied()
            .rfind(has_free_chunk)
            .unwrap_or(0)
    }
}

impl ChunkMismatch<'_> {
    pub fn into_rejection(self, input: &RegistrationInput) -> Rejection {
        let span = input.record_span(self.record);
        Rejection::new(rules::CHUNKS_DO_NOT_FIT, &self.cause, span)
            .with_reason(DrainReason::new(self.reason))
    }
}

/// Returns a domain for each type of `records`, which have one name, that has chunks.
pub(super) fn build_chunk_domains<'a>(
    records: &[&'a GresRecord],
    input: &RegistrationInput,
) -> Result<Vec<ChunkDomain>, ChunkMismatch<'a>> {
    let mut domains: Vec<ChunkDomain> = Vec::new();
    for &record in records {
        let Some(settings) = &record.chunks else {
            continue;
        };
        if domains
            .iter()
            .any(|domain| domain.gres_type == record.gres_type)
        {
            continue;
        }
        let mut devices: Vec<usize> = records
            .iter()
            .flat_map(|other| other.files.iter().map(|_| &other.gres_type))
            .positions(|gres_type| *gres_type == record.gres_type)
            .collect();
        check_sharing(record, input)?;
        check_device_count(record, settings, devices.len())?;
        if let Some(order) = &settings.order {
            devices = order.iter().map(|&index| devices[index]).collect();
        }
        domains.push(ChunkDomain {
            gres_type: record.gres_type.clone(),
            sizes: settings.sizes.clone(),
            devices,
        });
    }
    Ok(domains)
}

fn check_sharing<'a>(
    record: &'a GresRecord,
    input: &RegistrationInput,
) -> Result<(), ChunkMismatch<'a>> {
    let mut items = input.definition.gres.iter();
    let is_shared_gpu = record.name == "gpu" && items.any(|item| is_shared_gres(&item.name));
    if !is_shared_gpu && !is_shared_gres(&record.name) {
        return Ok(());
    }
    Err(ChunkMismatch {
        record,
        cause: "`ChunkSizes=` cannot be used on a node with `shard` or `mps`.".to_owned(),
        reason: "ChunkSizes is not supported for shared GRES, \
                 or for a GRES that has one configured on it"
            .to_owned(),
    })
}

fn check_device_count<'a>(
    record: &'a GresRecord,
    settings: &ChunkSettings,
    device_count: usize,
) -> Result<(), ChunkMismatch<'a>> {
    let max_size = settings.sizes.last().copied().unwrap_or(1);
    let devices = format_count(device_count, "device");
    let mut cause = format!("The largest of `ChunkSizes=`, {max_size}, must divide its {devices}.");
    let reason = if max_size > device_count {
        let sizes = settings.sizes.iter().format(",");
        format!("ChunkSizes value ({sizes}) is larger than the {device_count} devices configured")
    } else if !device_count.is_multiple_of(max_size) {
        format!(
            "ChunkSizes largest value {max_size} does not divide the {device_count} devices \
             configured evenly"
        )
    } else if let Some(order) = &settings.order
        && order.len() != device_count
    {
        cause = format!("`ChunkOrder=` must list each of its {devices}.");
        format!(
            "ChunkOrder value ({}) has {} entries but {device_count} devices are configured",
            order.iter().format(","),
            order.len()
        )
    } else {
        return Ok(());
    };
    Err(ChunkMismatch {
        record,
        cause,
        reason,
    })
}

/// All `records` of one name and type must have the same chunks, or none.
pub(super) fn check_consistent_chunks(
    records: &[GresRecord],
    input: &RegistrationInput,
) -> Result<(), FatalError> {
    if records.iter().all(|record| record.chunks.is_none()) {
        return Ok(());
    }
    for record in records {
        let is_same_type =
            |other: &&GresRecord| other.name == record.name && other.gres_type == record.gres_type;
        let first = records.iter().find(is_same_type).unwrap_or(record);
        if first.chunks == record.chunks {
            continue;
        }
        let message =
            "All of a node's devices of one type need the same `ChunkSizes=` and `ChunkOrder=`.";
        let finding = rules::BAD_CHUNKS
            .create_finding(message)
            .with_span(input.record_span(record).or(input.record_span(first)))
            .with_slurm_message(format!(
                "Invalid GRES record name={} type={}: ChunkSizes and ChunkOrder must match the \
                 other records of the same GRES name and type on this node",
                record.name,
                record.gres_type.as_deref().unwrap_or("(null)")
            ));
        return Err(Box::new(finding));
    }
    Ok(())
}

/// `name` is that of the line's GRES.
pub(super) fn report_chunk_error(error: ChunkError, name: &str) -> FatalError {
    let (pair, message, slurm_message) = match error {
        ChunkError::InvalidSizes(pair) => (
            pair,
            "`ChunkSizes=` is an ascending list in which each size divides the next, such as `1,2,4`.",
            format!("invalid ChunkSizes {}", pair.value),
        ),
        ChunkError::InvalidOrder(pair) => (
            pair,
            "`ChunkOrder=` lists each device of the type once, counting from 0, such as `0,2,1,3`.",
            format!("invalid ChunkOrder {}", pair.value),
        ),
        ChunkError::OrderWithoutSizes(pair) => (
            pair,
            "`ChunkOrder=` needs `ChunkSizes=` on its line.",
            "ChunkOrder requires ChunkSizes".to_owned(),
        ),
        ChunkError::SizesWithoutFile(pair) => (
            pair,
            "`ChunkSizes=` needs `File=` on its line, even with AutoDetect.",
            "ChunkSizes requires File or MultipleFiles".to_owned(),
        ),
    };
    let finding = rules::BAD_CHUNKS
        .create_finding(message)
        .with_span(pair.span)
        .with_slurm_message(format!("Invalid GRES record for {name}, {slurm_message}"));
    Box::new(finding)
}

/// `links` is on a line that has chunks.
pub(super) fn report_ignored_links(links: &KeyValue) -> ConfigFinding {
    let consequence = "The links are lost if `ChunkSizes=` is removed later.";
    rules::LINKS_BESIDE_CHUNKS
        .create_finding("slurmd drops these links, because the line has `ChunkSizes=`.")
        .with_span(links.span)
        .with_slurm_message("ChunkSizes takes precedence")
        .with_fix(Fix::new_unsafe(
            "Remove `Links=`",
            [links.create_removal_edit()],
            consequence,
        ))
}

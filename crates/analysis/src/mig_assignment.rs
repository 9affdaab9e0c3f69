//! The short form of a MIG plan for some GPUs, such as `0-3=3g.40gb,1g.10gb:4`.

use std::str::FromStr;

use gresmap_base::{IdSet, format_count};
use gresmap_hardware::SmiIndex;
use gresmap_hardware::mig::{ProfileName, ProfileRequest};
use gresmap_input::mig_plan::{MAX_SHARDS_PER_GPU, RequestedMode};
use gresmap_slurm::Release;

pub use crate::mig::ModeError;
use crate::mig::resolve_mode;
use crate::mig_editor::GpuGroup;

#[derive(Clone, Debug, PartialEq)]
pub struct GpuAssignment {
    /// `None` for all.
    indexes: Option<IdSet<SmiIndex>>,
    mode: RequestedMode,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum AssignmentError {
    #[error("expected `all` or indexes such as `0-3,6`, then `=` and the use of those GPUs")]
    InvalidIndexes,
    #[error("expected `shard:COUNT`, with a count from 1 to {MAX_SHARDS_PER_GPU}")]
    InvalidShardCount,
    #[error("`{0}` is not `whole`, `shard:COUNT`, `PROFILE`, `PROFILE:COUNT` or `PROFILE@SLOT`")]
    InvalidProfile(String),
    #[error("there is no index {index} among {}", format_count(gpu_count, "GPU"))]
    UnknownIndex { index: SmiIndex, gpu_count: usize },
    #[error("nvidia-smi's GPU {index}: {error}")]
    ImpossibleMode { index: SmiIndex, error: ModeError },
}

impl FromStr for GpuAssignment {
    type Err = AssignmentError;

    fn from_str(text: &str) -> Result<Self, AssignmentError> {
        let text = text.to_ascii_lowercase();
        let (indexes, mode) = text
            .split_once('=')
            .ok_or(AssignmentError::InvalidIndexes)?;
        let indexes = match indexes.trim() {
            "all" => None,
            list => {
                let indexes = IdSet::parse(list).filter(|indexes| !indexes.is_empty());
                Some(indexes.ok_or(AssignmentError::InvalidIndexes)?)
            }
        };
        let mode = parse_mode(mode.trim())?;
        Ok(Self { indexes, mode })
    }
}

fn parse_mode(text: &str) -> Result<RequestedMode, AssignmentError> {
    if text == "whole" {
        return Ok(RequestedMode::Whole);
    }
    if let Some(count) = text.strip_prefix("shard:") {
        return match count.parse() {
            Ok(count @ 1..=MAX_SHARDS_PER_GPU) => Ok(RequestedMode::Shards(count)),
            _ => Err(AssignmentError::InvalidShardCount),
        };
    }
    let requests = text.split(',').map(|item| {
        parse_request(item.trim()).ok_or_else(|| AssignmentError::InvalidProfile(item.to_owned()))
    });
    requests.collect::<Result<_, _>>().map(RequestedMode::Mig)
}

fn parse_request(text: &str) -> Option<ProfileRequest> {
    if let Some((name, slot)) = text.split_once('@') {
        return Some(ProfileRequest {
            name: ProfileName::parse(name)?,
            count: 1,
            start_slots: vec![slot.parse().ok()?],
        });
    }
    let (name, count) = text.split_once(':').unwrap_or((text, "1"));
    Some(ProfileRequest::new(
        ProfileName::parse(name)?,
        count.parse().ok()?,
    ))
}

impl GpuAssignment {
    pub fn apply_to(&self, group: &mut GpuGroup, release: Release) -> Result<(), AssignmentError> {
        let gpu_count = group.machine.gpus.len();
        let all_indexes = || IdSet::from_range(0..gpu_count as u32);
        for index in self.indexes.clone().unwrap_or_else(all_indexes).iter() {
            let gpu = (group.machine.gpus.get(index.0 as usize))
                .ok_or(AssignmentError::UnknownIndex { index, gpu_count })?;
            let mode = resolve_mode(&self.mode, gpu, release)
                .map_err(|error| AssignmentError::ImpossibleMode { index, error })?;
            group.set_mode(index.0 as usize, mode);
        }
        Ok(())
    }
}

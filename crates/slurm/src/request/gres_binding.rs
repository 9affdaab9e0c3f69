//! The values of `--gpu-bind` and `--tres-bind`, and the bindings that other options imply.

use super::gres::GresRequest;
use super::model::Request;
use crate::config::is_shared_gres;
use crate::release::ReleaseFeatures;

/// How the tasks of a step share the devices of one GRES.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GresBinding {
    pub gres_name: String,
    pub mode: GpuBind,
}

/// The mode of one [`GresBinding`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GpuBind {
    Unbound,
    Closest,
    /// Each task has one GPU, which this many tasks share. The count is positive.
    Single(u64),
    /// Each task has this many GPUs, or shares.
    PerTask(u64),
    /// `map_gpu` or `mask_gpu`. The list is not empty.
    Masks(Vec<GpuMask>),
}

/// One entry of `map_gpu` or `mask_gpu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuMask {
    /// Bit `i` selects GPU `i`.
    pub bits: u64,
    /// The number of consecutive tasks that get this mask. It is positive.
    pub task_count: u64,
}

impl GresBinding {
    fn new(gres_name: &str, mode: GpuBind) -> Self {
        let gres_name = gres_name.to_owned();
        Self { gres_name, mode }
    }

    /// Parses `gres/name:mode[+...]`.
    pub(super) fn parse_list(value: &str) -> Option<Vec<Self>> {
        let mut bindings = Vec::new();
        for item in value.split('+').filter(|item| !item.is_empty()) {
            let (gres_name, mode) = item.strip_prefix("gres/")?.split_once(':')?;
            let mode = GpuBind::parse(mode)?;
            if is_shared_gres(gres_name) && !matches!(mode, GpuBind::Unbound | GpuBind::PerTask(_))
            {
                return None;
            }
            bindings.push(Self::new(gres_name, mode));
        }
        Some(bindings)
    }
}

impl GpuBind {
    fn parse(value: &str) -> Option<Self> {
        let value = value.to_ascii_lowercase();
        let mode = value.strip_prefix("verbose,").unwrap_or(&value);
        // Slurm ignores any text after these two, as in `closest,verbose`.
        if mode.starts_with("none") {
            return Some(Self::Unbound);
        }
        if mode.starts_with("closest") {
            return Some(Self::Closest);
        }
        let (name, argument) = mode.split_once(':')?;
        if argument.starts_with('-') {
            return None;
        }
        match name {
            "single" => Some(Self::Single(parse_leading_number(argument).max(1))),
            "per_task" => Some(Self::PerTask(parse_leading_number(argument))),
            "map_gpu" | "map" => Self::parse_masks(argument, parse_index_as_mask),
            "mask_gpu" | "mask" => Self::parse_masks(argument, parse_mask),
            _ => None,
        }
    }

    /// Parses a list of `number[*count]`. `parse_bits` converts each number to a mask.
    fn parse_masks(list: &str, parse_bits: fn(&str) -> Option<u64>) -> Option<Self> {
        let mut masks = Vec::new();
        for item in list.split(',').filter(|item| !item.is_empty()) {
            let (number, count) = item.split_once('*').unwrap_or((item, "1"));
            if !has_only_digits(count, 10) {
                return None;
            }
            masks.push(GpuMask {
                bits: parse_bits(number)?,
                task_count: parse_leading_number(count).max(1),
            });
        }
        (!masks.is_empty()).then_some(Self::Masks(masks))
    }
}

fn has_only_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|character| character.is_digit(radix))
}

fn parse_index_as_mask(text: &str) -> Option<u64> {
    let index = u32::try_from(parse_leading_number(text)).unwrap_or(u32::MAX);
    has_only_digits(text, 10).then(|| 1_u64.unbounded_shl(index))
}

/// Slurm accepts hexadecimal digits without `0x`, but then reads only the leading decimal ones.
fn parse_mask(text: &str) -> Option<u64> {
    let digits = text.strip_prefix("0x").unwrap_or(text);
    has_only_digits(digits, 16).then(|| parse_leading_number(text))
}

/// Parses the C integer literal at the start of `text`, which is 0 if there is none. The result is
/// at most `u32::MAX`.
fn parse_leading_number(text: &str) -> u64 {
    let (digits, radix) = match text.strip_prefix("0x") {
        Some(digits) => (digits, 16),
        None if text.starts_with('0') => (text, 8),
        None => (text, 10),
    };
    let mut number = 0;
    for digit in digits.chars().map_while(|digit| digit.to_digit(radix)) {
        number = (number * u64::from(radix) + u64::from(digit)).min(u32::MAX.into());
    }
    number
}

impl Request {
    /// Returns the given bindings, and then those that the per-task amounts in `gres_requests` or
    /// `--ntasks-per-gpu` imply.
    pub(crate) fn resolve_gres_bindings(
        &self,
        gres_requests: &[GresRequest],
        features: &ReleaseFeatures,
    ) -> Vec<GresBinding> {
        let mut bindings = self.gpu_bind.clone().unwrap_or_default();
        for gres in gres_requests.iter().filter(|gres| gres.per_task > 0) {
            if features.gpus_per_task_implies_binding
                && bindings.iter().all(|bound| bound.gres_name != gres.name)
            {
                let mode = self.derive_per_task_mode(gres, gres_requests, features);
                bindings.push(GresBinding::new(&gres.name, mode));
            }
        }
        if bindings.is_empty()
            && let Some(tasks_per_gpu) = self.tasks_per_gpu
        {
            let mode = GpuBind::Single(tasks_per_gpu.into());
            bindings.push(GresBinding::new("gpu", mode));
        }
        bindings
    }

    /// `gres` is the first of `gres_requests` with its name and a per-task amount.
    fn derive_per_task_mode(
        &self,
        gres: &GresRequest,
        gres_requests: &[GresRequest],
        features: &ReleaseFeatures,
    ) -> GpuBind {
        let is_typed = self.gpus_per_task.is_some() && gres.gres_type.is_some();
        if is_typed && !features.binds_typed_gpus_per_task {
            return GpuBind::Unbound;
        }
        if !gres.is_gpu() || !features.sums_gpu_types_per_task {
            return GpuBind::PerTask(gres.per_task);
        }
        let gpu_requests = gres_requests.iter().filter(|gres| gres.is_gpu());
        let counts = gpu_requests.map(|gres| gres.per_task);
        GpuBind::PerTask(counts.fold(0, u64::saturating_add))
    }
}

//! The resources of a job in all, as sacct lists them: `cpu=8,gres/gpu=2,mem=62.50G,node=1`.

use std::fmt;

use itertools::Itertools;

use crate::config::parse_gres_count;
use crate::scheduler::GresAmount;

/// These measure the use of GPUs, and are not allocated.
const GPU_USAGE_NAMES: [&str; 2] = ["gpumem", "gpuutil"];

/// `Display` gives a list that parses to the same value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct JobShape {
    pub node_count: u32,
    pub cpu_count: u32,
    /// `None` if the list has no memory.
    pub memory_mb: Option<u64>,
    /// A GRES has one amount for each type, or else one amount without a type.
    pub gres: Vec<GresAmount>,
}

impl JobShape {
    /// Returns `None` unless `list` is valid and has CPUs.
    pub(super) fn parse(list: &str) -> Option<Self> {
        let mut shape = Self {
            node_count: 1,
            ..Self::default()
        };
        for item in list.split(',') {
            let (name, amount) = item.split_once('=')?;
            match name {
                "node" => shape.node_count = parse_count(amount)?.max(1),
                "cpu" => shape.cpu_count = parse_count(amount)?,
                "mem" => shape.memory_mb = Some(parse_megabytes(amount)?).filter(|&size| size > 0),
                _ if let Some(gres) = name.strip_prefix("gres/") => shape.add_gres(gres, amount)?,
                _ => {}
            }
        }
        shape.remove_redundant_gres();
        (shape.cpu_count > 0).then_some(shape)
    }

    fn add_gres(&mut self, text: &str, amount: &str) -> Option<()> {
        let (name, gres_type) = match text.split_once(':') {
            Some((name, gres_type)) => (name, Some(gres_type.to_owned())),
            None => (text, None),
        };
        if GPU_USAGE_NAMES.contains(&name) {
            return Some(());
        }
        let count = parse_gres_count(amount)?;
        if count > 0 {
            self.gres.push(GresAmount {
                name: name.to_owned(),
                gres_type,
                count,
            });
        }
        Some(())
    }

    /// A list has the total of a GRES beside the amounts of the types that the site tracks. Keeps
    /// those if they add up to the total, and otherwise the total.
    fn remove_redundant_gres(&mut self) {
        if self.gres.len() < 2 {
            return;
        }
        self.gres.sort();
        let groups = self.gres.chunk_by(|left, right| left.name == right.name);
        let kept = groups.flat_map(|amounts| match amounts {
            [total, typed @ ..] if total.gres_type.is_none() => {
                if sum_counts(typed.iter()) == total.count {
                    typed
                } else {
                    &amounts[..1]
                }
            }
            _ => amounts,
        });
        self.gres = kept.cloned().collect();
    }

    /// The GPUs that the job holds whole.
    pub fn count_gpus(&self) -> u64 {
        sum_counts(self.gres.iter().filter(|amount| amount.is_gpu()))
    }
}

impl fmt::Display for JobShape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cpu={}", self.cpu_count)?;
        for amount in &self.gres {
            let names = [Some(&amount.name), amount.gres_type.as_ref()];
            let name = names.into_iter().flatten().format(":");
            write!(formatter, ",gres/{name}={}", amount.count)?;
        }
        if let Some(memory_mb) = self.memory_mb {
            write!(formatter, ",mem={memory_mb}M")?;
        }
        write!(formatter, ",node={}", self.node_count)
    }
}

fn sum_counts<'a>(amounts: impl Iterator<Item = &'a GresAmount>) -> u64 {
    amounts.fold(0, |sum, amount| sum.saturating_add(amount.count))
}

pub(super) fn parse_count(text: &str) -> Option<u32> {
    parse_gres_count(text)?.try_into().ok()
}

/// Unlike an option or a setting, sacct writes fractions, such as `62.50G`.
fn parse_megabytes(text: &str) -> Option<u64> {
    let number = text.trim_end_matches(|character: char| character.is_ascii_alphabetic());
    let exponent = match &text[number.len()..] {
        "K" => -1,
        "" | "M" => 0,
        "G" => 1,
        "T" => 2,
        "P" => 3,
        _ => return None,
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, "0"));
    let fraction = f64::from(fraction.parse::<u32>().ok()?) / 10_f64.powi(fraction.len() as i32);
    let megabytes = (whole.parse::<u64>().ok()? as f64 + fraction) * 1024_f64.powi(exponent);
    (megabytes < MAX_MEMORY_MB).then_some(megabytes.round() as u64)
}

/// More than any cluster has, and small enough that sums do not overflow.
const MAX_MEMORY_MB: f64 = (1_u64 << 48) as f64;

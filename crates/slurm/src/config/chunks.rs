//! `ChunkSizes=` and `ChunkOrder=` on a line of gres.conf.

use std::fmt;

use itertools::Itertools;

use super::gres_line::{GresLine, MAX_FILES};
use crate::syntax::KeyValue;

/// The groups in which the devices of one type are allocated. `Display` gives its pairs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChunkSettings {
    /// Ascending and not empty. Each divides the next.
    pub sizes: Vec<usize>,
    /// A permutation of the type's devices. `None` for the order of their indexes.
    pub order: Option<Vec<usize>>,
}

/// An error on which slurmd exits. Each variant has the pair at fault.
#[derive(Clone, Copy, Debug)]
pub enum ChunkError<'a> {
    InvalidSizes(&'a KeyValue),
    InvalidOrder(&'a KeyValue),
    OrderWithoutSizes(&'a KeyValue),
    SizesWithoutFile(&'a KeyValue),
}

impl ChunkSettings {
    /// Returns `None` for a line without chunks.
    pub fn from_line(line: &GresLine) -> Result<Option<Self>, ChunkError<'_>> {
        let order_pair = line.entry.get("ChunkOrder");
        let Some(sizes_pair) = line.entry.get("ChunkSizes") else {
            return match order_pair {
                Some(pair) => Err(ChunkError::OrderWithoutSizes(pair)),
                None => Ok(None),
            };
        };
        let sizes = parse_sizes(&sizes_pair.value).ok_or(ChunkError::InvalidSizes(sizes_pair))?;
        let order = order_pair
            .map(|pair| parse_order(&pair.value).ok_or(ChunkError::InvalidOrder(pair)))
            .transpose()?;
        if line.files().or(line.entry.get("MultipleFiles")).is_none() {
            return Err(ChunkError::SizesWithoutFile(sizes_pair));
        }
        Ok(Some(Self { sizes, order }))
    }
}

impl fmt::Display for ChunkSettings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "ChunkSizes={}", self.sizes.iter().format(","))?;
        match &self.order {
            Some(order) => write!(formatter, " ChunkOrder={}", order.iter().format(",")),
            None => Ok(()),
        }
    }
}

fn parse_numbers(list: &str) -> Option<Vec<usize>> {
    let numbers = list.split(',').map(|item| item.parse().ok());
    let numbers: Vec<usize> = numbers.collect::<Option<_>>()?;
    (numbers.len() <= MAX_FILES).then_some(numbers)
}

fn parse_sizes(list: &str) -> Option<Vec<usize>> {
    let sizes = parse_numbers(list)?;
    let are_valid = sizes.iter().all(|size| (1..=MAX_FILES).contains(size))
        && sizes.is_sorted_by(|size, next| next > size && next.is_multiple_of(*size));
    are_valid.then_some(sizes)
}

fn parse_order(list: &str) -> Option<Vec<usize>> {
    let order = parse_numbers(list)?;
    let is_permutation = (0..order.len()).all(|index| order.contains(&index));
    is_permutation.then_some(order)
}

//! Typed ids, and sets of them, which are written as ranges such as `0-15,32-47`.

use std::fmt;

/// The largest id that is parsed from text, which bounds the memory that a range allocates.
pub const MAX_ID: u32 = 65_535;

/// A number that belongs to one numbering. Define one with [`id_type!`](crate::id_type).
pub trait Id: Copy + Ord {
    fn new(number: u32) -> Self;
    fn number(self) -> u32;
}

impl Id for u32 {
    fn new(number: u32) -> Self {
        number
    }

    fn number(self) -> u32 {
        self
    }
}

/// Defines a newtype for the ids of one numbering.
#[macro_export]
macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $crate::Id for $name {
            fn new(number: u32) -> Self {
                Self(number)
            }

            fn number(self) -> u32 {
                self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

/// Distinct ids in ascending order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IdSet<T>(Vec<T>);

impl<T: Id> IdSet<T> {
    /// Parses `0-3,8`, or the kernel's form with a step, `0-62:2`. Empty text is the empty set.
    pub fn parse(text: &str) -> Option<Self> {
        let mut ids = Vec::new();
        for item in text
            .split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
        {
            if ids.len() > MAX_ID as usize {
                return None;
            }
            ids.extend(parse_range(item)?.map(T::new));
        }
        Some(ids.into_iter().collect())
    }

    pub fn from_range(numbers: std::ops::Range<u32>) -> Self {
        Self(numbers.map(T::new).collect())
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = T> + Clone + '_ {
        self.0.iter().copied()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn first(&self) -> Option<T> {
        self.0.first().copied()
    }

    pub fn last(&self) -> Option<T> {
        self.0.last().copied()
    }

    pub fn contains(&self, id: T) -> bool {
        self.0.first() <= Some(&id)
            && Some(&id) <= self.0.last()
            && self.0.binary_search(&id).is_ok()
    }

    /// How many of its ids are lower than `id`.
    pub fn rank(&self, id: T) -> usize {
        self.0.partition_point(|&member| member < id)
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.iter().all(|id| other.contains(id))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.iter().any(|id| other.contains(id))
    }

    /// The first and last number of each range of consecutive ids.
    pub fn ranges(&self) -> impl Iterator<Item = (u32, u32)> + '_ {
        self.0
            .chunk_by(|left, right| left.number() + 1 == right.number())
            .map(|run| (run[0].number(), run[run.len() - 1].number()))
    }
}

impl<T> Default for IdSet<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Id> FromIterator<T> for IdSet<T> {
    fn from_iter<I: IntoIterator<Item = T>>(ids: I) -> Self {
        let mut ids: Vec<T> = ids.into_iter().collect();
        ids.sort_unstable();
        ids.dedup();
        Self(ids)
    }
}

/// Parses `first`, `first-last` or `first-last:step`.
fn parse_range(text: &str) -> Option<impl Iterator<Item = u32> + use<>> {
    let (range, step) = text.split_once(':').unwrap_or((text, "1"));
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let first: u32 = first.parse().ok()?;
    let last: u32 = last.parse().ok()?;
    let step: usize = step.parse().ok()?;
    if first > last || last > MAX_ID || step == 0 {
        return None;
    }
    Some((first..=last).step_by(step))
}

impl<T: Id> fmt::Display for IdSet<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (first, last)) in self.ranges().enumerate() {
            if index > 0 {
                formatter.write_str(",")?;
            }
            write!(formatter, "{first}")?;
            if last > first {
                write!(formatter, "-{last}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalize(text: &str) -> Option<String> {
        IdSet::<u32>::parse(text).map(|set| set.to_string())
    }

    #[test]
    fn ranges_are_sorted_and_merged() {
        assert_eq!(normalize("8,0-2,3,2").unwrap(), "0-3,8");
        assert_eq!(normalize("1-9:4").unwrap(), "1,5,9");
        assert_eq!(normalize("").unwrap(), "");
    }

    #[test]
    fn invalid_and_huge_ranges_are_rejected() {
        for text in ["3-1", "a", "0-4:0", "0-4000000000"] {
            assert_eq!(normalize(text), None, "{text}");
        }
    }
}

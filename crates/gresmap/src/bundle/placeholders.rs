//! Numbers the distinct values that are removed, so that equal values remain equal.

use std::cell::RefCell;

pub(super) use gresmap_slurm::config::REDACTED;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct ValueNumbers {
    numbers_by_category: RefCell<FxHashMap<String, FxHashMap<String, usize>>>,
}

impl ValueNumbers {
    /// The 1-based number of `value` within `category`, assigned in order of first use.
    pub fn assign_number(&self, category: &str, value: &str) -> usize {
        let mut categories = self.numbers_by_category.borrow_mut();
        let numbers = categories.entry(category.to_owned()).or_default();
        let next_number = numbers.len() + 1;
        *numbers.entry(value.to_owned()).or_insert(next_number)
    }

    /// `prefix` for the first value of `category`, and `prefix` with a number for the others.
    pub fn assign_placeholder(&self, prefix: &str, category: &str, value: &str) -> String {
        match self.assign_number(category, value) {
            1 => prefix.to_owned(),
            number => format!("{prefix}{number}"),
        }
    }
}

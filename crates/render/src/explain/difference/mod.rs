//! Describes the most significant difference between the outcomes of requests A and B.

mod cause;
mod holdings;
mod sentence;

pub use sentence::format_outcome_difference;

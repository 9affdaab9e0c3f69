//! Searches for edits that improve a request. The allocator verifies every suggestion.

mod amount;
mod candidates;
mod correction;
mod edit;
mod form;
mod search;

pub use correction::{Correction, find_correction};
pub use edit::RequestEdit;
pub use form::FormSelection;
pub use search::{Improvement, Suggestion, suggest_request};

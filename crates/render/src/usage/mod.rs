//! The reports of `stranded` and `replay` as a headline, tables and notes, which the terminal and
//! the page both show.

mod replay;
mod stranded;
mod summary;

pub use replay::summarize_replay;
pub use stranded::summarize_stranded;
pub use summary::{SummaryTable, UsageSummary};

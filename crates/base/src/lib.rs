//! Types that every gresmap library shares: source locations, findings, and sets of ids.
//!
//! ```
//! use gresmap_base::IdSet;
//!
//! assert_eq!(IdSet::<u32>::parse("8,0-2,3").unwrap().to_string(), "0-3,8");
//! ```

mod finding;
mod fix;
mod ids;
mod rule;
mod source;
mod source_map;
mod text;
mod token;

pub use finding::Finding;
pub use fix::{Edit, Fix};
pub use ids::{Id, IdSet, MAX_ID};
pub use rule::{Rule, Severity};
pub use source::{Line, Span};
pub use source_map::{SourceMap, TokenLocations};
pub use text::{format_count, strip_prefix_ignore_case};
pub use token::{FileId, TokenId, TokenSpan};

/// A finding about the configuration, before a [`SourceMap`] has resolved its locations.
pub type ConfigFinding = Finding<TokenSpan>;

//! Redacts a document for a share link or an embed, so that it has only what results depend on.
//!
//! Every source keeps its sections, and every line that remains is a line of the input, reduced by
//! an allowlist to the tokens that its parser reads. The recipient therefore runs the same analysis,
//! and unparsed text cannot leak: comments, serial numbers, UUIDs, network addresses, passwords and
//! the body of a job script.

mod builder;
mod commands;
mod config;
mod folding;
mod hosts;
mod names;
mod options;
mod paths;
mod personal_partitions;
mod placeholders;
mod preview;
mod principals;
mod scontrol;
mod sources;
mod user_view;
mod values;
mod yaml;

pub use builder::build_bundle;
pub use commands::redact_request;
pub use options::{BundleOptions, BundleScope};
pub use preview::format_preview;

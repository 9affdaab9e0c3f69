//! One parser for each command's output.
//!
//! Each parser module has `matches_line`, which accepts only lines that no other format has, and
//! `parse_output`, which fills in a [`Machine`](crate::Machine).

mod amd;
mod amd_tables;
mod csv;
mod device_csv;
mod device_fields;
mod error;
mod failure;
mod fields;
mod format;
mod gpu_names;
mod intel;
mod listing;
mod lscpu;
mod lscpu_table;
mod lstopo;
mod lstopo_xml;
mod meminfo;
mod mig_minors;
mod numactl;
mod plan;
mod query;
mod redaction;
mod table;
mod topo;
mod topo_affinity;
mod topo_words;
mod verbs;
mod xml;

pub use csv::{is_header as is_gpu_csv_header, is_other_report_header};
pub use failure::is_crash_message;
pub use format::Format;

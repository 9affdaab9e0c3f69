//! Reduces command output to the text that its parser reads.
//!
//! Each format has an allowlist, so serial numbers, UUIDs, host names, processes and surrounding
//! prose are removed. The result parses to the same machine, with the same errors.

mod cpus;
mod devices;
mod gpus;
mod lines;
mod matrix;

use gresmap_base::Line;

use self::lines::map_lines;
use super::format::Format;
use super::{failure, lstopo_xml, meminfo, plan, verbs};

impl Format {
    /// Returns the replacement of each of `lines`, or `None` for a line that is not read.
    ///
    /// `number_cluster` gives each distinct `ClusterUUID` a positive number, which replaces it.
    pub fn redact(
        self,
        lines: &[Line],
        number_cluster: &dyn Fn(u128) -> usize,
    ) -> Vec<Option<String>> {
        let mut redacted = match self {
            Self::Topo => matrix::redact_topo(lines),
            Self::Query => map_lines(lines, |line| gpus::redact_query_line(line, number_cluster)),
            Self::Xml => map_lines(lines, |line| gpus::redact_xml_line(line, number_cluster)),
            Self::Table => map_lines(lines, gpus::redact_table_line),
            Self::Csv => gpus::redact_csv(lines),
            Self::Listing => map_lines(lines, gpus::redact_listing_line),
            Self::MigMinors => gpus::redact_mig_minors(lines),
            Self::Amd => devices::redact_amd(lines),
            Self::Intel => devices::redact_intel(lines),
            Self::LstopoXml => lstopo_xml::redact_lines(lines),
            Self::Lscpu => cpus::redact_wrapped_fields(lines, cpus::redact_lscpu_line),
            Self::LscpuTable => map_lines(lines, cpus::redact_lscpu_table_line),
            Self::Numactl => cpus::redact_wrapped_fields(lines, cpus::redact_numactl_line),
            Self::Lstopo => map_lines(lines, cpus::redact_lstopo_line),
            Self::Meminfo => map_lines(lines, redact_meminfo_line),
            Self::Verbs => map_lines(lines, verbs::redact_line),
            Self::Plan => map_lines(lines, plan::redact_line),
            Self::Failure => map_lines(lines, failure::redact_crash_message),
        };
        for (line, replacement) in lines.iter().zip(&mut redacted) {
            if failure::parse_lost_gpu_address(line.text).is_some() {
                *replacement = Some(line.text.to_owned());
            } else if let Some(message) = failure::redact_line(line.text) {
                *replacement = Some(message);
            }
        }
        redacted
    }
}

fn redact_meminfo_line(line: &str) -> Option<String> {
    let (key, _) = line.split_once(':')?;
    meminfo::matches_line(key.trim()).then(|| line.to_owned())
}

//! Detects the format of output, and dispatches to its parser.

use gresmap_base::{Finding, Line};

use super::error::ErrorSink;
use super::fields::{split_field, starts_with_any};
use super::{
    amd, csv, failure, intel, listing, lscpu, lscpu_table, lstopo, lstopo_xml, meminfo, mig_minors,
    numactl, plan, query, table, topo, verbs, xml,
};
use crate::machine::Machine;

/// The output of one command, which [`Format::command`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Topo,
    Query,
    Xml,
    Table,
    Csv,
    Listing,
    MigMinors,
    Amd,
    Intel,
    Lscpu,
    LscpuTable,
    Numactl,
    Lstopo,
    LstopoXml,
    Meminfo,
    Verbs,
    /// A model of the catalogue, which stands in for the output of all other commands.
    Plan,
    /// The error that a vendor's tool prints instead of its output.
    Failure,
}

/// A line belongs to the first of these formats that matches it.
const DETECTION_ORDER: [Format; 18] = [
    Format::Plan,
    Format::Failure,
    Format::Verbs,
    Format::Xml,
    Format::LstopoXml,
    Format::Intel,
    Format::Amd,
    Format::Listing,
    Format::Query,
    Format::Lscpu,
    Format::Meminfo,
    Format::Numactl,
    Format::Lstopo,
    Format::Table,
    Format::MigMinors,
    Format::LscpuTable,
    Format::Csv,
    Format::Topo,
];

impl Format {
    /// Returns the only format that `line` can belong to. Most lines identify none.
    pub fn detect_from_line(line: &str) -> Option<Self> {
        Self::detect_from_lines(line, "")
    }

    /// Like [`Self::detect_from_line`], and also for a line that only `next_line` identifies.
    pub fn detect_from_lines(line: &str, next_line: &str) -> Option<Self> {
        let line = line.trim();
        let key = split_field(line).map_or("", |(key, _)| key);
        DETECTION_ORDER
            .into_iter()
            .find(|format| format.matches_line(line, key, next_line))
    }

    /// `line` is trimmed, and `key` is its text before the first colon, or empty.
    fn matches_line(self, line: &str, key: &str, next_line: &str) -> bool {
        match self {
            Self::Topo => topo::matches_line(line),
            Self::Query => query::matches_line(line, key),
            Self::Xml => xml::matches_line(line, next_line),
            Self::Table => table::matches_line(line),
            Self::Csv => csv::matches_line(line),
            Self::Listing => listing::matches_line(line, key),
            Self::MigMinors => mig_minors::matches_line(line),
            Self::Amd => amd::matches_line(line, key, next_line),
            Self::Intel => intel::matches_line(line, next_line),
            Self::LstopoXml => lstopo_xml::matches_line(line, next_line),
            Self::Lscpu => lscpu::matches_line(key),
            Self::LscpuTable => lscpu_table::matches_line(line),
            Self::Numactl => numactl::matches_line(line, key),
            Self::Lstopo => lstopo::matches_line(line),
            Self::Meminfo => meminfo::matches_line(key),
            Self::Verbs => verbs::matches_line(line),
            Self::Plan => plan::matches_line(key),
            Self::Failure => failure::matches_line(line),
        }
    }

    /// Whether `line`, which has this format, can only be the first line of an output.
    pub fn is_first_line(self, line: &str) -> bool {
        let prefix = match self {
            Self::Topo => return topo::is_header(line),
            Self::Query => return line.contains(query::TITLE),
            Self::Meminfo | Self::Plan => return true,
            Self::Amd
            | Self::Csv
            | Self::LscpuTable
            | Self::MigMinors
            | Self::Verbs
            | Self::Failure => {
                return false;
            }
            Self::Intel => return intel::is_first_line(line),
            Self::Xml | Self::LstopoXml => "<?xml",
            Self::Table => table::TITLE_PREFIX,
            Self::Listing => "GPU 0:",
            Self::Lscpu => "Architecture:",
            Self::Numactl => "available:",
            Self::Lstopo => "Machine ",
        };
        starts_with_any(line.trim(), &[prefix])
    }

    /// A fast test that accepts only lines that certainly continue this format's output.
    pub fn is_unambiguous_row(self, line: &str) -> bool {
        match self {
            Self::Query | Self::Xml => line.starts_with("        ") && !line.contains("GPU0"),
            Self::LstopoXml => lstopo_xml::is_inner_line(line),
            Self::LscpuTable => {
                !line.is_empty() && line.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b','))
            }
            Self::Topo => {
                line.starts_with(['G', 'N'])
                    && line.contains("\t X \t")
                    && !line.contains(['=', ':'])
                    && !line.contains("Affinity")
            }
            _ => false,
        }
    }

    /// Whether `line`, which on its own has `detected_format`, continues this format's output.
    pub fn accepts_continuation(self, detected_format: Self, line: &str) -> bool {
        match (self, detected_format) {
            // The header of one of AMD's tables.
            (Self::Amd, Self::Topo) => !line.contains("Affinity"),
            // A link in /dev/dri/by-path.
            (Self::Intel, Self::Amd) => amd::is_device_link(line.trim()),
            // A CPU list that a terminal wrapped.
            (Self::Lscpu, Self::LscpuTable) => {
                !line.contains(",,") && !line.contains('#') && line.contains(',')
            }
            // A failed GPU in the middle of a list.
            (Self::Listing | Self::Csv, Self::Query) => {
                failure::parse_lost_gpu_address(line).is_some()
            }
            (_, Self::Failure) => self.lists_gpus(),
            _ => false,
        }
    }

    /// Whether this is the output of a GPU vendor's tool.
    pub fn lists_gpus(self) -> bool {
        use Format::*;
        matches!(
            self,
            Topo | Query | Xml | Table | Csv | Listing | Amd | Intel
        )
    }

    /// The command that prints this format.
    pub fn command(self) -> &'static str {
        match self {
            Self::Topo => "nvidia-smi topo -m",
            Self::Query => "nvidia-smi -q",
            Self::Xml => "nvidia-smi -q -x",
            Self::Table | Self::Failure => "nvidia-smi",
            Self::Csv => "nvidia-smi --query-gpu=index,name,pci.bus_id --format=csv",
            Self::Listing => "nvidia-smi -L",
            Self::MigMinors => "cat /proc/driver/nvidia-caps/mig-minors",
            Self::Amd => "rocm-smi --showtopo --showbus --showproductname; ls -l /dev/dri/by-path",
            Self::Intel => "xpu-smi discovery; xpu-smi topology -m; ls -l /dev/dri/by-path",
            Self::LstopoXml => "lstopo-no-graphics --of xml",
            Self::Lscpu => "lscpu",
            Self::LscpuTable => "lscpu -p",
            Self::Numactl => "numactl -H",
            Self::Lstopo => "lstopo-no-graphics",
            Self::Meminfo => "grep MemTotal /proc/meminfo",
            Self::Verbs => "ls -d /sys/class/infiniband/*/device/infiniband_verbs/*",
            Self::Plan => "gresmap machines",
        }
    }

    /// A name that is short enough for a tab label.
    pub fn name(self) -> &'static str {
        match self {
            Self::Csv => "nvidia-smi CSV",
            Self::MigMinors => "mig-minors",
            Self::Amd => "AMD topology",
            Self::Intel => "xpu-smi",
            Self::LstopoXml => "lstopo XML",
            Self::Lstopo => "lstopo",
            Self::Meminfo => "MemTotal",
            Self::Verbs => "NIC device files",
            Self::Plan => "plan",
            Self::Failure => "GPU tool's error",
            _ => self.command(),
        }
    }

    /// Parses `lines`, and appends a finding to `findings` for each line that cannot be used.
    /// [`Machine::absorb`] merges the results for several outputs.
    pub fn read(self, lines: &[Line], findings: &mut Vec<Finding>) -> Machine {
        let mut machine = Machine::default();
        let errors = &mut ErrorSink::new(self.command(), findings);
        match self {
            Self::Topo => topo::parse_output(lines, &mut machine, errors),
            Self::Query => query::parse_output(lines, &mut machine, errors),
            Self::Xml => xml::parse_output(lines, &mut machine, errors),
            Self::Table => table::parse_output(lines, &mut machine, errors),
            Self::Csv => csv::parse_output(lines, &mut machine, errors),
            Self::Listing => listing::parse_output(lines, &mut machine, errors),
            Self::MigMinors => mig_minors::parse_output(lines, &mut machine),
            Self::Amd => amd::parse_output(lines, &mut machine, errors),
            Self::Intel => intel::parse_output(lines, &mut machine, errors),
            Self::LstopoXml => lstopo_xml::parse_output(lines, &mut machine, errors),
            Self::Lscpu => lscpu::parse_output(lines, &mut machine, errors),
            Self::LscpuTable => lscpu_table::parse_output(lines, &mut machine, errors),
            Self::Numactl => numactl::parse_output(lines, &mut machine, errors),
            Self::Lstopo => lstopo::parse_output(lines, &mut machine, errors),
            Self::Meminfo => meminfo::parse_output(lines, &mut machine, errors),
            Self::Verbs => verbs::parse_output(lines, &mut machine),
            Self::Plan => plan::parse_output(lines, &mut machine, errors),
            Self::Failure => failure::parse_crash(lines, &mut machine),
        }
        machine.has_unparsed_gpu_output = self.lists_gpus() && errors.has_errors();
        for line in lines {
            if !self.is_unambiguous_row(line.text)
                && let Some(failure) = failure::parse_failure(line.text)
            {
                machine.add_tool_failure(failure);
            }
        }
        // nvidia-smi reports a failed GPU in the middle of any of its formats.
        let lost_addresses = lines
            .iter()
            .filter_map(|line| failure::parse_lost_gpu_address(line.text))
            .take(Machine::MAX_DEVICES)
            .map(str::to_ascii_uppercase);
        machine.lost_gpu_addresses.extend(lost_addresses);
        machine
    }
}

//! The errors of the parsers, and their conversion to findings.

use gresmap_base::{Finding, Line, format_count};

use crate::catalog::PlanError;
use crate::cpus::CpuShape;
use crate::machine::Machine;
use crate::rules;

/// The maximum number of errors that are reported for one output.
const MAX_ERRORS: usize = Machine::MAX_DEVICES;

/// Why a line of output cannot be used.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum ParseError<'a> {
    #[error(
        "gresmap reads at most {limit} GPUs and {limit} NICs a machine.",
        limit = Machine::MAX_DEVICES
    )]
    TooManyDevices,
    #[error("gresmap reads at most {} CPUs a machine.", CpuShape::MAX_CPUS)]
    TooManyCpus,

    #[error("The matrix needs its header line (GPU0, GPU1, ...) and at least GPU0's row.")]
    MissingMatrixHeader,
    #[error("The header names GPU{gpu_index}, but its row is missing.")]
    MissingMatrixRow { gpu_index: usize },
    #[error(
        "{label}'s row has {} for {}, or its X is misplaced, so the row was not used.",
        format_count(.cell_count, "link cell"),
        format_count(.device_count, "device")
    )]
    InvalidMatrixRow {
        label: &'a str,
        cell_count: usize,
        device_count: usize,
    },
    #[error("`{0}` is not a list of CPU or NUMA ids.")]
    InvalidAffinity(&'a str),
    #[error(
        "This row does not fit a table of {}, so it was not used.",
        format_count(.gpu_count, "GPU")
    )]
    InvalidLinkRow { gpu_count: usize },

    #[error("The minor number reads `{0}`, so this GPU's device file is unknown.")]
    InvalidMinorNumber(&'a str),
    #[error("`<{tag}>` is not closed on its line, so its value may be cut.")]
    UnclosedElement { tag: &'a str },
    #[error("This table has no row for a GPU.")]
    EmptyGpuTable,
    #[error("This row has another number of cells than the first, so it was not used.")]
    CellCountMismatch,
    #[error("This MIG slice stands under no GPU.")]
    MigDeviceWithoutGpu,

    #[error("`{0}` is not a list of CPU ids.")]
    InvalidCpuList(&'a str),
    #[error("This is not a rising list of CPU ids, so it was not used.")]
    UnsortedCpuList,
    #[error("`{0}` should be a whole number.")]
    InvalidCount(&'a str),
    #[error(
        "Sockets, cores and threads must multiply to between 1 and {} CPUs.",
        CpuShape::MAX_CPUS
    )]
    InvalidShape,
    #[error("This row lacks its CPU, core or socket, so the table was not used.")]
    IncompleteCpuRow,
    #[error("This PU lacks its OS id (P#), or there are too many, so none was used.")]
    InvalidProcessingUnit,
    #[error("Part of this XML is missing, so it may lack CPUs and GPUs.")]
    IncompleteXml,
    #[error(
        "This XML omits CPUs of a socket, as inside a job or container, so its CPUs were not used."
    )]
    RestrictedCpuSet,
    #[error("MemTotal should be a number followed by kB.")]
    InvalidMemTotal,
    #[error("{0}")]
    InvalidPlan(&'a PlanError),
}

/// Collects the errors in one command's output as findings.
pub struct ErrorSink<'a> {
    /// The command that produces the output again.
    command: &'static str,
    findings: &'a mut Vec<Finding>,
    error_count: usize,
}

impl<'a> ErrorSink<'a> {
    pub fn new(command: &'static str, findings: &'a mut Vec<Finding>) -> Self {
        Self {
            command,
            findings,
            error_count: 0,
        }
    }

    pub fn has_errors(&self) -> bool {
        self.error_count > 0
    }

    pub fn report(&mut self, line: &Line, error: ParseError) {
        if self.error_count == MAX_ERRORS {
            return;
        }
        self.error_count += 1;
        let finding = rules::UNREADABLE_OUTPUT
            .create_finding(error.to_string())
            .with_span(line.span())
            .with_follow_up_command(self.command);
        self.findings.push(finding);
    }
}

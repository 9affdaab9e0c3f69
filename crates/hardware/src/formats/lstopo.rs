//! lstopo's text output, plain or verbose: the socket, NUMA node, cache and core of every CPU.

use gresmap_base::{Line, MAX_ID};

use super::error::{ErrorSink, ParseError};
use crate::cpus::{CpuInfo, CpuRow, CpuShape, OsCpu};
use crate::machine::Machine;

/// The line starts that no other format has.
const UNIQUE_PREFIXES: [&str; 5] = [
    "Machine (",
    "Package L#",
    "Socket L#",
    "NUMANode L#",
    "PU L#",
];
pub const LOGICAL_INDEX_MARKER: &str = " L#";
pub const OS_INDEX_MARKER: &str = "P#";

/// The objects that contain the next processing unit (PU).
#[derive(Default)]
struct Ancestors {
    socket: u32,
    numa_node: Option<u32>,
    l3_cache: Option<u32>,
    core: u32,
    /// The indentation of `numa_node`, until a PU follows it.
    pending_numa_indent: Option<usize>,
}

pub fn matches_line(line: &str) -> bool {
    UNIQUE_PREFIXES
        .iter()
        .any(|prefix| line.starts_with(prefix))
        || (line.starts_with(['L', 'C']) && line.contains("Core L#"))
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let mut ancestors = Ancestors::default();
    for line in lines {
        let indent = line.text.len() - line.text.trim_start().len();
        for object in line.text.trim().split(" + ") {
            if let Err(error) = ancestors.parse_object(object, indent, &mut machine.cpu_info) {
                machine.cpu_info.rows.clear();
                errors.report(line, error);
                return;
            }
        }
    }
}

impl Ancestors {
    /// Parses text such as `PU L#0 (P#0)`, from a line that is indented by `indent`.
    fn parse_object(
        &mut self,
        object: &str,
        indent: usize,
        cpu_info: &mut CpuInfo,
    ) -> Result<(), ParseError<'static>> {
        let Some(logical_index) = parse_index(object, LOGICAL_INDEX_MARKER) else {
            return Ok(());
        };
        match object.split(' ').next().unwrap_or(object) {
            "Package" | "Socket" => self.socket = logical_index,
            "L3" | "L3Cache" => self.l3_cache = Some(logical_index),
            "Core" => self.core = logical_index,
            "NUMANode" => {
                *cpu_info.numa_count.get_or_insert(0) += 1;
                // Of sibling NUMA nodes, the first has the CPUs, and the others only memory.
                if self
                    .pending_numa_indent
                    .is_none_or(|previous| indent > previous)
                {
                    self.numa_node = parse_index(object, OS_INDEX_MARKER);
                    self.pending_numa_indent = Some(indent);
                }
            }
            "PU" => self.add_cpu(object, &mut cpu_info.rows)?,
            _ => {}
        }
        Ok(())
    }

    fn add_cpu(&mut self, object: &str, rows: &mut Vec<CpuRow>) -> Result<(), ParseError<'static>> {
        let cpu = parse_index(object, OS_INDEX_MARKER).ok_or(ParseError::InvalidProcessingUnit)?;
        // Without its closing parenthesis, the id may be truncated.
        if !object.contains(')') || rows.len() == CpuShape::MAX_CPUS as usize {
            return Err(ParseError::InvalidProcessingUnit);
        }
        rows.push(CpuRow {
            cpu: OsCpu(cpu),
            core: self.core,
            socket: self.socket,
            numa_node: self.numa_node,
            l3_cache: self.l3_cache,
        });
        self.pending_numa_indent = None;
        Ok(())
    }
}

/// Returns the number that follows `marker` in `object`.
pub fn parse_index(object: &str, marker: &str) -> Option<u32> {
    let (_, rest) = object.split_once(marker)?;
    let digits = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    let index = digits.parse().ok()?;
    (index <= MAX_ID).then_some(index)
}

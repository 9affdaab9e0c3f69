//! Helpers that the integration tests share.

use gresmap_base::{Finding, Line};
use gresmap_hardware::{Format, Machine};

/// Parses `outputs` and merges them into one machine. Findings are appended to `findings`.
pub fn parse_outputs(outputs: &[(Format, &str)], findings: &mut Vec<Finding>) -> Machine {
    let mut machine = Machine::default();
    for (format, text) in outputs {
        machine.absorb(&format.read(&Line::split(text, 0), findings));
    }
    machine
}

/// Parses and merges `outputs`, which must produce no finding.
#[track_caller]
pub fn parse_machine(outputs: &[(Format, &str)]) -> Machine {
    let mut findings = Vec::new();
    let machine = parse_outputs(outputs, &mut findings);
    assert_eq!(findings, [], "{outputs:?}");
    machine
}

//! `gresmap hardware`: prints the parsed hardware.

use anyhow::Result;
use gresmap::{report, text};
use itertools::Itertools;

use super::common::{build_missing_hardware_error, load_and_report};
use crate::arguments::CommonArguments;
use crate::json::JsonOutput;
use crate::output::CommandOutput;

pub fn run(arguments: &CommonArguments) -> Result<CommandOutput> {
    let input = load_and_report(arguments)?;
    let analysis = &input.analysis;
    if analysis.profiles.is_empty() {
        return Err(build_missing_hardware_error());
    }
    let machines: Vec<_> = analysis
        .profiles
        .iter()
        .map(report::build_machine)
        .collect();
    if arguments.json {
        let findings = report::build_findings(analysis);
        return CommandOutput::json(&JsonOutput::Hardware {
            machines,
            findings,
            release: analysis.cluster.release.as_str(),
        });
    }
    let text = machines.iter().map(text::format_machine).join("\n");
    Ok(CommandOutput::sanitized(&text))
}

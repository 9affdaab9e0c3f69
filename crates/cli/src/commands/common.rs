//! Steps that several commands share.

use anyhow::{Result, anyhow, ensure};
use gresmap::report::Comparison;
use gresmap::usage::UsageSummary;
use gresmap::{Analysis, COLLECT_COMMAND, text};

use crate::arguments::CommonArguments;
use crate::diagnostics::print_errors_and_warnings;
use crate::input::LoadedInput;
use crate::json::JsonOutput;
use crate::output::CommandOutput;

/// Loads the input. Its errors and warnings affect every result, so without `--json` they are
/// printed to standard error.
pub fn load_and_report(arguments: &CommonArguments) -> Result<LoadedInput> {
    let input = LoadedInput::from_arguments(&arguments.input)?;
    if !arguments.json {
        print_errors_and_warnings(&input.analysis);
    }
    Ok(input)
}

pub fn build_missing_hardware_error() -> anyhow::Error {
    anyhow!(
        "the input has no hardware output. Run this on a node, and give its output too:\n  {COLLECT_COMMAND}"
    )
}

/// Fails if neither side of `diff` or `upgrade` has a node.
pub fn ensure_nodes_exist(before: &Analysis, after: &Analysis) -> Result<()> {
    ensure!(
        before.has_node_definitions()
            || after.has_node_definitions()
            || !before.profiles.is_empty(),
        "there are no nodes to compare: give slurm.conf on both sides"
    );
    Ok(())
}

/// Builds the output of `diff` and `upgrade`.
pub fn build_comparison_output(
    comparison: &Comparison,
    prints_json: bool,
) -> Result<CommandOutput> {
    let output = if prints_json {
        CommandOutput::json(&JsonOutput::Comparison(comparison))?
    } else {
        CommandOutput::sanitized(&text::format_comparison(comparison))
    };
    Ok(output.with_success(comparison.is_safe))
}

/// Builds the text of `stranded` and `replay`.
pub fn build_summary_output(summary: &UsageSummary, analysis: &Analysis) -> CommandOutput {
    let mut sections = vec![summary.format_text(), text::format_release(analysis)];
    sections.extend(text::format_assumptions(analysis));
    CommandOutput::sanitized(&sections.join("\n"))
}

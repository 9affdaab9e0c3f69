//! Finds the command that was typed above a client's error.

use gresmap_base::Span;
use gresmap_slurm::request::find_submit_command;
use gresmap_slurm::secrets::mask_command;

use crate::sources::Input;

/// What starts the lines that a client prints.
const CLIENT_PREFIXES: [&str; 3] = ["sbatch: ", "salloc: ", "srun: "];

impl Input {
    /// Returns the sbatch, salloc or srun command whose output has `span`, with its secrets masked.
    pub fn find_command_above(&self, span: Span) -> Option<String> {
        let source = self.sources.get(span.source_index)?;
        let text = source.normalize_text();
        let mut lines = list_typed_lines(&text, span.line - 1);
        let previous_text;
        // A command without a prompt becomes a source of its own when a paste is split.
        if lines.is_empty() && source.name.is_none() {
            previous_text = self.sources[..span.source_index].last()?.normalize_text();
            lines = list_typed_lines(&previous_text, usize::MAX);
        }
        let (_, earlier_lines) = lines.split_last()?;
        let continued_lines = earlier_lines.iter().rev();
        let continued_count = continued_lines.take_while(|line| line.ends_with('\\'));
        let command = lines[earlier_lines.len() - continued_count.count()..].join("\n");
        find_submit_command(&command).map(mask_command)
    }
}

/// The first `line_count` lines of `text` without mail quoting, up to the last that is not output.
fn list_typed_lines(text: &str, line_count: usize) -> Vec<&str> {
    let lines = text.lines().take(line_count);
    let mut lines: Vec<&str> = lines
        .map(|line| line.trim_start_matches(['>', ' ']).trim_end())
        .collect();
    let is_output = |line: &mut &str| {
        line.is_empty() || CLIENT_PREFIXES.iter().any(|text| line.starts_with(text))
    };
    while lines.pop_if(is_output).is_some() {}
    lines
}

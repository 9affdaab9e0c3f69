//! Writes the options of an edited request into the `#SBATCH` lines of its script.

use itertools::Itertools;

use super::directives::split_directive;
use super::model::Request;
use super::option_spec::Dialect;
use super::options::{RequestOption, parse_arguments};
use super::pasted_text::{clean_pasted_text, find_job_script};
use super::program::Program;
use super::submitted_text::split_attached_script;

const DIRECTIVE_PREFIX: &str = "#SBATCH";

impl Request {
    /// Returns the batch script of `original_text` with directives that give this request, so that
    /// sbatch needs no options. A line whose options are unchanged is kept as it is.
    ///
    /// Returns `None` if `original_text` has no script with directives.
    pub fn rewrite_script(&self, original_text: &str) -> Option<String> {
        let (command, attached_script) = split_attached_script(original_text);
        let text = attached_script.unwrap_or(command);
        let script = clean_pasted_text(&text[find_job_script(text)?]);
        let dialect = Dialect {
            program: Some(Program::Sbatch),
            release: self.release,
        };
        let mut lines = Vec::new();
        if !script.starts_with("#!") {
            lines.push("#!/bin/bash".to_owned());
        }
        let mut written_options = Vec::new();
        let mut insertion_index = 1;
        let mut has_command = false;
        for line in script.lines() {
            has_command |= line.trim_start().starts_with(|c| c != '#');
            let Some(text) = line.strip_prefix(DIRECTIVE_PREFIX).filter(|_| !has_command) else {
                lines.push(line.to_owned());
                continue;
            };
            let words = split_directive(text).ok()?;
            let old_options = parse_arguments(&words, dialect).ok()?.options;
            let new_options = self.update_options(&old_options);
            if new_options == old_options {
                lines.push(line.to_owned());
            } else if !new_options.is_empty() {
                lines.push(format_directive(&new_options));
            }
            written_options.extend(new_options.iter().map(|option| option.name));
            insertion_index = lines.len();
        }
        let mut other_options = self.update_options(&self.given_options);
        other_options.retain(|option| !written_options.contains(&option.name));
        let other_lines = other_options.chunks(1).map(format_directive);
        lines.splice(insertion_index..insertion_index, other_lines);
        Some(lines.join("\n").trim_end().to_owned() + "\n")
    }

    /// Returns those of `options` that the request has, once each and with the request's value.
    fn update_options(&self, options: &[RequestOption]) -> Vec<RequestOption> {
        let names = options.iter().map(|option| option.name).unique();
        names
            .filter_map(|name| Some(RequestOption::new(name, self.get_option(name)?)))
            .collect()
    }
}

fn format_directive(options: &[RequestOption]) -> String {
    format!("{DIRECTIVE_PREFIX} {}", options.iter().join(" "))
}

//! The commands that add nodes to a running cluster: `scontrol create` and `slurmd -Z`.

use gresmap_base::{Line, Span};
use itertools::Itertools;

/// The variable from which slurmd's unit file takes its options.
const OPTIONS_VARIABLE: &str = "SLURMD_OPTIONS=";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DynamicNodeProgram {
    Scontrol,
    Slurmd,
}

#[derive(Clone, Debug)]
pub struct DynamicNodeCommand {
    pub program: DynamicNodeProgram,
    /// `None` for a slurmd on a host that the input does not name.
    pub hostlist: Option<String>,
    /// The pairs of a node line that follow `NodeName=`.
    pub attributes: String,
    pub span: Span,
}

impl DynamicNodeCommand {
    /// Parses a command, a line of a unit file or of sysconfig, and the lines that continue it.
    pub fn parse(lines: &[Line]) -> Option<Self> {
        let line = lines.first()?;
        if !line.text.contains("create ") && !line.text.contains("-Z") {
            return None;
        }
        let continued_lines = &lines[..count_command_lines(lines)];
        let mut parts = continued_lines
            .iter()
            .map(|line| line.text.trim_end().trim_end_matches('\\'));
        let words = split_command(&parts.join(" "))?;
        let (path, arguments) = words.split_first()?;
        match path.rsplit('/').next()? {
            "scontrol" => Self::parse_scontrol(arguments, line.span()),
            "slurmd" => Self::parse_slurmd(arguments, line.span()),
            _ => None,
        }
    }

    /// Parses a command that runs on the nodes of `hostlist`, after which slurmd names its node.
    pub fn parse_on_host(lines: &[Line], hostlist: Option<&str>) -> Option<Self> {
        let mut command = Self::parse(lines)?;
        command.hostlist = command.hostlist.or(hostlist.map(str::to_owned));
        Some(command)
    }

    fn parse_scontrol(arguments: &[String], span: Span) -> Option<Self> {
        let [subcommand, name, attributes @ ..] = arguments else {
            return None;
        };
        let (key, hostlist) = name.split_once('=')?;
        (subcommand == "create" && key.eq_ignore_ascii_case("NodeName")).then(|| Self {
            program: DynamicNodeProgram::Scontrol,
            hostlist: Some(hostlist.to_owned()),
            attributes: attributes.join(" "),
            span,
        })
    }

    fn parse_slurmd(arguments: &[String], span: Span) -> Option<Self> {
        let find_value = |option: &str| {
            arguments.iter().enumerate().find_map(|(index, word)| {
                match word.strip_prefix(option)? {
                    "" => arguments.get(index + 1).cloned(),
                    value if option == "-N" => Some(value.to_owned()),
                    value => value.strip_prefix('=').map(str::to_owned),
                }
            })
        };
        arguments.iter().any(|word| word == "-Z").then(|| Self {
            program: DynamicNodeProgram::Slurmd,
            hostlist: find_value("-N"),
            attributes: find_value("--conf").unwrap_or_default(),
            span,
        })
    }

    /// Formats a command that [`Self::parse`] reads as this one.
    pub fn format_command(&self) -> String {
        let attributes = &self.attributes;
        match (self.program, &self.hostlist) {
            (DynamicNodeProgram::Scontrol, list) => {
                format!(
                    "scontrol create NodeName={} {attributes}",
                    list.as_deref().unwrap_or_default()
                )
            }
            (DynamicNodeProgram::Slurmd, Some(name)) => {
                format!("slurmd -Z -N {name} --conf '{attributes}'")
            }
            (DynamicNodeProgram::Slurmd, None) => format!("slurmd -Z --conf '{attributes}'"),
        }
    }
}

/// The number of lines of the command that starts `lines`, which a backslash continues.
pub fn count_command_lines(lines: &[Line]) -> usize {
    let continued_count = lines
        .iter()
        .take_while(|line| line.text.trim_end().ends_with('\\'))
        .count();
    lines.len().min(continued_count + 1)
}

/// Returns the program and its arguments, without the prompt, `sudo` or the setting before them.
fn split_command(text: &str) -> Option<Vec<String>> {
    if let Some((_, value)) = text.split_once(OPTIONS_VARIABLE) {
        let options = shlex::split(value)?.join(" ");
        return shlex::split(&format!("slurmd {options}"));
    }
    let text = text.trim_start();
    let prompt_end = ["$ ", "# "]
        .iter()
        .filter_map(|marker| text.find(marker))
        .min();
    let command = match prompt_end {
        Some(offset) if !text[..offset].contains('=') => &text[offset + 2..],
        _ => text.strip_prefix("ExecStart=").unwrap_or(text),
    };
    shlex::split(command.trim_start().trim_start_matches("sudo "))
}

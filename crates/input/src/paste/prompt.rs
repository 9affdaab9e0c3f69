//! Parses shell prompts.

use gresmap_slurm::hostlist;

/// A line that starts with `#` and runs one of these programs is a root prompt, not a comment.
const KNOWN_PROGRAMS: &[&str] = &[
    "amd-smi",
    "ansible",
    "cat",
    "clush",
    "egrep",
    "grep",
    "journalctl",
    "lscpu",
    "lstopo",
    "lstopo-no-graphics",
    "numactl",
    "nvidia-smi",
    "pdsh",
    "rocm-smi",
    "sacctmgr",
    "salloc",
    "sbatch",
    "scontrol",
    "sinfo",
    "slurmd",
    "squeue",
    "srun",
    "ssh",
    "sudo",
    "tail",
    "xpu-smi",
];

/// A shell prompt and the command that was typed at it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Prompt<'a> {
    /// The host that ran the command.
    pub host: Option<&'a str>,
    /// The file that the command prints, if it prints exactly one.
    pub file: Option<&'a str>,
    /// The command is `slurmd -C`.
    pub is_slurmd_c: bool,
    /// The command runs a GPU vendor's tool.
    pub runs_gpu_tool: bool,
    /// The line starts with `#`, so it would be a comment in a configuration file.
    pub could_be_comment: bool,
}

impl<'a> Prompt<'a> {
    /// Returns `None` if `line` is not a prompt.
    pub fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim();
        let marker_offset = find_prompt_marker(line)?;
        let marker = line.as_bytes()[marker_offset];
        let head = &line[..marker_offset];
        if head.contains(['=', '<', '#']) {
            return None;
        }
        // Environment variables may be assigned before the program's name.
        let words: Vec<&str> = line[marker_offset + 1..]
            .split_whitespace()
            .skip_while(|word| word.contains('='))
            .collect();
        let is_known_program = words.first().is_some_and(|path| is_known_program(path));
        let login_host = find_login_host(head);
        let is_prompt = if head.is_empty() {
            marker == b'$' || is_known_program
        } else {
            login_host.is_some() || (is_known_program && !head.trim_end().contains(' '))
        };
        if !is_prompt {
            return None;
        }
        Some(Self {
            host: find_command_host(&words, login_host),
            file: find_printed_file(&words),
            is_slurmd_c: words
                .array_windows()
                .any(|[program, option]| program.ends_with("slurmd") && *option == "-C"),
            runs_gpu_tool: line.contains("-smi"),
            could_be_comment: head.is_empty() && marker == b'#',
        })
    }
}

/// Returns the offset of the first `$`, `#`, `%` or `>` that ends a word of `line`.
fn find_prompt_marker(line: &str) -> Option<usize> {
    line.bytes().enumerate().position(|(offset, byte)| {
        matches!(byte, b'$' | b'#' | b'%' | b'>')
            && line[offset + 1..]
                .chars()
                .next()
                .is_none_or(char::is_whitespace)
    })
}

fn is_known_program(path: &str) -> bool {
    let program = path.rsplit('/').next().unwrap_or(path);
    KNOWN_PROGRAMS.contains(&program)
}

/// Returns the host of the first `user@host` in `head`, the text before the prompt's marker.
fn find_login_host(head: &str) -> Option<&str> {
    let (_, host) = head
        .split([' ', '[', ']', ':', '(', ')'])
        .find_map(|word| word.split_once('@'))?;
    Some(host)
}

/// Returns the short name of the host that runs the command `words`.
fn find_command_host<'a>(words: &[&'a str], login_host: Option<&'a str>) -> Option<&'a str> {
    let host = match words {
        ["ssh", destination, ..] => destination.rsplit('@').next()?,
        // These run their command on other hosts than the prompt's.
        ["ansible" | "srun" | "clush" | "pdsh", ..] => return None,
        _ => login_host?,
    };
    let short_name = host.split('.').next()?;
    (hostlist::is_hostlist(short_name) && !short_name.starts_with('-')).then_some(short_name)
}

fn find_printed_file<'a>(words: &[&'a str]) -> Option<&'a str> {
    match words {
        [.., "cat", path] | [.., "cat", "-n", path] if !path.starts_with("/proc") => Some(path),
        _ => None,
    }
}

//! Reads the job scripts that requests name, and those among the input files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gresmap::Input;
use gresmap::files::{SetAsideFile, SetAsideReason};
use gresmap::paste::{decode_text, has_byte_order_mark};
use gresmap::scripts::{
    MAX_REQUEST_BYTES, attach_script, find_job_script, find_probe_command, find_script_path,
    quote_shell_word,
};
use gresmap::secrets::mask_command;

/// The most scripts among the input files that are simulated.
const MAX_FOUND_SCRIPTS: usize = 1000;

/// A job script among the input files.
pub struct FoundScript {
    pub file: String,
    /// With its secrets masked.
    pub text: String,
}

/// Returns `request` with the text of the script that it names. A path alone stands for `sbatch PATH`.
///
/// An sbatch command whose script does not exist is unchanged, and its answer has a caveat.
pub fn read_named_script(request: &str) -> Result<String> {
    if is_script_path(request) {
        let command = format!("sbatch {}", quote_shell_word(request));
        return Ok(attach_script(&command, &read_script(Path::new(request))?));
    }
    match find_script_path(request) {
        Some(path) if Path::new(&path).exists() => {
            Ok(attach_script(request, &read_script(Path::new(&path))?))
        }
        _ => Ok(request.to_owned()),
    }
}

/// Returns the text of the script if `request` is a path alone, and otherwise `request`.
pub fn read_script_or_command(request: &str) -> Result<String> {
    if is_script_path(request) {
        return read_script(Path::new(request));
    }
    Ok(request.to_owned())
}

/// Lists the scripts in the sources of `input`, and then those in `unread_files`. A command that runs
/// the probe counts as one.
pub fn list_found_scripts(
    input: &Input,
    unread_files: &[SetAsideFile],
) -> Result<Vec<FoundScript>> {
    let extract_script = |file: &str, text: &str| {
        let script = find_job_script(text).map(|range| &text[range]);
        Some(FoundScript {
            file: file.to_owned(),
            text: mask_command(script.or_else(|| find_probe_command(text))?),
        })
    };
    let sources = input.sources.iter();
    let in_sources =
        sources.filter_map(|source| extract_script(source.display_name(), &source.text));
    let in_other_files = unread_files
        .iter()
        .filter(|file| {
            matches!(
                file.reason,
                SetAsideReason::Code | SetAsideReason::Example | SetAsideReason::Unrelated
            )
        })
        .filter_map(|file| extract_script(&file.file, &read_script(Path::new(&file.file)).ok()?));
    let scripts: Vec<FoundScript> = in_sources
        .chain(in_other_files)
        .take(MAX_FOUND_SCRIPTS + 1)
        .collect();
    ensure!(
        scripts.len() <= MAX_FOUND_SCRIPTS,
        "the input has more than {MAX_FOUND_SCRIPTS} job scripts: give fewer at a time"
    );
    Ok(scripts)
}

/// Whether `request` is neither options nor one of Slurm's programs, and can only name a file.
fn is_script_path(request: &str) -> bool {
    let is_program = ["salloc", "sbatch", "srun"]
        .iter()
        .any(|name| Path::new(request).ends_with(name));
    let resembles_path = request.contains(['.', '/']) && !request.contains(char::is_whitespace);
    request.starts_with(|c: char| c.is_alphanumeric() || "./_".contains(c))
        && !is_program
        && (resembles_path || Path::new(request).is_file())
}

fn read_script(path: &Path) -> Result<String> {
    let describe_failure = || format!("cannot read the job script {}", path.display());
    // Opening a FIFO or a device could block.
    let metadata = path.metadata().with_context(describe_failure)?;
    ensure!(
        metadata.is_file(),
        "{}: it is not a regular file",
        describe_failure()
    );
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            file.take(MAX_REQUEST_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
        })
        .with_context(describe_failure)?;
    // sbatch rejects a script that starts with the mark.
    let mark = if has_byte_order_mark(&bytes) {
        "\u{feff}"
    } else {
        ""
    };
    Ok(format!("{mark}{}", decode_text(&bytes)))
}

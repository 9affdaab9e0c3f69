//! slurmd's checks of the device files in gres.conf.

use gresmap_base::ConfigFinding;
use gresmap_hardware::Machine;
use rustc_hash::FxHashSet;

use super::input::{FatalError, RegistrationInput};
use super::record::GresRecord;
use super::rules;
use crate::schema::spelling::suggest_spelling;

/// The device files of all of a machine's GPUs.
struct GpuFiles {
    prefix: &'static str,
    paths: Vec<String>,
}

impl GpuFiles {
    /// Returns `None` unless the file of every GPU is known.
    fn from_machine(machine: &Machine) -> Option<Self> {
        if machine.gpus.is_empty() || machine.check_gpu_list().is_some() {
            return None;
        }
        Some(Self {
            prefix: machine.vendor().device_file_prefix(),
            paths: machine
                .gpus
                .iter()
                .map(|gpu| gpu.device_file())
                .collect::<Option<_>>()?,
        })
    }

    /// Whether `path` has the form of a GPU's file, or is a misspelling of one, and is that of no
    /// GPU.
    fn is_missing(&self, path: &str) -> bool {
        let prefix = path.trim_end_matches(|character: char| character.is_ascii_digit());
        let is_gpu_path = prefix.len() < path.len()
            && (prefix.eq_ignore_ascii_case(self.prefix)
                || suggest_spelling(&[self.prefix], prefix).is_some());
        is_gpu_path && !self.paths.iter().any(|existing| existing == path)
    }
}

pub fn has_wildcard(path: &str) -> bool {
    path.contains(['*', '?'])
}

fn report_missing_file(message: String, path: &str) -> ConfigFinding {
    rules::DEVICE_FILE_MISSING
        .create_finding(message)
        .with_slurm_message(format!(
            "can't stat gres.conf file {path}: No such file or directory"
        ))
}

/// Each file must exist, even if `Gres=` does not count it.
pub(super) fn check_files_exist(
    input: &RegistrationInput,
    records: &[GresRecord],
) -> Result<(), FatalError> {
    let gpu_files = input.machine.and_then(GpuFiles::from_machine);
    for record in records {
        for files in &record.files {
            // A MIG device has several files, of which the first is its parent GPU's.
            let path = files.split(',').next().unwrap_or(files);
            let finding = if has_wildcard(path) {
                report_missing_file(
                    format!("Slurm does not expand the wildcard in {path}."),
                    path,
                )
            } else if gpu_files
                .as_ref()
                .is_some_and(|gpu_files| gpu_files.is_missing(path))
            {
                report_missing_file(format!("No GPU of this node is {path}."), path)
            } else {
                continue;
            };
            return Err(Box::new(finding.with_span(input.record_span(record))));
        }
    }
    Ok(())
}

/// No GPU's file may be listed twice. MIG devices, which have several files, can share one.
pub(super) fn check_gpu_files_unique(
    input: &RegistrationInput,
    records: &[GresRecord],
) -> Result<(), FatalError> {
    let mut listed_files = FxHashSet::default();
    for record in records {
        for path in &record.files {
            if !path.contains(',') && !listed_files.insert(path) {
                let finding = rules::DEVICE_FILE_REPEATED
                    .create_finding(format!("{path} is listed twice for this node."))
                    .with_slurm_message(format!("gpu duplicate device file name ({path})"));
                return Err(Box::new(finding.with_span(input.record_span(record))));
            }
        }
    }
    Ok(())
}

/// The number that ends `path`, which is the minor number of /dev/nvidiaN.
pub(crate) fn parse_file_number(path: &str) -> Option<u32> {
    let mut numbers = path.rsplit(|character: char| !character.is_ascii_digit());
    numbers.next()?.parse().ok()
}

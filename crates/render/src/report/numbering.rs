//! Translates Slurm's CPU ids and GPU indexes into the identifiers that the OS uses.

use gresmap_analysis::Analysis;
use gresmap_analysis::model::devices::find_device_file;
use gresmap_base::IdSet;
use gresmap_slurm::step::OsCpuMap;
use gresmap_slurm::{GpuIndex, NodeClass, hostlist};

/// Formats the OS's ids for Slurm's `cpu_ids`. Returns `None` unless the hardware is known and has
/// the CPU shape that Slurm uses.
pub(super) fn format_os_cpus(cpu_ids: &IdSet<u32>, class: &NodeClass) -> Option<String> {
    Some(OsCpuMap::new(class)?.list_os_cpus(cpu_ids).to_string())
}

/// Formats the device files of `gpus`. Returns `None` if `gpus` is empty or any file is unknown.
pub(super) fn format_device_files(
    gpus: &IdSet<GpuIndex>,
    class: &NodeClass,
    analysis: &Analysis,
) -> Option<String> {
    if gpus.is_empty() {
        return None;
    }
    let mut files: Vec<String> = gpus
        .iter()
        .map(|gpu| find_device_file(gpu, class, &analysis.profiles))
        .collect::<Option<_>>()?;
    // The MIG slices of one GPU share its file.
    files.dedup();
    Some(hostlist::compress(files))
}

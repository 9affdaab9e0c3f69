//! Checks whether AutoDetect would register a target's GPUs correctly.

use std::fmt;

use gresmap_base::Severity;
use gresmap_hardware::{CoreNumbering, Vendor};
use gresmap_slurm::registration::SocketUnit;
use gresmap_slurm::syntax::quote_value;
use gresmap_slurm::{AutodetectMode, Cluster, CoreAffinityRule, Release};

use super::node_line::format_node_attributes;
use super::options::GeneratorOptions;
use super::plan::GenerationPlan;
use super::target::ExistingFiles;

/// Why AutoDetect cannot be used. It displays as a clause that follows "because".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AutoDetectBlocker {
    CloudNode,
    TurnedOff,
    CountOnly,
    FinerCores,
    Chunks,
    MultipleSockets,
    UnknownCoreNumbering,
    UnknownGpuAffinity,
    PartialSocketAffinity,
    IncorrectMigDetection,
    UnorderedMinors,
    TypeMismatch,
    UndetectedRenderNodes,
}

impl fmt::Display for AutoDetectBlocker {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::CloudNode => "this release does not allow it on a node with State=CLOUD",
            Self::TurnedOff => "your gres.conf turns it off",
            Self::CountOnly => "Flags=CountOnly keeps slurmd from loading the GPU plugin",
            Self::FinerCores => "it would discard your finer Cores=",
            Self::Chunks => "your ChunkSizes= needs lines with File=",
            Self::MultipleSockets => {
                "it reports several sockets for a GPU, and this release refuses that"
            }
            Self::UnknownCoreNumbering => "the core numbering is not known",
            Self::UnknownGpuAffinity => "the GPUs' cores are not known",
            Self::PartialSocketAffinity => {
                "it may report less than a socket for a GPU, and Slurm refuses that from 24.11. \
                 NUMA nodes as sockets would allow it"
            }
            Self::IncorrectMigDetection => {
                "this release gives MIG slices links that are not there, and guesses their names"
            }
            Self::UnorderedMinors => {
                "this release misplaces the links of GPUs whose minor numbers are out of PCI order"
            }
            Self::UndetectedRenderNodes => {
                "this release does not detect the render nodes of Intel's GPUs"
            }
            Self::TypeMismatch => "the types in Gres= would not match the detected names",
        })
    }
}

/// Returns `None` if AutoDetect is correct for the target, or if the target has no GPUs.
pub(super) fn find_autodetect_blocker(
    plan: &GenerationPlan,
    files: &ExistingFiles,
    options: &GeneratorOptions,
) -> Option<AutoDetectBlocker> {
    if plan.devices.is_empty() {
        return None;
    }
    if let Some(blocker) = find_configuration_blocker(plan, files) {
        return Some(blocker);
    }
    let target = plan.target;
    let features = plan.release.features();
    if target.machine.vendor() == Vendor::Intel && !features.oneapi_detects_render_nodes {
        return Some(AutoDetectBlocker::UndetectedRenderNodes);
    }
    let slurm_conf = files.slurm_conf;
    let (Some(numbering), Some(_)) = (target.core_numbering, plan.shape) else {
        return Some(AutoDetectBlocker::UnknownCoreNumbering);
    };
    match find_affinity_blocker(plan, numbering) {
        // A planned machine has no alternative, and this release accepts part of a socket.
        Some(AutoDetectBlocker::PartialSocketAffinity)
            if target.is_planned() && features.core_affinity_rule == CoreAffinityRule::AnyCores =>
        {
            return None;
        }
        Some(blocker) => return Some(blocker),
        None => {}
    }
    if features.mig_slices_have_links && target.machine.has_mig() {
        return Some(AutoDetectBlocker::IncorrectMigDetection);
    }
    if !features.orders_detected_by_links && !target.machine.gpus.is_sorted_by_key(|gpu| gpu.minor)
    {
        return Some(AutoDetectBlocker::UnorderedMinors);
    }
    let socket_unit = plan
        .own_socket_unit
        .or(options.socket_unit)
        .unwrap_or_else(|| SocketUnit::from_config(slurm_conf, target.definition));
    if !passes_trial_registration(plan, &socket_unit.format_slurmd_parameters(slurm_conf)) {
        return Some(AutoDetectBlocker::TypeMismatch);
    }
    None
}

/// The existing mode if it detects the target's devices, or else that of the vendor's library.
pub(super) fn select_autodetect_mode(plan: &GenerationPlan) -> AutodetectMode {
    let machine = plan.target.machine;
    let (default_mode, other_modes): (_, &[_]) = match machine.vendor() {
        // The driver's files do not show compute partitions.
        Vendor::Amd if machine.list_whole_gpus().len() < machine.gpus.len() => {
            (AutodetectMode::Rsmi, &[AutodetectMode::Full])
        }
        Vendor::Amd => (
            AutodetectMode::Rsmi,
            &[AutodetectMode::Full, AutodetectMode::Amd],
        ),
        Vendor::Intel => (AutodetectMode::OneApi, &[AutodetectMode::Full]),
        Vendor::Nvidia if machine.has_mig() => (AutodetectMode::Nvml, &[AutodetectMode::Full]),
        Vendor::Nvidia => (
            AutodetectMode::Nvml,
            &[AutodetectMode::Full, AutodetectMode::Nvidia],
        ),
    };
    let is_existing = |mode: &AutodetectMode| {
        let existing = plan.existing.autodetect;
        plan.release.features().autodetect_modes.contains(mode)
            && existing.is_some_and(|pair| pair.contains_item(mode.as_str()))
    };
    let existing_mode = other_modes.iter().copied().find(is_existing);
    existing_mode.unwrap_or(default_mode)
}

/// Checks the existing settings that AutoDetect conflicts with, or would override.
fn find_configuration_blocker(
    plan: &GenerationPlan,
    files: &ExistingFiles,
) -> Option<AutoDetectBlocker> {
    let existing = &plan.existing;
    let mut node_names = plan.target.node_names.iter();
    if node_names.any(|name| files.cloud_nodes.contains(name.as_str())) {
        Some(AutoDetectBlocker::CloudNode)
    } else if existing.has_chunks() {
        Some(AutoDetectBlocker::Chunks)
    } else if existing
        .autodetect
        .is_some_and(|pair| pair.contains_item("off"))
    {
        Some(AutoDetectBlocker::TurnedOff)
    } else if existing.gpu_flags.contains("CountOnly") {
        Some(AutoDetectBlocker::CountOnly)
    } else if has_finer_cores(plan) {
        Some(AutoDetectBlocker::FinerCores)
    } else {
        None
    }
}

/// Whether an existing `Cores=` fits its GPU, and is only part of the GPU's affinity. A device
/// whose file is unknown could be that of any line.
fn has_finer_cores(plan: &GenerationPlan) -> bool {
    let Some(shape) = plan.shape else {
        return false;
    };
    plan.inventory.devices.iter().any(|device| {
        let Some(affinity) = &device.affinity else {
            return false;
        };
        let gpus = plan.existing.gpus.iter();
        gpus.filter(|gpu| device.files.is_none() || gpu.is_device(device))
            .filter_map(|gpu| gpu.cores.as_ref()?.resolve(shape.core_count()))
            .any(|cores| {
                !affinity.is_subset(cores) && device.fits_cores(cores, shape, plan.release)
            })
    })
}

/// Checks that the detected affinity of every GPU consists of whole sockets.
fn find_affinity_blocker(
    plan: &GenerationPlan,
    numbering: &CoreNumbering,
) -> Option<AutoDetectBlocker> {
    for device in &plan.inventory.devices {
        let gpu = &plan.target.machine.gpus[device.smi_index.0 as usize];
        let (Some(cores), Some(affinity)) = (&device.local_cores, numbering.gpu_affinity(gpu))
        else {
            return Some(AutoDetectBlocker::UnknownGpuAffinity);
        };
        if affinity.is_widened_to_socket || affinity.core_indexes.len() != cores.len() {
            return Some(AutoDetectBlocker::PartialSocketAffinity);
        }
        if device.cores != device.local_cores {
            return Some(AutoDetectBlocker::MultipleSockets);
        }
    }
    None
}

/// Whether the generated node line registers under AutoDetect without errors or warnings.
fn passes_trial_registration(plan: &GenerationPlan, slurmd_parameters: &str) -> bool {
    let slurm_conf = format!(
        "SlurmdParameters={}\nNodeName=trial {}",
        quote_value(slurmd_parameters),
        format_node_attributes(plan, plan.target.definition, &plan.target.node_names)
    );
    let machine = Some(plan.target.machine.clone());
    Cluster::of_texts(&slurm_conf, "AutoDetect=full", machine, Release::default())
        .classes
        .iter()
        .flat_map(|class| &class.findings)
        .all(|finding| finding.severity == Severity::Advice)
}

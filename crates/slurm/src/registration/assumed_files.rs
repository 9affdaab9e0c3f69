//! Assumes the device files that AutoDetect finds, where the hardware output does not give them.

use gresmap_hardware::Gpu;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::record::GresRecord;
use crate::hostlist::compare_natural;
use crate::release::{AutodetectMode, ReleaseFeatures};

/// The device files of one driver.
#[derive(Clone, Copy)]
struct DeviceFamily {
    prefix: &'static str,
    first_minor: usize,
}

const NVIDIA: DeviceFamily = DeviceFamily {
    prefix: "/dev/nvidia",
    first_minor: 0,
};
const RENDER_NODE: DeviceFamily = DeviceFamily {
    prefix: "/dev/dri/renderD",
    first_minor: 128,
};
const CARD: DeviceFamily = DeviceFamily {
    prefix: "/dev/dri/card",
    first_minor: 0,
};
const NEURON: DeviceFamily = DeviceFamily {
    prefix: "/dev/neuron",
    first_minor: 0,
};

impl DeviceFamily {
    fn contains(self, path: &str) -> bool {
        path.strip_prefix(self.prefix)
            .is_some_and(|minor| minor.parse::<u32>().is_ok())
    }
}

/// Gives `detected_gpus` the files of `configured_gpus` that `mode` can detect, then the driver's
/// lowest unused files.
pub(super) fn assume_device_files(
    detected_gpus: &mut [GresRecord],
    mode: AutodetectMode,
    configured_gpus: &[GresRecord],
    features: &ReleaseFeatures,
) {
    let configured_files = configured_gpus.iter().flat_map(|record| &record.files);
    let family = match mode {
        AutodetectMode::Nvml | AutodetectMode::Nvidia => NVIDIA,
        AutodetectMode::OneApi if !features.oneapi_detects_render_nodes => CARD,
        AutodetectMode::Rsmi | AutodetectMode::Amd | AutodetectMode::OneApi => RENDER_NODE,
        AutodetectMode::Nrt => NEURON,
        AutodetectMode::Full | AutodetectMode::Tpu => {
            let mut families = [NVIDIA, RENDER_NODE, NEURON].into_iter();
            let Some(family) =
                families.find(|family| configured_files.clone().any(|path| family.contains(path)))
            else {
                return;
            };
            family
        }
    };
    let default_files = (family.first_minor..).map(|minor| format!("{}{minor}", family.prefix));
    let files = configured_files
        .filter(|path| family.contains(path))
        .cloned()
        .chain(default_files)
        .unique()
        .take(detected_gpus.len())
        .sorted_by(|left, right| compare_natural(left, right));
    for (record, file) in detected_gpus.iter_mut().zip(files) {
        record.files = vec![file];
    }
}

/// Replaces each assumed render node that is not configured with a configured one that no GPU has.
/// `detected_gpus` has one record for each of `gpus`.
pub(super) fn prefer_configured_files(
    detected_gpus: &mut [GresRecord],
    gpus: &[Gpu],
    configured_gpus: &[GresRecord],
) {
    let configured_files = configured_gpus.iter().flat_map(|record| &record.files);
    let detected_files: FxHashSet<String> = detected_gpus
        .iter()
        .flat_map(|record| record.files.clone())
        .collect();
    let mut unused_files = configured_files
        .clone()
        .filter(|path| RENDER_NODE.contains(path) && !detected_files.contains(*path));
    for (record, gpu) in detected_gpus.iter_mut().zip(gpus) {
        if gpu.minor.is_none()
            && !configured_files
                .clone()
                .any(|path| record.files.contains(path))
            && let Some(path) = unused_files.next()
        {
            record.files = vec![path.clone()];
        }
    }
}

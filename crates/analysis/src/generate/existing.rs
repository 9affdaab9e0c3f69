//! What the existing slurm.conf and gres.conf say about a target's devices.

use gresmap_slurm::config::{ChunkSettings, CoreList, GresItem, GresLine, LinkList};
use gresmap_slurm::syntax::KeyValue;

use super::devices::InventoryDevice;
use super::flags::GresFlags;
use super::target::GenerationTarget;

/// The maximum number of existing GPUs that are compared with the hardware.
const MAX_GPUS: usize = 2048;

/// A GPU with a device file, as a line of gres.conf defines it.
pub(super) struct ExistingGpu<'a> {
    /// Joined by commas.
    pub files: String,
    pub gres_type: Option<&'a str>,
    pub cores: Option<CoreList>,
    pub links: Option<LinkList>,
    pub chunks: Option<ChunkSettings>,
}

pub(super) struct ExistingConfig<'a> {
    /// In the order of their lines.
    pub gpus: Vec<ExistingGpu<'a>>,
    pub gpu_flags: GresFlags,
    /// The `AutoDetect=` that takes effect.
    pub autodetect: Option<&'a KeyValue>,
    /// The items of `Gres=`. Without a node line, they are the counts of gres.conf.
    pub gres: Vec<GresItem>,
}

impl<'a> ExistingConfig<'a> {
    pub fn from_target(target: &GenerationTarget<'a>) -> Self {
        let lines = || target.gres_lines.iter().copied();
        let gres = match target.definition {
            Some(definition) => [&definition.gres[..], &definition.unlisted_gres].concat(),
            None => count_listed_gres(lines()),
        };
        Self {
            gpus: lines().flat_map(list_line_gpus).take(MAX_GPUS).collect(),
            gpu_flags: GresFlags::from_lines(lines(), "gpu"),
            // The lines with `NodeName=` are last, and override a global value.
            autodetect: lines().rev().find_map(get_effective_autodetect),
            gres,
        }
    }

    /// The GPU that has the files of `device`, in any order.
    pub fn find_gpu(&self, device: &InventoryDevice) -> Option<&ExistingGpu<'a>> {
        self.gpus.iter().find(|gpu| gpu.is_device(device))
    }

    pub fn has_chunks(&self) -> bool {
        self.gpus.iter().any(|gpu| gpu.chunks.is_some())
    }

    pub fn list_gpu_items(&self) -> impl Iterator<Item = &GresItem> {
        self.gres
            .iter()
            .filter(|item| item.name.eq_ignore_ascii_case("gpu"))
    }

    /// The type and the count of each typed GPU item.
    pub fn list_gpu_types(&self) -> Vec<(&str, u64)> {
        self.list_gpu_items()
            .filter_map(|item| Some((item.gres_type.as_deref()?, item.count)))
            .collect()
    }

    /// Whether there are GPUs, and neither file gives one a type.
    pub fn has_untyped_gpus(&self) -> bool {
        self.count_gpus() > 0
            && self.list_gpu_types().is_empty()
            && self.gpus.iter().all(|gpu| gpu.gres_type.is_none())
    }

    pub fn count_gpus(&self) -> u64 {
        self.list_gpu_items().map(|item| item.count).sum()
    }
}

impl ExistingGpu<'_> {
    pub fn is_device(&self, device: &InventoryDevice) -> bool {
        device.files.as_ref().is_some_and(|files| {
            files.len() == self.files.len()
                && files
                    .split(',')
                    .all(|file| self.files.split(',').any(|listed| listed == file))
        })
    }
}

/// The `Gres=` items that count exactly what `lines` list.
pub(crate) fn count_listed_gres<'a>(lines: impl Iterator<Item = &'a GresLine>) -> Vec<GresItem> {
    let mut items = Vec::new();
    for line in lines {
        if let Some(name) = line.name()
            && let Ok(devices) = line.parse_devices(&name.value)
        {
            let gres_type = line.entry.get("Type").map(|pair| pair.value.to_string());
            let item = GresItem::new(&name.value.to_ascii_lowercase(), gres_type, devices.count);
            GresItem::merge_into(&mut items, item);
        }
    }
    items
}

/// Slurm ignores `AutoDetect=` on a line that starts with `Name=`.
pub(crate) fn get_effective_autodetect(line: &GresLine) -> Option<&KeyValue> {
    if line.entry.first_pair().has_key("Name") {
        return None;
    }
    line.entry.get("AutoDetect")
}

fn list_line_gpus(line: &GresLine) -> Vec<ExistingGpu<'_>> {
    if !line.name().is_some_and(|name| name.contains_item("gpu")) {
        return Vec::new();
    }
    let create_gpu = |files| ExistingGpu {
        files,
        gres_type: line.entry.get("Type").map(|pair| &*pair.value),
        cores: line.cores().map(|pair| CoreList::parse(&pair.value)),
        links: line.links().map(|pair| LinkList::parse(&pair.value)),
        chunks: ChunkSettings::from_line(line).unwrap_or_default(),
    };
    let devices = line.parse_devices("gpu").unwrap_or_default();
    devices.files.into_iter().map(create_gpu).collect()
}

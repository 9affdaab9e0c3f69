//! A GPU as a line of gres.conf defines it.

use gresmap_base::{IdSet, MAX_ID};
use gresmap_slurm::CoreIndex;
use gresmap_slurm::config::{CoreList, GresLine, LinkList};

/// The maximum number of GPUs that a line without files is expanded to.
const MAX_GPUS_WITHOUT_FILES: u64 = 256;

/// A line of gres.conf, with its index among the lines of the cluster.
#[derive(Clone, Copy)]
pub(super) struct IndexedLine<'a> {
    pub index: usize,
    pub line: &'a GresLine,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct ConfiguredGpu {
    /// The index of its line of gres.conf. `None` if it needs a new line.
    pub line_index: Option<usize>,
    /// Its device files, joined by commas. Empty if its line has none.
    pub files: String,
    pub gres_type: Option<String>,
    pub cores: Option<CoreList>,
    pub links: Option<LinkList>,
}

impl ConfiguredGpu {
    pub fn list_from_line(IndexedLine { index, line }: IndexedLine) -> Vec<Self> {
        let template = Self {
            line_index: Some(index),
            files: String::new(),
            gres_type: line.entry.get("Type").map(|pair| pair.value.to_string()),
            cores: line.cores().map(|pair| CoreList::parse(&pair.value)),
            links: line.links().map(|pair| LinkList::parse(&pair.value)),
        };
        let devices = line.parse_devices("gpu").unwrap_or_default();
        if devices.files.is_empty() {
            return vec![template; devices.count.clamp(1, MAX_GPUS_WITHOUT_FILES) as usize];
        }
        let create_gpu = |files| Self {
            files,
            ..template.clone()
        };
        devices.files.into_iter().map(create_gpu).collect()
    }

    /// The cores that its `Cores=` names, whether or not the node has them.
    pub fn listed_cores(&self) -> Option<&IdSet<CoreIndex>> {
        self.cores.as_ref()?.resolve(MAX_ID)
    }

    pub fn has_type(&self, gres_type: &str) -> bool {
        self.gres_type.as_deref() == Some(gres_type)
    }

    /// Whether the device consists of several files, as a MIG device does.
    pub fn has_multiple_files(&self) -> bool {
        self.files.contains(',')
    }
}

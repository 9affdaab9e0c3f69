//! The GPU instance profiles of each model.
//!
//! The profile ids and start slots are those that `nvidia-smi mig -lgip` and `-lgipp` print. They
//! are the same on all models with seven compute slices. The PCI device ids are from the list of
//! GPUs in NVIDIA's open-gpu-kernel-modules.

use super::name::ProfileName;
use crate::gpu::{Gpu, Vendor};

const USER_GUIDE: &str =
    "https://docs.nvidia.com/datacenter/tesla/mig-user-guide/supported-mig-profiles.html";
/// Words in the names of GPUs that have MIG, of which some or all variants have no table.
const UNLISTED_MODEL_WORDS: [&str; 10] = [
    "a100", "a800", "h100", "h800", "h20", "gh200", "b300", "gb300", "pro", "thor",
];

#[derive(Debug, PartialEq, Eq)]
pub struct MigProfile {
    pub name: ProfileName,
    /// The number that `nvidia-smi mig -cgi` takes.
    pub id: u8,
    /// The number of consecutive memory slots that an instance occupies.
    pub slot_count: u8,
    pub start_slots: &'static [u8],
}

#[derive(Debug, PartialEq, Eq)]
pub struct MigTable {
    pub title: &'static str,
    /// The words by which a label can name the model. The first is NVIDIA's.
    pub(super) model_words: &'static [&'static str],
    products: &'static [Product],
    /// In ascending size. The last is the whole GPU.
    pub profiles: &'static [MigProfile],
    /// The public source of the profiles' names and sizes.
    pub source: &'static str,
}

#[derive(Debug, PartialEq, Eq)]
struct Product {
    /// The name that nvidia-smi prints has all of these.
    name_words: &'static [&'static str],
    pci_device_ids: &'static [u16],
}

/// The profiles of a GPU without a table, of which only the names are known.
pub(super) struct UnlistedModel {
    pub model_words: &'static [&'static str],
    /// Separated by spaces.
    pub profile_names: &'static str,
}

/// What a GPU's name says about MIG.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MigSupport {
    Listed {
        table: &'static MigTable,
        pci_device_ids: &'static [u16],
    },
    /// The name is not known, or is that of a model with MIG and without a table.
    Unknown,
    Unsupported,
}

pub static MIG_TABLES: [MigTable; 9] = [
    MigTable {
        title: "A30",
        model_words: &["a30"],
        products: &[Product::new(&["a30"], &[0x20B7])],
        profiles: &[
            MigProfile::new(1, 6, 14, 1, &[0, 1, 2, 3]),
            MigProfile::new(1, 6, 21, 1, &[0, 1, 2, 3]).with_media(),
            MigProfile::new(2, 12, 5, 2, &[0, 2]),
            MigProfile::new(2, 12, 6, 2, &[0, 2]).with_media(),
            MigProfile::new(4, 24, 0, 4, &[0]),
        ],
        source: USER_GUIDE,
    },
    MigTable {
        title: "A100 40 GB",
        model_words: &["a100"],
        products: &[
            Product::new(&["a100", "sxm4", "40gb"], &[0x20B0]),
            Product::new(&["a100", "pcie", "40gb"], &[0x20B1, 0x20F1]),
        ],
        profiles: &build_seven_slice_profiles([5, 10, 20, 40]),
        source: USER_GUIDE,
    },
    MigTable {
        title: "A100 80 GB",
        model_words: &["a100"],
        products: &[
            Product::new(&["a100", "sxm4", "80gb"], &[0x20B2]),
            Product::new(&["a100", "pcie", "80gb"], &[0x20B5]),
        ],
        profiles: &build_seven_slice_profiles([10, 20, 40, 80]),
        source: USER_GUIDE,
    },
    MigTable {
        title: "H100 80 GB",
        model_words: &["h100"],
        products: &[
            Product::new(&["h100", "80gb", "hbm3"], &[0x2330]),
            Product::new(&["h100", "pcie"], &[0x2331]),
        ],
        profiles: &build_seven_slice_profiles([10, 20, 40, 80]),
        source: USER_GUIDE,
    },
    MigTable {
        title: "H100 NVL 94 GB",
        model_words: &["h100"],
        products: &[Product::new(&["h100", "nvl"], &[0x2321])],
        profiles: &build_seven_slice_profiles([12, 24, 47, 94]),
        source: USER_GUIDE,
    },
    MigTable {
        title: "GH200 96 GB",
        model_words: &["gh200", "h100"],
        // The size in these names is that of the CPU's memory.
        products: &[
            Product::new(&["gh200", "480gb"], &[0x2342]),
            Product::new(&["gh200", "120gb"], &[0x2342]),
        ],
        profiles: &build_seven_slice_profiles([12, 24, 48, 96]),
        source: USER_GUIDE,
    },
    MigTable {
        title: "H200",
        model_words: &["h200"],
        products: &[
            Product::new(&["h200", "nvl"], &[0x233B]),
            Product::new(&["h200"], &[0x2335]),
        ],
        profiles: &build_seven_slice_profiles([18, 35, 71, 141]),
        source: USER_GUIDE,
    },
    MigTable {
        title: "B200",
        model_words: &["b200"],
        products: &[Product::new(&["b200"], &[0x2901])],
        profiles: &build_seven_slice_profiles([23, 45, 90, 180]),
        source: USER_GUIDE,
    },
    MigTable {
        title: "GB200",
        model_words: &["gb200", "b200"],
        products: &[Product::new(&["gb200"], &[0x2941])],
        profiles: &build_seven_slice_profiles([23, 47, 93, 186]),
        source: "https://github.com/NVIDIA/mig-parted/blob/main/deployments/container/nvidia-mig-manager-example-hopper-blackwell.yaml",
    },
];

/// These only keep a valid name from being reported. They are from the two sources of
/// [`MIG_TABLES`], or follow from the memory size of a variant.
pub(super) static UNLISTED_MODELS: [UnlistedModel; 10] = [
    UnlistedModel::new(
        &["a100", "h100"],
        "1g.8gb 1g.16gb 2g.16gb 3g.32gb 4g.32gb 7g.64gb",
    ),
    UnlistedModel::new(&["h100"], "1g.11gb 1g.22gb 2g.22gb 3g.44gb 4g.44gb 7g.88gb"),
    UnlistedModel::new(
        &["gh200", "h200"],
        "1g.18gb 1g.36gb 2g.36gb 3g.72gb 4g.72gb 7g.144gb",
    ),
    UnlistedModel::new(
        &["gb200", "b200"],
        "1g.24gb 1g.47gb 2g.47gb 3g.95gb 4g.95gb 7g.189gb",
    ),
    UnlistedModel::new(
        &["b300"],
        "1g.34gb 1g.67gb 2g.67gb 3g.135gb 4g.135gb 7g.269gb",
    ),
    UnlistedModel::new(
        &["gb300", "b300"],
        "1g.35gb 1g.70gb 2g.70gb 3g.139gb 4g.139gb 7g.278gb",
    ),
    UnlistedModel::new(&["6000"], "1g.24gb 2g.48gb 4g.96gb"),
    UnlistedModel::new(&["5000"], "1g.24gb 2g.48gb"),
    UnlistedModel::new(&["4500"], "1g.16gb 2g.32gb"),
    UnlistedModel::new(&["thor"], "1g.0gb 2g.0gb 3g.0gb"),
];

/// The argument has the gigabytes of one, two, four and eight memory slots.
const fn build_seven_slice_profiles([one, two, four, eight]: [u16; 4]) -> [MigProfile; 7] {
    [
        MigProfile::new(1, one, 19, 1, &[0, 1, 2, 3, 4, 5, 6]),
        MigProfile::new(1, one, 20, 1, &[0, 1, 2, 3, 4, 5, 6]).with_media(),
        MigProfile::new(1, two, 15, 2, &[0, 2, 4, 6]),
        MigProfile::new(2, two, 14, 2, &[0, 2, 4]),
        MigProfile::new(3, four, 9, 4, &[0, 4]),
        MigProfile::new(4, four, 5, 4, &[0]),
        MigProfile::new(7, eight, 0, 8, &[0]),
    ]
}

impl MigProfile {
    const fn new(
        compute_slices: u8,
        memory_gb: u16,
        id: u8,
        slot_count: u8,
        start_slots: &'static [u8],
    ) -> Self {
        Self {
            name: ProfileName::new(compute_slices, memory_gb),
            id,
            slot_count,
            start_slots,
        }
    }

    const fn with_media(mut self) -> Self {
        self.name.has_media = true;
        self
    }
}

impl Product {
    const fn new(name_words: &'static [&'static str], pci_device_ids: &'static [u16]) -> Self {
        Self {
            name_words,
            pci_device_ids,
        }
    }
}

impl UnlistedModel {
    const fn new(model_words: &'static [&'static str], profile_names: &'static str) -> Self {
        Self {
            model_words,
            profile_names,
        }
    }

    /// Attributes are not compared, since it is not known which ones the model has.
    pub fn has_profile(&self, name: ProfileName) -> bool {
        let plain_name = name.to_gpu_instance().without_media();
        let mut names = self.profile_names.split(' ').map(ProfileName::parse);
        names.any(|listed| listed == Some(plain_name))
    }
}

impl MigTable {
    /// The profile of the GPU instance of the device `name`.
    pub fn find_profile(&self, name: ProfileName) -> Option<&'static MigProfile> {
        let mut profiles = self.profiles.iter();
        profiles.find(|profile| profile.name == name.to_gpu_instance())
    }

    pub fn slot_count(&self) -> u8 {
        self.profiles.last().map_or(0, |whole| whole.slot_count)
    }

    pub fn compute_slice_count(&self) -> u8 {
        let whole = self.profiles.last();
        whole.map_or(0, |whole| whole.name.compute_slices)
    }
}

impl Gpu {
    pub fn find_mig_support(&self) -> MigSupport {
        if self.vendor != Vendor::Nvidia {
            return MigSupport::Unsupported;
        }
        let Some(name) = self.full_name().map(str::to_ascii_lowercase) else {
            return MigSupport::Unknown;
        };
        let has_word = |expected: &&str| split_words(&name).any(|word| word == *expected);
        for table in &MIG_TABLES {
            let mut products = table.products.iter();
            if let Some(product) = products.find(|item| item.name_words.iter().all(has_word)) {
                return MigSupport::Listed {
                    table,
                    pci_device_ids: product.pci_device_ids,
                };
            }
        }
        if UNLISTED_MODEL_WORDS.iter().any(has_word) || !self.mig_devices.is_empty() {
            return MigSupport::Unknown;
        }
        MigSupport::Unsupported
    }

    pub fn find_mig_table(&self) -> Option<&'static MigTable> {
        match self.find_mig_support() {
            MigSupport::Listed { table, .. } => Some(table),
            MigSupport::Unknown | MigSupport::Unsupported => None,
        }
    }
}

pub(super) fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_ascii_alphanumeric())
}

//! The NVLink domain of a GPU, which can span several nodes.

use crate::machine::Machine;

/// GPUs can reach each other's memory over NVLink only if both values are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NvLinkDomain {
    /// `ClusterUUID`. It is never 0.
    pub cluster_uuid: u128,
    /// `CliqueId`, if the output gives it.
    pub clique_id: Option<u32>,
}

/// Returns `None` unless `text` is a UUID other than the all-zero one, which means no domain.
pub(crate) fn parse_cluster_uuid(text: &str) -> Option<u128> {
    const DIGIT_COUNT: usize = 32;
    let digits = text.replace('-', "");
    if digits.len() != DIGIT_COUNT || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    u128::from_str_radix(&digits, 16)
        .ok()
        .filter(|&uuid| uuid != 0)
}

impl Machine {
    /// The distinct domains of the GPUs. A healthy node has at most one.
    pub fn list_nvlink_domains(&self) -> &[NvLinkDomain] {
        self.nvlink_domains.as_deref().unwrap_or_default()
    }

    /// Whether the output has the fields of NVLink domains, and says nothing else of the hardware.
    pub fn has_only_nvlink_domains(&self) -> bool {
        self.nvlink_domains.is_some()
            && self.gpus.is_empty()
            && *self
                == Self {
                    nvlink_domains: self.nvlink_domains.clone(),
                    ..Self::default()
                }
    }
}

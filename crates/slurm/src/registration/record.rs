//! One row of the table that `slurmd -G` prints.

use std::sync::Arc;

use super::environment::{EnvironmentFlags, UuidSource};
use crate::config::{ChunkSettings, CoreList, LinkList, is_shared_gres};

#[derive(Clone, Debug, Default)]
pub struct GresRecord {
    pub name: String,
    pub gres_type: Option<String>,
    pub count: u64,
    /// One for each device.
    pub files: Vec<String>,
    /// The value of `File=`, which Slurm prints unchanged while the record has all of its files.
    pub file_text: Option<Arc<str>>,
    pub cores: Option<CoreList>,
    pub links: Option<LinkList>,
    pub chunks: Option<Arc<ChunkSettings>>,
    /// The value of `Flags=`, in lower case.
    pub flags: String,
    pub environment: EnvironmentFlags,
    pub uuid: Option<UuidSource>,
    /// slurmd has `cores` only as text, which it sends to slurmctld and uses for nothing else.
    pub lacks_cpu_mask: bool,
    /// The record comes from AutoDetect, not from a line of gres.conf.
    pub is_autodetected: bool,
    /// The index of its line among the node's lines of gres.conf.
    pub line_index: Option<usize>,
}

impl GresRecord {
    /// Whether it is a line of shares with a type and no file.
    pub(super) fn is_typed_share_line(&self) -> bool {
        is_shared_gres(&self.name)
            && self.files.is_empty()
            && self.gres_type.is_some()
            && self.line_index.is_some()
    }

    /// Splits the record into one for each device.
    pub(super) fn split(self) -> Vec<Self> {
        let create_record = |index: usize| Self {
            name: self.name.clone(),
            gres_type: self.gres_type.clone(),
            count: 1,
            files: self.files.get(index).cloned().into_iter().collect(),
            file_text: None,
            cores: self.cores.clone(),
            links: self.links.clone(),
            chunks: self.chunks.clone(),
            flags: self.flags.clone(),
            uuid: self.uuid.clone(),
            ..self
        };
        (0..self.count as usize).map(create_record).collect()
    }
}

//! One line of gres.conf. Its meaning for a node is determined when the node registers.

use std::sync::Arc;

use super::gres_item::is_shared_gres;
use super::number::parse_gres_count;
use crate::hostlist;
use crate::syntax::{Entry, KeyValue, combine_hashes};

/// The maximum number of files on one line. Slurm tracks no more devices than this.
pub(crate) const MAX_FILES: usize = 1024;

#[derive(Clone, Debug)]
pub struct GresLine {
    pub entry: Entry,
    /// The nodes that the line applies to, or `None` for all nodes.
    pub hostlist: Option<Arc<str>>,
}

/// The devices of one line.
#[derive(Clone, Debug, Default)]
pub struct GresLineDevices {
    /// One for each device. The files of a device that has several are joined by commas.
    pub files: Vec<String>,
    pub count: u64,
}

/// An error on which slurmd exits. Each variant has the pair at fault.
#[derive(Clone, Copy, Debug)]
pub enum GresLineError<'a> {
    InvalidFileList(&'a KeyValue),
    FileAndMultipleFiles(&'a KeyValue),
    TooFewMultipleFiles(&'a KeyValue),
    /// `UUID=` or `DmemRegion=` is on a line that does not have exactly one device.
    SingleDeviceRequired(&'a KeyValue),
    InvalidCount(&'a KeyValue),
    CountMismatch {
        pair: &'a KeyValue,
        count: u64,
        device_count: usize,
    },
}

impl GresLine {
    pub fn name(&self) -> Option<&KeyValue> {
        self.entry.get("Name")
    }

    pub fn files(&self) -> Option<&KeyValue> {
        self.entry.get("File").or(self.entry.get("Files"))
    }

    pub fn cores(&self) -> Option<&KeyValue> {
        self.entry.get("Cores").or(self.entry.get("CPUs"))
    }

    pub fn links(&self) -> Option<&KeyValue> {
        self.entry.get("Link").or(self.entry.get("Links"))
    }

    /// Parses the files and the count of a line for the GRES `name`.
    pub fn parse_devices(&self, name: &str) -> Result<GresLineDevices, GresLineError<'_>> {
        self.parse_counted_files(is_shared_gres(name))
    }

    /// Parses the files and the count, which must be the number of files unless `is_shared`.
    pub(crate) fn parse_counted_files(
        &self,
        is_shared: bool,
    ) -> Result<GresLineDevices, GresLineError<'_>> {
        let files = self.parse_files()?;
        if files.len() != 1
            && let Some(pair) = self.entry.get("UUID").or(self.entry.get("DmemRegion"))
        {
            return Err(GresLineError::SingleDeviceRequired(pair));
        }
        let Some(pair) = self.entry.get("Count") else {
            let count = files.len().max(1) as u64;
            return Ok(GresLineDevices { files, count });
        };
        let count = parse_gres_count(&pair.value).ok_or(GresLineError::InvalidCount(pair))?;
        if !files.is_empty() && count != files.len() as u64 && !is_shared {
            return Err(GresLineError::CountMismatch {
                pair,
                count,
                device_count: files.len(),
            });
        }
        Ok(GresLineDevices { files, count })
    }

    fn parse_files(&self) -> Result<Vec<String>, GresLineError<'_>> {
        match (self.files(), self.entry.get("MultipleFiles")) {
            (None, None) => Ok(Vec::new()),
            (Some(pair), None) => expand_paths(pair),
            (Some(_), Some(pair)) => Err(GresLineError::FileAndMultipleFiles(pair)),
            (None, Some(pair)) => {
                let paths = expand_paths(pair)?;
                if paths.len() < 2 {
                    return Err(GresLineError::TooFewMultipleFiles(pair));
                }
                Ok(vec![paths.join(",")])
            }
        }
    }
}

fn expand_paths(pair: &KeyValue) -> Result<Vec<String>, GresLineError<'_>> {
    match hostlist::expand(&pair.value) {
        Ok(paths) if paths.len() <= MAX_FILES => Ok(paths),
        _ => Err(GresLineError::InvalidFileList(pair)),
    }
}

/// Equal for sequences whose corresponding lines differ at most in their node names.
pub(crate) fn hash_line_attributes<'a>(lines: impl Iterator<Item = &'a GresLine>) -> u64 {
    combine_hashes(
        lines.map(|line| line.entry.attributes_hash() ^ u64::from(line.hostlist.is_some())),
    )
}

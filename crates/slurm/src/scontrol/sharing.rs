//! What a running job's record says about sharing its nodes.

use super::record::Record;
use crate::request::SharingMode;

#[derive(Clone, Debug, Default)]
pub struct SharingSnapshot {
    pub mode: SharingMode,
    /// `MCS_label`.
    pub label: Option<String>,
}

impl SharingSnapshot {
    /// Older releases print no `Exclusive=`, and `OverSubscribe=NO` for an exclusive job.
    pub(super) fn from_record(record: &Record) -> Self {
        let oversubscribe = match record.get("Shared") {
            // The values of scontrol's JSON.
            Some("none") => Some("NO"),
            Some("oversubscribe") => Some("YES"),
            Some("user") => Some("USER"),
            Some("mcs") => Some("MCS"),
            Some("topo") => Some("TOPO"),
            _ => record.get("OverSubscribe"),
        };
        let mode = match (record.get("Exclusive"), oversubscribe) {
            (_, Some("YES")) => SharingMode::Oversubscribe,
            (Some("NODE"), _) | (None, Some("NO")) => SharingMode::ExclusiveNode,
            (exclusive, _) => match exclusive.or(oversubscribe) {
                Some("USER") => SharingMode::ExclusiveUser,
                Some("MCS") => SharingMode::ExclusiveLabel,
                Some("TOPO") => SharingMode::ExclusiveTopology,
                _ => SharingMode::Default,
            },
        };
        let label = record.get("MCS_label").filter(|&label| label != "N/A");
        Self {
            mode,
            label: label.map(str::to_owned),
        }
    }
}

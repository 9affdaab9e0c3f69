//! The partitions that only withheld accounts may use. The users' data renames and hides them.

use gresmap_slurm::config::Partition;
use rustc_hash::FxHashMap;

use super::placeholders::REDACTED;
use super::principals::{PrincipalKind, PrincipalMapper};

#[derive(Default)]
pub(super) struct PersonalPartitions {
    placeholders_by_name: FxHashMap<String, String>,
}

/// Marks the personal partitions as hidden, in a sequence of `Key=value` pairs.
pub(super) struct PartitionHider<'a> {
    partitions: &'a PersonalPartitions,
    /// scontrol prints `Hidden=` for every partition, but a line of slurm.conf may lack it.
    adds_key: bool,
    /// Whether the last `PartitionName=` is that of a personal partition.
    is_in_personal_record: bool,
}

impl PersonalPartitions {
    pub fn new(partitions: &[Partition], principals: &PrincipalMapper) -> Self {
        let is_withheld =
            |account: &String| principals.map_names(PrincipalKind::Account, account) != *account;
        let personal_partitions = partitions.iter().filter(|partition| {
            let accounts = &partition.access.accounts;
            !accounts.is_empty() && !accounts.is_denial && accounts.names.iter().all(is_withheld)
        });
        let placeholders_by_name = (1..)
            .zip(personal_partitions)
            .map(|(number, partition)| (partition.name.clone(), format!("{REDACTED}{number}")))
            .collect();
        Self {
            placeholders_by_name,
        }
    }

    /// Returns `None` unless `name` is that of a personal partition.
    pub fn find_placeholder(&self, name: &str) -> Option<String> {
        self.placeholders_by_name.get(name).cloned()
    }

    pub fn create_hider(&self, adds_key: bool) -> PartitionHider<'_> {
        PartitionHider {
            partitions: self,
            adds_key,
            is_in_personal_record: false,
        }
    }
}

impl PartitionHider<'_> {
    /// Returns the replacement of `redacted_pair`, which is the redacted form of `key` and `value`.
    pub fn rewrite_pair(&mut self, key: &str, value: &str, redacted_pair: String) -> String {
        let is_name = key.eq_ignore_ascii_case("PartitionName");
        if is_name {
            self.is_in_personal_record = self.partitions.placeholders_by_name.contains_key(value);
        }
        if self.is_in_personal_record && is_name && self.adds_key {
            redacted_pair + " Hidden=YES"
        } else if self.is_in_personal_record && key.eq_ignore_ascii_case("Hidden") {
            format!("{key}=YES")
        } else {
            redacted_pair
        }
    }
}

//! Finds the features that a slurm.conf enables and gresmap does not model.

use itertools::Itertools;

use super::slurm_conf::SlurmConf;
use crate::schema::{KeyClass, KeyTable, UnmodelledFeature};
use crate::syntax::KeyValue;

/// The last components of the values that switch a feature off.
const DISABLING_VALUES: [&str; 5] = ["", "0", "none", "off", "basic"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnmodelledSetting {
    pub feature: UnmodelledFeature,
    pub key: &'static str,
}

impl SlurmConf {
    /// Returns the first setting of each such feature.
    pub fn list_unmodelled_features(&self) -> Vec<UnmodelledSetting> {
        let mut settings = Vec::new();
        let mut add_settings = |table: KeyTable, pairs: &[KeyValue]| {
            settings.extend(pairs.iter().filter_map(|pair| classify_pair(table, pair)));
        };
        add_settings(KeyTable::Setting, &self.settings);
        for entry in &self.statements.partitions {
            add_settings(KeyTable::Partition, entry.explicit_pairs());
        }
        let node_entries = self
            .node_definitions
            .iter()
            .map(|definition| &definition.entry);
        for entry in node_entries.unique_by(|entry| entry.keys_hash()) {
            add_settings(KeyTable::Node, entry.explicit_pairs());
        }
        settings
            .into_iter()
            .unique_by(|setting| setting.feature)
            .collect()
    }
}

fn classify_pair(table: KeyTable, pair: &KeyValue) -> Option<UnmodelledSetting> {
    let spec = table.find_spec(&pair.key)?;
    let KeyClass::NotModelled(feature) = spec.class else {
        return None;
    };
    let value = pair.value.rsplit('/').next()?;
    let is_disabled = DISABLING_VALUES
        .iter()
        .any(|word| word.eq_ignore_ascii_case(value));
    (!is_disabled).then_some(UnmodelledSetting {
        feature,
        key: spec.name,
    })
}

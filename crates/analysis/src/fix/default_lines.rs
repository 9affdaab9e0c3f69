//! Finds the pairs of `NodeName=DEFAULT` lines that a fix can edit in place of the node lines.

use std::collections::{BTreeMap, BTreeSet};

use gresmap_base::TokenSpan;
use gresmap_slurm::config::NodeDefinition;
use gresmap_slurm::syntax::KeyValue;

/// The pairs with `key` that are inherited, and only by definitions among `changed_indexes`.
pub(super) fn find_exclusive_defaults<'a>(
    definitions: &'a [NodeDefinition],
    changed_indexes: &BTreeSet<usize>,
    key: &str,
) -> BTreeMap<TokenSpan, &'a KeyValue> {
    let mut pairs_by_span = BTreeMap::new();
    for &index in changed_indexes {
        if let Some(pair) = find_inherited_pair(&definitions[index], key) {
            pairs_by_span.insert(pair.span, pair);
        }
    }
    for (index, definition) in definitions.iter().enumerate() {
        if pairs_by_span.is_empty() {
            break;
        }
        if !changed_indexes.contains(&index)
            && let Some(pair) = find_inherited_pair(definition, key)
        {
            pairs_by_span.remove(&pair.span);
        }
    }
    pairs_by_span
}

fn find_inherited_pair<'a>(definition: &'a NodeDefinition, key: &str) -> Option<&'a KeyValue> {
    if definition.entry.has_explicit_key(key) {
        return None;
    }
    definition.entry.get(key)
}

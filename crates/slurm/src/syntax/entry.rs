//! The pairs of one logical line of a configuration file.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use gresmap_base::TokenSpan;

use super::pair::KeyValue;

/// The keys that identify the nodes of a line, as opposed to describing them.
const NODE_IDENTITY_KEYS: [&str; 4] = ["NodeName", "NodeAddr", "NodeHostname", "BcastAddr"];

/// A line with at least one pair.
#[derive(Clone, Debug)]
pub struct Entry {
    explicit_pairs: Arc<[KeyValue]>,
    /// The pairs of the `DEFAULT` lines above it, including those that it overrides.
    default_pairs: Option<Arc<[KeyValue]>>,
    keys_hash: u64,
    attributes_hash: u64,
    content_hash: u64,
}

impl Entry {
    /// Returns `None` if `pairs` is empty.
    pub(crate) fn from_pairs(pairs: Vec<KeyValue>) -> Option<Self> {
        if pairs.is_empty() {
            return None;
        }
        let mut hasher = DefaultHasher::new();
        for pair in &pairs {
            pair.key.hash(&mut hasher);
        }
        let keys_hash = hasher.finish();
        let mut identity_hasher = DefaultHasher::new();
        for pair in &pairs {
            if pair.is_node_identity() {
                pair.value.hash(&mut identity_hasher);
            } else {
                pair.value.hash(&mut hasher);
            }
        }
        let attributes_hash = hasher.finish();
        identity_hasher.write_u64(attributes_hash);
        Some(Self {
            explicit_pairs: pairs.into(),
            default_pairs: None,
            keys_hash,
            attributes_hash,
            content_hash: identity_hasher.finish(),
        })
    }

    pub fn first_pair(&self) -> &KeyValue {
        &self.explicit_pairs[0]
    }

    /// The last explicit pair.
    pub fn last_pair(&self) -> &KeyValue {
        &self.explicit_pairs[self.explicit_pairs.len() - 1]
    }

    /// The explicit pairs after the first.
    pub fn remaining_pairs(&self) -> &[KeyValue] {
        &self.explicit_pairs[1..]
    }

    /// The pairs on the line itself, without those inherited from `DEFAULT` lines.
    pub fn explicit_pairs(&self) -> &[KeyValue] {
        &self.explicit_pairs
    }

    /// The explicit pairs, then the inherited ones.
    pub fn pairs(&self) -> impl Iterator<Item = &KeyValue> {
        let inherited = self
            .default_pairs()
            .iter()
            .filter(|pair| !self.has_explicit_key(&pair.key));
        self.explicit_pairs.iter().chain(inherited)
    }

    fn default_pairs(&self) -> &[KeyValue] {
        self.default_pairs.as_deref().unwrap_or_default()
    }

    /// The pair that takes effect for `key`: the last explicit one, or else the inherited one.
    pub fn get(&self, key: &str) -> Option<&KeyValue> {
        find_last(&self.explicit_pairs, key).or_else(|| find_last(self.default_pairs(), key))
    }

    /// Like [`Self::get`] for a key with two names. An explicit pair of either name overrides an
    /// inherited one, and `key` overrides `alias`.
    pub fn get_with_alias(&self, key: &str, alias: &str) -> Option<&KeyValue> {
        [&*self.explicit_pairs, self.default_pairs()]
            .into_iter()
            .find_map(|pairs| find_last(pairs, key).or_else(|| find_last(pairs, alias)))
    }

    pub fn has_explicit_key(&self, key: &str) -> bool {
        find_last(&self.explicit_pairs, key).is_some()
    }

    /// Equal for lines with the same explicit keys in the same order.
    pub(crate) fn keys_hash(&self) -> u64 {
        self.keys_hash
    }

    /// Equal for lines that differ at most in the names and addresses of their nodes.
    pub fn attributes_hash(&self) -> u64 {
        self.attributes_hash
    }

    /// Equal for lines with the same pairs.
    pub fn content_hash(&self) -> u64 {
        self.content_hash
    }

    /// The empty span after the last explicit pair.
    pub fn end_span(&self) -> TokenSpan {
        self.last_pair().span.collapse_to_end()
    }

    /// Returns the entry with the keys that it lacks inherited from `defaults`, which comes from
    /// [`Self::into_defaults`].
    pub(crate) fn with_defaults(&self, defaults: Option<&Self>) -> Self {
        let Some(defaults) = defaults else {
            return self.clone();
        };
        Self {
            explicit_pairs: Arc::clone(&self.explicit_pairs),
            default_pairs: defaults.default_pairs.clone(),
            keys_hash: self.keys_hash,
            attributes_hash: combine_hashes([self.attributes_hash, defaults.attributes_hash]),
            content_hash: combine_hashes([self.content_hash, defaults.attributes_hash]),
        }
    }

    /// Converts a `DEFAULT` line to the argument of [`Self::with_defaults`].
    pub(crate) fn into_defaults(self) -> Self {
        Self {
            default_pairs: Some(self.pairs().skip(1).cloned().collect()),
            ..self
        }
    }
}

impl KeyValue {
    /// Whether the pair gives a name or an address of nodes.
    pub(crate) fn is_node_identity(&self) -> bool {
        NODE_IDENTITY_KEYS.iter().any(|key| self.has_key(key))
    }
}

fn find_last<'a>(pairs: &'a [KeyValue], key: &str) -> Option<&'a KeyValue> {
    pairs.iter().rfind(|pair| pair.has_key(key))
}

/// Hashes a sequence of hashes.
pub(crate) fn combine_hashes(hashes: impl IntoIterator<Item = u64>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for hash in hashes {
        hasher.write_u64(hash);
    }
    hasher.finish()
}

//! The description of one key.

use super::class::KeyClass;
use super::value_type::ValueType;
use crate::Release;
use crate::release::ReleaseRange;

#[derive(Clone, Copy, Debug)]
pub struct KeySpec {
    pub name: &'static str,
    /// Another name for the same key.
    pub alias: Option<&'static str>,
    pub value_type: ValueType,
    /// The type up to and including a release, if the type has changed.
    pub former_type: Option<(Release, ValueType)>,
    pub releases: ReleaseRange,
    pub documentation: &'static str,
    pub class: KeyClass,
    /// Whether the daemons start with this key depends on the hosts, whatever its type.
    pub is_host_dependent: bool,
}

/// Defines a key of every release.
pub(super) const fn define_key(
    name: &'static str,
    class: KeyClass,
    value_type: ValueType,
    documentation: &'static str,
) -> KeySpec {
    KeySpec {
        name,
        alias: None,
        value_type,
        releases: ReleaseRange::ALL,
        documentation,
        former_type: None,
        class,
        is_host_dependent: false,
    }
}

impl KeySpec {
    pub(super) const fn since(self, first: Release) -> Self {
        Self {
            releases: self.releases.since(first),
            ..self
        }
    }

    pub(super) const fn until(self, last: Release) -> Self {
        Self {
            releases: self.releases.until(last),
            ..self
        }
    }

    pub(super) const fn with_alias(self, alias: &'static str) -> Self {
        Self {
            alias: Some(alias),
            ..self
        }
    }

    pub(super) const fn with_type_until(self, last: Release, value_type: ValueType) -> Self {
        Self {
            former_type: Some((last, value_type)),
            ..self
        }
    }

    pub(super) const fn mark_host_dependent(self) -> Self {
        Self {
            is_host_dependent: true,
            ..self
        }
    }

    pub fn get_value_type(&self, release: Release) -> ValueType {
        match self.former_type {
            Some((last, value_type)) if release <= last => value_type,
            _ => self.value_type,
        }
    }

    /// Whether only the hosts can tell if the daemons start with `value`.
    pub fn depends_on_host(&self, value: &str) -> bool {
        let former_type = self.former_type.map(|(_, value_type)| value_type);
        self.is_host_dependent
            || self.value_type.depends_on_host(value)
            || former_type.is_some_and(|value_type| value_type.depends_on_host(value))
    }

    /// The name, then the alias.
    pub fn list_names(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        std::iter::once(self.name).chain(self.alias)
    }

    /// Slurm compares keys without regard to ASCII case.
    pub fn has_name(&self, key: &str) -> bool {
        self.name.eq_ignore_ascii_case(key)
            || self
                .alias
                .is_some_and(|alias| alias.eq_ignore_ascii_case(key))
    }
}

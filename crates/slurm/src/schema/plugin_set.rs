//! How the value of a key names plugins.

use super::word::Word;
use crate::Release;
use crate::release::ReleaseRange;

/// The releases in which a plugin type with `is_optional` needs no plugin called `none`.
const BUILT_IN_NONE_RELEASES: ReleaseRange = ReleaseRange::ALL.since(Release::V23_11);

/// The plugins of one type that Slurm ships. Their names are case-sensitive.
#[derive(Clone, Copy, Debug)]
pub struct PluginSet {
    /// The part of a plugin's full name before the slash.
    pub plugin_type: &'static str,
    pub words: &'static [Word],
    /// Slurm's error for a missing plugin, where it is the same for every name.
    pub slurm_message: Option<&'static str>,
    /// The value is a comma-separated list.
    pub is_list: bool,
    /// A name without `plugin_type` is invalid.
    pub requires_type: bool,
    /// A value that contains `none` loads no plugin.
    pub is_optional: bool,
    /// slurmctld starts without the plugin, and slurmd does not.
    pub is_slurmd_only: bool,
    /// The daemons start without the plugin, and the commands do not.
    pub is_client_only: bool,
    /// Sites commonly write plugins of this type.
    pub is_extensible: bool,
}

impl PluginSet {
    pub(super) const DEFAULT: Self = Self {
        plugin_type: "",
        words: &[],
        slurm_message: None,
        is_list: false,
        requires_type: true,
        is_optional: false,
        is_slurmd_only: false,
        is_client_only: false,
        is_extensible: false,
    };

    /// The first item of `value` that names no plugin of `release`.
    pub fn find_missing_plugin<'a>(&self, value: &'a str, release: Release) -> Option<&'a str> {
        if self.is_optional
            && BUILT_IN_NONE_RELEASES.contains(release)
            && value.to_ascii_lowercase().contains("none")
        {
            return None;
        }
        self.split_items(value).find(|item| {
            self.find_word(item)
                .is_none_or(|word| !word.releases.contains(release))
        })
    }

    /// Whether `value` names a plugin that a host may be unable to load.
    pub(super) fn depends_on_host(&self, value: &str) -> bool {
        self.split_items(value).any(|item| {
            self.find_word(item)
                .map_or(self.is_extensible, |word| word.is_host_dependent)
        })
    }

    /// The plugin of any release that `item` names.
    pub fn find_word(&self, item: &str) -> Option<&'static Word> {
        let name = match item
            .strip_prefix(self.plugin_type)
            .and_then(|rest| rest.strip_prefix('/'))
        {
            Some(name) => name,
            None if self.requires_type => return None,
            None => item,
        };
        self.words.iter().find(|word| word.text == name)
    }

    fn split_items<'a>(&self, value: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        let separators: &[char] = if self.is_list { &[','] } else { &[] };
        value.split(separators).filter(|item| !item.is_empty())
    }
}

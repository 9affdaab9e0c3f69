//! The notes and presets that an admin writes for the cluster's users.

use gresmap_slurm::secrets::mask_command;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The field names are keys of the stored JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SiteText {
    /// Plain text, with a blank line between paragraphs.
    pub notes: String,
    pub presets: Vec<Preset>,
}

/// A job that the site recommends.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preset {
    pub title: String,
    /// A job script or a command.
    pub request: String,
}

impl SiteText {
    pub fn is_empty(&self) -> bool {
        self.notes.is_empty() && self.presets.is_empty()
    }

    /// Appends the notes and the presets of `other`.
    pub fn append(&mut self, other: Self) {
        if !self.notes.is_empty() && !other.notes.is_empty() {
            self.notes += "\n\n";
        }
        self.notes += &other.notes;
        self.presets.extend(other.presets);
    }

    /// Returns a copy that has the mask in place of each secret of a preset.
    pub fn mask_secrets(&self) -> Self {
        let mut masked = self.clone();
        for preset in &mut masked.presets {
            preset.request = mask_command(&preset.request);
        }
        masked
    }

    /// Lists the paragraphs of the notes, each as one line.
    pub fn list_paragraphs(&self) -> Vec<String> {
        let lines = self.notes.lines().map(str::trim).collect_vec();
        let paragraphs = lines.split(|line| line.is_empty());
        paragraphs
            .filter(|lines| !lines.is_empty())
            .map(|lines| lines.join(" "))
            .collect()
    }
}

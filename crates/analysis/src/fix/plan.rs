//! A fix in terms of configuration keys, before it is turned into text edits.

use super::effect::FixEffect;

/// Sets or removes one key of a line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Assignment {
    pub key: &'static str,
    /// `None` removes the key.
    pub value: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ConfigEdit {
    /// Replaces a line of gres.conf with one copy for each of `variants`, so possibly with none.
    ReplaceGresLine {
        /// The line of the class's first group.
        line_index: usize,
        variants: Vec<Vec<Assignment>>,
    },
    /// Appends a line to gres.conf. The text has everything after its `NodeName=` pair.
    AddGresLine(String),
    /// Updates the nodes' lines of slurm.conf.
    UpdateNodeLine(Vec<Assignment>),
    /// Sets a global setting of slurm.conf. An empty value removes it.
    UpdateSetting { key: &'static str, value: String },
}

/// The edits of a fix for one node class, and what decides whether they are offered, and safe.
#[derive(Clone, Debug, Default)]
pub(crate) struct FixPlan {
    pub edits: Vec<ConfigEdit>,
    pub effects: Vec<FixEffect>,
    /// An edit writes a value that comes from the hardware output.
    pub uses_hardware: bool,
    /// The edited text may be right for another release.
    pub is_release_specific: bool,
}

impl FixPlan {
    /// A plan of `edits` that has `effect`.
    pub fn with_effect(edits: impl Into<Vec<ConfigEdit>>, effect: FixEffect) -> Self {
        Self {
            edits: edits.into(),
            effects: vec![effect],
            ..Self::default()
        }
    }

    /// Returns a plan with the edits of `self`, then those of `other`.
    pub fn chain(mut self, other: Self) -> Self {
        self.edits.extend(other.edits);
        self.effects.extend(other.effects);
        self.uses_hardware |= other.uses_hardware;
        self.is_release_specific |= other.is_release_specific;
        self
    }

    /// Applies `assignment` to the line of gres.conf at `index`, on top of any edit of that line.
    pub fn add_line_assignment(&mut self, index: usize, assignment: Assignment) {
        for edit in &mut self.edits {
            if let ConfigEdit::ReplaceGresLine {
                line_index,
                variants,
            } = edit
                && *line_index == index
            {
                for variant in variants {
                    variant.push(assignment.clone());
                }
                return;
            }
        }
        self.edits
            .push(ConfigEdit::update_gres_line(index, assignment));
    }

    /// Sets [`Self::uses_hardware`].
    pub fn mark_hardware_use(mut self) -> Self {
        self.uses_hardware = true;
        self
    }

    /// Sets [`Self::is_release_specific`].
    pub fn mark_release_specific(mut self) -> Self {
        self.is_release_specific = true;
        self
    }

    /// The edits of existing lines of gres.conf, which other node classes may share.
    pub fn list_line_edits(&self) -> Vec<&ConfigEdit> {
        self.edits
            .iter()
            .filter(|edit| edit.is_line_edit())
            .collect()
    }
}

impl Assignment {
    pub fn set(key: &'static str, value: impl ToString) -> Self {
        Self {
            key,
            value: Some(value.to_string()),
        }
    }

    pub fn remove(key: &'static str) -> Self {
        Self { key, value: None }
    }
}

impl ConfigEdit {
    /// Whether it edits an existing line of gres.conf.
    pub fn is_line_edit(&self) -> bool {
        matches!(self, Self::ReplaceGresLine { .. })
    }

    /// Changes one key of a line of gres.conf.
    pub fn update_gres_line(line_index: usize, assignment: Assignment) -> Self {
        Self::ReplaceGresLine {
            line_index,
            variants: vec![vec![assignment]],
        }
    }
}

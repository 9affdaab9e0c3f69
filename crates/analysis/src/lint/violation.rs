//! The result of a node rule.

use gresmap_base::ConfigFinding;

use crate::fix::FixPlan;

/// A finding about one node class, and the plan that fixes it.
#[derive(Clone, Debug)]
pub(super) struct Violation {
    pub finding: ConfigFinding,
    pub fix_title: String,
    /// It has at least one edit.
    pub fix_plan: Option<FixPlan>,
}

impl Violation {
    /// The violation has no fix plan if `fix_plan` has no edit.
    pub fn new(finding: ConfigFinding, fix_title: impl Into<String>, fix_plan: FixPlan) -> Self {
        if fix_plan.edits.is_empty() {
            return Self::without_plan(finding);
        }
        Self {
            finding,
            fix_title: fix_title.into(),
            fix_plan: Some(fix_plan),
        }
    }

    pub fn without_plan(finding: ConfigFinding) -> Self {
        Self {
            finding,
            fix_title: String::new(),
            fix_plan: None,
        }
    }
}

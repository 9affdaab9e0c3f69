//! Every rule with its documentation, by category.

use gresmap_base::Rule;
use gresmap_input::logs::find_pattern;
use gresmap_slurm::config::rules::CONFLICTING_SETTINGS;
use gresmap_slurm::schema::CONFLICTS;
use itertools::Itertools;

use super::{
    capacity, inventory, mig_constraint, missing_input, nodes, prediction, settings, snapshot,
    suppression, unmatched_lines,
};

/// A section of the manual's list of rules.
pub struct RuleCategory {
    pub title: &'static str,
    /// Each rule with its documentation, in Markdown whose first paragraph is a summary. Sorted by
    /// rule name.
    pub rule_docs: Vec<(Rule, String)>,
}

impl RuleCategory {
    fn new(title: &'static str, modules: &[&[(Rule, &str)]]) -> Self {
        let mut rule_docs = Vec::new();
        for &(rule, documentation) in modules.iter().copied().flatten() {
            let unindented = documentation
                .lines()
                .map(|line| format!("{}\n", line.trim_start()));
            rule_docs.push((rule, unindented.collect()));
        }
        rule_docs.sort_by_key(|(rule, _)| rule.name);
        Self { title, rule_docs }
    }
}

/// The names of the rules about `message`, which is one of Slurm's or a part of one: the rule of
/// its log pattern and those that can cause it, or else the rules whose documentation quotes it.
pub fn find_rules_by_message(message: &str) -> Vec<&'static str> {
    if let Some(pattern) = find_pattern(message) {
        return [&[pattern.rule.name], pattern.cause_rules].concat();
    }
    let normalize_text = |text: &str| text.split_whitespace().join(" ").to_lowercase();
    let message = normalize_text(message);
    let mut names = Vec::new();
    if CONFLICTS.iter().any(|conflict| {
        !conflict.slurm_message.is_empty()
            && message.contains(&normalize_text(conflict.slurm_message))
    }) {
        return vec![CONFLICTING_SETTINGS.name];
    }
    for (rule, documentation) in list_categories()
        .into_iter()
        .flat_map(|category| category.rule_docs)
    {
        let documentation = normalize_text(&documentation);
        let mut quotes = documentation.split('`').skip(1).step_by(2);
        // A single word is a key or a value, not a message.
        let is_match = |quote: &str| {
            (quote.contains(' ') && message.contains(quote))
                || (message.contains(' ') && quote.contains(&message))
        };
        if quotes.any(is_match) {
            names.push(rule.name);
        }
    }
    names
}

pub fn list_categories() -> Vec<RuleCategory> {
    vec![
        RuleCategory::new(
            "The files",
            &[
                gresmap_slurm::config::rules::RULE_DOCS,
                capacity::RULE_DOCS,
                unmatched_lines::RULE_DOCS,
                mig_constraint::RULE_DOCS,
                settings::RULE_DOCS,
                super::later_features::RULE_DOCS,
                suppression::RULE_DOCS,
            ],
        ),
        RuleCategory::new(
            "What the daemons refuse or log",
            &[gresmap_slurm::registration::rules::RULE_DOCS],
        ),
        RuleCategory::new(
            "Root causes, and what Slurm accepts in silence",
            nodes::RULE_DOCS,
        ),
        RuleCategory::new(
            "Logs and the live cluster",
            &[
                gresmap_input::logs::rules::RULE_DOCS,
                snapshot::RULE_DOCS,
                crate::model::dynamic_nodes::RULE_DOCS,
                prediction::RULE_DOCS,
            ],
        ),
        RuleCategory::new(
            "The input and the hardware",
            &[
                gresmap_hardware::rules::RULE_DOCS,
                crate::inventory::RULE_DOCS,
                crate::mig::RULE_DOCS,
                gresmap_input::mig_plan::RULE_DOCS,
                crate::inventory::plans::RULE_DOCS,
                gresmap_input::file_faults::RULE_DOCS,
                gresmap_input::paste_errors::RULE_DOCS,
                gresmap_input::selection::rules::RULE_DOCS,
                inventory::RULE_DOCS,
                missing_input::RULE_DOCS,
            ],
        ),
    ]
}

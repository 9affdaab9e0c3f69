//! Formats the report of a configuration edit or a Slurm upgrade.

use super::layout::{format_bullet_list, format_numbered_list};
use crate::report::{Comparison, NodeChange, RolloutAction};

/// Formats the summary, the changed nodes and each non-empty list of `comparison`.
pub fn format_comparison(comparison: &Comparison) -> String {
    let mut blocks = vec![format!("{}\n", comparison.summary)];
    blocks.extend(comparison.nodes.iter().map(format_node_change));
    for (heading, items) in [
        ("Settings", &comparison.settings),
        ("New findings", &comparison.new_findings),
        ("Jobs that slurmctld ends", &comparison.killed_jobs),
        ("Requests placed differently", &comparison.placements),
    ] {
        if !items.is_empty() {
            blocks.push(format_bullet_list(heading, items));
        }
    }
    if !comparison.rollout.is_empty() {
        let actions: Vec<String> = comparison.rollout.iter().map(format_action).collect();
        let release = comparison.release;
        let steps = format_numbered_list(&actions);
        blocks.push(format!("On Slurm {release}, in this order:\n{steps}"));
    } else {
        blocks.push(format!("Answers are for Slurm {}.\n", comparison.release));
    }
    if !comparison.assumptions.is_empty() {
        blocks.push(format_bullet_list("Assumed", &comparison.assumptions));
    }
    blocks.join("\n")
}

/// Puts each command on a line of its own, from which it can be copied.
fn format_action(action: &RolloutAction) -> String {
    let mut text = action.description.clone();
    for command in &action.commands {
        text += &format!("\n     {command}");
    }
    text
}

fn format_node_change(change: &NodeChange) -> String {
    let mut block = format!(
        "{}: {} -> {}\n",
        change.nodes, change.slurm_state_before, change.slurm_state_after
    );
    let details = change
        .differences
        .iter()
        .chain(&change.reason)
        .chain(&change.job_impact);
    block.extend(details.map(|detail| format!("  {detail}\n")));
    block
}

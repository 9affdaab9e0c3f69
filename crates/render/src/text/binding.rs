//! Formats the report of a binding.

use gresmap_simulation::binding::WRAPPER_PATH;

use super::layout::format_table;
use crate::report::{Binding, RANK_HEADINGS};

/// The lines after the table start with `-` for a reason, `!` for a shortfall and `?` for a note.
pub fn format_binding(binding: &Binding) -> String {
    let mut output = format!(
        "{}\n\nFor {}. The tasks on {}:\n",
        binding.request, binding.nodes, binding.node
    );
    let ranks = binding.ranks.iter().enumerate();
    output += &format_table(
        &RANK_HEADINGS,
        ranks.map(|(index, rank)| rank.format_cells(index)),
    );
    for (mark, lines) in [
        ('-', &binding.reasons),
        ('!', &binding.shortfalls),
        ('?', &binding.notes),
    ] {
        for line in lines {
            output += &format!("  {mark} {line}\n");
        }
    }
    if let Some(wrapper) = &binding.wrapper {
        output += &format!("\nSave this as {WRAPPER_PATH}, and make it executable:\n\n{wrapper}");
    }
    output
}

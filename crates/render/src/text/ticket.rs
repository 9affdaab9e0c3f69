//! Formats the report of a pending or refused job.

use gresmap_base::format_count;

use crate::report::Ticket;

/// The number of tickets in the text of `check`.
const MAX_SUMMARIZED_TICKETS: usize = 10;

/// Formats `ticket` as an answer to its user. Lines are not wrapped, since a ticket system does that.
pub(crate) fn format_reply(ticket: &Ticket) -> String {
    let mut blocks = vec![format!("{}\n", ticket.headline)];
    if !ticket.explanation.is_empty() {
        let paragraphs = ticket.explanation.iter();
        blocks.push(paragraphs.map(|text| format!("- {text}\n")).collect());
    }
    if let Some(correction) = &ticket.correction {
        blocks.push(format!("{}\n", correction.sentence));
        // A script is not indented, because sbatch reads only directives in the first column.
        let indent = if correction.is_script { "" } else { "    " };
        blocks.push(format!("{indent}{}\n", correction.request.trim_end()));
    }
    if !ticket.commands.is_empty() {
        blocks.push("This shows more:\n".to_owned());
        let commands = ticket.commands.iter();
        blocks.push(commands.map(|text| format!("    {text}\n")).collect());
    }
    blocks.extend(ticket.caveat.iter().map(|text| format!("{text}\n")));
    blocks.join("\n")
}

/// Lists the first of `tickets`, out of `total_count`. Returns `None` if there are none.
pub fn format_ticket_list(tickets: &[Ticket], total_count: usize) -> Option<String> {
    let mut text = String::from("Pending and refused jobs:\n");
    for ticket in tickets.iter().take(MAX_SUMMARIZED_TICKETS) {
        text += &format!("  {}\n", ticket.headline);
        if let Some(paragraph) = ticket.explanation.first() {
            text += &format!("    {paragraph}\n");
        }
        if !ticket.commands.is_empty() {
            text += &format!("    See: {}\n", ticket.commands.join("; "));
        }
    }
    if let Some(other_count @ 1..) = total_count.checked_sub(MAX_SUMMARIZED_TICKETS) {
        text += &format!("  And {}.\n", format_count(other_count, "other job"));
    }
    (!tickets.is_empty()).then(|| text + "  `gresmap why JOBID` explains one in full.\n")
}

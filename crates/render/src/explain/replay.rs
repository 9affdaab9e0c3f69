//! Formats what a replay does not model, and the records that it could not follow exactly.

use gresmap_base::format_count;
use gresmap_simulation::replay::{RecordCounts, ReplayOutcome};

pub(crate) fn list_replay_notes(outcome: &ReplayOutcome) -> Vec<String> {
    let mut notes = vec![
        "The replay has no queue and predicts no waits: each job starts at its recorded time. An \
         idle or stranded GPU may have had no job waiting for it."
            .to_owned(),
        "sacct does not record outages or reservations, so their GPUs count as idle.".to_owned(),
    ];
    if outcome.after.is_some() {
        notes.push(
            "A job that does not fit is left out, and not delayed. sacct does not record options, \
             so a job is taken to have left its CPUs or memory to a default if it has exactly what \
             that default gives."
                .to_owned(),
        );
    }
    notes.extend(list_record_notes(&outcome.counts));
    notes
}

fn list_record_notes(counts: &RecordCounts) -> Vec<String> {
    let mut notes = Vec::new();
    if counts.with_gpus == 0 {
        notes.push(
            "No job has a GPU in `AllocTRES`. Unless `AccountingStorageTRES` has `gres/gpu`, sacct \
             records none, and GPUs that were used count as idle or stranded."
                .to_owned(),
        );
    }
    if let Some(line_number) = counts.invalid_line_numbers.first() {
        let rows = format_count(counts.invalid_line_numbers.len(), "row");
        notes.push(format!(
            "Left out as unreadable: {rows} of sacct's output, the first on line {line_number}."
        ));
    }
    let subjects = [
        (
            counts.with_unknown_nodes,
            "Left out on the nodes that the configuration lacks",
        ),
        (
            counts.without_nodes,
            "Placed on the first nodes that fit, for want of a whole `NodeList`",
        ),
        (
            counts.conflicting,
            "Given only what was free, since the configuration has changed, jobs were suspended, \
             or a job's nodes had unequal shares",
        ),
        (counts.running, "Still running, and counted until the end"),
    ];
    for (count, subject) in subjects {
        if count > 0 {
            notes.push(format!("{subject}: {}.", format_count(count, "job")));
        }
    }
    notes
}

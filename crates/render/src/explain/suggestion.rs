//! Formats a suggested edit of a request.

use gresmap_simulation::suggest::{Improvement, RequestEdit, Suggestion};
use gresmap_simulation::warnings::WarningKind;
use gresmap_slurm::Cluster;
use itertools::Itertools;

use super::outcome::format_hostlist;
use super::shortage::join_with_and;

/// Formats the edit of `suggestion` and its benefit as one sentence.
pub fn format_suggestion(suggestion: &Suggestion, cluster: &Cluster) -> String {
    let benefit = match &suggestion.improvement {
        Improvement::Runs => format!(
            "it runs on {}",
            format_hostlist(suggestion.outcome.grants(), cluster)
        ),
        Improvement::ResolvesWarnings(kinds) => {
            kinds.iter().copied().map(describe_resolution).join(" and ")
        }
    };
    format!(
        "{}, {benefit}.",
        format_edits(std::slice::from_ref(&suggestion.edit))
    )
}

/// Formats `edits` as the start of a sentence.
pub fn format_edits(edits: &[RequestEdit]) -> String {
    let text = join_with_and(edits.iter().map(format_edit));
    text.replacen('w', "W", 1)
}

fn format_edit(edit: &RequestEdit) -> String {
    match edit {
        RequestEdit::Add(option) => format!("with `{option}`"),
        RequestEdit::Remove(option) => format!("without `{option}`"),
        RequestEdit::Replace { old, new } => format!("with `{new}` in place of `{old}`"),
        RequestEdit::AddToSteps(option) => format!("with `{option}` on each `srun`"),
    }
}

fn describe_resolution(kind: WarningKind) -> &'static str {
    match kind {
        WarningKind::ShortOfGpus | WarningKind::LostGpu => "it gets every GPU that it asks for",
        WarningKind::HiddenPeers => "its tasks can open each other's GPUs",
        WarningKind::WrongVariable => "each task's variables list its GPUs",
        WarningKind::FarGpus => "its cores are beside its GPUs",
        WarningKind::NoNvlink => "every pair of its GPUs has NVLink",
        WarningKind::StrandedGpus => "the other GPUs stay usable",
        WarningKind::LauncherMismatch
        | WarningKind::ManualDevices
        | WarningKind::IdleGpus
        | WarningKind::FewCpus
        | WarningKind::LowMemory
        | WarningKind::FarNic => "its resources suit its script",
    }
}

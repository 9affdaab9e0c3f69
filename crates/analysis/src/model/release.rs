//! Selects the release that the answers are for, and says why.

use gresmap_base::Finding;
use gresmap_slurm::config::ReleaseEvidence;
use gresmap_slurm::config::rules::RELEASE_INFERRED;
use gresmap_slurm::{Release, ReleaseBasis, ReleaseSelection};
use itertools::Itertools;

pub(super) struct ReleaseChoice {
    pub selection: ReleaseSelection,
    pub assumptions: Vec<String>,
    /// The warning that the default release would not accept the input.
    pub finding: Option<Finding>,
}

/// `requested` is the user's choice, and `version` is the Slurm version that the input names.
pub(super) fn choose_release(
    requested: Option<Release>,
    version: Option<&str>,
    evidence: &[ReleaseEvidence],
) -> ReleaseChoice {
    let named = ReleaseSelection::new(requested, version);
    let mut choice = ReleaseChoice {
        selection: named,
        assumptions: Vec::from_iter(describe_version(requested, version)),
        finding: None,
    };
    let Some(conflict) = find_conflict(evidence, named.release) else {
        return choice;
    };
    let mut fitting_releases = Release::ALL.to_vec();
    fitting_releases.retain(|&release| find_conflict(evidence, release).is_none());
    choice.selection = named.infer_from(&fitting_releases);

    let contradiction = format!(
        "The input has {}, which Slurm {} does not.",
        conflict.subject, named.release
    );
    let fit = describe_fit(&fitting_releases, conflict, evidence);
    if choice.selection.basis == ReleaseBasis::Inferred {
        let release = choice.selection.release;
        choice.assumptions.push(format!(
            "The answers are for Slurm {release}, since the input has {}. {fit}",
            conflict.subject
        ));
        let message = format!(
            "{contradiction} It was checked as {release}. \
             Name your release with `--slurm` or on the page: on {}, this is a mistake.",
            named.release
        );
        choice.finding = Some(
            RELEASE_INFERRED
                .create_finding(message)
                .with_span(conflict.span),
        );
    } else {
        choice.assumptions.push(format!("{contradiction} {fit}"));
    }
    choice
}

fn find_conflict(evidence: &[ReleaseEvidence], release: Release) -> Option<&ReleaseEvidence> {
    evidence
        .iter()
        .find(|item| !item.releases.contains(&release))
}

/// `fitting_releases` is newest first.
fn describe_fit(
    fitting_releases: &[Release],
    conflict: &ReleaseEvidence,
    evidence: &[ReleaseEvidence],
) -> String {
    if !fitting_releases.is_empty() {
        let releases = fitting_releases.iter().rev().join(", ");
        return format!("Its keys and values fit {releases}.");
    }
    let other = find_conflict(evidence, conflict.releases[0]).unwrap_or(conflict);
    format!("No release fits, since it also has {}.", other.subject)
}

fn describe_version(requested: Option<Release>, version: Option<&str>) -> Option<String> {
    let version = version?;
    let nearest = Release::resolve_version(version)?;
    let is_modelled = version.parse() == Ok(nearest);
    let assumption = match requested {
        Some(requested) if requested != nearest => format!(
            "The answers are for Slurm {requested}, as chosen, but the input comes from {version}."
        ),
        Some(_) if is_modelled => return None,
        None if is_modelled => {
            format!("The answers are for Slurm {nearest}, since the input comes from {version}.")
        }
        _ => format!(
            "The input comes from Slurm {version}, which gresmap does not model. \
             The answers are for {nearest}, the nearest."
        ),
    };
    Some(assumption)
}

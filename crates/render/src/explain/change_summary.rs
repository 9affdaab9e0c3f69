//! The headline and the assumptions of a configuration edit or a Slurm upgrade.

use gresmap_base::format_count;
use gresmap_simulation::compare::{
    ChangeAssumption, ChangeImpact, JobLoss, NodeEffect, Side, UncheckedInput,
};
use gresmap_slurm::schema::ConfigKind;
use itertools::Itertools;

use super::change::format_fail_reason;

/// What happens to the nodes of each effect, the most harmful first.
const NODE_CLAUSES: [(NodeEffect, &str); 9] = [
    (NodeEffect::LeavesService, "would go out of service"),
    (NodeEffect::Removed, "would be removed"),
    (
        NodeEffect::SlurmdExits,
        "already out of service would lose slurmd too",
    ),
    (
        NodeEffect::AddedFailing,
        "would be added but fail to register",
    ),
    (NodeEffect::Unchecked, "cannot be checked without gres.conf"),
    (NodeEffect::Added, "would be added"),
    (
        NodeEffect::AddedOutOfService,
        "would be added but take no jobs",
    ),
    (NodeEffect::ReturnsToService, "would return to service"),
    (
        NodeEffect::StaysOutOfService,
        "already out of service would stay so",
    ),
];

pub(crate) fn format_impact_summary(impact: &ChangeImpact) -> String {
    if impact.has_fatal_error && impact.had_fatal_error {
        return String::from(
            "slurmctld would not start, and does not now either. `gresmap check` gives the cause.",
        );
    }
    if impact.has_fatal_error {
        return String::from("slurmctld would not start.");
    }
    let mut clauses = list_node_clauses(impact);
    clauses.extend(list_job_clauses(impact));
    clauses.extend(impact.unchecked_inputs.iter().map(format_unchecked_input));
    if impact.count_cluster_errors() > 0 {
        let errors = format_count(impact.count_cluster_errors(), "new error");
        clauses.push(format!("the files have {errors}"));
    }
    if !impact.setting_changes.is_empty() {
        let settings = format_count(impact.setting_changes.len(), "setting");
        clauses.push(format!("{settings} would change"));
    }
    if !impact.placement_changes.is_empty() {
        let requests = format_count(impact.placement_changes.len(), "request");
        clauses.push(format!("{requests} would be placed differently"));
    }
    if clauses.is_empty() {
        clauses.push(format_unchanged_nodes(&impact.changed_files));
    }
    if !impact.intermediate_releases.is_empty() {
        let releases = impact.intermediate_releases.iter().join(" and ");
        clauses.push(format!("the upgrade must go through {releases}"));
    }
    let mut summary = clauses.join("; ") + ".";
    if let Some(first_letter) = summary.get_mut(..1) {
        first_letter.make_ascii_uppercase();
    }
    summary
}

fn list_node_clauses(impact: &ChangeImpact) -> Vec<String> {
    let mut clauses = Vec::new();
    for (effect, predicate) in NODE_CLAUSES {
        let node_count = impact.count_nodes(effect);
        if node_count > 0 {
            clauses.push(format!("{} {predicate}", format_count(node_count, "node")));
        }
    }
    let modified_count = impact.count_nodes(NodeEffect::Modified);
    if modified_count > 0 {
        let nodes = format_count(modified_count, "node");
        if impact.is_safe() {
            clauses.push(format!("{nodes} would change, and none go out of service"));
        } else {
            clauses.push(format!("{nodes} would change"));
        }
    }
    clauses
}

fn list_job_clauses(impact: &ChangeImpact) -> Vec<String> {
    let mut clauses = Vec::new();
    if !impact.killed_jobs.is_empty() {
        let jobs = format_count(impact.killed_jobs.len(), "job");
        clauses.push(format!("{jobs} would be ended"));
    }
    // A loss of every job includes all others.
    let mut losses = impact.job_losses.iter();
    let losses = match losses.find(|loss| matches!(loss, JobLoss::All(_))) {
        Some(loss) => std::slice::from_ref(loss),
        None => &impact.job_losses,
    };
    for loss in losses {
        clauses.push(match loss {
            JobLoss::All(reason) => format!(
                "every running job would be ended, because {}",
                format_fail_reason(reason)
            ),
            JobLoss::SavedState(setting) => format!(
                "every job would be lost unless the saved state is migrated to the new `{}`",
                setting.key()
            ),
            JobLoss::Partition(name) => format!("the jobs of partition `{name}` would be ended"),
            JobLoss::Nodes { node_count } => format!(
                "jobs that run on {} would be ended",
                format_count(*node_count, "node")
            ),
        });
    }
    clauses
}

fn format_unchecked_input(input: &UncheckedInput) -> String {
    match input {
        UncheckedInput::Includes { file_count } => format!(
            "the new side lacks {}",
            format_count(*file_count, "included file")
        ),
        UncheckedInput::Excerpt => String::from(
            "the new slurm.conf has neither `ClusterName` nor `SlurmctldHost`, so slurmctld would \
             not start if it is the whole file",
        ),
        UncheckedInput::Switches => "no topology.conf gives topology/tree a switch".into(),
    }
}

fn format_unchanged_nodes(changed_files: &[ConfigKind]) -> String {
    if changed_files.is_empty() {
        return "no node would change".into();
    }
    let files = changed_files
        .iter()
        .map(|file| file.file_name())
        .join(" and ");
    format!("no node would change with the new {files}")
}

pub(crate) fn format_change_assumption(assumption: &ChangeAssumption) -> String {
    match assumption {
        ChangeAssumption::FromAnalysis { side, sentence } => match side {
            Side::Before => format!("Before: {sentence}"),
            Side::After => format!("After: {sentence}"),
            Side::Both => sentence.clone(),
        },
        ChangeAssumption::FileUnchanged(name) => {
            format!("The new side has no {name}, so that of the old side is taken to be unchanged.")
        }
        ChangeAssumption::FileAbsent { file, side } => {
            let name = file.file_name();
            match side {
                Side::Before => format!("The old files have no {name}, so it is taken to be new."),
                Side::After | Side::Both => {
                    format!("The new files have no {name}, so it is taken to be deleted.")
                }
            }
        }
        ChangeAssumption::FileUnknown { file, side } => format_unknown_file(*file, *side),
        ChangeAssumption::FilesNotCompared(names) => format!(
            "These files are not compared, and are taken to be unchanged: {}.",
            names.join(", ")
        ),
        ChangeAssumption::IncludeUnchanged(path) => {
            format!("The included `{path}` was not given, and is taken to be unchanged.")
        }
        ChangeAssumption::IncludeUnknown(path) => {
            format!("The new side includes `{path}`, which is missing and so is not checked.")
        }
        ChangeAssumption::HardwareUnchanged => {
            "The hardware output of one side is taken to hold for the other too.".into()
        }
        ChangeAssumption::HardwareUnknown { hostlist } => format!(
            "No hardware output was given for `{hostlist}`, which are taken to have the CPUs, \
             memory and GPUs of the new files."
        ),
        ChangeAssumption::OmittedSettingsUnchanged => String::from(
            "One side has only a part of slurm.conf. The settings that it omits are taken to be \
             unchanged.",
        ),
        ChangeAssumption::NotConfigless => String::from(
            "The cluster is taken not to be configless. If it is, install the files on the \
             controller only.",
        ),
        ChangeAssumption::JobsUnknown => String::from(
            "The nodes are taken to have running jobs. The output of `scontrol -d show job` and \
             `scontrol show node` settles it.",
        ),
        ChangeAssumption::JobsComplete => "The given jobs are taken to be all that run.".into(),
        ChangeAssumption::StagesUnchecked(releases) => format!(
            "The files are taken to work on {} too. Compare with each before you start.",
            releases.iter().join(" and ")
        ),
    }
}

fn format_unknown_file(file: ConfigKind, side: Side) -> String {
    let name = file.file_name();
    match side {
        Side::Before => format!(
            "The old {name} was not given. It is taken to work, and its edits are not listed."
        ),
        Side::After => format!("The new {name} was not given, so it is not checked."),
        Side::Both => format!(
            "Neither side has {name} for some or all nodes. It is taken to work and to be \
             unchanged, and to cover any new node."
        ),
    }
}

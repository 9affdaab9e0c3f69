//! What a comparison takes to be true because the input does not say.

use gresmap_analysis::Analysis;
use gresmap_slurm::Release;
use gresmap_slurm::schema::ConfigKind;

use super::keys::KeyCoverage;
use super::node_change::{NodeSetChange, format_hostlist, list_nodes_where};
use crate::timeline::Timeline;

/// The sides of a comparison to which something applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
    Both,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangeAssumption {
    /// One of [`Analysis::assumptions`].
    FromAnalysis { side: Side, sentence: String },
    /// The new side lacks the file of this name, and is given that of the old side.
    FileUnchanged(String),
    /// The complete set of files of `side` lacks one that the other side has.
    FileAbsent { file: ConfigKind, side: Side },
    /// The file of `side` was not given, so it is not compared.
    FileUnknown { file: ConfigKind, side: Side },
    /// These files are for another daemon or plugin, so their edits are not compared.
    FilesNotCompared(Vec<String>),
    /// Neither side has the file that both include by this path.
    IncludeUnchanged(String),
    /// Only the new side lacks the file that it includes by this path.
    IncludeUnknown(String),
    /// Only the other side has hardware output.
    HardwareUnchanged,
    /// These nodes are new or get more resources, and their hardware was not given.
    HardwareUnknown { hostlist: String },
    /// One side gives only some settings, and the others are taken to be unchanged.
    OmittedSettingsUnchanged,
    /// slurm.conf is an excerpt that does not say whether the cluster is configless.
    NotConfigless,
    /// The change ends some jobs, and no running job was given.
    JobsUnknown,
    /// The change ends some jobs, and only those that were given are taken to run.
    JobsComplete,
    /// The files were not checked against these releases, through which the upgrade goes.
    StagesUnchecked(Vec<Release>),
}

/// Lists the assumptions of each analysis, and the files that the comparison lacks.
pub(super) fn list_input_assumptions(before: &Analysis, after: &Analysis) -> Vec<ChangeAssumption> {
    let mut assumptions = Vec::new();
    let mut add_sentence = |side, sentence: &String| {
        let sentence = sentence.clone();
        assumptions.push(ChangeAssumption::FromAnalysis { side, sentence });
    };
    for sentence in &before.assumptions {
        let is_shared = after.assumptions.contains(sentence);
        add_sentence(if is_shared { Side::Both } else { Side::Before }, sentence);
    }
    for sentence in &after.assumptions {
        if !before.assumptions.contains(sentence) {
            add_sentence(Side::After, sentence);
        }
    }

    for file in [ConfigKind::Gres, ConfigKind::Cgroup, ConfigKind::Topology] {
        let side = match (lacks_file(before, file), lacks_file(after, file)) {
            (true, true) if file == ConfigKind::Gres => Side::Both,
            (true, false) if has_file(after, file) => Side::Before,
            (false, true) if file == ConfigKind::Gres || has_file(before, file) => Side::After,
            _ => continue,
        };
        assumptions.push(ChangeAssumption::FileUnknown { file, side });
    }
    for path in &after.missing_includes {
        if before.missing_includes.contains(path) {
            assumptions.push(ChangeAssumption::IncludeUnchanged(path.clone()));
        } else {
            assumptions.push(ChangeAssumption::IncludeUnknown(path.clone()));
        }
    }
    if KeyCoverage::for_settings(before, after) != KeyCoverage::COMPLETE {
        assumptions.push(ChangeAssumption::OmittedSettingsUnchanged);
    }
    assumptions
}

/// Lists what is assumed about the hardware and the jobs of the nodes that change.
pub(super) fn list_node_assumptions(
    changes: &[NodeSetChange],
    timeline: &Timeline,
    has_unknown_jobs: bool,
) -> Vec<ChangeAssumption> {
    let mut assumptions = Vec::new();
    let grown_nodes = list_nodes_where(changes, |change| change.edits.exceeds_known_hardware);
    if let Some(hostlist) = format_hostlist(grown_nodes) {
        assumptions.push(ChangeAssumption::HardwareUnknown { hostlist });
    }
    let has_running_jobs = timeline.jobs.iter().any(|job| !job.allocations.is_empty());
    if has_unknown_jobs {
        assumptions.push(ChangeAssumption::JobsUnknown);
    } else if has_running_jobs && changes.iter().any(|change| change.job_failure.is_some()) {
        assumptions.push(ChangeAssumption::JobsComplete);
    }
    assumptions
}

/// Whether a file of this kind is in the input of `analysis`.
pub(super) fn has_file(analysis: &Analysis, file: ConfigKind) -> bool {
    let statements = &analysis.cluster.slurm_conf.statements;
    match file {
        ConfigKind::Slurm => analysis.has_node_definitions(),
        ConfigKind::Gres => analysis.has_gres_conf,
        ConfigKind::Cgroup => statements.cgroup.is_some(),
        ConfigKind::Topology => statements.topology.is_some(),
        ConfigKind::TopologyYaml => statements.topology_yaml.is_some(),
    }
}

/// Only a node with GRES lacks gres.conf.
fn lacks_file(analysis: &Analysis, file: ConfigKind) -> bool {
    if file != ConfigKind::Gres {
        return !has_file(analysis, file);
    }
    let cluster = &analysis.cluster;
    cluster.classes.iter().any(|class| {
        let definition = &cluster.slurm_conf.node_definitions[class.definition_index];
        !definition.gres.is_empty() && cluster.gres_line_indexes(class).is_none()
    })
}

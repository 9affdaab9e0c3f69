//! The definition of nodes with a MIG plan, for a fix and for the what-if.

use std::slice;

use gresmap_slurm::Release;
use gresmap_slurm::config::GresItem;
use itertools::Itertools;

use super::autodetect::{find_autodetect_blocker, select_autodetect_mode};
use super::gres_lines::build_gres_lines;
use super::line::GeneratedLine;
use super::options::{GeneratorOptions, GresConfStyle};
use super::plan::build_plans;
use super::planned::select_cluster_sockets;
use super::planned_modes::build_shard_lines;
use super::target::{ExistingFiles, GenerationTarget};

/// Each line is without its `NodeName=`.
pub(crate) struct PlannedDefinition {
    /// The value of `Gres=`.
    pub gres: Vec<GresItem>,
    /// The lines of the GPUs and their shards. `None` if the input does not determine them.
    pub all_lines: Option<Vec<String>>,
    /// `None` if the input does not determine them.
    pub shard_lines: Option<Vec<String>>,
    /// A gres.conf with assumed minor numbers, for the what-if only. `None` if AutoDetect would
    /// not be correct.
    pub assumed_gres_conf: Option<String>,
}

pub(crate) fn define_planned_nodes(
    target: &GenerationTarget,
    files: &ExistingFiles,
    release: Release,
) -> Option<PlannedDefinition> {
    let options = GeneratorOptions {
        style: GresConfStyle::AutoDetect,
        ..GeneratorOptions::default()
    };
    let targets = slice::from_ref(target);
    let options = select_cluster_sockets(targets, files.slurm_conf, release, options);
    let plan = build_plans(targets, files.slurm_conf, release, &options).pop()?;
    if plan.keeps_existing_gpus {
        return None;
    }
    let blocker = find_autodetect_blocker(&plan, files, &options);
    let generated = build_gres_lines(&plan, blocker, &options);
    let machine = target.machine;
    let known_minors: Vec<_> = machine.gpus.iter().map(|gpu| gpu.minor).collect();
    let assumed_minors: Vec<_> = machine.assume_minors().into_iter().map(Some).collect();
    let mut assumed_lines = vec![format!("AutoDetect={}", select_autodetect_mode(&plan))];
    assumed_lines.extend(list_settings(build_shard_lines(&plan, &assumed_minors))?);
    Some(PlannedDefinition {
        all_lines: list_settings(generated.lines).filter(|_| generated.is_complete),
        shard_lines: list_settings(build_shard_lines(&plan, &known_minors)),
        assumed_gres_conf: blocker.is_none().then(|| assumed_lines.iter().join("\n")),
        gres: plan.gres,
    })
}

/// Returns `None` if one of `lines` is incomplete.
fn list_settings(lines: Vec<GeneratedLine>) -> Option<Vec<String>> {
    let mut settings = Vec::new();
    for line in lines {
        match line {
            GeneratedLine::Comment(_) => {}
            GeneratedLine::Setting(text) => settings.push(text),
            GeneratedLine::IncompleteSetting(_) => return None,
        }
    }
    Some(settings)
}

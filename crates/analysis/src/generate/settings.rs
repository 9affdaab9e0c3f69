//! The settings of slurm.conf that the generated nodes need in order to register.

use gresmap_slurm::config::{SelectType, SlurmConf};
use itertools::Itertools;

use super::job_defaults::add_gpu_defaults;
use super::options::GeneratorOptions;
use super::plan::GenerationPlan;
use super::setting::{Setting, SettingList};
use super::skipped_nodes::{iter_written_gres, withhold_defaults};

pub(super) fn list_required_settings(
    slurm_conf: &SlurmConf,
    plans: &[GenerationPlan],
    options: &GeneratorOptions,
) -> SettingList {
    let mut list = SettingList::default();
    let gres_types = format_gres_types(slurm_conf, plans);
    let existing_types = slurm_conf.setting("GresTypes");
    list.push(Setting::new("GresTypes", gres_types, existing_types));
    list.push(build_select_type(slurm_conf));
    list.settings
        .extend(build_slurmd_parameters(slurm_conf, options));
    if options.writes_gpu_defaults {
        add_gpu_defaults(&mut list, slurm_conf, plans);
        withhold_defaults(&mut list, plans);
    }
    list
}

fn format_gres_types(slurm_conf: &SlurmConf, plans: &[GenerationPlan]) -> String {
    let mut names = vec!["gpu"];
    names.extend(slurm_conf.gres_types.iter().map(String::as_str));
    names.extend(iter_written_gres(plans).map(|item| item.name.as_str()));
    names.into_iter().unique().join(",")
}

fn build_select_type(slurm_conf: &SlurmConf) -> Setting {
    let existing = slurm_conf.setting("SelectType");
    let setting = Setting::new("SelectType", "select/cons_tres", existing)
        .with_comment("--gpus and its relatives need cons_tres.");
    match slurm_conf.policy.select_type {
        SelectType::ConsTres => setting.mark_implied(true),
        SelectType::ConsRes => setting.with_effect("New jobs may be placed differently."),
        SelectType::Linear => {
            setting.with_effect("That ends every running job, and jobs then share nodes.")
        }
    }
}

fn build_slurmd_parameters(slurm_conf: &SlurmConf, options: &GeneratorOptions) -> Option<Setting> {
    let existing = slurm_conf.setting("SlurmdParameters");
    let parameters = match options.socket_unit {
        Some(unit) => unit.format_slurmd_parameters(slurm_conf),
        None => existing?.value.to_string(),
    };
    if parameters.is_empty() && existing.is_none() {
        return None;
    }
    let effect = "It changes what a socket is on every node, and a node whose line does not match \
                  can be drained.";
    Some(Setting::new("SlurmdParameters", parameters, existing).with_effect(effect))
}

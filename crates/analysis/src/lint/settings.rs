//! Cluster-wide settings that keep GPUs from working as users expect.

use gresmap_base::{ConfigFinding, Edit, Fix};
use gresmap_slurm::config::{SelectType, SlurmConf};

use super::later_features::check_later_features;
use crate::generate::add_core_parameter;
use crate::model::Analysis;

gresmap_base::rules! {
    /// The cluster has GPUs, and `SelectType` is not `select/cons_tres`.
    ///
    /// `--gres` works, but `--gpus`, `--gpus-per-task` and their relatives are refused. Under `select/cons_res` a job
    /// is also held to its GPUs' cores. The fix changes the plugin. Coming from `select/linear`, that ends every
    /// running job.
    NEEDS_CONS_TRES = "needs-cons-tres", Warning;

    /// Nothing stops a job from using GPUs that it was not given.
    ///
    /// Without `ConstrainDevices=yes` in cgroup.conf, and `task/cgroup` to enforce it, only `CUDA_VISIBLE_DEVICES`
    /// keeps jobs apart. It then holds node-wide numbers, which are out of range in a container that has only the job's
    /// GPUs. The fix sets it, where cgroup.conf was given.
    DEVICES_UNCONSTRAINED = "devices-unconstrained", Advice;
}

const UNCONSTRAINED_EFFECT: &str = "so a job can open GPUs that it was not given, \
                                    and `CUDA_VISIBLE_DEVICES` holds node-wide numbers.";

pub(super) fn check_settings(analysis: &Analysis) -> Vec<ConfigFinding> {
    let slurm_conf = &analysis.cluster.slurm_conf;
    let mut definitions = slurm_conf.node_definitions.iter();
    let has_gpus = definitions.any(|definition| definition.gres_count("gpu") > 0);
    let mut findings = check_later_features(slurm_conf);
    if has_gpus && analysis.has_node_definitions() {
        findings.extend(check_select_type(slurm_conf));
        findings.extend(check_device_constraint(slurm_conf));
    }
    findings
}

fn check_select_type(slurm_conf: &SlurmConf) -> Option<ConfigFinding> {
    let select_type = slurm_conf.policy.select_type;
    if select_type == SelectType::ConsTres || slurm_conf.has_fatal_error {
        return None;
    }
    let mut edits = vec![slurm_conf.create_setting_edit("SelectType", "select/cons_tres")?];
    let mut consequence = "The select plugin changes, so new jobs may be placed differently.";
    if select_type == SelectType::Linear {
        let parameters = add_core_parameter(slurm_conf.setting("SelectTypeParameters"));
        edits.extend(slurm_conf.create_setting_edit("SelectTypeParameters", &parameters));
        consequence = "The select plugin changes, which ends every running job. \
                       Jobs then share nodes.";
    }
    let mut fix = Fix::new_unsafe("Use `select/cons_tres`", edits, consequence);
    // The default plugin depends on the release.
    fix.is_release_specific = slurm_conf.setting("SelectType").is_none();
    let finding = NEEDS_CONS_TRES
        .create_finding("Without `select/cons_tres`, Slurm refuses `--gpus` and its relatives.")
        .with_span(slurm_conf.setting("SelectType").map(|pair| pair.span))
        .with_slurm_message("Requested GRES option unsupported by configured SelectType plugin");
    Some(finding.with_fix(fix))
}

fn check_device_constraint(slurm_conf: &SlurmConf) -> Option<ConfigFinding> {
    if slurm_conf.policy.constrains_devices != Some(false) {
        return None;
    }
    let task_plugin = slurm_conf.setting("TaskPlugin");
    if let Some(span) = slurm_conf.constrain_devices_span
        && task_plugin.is_some_and(|pair| pair.value.contains("cgroup"))
    {
        let separator = if span.is_empty() { "\n" } else { "" };
        let finding = DEVICES_UNCONSTRAINED
            .create_finding(format!(
                "cgroup.conf lacks `ConstrainDevices=yes`, {UNCONSTRAINED_EFFECT}"
            ))
            .with_span(span)
            .with_fix(Fix::new_unsafe(
                "Set `ConstrainDevices=yes`",
                [Edit::new(span, format!("{separator}ConstrainDevices=yes"))],
                "A job that uses GPUs without requesting them then fails.",
            ));
        return Some(finding);
    }
    let message = format!(
        "`TaskPlugin` lacks `task/cgroup`, which enforces `ConstrainDevices=yes`, \
         {UNCONSTRAINED_EFFECT}"
    );
    Some(
        DEVICES_UNCONSTRAINED
            .create_finding(message)
            .with_span(task_plugin.map(|pair| pair.span)),
    )
}

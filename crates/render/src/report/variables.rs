//! The environment variables that list a task's GPUs, and their columns in a table of tasks.

use gresmap_analysis::Analysis;
use gresmap_analysis::model::devices::find_uuid;
use gresmap_slurm::Node;
use gresmap_slurm::registration::{GpuVariable, UuidSource};
use gresmap_slurm::step::{self, DeviceName, VisibleDevices};
use itertools::Itertools;
use serde::Serialize;

/// An environment variable that lists a task's GPUs. A UUID that the input does not give is written as
/// `GPU-<UUID of IDX 0>`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Variable {
    pub name: &'static str,
    /// As this cluster is configured, so one of the next two.
    pub value: String,
    pub without_constrain_devices: String,
    pub with_constrain_devices: String,
}

impl Variable {
    /// Returns the value under the setting of `ConstrainDevices` that the cluster does not have.
    pub fn get_alternative_value(&self, constrains_devices: Option<bool>) -> &str {
        if constrains_devices == Some(true) {
            &self.without_constrain_devices
        } else {
            &self.with_constrain_devices
        }
    }
}

/// Returns the variables that Slurm sets for `task` under either setting of `ConstrainDevices`.
pub(super) fn build_variables(task: &step::Task, analysis: &Analysis) -> Vec<Variable> {
    let node = analysis.cluster.node(task.node_index);
    let devices = task.visible_devices(&analysis.cluster);
    let mut variables = build_inherited_variables(task, analysis);
    if devices.gpus.is_empty() {
        return variables;
    }
    for &variable in devices.list_variables(&node.class.registration) {
        let format_list = |devices| format_value(variable, devices, node, analysis);
        variables.retain(|inherited| inherited.name != variable.name());
        variables.push(Variable {
            name: variable.name(),
            value: format_list(devices),
            without_constrain_devices: format_list(&task.unconstrained_devices),
            with_constrain_devices: format_list(&task.constrained_devices),
        });
    }
    variables
}

/// Returns the variables that `task` keeps from a script on a node with other GPU variables.
fn build_inherited_variables(task: &step::Task, analysis: &Analysis) -> Vec<Variable> {
    let Some(script) = &task.script_gpus else {
        return Vec::new();
    };
    let cluster = &analysis.cluster;
    let script_node = cluster.node(script.node_index);
    let is_constrained = cluster.slurm_conf.policy.constrains_devices == Some(true);
    let mut variables = Vec::new();
    for variable in script.list_inherited_variables(task, cluster) {
        let format_list = |devices| format_value(variable, devices, script_node, analysis);
        variables.push(Variable {
            name: variable.name(),
            value: format_list(if is_constrained {
                &script.constrained_devices
            } else {
                &script.unconstrained_devices
            }),
            without_constrain_devices: format_list(&script.unconstrained_devices),
            with_constrain_devices: format_list(&script.constrained_devices),
        });
    }
    variables
}

fn format_value(
    variable: GpuVariable,
    devices: &VisibleDevices,
    node: Node,
    analysis: &Analysis,
) -> String {
    let features = analysis.cluster.release.features();
    let names = devices.list_device_names(variable, &node.class.registration, features);
    names
        .into_iter()
        .map(|name| format_device_name(name, node, analysis))
        .join(",")
}

fn format_device_name(name: DeviceName, node: Node, analysis: &Analysis) -> String {
    let (gpu, source) = match name {
        DeviceName::Number(number) => return number.to_string(),
        DeviceName::Uuid { gpu, source } => (gpu, source),
    };
    let prefix = match source {
        UuidSource::Configured(uuid) => return uuid.to_string(),
        UuidSource::DetectedGpu => "GPU",
        UuidSource::DetectedMigSlice => "MIG",
    };
    match find_uuid(&analysis.profiles, node, gpu) {
        Some(uuid) => uuid.to_owned(),
        None => format!("{prefix}-<UUID of IDX {gpu}>"),
    }
}

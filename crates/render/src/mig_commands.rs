//! The `nvidia-smi` commands that give a machine's GPUs their planned modes.

use gresmap_hardware::mig::{GpuInstance, GpuMode, MigLayout};
use gresmap_hardware::{Machine, SmiIndex};
use itertools::Itertools;

const PREAMBLE: &str = "\
# Run as root, with the node drained and no process on these GPUs. -i is nvidia-smi's index.
# A reboot removes the instances, and from the H100 on also the mode, so run this before slurmd starts.
set -e
";
/// Prints the id in `Successfully created GPU instance ID  2 on GPU  0 ...`.
const INSTANCE_ID_FILTER: &str = r"sed -n 's/.*GPU instance ID *\([0-9]*\) on.*/\1/p'";

/// Returns `None` if every GPU is partitioned as planned already.
pub(crate) fn format_mig_commands(machine: &Machine) -> Option<String> {
    let mut commands = Vec::new();
    for (index, gpu) in machine.indexed_gpus() {
        let Some(planned) = &gpu.planned_mode else {
            continue;
        };
        let Some(real_devices) = &planned.replaced_devices else {
            continue;
        };
        if !real_devices.is_empty() {
            // After a reboot there is nothing to destroy, which nvidia-smi reports as a failure.
            commands.push(format!("nvidia-smi mig -i {index} -dci || true"));
            commands.push(format!("nvidia-smi mig -i {index} -dgi || true"));
        }
        match &planned.mode {
            GpuMode::Mig(layout) => {
                commands.push(format!("nvidia-smi -i {index} -mig 1"));
                commands.extend(list_creation_commands(layout, index));
            }
            GpuMode::Whole | GpuMode::Shards(_) => {
                commands.push(format!("nvidia-smi -i {index} -mig 0"));
            }
        }
    }
    (!commands.is_empty()).then(|| format!("{PREAMBLE}{}\n", commands.join("\n")))
}

fn list_creation_commands(layout: &MigLayout, index: SmiIndex) -> Vec<String> {
    let format_placement = |item: &GpuInstance| format!("{}:{}", item.profile.id, item.start_slot);
    let instances = layout.instances().iter();
    let (undivided, divided): (Vec<_>, Vec<_>) =
        instances.partition(|instance| instance.partial_slices.is_empty());
    let mut commands = Vec::new();
    if !undivided.is_empty() {
        commands.push(format!(
            "nvidia-smi mig -i {index} -cgi {} -C  # {}",
            undivided.iter().copied().map(format_placement).join(","),
            undivided
                .iter()
                .map(|instance| instance.profile.name)
                .join(", ")
        ));
    }
    for instance in divided {
        let placement = format_placement(instance);
        commands.push(format!(
            "id=$(nvidia-smi mig -i {index} -cgi {placement} | {INSTANCE_ID_FILTER})"
        ));
        // The ids of the compute instance profiles with 1 to 4 slices are 0 to 3.
        let profile_ids = instance
            .partial_slices
            .iter()
            .map(|count| count - 1)
            .join(",");
        commands.push(format!(
            "nvidia-smi mig -i {index} -gi \"${{id:?}}\" -cci {profile_ids}  # {}",
            instance.list_device_names().iter().join(", ")
        ));
    }
    commands
}

//! Announces the warning that slurmd logs on a node with detected MIG slices and shards.

use super::line::GeneratedLine;
use super::options::GeneratorOptions;
use super::plan::GenerationPlan;

/// The comment for nodes that use AutoDetect. Returns `None` if slurmd logs no such warning.
///
/// slurmd gives each slice a shard record, even an empty one, which has the slice's `env_uuid` flag
/// and lacks its UUID. No line of gres.conf prevents that and also keeps the UUIDs of all tasks.
pub(super) fn describe_uuid_warning(
    plan: &GenerationPlan,
    options: &GeneratorOptions,
) -> Option<GeneratedLine> {
    let machine = plan.target.machine;
    let has_shards = plan.gres.iter().any(|item| item.name == "shard");
    if !has_shards || !machine.has_mig() || !plan.release.features().has_uuid_flag {
        return None;
    }
    let mut existing_lines = plan.target.gres_lines.iter();
    let keeps_shard_files = options.shared_gres.is_none()
        && existing_lines.any(|line| {
            line.files().is_some() && line.name().is_some_and(|name| &*name.value == "shard")
        });
    let effect = if machine.has_planned_modes() || keeps_shard_files {
        "The node stays up, and tasks with slices, whole GPUs or shards still get UUIDs in \
         CUDA_VISIBLE_DEVICES."
    } else {
        "The node stays up. Tasks with shards get an index in CUDA_VISIBLE_DEVICES, which needs \
         ConstrainDevices=yes, and the others get UUIDs."
    };
    Some(GeneratedLine::comment(format!(
        "slurmd will warn `no GPU UUID available` for each slice, as on any node with detected \
         slices and shards. {effect}"
    )))
}

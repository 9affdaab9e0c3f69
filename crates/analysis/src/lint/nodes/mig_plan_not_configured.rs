use gresmap_hardware::Machine;
use gresmap_hardware::mig::ProfileName;
use gresmap_slurm::config::{GresItem, is_shared_gres};
use itertools::Itertools;

use crate::fix::{Assignment, ConfigEdit, FixEffect, FixPlan};
use crate::generate::PlannedDefinition;
use crate::lint::configured_gpu::IndexedLine;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;
use crate::model::define_planned_class;
use crate::model::devices::count_shards_by_gpu;

gresmap_base::rules! {
    /// slurm.conf and gres.conf do not describe the slices and shards of the MIG plan.
    ///
    /// The finding says what happens if the GPUs are partitioned and the files stay as they are. The fix writes the
    /// planned `Gres=` and lines. `gresmap allocate --planned` applies it in memory only.
    RULE = "mig-plan-not-configured", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let machine = context
        .machine
        .filter(|machine| machine.has_planned_modes())?;
    if context.has_assumed_node_line() && !context.analysis.has_gres_conf {
        return None;
    }
    let has_wrong_gpus = machine.needs_partitioning() && !has_planned_gpus(machine, context);
    if !has_wrong_gpus && has_planned_shards(machine, context) {
        return None;
    }
    let definition = define_planned_class(context.analysis, context.class)?;
    let message = format!(
        "The files do not describe the MIG plan, whose devices are `{}`.",
        definition
            .gres
            .iter()
            .filter(|item| is_gpu_or_share(&item.name))
            .join(",")
    );
    let mut finding = RULE.create_finding(message).with_span(context.gres_span());
    let Some(plan) = plan_edits(&definition, has_wrong_gpus, context) else {
        let step = "There is no fix, since gres.conf needs device files that are not known. \
                    Partition the GPUs, and give the output of `nvidia-smi -L; nvidia-smi -q`.";
        finding.steps.push(step.to_owned());
        return Some(Violation::without_plan(finding));
    };
    Some(Violation::new(
        finding,
        "Configure the planned devices",
        plan,
    ))
}

fn is_gpu_or_share(name: &str) -> bool {
    name == "gpu" || is_shared_gres(name)
}

fn has_planned_gpus(machine: &Machine, context: &NodeContext) -> bool {
    let device_count = machine.count_devices();
    let slices = machine.gpus.iter().flat_map(|gpu| &gpu.mig_devices);
    let planned_counts = slices.filter_map(|slice| slice.parse_profile()).counts();
    let typed_counts = (context.list_configured_types().into_iter())
        .filter_map(|(gres_type, count)| Some((ProfileName::find_in(gres_type)?.0, count as usize)))
        .into_grouping_map()
        .sum();
    let listed_slice_count = context
        .gpus
        .iter()
        .filter(|gpu| gpu.has_multiple_files())
        .count();
    let has_stale_lines = context.is_explicit()
        && !context.gpus.is_empty()
        && listed_slice_count != planned_counts.values().sum::<usize>();
    context.configured_gpu_count() == device_count
        && context.class.registration.gpus().len() as u64 == device_count
        && !has_stale_lines
        && (typed_counts.iter()).all(|(name, count)| planned_counts.get(name) == Some(count))
}

fn has_planned_shards(machine: &Machine, context: &NodeContext) -> bool {
    let planned_counts = (machine.gpus.iter()).map(|gpu| u64::from(gpu.count_planned_shards()));
    let total_count: u64 = planned_counts.clone().sum();
    // Without registered GPUs, another rule has the cause.
    let is_registered = context.class.registration.gpus().len() as u64 == machine.count_devices();
    context.definition.gres_count("shard") == total_count
        && context.definition.gres_count("mps") == 0
        && (!is_registered || planned_counts.eq(count_shards_by_gpu(machine, context.class)))
}

/// Returns `None` if the new lines of gres.conf are not known.
fn plan_edits(
    definition: &PlannedDefinition,
    replaces_gpus: bool,
    context: &NodeContext,
) -> Option<FixPlan> {
    let mut items = definition.gres.clone();
    if !replaces_gpus {
        items.retain(|item| is_shared_gres(&item.name));
        let existing = context
            .definition
            .gres
            .iter()
            .chain(&context.definition.unlisted_gres);
        items.splice(
            ..0,
            existing.filter(|item| !is_shared_gres(&item.name)).cloned(),
        );
    }
    let assignment = Assignment::set("Gres", items.iter().join(","));
    let mut plan = FixPlan::default();
    plan.edits
        .push(ConfigEdit::UpdateNodeLine(vec![assignment]));
    if replaces_gpus {
        plan.effects.push(FixEffect::PartitioningAssumed);
    }
    for name in ["gpu", "shard", "mps"] {
        let old_items: Vec<GresItem> = context.definition.gres_by_name(name).cloned().collect();
        let new_items: Vec<GresItem> = items
            .iter()
            .filter(|item| item.name == name)
            .cloned()
            .collect();
        if old_items != new_items {
            plan.effects
                .extend(FixEffect::from_gres_change(name, &old_items, &new_items));
        }
    }
    if let Some(pair) = context.cluster.slurm_conf.setting("GresTypes")
        && !pair.contains_item("shard")
        && items.iter().any(|item| item.name == "shard")
    {
        plan.edits.push(ConfigEdit::UpdateSetting {
            key: "GresTypes",
            value: format!("{},shard", pair.value),
        });
    }
    if !context.analysis.has_gres_conf {
        return Some(plan);
    }
    let new_lines = if replaces_gpus {
        definition.all_lines.as_ref()?
    } else {
        definition.shard_lines.as_ref()?
    };
    Some(plan.chain(plan_line_edits(new_lines, replaces_gpus, context)))
}

fn plan_line_edits(new_lines: &[String], replaces_gpus: bool, context: &NodeContext) -> FixPlan {
    let mut plan = FixPlan::default();
    for &IndexedLine { index, line } in &context.gres_lines {
        let name = line.name().map(|pair| pair.value.to_ascii_lowercase());
        let has_node_detector =
            line.entry.first_pair().has_key("NodeName") && line.entry.get("AutoDetect").is_some();
        let is_replaced = match name.as_deref() {
            Some(name) => is_shared_gres(name) || (replaces_gpus && name == "gpu"),
            None => replaces_gpus && has_node_detector,
        };
        if is_replaced {
            plan.edits.push(ConfigEdit::ReplaceGresLine {
                line_index: index,
                variants: Vec::new(),
            });
            plan.effects.push(FixEffect::LineRemoved);
        } else if replaces_gpus && has_node_detector {
            plan.add_line_assignment(index, Assignment::remove("AutoDetect"));
        }
    }
    let additions = new_lines.iter().cloned().map(ConfigEdit::AddGresLine);
    plan.edits.extend(additions);
    plan
}

//! Keeps the cluster's settings consistent with the nodes whose lines the edits cannot write.

use gresmap_slurm::config::GresItem;
use gresmap_slurm::hostlist;

use super::plan::GenerationPlan;
use super::setting::SettingList;

/// The items of `Gres=` on the node lines that are written, or that are correct already.
pub(super) fn iter_written_gres<'a>(
    plans: &'a [GenerationPlan],
) -> impl Iterator<Item = &'a GresItem> {
    let plans = plans.iter().filter(|plan| !plan.target.is_skipped);
    plans.flat_map(|plan| &plan.gres)
}

/// Replaces with a note each new or changed default in `list` that would apply to a skipped node.
pub(super) fn withhold_defaults(list: &mut SettingList, plans: &[GenerationPlan]) {
    list.settings.retain(|setting| {
        let is_per_gpu = matches!(setting.key, "DefCpuPerGPU" | "DefMemPerGPU");
        if !setting.needs_edit() || !(is_per_gpu || setting.key == "DefMemPerCPU") {
            return true;
        }
        let affected_plans = plans
            .iter()
            .filter(|plan| plan.target.is_skipped && (!is_per_gpu || may_have_gpus(plan)));
        let nodes = hostlist::compress(affected_plans.flat_map(|plan| &plan.target.node_names));
        if !nodes.is_empty() {
            list.notes.push(format!(
                "`{}` is withheld, since it must also fit `{nodes}`, whose lines are not edited.",
                setting.key
            ));
        }
        nodes.is_empty()
    });
}

fn may_have_gpus(plan: &GenerationPlan) -> bool {
    plan.keeps_existing_gpus || plan.gres.iter().any(|item| item.name == "gpu")
}

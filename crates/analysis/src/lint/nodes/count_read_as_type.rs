use gresmap_slurm::config::GresItem;

use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// `Gres=gpu:8:1` is one GPU of type `8`.
    ///
    /// The count comes last. No GPU has such a type, so the node drains with `0 < 1`. The fix writes `gpu:8`.
    RULE = "count-read-as-type", Warning;
}

/// A larger number is more likely a model number than a count of GPUs.
const MAX_PLAUSIBLE_COUNT: u64 = 64;

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let [(gres_type, 1)] = context.list_configured_types()[..] else {
        return None;
    };
    let count: u64 = gres_type.parse().ok()?;
    let is_in_gres_conf = context.gpus.iter().any(|gpu| gpu.has_type(gres_type));
    if is_in_gres_conf || !(1..=MAX_PLAUSIBLE_COUNT).contains(&count) {
        return None;
    }
    let message =
        format!("`gpu:{gres_type}:1` is one GPU of type `{gres_type}`, which no GPU has.");
    let finding = RULE.create_finding(message).with_span(context.gres_span());
    let plan = context.plan_gres_change("gpu", vec![GresItem::new("gpu", None, count)]);
    Some(Violation::new(
        finding,
        format!("Write `gpu:{count}`"),
        plan,
    ))
}

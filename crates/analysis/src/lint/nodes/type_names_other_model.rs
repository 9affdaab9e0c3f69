use super::fix_plans::report_hardware_mismatch;
use crate::lint::context::NodeContext;
use crate::lint::model_names::is_other_model_name;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// A GPU is handed out under another model's type.
    ///
    /// AutoDetect takes any substring for a match, so `a10` claims an A100 and `l4` an L40S. Without AutoDetect,
    /// nothing checks the type at all, and two models' lines are easily swapped. Jobs then get another GPU than they
    /// asked for. The fix gives each GPU its own model's type.
    RULE = "type-names-other-model", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let inventory = context.inventory.as_ref()?;
    for (slurm_index, gpu) in context.class.registration.gpus().iter().enumerate() {
        let mut device = inventory.find_device(&gpu.file);
        if device.is_none() && inventory.is_single_model() {
            device = inventory.devices.get(slurm_index);
        }
        let (Some(device), Some(gres_type)) = (device, &gpu.gres_type) else {
            continue;
        };
        if !is_other_model_name(gres_type, device) {
            continue;
        }

        let file = &gpu.file;
        let detected_name = device.detected_name.as_ref()?;
        let configured_gpu = context
            .gpus
            .iter()
            .find(|configured| configured.files == *file);
        let finding = RULE
            .create_finding(format!(
                "Jobs that ask for `{gres_type}` get {file}, which is `{detected_name}`."
            ))
            .with_span(context.gres_span())
            .with_related_span(
                configured_gpu.and_then(|gpu| context.find_key_span(gpu, &["Type"])),
            );
        return Some(report_hardware_mismatch(
            context,
            finding,
            "Give each GPU its own model's type",
        ));
    }
    None
}

//! The TRES that slurmdbd must track, so that GPUs can be accounted for and limited.

use gresmap_slurm::config::{SlurmConf, is_shared_gres};
use itertools::Itertools;

use super::nics::NIC_GRES;
use super::plan::GenerationPlan;
use super::setting::Setting;
use super::skipped_nodes::iter_written_gres;

/// Returns `None` without slurmdbd, since slurmctld then exits on a TRES for a GRES.
pub(super) fn build_tracked_tres(
    slurm_conf: &SlurmConf,
    plans: &[GenerationPlan],
) -> Option<Setting> {
    const KEY: &str = "AccountingStorageTRES";
    if !slurm_conf.uses_slurmdbd() {
        return None;
    }
    let existing = slurm_conf.setting(KEY);
    let mut names: Vec<String> = existing
        .iter()
        .flat_map(|pair| pair.value.split(','))
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect();
    names.push("gres/gpu".to_owned());
    for item in iter_written_gres(plans) {
        if item.name == "gpu" {
            let gres_type = item.gres_type.as_ref();
            names.extend(gres_type.map(|gres_type| format!("gres/gpu:{gres_type}")));
        } else if is_shared_gres(&item.name) || item.name == NIC_GRES {
            names.push(format!("gres/{}", item.name));
        }
    }
    let mut names = names.iter().unique_by(|name| name.to_ascii_lowercase());
    let setting = Setting::new(KEY, names.join(","), existing);
    Some(setting.with_comment("slurmdbd records and limits only the GRES that are listed here."))
}

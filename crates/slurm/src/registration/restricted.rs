//! The cores that `RestrictedCoresPerGPU` reserves for GPU jobs when a node registers.

use gresmap_base::IdSet;
use gresmap_hardware::CpuShape;

use super::input::RegistrationInput;
use super::record::GresRecord;
use super::rejection::DrainReason;
use crate::CoreIndex;

/// The cores that are reserved for the GPUs of one record.
#[derive(Clone, Debug)]
pub struct RestrictedCores {
    pub gres_type: Option<String>,
    pub cores: IdSet<CoreIndex>,
}

/// Each record's GPUs get the lowest of their cores that are neither specialized nor reserved for
/// an earlier record.
pub(super) fn select_restricted_cores(
    records: &[GresRecord],
    input: &RegistrationInput,
    shape: CpuShape,
) -> Result<Vec<RestrictedCores>, DrainReason> {
    let per_gpu = input.definition.restricted_cores_per_gpu;
    if per_gpu == 0 {
        return Ok(Vec::new());
    }
    let gpu_records: Vec<&GresRecord> = records
        .iter()
        .filter(|record| record.name == "gpu")
        .collect();
    check_gpu_topology(&gpu_records, input)?;

    let mut selections: Vec<RestrictedCores> = Vec::new();
    for (record_index, record) in gpu_records.iter().enumerate() {
        let Some(local_cores) = record
            .cores
            .as_ref()
            .and_then(|cores| cores.resolve(shape.core_count()))
        else {
            continue;
        };
        let is_available = |&core: &CoreIndex| {
            !input.definition.reserved_cores.contains(core)
                && selections
                    .iter()
                    .all(|selection| !selection.cores.contains(core))
        };
        let required_count = u64::from(per_gpu) * record.count;
        let cores: IdSet<CoreIndex> = local_cores
            .iter()
            .filter(is_available)
            .take(required_count as usize)
            .collect();
        if (cores.len() as u64) < required_count {
            let gres_type = record.gres_type.as_deref().unwrap_or("(null)");
            return Err(DrainReason::new(format!(
                "RestrictedCoresPerGPU: We can't restrict {per_gpu} core(s) per gpu. \
                 GPU {gres_type}({record_index}) doesn't have access to that many unique cores ({}).",
                cores.len()
            )));
        }
        selections.push(RestrictedCores {
            gres_type: record.gres_type.clone(),
            cores,
        });
    }
    Ok(selections)
}

/// The node must have GPUs, of which one has cores or a type.
fn check_gpu_topology(
    gpu_records: &[&GresRecord],
    input: &RegistrationInput,
) -> Result<(), DrainReason> {
    let setting = format!(
        "RestrictedCoresPerGPU={}",
        input.definition.restricted_cores_per_gpu
    );
    if !input.gres_types().any(|name| name == "gpu") {
        return Err(DrainReason::with_node_name(
            format!("{setting} but no gpus on node "),
            "",
        ));
    }
    if gpu_records
        .iter()
        .all(|record| record.cores.is_none() && record.gres_type.is_none())
    {
        let prefix = format!("{setting} but the gpus given don't have any topology on node ");
        return Err(DrainReason::with_node_name(prefix, "."));
    }
    Ok(())
}

//! Applies the edits of a correction to the fields of the request form.

use gresmap_slurm::request::OptionName;

use super::amount::Amount;
use super::edit::RequestEdit;
use crate::form::{MEGABYTES_PER_GIGABYTE, RequestForm};

/// The request form, and the partition that is selected beside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormSelection {
    pub form: RequestForm,
    pub partition_name: String,
}

impl FormSelection {
    /// `edits` are for the form's script. Returns `None` if one of them has no field.
    pub fn apply_edits(mut self, edits: &[RequestEdit]) -> Option<Self> {
        let mut values = Vec::new();
        for edit in edits {
            values.push(match edit {
                RequestEdit::Add(new) => (new.name, new.value.as_str()),
                RequestEdit::Replace { old, new } if old.name == new.name => {
                    (new.name, new.value.as_str())
                }
                RequestEdit::Remove(old) => (old.name, ""),
                RequestEdit::Replace { .. } | RequestEdit::AddToSteps(_) => return None,
            });
        }
        // The amounts per GPU depend on the number of GPUs, and the CPUs on the number of tasks.
        values.sort_by_key(|&(name, _)| {
            (name != OptionName::Gres, name != OptionName::NtasksPerNode)
        });
        for (name, value) in values {
            self.set_option(name, value)?;
        }
        Some(self)
    }

    /// An empty `value` selects the default.
    fn set_option(&mut self, name: OptionName, value: &str) -> Option<()> {
        let form = &mut self.form;
        let parse_count = |text: &str| text.trim().parse::<u64>().map_or(1, |count| count.max(1));
        let gpu_count = parse_count(&form.gpus_per_node);
        let amount = Amount::parse(value);
        match name {
            OptionName::Partition => self.partition_name = value.to_owned(),
            OptionName::Account => form.account = value.to_owned(),
            OptionName::Qos => form.qos = value.to_owned(),
            OptionName::Time => form.time_limit = value.to_owned(),
            OptionName::Nodes => form.node_count = value.to_owned(),
            OptionName::Gres => {
                let gres_type = amount?.prefix.strip_prefix("gpu:")?;
                form.gres_type = gres_type.trim_end_matches(':').to_owned();
                form.gpus_per_node = amount?.number.to_string();
            }
            OptionName::NtasksPerNode => {
                form.tasks_per_gpu = (amount?.number / gpu_count).max(1).to_string();
            }
            OptionName::CpusPerTask if form.has_task_per_gpu => {
                let task_count = parse_count(&form.tasks_per_gpu);
                form.cpus_per_gpu = amount?.number.checked_mul(task_count)?.to_string();
            }
            OptionName::CpusPerTask => form.cpus_per_gpu = (amount?.number / gpu_count).to_string(),
            OptionName::Mem => form.gigabytes_per_gpu = format_gigabytes(amount?, gpu_count)?,
            _ => return None,
        }
        Some(())
    }
}

/// Formats each GPU's share of `memory`, rounded down to two decimals.
fn format_gigabytes(memory: Amount, gpu_count: u64) -> Option<String> {
    let exponent = (0..)
        .zip(["M", "G", "T"])
        .find(|&(_, unit)| unit == memory.unit)?
        .0;
    let megabytes = memory
        .number
        .checked_mul(MEGABYTES_PER_GIGABYTE.pow(exponent))?;
    let hundredths = (megabytes / gpu_count).checked_mul(100)? / MEGABYTES_PER_GIGABYTE;
    Some((hundredths as f64 / 100.0).to_string())
}

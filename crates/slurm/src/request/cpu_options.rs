//! `--cpu-bind`, `-B`, `--core-spec` and `--thread-spec` in a [`Request`].

use std::mem::discriminant;

use super::binding::Specialization;
use super::binding_error::BindingError;
use super::cpu_bind::CpuBind;
use super::error::SubmitError;
use super::model::Request;
use super::option_table::OptionName;
use super::program::Program;
use crate::config::BindingUnit;

impl Request {
    pub(super) fn set_cpu_bind(&mut self, value: &str) -> Result<(), SubmitError> {
        self.cpu_bind = Some(CpuBind::parse(value)?);
        Ok(())
    }

    /// Parses `sockets[:cores[:threads]]`, which replaces all three minimums.
    pub(super) fn set_extra_node_info(&mut self, value: &str) -> Result<(), SubmitError> {
        let mut levels = value.split(':');
        self.sockets_per_node = parse_minimum(levels.next(), "first")?;
        self.cores_per_socket = parse_minimum(levels.next(), "second")?;
        let had_threads = self.threads_per_core.is_some();
        self.threads_per_core = parse_minimum(levels.next(), "third")?;
        // Quirk: the binding of an earlier `--threads-per-core` outlasts its count.
        if had_threads {
            self.node_info_unit = Some(BindingUnit::Threads);
        }
        self.node_info_unit
            .get_or_insert(match value.matches(':').count() {
                0 => BindingUnit::Sockets,
                1 => BindingUnit::Cores,
                _ => BindingUnit::Threads,
            });
        Ok(())
    }

    /// `option` is `--core-spec` or `--thread-spec`.
    pub(super) fn set_specialization(
        &mut self,
        option: OptionName,
        value: &str,
    ) -> Result<(), SubmitError> {
        let specialization = match (option, value.parse()) {
            (OptionName::CoreSpec, Ok(count)) => Specialization::Cores(count),
            (_, Ok(count @ 1..)) => Specialization::Threads(count),
            _ => {
                return Err(SubmitError::InvalidNumber {
                    option,
                    value: value.to_owned(),
                });
            }
        };
        if let Some(previous) = self.specialization.replace(specialization)
            && discriminant(&previous) != discriminant(&specialization)
        {
            return Err(BindingError::CoreAndThreadSpecialization.into());
        }
        Ok(())
    }

    /// The product of `node_count` and the requested socket, core and thread counts. srun needs all
    /// three for this, and the other programs any one.
    pub(crate) fn derive_topology_task_count(&self, node_count: u64) -> Option<u64> {
        let factors = [
            self.sockets_per_node,
            self.cores_per_socket,
            self.threads_per_core,
        ];
        let implies_task_count = if self.program == Program::Srun {
            factors.iter().all(Option::is_some)
        } else {
            factors.iter().any(Option::is_some)
        };
        let factors = factors.into_iter().flatten().map(u64::from);
        implies_task_count.then(|| factors.fold(node_count, u64::saturating_mul))
    }
}

/// Parses one level of `-B`: `minimum[-maximum]`, or `*` or nothing for no minimum.
fn parse_minimum(level: Option<&str>, ordinal: &'static str) -> Result<Option<u32>, BindingError> {
    let Some(text) = level.filter(|text| !text.is_empty() && !text.starts_with('*')) else {
        return Ok(None);
    };
    let (minimum, maximum) = text.split_once('-').unwrap_or((text, "1"));
    match (minimum.parse::<u16>(), maximum.parse::<u32>()) {
        (Ok(count), Ok(1..)) => Ok((count > 0).then_some(count.into())),
        _ => Err(BindingError::InvalidNodeInfo {
            ordinal,
            value: text.to_owned(),
        }),
    }
}

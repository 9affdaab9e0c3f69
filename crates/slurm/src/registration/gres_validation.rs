//! slurmctld's checks of the records that slurmd reports for one GRES name.

use gresmap_base::{Severity, format_count};
use gresmap_hardware::CpuShape;

use super::chunks::build_chunk_domains;
use super::core_validation::check_cores;
use super::gres::should_track_devices;
use super::input::RegistrationInput;
use super::record::GresRecord;
use super::rejection::{DrainReason, Rejection};
use super::rules;

pub(super) struct GresValidator<'a> {
    pub name: &'a str,
    pub records: &'a [&'a GresRecord],
    pub input: &'a RegistrationInput<'a>,
    pub shape: CpuShape,
}

impl GresValidator<'_> {
    pub fn validate(&self) -> Vec<Rejection> {
        let reported_count = self.records.iter().map(|record| record.count).sum();
        if let Some(rejection) = self.check_total_count(reported_count) {
            return vec![rejection];
        }

        let mut rejections = Vec::new();
        let mut links_warning = None;
        let mut accepted_records = self.records;
        if should_track_devices(self.records, self.input) {
            for (index, record) in self.records.iter().enumerate() {
                if let Some(rejection) = check_cores(record, self.input, self.shape)
                    && rejections.push_mut(rejection).is_error()
                {
                    accepted_records = &self.records[..index];
                    break;
                }
                if let Some(rejection) = self.check_link_count(record, reported_count) {
                    if rejection.is_error() {
                        return vec![rejection];
                    }
                    links_warning.get_or_insert(rejection);
                }
            }
        }
        if let Err(mismatch) = build_chunk_domains(self.records, self.input)
            && rejections
                .iter()
                .all(|rejection| rejection.reason.is_none())
        {
            rejections.push(mismatch.into_rejection(self.input));
        }
        rejections.extend(links_warning);
        if rejections
            .iter()
            .all(|rejection| rejection.reason.is_none())
        {
            rejections.extend(
                self.check_type_counts(accepted_records)
                    .or_else(|| self.check_reported_types()),
            );
        }
        rejections
    }

    fn check_total_count(&self, reported: u64) -> Option<Rejection> {
        let name = self.name;
        let configured = self.input.definition.gres_count(name);
        if reported >= configured || self.input.skips_gres_count() {
            return None;
        }
        let cause = format!(
            "`Gres=` counts {configured} `{name}`, but slurmd reports {reported}. \
             It reports only devices with a file and a matching type."
        );
        let reason = DrainReason::new(format!(
            "gres/{name} count reported lower than configured ({reported} < {configured})"
        ));
        let span = self.input.definition.key_span("Gres");
        Some(Rejection::new(rules::COUNT_TOO_LOW, &cause, span).with_reason(reason))
    }

    fn check_link_count(&self, record: &GresRecord, device_count: u64) -> Option<Rejection> {
        let links = record.links.as_ref()?;
        if links.column_count() as u64 <= device_count {
            return None;
        }
        let cause = format!(
            "`Links={links}` has more columns than the node's {}.",
            format_count(device_count, "GPU")
        );
        let span = self
            .input
            .record_span(record)
            .unwrap_or(self.input.definition.key_span("Gres"));
        if !self.input.release_features.rejects_long_links {
            let finding = rules::LINKS_TOO_LONG
                .create_finding(format!("slurmctld ignores the last columns. {cause}"))
                .with_severity(Severity::Warning)
                .with_span(span);
            return Some(Rejection {
                finding,
                reason: None,
            });
        }
        let reason = DrainReason::with_node_name(
            format!("Invalid GRES Links value ({links}) on node "),
            format!(": i={device_count} >= link_len={device_count}."),
        );
        Some(Rejection::new(rules::LINKS_TOO_LONG, &cause, span).with_reason(reason))
    }

    /// Each type must have its configured count. Slurm skips this check for a single record.
    fn check_type_counts(&self, accepted_records: &[&GresRecord]) -> Option<Rejection> {
        let checked_records = if self.input.release_features.checks_types_of_all_records {
            self.records
        } else {
            accepted_records
        };
        if checked_records.len() <= 1 {
            return None;
        }
        for item in self.input.definition.gres_by_name(self.name) {
            let Some(gres_type) = &item.gres_type else {
                continue;
            };
            let configured = item.count;
            let accepted: u64 = accepted_records
                .iter()
                .filter(|record| record.gres_type == item.gres_type)
                .map(|record| record.count)
                .sum();
            if accepted < configured {
                let cause = format!(
                    "slurmctld accepts {accepted} of the {configured} `{gres_type}`. \
                     Types must match in letter case too."
                );
                let reason = DrainReason::new(format!(
                    "gres/{}:{gres_type} count too low ({accepted} < {configured})",
                    self.name
                ));
                let span = self.input.definition.key_span("Gres");
                return Some(
                    Rejection::new(rules::TYPE_COUNT_TOO_LOW, &cause, span).with_reason(reason),
                );
            }
        }
        None
    }

    /// Each reported type must be in `Gres=`, unless that has an item without a type.
    fn check_reported_types(&self) -> Option<Rejection> {
        if !self.input.release_features.unconfigured_type_is_invalid {
            return None;
        }
        let is_configured = |gres_type: &String| {
            let mut items = self.input.definition.gres_by_name(self.name);
            items.any(|item| {
                item.gres_type
                    .as_ref()
                    .is_none_or(|configured| configured == gres_type)
            })
        };
        let mut reported_types = self
            .records
            .iter()
            .filter_map(|record| record.gres_type.as_ref());
        let gres_type = reported_types.find(|gres_type| !is_configured(gres_type))?;
        let cause = format!(
            "slurmd reports the type `{gres_type}`, which `Gres=` does not have in this spelling."
        );
        let reason = DrainReason::new(format!(
            "gres/{} type ({gres_type}) reported but not configured",
            self.name
        ));
        let span = self.input.definition.key_span("Gres");
        Some(Rejection::new(rules::TYPE_NOT_CONFIGURED, &cause, span).with_reason(reason))
    }
}

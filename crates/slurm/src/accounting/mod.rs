//! The state of a site that decides who may run what, and that no configuration file has: the
//! accounting database, the users' groups and the reservations.
//!
//! The input may have any part of it, so each record tells an unset value from an unknown one.

mod database;
mod limit;
mod record;
mod reservation;

pub use database::{AccountingDatabase, BUILT_IN_QOS, ROOT_ACCOUNT};
pub use limit::{Limit, LimitKind, LimitSet, TresAmounts};
pub use record::{AccountingRecord, QosFlag, ReportedUsage, TimeBudget};
pub use reservation::{Reservation, ReservedCores};

use crate::config::SlurmConf;

/// The parsed outputs, in input order.
#[derive(Clone, Debug, Default)]
pub struct PolicyOutput {
    pub records: Vec<AccountingRecord>,
    /// `None` without the output of `scontrol show reservation`.
    pub reservations: Option<Vec<Reservation>>,
}

/// [`PolicyOutput`], indexed and resolved against slurm.conf.
#[derive(Debug, Default)]
pub struct SitePolicy {
    pub database: AccountingDatabase,
    /// `None` without the output of `scontrol show reservation`.
    pub reservations: Option<Vec<Reservation>>,
    /// The input has `scontrol show config`, so a setting that slurm.conf lacks has its default.
    pub has_live_settings: bool,
    /// The input has running jobs, which replace the usage in the database's records.
    pub has_running_jobs: bool,
    /// The jobs of the input that have no nodes.
    pub pending_job_count: u64,
}

impl PolicyOutput {
    pub fn merge(&mut self, other: &Self) {
        self.records.extend_from_slice(&other.records);
        if let Some(reservations) = &other.reservations {
            let merged = self.reservations.get_or_insert_default();
            merged.extend_from_slice(reservations);
        }
    }
}

impl SitePolicy {
    pub fn new(output: &PolicyOutput, slurm_conf: &SlurmConf) -> Self {
        let mut reservations = output.reservations.clone();
        for reservation in reservations.iter_mut().flatten() {
            reservation.nodes = slurm_conf.resolve_hostlist(&reservation.hostlist).collect();
            reservation.nodes.sort();
        }
        let cluster_name = slurm_conf.setting("ClusterName");
        Self {
            database: AccountingDatabase::new(
                &output.records,
                cluster_name.map(|pair| &*pair.value),
            ),
            reservations,
            ..Self::default()
        }
    }

    pub fn find_reservation(&self, name: &str) -> Option<&Reservation> {
        let mut reservations = self.list_reservations().iter();
        reservations.find(|reservation| reservation.name == name)
    }

    pub fn list_reservations(&self) -> &[Reservation] {
        self.reservations.as_deref().unwrap_or_default()
    }
}

//! The report of `gresmap machines`.

use gresmap_hardware::catalog::{CatalogEntry, ENTRIES, MachinePlan};
use serde::Serialize;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CatalogMachine {
    /// The value for `--machine`.
    pub name: &'static str,
    pub title: &'static str,
    /// The settings that can follow the name, as `key=value` with their defaults.
    pub settings: Vec<String>,
    /// The public page that gives its facts.
    pub source: &'static str,
}

pub fn list_catalog_machines() -> Vec<CatalogMachine> {
    ENTRIES.iter().map(build_catalog_machine).collect()
}

fn build_catalog_machine(entry: &'static CatalogEntry) -> CatalogMachine {
    let plan = MachinePlan::new(entry);
    let format_setting = |setting| format!("{setting}={}", plan.format_value(setting));
    CatalogMachine {
        name: entry.name,
        title: entry.title,
        settings: plan.list_settings().map(format_setting).collect(),
        source: entry.source_url,
    }
}

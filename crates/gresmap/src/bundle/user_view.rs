//! What the data of the user view has of the input: the idle cluster, and nothing about people.

use std::sync::Arc;

use gresmap_analysis::Analysis;
use gresmap_input::Source;
use gresmap_input::paste::SectionKind;
use gresmap_slurm::scontrol::{Entity, Listing, format_database_summary};

use super::values::ValueRedactor;

const ACCOUNTING_SOURCE_NAME: &str = "sacctmgr.txt";

/// Whether a section of `kind` can describe the idle cluster. A log can have a node's GRES.
pub(super) fn describes_idle_cluster(kind: SectionKind) -> bool {
    matches!(
        kind,
        SectionKind::Config(_)
            | SectionKind::ReadError
            | SectionKind::Hardware(_)
            | SectionKind::MigPlan
            | SectionKind::SlurmdLine
            | SectionKind::Scontrol(Entity::Config | Entity::Node | Entity::Partition)
            | SectionKind::Listing(Listing::SinfoTable | Listing::ScontrolJson)
            | SectionKind::DynamicNodeCommand
            | SectionKind::Log
    )
}

/// Returns what an idle node has for `key`, if that key of scontrol's output reports usage.
pub(super) fn get_idle_value(key: &str) -> Option<&'static str> {
    match key {
        "CPUAlloc" | "AllocMem" => Some("0"),
        "GresUsed" | "AllocTRES" => Some("(null)"),
        _ => None,
    }
}

/// Returns the one source that replaces all accounting output, unless the input has none.
pub(super) fn summarize_accounting(
    analysis: &Analysis,
    values: ValueRedactor,
) -> Option<Arc<Source>> {
    let database = &analysis.cluster.site_policy.database;
    let text = format_database_summary(database, &|kind, name| values.map_name(kind, name));
    (!text.is_empty()).then(|| Arc::new(Source::file(ACCOUNTING_SOURCE_NAME, text)))
}

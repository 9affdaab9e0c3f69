//! Decides whether two sides of an edit are worth replaying separately.

use std::sync::Arc;

use gresmap_analysis::Analysis;
use gresmap_input::Source;
use gresmap_input::paste::SectionKind;
use gresmap_slurm::scontrol::Listing;
use itertools::Itertools;

/// Whether the sources of `before` and `after` differ in more than the output of sacct.
pub fn is_configuration_changed(before: &Analysis, after: &Analysis) -> bool {
    !iter_other_sources(before).eq(iter_other_sources(after))
}

/// Iterates over the sources that have something other than the output of sacct.
fn iter_other_sources(analysis: &Analysis) -> impl Iterator<Item = &Arc<Source>> {
    (analysis.input.sections())
        .filter(|section| section.kind != SectionKind::Listing(Listing::Sacct))
        .map(|section| section.source_index)
        .dedup()
        .map(|index| &analysis.input.sources[index])
}

//! The entry point of an analysis, and the owner of every cache.

use std::sync::Arc;

use gresmap_input::{Input, Source};

use crate::fix::unmask_findings;
use crate::inventory::HardwareInventory;
use crate::lint;
use crate::model::{Analysis, Settings, build_analysis};

/// The number of findings about nodes that get a fix. Later ones get theirs once these are fixed.
pub(crate) const DEFAULT_MAX_FIX_COUNT: usize = 100;

/// Analyses successive versions of the same input, such as one for each keystroke.
///
/// It keeps the parsed sources and the hardware inventory, and recomputes everything else. Cloning
/// it is cheap, and gives an independent session that starts with the same caches.
#[derive(Clone, Debug, Default)]
pub struct Session {
    input: Input,
    inventory: Arc<HardwareInventory>,
}

impl Session {
    /// Returns the same result as [`Analysis::of`], and reuses what has not changed since the
    /// previous call.
    pub fn update(&mut self, sources: &[Arc<Source>], settings: &Settings) -> Analysis {
        self.update_with_fix_limit(sources, settings, DEFAULT_MAX_FIX_COUNT)
    }

    pub(crate) fn update_with_fix_limit(
        &mut self,
        sources: &[Arc<Source>],
        settings: &Settings,
        max_fix_count: usize,
    ) -> Analysis {
        self.input = Input::parse(sources, &self.input);
        let mut analysis = build_analysis(&self.input, settings, &mut self.inventory);
        let report = lint::run_rules(&analysis, max_fix_count);
        analysis.findings = unmask_findings(report.findings, &self.input);
        analysis.suppressed_findings = unmask_findings(report.suppressed_findings, &self.input);
        analysis
    }

    /// Parses `sources` without analysing them. A following [`Self::update`] reuses the work.
    pub fn parse(&mut self, sources: &[Arc<Source>]) -> Input {
        self.input = Input::parse(sources, &self.input);
        self.input.clone()
    }
}

impl Analysis {
    /// Analyses `sources` once. A [`Session`] is faster for repeated analyses.
    pub fn of(sources: &[Source], settings: &Settings) -> Self {
        let sources: Vec<Arc<Source>> = sources.iter().cloned().map(Arc::new).collect();
        Session::default().update(&sources, settings)
    }
}

//! A replay that its caller advances in short steps.

use std::sync::Arc;

use gresmap_analysis::Analysis;
use gresmap_slurm::Cluster;
use gresmap_slurm::sacct::{HistoryReader, JobHistory, JobRecords};

use super::driver::Driver;
use super::outcome::{ReplayError, ReplayOutcome};
use crate::timeline::check_schedulable;

// The work of one step.
const ROWS_PER_STEP: usize = 256;
const EVENTS_PER_STEP: usize = 32;
/// The part of the progress that stands for the parsing of the rows.
const READING_FRACTION: f64 = 0.15;

/// Call [`Self::advance`] until it returns an outcome. Dropping it cancels the replay.
pub struct Replay<'a> {
    cluster: &'a Cluster,
    after: Option<&'a Cluster>,
    /// Those of the tables that are not parsed yet, the next one last.
    readers: Vec<HistoryReader<'a>>,
    total_byte_count: usize,
    tables: Vec<&'a JobRecords>,
    /// `None` until every table is parsed.
    driver: Option<Driver<'a>>,
}

impl<'a> Replay<'a> {
    /// Replays the output of sacct in `analysis` on its cluster, and on that of `after`. If `after`
    /// has such output, that is replayed instead.
    pub fn new(analysis: &'a Analysis, after: Option<&'a Analysis>) -> Result<Self, ReplayError> {
        let histories: &[Arc<JobHistory>] = (after.into_iter().chain([analysis]))
            .map(|side| &side.snapshot.job_histories)
            .find(|histories| !histories.is_empty())
            .ok_or(ReplayError::NoHistory)?;
        let readers = histories
            .iter()
            .rev()
            .map(|history| HistoryReader::new(history));
        let readers = readers.collect::<Result<_, _>>()?;
        if !analysis.has_node_definitions() {
            return Err(ReplayError::NoNodes);
        }
        check_schedulable(analysis)?;
        if let Some(after) = after {
            if !after.has_node_definitions() {
                return Err(ReplayError::NoNodesAfter);
            }
            check_schedulable(after).map_err(ReplayError::PreconditionAfter)?;
        }
        Ok(Self {
            cluster: &analysis.cluster,
            after: after.map(|after| &*after.cluster),
            readers,
            total_byte_count: histories.iter().map(|history| history.byte_count()).sum(),
            tables: Vec::new(),
            driver: None,
        })
    }

    /// Does one step, which usually takes less than a millisecond. Returns the outcome after the
    /// last.
    pub fn advance(&mut self) -> Result<Option<ReplayOutcome>, ReplayError> {
        if let Some(reader) = self.readers.last_mut() {
            if let Some(records) = reader.read_rows(ROWS_PER_STEP)? {
                self.tables.push(records);
                self.readers.pop();
            }
            return Ok(None);
        }
        let Some(driver) = &mut self.driver else {
            self.driver = Some(Driver::new(&self.tables, self.cluster, self.after)?);
            return Ok(None);
        };
        if (0..EVENTS_PER_STEP).all(|_| driver.apply_next_event()) {
            return Ok(None);
        }
        driver.finish().map(Some)
    }

    /// The fraction of the work that is done, from 0 to 1.
    pub fn compute_progress(&self) -> f64 {
        if let Some(driver) = &self.driver {
            return READING_FRACTION + (1.0 - READING_FRACTION) * driver.compute_progress();
        }
        let readers = self.readers.iter();
        let remaining_count: usize = readers.map(HistoryReader::count_remaining_bytes).sum();
        READING_FRACTION * (1.0 - remaining_count as f64 / self.total_byte_count.max(1) as f64)
    }
}

//! Integrates the GPUs over time, and totals amounts by the shapes of jobs.

use std::ops::Range;

use gresmap_slurm::sacct::{JobRecord, JobShape};
use rustc_hash::FxHashMap;

use super::outcome::{Capacity, Sample, ShapeUsage};

const MAX_SAMPLES: i64 = 400;
const DAY_SECONDS: i64 = 86_400;
/// The lengths of a sample. Past the last, it is a whole number of days.
const INTERVALS_SECONDS: [i64; 9] = [1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600];

pub(super) struct Meter {
    period: Range<i64>,
    interval_seconds: i64,
    /// The GPU-seconds of each interval.
    integrals: Vec<Capacity>,
}

/// Sums the GPU-seconds of jobs by their partition and shape.
#[derive(Default)]
pub(super) struct ShapeTotals<'a>(FxHashMap<(Option<&'a str>, &'a JobShape), ShapeTotal<'a>>);

#[derive(Default)]
struct ShapeTotal<'a> {
    job_count: u64,
    gpu_seconds: f64,
    example_job_id: &'a str,
    example_gpu_seconds: f64,
}

impl Meter {
    /// `period` must not be empty.
    pub fn new(period: Range<i64>) -> Self {
        let last_offset = period.end - period.start - 1;
        let min_seconds = last_offset / MAX_SAMPLES + 1;
        let interval_seconds = (INTERVALS_SECONDS.into_iter())
            .find(|&seconds| seconds >= min_seconds)
            .unwrap_or(((min_seconds - 1) / DAY_SECONDS + 1) * DAY_SECONDS);
        Self {
            integrals: vec![Capacity::default(); (last_offset / interval_seconds + 1) as usize],
            period,
            interval_seconds,
        }
    }

    /// Records that the cluster had `gpus` during `times`, which must be within the period.
    pub fn record(&mut self, mut times: Range<i64>, gpus: Capacity) {
        while !times.is_empty() {
            let index = (times.start - self.period.start) / self.interval_seconds;
            let end_time = self.get_interval(index).end.min(times.end);
            self.integrals[index as usize].add_scaled(gpus, (end_time - times.start) as f64);
            times.start = end_time;
        }
    }

    /// The GPU-seconds of the whole period.
    pub fn compute_total(&self) -> Capacity {
        let mut total = Capacity::default();
        for &integral in &self.integrals {
            total.add_scaled(integral, 1.0);
        }
        total
    }

    pub fn list_samples(&self) -> Vec<Sample> {
        let samples = (0..).zip(&self.integrals).map(|(index, integral)| {
            let times = self.get_interval(index);
            let seconds = (times.end - times.start) as f64;
            Sample {
                start_time: times.start,
                gpus: Capacity {
                    used: integral.used / seconds,
                    idle: integral.idle / seconds,
                    stranded: integral.stranded / seconds,
                },
            }
        });
        samples.collect()
    }

    fn get_interval(&self, index: i64) -> Range<i64> {
        let start_time = self.period.start + index * self.interval_seconds;
        start_time..self.period.end.min(start_time + self.interval_seconds)
    }
}

impl<'a> ShapeTotals<'a> {
    /// Each `job` may be added once.
    pub fn add_job(&mut self, job: &'a JobRecord, gpu_seconds: f64) {
        let key = (job.partition.as_deref(), &job.shape);
        let total = self.0.entry(key).or_default();
        if total.job_count == 0 || gpu_seconds > total.example_gpu_seconds {
            total.example_job_id = &job.id;
            total.example_gpu_seconds = gpu_seconds;
        }
        total.job_count += 1;
        total.gpu_seconds += gpu_seconds;
    }

    /// Lists the shapes with the most GPU-seconds first.
    pub fn to_sorted_list(&self) -> Vec<ShapeUsage> {
        let mut entries: Vec<_> = self.0.iter().collect();
        entries.sort_unstable_by(|(left_key, left), (right_key, right)| {
            (right.gpu_seconds.total_cmp(&left.gpu_seconds)).then_with(|| left_key.cmp(right_key))
        });
        let shapes = entries
            .into_iter()
            .map(|(&(partition, shape), total)| ShapeUsage {
                partition: partition.map(str::to_owned),
                shape: shape.clone(),
                job_count: total.job_count,
                gpu_seconds: total.gpu_seconds,
                example_job_id: total.example_job_id.to_owned(),
            });
        shapes.collect()
    }
}

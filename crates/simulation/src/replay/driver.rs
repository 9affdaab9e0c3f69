//! Applies the starts and the ends of the recorded jobs, in the order of their times.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use gresmap_slurm::config::{Partition, is_shared_gres};
use gresmap_slurm::sacct::{JobRecord, JobRecords, JobShape};
use gresmap_slurm::scheduler::GresAmount;
use gresmap_slurm::{Cluster, NodeId, hostlist};

use super::outcome::{RecordCounts, ReplayError, ReplayOutcome};
use super::policy::{PolicyTrial, StartedJob};
use super::shares::{Share, divide_job};
use super::track::Track;

pub(super) struct Driver<'a> {
    /// By their start.
    jobs: Vec<&'a JobRecord>,
    started_count: usize,
    /// The end time and the index of each running job, the earliest first.
    ends: BinaryHeap<Reverse<(i64, usize)>>,
    period: Range<i64>,
    counts: RecordCounts,
    recorded: Track<'a>,
    trial: Option<PolicyTrial<'a>>,
}

impl<'a> Driver<'a> {
    pub fn new(
        tables: &[&'a JobRecords],
        cluster: &'a Cluster,
        after: Option<&'a Cluster>,
    ) -> Result<Self, ReplayError> {
        let jobs = list_distinct_runs(tables);
        let invalid_line_numbers: Vec<usize> = tables
            .iter()
            .flat_map(|table| table.invalid_line_numbers.iter().copied())
            .collect();
        let start_time = jobs.first().map_or(0, |job| job.start_time);
        let period = start_time..jobs.iter().map(|job| job.end_time).max().unwrap_or(0);
        if period.is_empty() {
            let line_number = invalid_line_numbers.first();
            return Err(line_number.map_or(ReplayError::NoJobs, |&number| {
                ReplayError::InvalidRows(number)
            }));
        }
        Ok(Self {
            jobs,
            started_count: 0,
            ends: BinaryHeap::new(),
            counts: RecordCounts {
                invalid_line_numbers,
                ..RecordCounts::default()
            },
            recorded: Track::new(cluster, period.clone()),
            trial: after.map(|after| PolicyTrial::new(cluster, after, period.clone())),
            period,
        })
    }

    /// The fraction of the starts and ends that has been applied.
    pub fn compute_progress(&self) -> f64 {
        (2 * self.started_count - self.ends.len()) as f64 / (2 * self.jobs.len()) as f64
    }

    /// Applies the next end or start. An end precedes a start at the same time. Returns false if
    /// none remains.
    pub fn apply_next_event(&mut self) -> bool {
        let start_time = self.jobs.get(self.started_count).map(|job| job.start_time);
        if let Some(&Reverse((end_time, job_index))) = self.ends.peek()
            && start_time.is_none_or(|time| end_time <= time)
        {
            self.ends.pop();
            let record = self.jobs[job_index];
            for track in self.iter_tracks() {
                track.advance_clock(end_time);
                track.end_job(job_index, record);
            }
        } else if let Some(time) = start_time {
            self.iter_tracks()
                .for_each(|track| track.advance_clock(time));
            self.start_job(self.started_count);
            self.started_count += 1;
        } else {
            return false;
        }
        true
    }

    /// Call it once no event remains.
    pub fn finish(&mut self) -> Result<ReplayOutcome, ReplayError> {
        if self.counts.total == 0 {
            return Err(ReplayError::UnknownNodes);
        }
        let end_time = self.period.end;
        self.iter_tracks()
            .for_each(|track| track.advance_clock(end_time));
        Ok(ReplayOutcome {
            period: self.period.clone(),
            counts: self.counts.clone(),
            recorded: self.recorded.finish(),
            after: self.trial.as_mut().map(PolicyTrial::finish),
        })
    }

    fn iter_tracks(&mut self) -> impl Iterator<Item = &mut Track<'a>> {
        let trial_track = self.trial.as_mut().map(|trial| &mut trial.track);
        std::iter::once(&mut self.recorded).chain(trial_track)
    }

    fn start_job(&mut self, index: usize) {
        let record = self.jobs[index];
        let shares = self.list_shares(record);
        let Some(first_share) = shares.first() else {
            return;
        };
        self.count_job(record);
        let end_time = if record.is_running {
            self.period.end
        } else {
            record.end_time
        };
        if end_time == record.start_time {
            return;
        }
        self.ends.push(Reverse((end_time, index)));

        let partition = find_partition(record, first_share.node, self.recorded.cluster);
        let partition_index = partition.map(|partition| partition.index);
        let may_move = first_share.node.is_none();
        let is_accepted = partition_index.is_some_and(|partition_index| {
            (self.recorded).try_start_job(index, &shares, partition_index, may_move)
        });
        if !is_accepted {
            self.counts.conflicting += 1;
            self.recorded.force_job(index, &shares, partition_index);
        }
        let job = StartedJob {
            index,
            record,
            shares,
            partition_index,
        };
        match &mut self.trial {
            Some(trial) if is_accepted => trial.start_job(job, &mut self.recorded),
            Some(trial) => trial.force_job(job),
            None => {}
        }
    }

    fn count_job(&mut self, record: &JobRecord) {
        let is_on_gpu = |amount: &GresAmount| amount.is_gpu() || is_shared_gres(&amount.name);
        self.counts.total += 1;
        self.counts.with_gpus += u64::from(record.shape.gres.iter().any(is_on_gpu));
        self.counts.running += u64::from(record.is_running);
        self.counts.without_nodes += u64::from(record.hostlist.is_none());
    }

    /// Lists the job's shares on the nodes that the configuration defines.
    fn list_shares(&mut self, record: &JobRecord) -> Vec<Share> {
        let cluster = self.recorded.cluster;
        let shape = remove_unknown_gres(&record.shape, cluster);
        let Some(list) = &record.hostlist else {
            let node_count = cluster
                .slurm_conf
                .node_count()
                .min(shape.node_count as usize);
            return divide_job(&shape, &vec![None; node_count], cluster);
        };
        let mut node_ids = resolve_distinct_nodes(list, cluster);
        if node_ids.iter().all(Option::is_none) {
            node_ids.clear();
        }
        if node_ids.is_empty() || node_ids.contains(&None) {
            self.counts.with_unknown_nodes += 1;
        }
        let nodes: Vec<_> = node_ids
            .into_iter()
            .map(|node| Some(self.recorded.get_node(node?)))
            .collect();
        let mut shares = divide_job(&shape, &nodes, cluster);
        shares.retain(|share| share.node.is_some());
        shares
    }
}

/// Sorts the jobs by their start. Of a run that overlapping outputs repeat, keeps the longest row.
fn list_distinct_runs<'a>(tables: &[&'a JobRecords]) -> Vec<&'a JobRecord> {
    let mut jobs: Vec<&JobRecord> = tables.iter().flat_map(|table| &table.jobs).collect();
    jobs.sort_by_key(|job| (job.start_time, job.id.len(), &job.id, Reverse(job.end_time)));
    // A truncated id can stand for several jobs.
    jobs.dedup_by(|job, first| {
        job.start_time == first.start_time && job.id == first.id && !job.id.ends_with('+')
    });
    jobs
}

/// Returns the defined nodes of `list` in node order, after a `None` for each other name.
fn resolve_distinct_nodes(list: &str, cluster: &Cluster) -> Vec<Option<NodeId>> {
    let mut nodes = Vec::new();
    let add_node = &mut |name: &str| nodes.push(cluster.slurm_conf.node_index(name));
    if hostlist::for_each_name(list, add_node).is_err() {
        return Vec::new();
    }
    nodes.sort_unstable();
    nodes.dedup_by(|node, previous| node.is_some() && node == previous);
    nodes
}

/// Slurm would refuse the whole job for a GRES that the configuration no longer has.
fn remove_unknown_gres<'a>(shape: &'a JobShape, cluster: &Cluster) -> Cow<'a, JobShape> {
    let is_known = |amount: &GresAmount| {
        amount.is_gpu() || cluster.slurm_conf.gres_types.contains(&amount.name)
    };
    let mut shape = Cow::Borrowed(shape);
    if !shape.gres.iter().all(is_known) {
        shape.to_mut().gres.retain(is_known);
    }
    shape
}

/// Returns the job's partition, or else one that has `node`, the default one first.
fn find_partition<'a>(
    record: &JobRecord,
    node: Option<NodeId>,
    cluster: &'a Cluster,
) -> Option<&'a Partition> {
    let partitions = cluster.slurm_conf.partitions.iter();
    let named =
        (partitions.clone()).find(|partition| record.partition.as_ref() == Some(&partition.name));
    named.or_else(|| {
        partitions
            .filter(|partition| {
                node.is_none_or(|node| partition.node_indexes.binary_search(&node).is_ok())
            })
            .min_by_key(|partition| !partition.is_default)
    })
}

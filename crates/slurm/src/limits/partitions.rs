//! Resolves `--partition`.

use crate::config::{Partition, PartitionState};
use crate::request::SubmitError;
use crate::{Cluster, Request};

/// The distinct partitions that `request` names, in that order, or else the default one. One that
/// accepts no jobs is replaced by its `Alternate`, or dropped if another does accept them.
pub fn resolve_partitions<'a>(
    request: &Request,
    cluster: &'a Cluster,
) -> Result<Vec<&'a Partition>, SubmitError> {
    let configured = &cluster.slurm_conf.partitions;
    let Some(names) = &request.partition else {
        let reservation = (request.access.reservation.as_deref())
            .and_then(|name| cluster.site_policy.find_reservation(name));
        let partition = reservation
            .and_then(|reservation| find_partition(reservation.partition.as_deref()?, configured))
            .or_else(|| configured.iter().rfind(|partition| partition.is_default))
            .ok_or(SubmitError::NoDefaultPartition)?;
        return Ok(vec![follow_alternates(partition, configured)]);
    };
    let mut partitions: Vec<&Partition> = Vec::new();
    for name in names.split(',') {
        let Some(named) = find_partition(name, configured) else {
            return Err(SubmitError::InvalidPartition(name.to_owned()));
        };
        let partition = follow_alternates(named, configured);
        if partitions
            .iter()
            .all(|other| other.index != partition.index)
        {
            partitions.push(partition);
        }
    }
    if partitions.iter().any(|partition| accepts_jobs(partition)) {
        partitions.retain(|partition| accepts_jobs(partition));
    }
    Ok(partitions)
}

fn find_partition<'a>(name: &str, configured: &'a [Partition]) -> Option<&'a Partition> {
    configured.iter().find(|partition| partition.has_name(name))
}

fn accepts_jobs(partition: &Partition) -> bool {
    partition.state != PartitionState::DrainOrInactive
}

/// The first of `partition` and its successive alternates that accepts jobs, or else `partition`.
fn follow_alternates<'a>(partition: &'a Partition, configured: &'a [Partition]) -> &'a Partition {
    let alternates = std::iter::successors(Some(partition), |current| {
        find_partition(current.access.alternate.as_deref()?, configured)
    });
    let mut candidates = alternates.take(configured.len());
    candidates
        .find(|candidate| accepts_jobs(candidate))
        .unwrap_or(partition)
}

//! Divides a job's totals among its nodes, since sacct records only the totals.

use gresmap_slurm::sacct::JobShape;
use gresmap_slurm::scheduler::{GresAmount, NodeDemand};
use gresmap_slurm::state::IsolatedNode;
use gresmap_slurm::{Cluster, NodeId};

/// The part of a job on one node.
#[derive(Clone, Debug)]
pub(super) struct Share {
    /// `None` if any node of the job's partition will do.
    pub node: Option<NodeId>,
    pub demand: NodeDemand,
}

/// Returns one share for each of `nodes`, in which `None` is a node that is not known. The shares
/// are as even as the free resources of the nodes allow.
pub(super) fn divide_job(
    shape: &JobShape,
    nodes: &[Option<&IsolatedNode>],
    cluster: &Cluster,
) -> Vec<Share> {
    let divide = |total: u64, count_free: &dyn Fn(&IsolatedNode) -> u64| {
        if nodes.len() == 1 {
            return vec![total];
        }
        let limits: Vec<u64> = nodes
            .iter()
            .map(|node| node.map_or(u64::MAX, count_free))
            .collect();
        divide_amount(total, &limits)
    };
    let total_cpu_count = u64::from(shape.cpu_count);
    let unit = find_cpu_unit(total_cpu_count, nodes, cluster);
    let unit_counts = divide(total_cpu_count / unit, &|node| {
        node.usage().count_free_cpus(cluster.node(node.id)) / unit
    });
    let mut shares: Vec<Share> = std::iter::zip(nodes, &unit_counts)
        .map(|(node, unit_count)| Share {
            node: node.map(|node| node.id),
            demand: NodeDemand {
                cpu_count: Some((unit_count * unit).max(1) as u32),
                ..NodeDemand::default()
            },
        })
        .collect();

    if let Some(total_mb) = shape.memory_mb {
        let is_per_cpu = total_mb.is_multiple_of(total_cpu_count);
        let amounts_mb = if is_per_cpu {
            let unit_mb = total_mb / total_cpu_count * unit;
            unit_counts.iter().map(|count| count * unit_mb).collect()
        } else {
            divide(total_mb, &|node| {
                node.usage().free_memory_mb(cluster.node(node.id))
            })
        };
        for (share, amount_mb) in shares.iter_mut().zip(amounts_mb) {
            share.demand.memory_mb = Some(amount_mb.max(1));
        }
    }
    for amount in &shape.gres {
        let counts = divide(amount.count, &|node| {
            let gres_type = amount.gres_type.as_ref();
            (node.usage()).count_free_gres(cluster.node(node.id), &amount.name, gres_type)
        });
        for (share, count) in shares
            .iter_mut()
            .zip(counts)
            .filter(|&(_, count)| count > 0)
        {
            share.demand.gres.push(GresAmount {
                count,
                ..amount.clone()
            });
        }
    }
    shares
}

/// The CPUs of a core, if the job can consist of whole cores, and otherwise 1.
fn find_cpu_unit(cpu_count: u64, nodes: &[Option<&IsolatedNode>], cluster: &Cluster) -> u64 {
    let known_nodes = nodes.iter().flatten();
    let core_sizes = known_nodes.map(|node| u64::from(cluster.node(node.id).cpus_per_core()));
    let unit = core_sizes.min().unwrap_or(1);
    if cpu_count.is_multiple_of(unit) && cpu_count / unit >= nodes.len() as u64 {
        unit
    } else {
        1
    }
}

/// Divides `total` as evenly as `limits` allow, or evenly if their sum is too small. The first
/// parts get the remainder.
fn divide_amount(total: u64, limits: &[u64]) -> Vec<u64> {
    let are_limits_met = limits.iter().copied().fold(0, u64::saturating_add) >= total;
    let mut indexes: Vec<usize> = (0..limits.len()).rev().collect();
    indexes.sort_by_key(|&index| if are_limits_met { limits[index] } else { 0 });
    let mut parts = vec![0; limits.len()];
    let mut remaining = total;
    for (rank, index) in indexes.into_iter().enumerate() {
        parts[index] = remaining / (limits.len() - rank) as u64;
        if are_limits_met {
            parts[index] = parts[index].min(limits[index]);
        }
        remaining -= parts[index];
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::divide_amount;

    #[test]
    fn an_amount_is_divided_within_the_limits() {
        assert_eq!(divide_amount(7, &[8, 8, 8]), [3, 2, 2]);
        assert_eq!(divide_amount(9, &[8, 1, 4]), [4, 1, 4]);
        assert_eq!(divide_amount(9, &[u64::MAX, 0]), [9, 0]);
        assert_eq!(divide_amount(9, &[1, 2]), [5, 4]);
    }
}

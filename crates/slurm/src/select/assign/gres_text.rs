//! Formats a job's GRES on each node as `scontrol -d show job` does, quirks included.

use gresmap_base::IdSet;
use itertools::Itertools;

use crate::job::{GresAllocation, Job, NodeAllocation};
use crate::registration::Gres;
use crate::{Cluster, GpuIndex};

/// Sets the `gres_text` of each of a job's `allocations`.
pub fn set_gres_texts(job: &Job, allocations: &mut [NodeAllocation], cluster: &Cluster) {
    if allocations.iter().all(|node| node.gres.is_empty()) {
        return;
    }
    let mut formatter = GresFormatter {
        job,
        cluster,
        has_untyped_gpu_request: !job.is_exclusive
            && job
                .gres_requests
                .iter()
                .any(|request| request.is_gpu() && request.gres_type.is_none()),
        type_order: Vec::new(),
    };
    for allocation in allocations {
        allocation.gres_text = formatter.format_node(allocation);
    }
}

struct GresFormatter<'a> {
    job: &'a Job<'a>,
    cluster: &'a Cluster,
    has_untyped_gpu_request: bool,
    /// Every node lists its types in the order in which the job's nodes first have them.
    type_order: Vec<TypedGres<'a>>,
}

struct TypedGres<'a> {
    name: &'a str,
    gres_type: Option<String>,
}

impl<'a> GresFormatter<'a> {
    fn format_node(&mut self, node_allocation: &NodeAllocation) -> String {
        if node_allocation.gres.is_empty() {
            return "(null)".into();
        }
        let features = self.job.features;
        let allocations =
            if self.has_untyped_gpu_request && !features.lists_types_for_untyped_requests {
                &GresAllocation::merge_types(&node_allocation.gres)
            } else {
                &node_allocation.gres
            };
        let node = self.cluster.node(node_allocation.node);
        let all_gpus = node_allocation.gpu_indexes(self.cluster);
        let mut unlisted_gpus = all_gpus.iter();
        let mut items = Vec::with_capacity(allocations.len());
        for allocation in allocations {
            let gres = &node.class.registration.gres[allocation.gres_index];
            // For an untyped request Slurm counts each type correctly, but assigns the job's
            // indexes to the types in ascending order.
            let indexes = if self.has_untyped_gpu_request && gres.name == "gpu" {
                let device_count = allocation.devices.len();
                unlisted_gpus.by_ref().take(device_count).collect()
            } else {
                allocation.devices.iter().map(|item| item.device).collect()
            };
            let rank = self.rank_type(&gres.name, &allocation.gres_type);
            let text = format_item(gres, allocation, &indexes, features.shows_shards_per_gpu);
            items.push((rank, text));
        }
        items.sort();
        items.iter().map(|(_, text)| text).join(",")
    }

    /// The index of a type in `type_order`, to which a new type is appended.
    fn rank_type(&mut self, name: &'a str, gres_type: &Option<String>) -> usize {
        let known_index = self
            .type_order
            .iter()
            .position(|known| known.name == name && known.gres_type == *gres_type);
        if let Some(index) = known_index {
            return index;
        }
        let gres_type = gres_type.clone();
        self.type_order.push(TypedGres { name, gres_type });
        self.type_order.len() - 1
    }
}

fn format_item(
    gres: &Gres,
    allocation: &GresAllocation,
    indexes: &IdSet<GpuIndex>,
    shows_shares_per_gpu: bool,
) -> String {
    let label = match &allocation.gres_type {
        Some(gres_type) => &format!("{}:{gres_type}", gres.name),
        None => &gres.name,
    };
    let count = if gres.is_no_consume {
        0
    } else {
        allocation.count
    };
    if gres.devices.is_empty() {
        format!("{label}(CNT:{count})")
    } else if gres.is_shared && shows_shares_per_gpu {
        format!("{label}:{count}({})", format_shares(gres, allocation))
    } else {
        format!("{label}:{count}(IDX:{indexes})")
    }
}

/// Formats the allocated and the total shares of every device, as in `2/4,0/4`.
fn format_shares(gres: &Gres, allocation: &GresAllocation) -> String {
    (0..)
        .zip(&gres.devices)
        .map(|(device_index, device)| {
            let count = allocation
                .devices
                .iter()
                .find(|item| item.device == GpuIndex(device_index))
                .map_or(0, |item| item.count);
            format!("{count}/{}", device.capacity)
        })
        .join(",")
}

//! The trackable resources (TRES) that a job requests, and those that it is charged for.

use super::allocation::NodeAllocation;
use super::resolved::Job;
use crate::accounting::TresAmounts;
use crate::config::{BillingMode, MemorySpec, Partition};
use crate::request::GresRequest;
use crate::{Cluster, Node};

impl Job<'_> {
    /// The TRES that limits are checked against at submission, before `MaxMemPerCPU` adds CPUs.
    pub fn estimate_submitted_tres(&self) -> TresAmounts {
        self.estimate_tres_with(self.min_nodes, self.requested_cpu_count, self.min_cpus)
    }

    /// The TRES of the job on `node_count` nodes, as far as they follow from its request. A GRES
    /// counts towards a type only if the request names that type.
    pub fn estimate_tres(&self, node_count: u64) -> TresAmounts {
        self.estimate_tres_with(node_count, self.min_cpus, self.min_cpus)
    }

    /// [`Self::estimate_tres`] with the nodes and CPUs of `allocations`, which backfill has planned.
    pub fn estimate_planned_tres(
        &self,
        allocations: &[NodeAllocation],
        cluster: &Cluster,
    ) -> TresAmounts {
        let cpu_counts =
            (allocations.iter()).map(|allocation| count_charged_cpus(allocation, cluster));
        let cpu_count = cpu_counts.sum();
        self.estimate_tres_with(allocations.len() as u64, cpu_count, cpu_count)
    }

    /// [`Self::estimate_tres`] with all the CPUs of `node_count` nodes like `node`.
    pub fn estimate_whole_node_tres(&self, node: Node, node_count: u64) -> TresAmounts {
        let cpu_count = node_count * count_offered_cpus(node);
        self.estimate_tres_with(node_count, cpu_count, cpu_count)
    }

    /// A memory per CPU is multiplied by `memory_cpu_count`.
    fn estimate_tres_with(
        &self,
        node_count: u64,
        cpu_count: u64,
        memory_cpu_count: u64,
    ) -> TresAmounts {
        let mut tres = TresAmounts::default();
        tres.add("node", node_count);
        tres.add("cpu", cpu_count);
        self.add_requested_gres(self.min_nodes, &mut tres);
        let memory_mb = match (self.memory_per_gpu, self.memory) {
            (Some(per_gpu_mb), _) if self.is_memory_estimated_per_gpu() => {
                per_gpu_mb.saturating_mul(tres.get("gres/gpu"))
            }
            (_, MemorySpec::PerCpu(memory_mb)) => memory_mb.saturating_mul(memory_cpu_count),
            (_, MemorySpec::PerNode(memory_mb)) => memory_mb.saturating_mul(node_count),
            (_, MemorySpec::WholeNode) => {
                (self.partition.first_node_memory_mb).saturating_mul(node_count)
            }
        };
        tres.add("mem", memory_mb);
        add_billing(
            &mut tres,
            Some(self.partition),
            self.policy.access.billing_mode,
        );
        tres
    }

    /// Returns the estimate `tres` with every GRES that an exclusive job would get in `allocations`.
    pub fn add_exclusive_gres(
        &self,
        mut tres: TresAmounts,
        allocations: &[NodeAllocation],
        cluster: &Cluster,
    ) -> TresAmounts {
        let selected_tres = self.compute_selected_tres(allocations, cluster);
        for (name, amount) in selected_tres.iter() {
            if name.starts_with("gres/") {
                tres.add(name, amount.saturating_sub(tres.get(name)));
            }
        }
        tres
    }

    fn is_memory_estimated_per_gpu(&self) -> bool {
        self.has_explicit_memory_per_gpu
            || (!self.has_explicit_memory && self.features.estimates_default_memory_per_gpu)
    }

    /// The TRES that limits are checked against once `allocations` are selected.
    pub fn compute_selected_tres(
        &self,
        allocations: &[NodeAllocation],
        cluster: &Cluster,
    ) -> TresAmounts {
        let mut tres = TresAmounts::default();
        let allocated_tres = sum_allocated_tres(allocations, cluster);
        for (name, amount) in allocated_tres.iter() {
            if self.is_exclusive || !name.starts_with("gres/") {
                tres.add(name, amount);
            }
        }
        if !self.is_exclusive {
            self.add_requested_gres(allocations.len() as u64, &mut tres);
        }
        add_billing(
            &mut tres,
            Some(self.partition),
            self.policy.access.billing_mode,
        );
        tres
    }

    fn add_requested_gres(&self, node_count: u64, tres: &mut TresAmounts) {
        for request in &self.gres_requests {
            let count = self.count_requested_gres(request, node_count);
            tres.add_gres(&request.name, request.gres_type.as_deref(), count);
        }
    }

    fn count_requested_gres(&self, request: &GresRequest, node_count: u64) -> u64 {
        match request.per_job {
            0 => self.scale_amount(request, node_count, self.task_count.unwrap_or(node_count)),
            per_job => per_job,
        }
    }
}

/// The TRES that the running job of `allocations` holds, with each GRES under its actual type.
pub(crate) fn compute_charged_tres(
    allocations: &[NodeAllocation],
    partition_index: usize,
    cluster: &Cluster,
) -> TresAmounts {
    let slurm_conf = &cluster.slurm_conf;
    let mut tres = sum_allocated_tres(allocations, cluster);
    if cluster.release.features().untyped_gpus_replace_total {
        let untyped_count = count_untyped_gpus(allocations, cluster);
        if untyped_count > 0 {
            tres.subtract(
                "gres/gpu",
                tres.get("gres/gpu").saturating_sub(untyped_count),
            );
        }
    }
    let partition = slurm_conf.partitions.get(partition_index);
    add_billing(&mut tres, partition, slurm_conf.policy.access.billing_mode);
    tres
}

fn sum_allocated_tres(allocations: &[NodeAllocation], cluster: &Cluster) -> TresAmounts {
    let mut tres = TresAmounts::default();
    for allocation in allocations {
        tres.add("node", 1);
        tres.add("cpu", count_charged_cpus(allocation, cluster));
        tres.add("mem", allocation.memory_mb);
        let node_gres = &cluster.node(allocation.node).class.registration.gres;
        for allocated in &allocation.gres {
            let gres = &node_gres[allocated.gres_index];
            if allocated.devices.is_empty() {
                tres.add_gres(&gres.name, allocated.gres_type.as_deref(), allocated.count);
            }
            for device in &allocated.devices {
                let gres_type = gres.devices[device.device.0 as usize].gres_type.as_deref();
                tres.add_gres(&gres.name, gres_type, device.count);
            }
        }
    }
    tres
}

fn count_untyped_gpus(allocations: &[NodeAllocation], cluster: &Cluster) -> u64 {
    let mut gpu_count = 0;
    for allocation in allocations {
        let node_gres = &cluster.node(allocation.node).class.registration.gres;
        for allocated in &allocation.gres {
            if allocated.gres_type.is_none() && node_gres[allocated.gres_index].name == "gpu" {
                gpu_count += allocated.count;
            }
        }
    }
    gpu_count
}

/// A job of whole nodes is charged for every CPU that they offer, even one that it leaves idle.
fn count_charged_cpus(allocation: &NodeAllocation, cluster: &Cluster) -> u64 {
    if !allocation.sharing.takes_whole_nodes {
        return allocation.cpu_count;
    }
    count_offered_cpus(cluster.node(allocation.node))
}

/// The CPUs of `node` outside its specialised cores.
fn count_offered_cpus(node: Node) -> u64 {
    let reserved_count = node.definition.reserved_cores.len() as u64;
    u64::from(node.definition.cpu_count)
        .saturating_sub(reserved_count * u64::from(node.cpus_per_core()))
}

fn add_billing(tres: &mut TresAmounts, partition: Option<&Partition>, mode: BillingMode) {
    let Some(weights) = partition.and_then(|partition| partition.access.billing_weights.as_ref())
    else {
        return tres.add("billing", tres.get("cpu"));
    };
    let mut sum = 0.0;
    let mut maximum = 0.0_f64;
    for weight in weights {
        let cost = tres.get(&weight.tres) as f64 * weight.weight;
        match mode {
            BillingMode::Sum => sum += cost,
            BillingMode::MaximumPlusGres if weight.tres.starts_with("gres/") => sum += cost,
            BillingMode::Maximum | BillingMode::MaximumPlusGres => maximum = maximum.max(cost),
        }
    }
    tres.add("billing", (sum + maximum) as u64);
}

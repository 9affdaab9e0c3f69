//! The state of the device selection for one GRES request on one node.

use super::selector::{DeviceSelector, SocketAffinity};
use crate::Node;
use crate::job::{DeviceAllocation, GpuSelectionRule, Job};
use crate::registration::Gres;
use crate::request::{GresRequest, GresScope, LinkMode};
use crate::select::assign::tasks::NodeTaskCounts;
use crate::select::chunks::{ChunkDemand, has_chunks};
use crate::select::node::available::compute_min_count;
use crate::state::NodeUsage;

/// One of a job's nodes, after its cores are assigned.
pub struct NodeWithCores<'a> {
    pub node: Node<'a>,
    pub usage: &'a NodeUsage,
    /// The job's cores on each socket.
    pub cores_per_socket: Vec<u64>,
    /// For each socket, the GPUs that the job's restricted cores require. Empty if it has none.
    pub required_gpus_per_socket: Vec<u64>,
    pub task_counts: NodeTaskCounts,
    /// For each GRES request, the device count in the node's plan.
    pub planned_device_counts: Vec<u64>,
}

/// A number of devices to select with one affinity.
#[derive(Clone, Copy)]
pub struct SocketQuota {
    pub affinity: SocketAffinity,
    pub device_count: u64,
}

/// The floating-point type in which a release divides devices among sockets.
#[derive(Clone, Copy)]
pub enum Precision {
    Single,
    Double,
}

impl NodeWithCores<'_> {
    pub fn core_count(&self) -> u64 {
        self.cores_per_socket.iter().sum()
    }

    /// Every socket, ascending.
    pub(super) fn sockets(&self) -> impl Iterator<Item = SocketAffinity> + use<> {
        (0..self.cores_per_socket.len() as u32).map(SocketAffinity::Socket)
    }

    /// The sockets on which the job has cores, ascending.
    pub(super) fn local_sockets(&self) -> impl Iterator<Item = SocketAffinity> {
        self.sockets()
            .zip(&self.cores_per_socket)
            .filter(|&(_, &core_count)| core_count > 0)
            .map(|(socket, _)| socket)
    }

    /// The sockets on which the job has no core, ascending.
    pub(super) fn remote_sockets(&self) -> impl Iterator<Item = SocketAffinity> {
        self.sockets()
            .zip(&self.cores_per_socket)
            .filter(|&(_, &core_count)| core_count == 0)
            .map(|(socket, _)| socket)
    }

    /// Divides `device_count` among the sockets in proportion to the job's cores. Each quota is
    /// rounded down, and the floating-point error can make it one less than the exact value.
    pub(super) fn divide_by_cores(
        &self,
        device_count: u64,
        precision: Precision,
    ) -> Vec<SocketQuota> {
        let total = self.core_count();
        let mut quotas = Vec::with_capacity(self.cores_per_socket.len());
        for (affinity, &cores) in self.sockets().zip(&self.cores_per_socket) {
            let device_count = match precision {
                Precision::Single => (cores as f32 * (device_count as f32 / total as f32)) as u64,
                Precision::Double => (cores as f64 * (device_count as f64 / total as f64)) as u64,
            };
            quotas.push(SocketQuota {
                affinity,
                device_count,
            });
        }
        quotas
    }
}

/// What one GRES request has selected so far on one node.
pub struct DeviceSelection<'a> {
    pub job: &'a Job<'a>,
    pub request: &'a GresRequest,
    pub target: &'a NodeWithCores<'a>,
    /// An index into the node's registered GRES.
    pub gres_index: usize,
    /// `None` if Slurm schedules only the count of this GRES.
    pub selector: Option<DeviceSelector<'a>>,
    /// The selected count if there is no `selector`, or the sum of `shares`.
    pub amount: u64,
    /// The shards or MPS shares on each GPU, by ascending index.
    pub shares: Vec<DeviceAllocation>,
    pub rule: GpuSelectionRule,
}

impl<'a> DeviceSelection<'a> {
    /// Returns `None` if `target` lacks the GRES or has no core for the job.
    pub fn new(
        job: &'a Job<'a>,
        request: &'a GresRequest,
        target: &'a NodeWithCores<'a>,
    ) -> Option<Self> {
        if target.core_count() == 0 {
            return None;
        }
        let node_gres = &target.node.class.registration.gres;
        let gres_index = node_gres
            .iter()
            .position(|gres| gres.name == request.name)?;
        let mut selection = Self {
            job,
            request,
            target,
            gres_index,
            selector: None,
            amount: 0,
            shares: Vec::new(),
            rule: GpuSelectionRule::CountOnly,
        };
        if !node_gres[gres_index].tracks_devices {
            return Some(selection);
        }
        let selector = DeviceSelector::new(job, request, target.node, target.usage, gres_index);
        selection.selector = Some(selector);
        selection.rule = GpuSelectionRule::LowestLocalIndex;
        Some(selection)
    }

    /// Limits the selection to one chunk, if `ChunkSizes=` applies to the request of a job with
    /// `node_count` nodes. Returns false if there is no such chunk.
    pub fn commit_to_chunk(&mut self, node_count: usize) -> bool {
        let Self { job, target, .. } = *self;
        let demand = ChunkDemand::new(job, self.request, self.gres());
        let (Ok(Some(demand)), Some(selector)) = (demand, &mut self.selector) else {
            return demand.is_ok();
        };
        if demand.is_partial() && node_count > 1 {
            return false;
        }
        let is_free = selector.mark_usable_devices(|affinity| {
            !job.enforces_binding || target.remote_sockets().all(|socket| socket != affinity)
        });
        let Some(chunk) = demand.domain.find_best_chunk(demand.size, &is_free) else {
            return false;
        };
        selector.retain_devices(chunk);
        self.rule = GpuSelectionRule::Chunk;
        true
    }

    /// Starts a selection of `total_count` devices with the GPUs that the job's restricted cores
    /// require. Returns false if `enforce-links` rules out one of those.
    pub fn select_required_devices(&mut self, total_count: u64) -> bool {
        let Self {
            job,
            request,
            target,
            ..
        } = *self;
        let enforces_links = self.enforces_links();
        let Some(selector) = &mut self.selector else {
            return true;
        };
        if enforces_links {
            let min_count = compute_min_count(job, request, selector.count_usable_devices());
            selector.require_links(min_count, total_count);
        }
        if request.is_gpu() && !target.required_gpus_per_socket.is_empty() {
            for (socket, &gpu_count) in (0..).zip(&target.required_gpus_per_socket) {
                selector.select_by_ranking(SocketAffinity::Socket(socket), gpu_count);
            }
            selector.reset_scores();
            let required_count = target.required_gpus_per_socket.iter().sum();
            if enforces_links && !job.is_exclusive && selector.selected_count() < required_count {
                return false;
            }
        }
        let (scope, _) = request.effective_scope();
        selector.set_socket_bound(job.enforces_binding || scope == GresScope::Socket);
        true
    }

    /// Whether several devices are selected by count alone, although they must be linked.
    pub fn violates_links(&self) -> bool {
        self.enforces_links() && self.selector.is_none() && self.amount > 1
    }

    /// The rule that explains the finished selection.
    pub fn get_reported_rule(&self) -> GpuSelectionRule {
        if self.enforces_links() && self.selected_count() > 1 {
            GpuSelectionRule::LinkedSet
        } else {
            self.rule
        }
    }

    fn enforces_links(&self) -> bool {
        self.job.get_link_mode(self.request) == LinkMode::Enforce
            && !has_chunks(self.gres(), self.request)
    }

    pub fn gres(&self) -> &'a Gres {
        &self.target.node.class.registration.gres[self.gres_index]
    }

    /// The number of selected devices, or of shares for a shared GRES.
    pub fn selected_count(&self) -> u64 {
        match &self.selector {
            Some(selector) if self.shares.is_empty() => selector.selected_count(),
            _ => self.amount,
        }
    }

    pub fn count_free_on_device(&self, device_index: usize) -> u64 {
        let NodeWithCores { node, usage, .. } = self.target;
        usage.count_free_on_device(*node, self.gres_index, device_index)
    }
}

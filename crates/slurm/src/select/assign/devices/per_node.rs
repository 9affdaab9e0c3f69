//! Selects an amount per node, per socket or per task. Each node is independent of the others.

use std::iter::once;

use super::selection::{DeviceSelection, NodeWithCores, Precision, SocketQuota};
use super::selector::{DeviceSelector, SocketAffinity};
use super::shared::{select_shares, select_task_shares};
use crate::config::SelectType;
use crate::job::{GpuSelectionRule, Job};
use crate::request::GresScope;

/// Selects `amount` devices for each node, socket or task, as `scope` says. Returns false if there
/// are too few and the release detects that.
pub fn select_on_each_node(
    job: &Job,
    selections: &mut [DeviceSelection],
    scope: GresScope,
    amount: u64,
) -> bool {
    let features = job.features;
    if scope == GresScope::Task
        && features.assigns_tasks_in_socket_order
        && features.distributes_gpus_by_cores
    {
        let task_capacity: u64 = selections
            .iter()
            .flat_map(|selection| count_tasks_per_socket(job, selection.target))
            .sum();
        if task_capacity < job.task_count.unwrap_or(0) {
            return false;
        }
    }
    for selection in selections {
        let mut demand = DeviceDemand::new(selection, scope, amount);
        if !selection.select_required_devices(demand.device_count) {
            return false;
        }
        if selection.selected_count() > 0 {
            demand = DeviceDemand::new(selection, scope, amount);
        }
        select_demand(selection, &demand, scope);
        let tolerates_shortage =
            features.starts_with_missing_gpus && !selection.request.is_shared();
        if selection.selected_count() < demand.device_count && !tolerates_shortage {
            return false;
        }
    }
    true
}

/// The devices that a request needs on one node, and where to search for them.
struct DeviceDemand {
    device_count: u64,
    /// Searched first.
    quotas: Vec<SocketQuota>,
    /// Searched for the devices that the quotas do not provide.
    local_sockets: Vec<SocketAffinity>,
    /// Searched last.
    remote_sockets: Vec<SocketAffinity>,
}

impl DeviceDemand {
    fn new(selection: &DeviceSelection, scope: GresScope, amount: u64) -> Self {
        match scope {
            GresScope::Socket => Self::per_socket(selection, amount),
            GresScope::Task => Self::per_task(selection, amount),
            GresScope::Node | GresScope::Job => Self::per_node(selection, amount),
        }
    }

    /// A demand of no devices, with the sockets that the job's cores and binding allow.
    fn empty(selection: &DeviceSelection) -> Self {
        let mut remote_sockets = Vec::new();
        if allows_remote_devices(selection.job) {
            remote_sockets.extend(selection.target.remote_sockets());
        }
        Self {
            device_count: 0,
            quotas: Vec::new(),
            local_sockets: selection.target.local_sockets().collect(),
            remote_sockets,
        }
    }

    fn per_node(selection: &DeviceSelection, amount: u64) -> Self {
        let DeviceSelection { job, target, .. } = selection;
        let quotas = if job.features.distributes_gpus_by_cores {
            let precision = if job.features.distributes_in_single_precision {
                Precision::Single
            } else {
                Precision::Double
            };
            target.divide_by_cores(amount.saturating_sub(selection.selected_count()), precision)
        } else if job.policy.select_type == SelectType::ConsRes {
            build_equal_quotas(target.local_sockets(), amount)
        } else {
            let affinities = once(SocketAffinity::AllSockets).chain(target.local_sockets());
            build_equal_quotas(affinities, 1)
        };
        Self {
            device_count: amount,
            quotas,
            ..Self::empty(selection)
        }
    }

    fn per_socket(selection: &DeviceSelection, amount: u64) -> Self {
        let mut demand = Self::empty(selection);
        demand.add_requested_sockets(selection, amount);
        let socket_count =
            if selection.job.features.counts_cores_as_sockets && selection.selector.is_none() {
                selection.target.core_count()
            } else {
                demand.local_sockets.len() as u64
            };
        demand.device_count = amount * socket_count;
        demand.quotas = build_equal_quotas(demand.local_sockets.iter().copied(), amount);
        demand
    }

    fn per_task(selection: &DeviceSelection, amount: u64) -> Self {
        let DeviceSelection { job, target, .. } = selection;
        let tasks_per_socket = count_tasks_per_socket(job, target);
        let task_capacity: u64 = tasks_per_socket.iter().sum();
        let task_count = job.tasks_per_node.unwrap_or(target.task_counts.task_count);
        let mut demand = Self {
            device_count: amount * task_count.min(task_capacity),
            quotas: target
                .sockets()
                .zip(tasks_per_socket)
                .map(|(affinity, task_count)| SocketQuota {
                    affinity,
                    device_count: amount * task_count,
                })
                .collect(),
            local_sockets: Vec::new(),
            remote_sockets: Vec::new(),
        };
        // Missing devices come from any socket in index order, whether or not the job has cores
        // there. Only shares prefer the job's sockets.
        if selection.request.is_shared() {
            demand.local_sockets.extend(target.local_sockets());
        }
        if allows_remote_devices(job) {
            demand.remote_sockets.extend(target.sockets());
        }
        demand
    }

    /// Counts remote sockets with `amount` available devices as local, until there are as many
    /// local sockets as `--sockets-per-node` requests.
    fn add_requested_sockets(&mut self, selection: &DeviceSelection, amount: u64) {
        let (Some(selector), Some(socket_count)) =
            (&selection.selector, selection.job.sockets_per_node)
        else {
            return;
        };
        let missing_count = socket_count.saturating_sub(self.local_sockets.len() as u64);
        let added_sockets = selection
            .target
            .remote_sockets()
            .filter(|&socket| selector.available_devices(socket).count() as u64 >= amount)
            .take(missing_count as usize);
        self.local_sockets.extend(added_sockets);
        self.local_sockets.sort();
        self.remote_sockets
            .retain(|socket| !self.local_sockets.contains(socket));
    }

    /// The devices without affinity, then the local sockets.
    fn local_affinities(&self) -> impl Iterator<Item = SocketAffinity> {
        once(SocketAffinity::AllSockets).chain(self.local_sockets.iter().copied())
    }

    /// The local affinities, then the remote sockets.
    fn all_affinities(&self) -> impl Iterator<Item = SocketAffinity> {
        self.local_affinities()
            .chain(self.remote_sockets.iter().copied())
    }
}

/// Older releases select remote devices even under `--gres-flags=enforce-binding`.
fn allows_remote_devices(job: &Job) -> bool {
    !job.enforces_binding || !job.features.distributes_gpus_by_cores
}

fn build_equal_quotas(
    affinities: impl Iterator<Item = SocketAffinity>,
    device_count: u64,
) -> Vec<SocketQuota> {
    affinities
        .map(|affinity| SocketQuota {
            affinity,
            device_count,
        })
        .collect()
}

/// The number of tasks that Slurm assumes for the job's cores on each socket.
fn count_tasks_per_socket(job: &Job, target: &NodeWithCores) -> Vec<u64> {
    let counts = target.task_counts;
    let mut cpus_per_core = u64::from(target.node.cpus_per_core());
    let mut thread_count = cpus_per_core;
    let mut cpus_per_task = 1;
    if job.features.distributes_gpus_by_cores {
        thread_count = job.usable_threads_per_core(target.node);
    } else if job.features.counts_threads_of_all_sockets {
        thread_count *= target.cores_per_socket.len() as u64;
    }
    if job.features.divides_node_cpus_by_tasks {
        cpus_per_task = (counts.cpu_count / counts.task_count.max(1)).max(1);
    }
    let mut remaining_task_count = u64::MAX;
    if job.features.assigns_tasks_in_socket_order {
        cpus_per_core = thread_count;
        remaining_task_count = job.tasks_per_node.unwrap_or(counts.task_count);
    }
    let tasks_per_core = job.tasks_per_core.unwrap_or(thread_count / cpus_per_task);

    let mut tasks_per_socket = Vec::with_capacity(target.cores_per_socket.len());
    for &core_count in &target.cores_per_socket {
        let capacity = if tasks_per_core == 0 {
            core_count.div_ceil((cpus_per_task / cpus_per_core).max(1))
        } else {
            core_count * tasks_per_core
        };
        let task_count = capacity
            .min(job.tasks_per_socket.unwrap_or(u64::MAX))
            .min(remaining_task_count);
        remaining_task_count -= task_count;
        tasks_per_socket.push(task_count);
    }
    tasks_per_socket
}

fn select_demand(selection: &mut DeviceSelection, demand: &DeviceDemand, scope: GresScope) {
    let is_shared = selection.request.is_shared();
    if is_shared && scope == GresScope::Task && selection.job.policy.spreads_shared_gres {
        select_task_shares(
            selection,
            demand.device_count,
            &demand.quotas,
            &demand.remote_sockets,
        );
        return;
    }
    if is_shared {
        select_shares(
            selection,
            demand.device_count,
            &demand.local_sockets,
            &demand.remote_sockets,
        );
        return;
    }
    let Some(selector) = &mut selection.selector else {
        selection.amount = demand.device_count;
        return;
    };
    let link_rule = if selection.job.features.distributes_gpus_by_cores {
        select_quotas_by_ranking(selector, demand);
        if scope == GresScope::Node && !selection.job.features.ranks_unbound_gpus_together {
            let device_count = selector.count_missing(demand.device_count).min(1);
            selector.select_by_ranking(SocketAffinity::AllSockets, device_count);
        }
        for affinity in demand.all_affinities() {
            selector.select_by_ranking(affinity, selector.count_missing(demand.device_count));
        }
        if selection.job.features.ranks_most_linked_first {
            GpuSelectionRule::BestLinked
        } else {
            GpuSelectionRule::LeastLinked
        }
    } else {
        select_quotas_by_index(selector, demand, scope);
        select_most_linked(selector, demand, scope);
        GpuSelectionRule::MostLinked
    };
    if demand.device_count > 1 && selector.has_linked_devices() {
        selection.rule = link_rule;
    }
}

/// The first step of newer releases: each socket's quota, ranked by links.
fn select_quotas_by_ranking(selector: &mut DeviceSelector, demand: &DeviceDemand) {
    for quota in &demand.quotas {
        let missing_count = selector.count_missing(demand.device_count);
        selector.select_by_ranking(quota.affinity, quota.device_count.min(missing_count));
    }
}

/// The first step of older releases: each socket's quota, lowest index first. Per task, a socket
/// covers the shortfall of those before it. Per socket, devices without affinity cover it.
fn select_quotas_by_index(selector: &mut DeviceSelector, demand: &DeviceDemand, scope: GresScope) {
    let mut target_count = 0;
    for quota in demand.quotas.iter().filter(|quota| quota.device_count > 0) {
        if scope != GresScope::Task {
            target_count = selector.selected_count();
        }
        target_count = (target_count + quota.device_count).min(demand.device_count);
        selector.select_lowest_indexes(quota.affinity, selector.count_missing(target_count));
        if scope == GresScope::Socket {
            let missing_count = selector.count_missing(target_count);
            selector.select_lowest_indexes(SocketAffinity::AllSockets, missing_count);
        }
    }
}

/// The second step of older releases: any missing devices, most linked to the first step's first.
fn select_most_linked(selector: &mut DeviceSelector, demand: &DeviceDemand, scope: GresScope) {
    let anchors = selector.selected_devices().to_vec();
    match scope {
        GresScope::Socket => {}
        GresScope::Task => {
            let affinities: Vec<SocketAffinity> = demand.all_affinities().collect();
            selector.select_most_linked(&affinities, demand.device_count, &anchors);
        }
        GresScope::Node | GresScope::Job => {
            let affinities: Vec<SocketAffinity> = demand.local_affinities().collect();
            selector.select_most_linked(&affinities, demand.device_count, &anchors);
            selector.select_most_linked(&demand.remote_sockets, demand.device_count, &anchors);
        }
    }
}
